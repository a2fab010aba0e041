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
    for effect in &mut call.effects {
        if matches!(effect.kind, EffectKind::Read | EffectKind::Write) {
            effect.stamp = effect.path.as_deref().and_then(|file| around.facts.stamp(file));
        }
    }
    let mut outcome = CallOutcome {
        called_at: pending.map(|pending| pending.at).unwrap_or_default(),
        began: pending.map(|pending| pending.time),
        status: status::of_call(&reply, &call),
        exit_code: reply.exit_code,
        output_size: reply.output.len(),
        hits: found::hits(observer, reply.output, &call),
        listed: found::listed(observer, reply.output, &call),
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
        let exit = if has_status { Exit::Reported } else { Exit::Masked };
        outcome.call.effects.extend(programs(&earlier.call, exit));
        outcome.reports_on = Some(earlier.at);
        if !has_status {
            status = Status::Unknown;
        }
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
        let words: Vec<_> = task.program.iter().chain(&task.operands).take(3).cloned().collect();
        let name = words.join(" ");
        task.check = Some(Check { kind: CheckKind::Test, name, scope: Vec::new(), quiet: false });
    }
}

/// The call's programs, when the status of the last one is known as `last` says.
fn programs(call: &Call, last: Exit) -> Vec<Effect> {
    let mut programs = call.effects.clone();
    programs.retain(|effect| effect.kind == EffectKind::Exec);
    let count = programs.len();
    for (index, program) in programs.iter_mut().enumerate() {
        let takes_last = index + 1 == count || last == Exit::Masked;
        program.exit = if takes_last { last } else { program.exit.min(Exit::Masked) };
        program.alters = None;
    }
    programs
}

/// Works out how the checks ended, and digests the failure if there is one.
fn judge(observer: Observer, outcome: &mut CallOutcome, status: Status, output: &str) {
    let Observer { policy, state, .. } = observer;
    let call = &outcome.call;
    let reading = policy.conventions().read(output);
    let has_checks = call.checks().next().is_some();
    let signals =
        if has_checks { reading.signals(&status::echoed(call)) } else { OutputSignals::default() };
    outcome.checks = status::of_checks(call, status, signals, output);
    if outcome.reports_on.is_some() && policy.hosts.is_still_polled(output) {
        for ended in outcome.checks.iter_mut().filter(|ended| **ended == Status::Passed) {
            *ended = Status::Unknown;
        }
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
        let chains = if has_checks { code::chains(observer, &failure, call) } else { Vec::new() };
        outcome.failure = Some(Failure { is_filtered, chains, ..failure });
    }
    if is_unclear {
        outcome.checks.fill(Status::Unknown);
    }
}
