//! How commands print.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use snaffle::Decision;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

pub(super) fn style_of(decision: Decision) -> Style {
    match decision {
        Decision::Allow => AnsiColor::Green.on_default(),
        Decision::Warn => AnsiColor::Yellow.on_default(),
        Decision::Ask => AnsiColor::Magenta.on_default().bold(),
        Decision::Deny => AnsiColor::Red.on_default().bold(),
    }
}

/// Text from agents and files, with nothing in it that a terminal would act on.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Tells stderr of an error.
pub(super) fn complain(error: &anyhow::Error) {
    let _ = writeln!(io::stderr(), "snaffle: {}", printable(&format!("{error:#}")));
}

/// Writes `value` as one line of JSON.
pub(super) fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line)
}

/// Writes a table whose first column is text and whose others are figures. The first row is the heading.
pub(super) fn table<const N: usize>(
    out: &mut dyn Write,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(out)?;
    }
    columns(out, heading, rows, 1)
}

/// Writes a table of text.
pub(super) fn text_table<const N: usize>(
    out: &mut dyn Write,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    columns(out, heading, rows, N)
}

/// The first `texts` columns are aligned to the left.
fn columns<const N: usize>(
    out: &mut dyn Write,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    texts: usize,
) -> io::Result<()> {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).fold(heading[column].len(), usize::max)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: [&str; N]| {
        let cell = |(column, (cell, width)): (usize, (&str, usize))| {
            if column < texts { format!("{cell:width$}  ") } else { format!("{cell:>width$}  ") }
        };
        row.into_iter().zip(widths).enumerate().map(cell).collect::<String>().trim_end().to_owned()
    };
    writeln!(out, "{BOLD}{}{BOLD:#}", line(heading))?;
    rows.iter().try_for_each(|row| writeln!(out, "{}", line(row.each_ref().map(String::as_str))))
}
