//! `find`, whose arguments are a small language of their own.

use snaffle_event::{Effect, EffectKind, FileKind, FileKinds, WriteMode, path};

use super::program::Run;
use super::{MAX_NESTING, Shell, Stream, Word};

/// The most name patterns that are followed. More count as none, which selects everything.
const MAX_NAMES: usize = 256;

impl Shell<'_> {
    pub(super) fn find(&mut self, run: &Run) -> Stream {
        let mut args = run.args;
        while let [option, rest @ ..] = args
            && is_leading_option(&option.text)
        {
            args = rest.get(usize::from(option.text == "-D")..).unwrap_or_default();
        }
        let (roots, expression) = args
            .split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
        let here = [Word::known(".")];
        let roots = if roots.is_empty() { &here } else { roots };

        let file_kinds = &self.analyzer.catalog.file_kinds;
        let mut evaluation =
            Evaluation { file_kinds, rest: expression, actions: Vec::new(), depth: 0 };
        let listed = evaluation.all();
        let shallow = expression.iter().any(|arg| arg.text == "-maxdepth");
        let text = listed.names().map(|names| Word::join(names, " ").text);
        for root in roots {
            let listing = |effect| Effect { recursive: !shallow, text: text.clone(), ..effect };
            self.emit_on(EffectKind::List, root, listing);
        }
        for (action, selection) in evaluation.actions {
            match action {
                FindAction::Delete => {
                    selection.below(roots).iter().for_each(|found| self.emit_delete(found, true));
                    self.effects[run.exec].understood = false;
                }
                FindAction::Run(command) => {
                    let mut found = selection.below(roots);
                    // The command still runs on empty files, and may do more than remove them.
                    if found.is_empty() {
                        found.push(Word::unknown("$empty"));
                    }
                    let only_removes = matches!(selection, Selection::Empty)
                        && command.first().is_some_and(|name| name.text.starts_with("rm"));
                    if only_removes {
                        self.effects[run.exec].understood = false;
                    } else {
                        self.run_on_each(command, "{}", &found, run);
                    }
                }
                FindAction::Write(file) => {
                    self.emit_filled(self.write(file, WriteMode::Replace), &Stream::Unknown)
                }
                FindAction::Print => {}
            }
        }
        Stream::Paths(listed.below(roots))
    }
}

fn is_leading_option(word: &str) -> bool {
    matches!(word, "-H" | "-L" | "-P" | "-D" | "-E" | "-X" | "-d" | "-s" | "-x" | "--")
        || word.starts_with("-O")
}

/// The files for which evaluation can arrive at some point of the expression.
#[derive(Clone)]
enum Selection {
    /// None, or only empty ones, which hold nothing that could be lost.
    Empty,
    Named(Vec<Word>),
    All,
}

impl Selection {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, either) | (either, Self::Empty) => either,
            (Self::Named(mut names), Self::Named(more)) => {
                for name in more {
                    if !names.contains(&name) {
                        names.push(name);
                    }
                }
                if names.len() > MAX_NAMES { Self::All } else { Self::Named(names) }
            }
            _ => Self::All,
        }
    }

    /// Those of the files that match `pattern`. Of two patterns one is kept, which selects no fewer.
    fn and_named(&self, pattern: &Word, file_kinds: &FileKinds) -> Self {
        let is_disposable = |name: &Word| file_kinds.of(&name.text) == FileKind::Generated;
        match self {
            Self::Empty => Self::Empty,
            Self::Named(names) if names.iter().all(is_disposable) => self.clone(),
            Self::Named(_) if path::name(&pattern.text) == "*" && !is_disposable(pattern) => {
                self.clone()
            }
            _ => Self::Named(vec![pattern.clone()]),
        }
    }

    fn names(&self) -> Option<&[Word]> {
        if let Self::Named(names) = self { Some(names) } else { None }
    }

    fn below(&self, roots: &[Word]) -> Vec<Word> {
        let anything = [Word::known("*")];
        let names = if let Self::All = self { &anything } else { self.names().unwrap_or_default() };
        let patterns = roots
            .iter()
            .flat_map(|root| names.iter().map(move |name| Word::join([root, name], "/**/")));
        patterns.collect()
    }
}

enum FindAction<'a> {
    Delete,
    Run(&'a [Word]),
    Write(&'a Word),
    Print,
}

/// The files for which a part of the expression is true, and those for which it is false.
struct Partition {
    passed: Selection,
    failed: Selection,
}

/// Evaluates the expression for all files at once, and notes which of them reach each action.
struct Evaluation<'a> {
    file_kinds: &'a FileKinds,
    rest: &'a [Word],
    actions: Vec<(FindAction<'a>, Selection)>,
    depth: usize,
}

impl<'a> Evaluation<'a> {
    /// Gives the files that are printed or acted on.
    fn all(&mut self) -> Selection {
        let mut passed = self.either(Selection::All).passed;
        // A comma starts afresh, and so does whatever is left of a malformed expression.
        while self.next().is_some() {
            passed = self.either(Selection::All).passed;
        }
        let acted_on = self.actions.iter().map(|(_, selection)| selection.clone());
        acted_on.reduce(Selection::or).unwrap_or(passed)
    }

    /// Terms that `-o` joins.
    fn either(&mut self, files: Selection) -> Partition {
        let mut split = self.both(files);
        while self.eat(&["-o", "-or"]) {
            let other = self.both(split.failed);
            split = Partition { passed: split.passed.or(other.passed), failed: other.failed };
        }
        split
    }

    /// Terms that follow one another, and must all hold.
    fn both(&mut self, files: Selection) -> Partition {
        let mut split = Partition { passed: files, failed: Selection::Empty };
        while self.rest.first().is_some_and(|next| !matches!(&*next.text, "-o" | "-or" | ")" | ","))
        {
            let mut is_negated = false;
            while self.eat(&["!", "-not"]) {
                is_negated = !is_negated;
            }
            let Partition { mut passed, mut failed } = self.primary(split.passed);
            if is_negated {
                std::mem::swap(&mut passed, &mut failed);
            }
            split = Partition { passed, failed: split.failed.or(failed) };
        }
        split
    }

    fn primary(&mut self, files: Selection) -> Partition {
        let mut passed = files.clone();
        let action = match self.next().map_or("", |word| word.text.as_str()) {
            "(" if self.depth < MAX_NESTING => {
                self.depth += 1;
                let split = self.either(files);
                self.depth -= 1;
                self.eat(&[")"]);
                return split;
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                if let Some(pattern) = self.next() {
                    passed = files.and_named(pattern, self.file_kinds);
                }
                None
            }
            "-empty" => {
                passed = Selection::Empty;
                None
            }
            "-delete" => Some(FindAction::Delete),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = self.rest.iter().position(|arg| matches!(&*arg.text, ";" | "+"));
                let (command, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
                self.rest = rest.get(1..).unwrap_or_default();
                Some(FindAction::Run(command))
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => self.next().map(FindAction::Write),
            "-print" | "-print0" | "-printf" | "-ls" => Some(FindAction::Print),
            // Any other test, or its value, may go either way.
            _ => None,
        };
        self.actions.extend(action.map(|action| (action, files.clone())));
        Partition { passed, failed: files }
    }

    fn next(&mut self) -> Option<&'a Word> {
        self.rest.split_off_first()
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        let fits = self.rest.first().is_some_and(|next| words.contains(&next.text.as_str()));
        fits && self.next().is_some()
    }
}
