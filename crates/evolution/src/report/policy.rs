//! How well each rule, methodology and principle works.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;
use snaffle_engine::FindingOutcome;
use snaffle_event::RuleId;
use snaffle_event::named_enum;
use snaffle_policy::{Dimension, Level, Policy};

use super::percentage;
use crate::period::moment;
use crate::{Metric, Tally};

/// Fewer outcomes, sessions or wakings than these say too little for a flag.
const MIN_OUTCOMES: u64 = 5;
const MIN_SESSIONS: u64 = 5;
const MIN_GUIDED: u64 = 20;

/// What became of some findings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Outcomes {
    /// The agent changed course, or a person upheld the finding.
    pub corrected: u64,
    /// The agent soon drew it again.
    pub repeated: u64,
    /// A person let the call run.
    pub overridden: u64,
    /// A person marked it wrong.
    pub wrong: u64,
    /// Nothing shows.
    pub open: u64,
}

impl Outcomes {
    fn from_fn(count: impl Fn(FindingOutcome) -> u64) -> Self {
        Self {
            corrected: count(FindingOutcome::Corrected),
            repeated: count(FindingOutcome::Repeated),
            overridden: count(FindingOutcome::Overridden),
            wrong: count(FindingOutcome::Wrong),
            open: count(FindingOutcome::Open),
        }
    }

    /// How many had this outcome.
    pub fn of(&self, outcome: FindingOutcome) -> u64 {
        match outcome {
            FindingOutcome::Corrected => self.corrected,
            FindingOutcome::Repeated => self.repeated,
            FindingOutcome::Overridden => self.overridden,
            FindingOutcome::Wrong => self.wrong,
            FindingOutcome::Open => self.open,
        }
    }

    /// Each outcome's place in a bar of all of them: where it starts and how wide it is, as percentages.
    pub fn shares(&self) -> impl Iterator<Item = (FindingOutcome, f64, f64)> {
        FindingOutcome::ALL.iter().scan(0.0, |start, &outcome| {
            let width = self.of(outcome) as f64 * 100.0 / (self.known() + self.open).max(1) as f64;
            Some((outcome, std::mem::replace(start, *start + width), width))
        })
    }

    /// How many are not open.
    pub fn known(&self) -> u64 {
        self.corrected + self.repeated + self.overridden + self.wrong
    }

    /// The percentage of those that were corrected.
    pub fn effectiveness(&self) -> Option<f64> {
        percentage(self.corrected, self.known())
    }
}

impl std::iter::Sum for Outcomes {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| {
            Self::from_fn(|outcome| sum.of(outcome) + next.of(outcome))
        })
    }
}

/// What one rule has done.
#[derive(Debug, Clone, Serialize)]
pub struct RuleHealth {
    /// The rule.
    pub rule: RuleId,
    /// Its principle in today's policy.
    pub principle: Option<String>,
    /// Its level there.
    pub level: Option<Level>,
    /// Findings at every level.
    pub count: u64,
    /// Those that denied.
    pub denied: u64,
    /// Those that asked.
    pub asked: u64,
    /// Those that warned.
    pub warned: u64,
    /// Those that were held back.
    pub shadowed: u64,
    /// What became of them.
    pub outcomes: Outcomes,
    /// The percentage of those with an outcome that were corrected.
    pub effectiveness: Option<f64>,
    /// The warnings and shadow findings that a failure soon followed.
    pub before_failures: u64,
    /// How often it gave a reminder, which is no finding.
    pub reminders: u64,
    /// The characters that it gave to agents.
    pub characters: u64,
    /// When it last fired, in UTC.
    pub last_fired: Option<String>,
}

named_enum! {
    /// Why a methodology's trigger needs work.
    pub enum Flag {
        /// Under half of its findings are corrected.
        Ineffective = "ineffective",
        /// Nothing wakes it.
        NeverWakes = "never_wakes",
        /// It keeps giving its guidance, and none of its rules ever fires.
        WakesInVain = "wakes_in_vain",
    }
}

impl Flag {
    /// What is wrong, in a few words.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Ineffective => "under half of its findings are corrected",
            Self::NeverWakes => "nothing wakes it",
            Self::WakesInVain => "it keeps waking, and no rule of it fires",
        }
    }
}

/// What one methodology has done.
#[derive(Debug, Clone, Serialize)]
pub struct MethodologyHealth {
    /// Its id.
    pub id: String,
    /// Its heading.
    pub title: String,
    /// How many rules it has in today's policy.
    pub rules: u64,
    /// How often it woke, for any agent.
    pub woke: u64,
    /// Its rules' findings.
    pub violations: u64,
    /// Those that denied or asked.
    pub blocked: u64,
    /// What became of them.
    pub outcomes: Outcomes,
    /// The percentage of those with an outcome that were corrected.
    pub effectiveness: Option<f64>,
    /// How many had an outcome.
    pub sample: u64,
    /// Why its trigger needs work, if it does.
    pub flag: Option<Flag>,
    /// The characters that its guidance and its rules gave to agents.
    pub characters: u64,
}

