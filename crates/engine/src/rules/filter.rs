//! Holds a `match` against an event. Each check gives the first key that does not fit.

use fast_glob::glob_match;
use serde_json::Value;
use snaffle_event::{Effect, EffectKind, Place, glob, path, tool_names};
use snaffle_policy::{Filter, Policy, Situation};

use super::situation::holds;
use crate::patterns::{host_matches, is_program};
use crate::record::{Observation, Observed};
use crate::store::State;
use crate::task;

/// `Err` names the key that rules the event or effect out.
pub(super) type Fit = Result<(), &'static str>;

fn key(name: &'static str, fits: bool) -> Fit {
    if fits { Ok(()) } else { Err(name) }
}

pub(super) fn event_fits(
    filter: &Filter,
    observation: &Observation,
    role: Option<&str>,
    state: &State,
    policy: &Policy,
    methodology: usize,
) -> Fit {
    let tool = observation.call().map(|call| call.tool.as_str());
    let is_tool = |pattern: &String| tool.is_some_and(|tool| glob_match(pattern, tool));
    let is_role = |wanted: &String| role == Some(wanted);
    key("profile", filter.profile.admits(|wanted| *wanted == policy.profile))?;
    // Any server could name a tool `Read`, so only the full name exempts one.
    let names = || tool.into_iter().flat_map(tool_names);
    let is_named = |pattern: &String| names().any(|name| glob_match(pattern, name));
    key("tool", filter.tool.admits(is_named))?;
    key("except_tool", !filter.except_tool.iter().any(is_tool))?;
    key("role", filter.role.admits(is_role))?;
    key("except_role", !filter.except_role.iter().any(is_role))?;
    key("phase", filter.phase.admits(|phase| task::is_in_phase(state, phase, observation)))?;
    let is_so = |situation: &Situation| holds(*situation, observation, state, policy, methodology);
    key("while", filter.situation.iter().all(is_so))?;
    let outcome = observation.outcome();
    let has_failed = outcome.is_some_and(|outcome| outcome.failure.is_some());
    let has_secrets = outcome.is_some_and(|outcome| !outcome.secrets.is_empty());
    let is_over = |size| outcome.is_some_and(|outcome| outcome.output_size > size);
    key("failed", filter.failed.is_none_or(|wanted| wanted == has_failed))?;
    key("secrets", filter.secrets.is_none_or(|wanted| wanted == has_secrets))?;
    key("output_over", filter.output_over.is_none_or(is_over))?;
    let has_text = |text: &String| match &observation.what {
        Observed::ToolCall(call) => holds_text(&call.input, text),
        Observed::Custom { name, payload } => name.contains(text) || holds_text(payload, text),
        _ => observation.text().contains(text),
    };
    key("contains", filter.contains.admits(has_text))
}

fn holds_text(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds_text(item, text)),
        // A shell call's other arguments only describe it.
        Value::Object(fields) => match fields.get("command") {
            Some(command) => holds_text(command, text),
            None => fields.values().any(|field| holds_text(field, text)),
        },
        _ => false,
    }
}

/// The keys in the order in which [`effect_fits`] tries them.
pub(super) const EFFECT_KEYS: [&str; 14] = [
    "effect", "except_program", "program", "is", "not", "flag", "except_flag", "place", "file",
    "mode", "host", "except_host", "path", "except_path",
];

