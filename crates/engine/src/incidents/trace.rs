//! Levels 3 and 4: what the session's record says about a failure.

use snaffle_event::text::one_line;
use snaffle_event::{Check, CheckKind, FileKind, path};
use snaffle_rootcause::{
    Candidate, Change, ChangeKind, FailureContext, Trace, TraceContext, Trigger,
};

use super::{Incident, outages};
use crate::evidence::{self, TimelineEntry};
use crate::record::{Moment, Status};
use crate::store::State;
use crate::turn::Turn;

/// Traces the incident, and notes on it what the record shows of the agent's part.
pub(super) fn trace(turn: &Turn, incident: &mut Incident) -> Trace {
    let state = turn.state();
    let root = &turn.observation.root;
    let last_pass = evidence::last_pass(state, &incident.checks);
    let since_pass = || evidence::timeline(state).since(last_pass);
    // What was changed once the failure was there did not bring it about.
    let earlier: Vec<_> =
        since_pass().filter(|entry| entry.at.call() < incident.opened_at).collect();

    let pattern = turn.policy.patterns.get(&incident.failure.class);
    let file_kinds = turn.policy.file_kinds();
    let scene = FailureContext { failure: &incident.failure, pattern, root, file_kinds };
    let candidates = candidates(state, incident, &earlier, last_pass);
    // A change that is no longer listed may be the guilty one.
    let has_changes = !earlier.is_empty() || evidence::timeline(state).unlisted_until > last_pass;
    let trigger = match Trigger::find(&scene, &candidates, last_pass.is_some()) {
        _ if incident.predates && !earlier.is_empty() => Trigger::WithoutChanges,
        Trigger::BeforeAnyChange | Trigger::NothingSincePass if has_changes => Trigger::Unknown,
        trigger => trigger,
    };
    let context = TraceContext {
        command: (!incident.command.is_empty()).then(|| incident.command.clone()),
        task: state.latest_task().map(|task| one_line(task, 80)),
        phase: state.task_state().stage.as_ref().map(|stage| stage.phase.clone()),
    };
    let trace = Trace::new(&scene, context, trigger);

    incident.predates |= trace.trigger == Trigger::BeforeAnyChange;
    let same_check_passed = last_pass.is_some_and(|pass| {
        evidence::runs_since(state, pass.call())
            .any(|run| run.at == pass && incident.checks.contains(&run.check))
    });
    let mut kinds = earlier.iter().map(|entry| entry.change.kind);
    let only_edits = kinds.all(|kind| matches!(kind, ChangeKind::Edit | ChangeKind::Delete));
    incident.caused |= same_check_passed && !incident.predates && !earlier.is_empty() && only_edits;
    incident.passed_at = last_pass.unwrap_or_default().call();
    let own = since_pass()
        .rfind(|entry| entry.agent == incident.agent && entry.change.kind == ChangeKind::Edit);
    incident.expected |= own.is_some_and(|latest| shows_fault(&latest.change, incident, turn));
    trace
}

/// What may have brought the failure about: the `earlier` changes, and the outages since `last_pass`.
fn candidates<'a>(
    state: &'a State,
    incident: &Incident,
    earlier: &[&'a TimelineEntry],
    last_pass: Option<Moment>,
) -> Vec<Candidate<'a>> {
    let outages = outages::all(state).iter();
    let outages = outages
        .filter(|outage| Some(outage.at) > last_pass && outage.change.subject != incident.command);
    let first_change =
        earlier.iter().copied().chain(outages.clone()).map(|entry| entry.at.call()).min();
    let latest_green = first_change.and_then(|first| {
        let runs = evidence::runs_since(state, first);
        let passes =
            runs.filter(|run| run.status == Status::Passed && run.check.kind == CheckKind::Test);
        passes.map(|run| run.at).max()
    });
    let is_about_code = !incident.checks.is_empty() || !incident.failure.files.is_empty();
    let changes = if is_about_code { earlier } else { &[] };
    let entries = changes.iter().copied().chain(outages);
    let candidate = |TimelineEntry { change, at, .. }: &'a _| Candidate {
        change,
        passed_since: latest_green > Some(*at),
    };
    entries.map(candidate).collect()
}

/// Whether the agent's `latest` change wrote a test or script that is meant to fail.
fn shows_fault(latest: &Change, incident: &Incident, turn: &Turn) -> bool {
    let file = latest.subject.as_str();
    let is_named = |check: &Check| {
        let mut names = check.scope.iter().chain([&check.name]);
        names.any(|name| path::ends_with(file, name.split("::").next().unwrap_or(name)))
    };
    let failure = &incident.failure;
    let relative = path::display(&turn.observation.root, file);
    let is_test = turn.policy.file_kinds().of(relative) == FileKind::Test;
    let ran = failure.points_at(file) || incident.checks.iter().any(is_named);
    // Some languages keep tests beside the code.
    let wrote_the_test = latest.edit.within.iter().any(|name| failure.tests.contains(name));
    (is_test && (ran || failure.files.is_empty()))
        || (ran && turn.state.has_created(file))
        || wrote_the_test
}
