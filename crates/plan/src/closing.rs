//! Writes a plan's beginning and its end.

use std::collections::BTreeSet;

use snaffle_event::text::one_line;

use crate::check::{EVIDENCE, REVIEWER};
use crate::deferral::is_placeholder;
use crate::lines::Line;
use crate::section::Section;
use crate::status::WorkStatus;
use crate::{Plan, PlanFormat};

/// The files of a new plan in `format`, the plan first. A name that is empty is the caller's to choose.
pub fn scaffold(format: PlanFormat, title: &str, date: &str) -> Vec<(&'static str, String)> {
    let files: &[_] = match format {
        PlanFormat::Age => &[("", include_str!("../templates/age.md"))],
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
        let gates = self.items.iter().filter(|item| item.section == Section::Gates);
        let open_gates = gates.filter(|gate| gate.status.is_open());
        let gate_lines: BTreeSet<_> = open_gates.map(|gate| gate.line).collect();
        for (_, line) in (1..).zip(&mut lines).filter(|(number, _)| gate_lines.contains(number)) {
            if let Some((open, close)) =
                line.find('[').zip(line.find(']')).filter(|(open, close)| open < close)
            {
                line.replace_range(open + 1..close, "x");
            }
        }
        if let Some(stated) =
            self.status.as_ref().filter(|stated| stated.status != Some(WorkStatus::Complete))
            && let Some(line) = lines.get_mut(stated.line.saturating_sub(1))
        {
            set_status(line, &stated.text);
        }
        let audit = [
            format!(
                "Status Note: Closed on {}, after its gates and an independent audit.",
                closure.date
            ),
            String::new(),
            format!("- Reviewer / Agent: {}", one_line(closure.auditor, 200)),
            format!("- Evidence: {}", one_line(closure.evidence, 2000)),
        ];
        // What an earlier audit wrote stays below this one. Fields that were never filled in go.
        let fields = [["status note"].as_slice(), &REVIEWER, &EVIDENCE]
            .map(|words| self.closure_field(words));
        let empty = fields.into_iter().flatten().filter(|(_, value)| is_placeholder(value));
        let mut unfilled: Vec<_> = empty.map(|(line, _)| line).collect();
        let is_label = |line: &&Line| line.text.eq_ignore_ascii_case("closure audit evidence:");
        if unfilled.len() > 1 {
            unfilled.extend(self.within(Section::Closure).find(is_label).map(|label| label.number));
        }

        let heading = self.lines.iter().find(|(section, _)| *section == Section::Closure);
        let rest =
            lines.split_off(heading.map_or(usize::MAX, |(_, it)| it.number).min(lines.len()));
        let kept = (lines.len() + 1..).zip(rest).filter(|(number, _)| !unfilled.contains(number));
        let rest: Vec<_> =
            kept.map(|(_, line)| line).skip_while(|line| line.trim().is_empty()).collect();
        if heading.is_none() {
            lines.extend(["".into(), "## Closure".into()]);
        }
        lines.push(String::new());
        lines.extend(audit);
        if !rest.is_empty() {
            lines.push(String::new());
            lines.extend(rest);
        }
        lines.join(newline) + newline
    }
}

/// Puts `completed` in place of `old`. Where decoration hides that, all after the field's name goes.
fn set_status(line: &mut String, old: &str) {
    if let Some(at) = line.to_ascii_lowercase().rfind(&old.to_ascii_lowercase()) {
        return line.replace_range(at..at + old.len(), "completed");
    }
    let colon = line.match_indices([':', '：']).next();
    let label = colon.and_then(|(at, colon)| line.get(..at + colon.len())).unwrap_or_default();
    let emphasis = if label.matches("**").count() % 2 == 1 { "**" } else { "" };
    *line = format!("{label}{emphasis} completed").trim_start().to_owned();
}
