//! Tells how a call and each of its checks ended, from exit status and output together.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use snaffle_event::{Alteration, Check, CheckKind, Effect, EffectKind, Exit, Output};
use snaffle_rootcause::OutputSignals;

use super::ToolReply;
use crate::record::{Call, Status};

pub(super) fn of_call(reply: &ToolReply, call: &Call) -> Status {
    let last = call.effects.iter().rfind(|effect| effect.kind == EffectKind::Exec);
    let found_nothing = || {
        let mut reported = call.effects.iter().filter(|effect| effect.exit == Exit::Reported);
        let only_probes_can_fail = reported.clone().any(|effect| effect.probe)
            && reported.all(|effect| effect.kind != EffectKind::Exec || effect.understood);
        let ends_in_probe =
            last.is_some_and(|effect| effect.probe) && call.checks().next().is_none();
        only_probes_can_fail || (ends_in_probe && reply.output.len() < 16)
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
    let exits = || call.checks().map(|(_, effect, _)| effect.exit);
    let masked_failed = exits().zip(&checks).any(|pair| pair == (Exit::Masked, &Status::Failed));
    for (exit, ended) in exits().zip(&mut checks) {
        if masked_failed && exit == Exit::Reported && status == Status::Passed {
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
    let has_built_all = signals.built && check.scope.is_empty();
    let passes_in_silence = check.quiet && effect.output <= Output::Trimmed;
    let could_fail =
        |effect: &Effect| effect.kind == EffectKind::Exec && (!effect.understood || effect.probe);
    match (effect.exit, call) {
        (Exit::Background, _) => Status::Unknown,
        // A run that selected no test shows nothing either way, although a whole project without tests has been built.
        _ if signals.empty && check.kind == CheckKind::Test && !has_built_all => Status::Unknown,
        (Exit::Reported, Status::Passed) if signals.failed && (signals.errors || is_script) => {
            Status::Failed
        }
        (Exit::Reported, Status::Passed) => Status::Passed,
        (Exit::Reported, Status::Failed) if !later.iter().any(could_fail) => Status::Failed,
        _ if shows_failure => Status::Failed,
        _ if shows_pass => Status::Passed,
        (_, Status::Passed) if passes_in_silence && !complains(output) => Status::Passed,
        _ => Status::Unknown,
    }
}

fn complains(output: &str) -> bool {
    let lower = output.to_ascii_lowercase();
    ["error", "not found", "cannot", "no such"].iter().any(|word| lower.contains(word))
}

/// The lines that the command prints whatever its checks do.
pub(super) fn echoed(call: &Call) -> Vec<String> {
    let is_echo = |effect: &&Effect| matches!(effect.program.as_deref(), Some("echo" | "printf"));
    let echoes = call.effects.iter().filter(is_echo);
    echoes.map(|effect| effect.operands.join(" ").trim_end_matches("\\n").to_owned()).collect()
}
