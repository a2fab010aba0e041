//! Levels 3 and 4: what the session's record says about a failure.

use snaffle_event::text::{distinct, one_line};
use snaffle_event::{Check, CheckKind, Edit, EffectKind, FileKind, path};
use snaffle_rootcause::{Candidate, Change, ChangeKind, Context, Scene, Trace, Trigger};

use crate::evidence::TimelineEntry;
use crate::state::Incident;
use crate::{CallOutcome, State, Status, Turn};

/// Traces the incident, and notes on it what the record shows of the agent's part.
pub(super) fn trace(turn: &Turn, incident: &mut Incident) -> Trace {
    let (state, root): (&State, _) = (turn.state, &turn.observation.root);
    let history = crate::evidence::timeline(state);
    let last_pass = crate::evidence::last_pass(state, &incident.checks);
    let since_pass = || history.since(last_pass);
    // What was changed once the failure was there did not bring it about.
    let earlier: Vec<_> =
        since_pass().filter(|recorded| recorded.at.call() < incident.opened_at).collect();
    let is_about_code = !incident.checks.is_empty() || !incident.failure.files.is_empty();
    let outages =
        state.get(super::super::super::state::HISTORY).outages.iter().filter(|outage| {
            Some(outage.at) > last_pass && outage.change.subject != incident.command
        });
    let first_change =
        earlier.iter().copied().chain(outages.clone()).map(|recorded| recorded.at.call()).min();
    let latest_green = first_change.and_then(|first| {
        let runs = crate::evidence::runs_since(state, first);
        runs.filter(|run| run.status == Status::Passed && run.check.kind == CheckKind::Test)
            .map(|run| run.at)
            .max()
    });
    // A change that is no longer listed may be the guilty one.
    let has_changes = !earlier.is_empty() || history.unlisted_until > last_pass;
    let candidates: Vec<_> = (earlier.iter().copied().filter(|_| is_about_code).chain(outages))
        .map(|recorded| Candidate {
            change: &recorded.change,
            passed_since: latest_green > Some(recorded.at),
        })
        .collect();
    let pattern = turn.policy.patterns.get(&incident.failure.class);
    let scene = Scene { failure: &incident.failure, pattern, root };
    let trigger = match Trigger::find(&scene, &candidates, last_pass.is_some()) {
        _ if incident.predates && !earlier.is_empty() => Trigger::WithoutChanges,
        Trigger::BeforeAnyChange | Trigger::NothingSincePass if has_changes => Trigger::Unknown,
        trigger => trigger,
    };

    let command = Some(incident.command.clone()).filter(|command| !command.is_empty());
    let context = Context {
        command,
        task: state.latest_task().map(|task| one_line(task, 80)),
        phase: state.task_state().stage.as_ref().map(|stage| stage.phase.clone()),
    };
    let trace = Trace::new(&scene, context, trigger);

    incident.predates |= trace.trigger == Trigger::BeforeAnyChange;
    let is_edit = |recorded: &TimelineEntry| {
        matches!(recorded.change.kind, ChangeKind::Edit | ChangeKind::Delete)
    };
    let passed_as_it_is = last_pass.is_some_and(|pass| {
        let mut runs = crate::evidence::runs_since(state, pass.call());
        runs.any(|run| run.at == pass && incident.checks.contains(&run.check))
    });
    incident.caused |= passed_as_it_is
        && !incident.predates
        && !earlier.is_empty()
        && earlier.iter().all(|recorded| is_edit(recorded));
    incident.passed_at = last_pass.map_or(0, |at| at.call());
    let own = since_pass().rfind(|recorded| {
        recorded.agent == incident.agent && recorded.change.kind == ChangeKind::Edit
    });
    incident.expected |=
        own.is_some_and(|latest| shows_fault(&latest.change, incident, state, root));
    trace
}

/// Whether the agent's `latest` change wrote a test or script that is meant to fail.
fn shows_fault(latest: &Change, incident: &Incident, state: &State, root: &str) -> bool {
    let file = latest.subject.as_str();
    let is_named = |check: &Check| {
        let mut names = check.scope.iter().chain([&check.name]);
        names.any(|name| path::ends_with(file, name.split("::").next().unwrap_or(name)))
    };
    let failure = &incident.failure;
    let is_test = FileKind::of(path::display(root, file)) == FileKind::Test;
    let ran = failure.points_at(file) || incident.checks.iter().any(is_named);
    // Some languages keep tests beside the code.
    let wrote_the_test = latest.edit.within.iter().any(|name| failure.tests.contains(name));
    (is_test && (ran || failure.files.is_empty()))
        || (ran && state.has_created(file))
        || wrote_the_test
}

/// Remembers that a service was out of reach.
pub(super) fn note_outage(turn: &mut Turn, incident: &Incident) {
    if !turn.policy.patterns.get(&incident.failure.class).is_some_and(|pattern| pattern.outage) {
        return;
    }
    let symptom = &incident.failure.symptom;
    let hosts = turn.observation().effects().iter().filter_map(|effect| effect.host.as_deref());
    let words = symptom.split(|c: char| !c.is_alphanumeric() && !".-".contains(c));
    let places = words.map(|word| word.trim_end_matches('.')).filter(|word| {
        word.parse::<u16>().is_ok_and(|port| port >= 1024) || word.matches('.').count() >= 2
    });
    let symbols = distinct(hosts.chain(places), 4);
    // A slow test is no outage.
    if symbols.is_empty() && !incident.checks.is_empty() {
        return;
    }
    let subject =
        if incident.command.is_empty() { one_line(symptom, 80) } else { incident.command.clone() };
    let change =
        Change { kind: ChangeKind::Outage, subject, edit: Edit { symbols, ..Edit::default() } };
    let outage = TimelineEntry {
        at: crate::record::Moment::start_of(turn.state.position()),
        agent: incident.agent.clone(),
        change,
    };
    turn.state_mut().edit(crate::state::HISTORY).add_outage(outage);
}

/// Forgets the outages of the hosts that a call has now reached.
pub(super) fn end_outages(turn: &mut Turn, outcome: &CallOutcome) {
    let contacts =
        || outcome.call.effects.iter().filter(|effect| effect.kind == EffectKind::Network);
    let is_over = |outage: &TimelineEntry| {
        let mut hosts = contacts().filter_map(|effect| effect.host.as_ref());
        hosts.any(|host| outage.change.edit.symbols.contains(host))
            || outage.change.subject == outcome.call.summary()
    };
    if outcome.status == Status::Passed
        && contacts().next().is_some()
        && turn.state.get(crate::state::HISTORY).outages.iter().any(is_over)
    {
        turn.state_mut().edit(crate::state::HISTORY).outages.retain(|outage| !is_over(outage));
    }
}
