//! Splits a program's arguments into subcommand, options and operands, by its catalog entries.
//!
//! An option that no entry lists is taken for a switch. [`Invocation::alternatives`] gives the
//! readings in which it takes a value, so that a gap in a table hides nothing.

use super::Word;
use crate::{Catalog, Language, Operands, Program};

/// The most readings of one command line that are followed.
pub(super) const MAX_READINGS: usize = 64;
/// The most letters of `-abc` that are taken for options.
const MAX_CLUSTER: usize = 16;

/// One run of a program, with its arguments sorted out.
#[derive(Default)]
pub(super) struct Invocation<'a> {
    /// The entry that applies.
    pub(super) entry: Option<&'a Program>,
    /// The program and its subcommands, such as `git stash pop`.
    pub(super) name: String,
    pub(super) flags: Vec<String>,
    /// Where the flags that follow the last subcommand begin.
    own_flags: usize,
    /// Options with their values.
    values: Vec<(String, Word)>,
    /// The operands after the subcommands.
    pub(super) operands: Vec<Word>,
    /// The command that follows one of its `runs` options.
    pub(super) command: Vec<Word>,
    /// Folders that it changes into, in order.
    pub(super) folders: Vec<Word>,
    /// The entries of the program, and then those of each subcommand.
    levels: Vec<Vec<&'a Program>>,
    /// Positions of arguments that were taken for subcommands or operands, and may be neither.
    doubtful: Vec<usize>,
}

/// How many of the following arguments an option takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Arity {
    Switch,
    /// None, but a value may be written in the same word.
    Attached,
    One,
    Two,
}

impl<'a> Invocation<'a> {
    pub(super) fn parse(catalog: &'a Catalog, program: &str, args: &[Word]) -> Self {
        Self::parse_without(catalog, program, args, &[])
    }

    /// The other ways to read the same arguments. `None` if there are too many to follow.
    pub(super) fn alternatives(&self, catalog: &'a Catalog, args: &[Word]) -> Option<Vec<Self>> {
        let mut pending: Vec<_> = self.doubtful.iter().map(|&at| vec![at]).collect();
        let mut readings = Vec::new();
        while let Some(left_out) = pending.pop() {
            if readings.len() == MAX_READINGS {
                return None;
            }
            let reading = Self::parse_without(catalog, self.program(), args, &left_out);
            for at in reading.doubtful.iter().filter(|&at| Some(at) > left_out.last()) {
                pending.push([&left_out[..], &[*at]].concat());
            }
            readings.push(reading);
        }
        Some(readings)
    }

    /// The reading in which the arguments at `left_out` belong to options.
    fn parse_without(
        catalog: &'a Catalog,
        program: &str,
        args: &[Word],
        left_out: &[usize],
    ) -> Self {
        let levels = vec![catalog.entries(program)];
        let mut this = Self { name: program.to_owned(), levels, ..Self::default() };
        let mut rest = args.iter();
        let mut may_be_value = false;
        while let Some(arg) = rest.next() {
            let at = args.len() - rest.len() - 1;
            let follows_unknown = std::mem::take(&mut may_be_value);
            if left_out.contains(&at) {
                continue;
            } else if this.own().iter().any(|entry| entry.runs.has(&arg.text)) {
                this.command.extend(rest.by_ref().cloned());
            } else if arg.text == "--" {
                this.flags.push(arg.text.clone());
                // In `git -- reset` and `npm -- publish`, the subcommand is still to come.
                let is_subcommand = |next: &Word| catalog.knows(&this.subcommand(next));
                if !this.operands.is_empty() || !rest.as_slice().first().is_some_and(is_subcommand)
                {
                    break;
                }
            } else if this.is_option(&arg.text) {
                may_be_value = !this.option(arg, &mut rest);
                if this.own().iter().any(|entry| this.value(&entry.module).is_some()) {
                    break;
                }
            } else if at == 0 && this.own().iter().any(|entry| entry.bare_options) {
                this.bare_options(&arg.text, &mut rest);
            } else if !(arg.text.starts_with('+') && this.name == "cargo") {
                // An unknown expansion may hold options, or nothing.
                let is_unknown = !arg.is_known() && arg.known_start().is_empty();
                if (follows_unknown || is_unknown) && this.position_matters(catalog) {
                    this.doubtful.push(at);
                }
                if this.operand(catalog, arg) {
                    break;
                }
            }
        }
        this.operands.extend(rest.cloned());
        this.entry = this.levels.iter().rev().flatten().copied().find(|entry| this.fits(entry));
        this
    }

    /// The program's name, without its subcommands.
    pub(super) fn program(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    /// The subcommands, then the operands.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.name.split(' ').skip(1).chain(self.operands.iter().map(|word| word.text.as_str()))
    }

