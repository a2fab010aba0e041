//! Writes a plan's beginning and its end.

use snaffle_event::text::one_line;

use crate::check::{EVIDENCE, REVIEWER};
use crate::deferral::is_placeholder;
use crate::section::Section;
use crate::status::Status;
use crate::{Format, Plan};

/// The files of a new plan in `format`, the plan first. A name that is empty is the caller's to choose.
pub fn scaffold(format: Format, title: &str, date: &str) -> Vec<(&'static str, String)> {
    let files: &[_] = match format {
        Format::Age => &[("", include_str!("../templates/age.md"))],
        _ => &[
            ("task_plan.md", include_str!("../templates/task_plan.md")),
            ("findings.md", include_str!("../templates/findings.md")),
            ("progress.md", include_str!("../templates/progress.md")),
        ],
    };
    let title = one_line(title, 200);
    files
        .iter()
        .map(|(name, text)| (*name, text.replace("{date}", date).replace("{title}", &title)))
        .collect()
}

/// What closing a plan records.
#[derive(Debug, Clone, Copy)]
pub struct Closure<'a> {
    /// Who audited it.
    pub auditor: &'a str,
    /// What they found.
    pub evidence: &'a str,
    /// The day.
    pub date: &'a str,
}

impl Plan {
    /// The plan's text with its status complete, its closure gates ticked and the audit recorded. All else is kept.
    pub fn closed(&self, closure: Closure) -> String {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut lines: Vec<_> = self.text.lines().map(str::to_owned).collect();
        for gate in
            self.items.iter().filter(|item| item.section == Section::Gates && item.status.is_open())
        {
            let line = &mut lines[gate.line - 1];
            if let Some((open, close)) =
                line.find('[').zip(line.find(']')).filter(|(open, close)| open < close)
            {
                line.replace_range(open + 1..close, "x");
            }
        }
        if let Some(stated) =
            self.status.as_ref().filter(|stated| stated.status != Some(Status::Complete))
        {
            set_value(&mut lines[stated.line - 1], "completed");
        }
        let note = format!("Closed on {}, after its gates and an independent audit.", closure.date);
        let fields = [
            (&["status note"][..], "Status Note", note),
            (&REVIEWER[..], "- Reviewer / Agent", one_line(closure.auditor, 200)),
            (&EVIDENCE[..], "- Evidence", one_line(closure.evidence, 2000)),
        ];
        let mut missing = Vec::new();
        for (words, name, value) in fields {
            match self.closure_field(words) {
                Some((line, old)) if is_placeholder(&old) => {
                    set_value(&mut lines[line - 1], &value)
                }
                Some(_) => {}
                None => missing.push(format!("{name}: {value}")),
            }
        }
        if !missing.is_empty() {
            let has_section = self.lines.iter().any(|(section, _)| *section == Section::Closure);
            let heading = if has_section { "## Closure Audit" } else { "## Closure" };
            lines.extend(["", heading, ""].map(str::to_owned).into_iter().chain(missing));
        }
        lines.join(newline) + newline
    }
}

/// Keeps the field's name, with the emphasis that closes after its colon.
fn set_value(line: &mut String, value: &str) {
    let end = line.match_indices([':', '：']).next().map_or(0, |(at, colon)| at + colon.len());
    let is_emphasised = line[..end].matches("**").count() % 2 == 1;
    *line = format!("{}{} {value}", &line[..end], if is_emphasised { "**" } else { "" })
        .trim_start()
        .to_owned();
}