pub(super) fn effect_fits(filter: &Filter, effect: &Effect, observation: &Observation) -> Fit {
    let has_flag = |flag: &String| effect.flags.contains(flag);
    let is_host =
        |pattern: &String| effect.host.as_deref().is_some_and(|host| host_matches(pattern, host));
    let matches = |pattern: &String, file: &String| observation.path_matches(pattern, file, effect);
    // An `exec`'s path is only its working directory, which a rule means only if it says `exec`.
    let means_path = effect.kind != EffectKind::Exec || !filter.effect.is_empty();
    let own = if means_path { effect.path.as_ref() } else { None };
    let is_path =
        |pattern: &String| own.into_iter().chain(&effect.script).any(|file| matches(pattern, file));
    key("effect", filter.effect.admits(|kind| *kind == effect.kind))?;
    key("except_program", !filter.except_program.iter().any(|name| is_program(name, effect)))?;
    key("program", filter.program.admits(|name| is_program(name, effect)))?;
    key("is", filter.is.iter().all(|wanted| effect.is(*wanted)))?;
    key("not", !filter.not.iter().any(|unwanted| effect.is(*unwanted)))?;
    key("flag", filter.flag.admits(has_flag))?;
    key("except_flag", !filter.except_flag.iter().any(has_flag))?;
    key("place", filter.place.admits(|place| *place == effect.place))?;
    key("file", filter.file.admits(|file| *file == effect.file))?;
    key("mode", filter.mode.admits(|mode| Some(*mode) == effect.mode))?;
    key("host", filter.host.admits(is_host))?;
    key("except_host", !filter.except_host.iter().any(is_host))?;
    let is_covered = |file: &String| {
        let fits = |pattern| matches(pattern, file);
        filter.path.iter().any(fits) && !filter.except_path.iter().any(fits)
    };
    if effect.matches.iter().flatten().any(is_covered) {
        return Ok(());
    }
    let is_reached =
        |pattern: &String| is_path(pattern) || reaches_unnamed(effect, pattern, observation);
    key("path", filter.path.admits(is_reached))?;
    key("except_path", !filter.except_path.iter().any(is_path))
}

/// Whether the effect reaches what `pattern` names without naming it: through a wildcard that the
/// disk has not expanded, or by deleting or sending a folder above it.
fn reaches_unnamed(effect: &Effect, pattern: &str, observation: &Observation) -> bool {
    let target = match &effect.path {
        Some(target) if effect.kind != EffectKind::Exec => target,
        _ => return false,
    };
    let sends_folder = effect.sent && effect.recursive && effect.place == Place::Outside;
    let is_anchored = pattern.starts_with(['~', '/']);
    if (effect.kind == EffectKind::Delete || (sends_folder && is_anchored))
        && !path::has_wildcard(pattern)
        && path::covers(target, &observation.resolve(effect, pattern))
    {
        return true;
    }
    effect.matches.is_none()
        && glob::is_pattern(target)
        && wildcard_reaches(effect, target, pattern, observation)
}

fn wildcard_reaches(
    effect: &Effect,
    target: &str,
    pattern: &str,
    observation: &Observation,
) -> bool {
    let names_folder = pattern.ends_with('/') || !pattern.contains(['.', '*', '?', '{']);
    let pattern = pattern.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/');
    let overlaps = |parts: &[&str], wanted: &[&str]| {
        parts.len() >= wanted.len()
            && parts.iter().zip(wanted).all(|(part, wanted)| {
                *part != "**" && (*wanted == "**" || glob::overlaps(part, wanted))
            })
    };
    let unanchored = pattern.strip_prefix("**/").or((!pattern.contains('/')).then_some(pattern));
    let Some(pattern) = unanchored else {
        let named = observation.resolve(effect, pattern);
        return overlaps(&Vec::from_iter(target.split('/')), &Vec::from_iter(named.split('/')));
    };
    // A bare name could be anywhere, so only a wildcard that spells some of it is taken to mean it.
    let parts = Vec::from_iter(path::display(observation.worktree_of(effect), target).split('/'));
    let wanted = Vec::from_iter(pattern.split('/'));
    let is_aimed = (0..parts.len())
        .any(|at| glob::aims_at(parts[at], wanted[0]) && overlaps(&parts[at..], &wanted));
    // `*/x` looks into every folder at the top of the project.
    is_aimed || (names_folder && parts.len() > wanted.len() && overlaps(&parts, &wanted))
}
