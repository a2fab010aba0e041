//! The [`HookManager`], and the hooks that Snaffle mounts on it.

mod approvals;
mod goals;
mod journal;
mod methodology_gate;
mod outcomes;
mod phases;
mod plans;
mod recovery;
mod root_cause;
mod stop_arbiter;
mod stop_checks;
mod tool_guard;
mod values;
mod watchers;

use std::sync::Arc;

pub use methodology_gate::MethodologyGate;
pub(crate) use methodology_gate::guide;
pub use root_cause::RootCauseEngine;
pub(crate) use root_cause::cause_fingerprint;
use snaffle_event::{Decision, Finding, HookPoint, Verdict};
use snaffle_policy::Profile;
pub use stop_arbiter::StopArbiter;
pub use tool_guard::ToolGuard;

use crate::{Engine, Judgement, Note, Observation, State};

/// Something that takes part in deciding events.
pub trait Hook: Send + Sync {
    /// A name for logs and listings.
    fn name(&self) -> &str;

    /// Looks at the event, and may add findings or guidance.
    fn run(&self, turn: &mut Turn);

    /// Runs after every hook's [`run`](Self::run), when the decision is final.
    fn settle(&self, _turn: &mut Turn) {}
}

/// One event on its way through the hooks.
pub struct Turn<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) observation: &'a Arc<Observation>,
    /// Shared so that scripts can hold it while they run. At all other times it has one owner.
    pub(crate) state: &'a mut Arc<State>,
    pub(crate) judgement: Judgement,
}

impl<'a> Turn<'a> {
    /// The event.
    pub fn observation(&self) -> &'a Observation {
        self.observation
    }

    /// What the hooks so far have decided.
    pub fn verdict(&self) -> &Verdict {
        &self.judgement.verdict
    }

    /// Objects to the event. No hook can take back another's objection.
    pub fn add_finding(&mut self, mut finding: Finding) {
        if self.is_audit() {
            finding.would = finding.would.or(Some(std::mem::take(&mut finding.decision)));
        }
        self.judgement.verdict.add_finding(finding);
    }

    /// Gives the agent a paragraph of guidance.
    pub fn add_context(&mut self, paragraph: &str) {
        if !self.is_audit() {
            self.judgement.verdict.add_context(paragraph);
        }
    }

    fn is_audit(&self) -> bool {
        self.engine.policy.profile == Profile::Audit
    }

    pub(crate) fn agent(&self) -> Option<&'a str> {
        self.observation().agent.as_deref()
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        Arc::make_mut(self.state)
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.judgement.notes.push(note);
    }

    /// Whether the agent has yet to be told about `topic`. From now on it has been.
    pub(crate) fn first_telling(&mut self, topic: &str) -> bool {
        !self.state.get(crate::state::AGENT).told.contains(topic)
            && self.state_mut().edit(crate::state::AGENT).told.insert(topic.to_owned())
    }
}

/// Runs hooks, in order, at each point of an agent's life.
#[derive(Clone)]
pub struct HookManager {
    /// For each hook point, the hooks sorted by their order.
    points: Vec<Vec<(i32, Arc<dyn Hook>)>>,
}

impl HookManager {
    /// An order that puts a hook after Snaffle's rules, and before approvals and the cap on blocked stops.
    pub const AFTER_RULES: i32 = 500;

    /// A manager with Snaffle's own hooks mounted, at orders 100 to 400, and from 800.
    pub fn standard() -> Self {
        use HookPoint::{
            Approval, Diagnosis, Error, ModelCall, Prompt, Stop, ToolCall, ToolResult,
        };
        let mut manager = Self { points: vec![Vec::new(); HookPoint::ALL.len()] };
        manager.mount(HookPoint::ALL, 100, journal::Journal);
        manager.mount(HookPoint::ALL, 110, values::Values);
        manager.mount(&[Prompt, ToolResult], 150, stop_checks::StopChecks);
        manager.mount(HookPoint::ALL, 160, plans::Plans);
        manager.mount(HookPoint::ALL, 170, phases::Phases);
        manager.mount(HookPoint::ALL, 180, goals::Goals);
        manager.mount(
            &[Prompt, ModelCall, ToolCall, ToolResult, Error, Diagnosis],
            200,
            RootCauseEngine,
        );
        manager.mount(&[Prompt, ModelCall, ToolCall, Stop, Error], 250, recovery::RecoveryAdvice);
        manager.mount(HookPoint::ALL, 300, MethodologyGate);
        manager.mount(&[ToolCall, ToolResult], 400, ToolGuard);
        manager.mount(&[ToolCall, ToolResult, Approval], 800, approvals::Approvals);
        manager.mount(&[Stop], 900, StopArbiter);
        manager.mount(HookPoint::ALL, 950, watchers::Watchers);
        manager.mount(HookPoint::ALL, 1000, outcomes::Outcomes);
        manager
    }

    /// Mounts `hook` at `points`. Lower orders run first, and equal ones in the order of mounting.
    pub fn mount(&mut self, points: &[HookPoint], order: i32, hook: impl Hook + 'static) {
        let hook: Arc<dyn Hook> = Arc::new(hook);
        for &point in points {
            let hooks = &mut self.points[point as usize];
            hooks
                .insert(hooks.partition_point(|(known, _)| *known <= order), (order, hook.clone()));
        }
    }

    /// The hooks at `point`, in the order in which they run.
    pub fn hooks(&self, point: HookPoint) -> impl Iterator<Item = &dyn Hook> {
        self.points[point as usize].iter().map(|(_, hook)| &**hook)
    }

    pub(crate) fn dispatch(&self, mut turn: Turn) -> Judgement {
        let point = turn.observation.hook_point();
        let given = turn.observation().given.as_deref();
        let keep_given = |turn: &mut Turn| {
            if let Some(given) = given {
                turn.judgement.verdict = given.clone();
            }
        };
        // A call that was denied must not use up a grant.
        if given.is_some_and(|given| given.decision == Decision::Deny) {
            turn.judgement.verdict.decision = Decision::Deny;
        }
        self.hooks(point).for_each(|hook| hook.run(&mut turn));
        keep_given(&mut turn);
        self.hooks(point).for_each(|hook| hook.settle(&mut turn));
        keep_given(&mut turn);
        turn.judgement
    }
}
