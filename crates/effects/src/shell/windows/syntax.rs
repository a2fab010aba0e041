//! Parses PowerShell's statements and expressions.

use std::rc::Rc;

use snaffle_data::Regex;
use snaffle_event::WriteMode;

use crate::shell::MAX_NESTING;
use crate::shell::parse::{check_size, too_deep};

pub(super) type Block = Rc<[Statement]>;
pub(super) type Parsed<T> = Result<T, String>;

#[derive(Debug)]
pub(super) enum Statement {
    /// Its segments, and whether `&&` follows it.
    Pipeline(Vec<Segment>, bool),
    /// A variable if the target is a plain one, whether the value is added to it, and the value.
    Assignment(Node, bool, Box<Statement>),
    ForEach(String, Block, Block),
    Function(String, Block),
    /// The parameters of a function or script, with their defaults.
    Parameters(Vec<(String, Option<Node>)>),
    /// The conditions and the bodies of `if`, `while`, `try` and the like, any of which may not run.
    Control(Vec<Block>, Vec<Block>),
}

/// One command or expression of a pipeline.
#[derive(Debug, Default)]
pub(super) struct Segment {
    /// A command with its arguments, or else one expression.
    pub(super) words: Vec<Node>,
    pub(super) is_command: bool,
    /// Each file, how it is written, and whether it takes the standard output.
    pub(super) redirects: Vec<(Node, WriteMode, bool)>,
    pub(super) source: String,
}

#[derive(Debug)]
pub(super) enum Node {
    Text(String),
    /// `-Name`, or `-Name:value`.
    Parameter(String, Option<Box<Node>>),
    Variable(String),
    /// `@name`, which spreads a list or table over a command's parameters.
    Splat(String),
    /// The parts of a string with variables in it.
    Joined(Vec<Node>),
    List(Vec<Node>),
    Table(Vec<(String, Statement)>),
    /// `(...)`, `$(...)` or `@(...)`.
    Group(Block),
    Script(Block),
    Type(String),
    /// A value, and each member, method call or index that follows it. An index has no name.
    Access(Box<Node>, Vec<(String, Option<Block>)>),
    /// Operands, each with the operator before it.
    Operation(Vec<(String, Node)>),
}

pub(super) fn parse(source: &str) -> Parsed<Block> {
    check_size(source)?;
    // PowerShell takes typographic quotes and dashes for the plain ones.
    let plain = source
        .trim_start_matches('\u{feff}')
        .replace(['‘', '’', '‚', '‛'], "'")
        .replace(['“', '”', '„'], "\"");
    let plain = plain.replace(['–', '—', '―'], "-").replace("\r\n", "\n").replace('\r', "\n");
    Parser { rest: &plain, depth: 0 }.statements("")
}

pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
    pub(super) depth: usize,
}