/// How one principle is enforced and kept.
#[derive(Debug, Clone, Serialize)]
pub struct PrincipleHealth {
    /// Its id.
    pub id: String,
    /// What it governs.
    pub dimension: Dimension,
    /// What it asks.
    pub text: String,
    /// The methodologies that it is bound to.
    pub methodologies: Vec<String>,
    /// The rules that enforce it. With none, agents get only guidance.
    pub rules: Vec<RuleId>,
    /// The actions that drew a finding under it.
    pub violations: u64,
    /// The percentage of actions that drew none, if a rule enforces it.
    pub compliance: Option<f64>,
    /// How many actions there were.
    pub sample: u64,
}

/// The rules of today's policy, and all that have had findings.
pub(super) fn rules(tally: &Tally, policy: &Policy) -> (Vec<RuleHealth>, Vec<RuleHealth>) {
    let row = |id: &str| {
        let rule = policy.all_rules().find(|known| known.id == id);
        let [denied, asked, warned, shadowed] = Metric::FINDINGS.map(|level| tally.get(level, id));
        let outcomes = Outcomes::from_fn(|outcome| tally.get(Metric::of_outcome(outcome), id));
        let firings = Metric::FINDINGS.into_iter().chain([Metric::Reminded]);
        RuleHealth {
            rule: id.into(),
            principle: rule.and_then(|rule| rule.principle.clone()),
            level: rule.map(|rule| rule.level),
            count: denied + asked + warned + shadowed,
            denied,
            asked,
            warned,
            shadowed,
            outcomes,
            effectiveness: outcomes.effectiveness(),
            before_failures: tally.get(Metric::Foretold, id),
            reminders: tally.get(Metric::Reminded, id),
            characters: tally.get(Metric::Injected, id),
            last_fired: firings.filter_map(|metric| tally.latest(metric, id)).max().map(moment),
        }
    };
    let fired: BTreeSet<_> =
        Metric::FINDINGS.iter().flat_map(|&level| tally.entries(level)).map(|(id, _)| id).collect();
    let mut violated: Vec<_> = fired.into_iter().map(row).collect();
    violated.sort_by_key(|row| Reverse(row.count));
    (policy.all_rules().map(|rule| row(&rule.id)).collect(), violated)
}

/// Those of today's policy, and those that only other projects or earlier policies have had.
pub(super) fn methodologies(
    tally: &Tally,
    policy: &Policy,
    violated: &[RuleHealth],
    sessions: u64,
) -> Vec<MethodologyHealth> {
    let known = policy.methodologies.iter().map(|methodology| methodology.id.as_str());
    let ids: BTreeSet<_> = known.chain(tally.entries(Metric::Woke).map(|(id, _)| id)).collect();
    let row = |id: &str| {
        let owns = |rule: &str| RuleId::from(rule).methodology() == id;
        let fired = || violated.iter().filter(|row| row.rule.methodology() == id);
        let rules: Vec<_> = policy.rules().filter(|rule| rule.id.methodology() == id).collect();
        let outcomes: Outcomes = fired().map(|row| row.outcomes).sum();
        let woke = tally.get(Metric::Woke, id);
        // The built-in ones cover kinds of work that a project may never do.
        let is_own = rules.iter().any(|rule| !rule.is_built_in());
        let is_idle = fired().next().is_none()
            && !tally.entries(Metric::Reminded).any(|(rule, _)| owns(rule));
        let flag = if outcomes.known() >= MIN_OUTCOMES && outcomes.corrected * 2 < outcomes.known()
        {
            Some(Flag::Ineffective)
        } else if is_own && woke == 0 && sessions >= MIN_SESSIONS {
            Some(Flag::NeverWakes)
        } else if is_own && is_idle && tally.get(Metric::Guided, id) >= MIN_GUIDED {
            Some(Flag::WakesInVain)
        } else {
            None
        };
        let written = policy.methodologies.iter().find(|known| known.id == id);
        MethodologyHealth {
            id: id.to_owned(),
            title: written.map_or(id, |written| &written.title).to_owned(),
            rules: rules.len() as u64,
            woke,
            violations: fired().map(|row| row.count).sum(),
            blocked: fired().map(|row| row.denied + row.asked).sum(),
            outcomes,
            effectiveness: outcomes.effectiveness(),
            sample: outcomes.known(),
            flag,
            characters: tally.sum_where(Metric::Injected, owns),
        }
    };
    let mut rows: Vec<_> = ids.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.violations, row.woke)));
    rows
}

pub(super) fn principles(tally: &Tally, policy: &Policy, actions: u64) -> Vec<PrincipleHealth> {
    let rows = policy.principles.iter().map(|principle| {
        let in_force = policy.rules_of(principle).filter(|rule| rule.level != Level::Off);
        let rules: Vec<_> = in_force.map(|rule| rule.id.clone()).collect();
        let violations = tally.get(Metric::Breaches, &principle.id);
        let kept = actions.saturating_sub(violations);
        PrincipleHealth {
            id: principle.id.clone(),
            dimension: principle.dimension,
            text: principle.text.clone(),
            methodologies: principle.methodologies.to_vec(),
            violations,
            compliance: if rules.is_empty() { None } else { percentage(kept, actions) },
            sample: actions,
            rules,
        }
    });
    rows.collect()
}
