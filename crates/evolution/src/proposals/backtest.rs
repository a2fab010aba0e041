//! Replays recorded sessions without a proposal and with it.

use std::cmp::Ordering;
use std::collections::HashMap;

use serde::Serialize;
use snaffle_engine::{FindingOutcome, Note, Record};
use snaffle_event::Position;
use snaffle_event::text::{counted, distinct, grouped};

use super::Proposal;
use crate::{Archive, Comparison, Figure, Metric, Replay, Stored, VerdictChange, belongs_to};

const MAX_EVENTS: u64 = 50_000;
/// How many of the latest findings, and of the latest sessions, say which sessions are replayed.
const MAX_LEADS: usize = 500;
const MAX_EXAMPLES: usize = 20;

/// What a proposal would have changed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Backtest {
    /// The sessions replayed: first those that it is about, then the latest others.
    pub sessions: u64,
    /// Their events.
    pub events: u64,
    /// Findings that people overrode or marked wrong, and that go or get milder.
    pub false_relieved: u64,
    /// Findings that were corrected, and that go or get milder.
    pub true_relieved: u64,
    /// Other findings that go or get milder.
    pub other_relieved: u64,
    /// Findings of the rule or methodology that stay as they are.
    pub kept: u64,
    /// Findings that are new or get stricter.
    pub tightened: u64,
    /// Incidents that get another class.
    pub reclassified: u64,
    /// Those of them that had a class already.
    pub taken_from_other_classes: u64,
    /// The characters given to agents without it.
    pub characters_before: u64,
    /// Those with it.
    pub characters_after: u64,
    /// The first verdicts that change.
    pub examples: Vec<Difference>,
}

/// One verdict that changes.
#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// The event, and both verdicts.
    #[serde(flatten)]
    pub change: VerdictChange,
    /// What became of the finding that changes, if it was on record.
    pub outcome: Option<FindingOutcome>,
}

/// The latest outcome of each finding that has had one, by position and rule.
fn outcomes(records: &[Stored]) -> HashMap<(Position, &str), FindingOutcome> {
    let notes = records.iter().flat_map(|stored| &stored.record.judgement.notes);
    let outcomes = notes.filter_map(|note| match note {
        Note::Outcome { rule, finding, now: outcome, .. } => {
            Some(((finding.at, &**rule), *outcome))
        }
        _ => None,
    });
    outcomes.collect()
}

impl Backtest {
    /// The sessions to replay for `proposal`: first those that it is about, then the latest others.
    pub fn sessions(archive: Archive, proposal: &Proposal) -> snaffle_ledger::Result<Vec<String>> {
        let scope = proposal.scope();
        let is_about = |rule: &str| belongs_to(rule, &proposal.subject);
        let findings = Figure::within(&archive.tally(&scope)?, &Metric::FINDINGS, is_about);
        let findings = archive.latest(&findings, &scope, MAX_LEADS)?;
        let latest = archive.latest(&Figure::of(Metric::Sessions, ""), &scope, MAX_LEADS)?;
        let others =
            findings.iter().chain(&latest).map(|stored| &*stored.record.observation.session);
        let quoted = proposal.evidence.iter().map(|evidence| &*evidence.session);
        Ok(distinct(quoted.chain(others), usize::MAX))
    }

    /// Replays `sessions` up to a limit of events. `read` gives at most so many of a session's first records.
    pub fn run<R: Replay>(
        proposal: &Proposal,
        comparison: &Comparison<R>,
        sessions: &[String],
        read: impl Fn(&str, u64) -> Result<Vec<Stored>, R::Error>,
    ) -> Result<Self, R::Error> {
        let mut backtest = Self::default();
        for session in sessions {
            if backtest.events >= MAX_EVENTS {
                break;
            }
            let records = read(session, MAX_EVENTS - backtest.events)?;
            let outcomes = outcomes(&records);
            backtest.sessions += 1;
            for Stored { position, record, .. } in &records {
                let [old, new] = comparison.rejudge(&record.observation)?;
                backtest.add(&proposal.subject, *position, [&old, &new], |rule| {
                    let mut made = record.observation.new_findings(&record.judgement.verdict);
                    let outcome = outcomes.get(&(*position, rule)).copied().unwrap_or_default();
                    made.any(|finding| finding.rule == rule).then_some(outcome)
                });
            }
        }
        Ok(backtest)
    }

    /// `outcome_of` says what became of a rule's finding, if the event had one on record.
    fn add(
        &mut self,
        subject: &str,
        position: Position,
        [old, new]: [&Record; 2],
        outcome_of: impl Fn(&str) -> Option<FindingOutcome>,
    ) {
        let characters = |record: &Record| {
            record.judgement.verdict.for_agent().map_or(0, |text| text.chars().count() as u64)
        };
        self.events += 1;
        self.characters_before += characters(old);
        self.characters_after += characters(new);
        let class = |record: &Record| {
            record.observation.outcome()?.failure.as_ref().map(|failure| failure.class.clone())
        };
        if let Some((was, now)) = class(old).zip(class(new)).filter(|(was, now)| was != now) {
            self.reclassified += 1;
            self.taken_from_other_classes +=
                u64::from(was != snaffle_rootcause::UNCLASSIFIED && now == subject);
        }
        // A call that resumes was counted when it was asked about.
        if old.observation.call().is_some_and(|call| call.resumes) {
            return;
        }
        let level = |record: &Record, rule: &str| {
            let findings = &record.judgement.verdict.findings;
            findings.iter().find(|finding| finding.rule == rule).map(|finding| finding.decision)
        };
        let mut outcome = None;
        let rules = [old, new].into_iter().flat_map(|record| &record.judgement.verdict.findings);
        for rule in distinct(rules.map(|finding| &*finding.rule), usize::MAX) {
            use FindingOutcome::{Corrected, Overridden, Wrong};
            let strictness = level(new, &rule).cmp(&level(old, &rule));
            match (strictness, outcome_of(&rule)) {
                (Ordering::Equal, _) => self.kept += u64::from(belongs_to(&rule, subject)),
                (Ordering::Greater, _) => self.tightened += 1,
                (Ordering::Less, Some(Overridden | Wrong)) => self.false_relieved += 1,
                (Ordering::Less, Some(Corrected)) => self.true_relieved += 1,
                (Ordering::Less, _) => self.other_relieved += 1,
            }
            if strictness.is_ne() {
                outcome = outcome.or(outcome_of(&rule));
            }
        }
        if self.examples.len() < MAX_EXAMPLES {
            let change = VerdictChange::between(old, new, position.index());
            self.examples.extend(change.map(|change| Difference { change, outcome }));
        }
    }

    /// Each figure that is not zero, with what it counts.
    pub fn figures(&self) -> Vec<(u64, &'static str)> {
        let figures = [
            (self.false_relieved, "overridden or wrong findings go or get milder"),
            (self.true_relieved, "corrected findings go or get milder"),
            (self.other_relieved, "other findings go or get milder"),
            (self.kept, "findings stay as they are"),
            (self.tightened, "findings are new or get stricter"),
            (self.reclassified, "failures get another class"),
            (self.taken_from_other_classes, "of those had a class already"),
        ];
        figures.into_iter().filter(|(count, _)| *count > 0).collect()
    }

    /// What was replayed, and what agents are told in it.
    pub fn sample(&self) -> String {
        format!(
            "Replayed {} of {}. Agents are given {} characters in them, against {} without the change.",
            counted(self.events, "event"),
            counted(self.sessions, "session"),
            grouped(self.characters_after),
            grouped(self.characters_before)
        )
    }
}
