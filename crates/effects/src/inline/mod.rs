//! Finds the writes, deletes and spawned commands in Python, JavaScript and Perl code.
//!
//! This follows literals and simple assignments, which is how agents write one-liners and patch
//! scripts. It is no interpreter: a path computed in any other way is unknown.

mod tokens;

use std::collections::HashMap;

use snaffle_event::{Effect, EffectKind, Exit, Output, WriteMode};
use tokens::Token;

use crate::Language;
use crate::shell::{Shell, Stream, Word};

/// How far one call's arguments are followed, so that unclosed brackets cost little.
const MAX_ARGUMENT_TOKENS: usize = 128;

impl Shell<'_> {
    pub(crate) fn run_inline(&mut self, language: Language, code: &str) {
        let tokens = tokens::tokenize(language, code);
        let prints = ["print", "console.", "puts", "stdout"].iter().any(|word| code.contains(word));
        let output = if prints { Output::Selected } else { Output::Hidden };
        let mut scan = Scan {
            shell: self,
            language,
            output,
            variables: HashMap::new(),
            imports: HashMap::new(),
            addresses: Vec::new(),
        };
        for at in 0..tokens.len() {
            // A comprehension names its variable after it uses it.
            if tokens[at] == Token::Symbol('[') {
                let inside = &tokens[at + 1..tokens.len().min(at + MAX_ARGUMENT_TOKENS)];
                let inside = split(inside).first().copied().unwrap_or_default();
                let start = top_level(inside).find(|(_, token)| **token == Token::Name("for"));
                start.inspect(|(start, _)| scan.visit(inside, *start));
            }
            scan.visit(&tokens, at);
        }
        // A request's arguments are read after its name, so contacts come last.
        for address in scan.addresses {
            self.emit_contact(Some(&address));
        }
    }
}

/// Whether the code fetches from the network, so that what it prints may be a download.
pub(crate) fn downloads(code: &str) -> bool {
    let calls =
        ["urlopen(", "get(", "fetch(", "readfile(", "file_get_contents(", "URI.open(", "getprint"];
    (code.contains("http://") || code.contains("https://"))
        && calls.iter().any(|call| code.contains(call))
}

struct Scan<'s, 'a, 'c> {
    shell: &'s mut Shell<'a>,
    language: Language,
    /// How much of what the code reads it can be showing.
    output: Output,
    variables: HashMap<&'c str, Word>,
    /// What each name given with `import ... as` stands for.
    imports: HashMap<&'c str, &'c str>,
    /// Where the code sends data.
    addresses: Vec<Word>,
}

