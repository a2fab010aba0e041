//! Which methodologies are awake for an agent, and their guidance.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_event::HookPoint;
use snaffle_policy::{Condition, Methodology};

use super::filter::{effect_fits, event_fits};
use crate::agents;
use crate::record::Note;
use crate::script::View;
use crate::store::{Key, Row, State};
use crate::turn::Turn;

const AWAKE: Key<BTreeMap<String, WokenBy>> = Key::per_agent(Row::Awake);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WokenBy {
    /// It stays awake until its `sleep` holds.
    Event,
    /// A condition on the session. It sleeps as soon as none holds.
    Standing,
}

pub(super) fn is_awake(state: &State, methodology: &Methodology) -> bool {
    state.get(AWAKE).contains_key(&methodology.id)
}

/// Wakes the methodology at `index`, or lets it sleep.
pub(super) fn update(turn: &mut Turn, index: usize, methodology: &Methodology) {
    let id = &methodology.id;
    let before = turn.get(AWAKE).get(id).copied();
    let stays = before == Some(WokenBy::Event)
        && !methodology.sleep.iter().any(|condition| holds(turn, condition, index));
    if stays && (methodology.quiet || agents::was_told(turn.state, id)) {
        return;
    }
    let mut any_holds = |is_standing| {
        let mut conditions =
            methodology.activate.iter().filter(|condition| condition.is_standing == is_standing);
        conditions.any(|condition| holds(turn, condition, index))
    };
    let woken = if any_holds(false) {
        Some(WokenBy::Event)
    } else {
        (methodology.activate.is_empty() || any_holds(true)).then_some(WokenBy::Standing)
    };
    if !stays && woken != before {
        let awake = turn.edit(AWAKE);
        match woken {
            Some(woken) => awake.insert(id.clone(), woken),
            None => awake.remove(id),
        };
        match (before, woken) {
            (None, _) => turn.note(Note::Woke { methodology: id.clone() }),
            (_, None) => turn.note(Note::Slept { methodology: id.clone() }),
            _ => {}
        }
    }
    // Nobody reads what is said as a session ends, so the guidance waits for the next chance.
    let is_read = turn.observation.hook_point() != HookPoint::SessionEnd;
    if woken.is_some() && !methodology.quiet && is_read {
        guide(turn, methodology);
    }
}

/// Gives the guidance, once between two compactions.
pub(super) fn guide(turn: &mut Turn, Methodology { id, guidance, .. }: &Methodology) {
    let budget = turn.policy.guidance_budget;
    if !turn.first_telling(id) || guidance.is_empty() || budget == 0 {
        return;
    }
    if agents::spend_guidance(turn.state_mut(), guidance.chars().count(), budget) {
        let text = format!("Snaffle [{id}]: {}", **guidance);
        turn.add_context(&text);
        turn.note(Note::Guided { methodology: id.clone(), characters: text.chars().count() });
    } else if turn.first_telling("guidance_budget") {
        turn.add_notice(format!(
            "Snaffle: the guidance of {id} is over `guidance_budget`, so it is left out. Its rules still apply."
        ));
    }
}

fn holds(turn: &mut Turn, condition: &Condition, methodology: usize) -> bool {
    let observation = turn.observation();
    condition.hooks.admits(|hook| observation.arrives_at(*hook))
        && observation.roles().enumerate().any(|(role, name)| {
            event_fits(&condition.filter, observation, name, turn.state, turn.policy, methodology)
                .is_ok()
                && effects_and_script_hold(turn, condition, methodology, role)
        })
}

fn effects_and_script_hold(
    turn: &mut Turn,
    condition: &Condition,
    methodology: usize,
    role: usize,
) -> bool {
    let observation = turn.observation();
    let filter = &condition.filter;
    let effects: Vec<_> = if condition.per_effect {
        let all = observation.effects().iter().enumerate();
        all.filter(|(_, effect)| effect_fits(filter, effect, observation).is_ok())
            .map(|(index, _)| Some(index))
            .collect()
    } else {
        vec![None]
    };
    let Some(script) = &condition.when else { return !effects.is_empty() };
    let test = |effect| turn.scripts.test(script, &View { role, effect, ..turn.view(methodology) });
    let found = effects.into_iter().find_map(|effect| test(effect).transpose());
    // A guard that is silently off is worse than one that is awake too early.
    if let Some(Err(error)) = &found {
        let id = &turn.policy().methodologies[methodology].id;
        turn.add_notice(format!("The methodology {id} woke because its condition failed: {error}"));
    }
    found.is_some()
}
