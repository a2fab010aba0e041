//! Reads the command lines of cmd, and batch files.

use snaffle_data::Regex;
use snaffle_event::{Exit, WriteMode};

use super::table::{self, Command, Parameters, TABLE};
use super::{Call, as_path};
use crate::shell::builtin::split_assignment;
use crate::shell::parse::{check_size, too_deep};
use crate::shell::syntax::masked_unless;
use crate::shell::{Shell, Stream, Word};

#[derive(Debug, Clone, PartialEq)]
enum Token {
    /// A word without its quotes. Its variables are expanded when the command runs.
    Word(String),
    /// `&`, `&&`, `||`, `|`, a bracket, or a line break.
    Operator(&'static str),
    /// `<`, `>` or `>>`, and whether it concerns standard error.
    Redirect(&'static str, bool),
}

pub(super) fn run(shell: &mut Shell, code: &Word, args: &[Word], exit: Exit) -> Stream {
    let source = shell.as_source(code);
    if let Err(cause) = check_size(&source) {
        shell.give_up(cause);
        return Stream::Unknown;
    }
    let mut cmd = Cmd { shell, args, items: Vec::new(), depth: 0 };
    cmd.list(&tokens(&source), exit)
}

fn tokens(source: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut depth = 0_usize;
    let mut characters = source.chars().peekable();
    while let Some(character) = characters.next() {
        let mut doubled = |single, double| {
            if characters.next_if_eq(&character).is_some() { double } else { single }
        };
        let starts_command =
            !matches!(tokens.last(), Some(Token::Word(_))) || is_word(tokens.last(), "do");
        let token = match character {
            '\n' => Some(Token::Operator("\n")),
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
                continue;
            }
            _ if is_quoted => {
                word.get_or_insert_default().push(character);
                continue;
            }
            '^' => {
                word.get_or_insert_default().extend(characters.next().filter(|next| *next != '\n'));
                continue;
            }
            ' ' | '\t' | '\r' | ',' | ';' => None,
            '@' if word.is_none() && starts_command => None,
            '&' => Some(Token::Operator(doubled("&", "&&"))),
            '|' => Some(Token::Operator(doubled("|", "||"))),
            '(' if word.is_none() => {
                depth += 1;
                Some(Token::Operator("("))
            }
            ')' if depth > 0 => {
                depth -= 1;
                Some(Token::Operator(")"))
            }
            '<' | '>' => {
                let operator = if character == '<' { "<" } else { doubled(">", ">>") };
                let descriptor = word.take_if(|word| matches!(&**word, "1" | "2"));
                // `2>&1` names no file.
                let is_duplicate =
                    characters.next_if_eq(&'&').and_then(|_| characters.next()).is_some();
                (!is_duplicate)
                    .then(|| Token::Redirect(operator, descriptor.as_deref() == Some("2")))
            }
            _ => {
                word.get_or_insert_default().push(character);
                continue;
            }
        };
        is_quoted = false;
        tokens.extend(word.take().map(Token::Word));
        tokens.extend(token);
    }
    tokens.extend(word.map(Token::Word));
    tokens
}

/// Sorts a command's arguments into switches, such as `/s/q`, and the rest.
pub(super) fn bind(entry: &Command, args: &[Word]) -> Parameters {
    let mut given = Parameters::default();
    let mut operands = Vec::new();
    for arg in args {
        let lower = arg.text.to_ascii_lowercase();
        let switches = lower.trim_start_matches('/').split('/');
        let names = switches.map(|switch| switch.split(':').next().unwrap_or_default());
        let is_switch =
            |name: &str| name.trim_start_matches('-').len() == 1 || entry.switches.has(name);
        if lower.starts_with('/') && names.clone().all(is_switch) {
            names.for_each(|name| given.add(name, []));
        } else {
            operands.push(vec![arg.clone()]);
        }
    }
    given.complete(entry, operands)
}

struct Cmd<'s, 'a> {
    shell: &'s mut Shell<'a>,
    /// `%1` and the rest.
    args: &'s [Word],
    /// The variables of the loops in progress.
    items: Vec<(String, Word)>,
    depth: usize,
}

impl Cmd<'_, '_> {
    fn list(&mut self, mut tokens: &[Token], exit: Exit) -> Stream {
        if self.depth > 2 * crate::shell::MAX_NESTING {
            self.shell.give_up(too_deep());
            return Stream::Unknown;
        }
        self.depth += 1;
        let mut stream = Stream::Unknown;
        let mut start = self.shell.effects.len();
        while !tokens.is_empty() && self.shell.step() {
            // `if`, `for` and comments take the rest of their line.
            let takes_line = is_word(tokens.first(), "if")
                || is_word(tokens.first(), "for")
                || is_comment(tokens);
            let end = if is_word(tokens.first(), "rem") {
                tokens.iter().position(|token| *token == Token::Operator("\n"))
            } else {
                find_outside_brackets(tokens, |operator| operator == "\n" || !takes_line)
            };
            let (command, rest) = tokens.split_at(end.unwrap_or(tokens.len()));
            let operator =
                if let Some(Token::Operator(operator)) = rest.first() { *operator } else { "" };
            tokens = rest.get(1..).unwrap_or_default();

            let stage = self.shell.effects.len();
            let origin = stream.origin();
            let exit = masked_unless(tokens.is_empty() || operator == "&&", exit);
            let printed = self.command(command, &stream, exit);
            stream = self.shell.pipe(start..stage, origin, printed);
            if operator == "&&" {
                self.shell.state.take_failure();
            }
            if operator != "|" && !tokens.is_empty() {
                stream = Stream::Unknown;
                start = self.shell.effects.len();
            }
        }
        self.depth -= 1;
        stream
    }

