//! A goal: what it has used, whether it is getting anywhere, and how it ends.

use serde::{Deserialize, Serialize};
use snaffle_event::text::fingerprint;
use snaffle_event::{Effect, EffectKind, Finding, Remedy, is_default};

use super::TASK;
use crate::record::{
    Aim, CallOutcome, Directive, Ending, GoalStatus, Note, Observed, Order, Position, Statement,
    Status,
};
use crate::session::prompted_at;
use crate::store::{State, push_bounded};
use crate::turn::Turn;

const DEFAULT_CONTINUATIONS: u32 = 50;
/// Calls in a row that bring nothing new.
pub(super) const MAX_STALLED_CALLS: u32 = 30;
/// Stops in a row with nothing new in between.
const MAX_IDLE_STOPS: u32 = 3;
const MAX_SEEN: usize = 256;

/// An objective that lasts across turns.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Goal {
    /// What was asked for.
    pub aim: Aim,
    /// Whether it is being worked on.
    pub status: GoalStatus,
    /// Why not.
    pub ending: Option<Ending>,
    /// The same in words.
    pub why: String,
    /// The tokens used since it was set or resumed.
    pub tokens: u64,
    /// The calls.
    pub calls: u64,
    /// The continuations.
    pub continued: u32,
    /// When it was set or resumed, in milliseconds since the Unix epoch.
    pub since: i64,
    /// The position in the session at which it ended.
    #[serde(skip_serializing_if = "is_default")]
    ended_at: Position,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) stalled_calls: u32,
    #[serde(skip_serializing_if = "is_default")]
    idle_stops: u32,
    /// Fingerprints of what the calls have brought, the latest last.
    #[serde(skip_serializing_if = "is_default")]
    seen: Vec<u32>,
}

impl Goal {
    /// How many continuations it may have.
    pub fn continuations(&self) -> u32 {
        self.aim.continuations.unwrap_or(DEFAULT_CONTINUATIONS)
    }

    /// Whether half of the calls that may bring nothing new are used up.
    pub(crate) fn is_stalling(&self) -> bool {
        self.stalled_calls >= MAX_STALLED_CALLS / 2
    }

    fn note_progress(&mut self) {
        self.stalled_calls = 0;
        self.idle_stops = 0;
    }

    fn count(&mut self, outcome: &CallOutcome) {
        self.calls += 1;
        let effects = &outcome.call.effects;
        let gains = effects.iter().filter_map(|effect| gain(effect, outcome));
        let news: Vec<_> = gains.filter(|gain| !self.seen.contains(gain)).collect();
        if !news.is_empty() {
            self.note_progress();
        } else if effects.iter().all(|effect| effect.program.as_deref() != Some("sleep")) {
            self.stalled_calls += 1;
        }
        news.into_iter().for_each(|gain| push_bounded(&mut self.seen, gain, MAX_SEEN));
    }

    /// The limit that it has reached. `step` is the tokens of this event's call of the model.
    fn limit_reached(&self, step: u64, now: i64) -> Option<(Ending, String)> {
        let minutes = (now - self.since).max(0).unsigned_abs() / 60_000;
        let mut limits = self.aim.budget.against([self.tokens, self.calls, minutes, step]);
        if let Some((name, _, limit)) = limits.find(|(_, used, limit)| used >= limit) {
            return Some((Ending::Budget, format!("its budget of {limit} {name} is used up")));
        }
        let why = || format!("{MAX_STALLED_CALLS} calls in a row have brought nothing new");
        (self.stalled_calls >= MAX_STALLED_CALLS).then(|| (Ending::NoProgress, why()))
    }