impl<'c> Scan<'_, '_, 'c> {
    fn visit(&mut self, tokens: &[Token<'c>], at: usize) {
        let rest = &tokens[at + 1..tokens.len().min(at + MAX_ARGUMENT_TOKENS)];
        match (&tokens[at], rest) {
            (Token::Command(code), _) => self.spawn(std::slice::from_ref(code)),
            (Token::Name(_), [Token::Symbol('='), Token::Symbol('=' | '>' | '~'), ..]) => {}
            (Token::Name("for"), [Token::Name(name), Token::Name("in"), items @ ..]) => {
                let end = top_level(items)
                    .find(|(_, token)| matches!(token, Token::Symbol(':' | ']' | '\n')));
                let value = self.value(&items[..end.map_or(items.len(), |(at, _)| at)]);
                self.variables.insert(name, value);
            }
            (
                Token::Name(context),
                [Token::Symbol('('), Token::Symbol(')'), Token::Name("as"), Token::Name(name), ..],
            ) if context.ends_with("TemporaryDirectory") => {
                self.variables.insert(name, Word::known("/tmp/tmp.0"));
            }
            (Token::Name(original), [Token::Name("as"), Token::Name(name), ..]) => {
                self.imports.insert(name, original);
            }
            (Token::Name(name), [Token::Symbol('='), value @ ..]) => {
                let value = self.value(split(value).first().copied().unwrap_or_default());
                self.variables.insert(name, value);
            }
            (Token::Name(name), [Token::Symbol('('), arguments @ ..]) => {
                let receiver =
                    self.receiver(name, &tokens[at.saturating_sub(MAX_ARGUMENT_TOKENS)..at]);
                let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
                let name = format!("{}{rest}", self.imports.get(first).unwrap_or(&first));
                self.call(&name, receiver, &split(arguments));
            }
            (Token::Name(name), [Token::Text(_) | Token::Name(_), ..])
                if self.language == Language::Perl =>
            {
                self.call(name, None, &split(rest));
            }
            _ => {}
        }
    }

    /// The path that a method is called on: `p` in `p.unlink()`, or `Path("f")` in `Path("f").unlink()`.
    fn receiver(&self, name: &str, before: &[Token]) -> Option<Word> {
        let (object, _) = name.rsplit_once('.').filter(|_| self.language == Language::Python)?;
        if !object.is_empty() {
            return self.variables.get(object).cloned();
        }
        let mut depth = 0;
        let open = before.iter().rposition(|token| {
            depth +=
                i32::from(*token == Token::Symbol(')')) - i32::from(*token == Token::Symbol('('));
            depth == 0
        })?;
        let is_call = open > 0 && matches!(before[open - 1], Token::Name(_));
        Some(self.value(&before[open - usize::from(is_call)..]))
    }

    fn call(&mut self, name: &str, receiver: Option<Word>, arguments: &[&[Token]]) {
        let function = name.rsplit('.').next().unwrap_or(name);
        let is_method = receiver.is_some();
        let mut values =
            receiver.into_iter().chain(arguments.iter().map(|tokens| self.value(tokens)));
        let mut next = || values.next().unwrap_or_else(|| Word::unknown(name));
        let (first, second, third) = (next(), next(), next());
        // Names such as `remove` and `run` are also methods of lists and of anything else.
        let from_library = || {
            !name.contains('.')
                || (name.starts_with('.') && self.language == Language::Javascript)
                || [
                    "os.", "shutil.", "subprocess.", "sp.", "fs.", "fsp.", "cp.", "child_process.",
                    "File.", "FileUtils.", "Deno.",
                ]
                .iter()
                .any(|module| name.starts_with(module))
        };
        match function {
            "open" if self.language == Language::Perl && !name.contains('.') => {
                let mode = second.text.bytes().take_while(|byte| b"<>+ ".contains(byte)).count();
                let file = if arguments.len() > 2 { third } else { second.tail(mode) };
                self.open(&file, &second.text[..mode].replace(">>", "a").replace('>', "w"));
            }
            "open" | "openSync"
                if is_method
                    || from_library()
                    || name.ends_with("io.open")
                    || name == "codecs.open" =>
            {
                self.open(&first, if second.is_known() { &second.text } else { "r" });
            }
            "read" if name == "File.read" => self.open(&first, "r"),
            "read_text" | "read_bytes" | "file_get_contents" | "readTextFileSync"
            | "readFileSync" | "readFile" => self.open(&first, "r"),
            "write_text" | "write_bytes" | "writeFileSync" | "writeFile" | "writeTextFile"
            | "createWriteStream" => self.write(&first, WriteMode::Replace, second),
            "write" if matches!(name, "File.write" | "Bun.write") => {
                self.write(&first, WriteMode::Replace, second)
            }
            "appendFileSync" | "appendFile" => self.write(&first, WriteMode::Append, second),
            "rmtree" | "remove_tree" | "rm_rf" | "rm_r" | "rimraf" | "remove_dir"
            | "remove_entry" => self.shell.emit_delete(&first, true),
            "unlink" | "unlinkSync" | "rmdir" => self.shell.emit_delete(&first, false),
            "rmSync" | "rmdirSync" | "removeSync" | "rm" | "remove" | "delete"
                if from_library() && name != function || function.ends_with("Sync") =>
            {
                let recursive =
                    arguments.iter().any(|tokens| tokens.contains(&Token::Name("recursive")));
                self.shell.emit_delete(&first, recursive);
            }
            "copy" | "copy2" | "copyfile" | "copyFileSync" | "move" | "rename" | "renameSync"
            | "replace"
                if from_library() && name.contains('.') && !name.starts_with(".replace") =>
            {
                let program = if function.starts_with("copy") { "cp" } else { "mv" };
                self.spawn(&[Word::known(program), first, second]);
            }
            "post" | "put" | "patch" | "post_form" | "urlopen" | "Request" | "fetch"
                if first.text.contains("://") =>
            {
                self.addresses.push(first);
            }
            "chdir" => self.shell.change_folder(&first),
            "system" | "popen" | "Popen" | "run" | "call" | "check_call" | "check_output"
            | "getoutput" | "execute" | "shell_exec" | "passthru" | "exec" | "execSync"
            | "execFile" | "execFileSync" | "spawn" | "spawnSync"
                if from_library()
                    && !(self.language == Language::Python
                        && matches!(name, "exec" | "execute")) =>
            {
                let words = self.command(arguments);
                self.spawn(&words);
            }
            _ => {}
        }
    }

    /// The words of a command given as one string, a list, or a program followed by a list.
    fn command(&self, arguments: &[&[Token]]) -> Vec<Word> {
        let mut words = Vec::new();
        for argument in arguments {
            match argument {
                [Token::Symbol('['), items @ ..] => {
                    words.extend(split(items).iter().map(|item| self.value(item)))
                }
                [Token::Text(word), Token::Name(".split"), ..] => words.push(word.clone()),
                _ if words.is_empty() || self.language == Language::Perl => {
                    words.push(self.value(argument))
                }
                _ => break,
            }
        }
        words
    }

    fn spawn(&mut self, words: &[Word]) {
        match words {
            [code] if code.known_start().is_empty() => {}
            [code] => drop(self.shell.run_child(&Word::known(&code.text))),
            _ => drop(self.shell.run(words, Stream::Unknown, Exit::Masked)),
        }
    }

    fn open(&mut self, file: &Word, mode: &str) {
        let unknown = Word::unknown("");
        match mode.trim_matches(['b', 't', ' ']) {
            "w" | "w+" | "x" | "wb+" => self.write(file, WriteMode::Replace, unknown),
            "a" | "a+" => self.write(file, WriteMode::Append, unknown),
            "r+" | "rb+" | "+<" => self.write(file, WriteMode::Edit, unknown),
            _ => self
                .shell
                .emit_on(EffectKind::Read, file, |effect| Effect { output: self.output, ..effect }),
        }
    }

    fn write(&mut self, file: &Word, mode: WriteMode, text: Word) {
        let content = if text.is_known() { Stream::Text(text) } else { Stream::Unknown };
        self.shell.emit_filled(self.shell.write(file, mode), &content);
    }

    /// The value of an expression made of literals, variables, `+`, `/` and the usual path functions.
    fn value(&self, tokens: &[Token]) -> Word {
        let unknown = || Word::unknown("$computed");
        let (mut value, rest) = match tokens {
            [Token::Name(_), Token::Symbol('='), rest @ ..] => return self.value(rest),
            [Token::Name("glob"), Token::Text(pattern), ..] => return pattern.clone(),
            [Token::Text(text), rest @ ..] => (text.clone(), rest),
            [Token::Name(name), Token::Symbol('('), inner @ ..] => {
                let is_positional = |part: &&[Token]| part.get(1) != Some(&Token::Symbol('='));
                let parts = split(inner).into_iter().filter(is_positional);
                let parts: Vec<_> = parts.map(|part| self.value(part)).collect();
                let value = match name.rsplit('.').next().unwrap_or(name) {
                    "Path" | "join" | "resolve" | "str" | "abspath" | "expanduser"
                    | "expand_path" | "glob" => Word::join(&parts, "/"),
                    "home" | "homedir" => Word::known("~"),
                    "cwd" | "getcwd" => Word::known("."),
                    "mkdtemp" | "mkdtempSync" | "gettempdir" | "tmpdir" => {
                        Word::known("/tmp/tmp.0")
                    }
                    _ => return unknown(),
                };
                (value, after_closing(inner))
            }
            [Token::Symbol('('), inner @ ..] => (
                self.value(split(inner).first().copied().unwrap_or_default()),
                after_closing(inner),
            ),
            [Token::Name("process.env.HOME" | "Dir.home"), rest @ ..] => (Word::known("~"), rest),
            [
                Token::Name("os.environ"),
                Token::Symbol('['),
                Token::Text(name),
                Token::Symbol(']'),
                rest @ ..,
            ] => (self.shell.variable(&name.text).unwrap_or_else(unknown), rest),
            [Token::Name(name), rest @ ..] => {
                (self.variables.get(name).cloned().unwrap_or_else(unknown), rest)
            }
            _ => return unknown(),
        };
        match rest {
            [] | [Token::Name(".expanduser" | ".resolve"), ..] => {}
            [
                Token::Name(method @ (".glob" | ".rglob")),
                Token::Symbol('('),
                Token::Text(pattern),
                ..,
            ] => {
                value =
                    Word::join([&value, pattern], if *method == ".glob" { "/" } else { "/**/" });
            }
            [Token::Symbol('+'), rest @ ..] => value.push(&self.value(rest)),
            [Token::Symbol('/'), rest @ ..] => value = Word::join([&value, &self.value(rest)], "/"),
            _ => value.push(&unknown()),
        }
        value
    }
}

/// The tokens outside any brackets that open in `tokens`, with their positions.
fn top_level<'t, 'c>(tokens: &'t [Token<'c>]) -> impl Iterator<Item = (usize, &'t Token<'c>)> {
    let mut depth = 0;
    tokens.iter().enumerate().filter(move |(_, token)| {
        let outside = depth == 0;
        match token {
            Token::Symbol('(' | '[' | '{') => depth += 1,
            Token::Symbol(')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        outside
    })
}

/// The comma-separated expressions at the start of `tokens`, up to a closing bracket or the statement's end.
fn split<'t, 'c>(tokens: &'t [Token<'c>]) -> Vec<&'t [Token<'c>]> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, token) in top_level(tokens) {
        match token {
            Token::Symbol('\n') if at == start => start += 1,
            Token::Symbol(',' | ')' | ']' | '}' | ';' | '\n') => {
                parts.extend(Some(&tokens[start..at]).filter(|part| !part.is_empty()));
                start = at + 1;
                if *token != Token::Symbol(',') {
                    return parts;
                }
            }
            _ => {}
        }
    }
    parts.extend(Some(&tokens[start..]).filter(|part| !part.is_empty()));
    parts
}

fn after_closing<'t, 'c>(tokens: &'t [Token<'c>]) -> &'t [Token<'c>] {
    top_level(tokens)
        .find(|(_, token)| **token == Token::Symbol(')'))
        .map_or(&[], |(at, _)| &tokens[at + 1..])
}
