//! Parses PowerShell's smallest parts: words, strings, variables and tables.

use super::syntax::{Node, Parsed, Parser, Statement};

impl<'a> Parser<'a> {
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !is_taken(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, end: &str) -> Parsed<&'a str> {
        let Some((taken, rest)) = self.rest.split_once(end) else {
            self.rest = "";
            return self.error(&format!("`{}`", end.trim()));
        };
        self.rest = rest;
        Ok(taken)
    }

    /// Skips spaces and comments, up to the end of the line.
    pub(super) fn skip_spaces(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() && c != '\n');
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") {
                return;
            }
        }
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip_spaces();
        while self.eat("\n") {
            self.skip_spaces();
        }
    }

    /// One value in an expression.
    pub(super) fn primary(&mut self) -> Parsed<Node> {
        if self.eat("(") || self.eat("$(") || self.eat("@(") {
            Ok(Node::Group(self.statements(")")?))
        } else if self.eat("{") {
            Ok(Node::Script(self.statements("}")?))
        } else if self.eat("@{") {
            self.deeper(|parser| parser.listed(";", "}", Self::table_entry)).map(Node::Table)
        } else if self.eat("@'") {
            Ok(Node::Text(self.here_string("\n'@")?.to_owned()))
        } else if self.eat("@\"") {
            Parser { rest: self.here_string("\n\"@")?, depth: self.depth }.expandable(false)
        } else if self.eat("'") {
            let mut text = self.take_until("'")?.to_owned();
            while self.eat("'") {
                text.extend(["'", self.take_until("'")?]);
            }
            Ok(Node::Text(text))
        } else if self.eat("\"") {
            self.expandable(true)
        } else if self.eat("$") {
            self.variable()
        } else if self.eat("[") {
            let depth = std::cell::Cell::new(1);
            let name = self.take_while(|c| {
                depth.set(depth.get() + i32::from(c == '[') - i32::from(c == ']'));
                depth.get() > 0
            });
            if self.eat("]") { Ok(Node::Type(name.to_owned())) } else { self.error("`]`") }
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            let mut number = self.take_while(char::is_alphanumeric).to_owned();
            if !self.rest.starts_with("..") && self.eat(".") {
                number.extend([".", self.take_while(char::is_alphanumeric)]);
            }
            Ok(Node::Text(number))
        } else {
            self.error("a value")
        }
    }

    fn here_string(&mut self, end: &str) -> Parsed<&'a str> {
        Ok(self.take_until(end)?.trim_start_matches(' ').trim_start_matches('\n'))
    }

    /// What follows a `$`.
    fn variable(&mut self) -> Parsed<Node> {
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let mut name =
            if self.eat("{") { self.take_until("}")? } else { self.take_while(is_name) }.to_owned();
        if name.is_empty() {
            let is_status = self.eat("?");
            return Ok(if is_status { Node::Variable("?".into()) } else { Node::Text("$".into()) });
        }
        if self.rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_name)) {
            self.eat(":");
            name.extend([":", self.take_while(is_name)]);
        }
        let name = name.to_ascii_lowercase();
        let scopes = ["script:", "global:", "local:", "using:", "private:"];
        let bare = scopes.iter().find_map(|scope| name.strip_prefix(scope)).unwrap_or(&name);
        Ok(Node::Variable(bare.to_owned()))
    }

    /// The inside of a string with variables in it: up to its quote, or else to the end.
    fn expandable(&mut self, is_quoted: bool) -> Parsed<Node> {
        let mut parts = Vec::new();
        loop {
            let text = self.take_while(|c| c != '$' && c != '`' && (c != '"' || !is_quoted));
            parts.push(Node::Text(text.to_owned()));
            if self.eat("\"\"") {
                parts.push(Node::Text("\"".to_owned()));
            } else if self.eat("\"") || (self.rest.is_empty() && !is_quoted) {
                return Ok(Node::Joined(parts));
            } else if self.rest.is_empty() {
                return self.error("`\"`");
            } else {
                parts.push(self.escape_or_variable()?);
            }
        }
    }

    fn escape_or_variable(&mut self) -> Parsed<Node> {
        if !self.eat("`") {
            return self.primary();
        }
        let mut characters = self.rest.chars();
        let character = characters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        });
        self.rest = characters.as_str();
        Ok(Node::Text(character.into_iter().collect()))
    }

    fn table_entry(&mut self) -> Parsed<(String, Statement)> {
        let key = self.take_while(|c| !"=\n}(".contains(c)).trim().trim_matches(['\'', '"']);
        if !self.eat("=") {
            return self.error("`=`");
        }
        self.skip_lines();
        Ok((key.to_owned(), self.statement()?))
    }

    /// One argument of a command, which is text unless it starts as a value does.
    pub(super) fn argument(&mut self) -> Parsed<Node> {
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let is_plain = |c: char| !c.is_whitespace() && !";|&(){},'\"$`".contains(c);
        let start = self.rest;
        if start.starts_with(['(', '{', '\'', '"'])
            || ["@(", "@{", "@'", "@\""].iter().any(|it| start.starts_with(it))
        {
            return self.operand();
        }
        if self.eat("@") {
            let name = self.take_while(is_name);
            if !name.is_empty() && !self.rest.starts_with(is_plain) {
                return Ok(Node::Splat(name.to_ascii_lowercase()));
            }
        } else if self.eat("-") && self.rest.starts_with(char::is_alphabetic) {
            let name = self.take_while(is_name).to_owned();
            if self.eat(":") {
                self.skip_spaces();
                return Ok(Node::Parameter(name, Some(self.deeper(Self::argument)?.into())));
            }
            if !self.rest.starts_with(|c| is_plain(c) || "'\"$".contains(c)) {
                return Ok(Node::Parameter(name, None));
            }
        }
        self.rest = start;
        let mut parts = if start.starts_with('$') { vec![self.operand()?] } else { Vec::new() };
        loop {
            // Git's `HEAD@{1}` and `stash@{0}` are meant as one word.
            let text = self.take_while(is_plain);
            if !text.is_empty() {
                parts.push(Node::Text(text.to_owned()));
            }
            if text.ends_with('@') && self.rest.starts_with('{') {
                parts.push(Node::Text(format!("{}}}", self.take_until("}")?)));
            } else if self.rest.starts_with(['\'', '"']) {
                parts.push(self.primary()?);
            } else if self.rest.starts_with(['$', '`']) && !self.rest.starts_with("`\n") {
                parts.push(self.escape_or_variable()?);
            } else {
                return match parts.len() {
                    0 => self.error("an argument"),
                    1 => Ok(parts.remove(0)),
                    _ => Ok(Node::Joined(parts)),
                };
            }
        }
    }
}
