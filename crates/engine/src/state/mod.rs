//! What a session remembers, in parts that are stored and decoded separately.
//!
//! An event costs the same however long the session has run, so a part does not grow with history. What a
//! verdict rests on moves out to keyed values (see `overflow`). Only what would lift a gate, or serves as
//! advice, is ever forgotten.

mod activity;
mod approvals;
mod calls;
mod doubt;
mod family;
mod files;
mod following;
mod history;
mod incident;
mod memory;
mod outlines;
mod overflow;
mod part;
mod provenance;
mod queries;
mod scripts;
mod unanswered;
mod values;
mod watching;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

pub(crate) use activity::{Activity, Use, names, program_names};
pub use approvals::{Answer, REQUEST_LIFE, end_wait, refusal};
pub(crate) use approvals::{Approvals, Granted, Request};
pub(crate) use calls::{Attempt, Calls, Pending};
use doubt::Unsettled;
use family::{Member, Working};
use files::Files;
pub(crate) use files::Mark;
pub use following::Summary;
pub(crate) use following::{Followed, Following};
pub(crate) use history::{CheckRun, History, Moment, Owed, Recorded, Unverified, step};
pub(crate) use incident::{Incident, Incidents, Lesson};
use memory::Memory;
pub use memory::{KeyValueStore, Writes};
use outlines::Outlines;
use overflow::PagedList;
use part::{Part, Stored};
pub use provenance::POLICIES;
use scripts::ListedScripts;
use serde::{Deserialize, Serialize};
use snaffle_event::Identity;
use values::Values;
pub(crate) use values::{Counter, Owner, Proposal, Update};
pub use watching::ALARM;
pub(crate) use watching::Watching;

use crate::course::PlanTexts;
use crate::{Briefing, TaskState};

/// The state of one session, as one of its agents sees it.
#[derive(Debug, Clone, Default)]
pub struct State {
    /// The position in the session of the event being decided, from 1.
    pub(crate) clock: u64,
    pub(crate) session: Part<Session>,
    pub(crate) history: Part<History>,
    pub(crate) incidents: Part<Incidents>,
    scripts: Part<ListedScripts>,
    pub(crate) outlines: Part<Outlines>,
    pub(crate) activity: Part<Activity>,
    touched: Files,
    pub(crate) briefing: Part<Briefing>,
    values: Part<Values>,
    pub(crate) memory: Arc<Memory>,
    pub(crate) approvals: Part<Approvals>,
    working: Part<Working>,
    pub(crate) following: Part<Following>,
    pub(crate) summary: Part<Summary>,
    pub(crate) watching: Part<Watching>,
    pub(crate) course: Part<TaskState>,
    pub(crate) plan_texts: Part<PlanTexts>,
    pub(crate) agent: Part<Agent>,
    pub(crate) calls: Part<Calls>,
    files: Files,
    /// The scope that the last three parts belong to.
    scope: String,
    others: HashMap<String, (Part<Agent>, Part<Calls>, Files)>,
}

/// What all of a session's agents share.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    /// The first project that the session was in, and its latest working directory.
    pub(crate) place: Option<(String, String)>,
    pub(crate) prompted_at: u64,
    /// The start of the person's latest prompt, and of the first.
    pub(crate) task: Option<String>,
    pub(crate) first_task: Option<String>,
    pub(crate) trace: Option<String>,
    /// Files that the person has named, as they spelled them.
    pub(crate) mentions: Vec<String>,
    /// Folders outside the workspace that a write has been let into.
    pub(crate) folders: Vec<String>,
    /// Fingerprints of the notices already given.
    pub(crate) notices: Vec<u64>,
    unsettled: PagedList<Unsettled, 16>,
    /// The main agent's.
    identity: Option<Identity>,
    /// The hash of the policy that was last in force.
    policy: Option<String>,
    /// A folder of the project whose policy the session keeps, wherever it works later.
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_home: Option<String>,
    machine: Option<snaffle_event::Machine>,
    /// Why it is paused.
    pub(crate) paused: Option<String>,
    /// It has had only a person's orders so far.
    #[serde(skip_serializing_if = "snaffle_event::is_default")]
    pub(crate) awaits_agent: bool,
}

/// What one agent has been told and has done.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Agent {
    member: Member,
    /// Its own, if that is not the session's.
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    /// Its children can look it up.
    is_enrolled: bool,
    pub(crate) awake: BTreeMap<String, Waking>,
    /// The characters of guidance in its context.
    pub(crate) guided: usize,
    /// Guidance, rule texts and defences that are in the agent's context.
    pub(crate) told: BTreeSet<String>,
    pub(crate) searched: bool,
    /// The revision of the course that it has been told of.
    #[serde(skip_serializing_if = "snaffle_event::is_default")]
    pub(crate) briefed: u64,
    /// Stops blocked since the person's last prompt.
    pub(crate) stops_blocked: u32,
    /// Stops blocked since the last edit or check.
    pub(crate) stops_blocked_idle: u32,
    /// `error` events since the model last answered, by class.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) errors: BTreeMap<String, u32>,
}

/// Why a methodology is awake.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Waking {
    /// An event woke it, and it stays awake until its `sleep` holds.
    Event,
    /// A standing condition holds, and it sleeps as soon as none does.
    Standing,
}

