//! Carries out the policy's watches, and a person's word to pause or resume.

use snaffle_event::{Decision, Finding, HookPoint};
use snaffle_policy::{Escalation, Sign, Watch};

use super::Turn;
use crate::state::Watching;
use crate::{Note, Observed, Order};

pub(crate) fn run(turn: &mut Turn) {
    let (observation, watches) = (turn.observation(), &turn.policy.watches);
    if let Observed::Directive(directive) = &observation.what {
        match directive.order {
            Order::Pause { .. } => {
                turn.state_mut().edit(crate::state::SESSION).paused = Some(directive.summary())
            }
            Order::Resume {} => turn.state_mut().resume(),
            _ => {}
        }
    }
    enforce_pause(turn);
    if watches.is_empty() && observation.what != Observed::Tick {
        return;
    }
    let mut watching = std::mem::take(turn.state_mut().edit(crate::state::WATCHING));
    follow(turn, &mut watching);
    for (number, watch) in watches.iter().enumerate() {
        let name = format!("{number} {}", watch.cause);
        if !watching.fired.contains(&name) && is_due(turn, &mut watching, watch, &name) {
            watching.fired.insert(name);
            escalate(turn, &mut watching, watch);
        }
    }
    if matches!(
        observation.hook_point(),
        HookPoint::Prompt | HookPoint::ToolCall | HookPoint::ToolResult | HookPoint::ModelCall
    ) {
        std::mem::take(&mut watching.nudges).iter().for_each(|nudge| turn.add_context(nudge));
    }
    let waiting = watches
        .iter()
        .enumerate()
        .filter(|(number, watch)| !watching.fired.contains(&format!("{number} {}", watch.cause)));
    let alarm = waiting.filter_map(|(_, watch)| watching.deadline(&watch.sign)).min();
    let state = turn.state_mut();
    if alarm != watching.alarm || observation.what == Observed::Tick {
        state.set_alarm(alarm);
    }
    *state.edit(crate::state::WATCHING) = Watching { alarm, ..watching };
}

/// A pause is an order and no judgement, so it holds where the policy's own rule for it is off or only audits.
fn enforce_pause(turn: &mut Turn) {
    let Some(cause) = turn.state.paused() else { return };
    if turn.observation.hook_point() != HookPoint::ToolCall
        || turn.verdict().decision == Decision::Deny
    {
        return;
    }
    let finding = Finding {
        rule: "snaffle/paused".into(),
        decision: Decision::Deny,
        message: format!("This session is paused ({cause})."),
        next: format!(
            "End your turn, and say where things stand. A person can go on with `snaffle resume {}`.",
            turn.observation.session
        ),
        ..Finding::default()
    };
    turn.judgement.verdict.add_finding(finding);
}

/// Keeps track of whether an agent is at work. One that has handed the turn to a person is neither silent nor overdue.
fn follow(turn: &Turn, watching: &mut Watching) {
    let observation = turn.observation();
    let is_main = observation.parent.is_none();
    let ends = match observation.what {
        _ if turn.state.paused().is_some() => true,
        Observed::Stop { waiting, .. } => is_main && !waiting && !turn.verdict().decision.blocks(),
        Observed::SessionEnd => is_main,
        Observed::SessionStart | Observed::Compact => return,
        _ if observation.hook_point() == HookPoint::Approval => return,
        _ => false,
    };
    if matches!(observation.what, Observed::Prompt { by_person: true, .. }) {
        *watching = Watching {
            nudges: std::mem::take(&mut watching.nudges),
            alarm: watching.alarm,
            ..Watching::default()
        };
    }
    let began = watching.turn.map_or(observation.time, |(began, _)| began);
    watching.turn = (!ends).then_some((began, observation.time));
}

fn is_due(turn: &Turn, watching: &mut Watching, watch: &Watch, name: &str) -> bool {
    let Sign::Findings(ids, times) = &watch.sign else {
        return watching
            .deadline(&watch.sign)
            .is_some_and(|deadline| deadline <= turn.observation.time);
    };
    let is_watched =
        |rule: &str| ids.iter().any(|id| id == rule || rule.split('/').next() == Some(id));
    if !turn.observation.new_findings(turn.verdict()).any(|finding| is_watched(&finding.rule)) {
        return false;
    }
    let count = watching.counts.entry(name.to_owned()).or_default();
    *count += 1;
    *count >= *times
}

fn escalate(turn: &mut Turn, watching: &mut Watching, watch: &Watch) {
    if watch.then.contains(&Escalation::Nudge) {
        let advice = watch
            .message
            .as_deref()
            .unwrap_or("Check that you are still on the task, and say where things stand.");
        watching.nudges.push(format!("Snaffle [watch]: {}. {advice}", watch.cause));
    }
    if watch.then.contains(&Escalation::Pause) {
        turn.state_mut()
            .edit(crate::state::SESSION)
            .paused
            .get_or_insert_with(|| watch.cause.clone());
        watching.turn = None;
        let session = &turn.observation.session;
        let notice = format!(
            "Snaffle has paused this session, because {}. `snaffle resume {session}` lets it go on.",
            watch.cause
        );
        turn.judgement.verdict.notices.push(notice);
    }
    turn.note(Note::Escalated { cause: watch.cause.clone(), actions: watch.then.clone() });
}
