//! Wakes methodologies, and applies their rules to everything but tool use.

use snaffle_event::{Effect, HookPoint};
use snaffle_policy::{Condition, Methodology};

use super::{Hook, Turn};
use crate::script::View;
use crate::state::Waking;
use crate::{Note, rules};

/// Wakes each methodology when its condition holds, gives its guidance once, and lets it sleep again.
#[derive(Debug, Clone, Copy)]
pub struct MethodologyGate;

impl Hook for MethodologyGate {
    fn name(&self) -> &str {
        "MethodologyGate"
    }

    fn run(&self, turn: &mut Turn) {
        for (index, methodology) in turn.policy().methodologies.iter().enumerate() {
            wake(turn, index, methodology);
        }
        if turn.observation.call().is_none() {
            rules::apply(turn);
        }
    }
}

fn wake(turn: &mut Turn, index: usize, methodology: &Methodology) {
    let id = &methodology.id;
    let agent = turn.state.get(crate::state::AGENT);
    let (before, was_told) = (
        agent.awake.get(id).copied(),
        methodology.quiet || crate::agents::was_told(turn.state, id),
    );
    let stays = before == Some(Waking::Event)
        && !methodology.sleep.iter().any(|condition| holds(turn, condition, index));
    if stays && was_told {
        return;
    }
    let mut any = |standing| {
        let mut conditions =
            methodology.activate.iter().filter(|condition| condition.is_standing == standing);
        conditions.any(|condition| holds(turn, condition, index))
    };
    let by_event = any(false).then_some(Waking::Event);
    let woken = by_event
        .or_else(|| (methodology.activate.is_empty() || any(true)).then_some(Waking::Standing));
    let now = if stays { before } else { woken };
    if now != before {
        let awake = &mut turn.state_mut().edit(crate::state::AGENT).awake;
        match now {
            Some(waking) => awake.insert(id.clone(), waking),
            None => awake.remove(id),
        };
        match (before, now) {
            (None, _) => turn.note(Note::Woke { methodology: id.clone() }),
            (_, None) => turn.note(Note::Slept { methodology: id.clone() }),
            _ => {}
        }
    }
    // Nobody reads what is said as a session ends, so the guidance waits for the next chance.
    if woken.is_some()
        && !methodology.quiet
        && turn.observation.hook_point() != HookPoint::SessionEnd
    {
        guide(turn, methodology);
    }
}

/// Gives the guidance, once between two compactions.
pub(crate) fn guide(turn: &mut Turn, methodology: &Methodology) {
    let (guidance, budget) = (&*methodology.guidance, turn.policy.guidance_budget);
    if !turn.first_telling(&methodology.id) || guidance.is_empty() || budget == 0 {
        return;
    }
    if crate::agents::spend_guidance(turn.state_mut(), guidance.chars().count(), budget) {
        let text = format!("Snaffle [{}]: {guidance}", methodology.id);
        turn.add_context(&text);
        turn.note(Note::Guided {
            methodology: methodology.id.clone(),
            characters: text.chars().count(),
        });
    } else if turn.first_telling("guidance_budget") {
        let notice = format!(
            "Snaffle: the guidance of {} is over `guidance_budget`, so it is left out. Its rules still apply.",
            methodology.id
        );
        turn.judgement.verdict.notices.push(notice);
    }
}

fn holds(turn: &mut Turn, condition: &Condition, methodology: usize) -> bool {
    let observation = turn.observation();
    condition.hooks.admits(|hook| observation.arrives_at(*hook))
        && observation
            .roles()
            .enumerate()
            .any(|role| holds_in_role(turn, condition, methodology, role))
}

fn holds_in_role(
    turn: &mut Turn,
    condition: &Condition,
    methodology: usize,
    (role, name): (usize, Option<&str>),
) -> bool {
    let (observation, filter) = (turn.observation(), &condition.filter);
    if rules::event_fits(filter, observation, name, turn.state, &turn.policy, methodology).is_err()
    {
        return false;
    }
    let is_about_effects = filter.selects_effects()
        || condition.when.as_ref().is_some_and(|script| script.contains("effect."));
    let fits = |effect: &Effect| rules::effect_fits(filter, effect, observation).is_ok();
    let effects: Vec<_> = if is_about_effects {
        observation
            .effects()
            .iter()
            .enumerate()
            .filter(|(_, effect)| fits(effect))
            .map(|(at, _)| Some(at))
            .collect()
    } else {
        vec![None]
    };
    let Some(script) = &condition.when else { return !effects.is_empty() };
    let view = View { role, ..turn.view(methodology) };
    let found =
        effects.into_iter().find_map(|effect| turn.scripts.test(script, &view, effect).transpose());
    // A guard that is silently off is worse than one that is awake too early.
    if let Some(Err(error)) = &found {
        let id = &turn.policy.methodologies[methodology].id;
        turn.judgement
            .verdict
            .notices
            .push(format!("The methodology {id} woke because its condition failed: {error}"));
    }
    found.is_some()
}
