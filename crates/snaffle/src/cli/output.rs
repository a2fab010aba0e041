//! How commands print.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::builder::styling::{AnsiColor, Style};
use indicatif::ProgressBar;
use serde::Serialize;
use snaffle::Decision;
pub(super) use snaffle_event::text::printable;
use snaffle_evolution::Table;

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

/// Goes on when the reader has left, so that a command's exit status never depends on how much was read.
pub(super) struct Lenient<W>(pub(super) W);

impl<W: Write> Write for Lenient<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(written: io::Result<T>, instead: T) -> io::Result<T> {
    written.or_else(|error| if is_closed(&error) { Ok(instead) } else { Err(error) })
}

/// Whether the reader has left.
pub(super) fn is_closed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Work that is over sooner shows no progress.
pub(super) const QUIET_START: Duration = Duration::from_millis(300);

/// Runs `work`, which prints nothing. If that takes long, a terminal shows `what` is going on, and since when.
pub(super) fn busy<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner();
            let mut pause = QUIET_START;
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(format!("{what}, {} s", spinner.elapsed().as_secs()));
                pause = QUIET_START / 3;
            }
            spinner.finish_and_clear();
        });
        let _working = working;
        work()
    })
}

/// Tells stderr of an error.
pub(super) fn complain(error: &anyhow::Error) {
    let _ = writeln!(io::stderr(), "snaffle: {}", printable(&format!("{error:#}")));
}

/// Where a command prints.
pub(super) trait Output: Write {}

impl<W: Write> Output for W {}

impl dyn Output + '_ {
    /// Tells a person who has run a command that is meant for agents why it has changed nothing.
    pub(super) fn for_agents_only(&mut self, instead: &str) -> io::Result<()> {
        if io::stdout().is_terminal() {
            let why = "This counts only when an agent runs it, and the hook sees that.";
            writeln!(self, "{DIM}{why} {instead}{DIM:#}")?;
        }
        Ok(())
    }

    /// Writes `value` as one line of JSON.
    pub(super) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.write_all(&line)
    }

    /// Writes a table whose first column is text and whose others are figures. The first row is the heading.
    pub(super) fn table<const N: usize>(
        &mut self,
        heading: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let table = columns(&heading, rows.map(Vec::from), 1);
        if table.is_empty() { Ok(()) } else { write!(self, "\n{table}") }
    }

    /// Writes a table of text.
    pub(super) fn text_table<const N: usize>(
        &mut self,
        heading: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> io::Result<()> {
        write!(self, "{}", columns(&heading, rows.map(Vec::from), N))
    }

    /// Writes one of the report's tables, if it has rows.
    pub(super) fn report_table(&mut self, table: &Table) -> io::Result<()> {
        if table.rows.is_empty() {
            return Ok(());
        }
        write!(self, "\n{}", columns(table.headings, table.rows.iter().cloned(), table.texts))?;
        table.note.iter().try_for_each(|note| writeln!(self, "{DIM}{note}{DIM:#}"))
    }
}

/// The lines of a table, of which the first `texts` columns are aligned to the left. Without rows it has none.
fn columns(heading: &[&str], rows: impl Iterator<Item = Vec<String>>, texts: usize) -> String {
    let rows: Vec<Vec<_>> =
        rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    if rows.is_empty() {
        return String::new();
    }
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).fold(heading[column].len(), usize::max)
    };
    let widths: Vec<_> = (0..heading.len()).map(width).collect();
    let line = |row: &mut dyn Iterator<Item = &str>| {
        let cell = |(column, (cell, width)): (usize, (&str, &usize))| {
            if column < texts { format!("{cell:width$}  ") } else { format!("{cell:>width$}  ") }
        };
        row.zip(&widths).enumerate().map(cell).collect::<String>().trim_end().to_owned()
    };
    let lines = rows.iter().map(|row| line(&mut row.iter().map(String::as_str)) + "\n");
    format!("{BOLD}{}{BOLD:#}\n{}", line(&mut heading.iter().copied()), String::from_iter(lines))
}