    /// The entries of the program and of each of its subcommands, whether they apply or not.
    pub(super) fn entries(&self) -> impl Iterator<Item = &'a Program> {
        self.levels.iter().flatten().copied()
    }

    fn own(&self) -> &[&'a Program] {
        self.levels.last().map_or(&[], Vec::as_slice)
    }

    fn subcommand(&self, word: &Word) -> String {
        format!("{} {}", self.name, word.text)
    }

    /// Takes a subcommand or an operand. True if the rest belongs to another program.
    fn operand(&mut self, catalog: &'a Catalog, arg: &Word) -> bool {
        let subcommand = self.subcommand(arg);
        if self.operands.is_empty() && catalog.knows(&subcommand) {
            self.levels.push(catalog.entries(&subcommand));
            self.name = subcommand;
            self.own_flags = self.flags.len();
            return false;
        }
        self.operands.push(arg.clone());
        let applies = self.own().iter().find(|entry| self.fits(entry));
        applies
            .is_some_and(|entry| entry.operands.end_options() && self.operands.len() > entry.skip)
    }

    /// Whether one operand more or less, at this point, would change what runs or what is written.
    fn position_matters(&self, catalog: &Catalog) -> bool {
        if self.operands.is_empty() && catalog.has_subcommands(&self.name) {
            return true;
        }
        let entry = self.own().iter().find(|entry| self.fits(entry));
        match entry.map(|entry| entry.operands).unwrap_or_default() {
            Operands::Command | Operands::Each | Operands::Shell | Operands::Script => true,
            Operands::Copy | Operands::Move | Operands::Link | Operands::Sync => {
                self.operands.len() >= 2
            }
            Operands::Statements => self.words().count() < self.subcommand_depth(catalog),
            Operands::Task => {
                self.operands.is_empty() && entry.is_some_and(|entry| !entry.many_tasks)
            }
            Operands::Unknown if self.levels.len() == 1 || self.own().is_empty() => {
                self.words().count() < self.subcommand_depth(catalog)
            }
            _ => false,
        }
    }

    /// How many leading operands may say what the program is to do.
    pub(super) fn subcommand_depth(&self, catalog: &Catalog) -> usize {
        let declared = self.entries().map(|entry| entry.subcommands);
        declared.chain(catalog.watched_depth(self.program())).max().unwrap_or_default()
    }

    fn fits(&self, entry: &Program) -> bool {
        let is_given = |option: &String| match option.split_once('=') {
            Some((flag, wanted)) => {
                self.values(&[flag]).any(|value| value.text.eq_ignore_ascii_case(wanted))
            }
            None => self.has_own(&[option]),
        };
        entry.with.admits(is_given)
            && (!entry.alone || self.operands.is_empty())
            && entry.max_operands.is_none_or(|most| self.operands.len() <= most)
    }

    fn is_option(&self, word: &str) -> bool {
        // `echo` and `printf` print a word such as `- item` or `---`.
        if self.own().iter().any(|entry| entry.operands == Operands::Print) {
            let letters = word.strip_prefix('-').unwrap_or_default();
            return !letters.is_empty() && letters.chars().all(|letter| "neEv".contains(letter));
        }
        if word == "-" || word.starts_with('+') {
            return self.arity(word).is_some();
        }
        word.starts_with('-')
    }

    /// What the tables say of an option. A subcommand's word counts before its program's.
    fn arity(&self, flag: &str) -> Option<Arity> {
        if self.changes_folder(flag) {
            return Some(Arity::One);
        }
        self.levels.iter().rev().find_map(|level| {
            let lists = |test: &dyn Fn(&Program) -> bool| level.iter().any(|entry| test(entry));
            if lists(&|entry| entry.pairs.has(flag)) {
                Some(Arity::Two)
            } else if lists(&|entry| entry.attached.has(flag)) {
                Some(Arity::Attached)
            } else if lists(&|entry| entry.options_with_values().any(|option| option == flag)) {
                Some(Arity::One)
            } else if lists(&|entry| {
                entry.switches.has(flag)
                    || (entry.language == Some(Language::Shell) && entry.code.has(flag))
            }) {
                Some(Arity::Switch)
            } else {
                None
            }
        })
    }

    fn changes_folder(&self, flag: &str) -> bool {
        self.own().iter().any(|entry| entry.chdir.has(flag))
    }

    /// Takes an option and its value. False if it is unknown, so that the next word may be its value.
    fn option(&mut self, arg: &Word, rest: &mut std::slice::Iter<Word>) -> bool {
        let text = arg.text.as_str();
        let name = text.split('=').next().unwrap_or(text);
        let is_whole = text.starts_with("--")
            || self.arity(text).is_some()
            || self.entries().any(|entry| entry.long_options);
        if is_whole {
            let attached = (name.len() < text.len()).then(|| arg.tail(name.len() + 1));
            let is_complete = attached.is_some();
            if let Some(full) = self.abbreviated(name) {
                self.flags.push(full.clone());
            }
            self.take(name, attached, rest);
            return is_complete || self.arity(name).is_some();
        }
        let letters = text[1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        if letters > 1 && letters + 1 == text.len() && letters < MAX_CLUSTER {
            self.flags.push(text.to_owned());
        }
        for end in 2..=letters.min(MAX_CLUSTER) + 1 {
            let flag = format!("-{}", &text[end - 1..end]);
            let arity = self.arity(&flag);
            if arity.is_some_and(|arity| arity != Arity::Switch) {
                self.take(&flag, (end < text.len()).then(|| arg.tail(end)), rest);
                return true;
            }
            self.flags.push(flag);
            if end == text.len() {
                return arity.is_some() || text.ends_with(|last: char| last.is_ascii_digit());
            }
        }
        true
    }

    /// The `czf` of `tar czf`: each letter that takes a value takes the next argument.
    fn bare_options(&mut self, letters: &str, rest: &mut std::slice::Iter<Word>) {
        for letter in letters.chars().take(MAX_CLUSTER) {
            self.take(&format!("-{letter}"), None, rest);
        }
    }

    /// The switch that an unknown long option is short for, as `--har` is for `--hard`.
    fn abbreviated(&self, name: &str) -> Option<&'a String> {
        if !name.starts_with("--") || name.len() < 3 || self.arity(name).is_some() {
            return None;
        }
        let switches = self.own().iter().flat_map(|entry| {
            entry.switches.iter().chain(&*entry.recursive).chain(&*entry.mirrors)
        });
        switches.filter(|switch| switch.starts_with(name)).min_by_key(|switch| switch.len())
    }

    fn take(&mut self, flag: &str, attached: Option<Word>, rest: &mut std::slice::Iter<Word>) {
        let value = match self.arity(flag) {
            Some(Arity::Two) => rest.nth(usize::from(attached.is_none())).cloned(),
            Some(Arity::One) => attached.or_else(|| rest.next().cloned()),
            _ => attached,
        };
        self.flags.push(flag.to_owned());
        match value {
            Some(folder) if self.changes_folder(flag) => self.folders.push(folder),
            Some(value) => self.values.push((flag.to_owned(), value)),
            None => {}
        }
    }

    /// Whether the program will only describe itself, or what it would do.
    pub(super) fn is_dry_run(&self, entry: &Program) -> bool {
        const ALWAYS: [&str; 6] =
            ["--dry-run", "--dry_run", "--dryrun", "--help", "-help", "--what-if"];
        let is_switched_off = self.has(&["--no-dry-run"])
            || self.values(&ALWAYS).any(|value| matches!(&*value.text, "none" | "false" | "0"));
        let asks_version =
            self.has(&["--version"]) && self.operands.is_empty() && self.flags.len() == 1;
        ((self.has(&ALWAYS) || self.has(&entry.dry_run)) && !is_switched_off) || asks_version
    }

    /// Whether any of `options` was given.
    pub(super) fn has(&self, options: &[impl AsRef<str>]) -> bool {
        self.flags.iter().any(|flag| options.iter().any(|option| option.as_ref() == flag))
    }

    /// Whether any of `options` was given to the last subcommand: the `-c` of `git -c a=b grep` was not.
    pub(super) fn has_own(&self, options: &[impl AsRef<str>]) -> bool {
        let own = &self.flags[self.own_flags..];
        own.iter().any(|flag| options.iter().any(|option| option.as_ref() == flag))
    }

    /// Whether any of `options` was given, or one of them is the word `always`.
    pub(super) fn is_on(&self, options: &[String]) -> bool {
        options.iter().any(|option| option == "always") || self.has(options)
    }

    /// The values given to any of `options`.
    pub(super) fn values<'s>(
        &'s self,
        options: &'s [impl AsRef<str>],
    ) -> impl Iterator<Item = &'s Word> {
        let wanted = |flag: &String| options.iter().any(|option| option.as_ref() == flag);
        self.values.iter().filter(move |(flag, _)| wanted(flag)).map(|(_, value)| value)
    }

    pub(super) fn value<'s>(&'s self, options: &'s [impl AsRef<str>]) -> Option<&'s Word> {
        self.values(options).next()
    }

    /// Every option that has a value, with that value.
    pub(super) fn all_values(&self) -> impl Iterator<Item = (&str, &Word)> {
        self.values.iter().map(|(flag, value)| (flag.as_str(), value))
    }

    /// The leading pattern or expression, and the operands that the entry describes.
    pub(super) fn split(&self, entry: &Program) -> (Option<Word>, &[Word]) {
        // BSD's `sed -i ''` puts an empty operand first.
        let is_suffix = entry.operands == Operands::Edit
            && self.operands.first().is_some_and(|word| word.text.is_empty());
        let operands = &self.operands[usize::from(is_suffix)..];
        if self.has(&entry.skip_unless) {
            return (Some(Word::join(self.values(&entry.skip_unless), "\n")), operands);
        }
        let (leading, rest) = operands.split_at(entry.skip.min(operands.len()));
        (leading.first().cloned(), rest)
    }
}
