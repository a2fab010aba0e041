//! What a session keeps of a plan, and what a change from one version to the next amounts to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use snaffle_event::text::{fingerprint, one_line};

use crate::check::quoted;
use crate::deferral::{is_fix, is_follow_up};
use crate::lines::{Line, LineKind};
use crate::section::Section;
use crate::status::WorkStatus;
use crate::{Plan, PlanFormat, Remark, RemarkKind};

const MAX_LISTED: usize = 8;
const MAX_KEPT: usize = 64;
const MAX_GOAL_BYTES: usize = 400;

/// A plan in brief. Every list has a cap.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanSummary {
    /// Its kind.
    pub format: PlanFormat,
    /// A fingerprint of all that it says, apart from what may be added to a closed plan.
    pub stamp: u64,
    /// Whether it says that it is complete.
    pub claims_complete: bool,
    /// Its items and phases that are done.
    pub done: usize,
    /// Its open items, or without any, its open phases.
    pub open: usize,
    /// The first of its problems.
    pub problems: Vec<Remark>,
    /// The start of its goal.
    pub goal: String,
    /// The first phase that is open.
    pub phase: Option<String>,
    /// The first of what is open.
    pub next: Vec<String>,
    /// Its latest decisions.
    pub decisions: Vec<String>,
    /// What attesting it would pin.
    pub terms: Terms,
    /// Its open items of the type `Fix`.
    fixes: Vec<String>,
    /// What it defers or leaves to follow-ups, each with its line.
    put_off: Vec<(usize, String)>,
    /// Its status says that it was given up or replaced.
    is_dropped: bool,
}

/// What a plan promises.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// A fingerprint of its goal.
    goal: u64,
    /// Its closure gates, and then its phases and their exit criteria.
    pub gates: Vec<Gate>,
}

/// Something that must hold before a plan is closed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    /// The start of its text.
    pub text: String,
    /// The commands that it names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}

/// The letters and digits of `text`, which outlast a change of its marks and spacing.
fn gist(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Terms {
    /// The commands of its gates, each once.
    pub fn commands(&self) -> Vec<String> {
        let commands = self.gates.iter().flat_map(|gate| &gate.commands);
        snaffle_event::text::distinct(commands.map(String::as_str), usize::MAX)
    }

    /// How `now` departs from these terms. Ticking a gate, noting its result and adding another do not.
    pub fn breaches<'a>(&self, now: &'a Self) -> Vec<Remark> {
        let comparable = |gate: &'a Gate| (gist(&gate.text), BTreeSet::from_iter(&gate.commands));
        let present: Vec<_> = now.gates.iter().map(comparable).collect();
        let is_kept = |gate: &&Gate| {
            let old = gist(&gate.text);
            present.iter().any(|(new, commands)| {
                new.starts_with(&old)
                    && gate.commands.iter().all(|command| commands.contains(command))
            })
        };
        let gone = self.gates.iter().filter(|gate| !is_kept(gate));
        let gone = gone.map(|gate| format!("this attested gate is gone or changed: {}", gate.text));
        let goal =
            (self.goal != now.goal).then(|| "the goal is not the one that was attested".to_owned());
        let messages = goal.into_iter().chain(gone);
        messages.map(|message| Remark::new(1, RemarkKind::Attestation, message)).collect()
    }
}

impl PlanSummary {
    /// Whether it is closed by an audit, and soundly.
    pub fn is_closed(&self) -> bool {
        self.format == PlanFormat::Age && self.claims_complete && self.problems.is_empty()
    }

    /// What is wrong with the change from `earlier` to this.
    pub fn changes_from(&self, earlier: &Self) -> Vec<Remark> {
        let is_rewritten =
            earlier.stamp != self.stamp || !(self.claims_complete || self.is_dropped);
        let edited = (earlier.is_closed() && is_rewritten).then(|| {
            Remark::new(1, RemarkKind::ClosedPlanEdited, "the plan was closed, and this changes it; add an Outdated Note, or start a successor")
        });
        let gone = earlier.fixes.iter().filter(|fix| !self.fixes.contains(fix));
        let demoted = gone.filter_map(|fix| {
            let is_new = |text: &String| earlier.put_off.iter().all(|(_, known)| known != text);
            let (line, text) =
                self.put_off.iter().find(|(_, text)| is_new(text) && is_about(fix, text))?;
            let message = format!("this was a Fix, which may not be put off: {text}");
            Some(Remark::new(*line, RemarkKind::NotDeferrable, message))
        });
        edited.into_iter().chain(demoted).collect()
    }
}

/// Whether most of the words of the shorter are in the other.
fn is_about(fix: &str, other: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
        let is_filler = |word: &str| matches!(word, "fix" | "follow" | "the" | "and" | "for");
        words.filter(|word| word.len() > 2 && !is_filler(word)).collect()
    };
    let [fix, other] = [fix, other].map(words);
    let shared = fix.iter().filter(|word| other.contains(word)).count();
    shared > 0 && shared * 3 >= fix.len().min(other.len()) * 2
}