    fn command(&mut self, tokens: &[Token], input: &Stream, exit: Exit) -> Stream {
        if is_word(tokens.first(), "if") {
            self.branch(&tokens[1..]);
            return Stream::Unknown;
        }
        if is_word(tokens.first(), "for") {
            self.for_each(&tokens[1..]);
            return Stream::Unknown;
        }
        if is_comment(tokens) {
            return Stream::Unknown;
        }
        let start = self.shell.effects.len();
        let (group, rest) = split_group(tokens).unwrap_or((&[], tokens));
        let mut input = input.clone();
        let mut words = Vec::new();
        let mut sinks = Vec::new();
        let mut rest = rest.iter();
        while let Some(token) = rest.next() {
            match token {
                Token::Word(word) => words.extend(self.expand_argument(word)),
                Token::Operator(_) => {}
                Token::Redirect(operator, is_error) => {
                    let Some(Token::Word(file)) = rest.next() else { continue };
                    let file = as_path(&self.expand(file));
                    if *operator == "<" {
                        input = self.shell.read_as_input(&file);
                    } else {
                        let mode =
                            if *operator == ">" { WriteMode::Replace } else { WriteMode::Append };
                        sinks.push((file, mode, *is_error));
                    }
                }
            }
        }
        let stream = if group.is_empty() {
            self.simple(&words, Call { start, input: &input, exit })
        } else {
            self.list(group, exit)
        };
        for (file, mode, is_error) in sinks {
            self.shell.redirect_to(start, &file, mode, (!is_error).then_some(&stream));
        }
        stream
    }

    fn simple(&mut self, words: &[Word], call: Call) -> Stream {
        let is_prefix = |word: &&Word| {
            let lower = word.text.to_ascii_lowercase();
            matches!(&*lower, "call" | "start" | "" | "/b" | "/wait" | "/min" | "/max")
        };
        let words = &words[words.iter().take_while(is_prefix).count()..];
        let Some((first, args)) = words.split_first() else { return Stream::silent() };

        // A built-in command needs no space before its switches, as in `rd/s`.
        let (name, switches) =
            first.text.split_at(first.text.find('/').unwrap_or(first.text.len()));
        let name = name.trim_start_matches('@').to_ascii_lowercase();
        match (name.trim_end_matches('.'), table::find(&TABLE.cmd, &name)) {
            ("echo", _) => self.shell.run_posix(&["echo"], args, call),
            ("set", _) => match split_assignment(&Word::join(args, " ")) {
                Some((name, value)) => {
                    self.shell.set_environment(name, value);
                    Stream::silent()
                }
                None if args.first().is_some_and(|arg| arg.text.starts_with('/')) => {
                    Stream::silent()
                }
                None => self.shell.run_posix(&["printenv"], args, call),
            },
            (_, Some(entry)) => {
                let mut all = args.to_vec();
                all.extend((!switches.is_empty()).then(|| Word::known(switches)));
                self.shell.run_entry(entry, &bind(entry, &all), call)
            }
            _ => self.shell.run_external(words, call),
        }
    }

    /// `if [/i] [not] CONDITION COMMAND [else COMMAND]`
    fn branch(&mut self, tokens: &[Token]) {
        let is_option = |token: &&Token| is_word(Some(token), "/i") || is_word(Some(token), "not");
        let tokens = &tokens[tokens.iter().take_while(is_option).count()..];
        let is_unary =
            ["exist", "defined", "errorlevel"].iter().any(|test| is_word(tokens.first(), test));
        // How many tokens the condition has.
        let length = match tokens {
            [Token::Word(test), ..] if test.contains("==") => 1,
            [Token::Word(_), Token::Word(right), ..] if right == "==" => 3,
            [Token::Word(_), Token::Word(right), ..] if right.starts_with("==") => 2,
            _ if is_unary => 2,
            _ => 3,
        };
        let body = tokens.get(length..).unwrap_or_default();
        let (then, otherwise) = match split_group(body) {
            Some((then, rest)) => (then, &rest[usize::from(is_word(rest.first(), "else"))..]),
            None => (body, &[][..]),
        };
        for branch in [then, otherwise] {
            let before = self.shell.state.clone();
            self.list(branch, Exit::Masked);
            self.shell.state.merge(before);
        }
    }

