//! Takes an event through the engine, under the policy of its place.

mod policy;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use snaffle_effects::{Facts, InputError, Workspace};
use snaffle_engine::{
    DueCheck, Engine, HookManager, Observation, Observed, Record, State, Surroundings,
};
use snaffle_event::{Event, EventBody, HookPoint, Verdict, path};
use snaffle_policy::describe_settings_change;

use super::workspaces::{recorded_workspace, remote_workspace};
use super::{Explanation, fault};
use crate::audit::{record_id, text_digest};
use crate::disk::Disk;
use crate::known_files::KnownFiles;
use crate::policies::call_log::{CallLog, call_key};
use crate::policies::{InForce, Loaded, Origin, Policies};
use crate::threads::lock;
use crate::{Error, Project};

/// Where policy comes from.
pub(super) enum Source {
    Pinned(Arc<Loaded>),
    Files(Mutex<Policies>),
}

pub(super) struct Judge {
    source: Source,
    hooks: HookManager,
    /// In a replay, what stands in for the disk.
    recorded: Option<KnownFiles>,
    pub(super) guarded: Vec<PathBuf>,
    /// What all of this machine's workspaces share.
    pub(super) machine: OnceLock<Workspace>,
    /// The folder of a server's own project.
    pub(super) server_folder: OnceLock<PathBuf>,
    /// The reference of an agent that gives none.
    pub(super) agent_ref: String,
    /// Each policy's text is stored with the records.
    pub(super) keeps_policies: bool,
    /// Something listens for escalations.
    pub(super) is_observed: bool,
}

impl Judge {
    pub(super) fn new(
        source: Source,
        hooks: HookManager,
        recorded: Option<KnownFiles>,
        guarded: Vec<PathBuf>,
    ) -> Self {
        Self {
            source,
            hooks,
            recorded,
            guarded,
            machine: OnceLock::new(),
            server_folder: OnceLock::new(),
            agent_ref: String::new(),
            keeps_policies: false,
            is_observed: false,
        }
    }

    pub(super) fn policy_of(&self, project: &Project) -> InForce {
        match &self.source {
            Source::Pinned(policy) => InForce::of(policy.clone()),
            Source::Files(policies) => lock(policies).for_project(project, None),
        }
    }

    pub(super) fn origin(&self) -> Option<Origin> {
        match &self.source {
            Source::Pinned(_) => None,
            Source::Files(policies) => Some(lock(policies).origin.clone()),
        }
    }

    /// `notices` are given to the person once per session. `outage` is why nothing can be recorded.
    pub(super) fn decide(
        &self,
        (observation, InForce { policy: loaded, broken, local, .. }): (Observation, InForce),
        state: &mut Arc<State>,
        mut notices: Vec<String>,
        outage: Option<&Error>,
    ) -> Record {
        let (observation, policy) = (Arc::new(observation), loaded.engine.policy());
        notices.extend(fault::withheld(&policy.withheld));
        notices.extend(fault::waiting(&policy.waiting));
        if observation.role.as_ref().is_some_and(|role| !state.summary().roles.contains(role)) {
            notices.extend(fault::mistyped_role(&observation, policy));
        }
        notices.extend(
            fault::no_webhook(policy).filter(|_| !self.is_observed && self.recorded.is_none()),
        );
        notices.retain(|notice| Arc::make_mut(state).first_notice(notice));
        let mut opening = Verdict { notices, ..Verdict::default() };
        if let Some(broken) = &broken {
            fault::broken_policy(broken, &observation, &mut opening);
        }
        if let Some(error) = outage {
            fault::no_ledger(error, policy.profile, &observation, &mut opening);
        }
        let (position, cause) = (state.events() + 1, state.cause_of(&observation));
        let describe = || {
            let text = loaded.describe();
            let digest = text_digest(&text);
            (text, digest)
        };
        let news = (self.keeps_policies && outage.is_none())
            .then(|| Arc::make_mut(state).meet_policy(&loaded.hash, describe))
            .flatten();
        let mut judgement = loaded.engine.decide(&self.hooks, &observation, state, opening);
        judgement.notes.extend(news);
        if let Some(local) = local {
            if let Some(Origin::User(folders)) = self.origin() {
                CallLog::of(&folders)
                    .note(&observation, judgement.verdict.decision, &local.policy_home);
            }
            if local.is_new && observation.hook_point() != HookPoint::Approval {
                Arc::make_mut(state).set_policy_home(local.policy_home);
            }
        }
        // Nobody is at work in a recording, so nothing must fall due in it later.
        if self.recorded.is_some() && !policy.watches.is_empty() {
            state.set_alarm(None);
        }
        let id = |position| record_id(&observation.session, position);
        Record {
            id: id(position),
            parent: cause.map(id),
            policy: loaded.hash.clone(),
            observation,
            judgement,
        }
    }

    pub(super) fn observe(
        &self,
        event: &Event,
        state: &State,
    ) -> Result<(Observation, InForce), Error> {
        self.observe_with(event, state, |_, _| Ok(None))
    }