impl State {
    /// The scope under which the parts that all agents share are stored.
    pub const SHARED: &str = "";

    /// A session that has had `events` events, from its stored shared parts.
    pub fn restore(events: u64, shared: Vec<(String, String)>) -> Self {
        let mut state = Self { clock: events, ..Self::default() };
        state.load(true, shared);
        state
    }

    /// Turns to `agent`. If its parts are not in memory, `fetch` is asked for those stored under a scope.
    pub fn enter<E>(
        &mut self,
        agent: Option<&str>,
        fetch: impl FnOnce(&str) -> Result<Vec<(String, String)>, E>,
    ) -> Result<(), E> {
        if self.scope.strip_prefix('@') == Some(agent.unwrap_or_default()) {
            return Ok(());
        }
        let scope = format!("@{}", agent.unwrap_or_default());
        let parked = self.others.remove(&scope);
        let stored = if parked.is_some() { Vec::new() } else { fetch(&scope)? };
        let (agent, calls, files) = parked.unwrap_or_default();
        let left = (
            mem::replace(&mut self.agent, agent),
            mem::replace(&mut self.calls, calls),
            mem::replace(&mut self.files, files),
        );
        self.others.insert(mem::replace(&mut self.scope, scope), left);
        self.load(false, stored);
        Ok(())
    }

    /// Makes `store` the source of values kept by key, until [`detach_store`](Self::detach_store).
    pub fn attach_store(&mut self, store: KeyValueStore) {
        self.memory = Memory { shelf: Some(store), ..Memory::default() }.into();
    }

    /// Lets go of the store, and gives the values that have been written since it was attached.
    pub fn detach_store(&mut self) -> Writes {
        let memory = mem::take(&mut self.memory);
        mem::take(&mut memory.written())
    }

    /// How many events the session has had.
    pub fn events(&self) -> u64 {
        self.clock
    }

    /// Whether it has had only a person's orders so far.
    pub fn awaits_agent(&self) -> bool {
        self.session.get().awaits_agent
    }

    /// The first project that the session was in, and its latest working directory.
    pub fn place(&self) -> Option<(&str, &str)> {
        self.session.get().place.as_ref().map(|(project, cwd)| (&**project, &**cwd))
    }

    /// The session's figures.
    pub fn summary(&self) -> &Summary {
        self.summary.get()
    }

    /// The start of the person's first prompt.
    pub fn task(&self) -> Option<&str> {
        self.session.get().first_task.as_deref()
    }

    /// What has become of the request with this id, at the time `now`.
    pub fn answer(&self, id: &str, now: i64) -> Answer {
        self.approvals.get().answer(id, now)
    }

    /// Whether `notice` is new to this session. From now on it is not.
    pub fn first_notice(&mut self, notice: &str) -> bool {
        let fingerprint = snaffle_event::text::fingerprint([notice]);
        let is_new = !self.session.get().notices.contains(&fingerprint);
        if is_new {
            push_bounded(&mut self.session.edit().notices, fingerprint, 16);
        }
        is_new
    }

    /// The parts that changed since the last call, as scope, key and value.
    pub fn take_changes(&mut self) -> Vec<(String, String, String)> {
        let mut changes = Vec::new();
        for (shared, scope) in [(true, Self::SHARED.to_owned()), (false, self.scope.clone())] {
            for (key, part) in self.parts(shared) {
                changes
                    .extend(part.take_change().map(|value| (scope.clone(), key.to_owned(), value)));
            }
        }
        changes
    }

    /// Whether a stored part could not be decoded, and so was started afresh.
    pub fn is_damaged(&mut self) -> bool {
        [true, false]
            .into_iter()
            .any(|shared| self.parts(shared).iter().any(|(_, part)| part.is_damaged()))
    }

    fn load(&mut self, shared: bool, stored: Vec<(String, String)>) {
        let mut parts = self.parts(shared);
        for (key, value) in stored {
            if let Some((_, part)) = parts.iter_mut().find(|(known, _)| *known == key) {
                part.load(value);
            }
        }
    }

    fn parts(&mut self, shared: bool) -> Vec<(&'static str, &mut dyn Stored)> {
        if shared {
            let mut parts: Vec<(_, &mut dyn Stored)> = vec![
                ("session", &mut self.session),
                ("history", &mut self.history),
                ("incidents", &mut self.incidents),
                ("scripts", &mut self.scripts),
                ("outlines", &mut self.outlines),
                ("activity", &mut self.activity),
                ("briefing", &mut self.briefing),
                ("values", &mut self.values),
                ("approvals", &mut self.approvals),
                ("working", &mut self.working),
                ("following", &mut self.following),
                ("summary", &mut self.summary),
                ("watching", &mut self.watching),
                ("course", &mut self.course),
                ("plan_texts", &mut self.plan_texts),
            ];
            parts.extend(self.touched.parts());
            return parts;
        }
        let mut parts: Vec<(_, &mut dyn Stored)> =
            vec![("agent", &mut self.agent), ("calls", &mut self.calls)];
        parts.extend(self.files.parts());
        parts
    }
}

/// Appends `item`, and drops the oldest one if that makes more than `limit`.
pub(crate) fn push_bounded<T>(items: &mut Vec<T>, item: T, limit: usize) {
    if items.len() >= limit {
        items.remove(0);
    }
    items.push(item);
}
