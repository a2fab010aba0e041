//! Replays recorded sessions without a proposal and with it.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;
use snaffle_engine::{FindingOutcome, Note, Record};
use snaffle_event::text::{counted, distinct, grouped};
use snaffle_evolution::{Archive, Figure, Metric, Scope, Stored};

use super::Offer;
use crate::{Change, Comparison, Error, Runtime};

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
    pub change: Change,
    /// What became of the finding that changes, if it was on record.
    pub outcome: Option<FindingOutcome>,
}

impl Runtime {
    /// Replays recorded sessions without `offer` and with it, on the policy as it otherwise is now.
    pub fn backtest(&self, folder: &Path, offer: &Offer) -> Result<Backtest, Error> {
        let [without, with] = self.target_of(folder, offer)?.policies(offer)?;
        let (mut comparison, mut backtest) = (Comparison::new(without, with), Backtest::default());
        for session in self.archive(|archive| sessions(archive, offer))? {
            if backtest.events >= MAX_EVENTS {
                break;
            }
            let records =
                self.archive(|archive| archive.session(&session, 1, MAX_EVENTS - backtest.events))?;
            let fates = fates(&records);
            backtest.sessions += 1;
            for Stored { position, record, .. } in &records {
                let [old, new] = comparison.rejudge(&record.observation)?;
                backtest.add(&offer.proposal.subject, *position, [&old, &new], |rule| {
                    let was_made = record
                        .observation
                        .new_findings(&record.judgement.verdict)
                        .any(|finding| finding.rule == rule);
                    was_made.then(|| fates.get(&(*position, rule)).copied().unwrap_or_default())
                });
            }
        }
        Ok(backtest)
    }
}

fn is_about(subject: &str, rule: &str) -> bool {
    rule == subject || rule.split('/').next() == Some(subject)
}

fn sessions(archive: Archive, offer: &Offer) -> snaffle_ledger::Result<Vec<String>> {
    let (proposal, scope): (_, Scope) = (&offer.proposal, offer.proposal.scope());
    let findings = Figure::within(&archive.tally(&scope)?, &Metric::FINDINGS, |rule| {
        is_about(&proposal.subject, rule)
    });
    let findings = archive.behind(&findings, &scope, u64::MAX, MAX_LEADS)?;
    let latest = archive.behind(&Figure::of(Metric::Sessions, ""), &scope, u64::MAX, MAX_LEADS)?;
    let others = findings.iter().chain(&latest).map(|stored| &*stored.record.observation.session);
    Ok(distinct(
        proposal.evidence.iter().map(|evidence| &*evidence.session).chain(others),
        usize::MAX,
    ))
}

/// The latest outcome of each finding that has had one, by position and rule.
fn fates(records: &[Stored]) -> HashMap<(u64, &str), FindingOutcome> {
    let notes = records.iter().flat_map(|stored| &stored.record.judgement.notes);
    let outcomes = notes.filter_map(|note| match note {
        Note::Outcome { rule, finding, fate, .. } => Some(((finding.at, &**rule), *fate)),
        _ => None,
    });
    outcomes.collect()
}

impl Backtest {
    fn add(
        &mut self,
        subject: &str,
        position: u64,
        [old, new]: [&Record; 2],
        fate: impl Fn(&str) -> Option<FindingOutcome>,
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
            record
                .judgement
                .verdict
                .findings
                .iter()
                .find(|finding| finding.rule == rule)
                .map(|finding| finding.decision)
        };
        let mut outcome = None;
        let rules = [old, new].into_iter().flat_map(|record| &record.judgement.verdict.findings);
        for rule in distinct(rules.map(|finding| &*finding.rule), usize::MAX) {
            let order = level(new, &rule).cmp(&level(old, &rule));
            outcome = outcome.or(fate(&rule).filter(|_| order.is_ne()));
            *match (order, fate(&rule)) {
                (std::cmp::Ordering::Equal, _) if !is_about(subject, &rule) => continue,
                (std::cmp::Ordering::Equal, _) => &mut self.kept,
                (std::cmp::Ordering::Greater, _) => &mut self.tightened,
                (_, Some(FindingOutcome::Overridden | FindingOutcome::Wrong)) => {
                    &mut self.false_relieved
                }
                (_, Some(FindingOutcome::Corrected)) => &mut self.true_relieved,
                _ => &mut self.other_relieved,
            } += 1;
        }
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.extend(
                Change::between(old, new, position - 1)
                    .map(|change| Difference { change, outcome }),
            );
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
