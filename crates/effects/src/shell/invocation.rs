//! Splits a program's arguments into subcommand, options and operands, by its catalog entries.

use super::Word;
use crate::{Catalog, Program};

/// One run of a program, with its arguments sorted out.
pub(super) struct Invocation<'a> {
    /// The entry that applies.
    pub(super) entry: Option<&'a Program>,
    /// The program and its subcommands, such as `git stash pop`.
    pub(super) name: String,
    pub(super) flags: Vec<String>,
    /// Options with their values.
    values: Vec<(String, Word)>,
    /// The operands after the subcommands.
    pub(super) operands: Vec<Word>,
    /// The command that follows one of its `runs` options.
    pub(super) command: Vec<Word>,
    /// Folders that it changes into, in order.
    pub(super) folders: Vec<Word>,
}

impl<'a> Invocation<'a> {
    pub(super) fn parse(catalog: &'a Catalog, program: &str, args: &[Word]) -> Self {
        let mut this = Self {
            entry: None,
            name: program.to_owned(),
            flags: Vec::new(),
            values: Vec::new(),
            operands: Vec::new(),
            command: Vec::new(),
            folders: Vec::new(),
        };
        let mut levels = vec![catalog.entries(program)];
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let own = levels.last().map_or(&[][..], Vec::as_slice);
            if arg.text == "--" {
                this.flags.push(arg.text.clone());
                break;
            } else if own.iter().any(|entry| entry.runs.has(&arg.text)) {
                this.command.extend(args.by_ref().cloned());
            } else if arg.text.len() > 1 && arg.text.starts_with('-') && !is_printed(own, &arg.text)
            {
                this.option(arg, &mut args, &levels);
                if own.iter().any(|entry| this.value(&entry.module).is_some()) {
                    break;
                }
            } else if this.flags.is_empty() && own.iter().any(|entry| entry.bare_options) {
                this.option(&Word::known(format!("-{}", arg.text)), &mut args, &levels);
            } else if let subcommand = format!("{} {}", this.name, arg.text)
                && this.operands.is_empty()
                && catalog.knows(&subcommand)
            {
                levels.push(catalog.entries(&subcommand));
                this.name = subcommand;
            } else if !(arg.text.starts_with('+') && program == "cargo" && levels.len() == 1) {
                this.operands.push(arg.clone());
                let applies = own.iter().find(|entry| this.fits(entry));
                if applies.is_some_and(|entry| {
                    entry.operands.end_options() && this.operands.len() > entry.skip
                }) {
                    break;
                }
            }
        }
        let rest = args.as_slice();
        // In `mise exec node@22 -- ls`, the command is what follows the dashes.
        let is_separator = rest.first().is_some_and(|arg| arg.text == "--") && !this.has(&["--"]);
        if is_separator && program == "mise" {
            this.operands.clear();
        }
        this.operands.extend_from_slice(&rest[usize::from(is_separator && program == "mise")..]);
        this.entry = levels.into_iter().rev().flatten().find(|entry| this.fits(entry));
        this
    }

    fn fits(&self, entry: &Program) -> bool {
        entry.with.admits(|flag| self.flags.contains(flag))
            && (!entry.alone || self.operands.is_empty())
    }

    fn option(&mut self, arg: &Word, rest: &mut std::slice::Iter<Word>, levels: &[Vec<&Program>]) {
        let own = levels.last().map_or(&[][..], Vec::as_slice);
        let changes_folder = |flag: &str| own.iter().any(|entry| entry.chdir.has(flag));
        let takes_value = |flag: &str| {
            changes_folder(flag)
                || levels.iter().flatten().any(|entry| {
                    // A shell's `-c` is a plain switch: the code is its first operand.
                    let code =
                        entry.code.has(flag) && entry.language != Some(crate::Language::Shell);
                    code || [
                        &entry.values, &entry.skip_unless, &entry.writes, &entry.reads,
                        &entry.module, &entry.narrowed_by,
                    ]
                    .iter()
                    .any(|options| options.has(flag))
                })
        };
        let text = arg.text.as_str();
        let is_long = text.starts_with("--")
            || takes_value(text)
            || levels.iter().flatten().any(|entry| entry.long_options);
        let mut value = None;
        if is_long {
            let flag = text.split('=').next().unwrap_or(text);
            self.flags.push(flag.to_owned());
            if flag.len() < text.len() {
                value = Some(arg.tail(flag.len() + 1));
            } else if takes_value(flag) {
                value = rest.next().cloned();
            }
        } else {
            let letters = text[1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            if letters > 1 && letters + 1 == text.len() && letters < 16 {
                self.flags.push(text.to_owned());
            }
            for end in 2..=letters.min(16) + 1 {
                let flag = format!("-{}", &text[end - 1..end]);
                let takes_value = takes_value(&flag);
                self.flags.push(flag);
                if takes_value {
                    value =
                        if end < text.len() { Some(arg.tail(end)) } else { rest.next().cloned() };
                    break;
                }
            }
        }
        if let (Some(flag), Some(value)) = (self.flags.last(), value) {
            if changes_folder(flag) {
                self.folders.push(value);
            } else {
                self.values.push((flag.clone(), value));
            }
        }
    }

    /// Whether the program will only describe itself, or what it would do.
    pub(super) fn is_dry_run(&self, entry: &Program) -> bool {
        const ALWAYS: [&str; 5] = ["--dry-run", "--dryrun", "--help", "-help", "--what-if"];
        let is_switched_off =
            self.values(&ALWAYS).any(|value| matches!(&*value.text, "none" | "false"));
        let asks_version =
            self.has(&["--version"]) && self.operands.is_empty() && self.flags.len() == 1;
        (self.has(&ALWAYS) && !is_switched_off) || self.has(&entry.dry_run) || asks_version
    }

    /// Whether any of `options` was given.
    pub(super) fn has(&self, options: &[impl AsRef<str>]) -> bool {
        self.flags.iter().any(|flag| options.iter().any(|option| option.as_ref() == flag))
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

    /// The leading pattern or expression, and the operands that the entry describes.
    pub(super) fn split(&self, entry: &Program) -> (Option<Word>, &[Word]) {
        // BSD's `sed -i ''` puts an empty operand first.
        let operands =
            &self.operands[self.operands.iter().take_while(|word| word.text.is_empty()).count()..];
        if self.has(&entry.skip_unless) {
            return (Some(Word::join(self.values(&entry.skip_unless), "\n")), operands);
        }
        let (leading, rest) = operands.split_at(entry.skip.min(operands.len()));
        (leading.first().cloned(), rest)
    }
}

/// `echo` and `printf` print a word such as `- item` or `---`, and take only their few letters for options.
fn is_printed(entries: &[&Program], word: &str) -> bool {
    entries.iter().any(|entry| entry.operands == crate::Operands::Print)
        && !word[1..].chars().all(|letter| "neEv".contains(letter))
}
