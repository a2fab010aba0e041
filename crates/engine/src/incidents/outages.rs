//! Services that were out of reach, which a trace offers as the cause of a later failure.

use snaffle_event::text::{distinct, one_line};
use snaffle_event::{Alteration, Edit, EffectKind};
use snaffle_rootcause::{Change, ChangeKind};

use super::Incident;
use crate::evidence::TimelineEntry;
use crate::record::{CallOutcome, DoneEffect, Moment, Status};
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const OUTAGES: Key<Vec<TimelineEntry>> = Key::shared(Row::Outages);

const MAX_OUTAGES: usize = 4;

pub(super) fn all(state: &State) -> &[TimelineEntry] {
    state.get(OUTAGES).as_slice()
}

fn add(turn: &mut Turn, outage: TimelineEntry) {
    let outages = turn.edit(OUTAGES);
    outages.retain(|known| known.change.subject != outage.change.subject);
    push_bounded(outages, outage, MAX_OUTAGES);
}

/// Notes the services that the call has stopped.
pub(super) fn track_stopped(turn: &mut Turn, outcome: &CallOutcome) {
    for done @ DoneEffect { effect, at, .. } in outcome.done_effects() {
        let stops_one = effect.alters == Some(Alteration::Outage) && effect.check.is_none();
        if stops_one && done.has_happened() {
            let change = Change::of_run(effect, Alteration::Outage);
            add(turn, TimelineEntry { at, agent: turn.observation.agent.clone(), change });
        }
    }
}

/// Notes the service that a failure shows to be out of reach.
pub(super) fn track_failure(turn: &mut Turn, incident: &Incident) {
    if !turn.policy.patterns.get(&incident.failure.class).is_some_and(|pattern| pattern.outage) {
        return;
    }
    let symptom = &incident.failure.symptom;
    let hosts = turn.observation().effects().iter().filter_map(|effect| effect.host.as_deref());
    let words = symptom.split(|c: char| !c.is_alphanumeric() && !".-".contains(c));
    let is_port_or_host = |word: &&str| {
        word.parse::<u16>().is_ok_and(|port| port >= 1024) || word.matches('.').count() >= 2
    };
    let named = words.map(|word| word.trim_end_matches('.')).filter(is_port_or_host);
    let symbols = distinct(hosts.chain(named), 4);
    // A slow test is no outage.
    if symbols.is_empty() && !incident.checks.is_empty() {
        return;
    }
    let subject =
        if incident.command.is_empty() { one_line(symptom, 80) } else { incident.command.clone() };
    let change =
        Change { kind: ChangeKind::Outage, subject, edit: Edit { symbols, ..Edit::default() } };
    let at = Moment::start_of(turn.state.position());
    add(turn, TimelineEntry { at, agent: incident.agent.clone(), change });
}

/// Forgets the outages of the hosts that the call has now reached.
pub(super) fn track_reached(turn: &mut Turn, outcome: &CallOutcome) {
    let contacts =
        || outcome.call.effects.iter().filter(|effect| effect.kind == EffectKind::Network);
    let is_over = |outage: &TimelineEntry| {
        let mut hosts = contacts().filter_map(|effect| effect.host.as_ref());
        hosts.any(|host| outage.change.edit.symbols.contains(host))
            || outage.change.subject == outcome.call.summary()
    };
    let has_connected = outcome.status == Status::Passed && contacts().next().is_some();
    if has_connected && all(turn.state).iter().any(is_over) {
        turn.edit(OUTAGES).retain(|outage| !is_over(outage));
    }
}