    /// The checks to run before deciding. A recording's have been run, or never will be.
    pub(super) fn due_checks(
        &self,
        (observation, in_force): &(Observation, InForce),
        state: &State,
    ) -> Vec<DueCheck> {
        if self.recorded.is_some()
            || state.machine().or(observation.machine.as_ref()).is_some()
            || in_force.local.as_ref().is_some_and(|local| !local.runs_checks)
        {
            Vec::new()
        } else {
            let mut due = in_force.policy.engine.due_checks(observation, state);
            due.retain(|_| Path::new(&observation.root).is_dir());
            due
        }
    }

    /// Observes what only the runtime can report, if `own` gives it, as happening where and to whom `event` does.
    pub(super) fn observe_with(
        &self,
        event: &Event,
        state: &State,
        own: impl FnOnce(&Engine, Surroundings) -> Result<Option<Observed>, InputError>,
    ) -> Result<(Observation, InForce), Error> {
        // Only a client that has found a repository moves the session into it.
        let machine = event
            .machine
            .as_ref()
            .filter(|machine| machine.repository.is_some())
            .or(state.machine())
            .or(event.machine.as_ref());
        let (mut workspace, in_force, projects) = match machine {
            Some(machine) => {
                (remote_workspace(event, state, machine), self.policy_for_elsewhere(), None)
            }
            None if self.recorded.is_some() => {
                let (workspace, project) = recorded_workspace(event, state);
                (workspace, self.policy_of(&project), None)
            }
            None => match self.live_workspace(event, state) {
                (workspace, projects) if Path::new(&workspace.root).is_dir() => {
                    (workspace, self.policy_among(&projects), Some(projects))
                }
                // A sender on another machine names folders that are not here. That must not leave the policy behind.
                (workspace, _) => (workspace, self.policy_for_elsewhere(), None),
            },
        };
        let engine = &in_force.policy.engine;
        workspace.writable.clone_from(&engine.policy().writable);
        // An agent may work in the repository that its host has put it in, unless that is all of the home folder.
        let visited = projects.iter().flat_map(|projects| &projects.visited);
        let visited = visited.filter(|visited| !path::within(&visited.root, &workspace.home));
        workspace.writable.extend(visited.map(|visited| visited.root.clone()));
        let unknown = KnownFiles::default();
        let facts: &dyn Facts = match &self.recorded {
            Some(files) => files,
            None if projects.is_none() => &unknown,
            None => &Disk,
        };
        let around = Surroundings {
            workspace: &workspace,
            facts,
            now: jiff::Timestamp::now().as_millisecond(),
            agent_ref: &self.agent_ref,
        };
        let mut observation = engine.observe(event, state, around)?;
        if let (Observed::ToolCall(call), EventBody::ToolCall { input, .. }) =
            (&mut observation.what, &event.body)
        {
            for effect in &mut call.effects {
                describe_settings_change(effect, input, &workspace.root, facts);
                projects.iter().for_each(|projects| projects.place_in_visited(effect));
            }
        }
        observation.machine = machine.filter(|machine| state.machine() != Some(machine)).cloned();
        if let Some(what) = own(engine, around)? {
            (observation.what, observation.briefing) = (what, None);
            observation.plan = engine.observe_plan(&observation, state, facts).map(Box::new);
        }
        if observation.outcome().is_some()
            && let Some(key) = call_key(&observation)
            && in_force.suspects.contains(&key)
            && let (Source::Files(policies), Some(projects)) = (&self.source, &projects)
        {
            lock(policies).blame(key, [&projects.own].into_iter().chain(&projects.visited));
            return Ok((observation, self.policy_among(projects)));
        }
        Ok((observation, in_force))
    }

    /// Takes a person's word through the engine, as an event of the session that it is about.
    pub(super) fn by_person(
        &self,
        session: &str,
        what: Observed,
        state: &mut Arc<State>,
    ) -> Result<Record, Error> {
        // Any event without a place of its own shows where the session is.
        self.by_person_at(&Event::new(session, EventBody::SessionStart), what, state)
    }

    pub(super) fn by_person_at(
        &self,
        place: &Event,
        what: Observed,
        state: &mut Arc<State>,
    ) -> Result<Record, Error> {
        let observed =
            self.observe_with(place, state, |engine, _| Ok(Some(engine.redact_statement(what))))?;
        match observed.1.policy.engine.objection(&observed.0, state) {
            Some(why) => Err(Error::Order(why)),
            None => Ok(self.decide(observed, state, Vec::new(), None)),
        }
    }

    pub(super) fn explain(
        &self,
        event: &Event,
        state: &mut Arc<State>,
    ) -> Result<Explanation, Error> {
        let mut observed = self.observe(event, state)?;
        // The call will not run.
        observed.1.local = None;
        let loaded = observed.1.policy.clone();
        let record = self.decide(observed, state, Vec::new(), None);
        Ok(Explanation { trials: loaded.engine.explain(&record.observation, state), record })
    }
}