impl Parser<'_> {
    pub(super) fn error<T>(&self, expected: &str) -> Parsed<T> {
        let place = if self.rest.is_empty() {
            "its end".to_owned()
        } else {
            format!("`{:.20}`", self.rest.lines().next().unwrap_or_default())
        };
        Err(format!("it is not PowerShell that can be read ({expected} was expected at {place})"))
    }

    pub(super) fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= 2 * MAX_NESTING {
            return Err(too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// What `item` parses up to `closer`, which is taken too. Line breaks or `separator` stand between.
    pub(super) fn listed<T>(
        &mut self,
        separator: &str,
        closer: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(closer) {
                return Ok(items);
            }
            if !self.eat(separator) {
                items.push(item(self)?);
            }
        }
    }

    /// The statements up to `closer`, which is taken too. An empty one stands for the end.
    pub(super) fn statements(&mut self, closer: &str) -> Parsed<Block> {
        self.deeper(|parser| {
            let mut statements = Vec::new();
            loop {
                parser.skip_lines();
                if parser.eat(";") || parser.eat("||") {
                    continue;
                }
                if parser.rest.is_empty() && !closer.is_empty() {
                    return parser.error(&format!("`{closer}`"));
                }
                if parser.rest.is_empty() || (!closer.is_empty() && parser.eat(closer)) {
                    return Ok(statements.into());
                }
                let left = parser.rest.len();
                statements.push(parser.statement()?);
                if parser.rest.len() == left {
                    return parser.error("a statement");
                }
            }
        })
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let before = self.rest;
        let keyword =
            self.take_while(|c| c.is_alphanumeric() || "_-.\\/:".contains(c)).to_ascii_lowercase();
        self.skip_spaces();
        match &*keyword {
            "foreach" if self.eat("(") => {
                self.skip_lines();
                let Node::Variable(name) = self.primary()? else { return self.error("a variable") };
                self.skip_lines();
                self.take_while(char::is_alphabetic);
                let items = self.statements(")")?;
                Ok(Statement::ForEach(name, items, self.body()?))
            }
            "function" | "filter" => {
                let name = self.take_while(|c| !c.is_whitespace() && !"({".contains(c)).to_owned();
                self.skip_lines();
                let parameters = if self.eat("(") { Some(self.parameters()?) } else { None };
                let body = Statement::Control(Vec::new(), vec![self.body()?]);
                let name = name.rsplit(':').next().unwrap_or_default().to_ascii_lowercase();
                Ok(Statement::Function(name, parameters.into_iter().chain([body]).collect()))
            }
            "param" if self.eat("(") => self.parameters(),
            "switch" => self.switch(),
            "if" | "while" | "until" | "do" | "for" | "try" | "trap" | "begin" | "process"
            | "end" => self.control(),
            "return" | "throw" | "exit" | "break" | "continue" if self.is_at_end() => {
                Ok(Statement::Control(Vec::new(), Vec::new()))
            }
            "return" | "throw" | "exit" => self.pipeline(),
            _ => {
                self.rest = before;
                self.pipeline()
            }
        }
    }

    /// What follows a keyword such as `if` or `try`, with each `else` or `catch` that goes with it.
    fn control(&mut self) -> Parsed<Statement> {
        let mut conditions = Vec::new();
        let mut bodies = Vec::new();
        loop {
            self.skip_lines();
            while self.eat("[") || self.eat(",") {
                self.take_while(|c| !"{,".contains(c));
            }
            if self.eat("(") {
                conditions.push(self.statements(")")?);
            }
            self.skip_lines();
            if self.eat("{") {
                bodies.push(self.statements("}")?);
            }
            let end = self.rest;
            self.skip_lines();
            let keyword = self.take_while(|c| c.is_alphanumeric() || c == '-').to_ascii_lowercase();
            if !matches!(&*keyword, "else" | "elseif" | "catch" | "finally") {
                self.rest = end;
                return Ok(Statement::Control(conditions, bodies));
            }
        }
    }

    fn body(&mut self) -> Parsed<Block> {
        self.skip_lines();
        if self.eat("{") { self.statements("}") } else { self.error("`{`") }
    }

    fn switch(&mut self) -> Parsed<Statement> {
        self.take_while(|c| !"({".contains(c));
        let conditions = if self.eat("(") { vec![self.statements(")")?] } else { Vec::new() };
        self.skip_lines();
        if !self.eat("{") {
            return self.error("`{`");
        }
        let as_block = |node| match node {
            Node::Script(block) => block,
            pattern => Rc::new([Statement::Parameters(vec![(String::new(), Some(pattern))])]),
        };
        let parts = self.listed(";", "}", Self::argument)?;
        Ok(Statement::Control(conditions, parts.into_iter().map(as_block).collect()))
    }

    /// What follows the opening bracket of a list of parameters.
    fn parameters(&mut self) -> Parsed<Statement> {
        let mut parameters = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(Statement::Parameters(parameters));
            }
            match (self.eat(","), parameters.last_mut()) {
                (true, _) => {}
                (_, Some((_, default))) if self.eat("=") => {
                    self.skip_lines();
                    *default = Some(self.expression(false)?);
                }
                _ => {
                    if let Node::Variable(name) = self.primary()? {
                        parameters.push((name, None));
                    }
                }
            }
        }
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let mut segments = vec![self.segment()?];
        if !segments[0].is_command
            && let Some(operator) =
                ["=", "+=", "-=", "*=", "/=", "??="].into_iter().find(|operator| self.eat(operator))
            && let Some(target) = segments.pop().and_then(|mut segment| segment.words.pop())
        {
            self.skip_lines();
            let value = self.deeper(Self::statement)?;
            return Ok(Statement::Assignment(target, operator != "=", value.into()));
        }
        loop {
            // A line may also start with the bar.
            let end = self.rest;
            self.skip_lines();
            if self.rest.starts_with("||") || !self.eat("|") {
                self.rest = end;
                break;
            }
            self.skip_lines();
            segments.push(self.segment()?);
        }
        let is_followed = self.eat("&&");
        self.eat("&");
        Ok(Statement::Pipeline(segments, is_followed))
    }

    fn segment(&mut self) -> Parsed<Segment> {
        static REDIRECT: Regex = Regex::literal(r"^([1-6*]?)(>>?)(&[12])?");
        static NUMBER: Regex = Regex::literal(r"^\d+(?:[kKmMgG][bB])?(?:$|[^\w>])");
        let start = self.rest;
        let is_called = self.eat("&") || self.eat(". ");
        let is_number = start.starts_with(|c: char| c.is_ascii_digit()) && NUMBER.is_match(start);
        let is_command = is_called
            || !(is_number
                || start.starts_with(['$', '(', '@', '\'', '"', '[', '{', '-', '+', '!', ',']));
        let mut words = if is_command { Vec::new() } else { vec![self.expression(true)?] };
        let mut redirects = Vec::new();
        loop {
            self.skip_spaces();
            let may_redirect = self.rest.chars().take(2).any(|c| c == '>');
            if may_redirect && let Some(found) = REDIRECT.captures(self.rest) {
                self.rest = &self.rest[found[0].len()..];
                if found.get(3).is_none() {
                    self.skip_spaces();
                    let mode =
                        if &found[2] == ">" { WriteMode::Replace } else { WriteMode::Append };
                    redirects.push((self.argument()?, mode, matches!(&found[1], "" | "1" | "*")));
                }
            } else if !is_command || self.is_at_end() {
                break;
            } else if self.eat("--%") {
                // The rest of the line is passed on as it is.
                let line = self.take_while(|c| !"|\n".contains(c));
                let texts = line.split_whitespace().map(|word| word.trim_matches('"').to_owned());
                words.extend(texts.map(Node::Text));
            } else {
                words.push(self.argument_list()?);
            }
        }
        if words.is_empty() {
            return self.error("a command");
        }
        let source = start[..start.len() - self.rest.len()].chars().take(200).collect();
        Ok(Segment { words, is_command, redirects, source })
    }

    fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['\n', ';', '|', '&', ')', '}'])
    }

    /// An argument, or several with commas between them.
    fn argument_list(&mut self) -> Parsed<Node> {
        let mut items = vec![self.argument()?];
        loop {
            self.skip_spaces();
            if !self.eat(",") {
                return Ok(if items.len() == 1 { items.remove(0) } else { Node::List(items) });
            }
            self.skip_lines();
            items.push(self.argument()?);
        }
    }

    /// Operands with operators between them. Precedence does not matter to what they may run.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Parsed<Node> {
        let mut operands = Vec::new();
        let mut operator = String::new();
        loop {
            while let Some(prefix) = self.operator(true) {
                if prefix != "," {
                    operator.push_str(&prefix);
                }
                self.skip_lines();
            }
            let operand = self.operand()?;
            self.skip_spaces();
            // A type before a value only converts it.
            let starts_value = |c: char| c.is_ascii_digit() || "$(@'\"[{".contains(c);
            if matches!(operand, Node::Type(_)) && self.rest.starts_with(starts_value) {
                continue;
            }
            operands.push((std::mem::take(&mut operator), operand));
            if self.eat("++") || self.eat("--") {
                self.skip_spaces();
            }
            let Some(next) = self.operator(takes_commas) else { break };
            operator = next;
            self.skip_lines();
        }
        if operands.len() == 1 && operands[0].0.is_empty() {
            return Ok(operands.remove(0).1);
        }
        Ok(Node::Operation(operands))
    }

    fn operator(&mut self, takes_commas: bool) -> Option<String> {
        let is_assignment =
            self.rest.get(1..).is_some_and(|rest| rest.starts_with('=') || rest.starts_with("?="));
        if is_assignment || self.rest.starts_with("*>") {
            return None;
        }
        if self.eat("-") {
            return Some(format!("-{}", self.take_while(char::is_alphabetic).to_ascii_lowercase()));
        }
        let marks = ["..", "??", "+", "*", "/", "%", "!", "?", ":", ","];
        let mark = marks.into_iter().find(|mark| (takes_commas || *mark != ",") && self.eat(mark));
        mark.map(str::to_owned)
    }

    /// A value with its members, method calls and indices.
    pub(super) fn operand(&mut self) -> Parsed<Node> {
        let value = self.primary()?;
        let mut steps = Vec::new();
        loop {
            let is_member =
                |rest: &str| rest.starts_with(|c: char| c.is_alphabetic() || "_'\"$".contains(c));
            let comes_next = |dot: &&str| self.rest.strip_prefix(dot).is_some_and(is_member);
            if let Some(dot) = ["::", "?.", "."].into_iter().find(comes_next) {
                self.eat(dot);
                let name = match self.take_while(|c| c.is_alphanumeric() || c == '_') {
                    "" => match self.primary()? {
                        Node::Text(name) => name,
                        _ => "?".to_owned(),
                    },
                    name => name.to_owned(),
                };
                let args = match self.rest.chars().next() {
                    Some('(') => Some(self.method_arguments()?),
                    Some('{') => Some(self.body()?),
                    _ => None,
                };
                steps.push((name, args));
            } else if !matches!(value, Node::Type(_)) && self.eat("[") {
                steps.push((String::new(), Some(self.statements("]")?)));
            } else if steps.is_empty() {
                return Ok(value);
            } else {
                return Ok(Node::Access(value.into(), steps));
            }
        }
    }

    /// One statement for each argument.
    fn method_arguments(&mut self) -> Parsed<Block> {
        self.eat("(");
        let args = self.deeper(|parser| parser.listed(",", ")", |it| it.expression(false)))?;
        let segment = |arg| Segment { words: vec![arg], ..Segment::default() };
        Ok(args.into_iter().map(|arg| Statement::Pipeline(vec![segment(arg)], false)).collect())
    }
}
