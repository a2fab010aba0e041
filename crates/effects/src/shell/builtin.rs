//! Commands that change the shell's own state.

use snaffle_event::{Effect, Exit};

use super::branches::{MAX_VALUES, names};
use super::print::printf;
use super::state::{Alternative, Jump, LastStatus};
use super::word::{DEFAULT_IFS, Fields};
use super::{Shell, Stream, Word};

pub(super) fn is_declaration(program: &str) -> bool {
    matches!(program, "export" | "local" | "declare" | "readonly" | "typeset")
}

impl Shell<'_> {
    /// Runs a builtin or a program, and never a function.
    pub(super) fn run_command(&mut self, words: &[Word], input: Stream, exit: Exit) -> Stream {
        let is_prefix = |word: &&Word| matches!(&*word.text, "command" | "builtin" | "--");
        let bare = &words[words.iter().take_while(is_prefix).count()..];
        let Some((name, args)) = bare.split_first() else { return self.run(words, input, exit) };
        let name = name.text.as_str();
        if self.change_state(name, args, &input) {
            let exec = self.exec(args, exit);
            self.emit(Effect { program: Some(name.to_owned()), understood: true, ..exec });
            let prints = matches!(name, "pushd" | "popd") || (name != "cd" && args.is_empty());
            return if prints { Stream::Unknown } else { Stream::silent() };
        }
        let acts_in_place = matches!(name, "eval" | "source" | ".");
        let start = self.effects.len();
        let stream = self.run(if acts_in_place { bare } else { words }, input, exit);
        self.place_recipes(start);
        let texts: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        match (name, &texts[..]) {
            ("exit", _) => {
                self.note_for_traps();
                self.state.has_ended = true;
            }
            ("return", _) if self.state.in_function => self.jump(Jump::Return, &texts),
            ("break", _) if self.state.in_loop => self.jump(Jump::Break, &texts),
            ("continue", _) if self.state.in_loop => self.jump(Jump::Continue, &texts),
            ("[" | "test", ["-d", _] | ["-d", _, "]"]) => self.found_folder(&args[1], false),
            ("[" | "test", ["!", "-d", _] | ["!", "-d", _, "]"]) => {
                self.found_folder(&args[2], true)
            }
            ("alias", _) => {
                for (alias, value) in args.iter().filter_map(split_assignment) {
                    self.define_alias(alias, &value);
                }
            }
            _ => return stream,
        }
        Stream::silent()
    }

    fn jump(&mut self, kind: Jump, args: &[&str]) {
        let mut state = self.state.clone();
        if kind == Jump::Return && args.first().is_some_and(|status| status.starts_with(['1', '2']))
        {
            state.status = LastStatus::Fails(state.clone().into());
            state.has_ended = true;
        }
        self.jumps.push((kind, state));
        // `break 2` goes further than the loop that takes this state, so the present one is kept too.
        self.state.has_ended |= kind == Jump::Return || args.is_empty();
    }

    /// Runs `name` if it is a builtin that does nothing but change the shell's state.
    fn change_state(&mut self, name: &str, args: &[Word], input: &Stream) -> bool {
        let is_option = |arg: &&Word| arg.text.len() > 1 && arg.text.starts_with('-');
        let (options, operands) = args.split_at(args.iter().take_while(is_option).count());
        let has = |letter| options.iter().any(|option| option.text.contains(letter));
        match name {
            "cd" | "pushd" | "popd" => self.enter_folder(name, operands.first()),
            "shift" => {
                let count = args.first().map_or(Some(1), |count| count.text.parse().ok());
                self.state.arguments = match (self.state.arguments.take(), count) {
                    (Some(all), Some(count)) if all.iter().take(count).all(Word::is_known) => {
                        Some(all.get(count..).unwrap_or(&all).to_vec())
                    }
                    _ => None,
                };
            }
            "set" => {
                let (rest, is_ended) = self.set_options(args);
                if is_ended || !rest.is_empty() {
                    self.state.arguments = Some(rest.to_vec());
                }
            }
            "read" | "mapfile" | "readarray" => self.read(name, args, input),
            "unset" => {
                for operand in operands {
                    let (variable, index) =
                        operand.text.split_once('[').unwrap_or((&operand.text, ""));
                    if has('f') || self.state.variables.get(variable).is_none() {
                        self.state.functions.remove(variable);
                    }
                    if !index.is_empty() {
                        self.state.variables.forget(variable);
                    } else if !has('f') {
                        self.state.variables.restore(variable, None);
                        self.state.variables.insert_items(variable, Vec::new());
                    }
                }
            }
            "getopts" => {
                let named = args.get(1).map(|name| name.text.as_str());
                for variable in named.into_iter().chain(["OPTARG", "OPTIND"]) {
                    self.state.variables.forget(variable);
                }
            }
            "let" => args.iter().for_each(|sum| self.arithmetic(&sum.text)),
            "printf" if args.len() > 2 && args[0].text == "-v" => {
                self.state.variables.insert(&args[1].text, printf(&args[2..]));
            }
            "trap" => {
                if let [code, _, ..] = operands
                    && !matches!(&*code.text, "" | "-")
                {
                    self.set_trap(code);
                }
            }
            _ if is_declaration(name) => {
                // With `-f` it is about functions, and with `-p` it only prints.
                let declared = if has('f') || has('p') { &[] } else { operands };
                for operand in declared {
                    let (variable, value) = split_assignment(operand).unzip();
                    let items = value.map(|value| vec![value]);
                    self.declare(name, options, variable.unwrap_or(&operand.text), items);
                }
            }
            _ => return false,
        }
        true
    }

    /// Declares a variable as the builtin `declaration` does with these `options`.
    pub(super) fn declare(
        &mut self,
        declaration: &str,
        options: &[Word],
        name: &str,
        items: Option<Vec<Word>>,
    ) {
        let has = |letters: &[char]| {
            options.iter().any(|word| word.text.starts_with('-') && word.text.contains(letters))
        };
        let state = &mut self.state;
        let is_local =
            state.in_function && !matches!(declaration, "export" | "readonly") && !has(&['g']);
        if is_local && state.hidden.iter().all(|(hidden, _)| hidden != name) {
            state.hidden.push((name.to_owned(), state.variables.0.get(name).cloned()));
            state.variables.insert_items(name, Vec::new());
        }
        // A reference, a number or a change of case makes another value of the one given.
        if declaration != "export" && has(&['n', 'i', 'l', 'u']) {
            state.variables.forget(name);
        } else if let Some(items) = items {
            state.variables.insert_items(name, items);
        }
        if declaration == "export" || has(&['x']) || state.options.allexport {
            state.variables.export(name);
        }
    }

    /// Takes the options of `set` or of a shell. Gives what follows them, and whether `--` ended them.
    pub(super) fn set_options<'w>(&mut self, mut args: &'w [Word]) -> (&'w [Word], bool) {
        while let Some((arg, rest)) = args.split_first()
            && arg.text.starts_with(['-', '+'])
        {
            args = rest;
            if arg.text == "--" {
                return (args, true);
            }
            let is_on = arg.text.starts_with('-');
            let letters = if arg.text.starts_with("--") { "" } else { &arg.text[1..] };
            for letter in letters.chars() {
                let mut long = "";
                if let ('o' | 'O', Some((name, rest))) = (letter, args.split_first()) {
                    long = &name.text;
                    args = rest;
                }
                let options = &mut self.state.options;
                match (letter, long) {
                    ('e', _) | (_, "errexit") => options.errexit = is_on,
                    ('u', _) | (_, "nounset") => options.nounset = is_on,
                    ('a', _) | (_, "allexport") => options.allexport = is_on,
                    (_, "pipefail") => options.pipefail = is_on,
                    _ => {}
                }
            }
        }
        (args, false)
    }

    /// `read` may be at any line of its input, and `mapfile` takes them all.
    fn read(&mut self, builtin: &str, args: &[Word], input: &Stream) {
        let with_value = if builtin == "read" { "dnNptui" } else { "dnOsuCc" };
        let mut letters = String::new();
        let mut variables = Vec::new();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let Some(cluster) = arg.text.strip_prefix('-') else {
                variables.push(arg.text.as_str());
                continue;
            };
            let end = cluster.find(|c| with_value.contains(c)).map(|at| at + 1);
            letters.push_str(&cluster[..end.unwrap_or(cluster.len())]);
            if end == Some(cluster.len()) {
                args.next();
            }
        }
        if variables.is_empty() {
            variables.push(if builtin == "read" { "REPLY" } else { "MAPFILE" });
        }
        let lines: Vec<_> = match input {
            Stream::Paths(patterns) => patterns.clone(),
            Stream::Text(text) if !letters.contains(['d', 'n', 'N']) => lines(text),
            _ => Vec::new(),
        };
        if lines.len() > MAX_VALUES {
            return self.give_up(format!("it reads more than {MAX_VALUES} lines"));
        }
        let separators = self.separators();
        for (position, name) in variables.iter().enumerate() {
            let is_last = position + 1 == variables.len();
            let value = |line: &Word| {
                if !line.is_known() && variables.len() > 1 {
                    let unknown = || Word::of_variable(name);
                    return vec![line.origin.map_or_else(unknown, Word::from_origin)];
                }
                let mut fields = Fields::default();
                fields.split(line, &separators);
                let fields = fields.finish();
                let rest = fields.get(position..).unwrap_or_default();
                match rest {
                    _ if letters.contains('a') => fields,
                    [_, _, ..] if is_last => {
                        vec![Word::join(rest, separators.get(..1).unwrap_or(" "))]
                    }
                    _ => vec![rest.first().cloned().unwrap_or_default()],
                }
            };
            let variables = &mut self.state.variables;
            match lines.split_first() {
                None => variables.forget(name),
                Some(_) if builtin != "read" => variables.insert_items(name, lines.clone()),
                Some((first, rest)) => {
                    variables.insert_items(name, value(first));
                    let others = rest.iter().map(|line| Alternative::usual(value(line)));
                    if let Some(variable) = variables.edit(name) {
                        variable.others.extend(others);
                    }
                }
            }
        }
        // A loop's last `read` finds nothing, and leaves its variables empty.
        if self.state.is_tested && !lines.is_empty() {
            let mut ended = self.state.clone();
            for name in variables {
                ended.variables.insert(name, Word::default());
            }
            self.state.status = LastStatus::Fails(ended.into());
        }
    }

    /// The characters at which expansions are split.
    pub(super) fn separators(&self) -> String {
        match self.state.variables.get("IFS").and_then(|variable| variable.items.first()) {
            Some(separators) if separators.is_known() => separators.text.clone(),
            _ => DEFAULT_IFS.to_owned(),
        }
    }

    /// Notes the variables that a test looks at.
    pub(super) fn note_tested(&mut self, written: &str) {
        for expansion in written.split('$').skip(1) {
            let name = if expansion.starts_with('#') { Some("1") } else { names(expansion).next() };
            self.tested.extend(name.map(str::to_owned));
        }
    }
}

/// The lines of `text` that hold something.
fn lines(text: &Word) -> Vec<Word> {
    let mut lines = Fields::default();
    lines.split(text, "\n");
    lines.finish()
}

/// The name and the value of `name=value`.
pub(super) fn split_assignment(word: &Word) -> Option<(&str, Word)> {
    let (name, _) = word.known_start().split_once('=')?;
    let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
    is_name.then(|| (name, word.tail(name.len() + 1)))
}
