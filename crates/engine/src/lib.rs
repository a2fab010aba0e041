//! Decides what to do about each event. This crate does no I/O, and reads a clock only to stop an untrusted script.
//!
//! Start from [`Engine`]. [`Engine::observe`] turns an event into an [`Observation`], asking about the
//! disk only through [`Facts`](snaffle_effects::Facts). [`Engine::decide`] then sees only that
//! observation, the policy and the session's [`State`]. So a hook process, an embedded runtime, a rule's
//! examples and a replay all take the same path, and a test is a list of events.
//!
//! Rust supplies facts here and knows no rule's id: every judgement is a rule in the policy.

mod agents;
mod approvals;
mod calls;
mod evidence;
mod files;
mod hook;
mod incidents;
mod observe;
mod outcomes;
mod patterns;
mod pipeline;
mod record;
mod rules;
mod schema;
mod script;
mod session;
mod stops;
mod store;
mod summary;
mod task;
mod turn;
mod values;
mod watches;

use std::sync::Arc;

pub use approvals::{Answer, REQUEST_LIFE, end_wait, refusal};
pub use hook::{Hook, HookManager, HookStage};
pub use incidents::{Incident, RootCauseEngine};
pub use observe::{DueCheck, Occurrence, Surroundings, ToolReply};
pub use record::{
    Aim, Audit, Briefing, Call, CallOutcome, Cleaning, Diagnosis, Directive, Ending, EventRef,
    FindingOutcome, GoalStatus, Grant, Instructions, Judgement, Note, Observation, Observed, Order,
    PlanFile, Record, Review, Skill, Statement, Status,
};
pub use rules::{MethodologyGate, Miss, RuleTrial, SCRIPT_FAILED, ToolGuard, is_excepted};
pub use session::POLICIES;
use snaffle_effects::InputError;
use snaffle_event::{Event, HookPoint, Verdict};
use snaffle_policy::{Policy, ScriptError, Validator};
pub use snaffle_secrets as secrets;
pub use store::{KeyValueStore, State, Writes};
pub use summary::SessionSummary;
pub use task::{Goal, PhaseState, PlanRecord, SessionPlan, TaskState};
pub use turn::Turn;
pub use watches::ALARM;

/// A policy, ready to judge events.
pub struct Engine {
    policy: Arc<Policy>,
    scripts: script::ScriptCache,
    schemas: schema::Schemas,
}

impl Engine {
    /// An engine for `policy`. Nothing is compiled until an event needs it.
    pub fn new(policy: Policy) -> Self {
        Self { policy: policy.into(), scripts: Default::default(), schemas: Default::default() }
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Analyses `event` and removes its secrets.
    pub fn observe(
        &self,
        event: &Event,
        state: &State,
        around: Surroundings,
    ) -> Result<Observation, InputError> {
        self.observe_as(event, Occurrence::Event(&event.body), state, around)
    }

    /// Observes `occurrence` as that of the agent, and in the place, that `event` names.
    pub fn observe_as<Body>(
        &self,
        event: &Event<Body>,
        occurrence: Occurrence,
        state: &State,
        around: Surroundings,
    ) -> Result<Observation, InputError> {
        let observer =
            observe::Observer { policy: &self.policy, schemas: &self.schemas, state, around };
        observer.observe(event, occurrence)
    }

    /// The checks to run, and to report as an [`Occurrence::Check`], before `observation` is decided.
    pub fn due_checks(&self, observation: &Observation, state: &State) -> Vec<DueCheck> {
        observe::due_checks(observation, state, &self.policy)
    }

    /// Takes one observation through the pipeline, and moves the session's state on.
    ///
    /// `opening` holds what the caller already has to say, such as a denial because a policy file is broken.
    pub fn decide(
        &self,
        hooks: &HookManager,
        observation: &Arc<Observation>,
        state: &mut Arc<State>,
        opening: Verdict,
    ) -> Judgement {
        let mut turn = self.turn(observation, state, opening);
        pipeline::run(hooks, &mut turn);
        turn.judgement
    }

    /// Why the order in `observation` cannot be carried out, if it cannot.
    pub fn objection(&self, observation: &Observation, state: &State) -> Option<String> {
        task::objection(state, observation, &self.policy)
    }

    /// What becomes of each rule on an observation that has just been decided.
    pub fn explain(&self, observation: &Arc<Observation>, state: &Arc<State>) -> Vec<RuleTrial> {
        rules::trials(&self.turn(observation, &mut state.clone(), Verdict::default()))
    }

    fn turn<'a>(
        &'a self,
        observation: &'a Arc<Observation>,
        state: &'a mut Arc<State>,
        verdict: Verdict,
    ) -> Turn<'a> {
        Turn {
            policy: &self.policy,
            scripts: &self.scripts,
            observation,
            state,
            writes: script::PendingWrites::default(),
            judgement: Judgement { verdict, ..Judgement::default() },
        }
    }
}

/// The checks on a policy's scripts and schemas that compiling it needs.
#[derive(Debug, Clone, Copy)]
pub struct PolicyValidator;

impl Validator for PolicyValidator {
    fn script(&self, source: &str, hooks: &[HookPoint]) -> Result<(), ScriptError> {
        rules::check_script(source, hooks)
    }

    fn schema(&self, schema: &str) -> Result<(), String> {
        schema::compile(schema).map(drop)
    }
}
