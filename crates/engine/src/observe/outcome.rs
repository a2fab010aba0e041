//! Observes a tool's result: did it fail, did its checks pass, what did it find.

use snaffle_event::text::{clip, distinct};
use snaffle_event::{Check, CheckKind, Effect, EffectKind, Exit, FileKind, Output, path};
use snaffle_policy::Policy;
use snaffle_rootcause::{Failure, Signs};

use super::{Surroundings, split_line};
use crate::secrets::{self, Scope};
use crate::state::Pending;
use crate::{Call, Outcome, Status};

const MAX_OUTPUT_BYTES: usize = 4 << 10;
const MAX_HITS: usize = 64;
/// The most files of one call whose contents are fingerprinted.
const MAX_STAMPS: usize = 32;

pub(super) struct Reply<'a> {
    pub(super) output: &'a str,
    pub(super) ok: Option<bool>,
    pub(super) exit_code: Option<i64>,
}

pub(super) fn observe(
    reply: Reply,
    pending: Option<&Pending>,
    policy: &Policy,
    around: Surroundings,
) -> Outcome {
    let mut call = pending.map(|pending| pending.call.clone()).unwrap_or_default();
    if pending.is_some_and(|pending| pending.launched) {
        // This is the end of a background call, so its status is now that of the work itself.
        call.effects.retain(|effect| effect.kind == EffectKind::Exec);
        call.effects.iter_mut().for_each(|effect| effect.exit = effect.exit.min(Exit::Masked));
        call.effects.iter_mut().last().into_iter().for_each(|effect| effect.exit = Exit::Reported);
    }
    let on_files = call
        .effects
        .iter_mut()
        .filter(|effect| matches!(effect.kind, EffectKind::Read | EffectKind::Write));
    for effect in on_files.take(MAX_STAMPS) {
        effect.stamp = effect.path.as_deref().and_then(|file| around.facts.stamp(file));
    }

    let status = status(&reply, &call);
    let has_checks = call.checks().next().is_some();
    let shows_files = call.effects.iter().any(|effect| {
        matches!(effect.kind, EffectKind::Read | EffectKind::Search)
            && effect.path.is_some()
            && effect.output != Output::Hidden
    });
    let keeps_output = !shows_files || has_checks || status == Status::Failed;
    let output =
        if keeps_output { secrets::redact(reply.output, Scope::Likely) } else { "".into() };

    let signs = if has_checks { Signs::read(&output, &echoed(&call)) } else { Signs::default() };
    let judge = |(at, effect, check)| {
        check_status(check, effect, &call.effects[at + 1..], status, signs, &output)
    };
    let mut checks: Vec<_> = call.checks().map(judge).collect();
    // When one check's own status says that it passed, signs of failure belong to a masked one.
    let masked_failed = call
        .checks()
        .zip(&checks)
        .any(|((_, effect, _), ended)| effect.exit == Exit::Masked && *ended == Status::Failed);
    for ((_, effect, _), ended) in call.checks().zip(&mut checks) {
        if masked_failed && effect.exit == Exit::Reported && status == Status::Passed {
            *ended = Status::Passed;
        }
    }
    let failed = status == Status::Failed || checks.contains(&Status::Failed);
    let failure = failed.then(|| Failure::examine(&output, &policy.patterns));
    let never_ran = |failure: &Failure| {
        failure.location.is_none()
            && policy.patterns.get(&failure.class).is_some_and(|pattern| pattern.at_launch)
    };
    if !signs.failed && !signs.errors && failure.as_ref().is_some_and(never_ran) {
        checks.fill(Status::Unknown);
    }
    Outcome {
        called_at: pending.map_or(0, |pending| pending.at),
        status,
        exit_code: reply.exit_code,
        output: clip(&output, MAX_OUTPUT_BYTES).into_owned(),
        output_size: reply.output.len(),
        checks,
        failure,
        hits: hits(reply.output, &call, &around.site.cwd),
        listed: listed(reply.output, &call, around),
        secrets: secrets::kinds(reply.output),
        call,
    }
}

fn status(reply: &Reply, call: &Call) -> Status {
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

/// How one check ended, given the call's status and the effects that come `later` in the call.
fn check_status(
    check: &Check,
    effect: &Effect,
    later: &[Effect],
    call: Status,
    signs: Signs,
    output: &str,
) -> Status {
    let is_script = matches!(check.kind, CheckKind::Run | CheckKind::Snippet);
    let shows_pass = signs.passed || (signs.built && check.kind != CheckKind::Test);
    let shows_failure = signs.failed || (signs.errors && !shows_pass);
    let could_fail =
        |effect: &Effect| effect.kind == EffectKind::Exec && (!effect.understood || effect.probe);
    match (effect.exit, call) {
        (Exit::Background, _) => Status::Unknown,
        (Exit::Reported, Status::Passed) if signs.failed && (signs.errors || is_script) => {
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
fn echoed(call: &Call) -> Vec<String> {
    let echoes = call
        .effects
        .iter()
        .filter(|effect| matches!(effect.program.as_deref(), Some("echo" | "printf")));
    echoes.map(|effect| effect.operands.join(" ").trim_end_matches("\\n").to_owned()).collect()
}

/// The files that a search's output names: `path:line:text`, `path`, or a diff's `+++ b/path`.
fn hits(output: &str, call: &Call, cwd: &str) -> Vec<String> {
    let Some(search) = call
        .effects
        .iter()
        .position(|effect| effect.kind == EffectKind::Search && effect.output != Output::Hidden)
    else {
        return Vec::new();
    };
    let run = call.effects[..search].iter().rfind(|effect| effect.kind == EffectKind::Exec);
    let base = run.and_then(|run| run.path.as_deref()).unwrap_or(cwd);
    let names = output.lines().take(MAX_HITS * 64).filter_map(|line| {
        let line = line.strip_prefix("+++ b/").unwrap_or(line);
        let (file, _) = split_line(line);
        let file = if path::is_absolute(file) && !file.starts_with('/') {
            file
        } else {
            file.split(':').next()?
        };
        let is_path = file.chars().all(|c| c.is_alphanumeric() || "/\\:._-@+[]~ ".contains(c))
            && !file.starts_with([' ', '-', '+']);
        (is_path && FileKind::of(path::name(file)) != FileKind::Other).then_some(file)
    });
    distinct(names, MAX_HITS).iter().map(|file| path::resolve(base, file)).collect()
}

/// The files in a plain listing of one folder, or in a list of paths.
fn listed(output: &str, call: &Call, around: Surroundings) -> Vec<String> {
    let mut looks = call.effects.iter().filter(|effect| effect.kind != EffectKind::Exec);
    let (Some(list), None) =
        (looks.next().filter(|effect| effect.kind == EffectKind::List), looks.next())
    else {
        return Vec::new();
    };
    let Some(folder) = list.path.as_deref().filter(|folder| around.facts.exists(folder).is_none())
    else {
        return Vec::new();
    };
    let base = call.effects.first().and_then(|first| first.path.as_deref()).unwrap_or(folder);
    let is_one_folder =
        !list.recursive && list.file == FileKind::Other && !path::has_wildcard(folder);
    let names = output.lines().take(MAX_HITS * 4).filter_map(|line| line.split_whitespace().last());
    let files =
        names.filter(|name| FileKind::of(path::name(name)) != FileKind::Other).filter_map(|name| {
            match name.contains('/') {
                true => Some(path::resolve(base, name)),
                false => is_one_folder.then(|| path::resolve(folder, name)),
            }
        });
    files.take(MAX_HITS).collect()
}
