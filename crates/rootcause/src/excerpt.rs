//! Keeps the parts of a long output that matter, in one pass and bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use crate::Conventions;
use crate::headline::{self, MAX_REPORT_LINES, Rank};
use crate::lines::{self, MAX_LINE_BYTES};

/// The lines that are searched at a time, between a margin on each side for reports that reach over the edge.
const WINDOW: usize = 2000;
const MARGIN: usize = MAX_REPORT_LINES;

/// The surroundings of the best report so far, and the latest lines.
#[derive(Default)]
pub(crate) struct Excerpt<'a> {
    best: Option<(Rank, Vec<Cow<'a, str>>)>,
    latest: Vec<Cow<'a, str>>,
}

impl<'a> Excerpt<'a> {
    pub(crate) fn push(&mut self, line: Cow<'a, str>, conventions: Conventions) {
        self.latest.push(line);
        if self.latest.len() < WINDOW + 2 * MARGIN {
            return;
        }
        let rank = self.best.as_ref().map(|(rank, _)| *rank);
        if rank < Some(Rank::Structured)
            && let Some(report) = headline::find(&self.latest, WINDOW + MARGIN, conventions)
            && Some(report.rank) > rank
        {
            let around =
                self.latest.iter().take(report.at + MARGIN).skip(report.at.saturating_sub(MARGIN));
            self.best = Some((report.rank, around.cloned().collect()));
        }
        self.latest.drain(..WINDOW);
    }

    pub(crate) fn finish(self) -> Vec<Cow<'a, str>> {
        let Some((_, mut lines)) = self.best else { return self.latest };
        lines.push("".into());
        lines.extend(self.latest);
        lines
    }
}

impl Conventions<'_> {
    /// The parts of `input` that a trace needs: at most 3,601 lines of 2,000 bytes, however long it is.
    pub fn excerpt(self, mut input: impl BufRead) -> io::Result<String> {
        let mut excerpt = Excerpt::default();
        let mut line = Vec::new();
        // Colour codes take room, and a progress bar redraws within one line.
        let limit = 8 * MAX_LINE_BYTES as u64;
        while input.by_ref().take(limit).read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            excerpt.push(lines::plain(&String::from_utf8_lossy(&line)).into_owned().into(), self);
            line.clear();
        }
        Ok(excerpt.finish().join("\n"))
    }
}