    /// `for [/d] [/r [FOLDER]] [/f OPTIONS] %i in (SET) do COMMAND`
    fn for_each(&mut self, tokens: &[Token]) {
        let at = (1..tokens.len()).find(|&at| is_word(tokens.get(at), "in"));
        let parts = at.and_then(|at| Some((&tokens[..at], split_group(&tokens[at + 1..])?)));
        let Some(([options @ .., Token::Word(variable)], (set, [_, body @ ..]))) = parts else {
            return self.shell.give_up("it is not a valid `for` loop of cmd");
        };
        let has = |option| options.iter().position(|token| is_word(Some(token), option));
        let written: Vec<_> = set
            .iter()
            .filter_map(|token| if let Token::Word(word) = token { Some(&**word) } else { None })
            .collect();
        let mut items: Vec<_> = written.iter().map(|word| as_path(&self.expand(word))).collect();
        if has("/f").is_some() {
            let mut printed = Stream::Unknown;
            if written.first().is_some_and(|word| word.starts_with(['\'', '`'])) {
                let command = self::tokens(written.join(" ").trim_matches(['\'', '`']));
                printed = self.list(&command, Exit::Masked);
            }
            items = match printed {
                Stream::Paths(found) => found,
                _ => vec![Word::unknown(variable)],
            };
        } else if let Some(at) = has("/r") {
            let root = match options.get(at + 1) {
                Some(Token::Word(root)) if !root.eq_ignore_ascii_case("/d") => root,
                _ => ".",
            };
            let root = as_path(&self.expand(root));
            items = items.iter().map(|item| Word::join([&root, item], "/**/")).collect();
        }
        for item in items {
            self.items.push((variable.trim_start_matches('%').to_owned(), item));
            self.list(body, Exit::Masked);
            self.items.pop();
        }
    }

    /// A variable may hold a whole command, since cmd expands before it splits.
    fn expand_argument(&mut self, written: &str) -> Vec<Word> {
        let word = self.expand(written);
        let is_variable = written.starts_with(['%', '!']) && written.ends_with(['%', '!', '*']);
        let is_path = snaffle_event::path::is_absolute(&word.text);
        if is_variable && !is_path { word.fields() } else { vec![word] }
    }

    fn expand(&mut self, written: &str) -> Word {
        static VARIABLE: Regex =
            Regex::literal(r"%(\w\w+|[A-Za-z])(:[^%]*)?%|!(\w+)!|%%?(?:~[a-z]*)?([\w*])");
        let mut value = Word::default();
        let mut end = 0;
        // Most words have no variable, and need not pay for compiling the regex.
        let variables = written.contains(['%', '!']).then(|| VARIABLE.captures_iter(written));
        for found in variables.into_iter().flatten() {
            let Some(whole) = found.get(0) else { continue };
            value.push(&self.shell.literal(&written[end..whole.start()]));
            end = whole.end();
            let letter = found.get(4).map_or("", |letter| letter.as_str());
            let item =
                self.items.iter().rfind(|(name, _)| name == letter).map(|(_, item)| item.clone());
            value.push(&match (found.get(1).or(found.get(3)), letter.parse::<usize>()) {
                (Some(name), _) if found.get(2).is_none() => self.shell.environment(name.as_str()),
                (None, _) if letter == "*" => Word::join(self.args, " "),
                (None, Ok(number @ 1..)) if number <= self.args.len() => {
                    self.args[number - 1].clone()
                }
                _ => item.unwrap_or_else(|| Word::unknown(whole.as_str())),
            });
        }
        value.push(&self.shell.literal(&written[end..]));
        self.shell.check_length(&value);
        value
    }
}

fn is_word(token: Option<&Token>, keyword: &str) -> bool {
    matches!(token, Some(Token::Word(word)) if word.eq_ignore_ascii_case(keyword))
}

/// Whether the command is a remark or a label, which does nothing.
fn is_comment(tokens: &[Token]) -> bool {
    is_word(tokens.first(), "rem")
        || matches!(tokens.first(), Some(Token::Word(label)) if label.starts_with(':'))
}

fn find_outside_brackets(tokens: &[Token], is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let mut depth = 0_usize;
    tokens.iter().position(|token| {
        let Token::Operator(operator) = token else { return false };
        if *operator == "(" || (*operator == ")" && depth > 0) {
            depth = if *operator == "(" { depth + 1 } else { depth - 1 };
            return false;
        }
        depth == 0 && is_wanted(operator)
    })
}

/// What the brackets at the start of `tokens` hold, and what follows them.
fn split_group(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let inside = tokens.strip_prefix(&[Token::Operator("(")])?;
    let end = find_outside_brackets(inside, |operator| operator == ")").unwrap_or(inside.len());
    Some((&inside[..end], inside.get(end + 1..).unwrap_or_default()))
}
