//! Which step of a run comes next. Every move uses up part of a cap, so every run ends.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use snaffle_event::named_enum;

named_enum! {
    /// The steps of a run.
    #[derive(Default)]
    pub(super) enum Step {
        /// An agent compares the project with the goal.
        #[default]
        Audit = "audit",
        /// An agent writes a plan for what the audit found.
        Plan = "plan",
        /// An agent carries it out.
        Execute = "execute",
        /// Another agent compares the work with the plan.
        ClosureAudit = "closure-audit",
        /// The checks and the plan's gates run.
        Check = "check",
    }
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub(super) struct Caps {
    /// How many plans the goal may take
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub(super) plans: u32,
    /// How often each plan may be worked on
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub(super) rounds: u32,
    /// How often a step is tried again when the agent fails, hangs or gives no readable result
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(..=100))]
    pub(super) retries: u32,
}

/// What came of a step.
#[derive(Debug, Clone)]
pub(super) enum StepResult {
    Fine,
    /// This remains to be done.
    Wanting(Vec<String>),
    /// The step has to be tried again, for this reason.
    Unusable(String),
}

/// All that a run needs in order to go on after a crash.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) step: Step,
    pub(super) plans: u32,
    pub(super) rounds: u32,
    pub(super) retries: u32,
    /// Why the last try of this step was of no use.
    pub(super) fault: Option<String>,
    /// The plan that is open.
    pub(super) plan: Option<PathBuf>,
    pub(super) remaining: Vec<String>,
    /// What the closure audit has passed the work on.
    pub(super) evidence: String,
    /// The goal is reached, or else this is why not.
    pub(super) end: Option<Result<(), String>>,
}

impl Progress {
    pub(super) fn advance(&mut self, found: StepResult, caps: Caps) {
        let remaining = match found {
            StepResult::Unusable(why) => {
                if self.retries >= caps.retries {
                    let end = format!("the step `{}` has failed at each try: {why}", self.step);
                    self.end = Some(Err(end));
                }
                self.retries += 1;
                self.fault = Some(why);
                return;
            }
            StepResult::Wanting(remaining) => Some(remaining),
            StepResult::Fine => None,
        };
        self.retries = 0;
        self.fault = None;
        match (self.step, remaining, self.plan.is_some()) {
            (Step::Audit | Step::ClosureAudit, None, _) => self.step = Step::Check,
            (Step::Plan, ..) => self.execute(Vec::new(), caps),
            (Step::Execute, ..) => self.step = Step::ClosureAudit,
            (Step::Check, None, _) => {
                self.remaining.clear();
                match self.plan.take() {
                    Some(_) => self.step = Step::Audit,
                    None => self.end = Some(Ok(())),
                }
            }
            (_, Some(remaining), true) => self.execute(remaining, caps),
            (_, Some(remaining), false) => self.start_plan(remaining, caps),
        }
    }

    fn start_plan(&mut self, remaining: Vec<String>, caps: Caps) {
        self.remaining = remaining;
        if self.plans < caps.plans {
            self.step = Step::Plan;
            self.plans += 1;
            self.rounds = 0;
        } else {
            self.end = Some(Err("its plans are used up".into()));
        }
    }

    fn execute(&mut self, remaining: Vec<String>, caps: Caps) {
        self.step = Step::Execute;
        self.remaining = remaining;
        if self.rounds < caps.rounds {
            self.rounds += 1;
        } else {
            self.end = Some(Err("the plan's rounds are used up".into()));
        }
    }

    /// A run that ended at a cap goes on from where it was, with its caps afresh.
    pub(super) fn resumed(self) -> Self {
        match self.end {
            None => self,
            Some(Ok(())) => Self::default(),
            Some(Err(_)) => Self {
                plans: self.plan.is_some().into(),
                rounds: self.rounds.min(1),
                retries: 0,
                end: None,
                ..self
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_run_ends_within_its_caps(
            answers in prop::collection::vec(0..3, 1..40), plans in 1..4_u32, rounds in 1..5_u32, retries in 0..3_u32,
        ) {
            let (caps, mut progress) = (Caps { plans, rounds, retries }, Progress::default());
            let most = (plans * (3 + 3 * rounds) + 2) * (retries + 1);
            let mut last = None;
            for answer in answers.iter().cycle().take(most as usize) {
                if progress.end.is_some() {
                    break;
                }
                if progress.step == Step::Plan {
                    progress.plan = Some("plan.md".into());
                }
                last = Some((progress.step, *answer));
                let found = [StepResult::Fine, StepResult::Wanting(vec!["more".into()]), StepResult::Unusable("garbled".into())];
                progress.advance(found[*answer as usize].clone(), caps);
            }
            prop_assert!(progress.end.is_some());
            prop_assert!(progress.end != Some(Ok(())) || (last == Some((Step::Check, 0)) && progress.plan.is_none()));
        }
    }
}
