//! Tells how a call and each of its checks ended, from exit status and output together.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use snaffle_event::{Alteration, Check, CheckKind, Effect, EffectKind, Exit, Output};
use snaffle_rootcause::OutputSignals;

use super::ToolReply;
use crate::record::{Call, Status};

pub(super) fn of_call(reply: &ToolReply, call: &Call) -> Status {
    let last = call.effects.iter().rfind(|effect| effect.kind == EffectKind::Exec);
    let found_nothing = || {
        let only_probes_can_fail =
            call.effects.iter().any(|effect| effect.probe && effect.exit == Exit::Reported)
                && call.effects.iter().all(|effect| {
                    effect.kind != EffectKind::Exec
                        || effect.understood
                        || effect.exit != Exit::Reported
                });
        only_probes_can_fail
            || (last.is_some_and(|effect| effect.probe)
                && call.checks().next().is_none()
                && reply.output.len() < 16)
    };
    match (reply.exit_code, reply.ok) {
        (Some(1), _) if found_nothing() => Status::Passed,
        (Some(0), Some(false)) => Status::Failed,
        (Some(0), _) | (None, Some(true)) => Status::Passed,
        (Some(_), _) | (None, Some(false)) => Status::Failed,
        (None, None) => Status::Unknown,
    }
}

/// How each of the call's checks ended.
pub(super) fn of_checks(
    call: &Call,
    status: Status,
    signals: OutputSignals,
    output: &str,
) -> Vec<Status> {
    let judge = |(at, effect, check): (usize, _, _)| {
        let later = call.effects.get(at + 1..).unwrap_or_default();
        check_status(check, effect, later, status, signals, output)
    };
    let mut checks: Vec<_> = call.checks().map(judge).collect();
    // When one check's own status says that it passed, signals of failure belong to a masked one.
    let masked_failed = call
        .checks()
        .zip(&checks)
        .any(|((_, effect, _), ended)| effect.exit == Exit::Masked && *ended == Status::Failed);
    for ((_, effect, _), ended) in call.checks().zip(&mut checks) {
        if masked_failed && effect.exit == Exit::Reported && status == Status::Passed {
            *ended = Status::Passed;
        }
    }
    checks
}

/// For each check, whether it runs with the agent's work put aside. `stashed` says that the work is so at the start.
pub(super) fn without_changes(call: &Call, stashed: bool) -> Vec<bool> {
    let alterations =
        |effects: &[Effect]| effects.iter().filter_map(|effect| effect.alters).collect::<Vec<_>>();
    let is_aside = |(at, _, _): (usize, _, _)| {
        let (before, after) = call.effects.split_at_checked(at).unwrap_or_default();
        let (before, after) = (alterations(before), alterations(after));
        let stash =
            before.iter().rfind(|alters| matches!(alters, Alteration::Stash | Alteration::Unstash));
        let is_visit =
            before.contains(&Alteration::Checkout) && after.contains(&Alteration::Checkout);
        is_visit || stash.map_or(stashed, |alters| *alters == Alteration::Stash)
    };
    call.checks().map(is_aside).collect()
}

/// How one check ended, given the call's status and the effects that come `later` in the call.
fn check_status(
    check: &Check,
    effect: &Effect,
    later: &[Effect],
    call: Status,
    signals: OutputSignals,
    output: &str,
) -> Status {
    let is_script = matches!(check.kind, CheckKind::Run | CheckKind::Snippet);
    let shows_pass = signals.passed || (signals.built && check.kind != CheckKind::Test);
    let shows_failure = signals.failed || (signals.errors && !shows_pass);
    let could_fail =
        |effect: &Effect| effect.kind == EffectKind::Exec && (!effect.understood || effect.probe);
    match (effect.exit, call) {
        (Exit::Background, _) => Status::Unknown,
        // A run that selected no test shows nothing either way, although a whole project without tests has been built.
        _ if signals.empty
            && check.kind == CheckKind::Test
            && !(signals.built && check.scope.is_empty()) =>
        {
            Status::Unknown
        }
        (Exit::Reported, Status::Passed) if signals.failed && (signals.errors || is_script) => {
            Status::Failed
        }
        (Exit::Reported, Status::Passed) => Status::Passed,
        (Exit::Reported, Status::Failed) if !later.iter().any(could_fail) => Status::Failed,
        _ if shows_failure => Status::Failed,
        _ if shows_pass => Status::Passed,
        (_, Status::Passed)
            if check.quiet && effect.output <= Output::Trimmed && !complains(output) =>
        {
            Status::Passed
        }
        _ => Status::Unknown,
    }
}

fn complains(output: &str) -> bool {
    let lower = output.to_ascii_lowercase();
    ["error", "not found", "cannot", "no such"].iter().any(|word| lower.contains(word))
}

/// The lines that the command prints whatever its checks do.
pub(super) fn echoed(call: &Call) -> Vec<String> {
    let echoes = call
        .effects
        .iter()
        .filter(|effect| matches!(effect.program.as_deref(), Some("echo" | "printf")));
    echoes.map(|effect| effect.operands.join(" ").trim_end_matches("\\n").to_owned()).collect()
}
