//! What the reader of plans makes of any Markdown, so that Snaffle takes a text in one way everywhere.

use std::ops::Range;

use crate::lines::{Document, LineKind};

/// The numbers of the lines that are headings, from 1 and in order.
pub fn heading_lines(text: &str) -> Vec<usize> {
    let lines = Document::read(text).lines.into_iter();
    lines.filter(|line| matches!(line.kind, LineKind::Heading(_))).map(|line| line.number).collect()
}

/// The bytes of `text` that are fenced code, in order. A fence that is never closed takes the rest of its block.
pub fn fenced_code(text: &str) -> Vec<Range<usize>> {
    Document::read(text).fenced
}
