//! Carries out the policy's watches, and a person's order to pause or resume.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, Finding, HookPoint};
use snaffle_policy::{Escalation, Watch, WatchTrigger};

use crate::record::{Note, Observed, Order};
use crate::script::{Field, View, text_or_empty};
use crate::store::{Collection, Key, Row, State};
use crate::turn::Turn;

/// The scope of the time at which a session next needs a [`Tick`](Observed::Tick).
pub const ALARM: &str = ".alarm";
const ALARM_TIME: Collection<i64> = Collection::named(ALARM);
const WATCHING: Key<Watching> = Key::shared(Row::Watching);
/// Why the session is paused.
const PAUSE: Key<Option<String>> = Key::shared(Row::Pause);

pub(crate) const SESSION_FIELDS: &[Field<View>] =
    &[("paused", |view| text_or_empty(view.state.paused()))];

/// What the watches have seen. It starts afresh when a person prompts or resumes the session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Watching {
    /// While an agent is at work: when its turn began, and its latest event.
    turn: Option<(i64, i64)>,
    counts: BTreeMap<String, u32>,
    fired: BTreeSet<String>,
    /// What the agent has yet to be told.
    nudges: Vec<String>,
    alarm: Option<i64>,
}

impl State {
    /// Why the session is paused, if it is.
    pub fn paused(&self) -> Option<&str> {
        self.get(PAUSE).as_deref()
    }

    /// When a watch next falls due, unless an event comes first.
    pub fn alarm(&self) -> Option<i64> {
        ALARM_TIME.get(self, "")
    }

    /// Sets that time.
    pub fn set_alarm(&mut self, time: Option<i64>) {
        match time {
            Some(time) => ALARM_TIME.set(self, "", &time),
            None => ALARM_TIME.remove(self, ""),
        }
    }
}

pub(crate) fn arbitrate(turn: &mut Turn) {
    use HookPoint::{ModelCall, Prompt, ToolCall, ToolResult};
    let observation = turn.observation();
    obey(turn);
    enforce_pause(turn);
    let is_tick = observation.what == Observed::Tick;
    if turn.policy.watches.is_empty() && !is_tick {
        return;
    }
    let mut watching = mem::take(turn.edit(WATCHING));
    watching.track_turn(turn);
    let mut waiting = Vec::new();
    for (number, watch) in turn.policy().watches.iter().enumerate() {
        let name = format!("{number} {}", watch.cause);
        if watching.fired.contains(&name) {
            continue;
        }
        if watching.is_due(turn, watch, &name) {
            watching.fired.insert(name);
            watching.escalate(turn, watch);
        } else {
            waiting.push(&watch.trigger);
        }
    }
    if matches!(observation.hook_point(), Prompt | ToolCall | ToolResult | ModelCall) {
        watching.nudges.drain(..).for_each(|nudge| turn.add_context(&nudge));
    }
    let alarm = waiting.into_iter().filter_map(|trigger| watching.deadline(trigger)).min();
    let state = turn.state_mut();
    if alarm != watching.alarm || is_tick {
        state.set_alarm(alarm);
    }
    *state.edit(WATCHING) = Watching { alarm, ..watching };
}

fn obey(turn: &mut Turn) {
    let Observed::Directive(directive) = &turn.observation().what else { return };
    let state = turn.state_mut();
    match directive.order {
        Order::Pause { .. } => *state.edit(PAUSE) = Some(directive.summary()),
        Order::Resume {} => {
            *state.edit(PAUSE) = None;
            let watching = state.edit(WATCHING);
            *watching = Watching { alarm: watching.alarm, ..Watching::default() };
        }
        _ => {}
    }
}

/// A pause is an order and no judgement, so it holds where the policy's own rule for it is off or only audits.
fn enforce_pause(turn: &mut Turn) {
    if turn.observation.hook_point() == HookPoint::ToolCall
        && turn.verdict().decision != Decision::Deny
        && let Some(cause) = turn.state.paused()
    {
        let session = &turn.observation.session;
        turn.judgement.verdict.add_finding(Finding {
            rule: "snaffle/paused".into(),
            decision: Decision::Deny,
            message: format!("This session is paused ({cause})."),
            next: format!(
                "End your turn, and say where things stand. A person can go on with `snaffle resume {session}`."
            ),
            ..Finding::default()
        });
    }
}

impl Watching {
    fn deadline(&self, trigger: &WatchTrigger) -> Option<i64> {
        let (began, latest) = self.turn?;
        match trigger {
            WatchTrigger::Findings(..) => None,
            WatchTrigger::Silent(long) => Some(latest.saturating_add(*long)),
            WatchTrigger::Overdue(long) => Some(began.saturating_add(*long)),
        }
    }

    /// Follows whether an agent is at work. One that has handed the turn to a person is neither silent nor overdue.
    fn track_turn(&mut self, turn: &Turn) {
        let observation = turn.observation();
        let is_main = observation.parent.is_none();
        let ends = match observation.what {
            _ if turn.state.paused().is_some() => true,
            Observed::Stop { waiting, .. } => {
                is_main && !waiting && !turn.verdict().decision.blocks()
            }
            Observed::SessionEnd => is_main,
            Observed::SessionStart | Observed::Compact => return,
            _ if observation.hook_point() == HookPoint::Approval => return,
            _ => false,
        };
        if observation.is_prompt_by_person() {
            *self =
                Self { nudges: mem::take(&mut self.nudges), alarm: self.alarm, ..Self::default() };
        }
        let began = self.turn.map_or(observation.time, |(began, _)| began);
        self.turn = (!ends).then_some((began, observation.time));
    }

    fn is_due(&mut self, turn: &Turn, watch: &Watch, name: &str) -> bool {
        let WatchTrigger::Findings(ids, times) = &watch.trigger else {
            let now = turn.observation.time;
            return self.deadline(&watch.trigger).is_some_and(|deadline| deadline <= now);
        };
        let is_watched = |finding: &Finding| ids.iter().any(|id| finding.rule_id().belongs_to(id));
        if !turn.observation.new_findings(turn.verdict()).any(is_watched) {
            return false;
        }
        let count = self.counts.entry(name.to_owned()).or_default();
        *count += 1;
        *count >= *times
    }

    fn escalate(&mut self, turn: &mut Turn, Watch { cause, then, message, .. }: &Watch) {
        const ADVICE: &str = "Check that you are still on the task, and say where things stand.";
        if then.contains(&Escalation::Nudge) {
            let advice = message.as_deref().unwrap_or(ADVICE);
            self.nudges.push(format!("Snaffle [watch]: {cause}. {advice}"));
        }
        if then.contains(&Escalation::Pause) {
            turn.edit(PAUSE).get_or_insert_with(|| cause.clone());
            self.turn = None;
            let session = &turn.observation().session;
            turn.add_notice(format!(
                "Snaffle has paused this session, because {cause}. `snaffle resume {session}` lets it go on."
            ));
        }
        turn.note(Note::Escalated { cause: cause.clone(), actions: then.clone() });
    }
}