impl Plan {
    /// The plan in brief.
    pub fn summary(&self) -> PlanSummary {
        let mut report = self.check();
        report.problems.truncate(MAX_LISTED);
        let open_items = || self.work().filter(|item| item.status.is_open());
        let mut next: Vec<_> =
            open_items().take(MAX_LISTED).map(|item| quoted(&item.text)).collect();
        if next.is_empty() {
            next.extend(self.open_phases().take(MAX_LISTED).map(|phase| quoted(&phase.title)));
        }
        let goal: Vec<_> = self.goal().collect();
        PlanSummary {
            format: self.format,
            stamp: fingerprint(self.substance().map(|line| &line.text)),
            claims_complete: report.claims_complete,
            done: report.done
                + self.phases.iter().filter(|phase| phase.is_stated_complete()).count(),
            open: if report.open > 0 { report.open } else { self.open_phases().count() },
            problems: report.problems,
            goal: one_line(&goal.join(" "), MAX_GOAL_BYTES),
            phase: self.open_phases().next().map(|phase| quoted(&phase.title)),
            next,
            decisions: self.decisions(),
            terms: Terms { goal: fingerprint([gist(&goal.concat())]), gates: self.gates() },
            fixes: open_items()
                .filter(|item| is_fix(&item.text) && !is_follow_up(&item.text))
                .take(MAX_KEPT)
                .map(|item| quoted(&item.text))
                .collect(),
            put_off: self.put_off(),
            is_dropped: self.is_dropped(),
        }
    }

    /// As [`PlanSummary::changes_from`], with the line at which an edit begins.
    pub fn changes_from(&self, earlier: &Self) -> Vec<Remark> {
        let mut old = earlier.substance();
        let first =
            self.substance().find(|line| old.next().is_none_or(|old| old.text != line.text));
        let status_line = self.status.as_ref().map_or(1, |stated| stated.line);
        let mut remarks = self.summary().changes_from(&earlier.summary());
        for remark in
            remarks.iter_mut().filter(|remark| remark.kind == RemarkKind::ClosedPlanEdited)
        {
            remark.line = first.map_or(status_line, |line| line.number);
        }
        remarks
    }

    /// The lines that may not change once it is closed.
    fn substance(&self) -> impl Iterator<Item = &Line> {
        let status = self.status.as_ref().map(|stated| stated.line);
        let is_upkeep = move |line: &Line| {
            Some(line.number) == status
                || line.field().is_some_and(|(name, _)| {
                    matches!(&*name, "last reviewed" | "related" | "superseded by")
                })
        };
        self.lines
            .iter()
            .filter(move |(section, line)| *section != Section::Note && !is_upkeep(line))
            .map(|(_, line)| line)
    }

    /// Without a section for it, the field `Goal:` or else the title stands for the goal.
    fn goal(&self) -> impl Iterator<Item = &str> {
        let mut lines = self.within(Section::Goal).peekable();
        let field = || {
            self.within(Section::Preamble).find(|line| {
                line.field()
                    .is_some_and(|(name, _)| matches!(&*name, "goal" | "objective" | "目标"))
            })
        };
        let title = || {
            self.lines.iter().map(|(_, line)| line).find(|line| line.kind == LineKind::Heading(1))
        };
        let stand_in = if lines.peek().is_none() { field().or_else(title) } else { None };
        lines
            .chain(stand_in)
            .map(|line| WorkStatus::of_box(&line.text).map_or(&*line.text, |(_, text)| text))
    }

    fn gates(&self) -> Vec<Gate> {
        let gate = |text: &str, commands: &[String]| Gate {
            text: snaffle_event::text::start(text, 120).to_owned(),
            commands: commands.to_vec(),
        };
        let of = |section| {
            self.work()
                .filter(move |item| item.section == section)
                .map(|item| gate(&item.text, &item.commands))
        };
        let phases =
            self.phases.iter().filter(|it| !matches!(it.status, None | Some(WorkStatus::Dropped)));
        let phases = phases.map(|phase| {
            // A status in the heading comes after the name.
            let mut parts = phase.title.split(['(', '（', '[', '—', '✅']);
            gate(parts.find(|name| !name.is_empty()).unwrap_or_default().trim(), &[])
        });
        let gates = of(Section::Gates).chain(phases).chain(of(Section::ExitCriteria));
        gates.take(2 * MAX_KEPT).collect()
    }

    fn decisions(&self) -> Vec<String> {
        let mut decisions: Vec<String> = Vec::new();
        for line in self.within(Section::Decisions) {
            let cell = line.field().map_or("", |(_, value)| value);
            match (line.kind, decisions.last_mut()) {
                (LineKind::Item(1), _) => decisions.push(line.text.clone()),
                (LineKind::Row, _) => decisions.push(cell.to_owned()),
                (LineKind::Cell, Some(last)) => last.extend([": ", cell]),
                _ => {}
            }
        }
        let latest = decisions.iter().skip(decisions.len().saturating_sub(MAX_LISTED));
        latest.map(|decision| one_line(decision, 160)).collect()
    }

    fn put_off(&self) -> Vec<(usize, String)> {
        let deferred =
            self.deferrals().into_iter().map(|deferral| (deferral.line, quoted(&deferral.title)));
        let listed = self.within(Section::FollowUps).chain(self.within(Section::OutOfScope));
        let listed = listed.map(|line| (line.number, quoted(&line.text)));
        let retyped = self.items.iter().filter(|item| is_follow_up(&item.text));
        let retyped = retyped.map(|item| (item.line, quoted(&item.text)));
        deferred.chain(retyped).chain(listed).take(MAX_KEPT).collect()
    }
}
