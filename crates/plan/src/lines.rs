//! Markdown as a list of numbered lines of plain text, without its fenced code and comments.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use snaffle_data::Regex;
use snaffle_event::text::start;

use crate::MAX_PLAN_BYTES;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LineKind {
    Heading(usize),
    /// The first line of a list item, with how deep the list is.
    Item(usize),
    /// The first cell of a table's row, as `heading: text`.
    Row,
    /// Another of its cells, in the same form.
    Cell,
    /// A block of code. Its lines are in `code`.
    Fence,
    #[default]
    Text,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    /// From 1.
    pub(crate) number: usize,
    pub(crate) kind: LineKind,
    pub(crate) text: String,
    /// Its code spans.
    pub(crate) code: Vec<String>,
}

impl Line {
    /// The name in lower case, and the value, if it reads `Name: value`.
    pub(crate) fn field(&self) -> Option<(String, &str)> {
        field(&self.text)
    }
}

pub(crate) fn field(text: &str) -> Option<(String, &str)> {
    let (name, value) = text.split_once([':', '：'])?;
    let name = name.trim_matches(|c: char| !c.is_alphanumeric());
    (name.len() <= 60).then(|| (name.to_lowercase().replace(['_', '-'], " "), value.trim()))
}

#[derive(Default)]
pub(crate) struct Document {
    pub(crate) lines: Vec<Line>,
    /// Where a fence or a comment opens that takes all the rest with it.
    pub(crate) unclosed: Option<usize>,
    /// The bytes of its fenced code, and of the spans that are written like a fence within one line.
    pub(crate) fenced: Vec<Range<usize>>,
}

#[derive(Default)]
struct Reader {
    document: Document,
    current: Line,
    depth: usize,
    headings: Vec<String>,
    /// The next cell's column, or `None` in a table's head.
    column: Option<usize>,
    copies: Copies,
}

/// Bounds the text that is copied into a table's cells, which would grow with the square of a plan's size.
#[derive(Default)]
pub(crate) struct Copies {
    bytes: usize,
}

impl Copies {
    /// All of `text`, or only its start once more has been copied than a plan can hold.
    pub(crate) fn of<'a>(&mut self, text: &'a str) -> &'a str {
        self.bytes = self.bytes.saturating_add(text.len());
        if self.bytes <= MAX_PLAN_BYTES { text } else { start(text, 120) }
    }
}

impl Document {
    pub(crate) fn read(text: &str) -> Self {
        let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let number = |offset| breaks.partition_point(|&at| at < offset) + 1;
        let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let mut reader = Reader::default();
        let mut skip_to = 0;
        for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
            let line = number(range.start);
            let source = text.get(range.clone()).unwrap_or_default();
            if matches!(event, Event::Code(_)) && source.starts_with("```") {
                reader.document.fenced.push(range.clone());
            }
            let Event::Start(block @ (Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_))) =
                &event
            else {
                // An end has the range of all that it closes, which may hold a block that was skipped.
                if range.start >= skip_to || matches!(event, Event::End(TagEnd::List(_))) {
                    reader.take(event, line);
                }
                continue;
            };
            reader.end_line();
            skip_to = range.end;
            let is_closed = match block {
                Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                    reader.document.fenced.push(range.clone());
                    reader.take_fence(source, line);
                    let last = source.trim_end().lines().skip(1).last();
                    last.is_some_and(|last| last.ends_with("```") || last.ends_with("~~~"))
                }
                _ if source.trim_start().starts_with("<!--") => source.contains("-->"),
                // People indent lists too far, and put them inside `<details>`.
                _ => {
                    reader.take_raw(source, line);
                    true
                }
            };
            if !is_closed && text.get(range.end..).is_none_or(|rest| rest.trim().is_empty()) {
                reader.document.unclosed = Some(line);
            }
        }
        reader.end_line();
        reader.document
    }
}

impl Reader {
    fn take(&mut self, event: Event, number: usize) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                self.start(LineKind::Heading(level as usize))
            }
            Event::Start(Tag::List(_)) => {
                self.end_line();
                self.depth += 1;
            }
            Event::End(TagEnd::List(_)) => self.depth = self.depth.saturating_sub(1),
            Event::Start(Tag::Item) => self.start(LineKind::Item(self.depth)),
            Event::Start(Tag::TableHead) => {
                self.headings.clear();
                self.column = None;
            }
            Event::Start(Tag::TableRow) => self.column = Some(0),
            Event::End(TagEnd::TableCell) => self.end_cell(),
            Event::Code(code) => {
                self.add(&code, number);
                self.current.code.push(code.into_string());
            }
            Event::InlineHtml(comment) if comment.starts_with("<!--") => {}
            Event::Text(text) | Event::InlineHtml(text) => self.add(&text, number),
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => self.end_line(),
            _ => {}
        }
    }

    fn take_fence(&mut self, source: &str, number: usize) {
        let code = source.lines().skip(1).map(|line| line.trim().trim_start_matches("$ "));
        let code = code.map(str::to_owned).collect();
        self.document.lines.push(Line { number, kind: LineKind::Fence, text: String::new(), code });
    }

    fn take_raw(&mut self, source: &str, first: usize) {
        for (number, text) in (first..).zip(source.lines()) {
            self.current.code = text.split('`').skip(1).step_by(2).map(str::to_owned).collect();
            self.add(&text.replace("**", "").replace('`', ""), number);
            self.end_line();
        }
    }

    fn start(&mut self, kind: LineKind) {
        self.end_line();
        self.current.kind = kind;
    }

    fn add(&mut self, text: &str, number: usize) {
        if self.current.text.is_empty() {
            self.current.number = number;
        }
        self.current.text += text;
    }

    fn end_cell(&mut self) {
        let text = std::mem::take(&mut self.current.text);
        let Some(column) = self.column else { return self.headings.push(text) };
        if !text.is_empty() {
            let heading = self.headings.get(column).map_or("", String::as_str);
            let heading = self.copies.of(heading);
            self.current.text = format!("{heading}: {text}");
        }
        self.current.kind = if column == 0 { LineKind::Row } else { LineKind::Cell };
        self.column = Some(column + 1);
        self.end_line();
    }

    fn end_line(&mut self) {
        // What Markdown does not take for an item or a heading, and its writer did.
        static BULLET: Regex = Regex::literal(r"^(?:[-*+•–] ?|\d+[.)] ?)\[");
        let mut line = std::mem::take(&mut self.current);
        line.text = line.text.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.kind == LineKind::Text {
            let hashes = line.text.bytes().take_while(|&byte| byte == b'#').count();
            if line.text.contains('[')
                && let Some(bullet) = BULLET.find(&line.text)
            {
                line.kind = LineKind::Item(self.depth.max(1));
                line.text.drain(..bullet.end() - 1);
            } else if hashes > 1 {
                line.kind = LineKind::Heading(hashes);
                line.text = line.text.trim_start_matches('#').trim().to_owned();
            }
        }
        if !line.text.is_empty() {
            self.document.lines.push(line);
        }
    }
}
