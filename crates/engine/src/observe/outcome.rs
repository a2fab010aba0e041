//! Observes a tool's result: did it fail, did its checks pass, what did it find.

use snaffle_event::text::clip;
use snaffle_event::{Check, CheckKind, Effect, EffectKind, Exit, Output};
use snaffle_policy::Policy;
use snaffle_rootcause::{Failure, OutputSignals};

use super::{Observer, ToolReply, code, found, redaction, status};
use crate::calls::Pending;
use crate::record::{Call, CallOutcome, Status};
use crate::{calls, evidence};

const MAX_OUTPUT_BYTES: usize = 4 << 10;

pub(super) fn observe(
    observer: Observer,
    reply: ToolReply,
    pending: Option<&Pending>,
) -> CallOutcome {
    let Observer { policy, state, around, .. } = observer;
    let mut call = pending.map(|pending| pending.call.clone()).unwrap_or_default();
    if pending.is_some_and(|pending| pending.returned) {
        // This is the end of a background call, so its status is now that of the work itself.
        call.effects = programs(&call, Exit::Reported);
    }
    let on_files = call
        .effects
        .iter_mut()
        .filter(|effect| matches!(effect.kind, EffectKind::Read | EffectKind::Write));
    for effect in on_files {
        effect.stamp = effect.path.as_deref().and_then(|file| around.facts.stamp(file));
    }
    let mut outcome = CallOutcome {
        called_at: pending.map(|pending| pending.at).unwrap_or_default(),
        began: pending.map(|pending| pending.time),
        status: status::of_call(&reply, &call),
        exit_code: reply.exit_code,
        output_size: reply.output.len(),
        hits: found::hits(reply.output, &call, &around.workspace.cwd, policy.file_kinds()),
        listed: found::listed(reply.output, &call, around, policy.file_kinds()),
        secrets: policy.secrets.kinds(reply.output),
        outline: code::as_read(&call, reply.output, &policy.secrets),
        call,
        ..CallOutcome::default()
    };

    let mut status = outcome.status;
    let polls = policy.catalog.tool(&outcome.call.tool).is_some_and(|tool| tool.polls);
    if let Some(earlier) = calls::reported_by(state, &outcome.call, polls) {
        // The output is that of the earlier call's checks, and only it, or a poll's exit status, says how they are doing.
        let has_status = polls && reply.exit_code.is_some();
        outcome.call.effects.extend(programs(
            &earlier.call,
            if has_status { Exit::Reported } else { Exit::Masked },
        ));
        (outcome.reports_on, status) =
            (Some(earlier.at), if has_status { status } else { Status::Unknown });
    }
    recognise_task(&mut outcome.call, reply.output, policy);
    let has_checks = outcome.call.checks().next().is_some();
    let shows_files = outcome.call.effects.iter().any(|effect| {
        matches!(effect.kind, EffectKind::Read | EffectKind::Search)
            && effect.path.is_some()
            && effect.output != Output::Hidden
    });
    if !shows_files || has_checks || status == Status::Failed {
        let credentials = redaction::credentials_shown(&outcome, policy, around.workspace);
        let output =
            redaction::redact_output(reply.output, &outcome.call, &credentials, policy, around);
        if credentials.is_empty() {
            outcome.output = clip(&output, MAX_OUTPUT_BYTES).into_owned();
        }
        if has_checks || status == Status::Failed {
            judge(observer, &mut outcome, status, &output);
        }
    }
    outcome
}

/// A task whose name says nothing is a test run if its output has a test runner's summary.
fn recognise_task(call: &mut Call, output: &str, policy: &Policy) {
    let is_task = |effect: &&mut Effect| {
        let may_run_one =
            effect.kind == EffectKind::Exec && !effect.understood && effect.alters.is_none();
        may_run_one && effect.program.as_deref().is_some_and(|name| policy.catalog.runs_tasks(name))
    };
    if call.checks().next().is_none()
        && let Some(task) = call.effects.iter_mut().rfind(is_task)
        && policy.conventions().read(output).ran_tests()
    {
        let name = task
            .program
            .iter()
            .chain(&task.operands)
            .take(3)
            .cloned()
            .collect::<Vec<_>>()
            .join(" ");
        task.check = Some(Check { kind: CheckKind::Test, name, scope: Vec::new(), quiet: false });
    }
}

/// The call's programs, when the status of the last one is known as `last` says.
fn programs(call: &Call, last: Exit) -> Vec<Effect> {
    let programs = call.effects.iter().filter(|effect| effect.kind == EffectKind::Exec);
    let masked = |effect: &Effect| Effect {
        exit: effect.exit.min(Exit::Masked),
        alters: None,
        ..effect.clone()
    };
    let mut programs: Vec<_> = programs.map(masked).collect();
    let final_one = programs.len().saturating_sub(1);
    for (at, effect) in programs.iter_mut().enumerate() {
        if at == final_one || last == Exit::Masked {
            effect.exit = last;
        }
    }
    programs
}

/// Works out how the checks ended, and digests the failure if there is one.
fn judge(observer: Observer, outcome: &mut CallOutcome, status: Status, output: &str) {
    let Observer { policy, state, around, .. } = observer;
    let call = &outcome.call;
    let reading = policy.conventions().read(output);
    let signals = call
        .checks()
        .next()
        .map_or(OutputSignals::default(), |_| reading.signals(&status::echoed(call)));
    outcome.checks = status::of_checks(call, status, signals, output);
    if outcome.reports_on.is_some() && policy.hosts.is_still_polled(output) {
        outcome
            .checks
            .iter_mut()
            .filter(|ended| **ended == Status::Passed)
            .for_each(|ended| *ended = Status::Unknown);
    }
    let aside = status::without_changes(call, evidence::timeline(state).stashed);
    outcome.without_changes = aside.contains(&true);
    // Runs with and without the changes share one output, which cannot be told apart.
    let mut is_unclear = outcome.without_changes && aside.contains(&false);
    if (status == Status::Failed && !signals.empty) || outcome.checks.contains(&Status::Failed) {
        let failure = reading.failure(outcome.exit_code, &policy.patterns);
        let at_launch =
            policy.patterns.get(&failure.class).is_some_and(|pattern| pattern.at_launch);
        is_unclear |= at_launch && failure.location.is_none() && !signals.failed && !signals.errors;
        let is_filtered = call.checks().any(|(_, effect, _)| effect.output != Output::Whole);
        let leads = |_| code::leads(&failure, call, state, around, policy.file_kinds());
        let chains = call.checks().next().map(leads);
        outcome.failure =
            Some(Failure { is_filtered, chains: chains.unwrap_or_default(), ..failure });
    }
    if is_unclear {
        outcome.checks.fill(Status::Unknown);
    }
}