    /// Why a stop gets no continuation.
    pub(crate) fn last_stop(&self) -> Option<(Ending, String)> {
        let allowed = self.continuations();
        if self.continued >= allowed {
            return Some((Ending::Budget, format!("its {allowed} continuations are used up")));
        }
        let why = || format!("{MAX_IDLE_STOPS} continuations in a row have brought nothing new");
        (self.idle_stops > MAX_IDLE_STOPS).then(|| (Ending::NoProgress, why()))
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({}", self.aim.objective, self.status)?;
        self.ending.iter().try_for_each(|ending| write!(f, ", by {ending}: {}", self.why))?;
        f.write_str(")")
    }
}

/// What an effect brings: a file in a new state, a thing not looked at before, or a check with a new result.
///
/// Going back and forth, reading again, and rewording a command that does nothing bring the same as before.
fn gain(effect: &Effect, outcome: &CallOutcome) -> Option<u32> {
    let place = effect.path.as_deref().unwrap_or_default();
    let text = effect.text.as_deref().unwrap_or_default();
    let detail = match effect.kind {
        EffectKind::Exec if effect.check.is_some() => {
            let signature = outcome.failure.as_ref().map_or("", |failure| &failure.signature);
            format!("{} {signature}", effect.target())
        }
        _ if outcome.status == Status::Failed => return None,
        EffectKind::Exec if effect.understood => return None,
        EffectKind::Exec => effect.target(),
        EffectKind::Write => effect
            .stamp
            .map_or_else(|| format!("{:?} {text}", effect.edit.swap), |stamp| stamp.to_string()),
        EffectKind::Read if effect.path.is_some() => format!("{:?}", effect.lines),
        _ if effect.path.is_some() => text.to_owned(),
        _ => outcome.call.identity.to_string(),
    };
    Some((fingerprint([effect.kind.name(), place, &detail]) >> 32) as u32)
}

/// Whether a limit has ended the goal, and no person has spoken since.
pub(crate) fn is_wrapping_up(state: &State) -> bool {
    state.get(TASK).goal.as_ref().is_some_and(|goal| {
        matches!(goal.ending, Some(Ending::Budget | Ending::NoProgress))
            && goal.ended_at > prompted_at(state)
    })
}

pub(crate) fn count_continuation(state: &mut State) {
    if let Some(goal) = &mut state.edit(TASK).goal {
        goal.continued += 1;
    }
}

pub(super) fn track(turn: &mut Turn) {
    let observation = turn.observation();
    if let Observed::Directive(directive) = &observation.what {
        return obey(turn, directive);
    }
    if turn.get(TASK).active_goal().is_none() {
        return;
    }
    let Some(goal) = &mut turn.edit(TASK).goal else { return };
    let mut step = 0;
    let mut ending = None;
    match (&observation.what, &observation.statement) {
        (Observed::ModelCall { tokens }, _) => {
            step = *tokens;
            goal.tokens = goal.tokens.saturating_add(step);
        }
        (Observed::ToolResult(outcome), _) if !outcome.by_snaffle => goal.count(outcome),
        (Observed::Prompt { by_person: true, .. }, _) => goal.note_progress(),
        (_, Some(Statement::GoalBlocked { reason })) if !reason.is_empty() => {
            ending = Some((Ending::Blocker, reason.clone()));
        }
        // A claim is heard even at the limit, so `commit` decides on it.
        (_, Some(Statement::GoalComplete { .. })) => {
            goal.idle_stops += 1;
            return;
        }
        (Observed::Stop { waiting: false, .. }, _) if observation.agent.is_none() => {
            goal.idle_stops += 1;
            ending = goal.last_stop();
        }
        _ => {}
    }
    if let Some((ending, why)) = ending.or_else(|| goal.limit_reached(step, observation.time)) {
        end(turn, ending, why);
    }
}

pub(super) fn commit(turn: &mut Turn) {
    let Some(goal) = turn.get(TASK).active_goal() else { return };
    let observation = turn.observation();
    let verdict = turn.verdict();
    let is_let_go = turn.has_note(|note| matches!(note, Note::GateUnmet { .. }));
    // What the `audit` profile holds back still counts against a claim, and a shadow rule does not.
    let objects = |finding: &Finding| match finding.would {
        Some(would) => would.blocks() && turn.is_audit(),
        None => finding.decision.blocks(),
    };
    let hands_back =
        verdict.recovery.as_ref().is_some_and(|advice| advice.action == Remedy::HandBack);
    let ending = match (&observation.what, &observation.statement) {
        (_, Some(Statement::GoalComplete { .. })) if is_let_go => goal.last_stop(),
        (_, Some(Statement::GoalComplete { evidence }))
            if !verdict.findings.iter().any(objects) =>
        {
            Some((Ending::Evidence, evidence.clone()))
        }
        (Observed::Error { failure, .. }, _) if hands_back => {
            Some((Ending::Error, failure.symptom.clone()))
        }
        _ => None,
    };
    if let Some((ending, why)) = ending {
        end(turn, ending, why);
    }
}

fn obey(turn: &mut Turn, directive: &Directive) {
    let mut set_by_person = |status| set(turn, status, Ending::Person, directive.summary());
    let aim = match &directive.order {
        Order::PauseGoal {} => return set_by_person(GoalStatus::Paused),
        Order::CompleteGoal {} => return set_by_person(GoalStatus::Complete),
        Order::SetGoal(aim) => Some(aim.clone()),
        Order::ResumeGoal {} => turn.get(TASK).goal.as_ref().map(|goal| goal.aim.clone()),
        Order::ClearGoal {} => None,
        _ => return,
    };
    let since = turn.observation.time;
    let task = turn.edit(TASK);
    task.goal = aim.map(|aim| Goal { aim, since, ..Goal::default() });
    task.revision += 1;
}

fn end(turn: &mut Turn, ending: Ending, why: String) {
    const RESUME: &str = " `snaffle goal resume` takes it up again.";
    let (status, hint) = match ending {
        Ending::Evidence => (GoalStatus::Complete, ""),
        Ending::Budget => (GoalStatus::BudgetLimited, RESUME),
        _ => (GoalStatus::Paused, RESUME),
    };
    let cause = why.trim_end_matches('.');
    turn.add_notice(format!("Snaffle: the goal is {status} ({ending}): {cause}.{hint}"));
    set(turn, status, ending, why);
}

fn set(turn: &mut Turn, status: GoalStatus, ending: Ending, why: String) {
    let now = turn.state.position();
    if let Some(goal) = &mut turn.edit(TASK).goal {
        goal.status = status;
        goal.ending = Some(ending);
        goal.ended_at = now;
        goal.why.clone_from(&why);
        goal.seen.clear();
        turn.note(Note::GoalEnded { status, ending, why });
    }
}
