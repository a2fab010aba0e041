//! The state of each subject.

mod activity;
mod approvals;
mod calls;
mod doubt;
mod family;
mod files;
mod following;
mod history;
mod incident;

mod outlines;

mod provenance;
mod queries;
mod scripts;
mod unanswered;

mod watching;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use activity::{Activity, Use, names, program_names};
pub use approvals::{Answer, REQUEST_LIFE, end_wait, refusal};
pub(crate) use approvals::{Approvals, Granted, Request};
pub(crate) use calls::{Attempt, Calls, Pending};
use doubt::Unsettled;
use family::{Member, Working};

pub(crate) use files::Mark;
pub use following::Summary;
pub(crate) use following::{Followed, Following};
pub(crate) use history::{CheckRun, History, Moment, Owed, Recorded, Unverified, step};
pub(crate) use incident::{Incident, Incidents, Lesson};

pub(crate) use outlines::Outlines;

pub use provenance::POLICIES;
use scripts::ListedScripts;
use serde::{Deserialize, Serialize};
use snaffle_event::Identity;

pub use watching::ALARM;
pub(crate) use watching::Watching;

use crate::course::PlanTexts;
use crate::store::{Key, PagedList, Row};
pub(crate) use crate::store::{State, push_bounded};
use crate::{Briefing, TaskState};

pub(crate) const SESSION: Key<Session> = Key::shared(Row::Session);
pub(crate) const HISTORY: Key<History> = Key::shared(Row::History);
pub(crate) const INCIDENTS: Key<Incidents> = Key::shared(Row::Incidents);
pub(crate) const SCRIPTS: Key<ListedScripts> = Key::shared(Row::Scripts);
pub(crate) const OUTLINES: Key<Outlines> = Key::shared(Row::Outlines);
pub(crate) const ACTIVITY: Key<Activity> = Key::shared(Row::Activity);
pub(crate) const BRIEFING: Key<Briefing> = Key::shared(Row::Briefing);

pub(crate) const APPROVALS: Key<Approvals> = Key::shared(Row::Approvals);
pub(crate) const WORKING: Key<Working> = Key::shared(Row::Working);
pub(crate) const FOLLOWING: Key<Following> = Key::shared(Row::Following);
pub(crate) const SUMMARY: Key<Summary> = Key::shared(Row::Summary);
pub(crate) const WATCHING: Key<Watching> = Key::shared(Row::Watching);
pub(crate) const COURSE: Key<TaskState> = Key::shared(Row::Course);
pub(crate) const PLAN_TEXTS: Key<PlanTexts> = Key::shared(Row::PlanTexts);
pub(crate) const AGENT: Key<Agent> = Key::per_agent(Row::Agent);
pub(crate) const CALLS: Key<Calls> = Key::per_agent(Row::Calls);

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
    /// Whether it has had only a person's orders so far.
    pub fn awaits_agent(&self) -> bool {
        self.get(crate::state::SESSION).awaits_agent
    }

    /// The first project that the session was in, and its latest working directory.
    pub fn place(&self) -> Option<(&str, &str)> {
        self.get(crate::state::SESSION).place.as_ref().map(|(project, cwd)| (&**project, &**cwd))
    }

    /// The session's figures.
    pub fn summary(&self) -> &Summary {
        self.get(crate::state::SUMMARY)
    }

    /// The start of the person's first prompt.
    pub fn task(&self) -> Option<&str> {
        self.get(crate::state::SESSION).first_task.as_deref()
    }

    /// What has become of the request with this id, at the time `now`.
    pub fn answer(&self, id: &str, now: i64) -> Answer {
        self.get(crate::state::APPROVALS).answer(id, now)
    }

    /// Whether `notice` is new to this session. From now on it is not.
    pub fn first_notice(&mut self, notice: &str) -> bool {
        let fingerprint = snaffle_event::text::fingerprint([notice]);
        let is_new = !self.get(crate::state::SESSION).notices.contains(&fingerprint);
        if is_new {
            push_bounded(&mut self.edit(crate::state::SESSION).notices, fingerprint, 16);
        }
        is_new
    }
}
