//! The session as a whole: where it is, what the person has asked for, and what its project tells agents.

mod policy;

pub use policy::POLICIES;
use serde::{Deserialize, Serialize};
use snaffle_event::text::{fingerprint, one_line};
use snaffle_event::{HookPoint, Machine, is_default};

use crate::record::{Briefing, Note, Observation, Observed, Position};
use crate::script::{Field, View, text_or_empty, texts, value};
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const SESSION: Key<Session> = Key::shared(Row::General);
const BRIEFING: Key<Briefing> = Key::shared(Row::Briefing);

/// A shorter prompt is a greeting or a nudge.
const MIN_TASK_BYTES: usize = 16;
const MAX_TASK_BYTES: usize = 300;
const MAX_NOTICES: usize = 16;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    /// The first project that the session was in, and its latest working directory.
    place: Option<(String, String)>,
    machine: Option<Machine>,
    prompted_at: Position,
    /// The start of the person's latest prompt, and of the first.
    task: Option<String>,
    first_task: Option<String>,
    trace: Option<String>,
    /// Fingerprints of the notices already given.
    notices: Vec<u64>,
    /// The hash of the policy that was last in force.
    policy: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    policy_home: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    awaits_agent: bool,
}

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("profile", |view| view.policy.profile.name().into()),
    ("deciders", |view| texts(&view.policy.deciders)),
    ("caps", |view| value(view.policy.caps)),
    ("task", |view| text_or_empty(view.state.latest_task())),
    ("first_task", |view| text_or_empty(view.state.task())),
    ("briefing", |view| value(view.state.get(BRIEFING))),
];

impl State {
    /// Whether it has had only a person's orders so far.
    pub fn awaits_agent(&self) -> bool {
        self.get(SESSION).awaits_agent
    }

    /// The first project that the session was in, and its latest working directory.
    pub fn place(&self) -> Option<(&str, &str)> {
        self.get(SESSION).place.as_ref().map(|(project, cwd)| (&**project, &**cwd))
    }

    /// The other machine that the session is on, if it is not on this one.
    pub fn machine(&self) -> Option<&Machine> {
        self.get(SESSION).machine.as_ref()
    }

    /// The start of the person's first prompt.
    pub fn task(&self) -> Option<&str> {
        self.get(SESSION).first_task.as_deref()
    }

    /// The start of the person's latest prompt.
    pub fn latest_task(&self) -> Option<&str> {
        self.get(SESSION).task.as_deref()
    }

    /// Whether `notice` is new to this session. From now on it is not.
    pub fn first_notice(&mut self, notice: &str) -> bool {
        let fingerprint = fingerprint([notice]);
        let is_new = !self.get(SESSION).notices.contains(&fingerprint);
        if is_new {
            push_bounded(&mut self.edit(SESSION).notices, fingerprint, MAX_NOTICES);
        }
        is_new
    }
}

/// The position of the person's latest prompt.
pub(crate) fn prompted_at(state: &State) -> Position {
    state.get(SESSION).prompted_at
}

/// The id that joins this session to the others of its job.
pub(crate) fn trace(state: &State) -> Option<&String> {
    state.get(SESSION).trace.as_ref()
}

pub(crate) fn track(turn: &mut Turn) {
    let observation = turn.observation();
    let state = turn.state_mut();
    track_place(state, observation);
    let awaits_agent = observation.hook_point() == HookPoint::Approval
        && (state.events() == 1 || state.awaits_agent());
    if state.awaits_agent() != awaits_agent {
        state.edit(SESSION).awaits_agent = awaits_agent;
    }
    if let Some(briefing) = &observation.briefing {
        *state.edit(BRIEFING) = without_texts(briefing.clone());
    }
    if let Observed::Prompt { text, by_person: true, .. } = &observation.what {
        begin_task(state, text);
    }
    if let Some(joined) = &observation.trace
        && trace(state) != Some(joined)
    {
        state.edit(SESSION).trace = Some(joined.clone());
        turn.note(Note::Joined { trace: joined.clone() });
    }
}

fn track_place(state: &mut State, observation: &Observation) {
    if observation.machine.is_some() {
        state.edit(SESSION).machine.clone_from(&observation.machine);
    }
    let project = match state.place() {
        Some((_, cwd)) if cwd == observation.cwd => return,
        Some((first, _)) if first != "/" => first.to_owned(),
        _ => observation.root.clone(),
    };
    state.edit(SESSION).place = Some((project, observation.cwd.clone()));
}

fn begin_task(state: &mut State, prompt: &str) {
    let now = state.position();
    let session = state.edit(SESSION);
    session.prompted_at = now;
    session.task = Some(one_line(prompt, MAX_TASK_BYTES));
    if session.first_task.as_ref().is_none_or(|first| first.len() < MIN_TASK_BYTES) {
        session.first_task.clone_from(&session.task);
    }
}

fn without_texts(mut briefing: Briefing) -> Briefing {
    briefing.instructions.iter_mut().for_each(|instructions| instructions.text.clear());
    briefing.skills.iter_mut().for_each(|skill| skill.description.clear());
    briefing
}
