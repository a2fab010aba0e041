//! Takes an event through the engine, under the policy of the project that it happens in. It stores nothing.

mod explanation;
pub(crate) mod fault;
mod policy;
mod workspaces;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use explanation::Explanation;
use snaffle_effects::{Facts, Workspace};
use snaffle_engine::{
    DueCheck, HookManager, Observation, Observed, Occurrence, Record, State, Surroundings,
};
use snaffle_event::{Event, EventBody, HookPoint, Verdict};
use snaffle_ledger::now;
use snaffle_policy::describe_settings_change;
use workspaces::Located;

use crate::disk::Disk;
use crate::known_files::KnownFiles;
use crate::policies::call_log::{CallLog, call_key};
use crate::policies::{InForce, Loaded, Origin, Policies, text_digest};
use crate::store::record_id;
use crate::threads::lock;
use crate::{Error, Sender};

/// Where policy comes from.
pub(crate) enum PolicySource {
    Pinned(Arc<Loaded>),
    Files(Mutex<Policies>),
}

pub(crate) struct Judge {
    pub(crate) source: PolicySource,
    pub(crate) hooks: HookManager,
    /// In a replay, what stands in for the disk.
    pub(crate) recorded: Option<KnownFiles>,
    pub(crate) guarded: Vec<PathBuf>,
    /// What all of this machine's workspaces share.
    pub(crate) machine: OnceLock<Workspace>,
    /// The folder of a server's own project.
    pub(crate) server_folder: OnceLock<PathBuf>,
    /// The reference of an agent that gives none.
    pub(crate) agent_ref: String,
    /// Each policy's text is stored with the records.
    pub(crate) keeps_policies: bool,
    /// Something listens for escalations.
    pub(crate) has_observers: bool,
}

/// An event that is ready to be decided.
pub(crate) struct ObservedEvent {
    pub(crate) observation: Observation,
    pub(crate) in_force: InForce,
}

impl Judge {
    /// `notices` are given to the person once per session. `outage` is why nothing can be recorded.
    pub(crate) fn decide(
        &self,
        ObservedEvent { observation, in_force }: ObservedEvent,
        state: &mut Arc<State>,
        mut notices: Vec<String>,
        outage: Option<&Error>,
    ) -> Record {
        let InForce { policy: loaded, broken, local, .. } = in_force;
        let observation = Arc::new(observation);
        let policy = loaded.engine.policy();
        notices.extend(fault::withheld(&policy.withheld));
        notices.extend(fault::waiting(&policy.waiting));
        if observation.role.as_ref().is_some_and(|role| !state.summary().roles.contains(role)) {
            notices.extend(fault::mistyped_role(&observation, policy));
        }
        if !self.has_observers && self.recorded.is_none() {
            notices.extend(fault::no_webhook(policy));
        }
        notices.retain(|notice| Arc::make_mut(state).first_notice(notice));
        let mut opening = Verdict { notices, ..Verdict::default() };
        if let Some(broken) = &broken {
            fault::broken_policy(broken, &observation, &mut opening);
        }
        if let Some(error) = outage {
            fault::no_ledger(error, policy.profile, &observation, &mut opening);
        }
        let position = state.position().next();
        let cause = state.cause_of(&observation);
        let mut policy_note = None;
        if self.keeps_policies && outage.is_none() {
            policy_note = Arc::make_mut(state).meet_policy(&loaded.hash, || {
                let text = loaded.describe();
                let digest = text_digest(&text);
                (text, digest)
            });
        }
        let mut judgement = loaded.engine.decide(&self.hooks, &observation, state, opening);
        judgement.notes.extend(policy_note);
        if let Some(local) = local {
            if let Some(Origin::User(folders)) = self.origin() {
                CallLog::of(&folders)
                    .note(&observation, judgement.verdict.decision, &local.policy_home);
            }
            if local.is_new && observation.hook_point() != HookPoint::Approval {
                Arc::make_mut(state).set_policy_home(local.policy_home);
            }
        }
        // No agent is running in a replayed session, so no watch may fall due in it later.
        if self.recorded.is_some() && !policy.watches.is_empty() {
            Arc::make_mut(state).set_alarm(None);
        }
        let id = record_id(&observation.session, position);
        let parent = cause.map(|position| record_id(&observation.session, position));
        Record { id, parent, policy: loaded.hash.clone(), observation, judgement }
    }

    /// Takes a person's word, or the clock's, through the engine.
    pub(crate) fn decide_control(
        &self,
        sender: &Sender,
        control: Observed,
        state: &mut Arc<State>,
    ) -> Result<Record, Error> {
        let observed = self.observe_as(sender, Occurrence::Control(control), state)?;
        match observed.in_force.policy.engine.objection(&observed.observation, state) {
            Some(why) => Err(Error::Order(why)),
            None => Ok(self.decide(observed, state, Vec::new(), None)),
        }
    }

    /// The checks to run before deciding. A replay runs none: their results are in the recording.
    pub(crate) fn due_checks(&self, observed: &ObservedEvent, state: &State) -> Vec<DueCheck> {
        let ObservedEvent { observation, in_force } = observed;
        let is_elsewhere = state.machine().is_some() || observation.machine.is_some();
        let has_servers_policy = in_force.local.as_ref().is_some_and(|local| !local.runs_checks);
        if self.recorded.is_some() || is_elsewhere || has_servers_policy {
            return Vec::new();
        }
        let due = in_force.policy.engine.due_checks(observation, state);
        if due.is_empty() || Path::new(&observation.root).is_dir() { due } else { Vec::new() }
    }

    pub(crate) fn observe(&self, event: &Event, state: &State) -> Result<ObservedEvent, Error> {
        self.observe_as(event, Occurrence::Event(&event.body), state)
    }

    pub(crate) fn observe_as<Body>(
        &self,
        event: &Event<Body>,
        occurrence: Occurrence,
        state: &State,
    ) -> Result<ObservedEvent, Error> {
        // Only a client that has found a repository moves the session into it.
        let in_repository = event.machine.as_ref().filter(|machine| machine.repository.is_some());
        let machine = in_repository.or(state.machine()).or(event.machine.as_ref());
        let Located { workspace, mut in_force, projects } = self.locate(event, machine, state);
        let engine = &in_force.policy.engine;
        let unknown = KnownFiles::default();
        let facts: &dyn Facts = match &self.recorded {
            Some(files) => files,
            None if projects.is_none() => &unknown,
            None => &Disk,
        };
        let agent_ref = &self.agent_ref;
        let around = Surroundings { workspace: &workspace, facts, now: now(), agent_ref };
        let input = match occurrence {
            Occurrence::Event(EventBody::ToolCall { input, .. }) => Some(input),
            _ => None,
        };
        let mut observation = engine.observe_as(event, occurrence, state, around)?;
        if let (Observed::ToolCall(call), Some(input)) = (&mut observation.what, input) {
            for effect in &mut call.effects {
                describe_settings_change(effect, input, &workspace.root, facts);
                projects.iter().for_each(|projects| projects.place_in_visited(effect));
            }
        }
        observation.machine = machine.filter(|machine| state.machine() != Some(machine)).cloned();
        // A result can show that a change of the policy's files was its call's doing, which changes what is in force.
        if observation.outcome().is_some()
            && let Some(key) = call_key(&observation)
            && in_force.suspects.contains(&key)
            && let (PolicySource::Files(policies), Some(projects)) = (&self.source, &projects)
        {
            lock(policies).blame(key, [&projects.own].into_iter().chain(&projects.visited));
            in_force = self.policy_among(projects);
        }
        Ok(ObservedEvent { observation, in_force })
    }
}
