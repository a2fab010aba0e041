//! `xargs` and `parallel`, which build commands from the items of their input.

use snaffle_event::EffectKind;

use super::Run;
use crate::shell::{Shell, Stream, Word};

impl Shell<'_> {
    pub(super) fn run_for_items(&mut self, run: &Run) -> Stream {
        if run.invocation.name == "parallel" { self.parallel(run) } else { self.xargs(run) }
    }

    fn xargs(&mut self, run: &Run) -> Stream {
        const REPLACE: [&str; 4] = ["-I", "-i", "--replace", "-J"];
        let invocation = run.invocation;
        let command = &invocation.operands;
        if command.is_empty() {
            // It prints its items.
            for file in invocation.values(&["-a", "--arg-file"]) {
                self.emit_on(EffectKind::Read, file, |effect| effect);
            }
            return Stream::Unknown;
        }
        let substitutes = invocation.has(&REPLACE);
        let marker = invocation.value(&REPLACE).map_or("{}", |marker| &marker.text);
        let input = self.item_source(run);
        let mut items = match (&input, separator(run)) {
            (Stream::Text(text), None) if text.is_known() => {
                unquoted_items(&text.text, substitutes)
            }
            (_, separator) => items(&input, separator.unwrap_or('\n')),
        };
        // An item that is only part of a word, as in `sh -c 'echo {}'`, is data there.
        if substitutes && !command.iter().any(|word| word.text == marker) {
            items.iter_mut().for_each(|item| item.origin = None);
        }
        if substitutes && !marker.is_empty() {
            self.run_on_each(command, marker, &items, run);
            return Stream::Unknown;
        }
        let count = invocation.value(&["-n", "--max-args", "-L", "-l", "--max-lines"]);
        let count = count.and_then(|count| count.text.parse::<usize>().ok()).unwrap_or(usize::MAX);
        if items.len() <= count || count == 0 {
            return self.run(&[command, &items[..]].concat(), Stream::Unknown, run.exit);
        }
        for batch in items.chunks(count) {
            self.run(&[command, batch].concat(), Stream::Unknown, run.exit);
        }
        Stream::Unknown
    }

    fn parallel(&mut self, run: &Run) -> Stream {
        let is_separator = |word: &Word| word.text.starts_with(":::");
        let operands = &run.invocation.operands;
        let (command, lists) =
            operands.split_at(operands.iter().position(is_separator).unwrap_or(operands.len()));
        let line_end = separator(run).unwrap_or('\n');
        let mut all_items = Vec::new();
        let mut are_files = false;
        for word in lists {
            if is_separator(word) {
                are_files = word.text.starts_with("::::");
            } else if are_files {
                all_items.extend(items(&self.contents(word), line_end));
            } else {
                all_items.push(word.clone());
            }
        }
        if lists.is_empty() {
            all_items = items(&self.item_source(run), line_end);
        }

        let marker = run.invocation.value(&["-I", "--replace"]).map_or("{}", |marker| &marker.text);
        let any_item = Word::known(marker);
        let unnumbered =
            |word: &Word| word.substitute("{1}", &any_item).substitute("{2}", &any_item);
        let mut command: Vec<_> = command.iter().map(unnumbered).collect();
        let has_command = !command.is_empty();
        if !command.iter().any(|word| word.text.contains(marker)) {
            command.push(any_item);
        }
        // Unless it is told to quote them, `parallel` joins the words and gives them to a shell.
        let is_code = |word: &Word| word.text.contains([' ', ';', '|', '&', '<', '>', '$', '=']);
        let needs_shell = !has_command
            || (command.iter().any(is_code) && !run.invocation.has(&["-q", "--quote"]));
        if !needs_shell {
            self.run_on_each(&command, marker, &all_items, run);
            return Stream::Unknown;
        }
        let mut quoted_items = all_items.clone();
        if has_command {
            quoted_items = all_items.iter().map(|item| self.quote(item)).collect();
        }
        let shell = [Word::known("sh"), Word::known("-c"), Word::join(&command, " ")];
        self.run_on_each(&shell, marker, &quoted_items, run);
        // Other programs of this name keep the words apart.
        if has_command && !is_code(&command[0]) {
            self.speculate(|shell| shell.run_on_each(&command, marker, &all_items, run));
        }
        Stream::Unknown
    }

    fn item_source(&self, run: &Run) -> Stream {
        match run.invocation.value(&["-a", "--arg-file"]) {
            Some(file) => self.contents(file),
            None => run.input.clone(),
        }
    }
}

/// The character between items, if an option sets one.
fn separator(run: &Run) -> Option<char> {
    if run.invocation.has(&["-0", "--null"]) {
        return Some('\0');
    }
    let delimiter = run.invocation.value(&["-d", "--delimiter"])?;
    crate::shell::unescape(&delimiter.text).chars().next()
}

fn items(input: &Stream, separator: char) -> Vec<Word> {
    match input {
        Stream::Paths(patterns) => patterns.clone(),
        Stream::Text(text) if text.is_known() => {
            text.text.split(separator).filter(|item| !item.is_empty()).map(Word::known).collect()
        }
        _ => {
            let mut item = Word::unknown("*(input)");
            item.origin = input.origin();
            vec![item]
        }
    }
}

/// Splits as `xargs` does by default: at blanks, or with `by_line` at line ends, and minding quotes.
fn unquoted_items(text: &str, by_line: bool) -> Vec<Word> {
    let mut items = Vec::new();
    for line in text.lines() {
        // `#` starts no comment here.
        let words = if line.contains('#') { None } else { shlex::split(line) };
        let words = words.unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        if !by_line {
            items.extend(words.into_iter().map(Word::known));
        } else if !words.is_empty() {
            items.push(Word::known(words.join(" ")));
        }
    }
    items
}
