//! Evaluates the policy's rules against one event.

use serde_json::Value;
use snaffle_event::{Effect, EffectKind, Finding, HookPoint, path};
use snaffle_policy::{Facet, Filter, Level, Rule};

use crate::script::View;
use crate::{Observation, Observed, Turn};

/// How a finding's message begins when the rule's script erred.
pub const SCRIPT_FAILED: &str = "This rule counts as fired, because its script failed: ";

/// Adds a finding for each awake rule that fires.
pub(crate) fn apply(turn: &mut Turn) {
    let (observation, policy) = (turn.observation(), &turn.engine.policy);
    let tool = observation.call().map(|call| Facet::Tool(&call.tool));
    let facets = observation.effects().iter().flat_map(|effect| {
        let program = effect.program.as_deref();
        let subcommand = program
            .zip(effect.operands.first())
            .map(|(program, first)| Facet::Program(program, Some(first)));
        [
            Some(Facet::Effect(effect.kind)),
            program.map(|program| Facet::Program(program, None)),
            subcommand,
        ]
        .into_iter()
        .flatten()
    });
    let hooks: Vec<_> =
        HookPoint::ALL.iter().copied().filter(|hook| observation.arrives_at(*hook)).collect();
    for rule in policy.candidates(&hooks, facets.chain(tool)) {
        let is_awake =
            turn.state.agent.get().awake.contains(&policy.methodologies[rule.methodology].id);
        if is_awake
            && admits_event(rule, turn)
            && let Some(mut finding) = evaluate(rule, turn)
        {
            finding.repeated = !turn.first_telling(&rule.id);
            if let Some(why) = rule.why.as_ref().filter(|_| !finding.repeated) {
                finding.message.extend([" ", why]);
            }
            turn.add_finding(finding);
        }
    }
}

fn admits_event(rule: &Rule, turn: &Turn) -> bool {
    let (observation, filter) = (turn.observation(), &rule.filter);
    let is_tool = |pattern: &String| {
        observation.call().is_some_and(|call| fast_glob::glob_match(pattern, &call.tool))
    };
    let is_role = |role: &String| observation.role.as_ref() == Some(role);
    rule.hooks.iter().any(|hook| observation.arrives_at(*hook))
        && filter.profile.admits(|profile| *profile == turn.engine.policy.profile)
        && filter.tool.admits(is_tool)
        && !filter.except_tool.iter().any(is_tool)
        && filter.role.admits(is_role)
        && !rule.exempt_roles.iter().any(is_role)
        && filter.contains.admits(|text| match &observation.what {
            Observed::ToolCall(call) => holds_text(&call.input, text),
            Observed::Custom { name, payload } => name.contains(text) || holds_text(payload, text),
            _ => observation.text().contains(text),
        })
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

fn admits_effect(filter: &Filter, effect: &Effect, observation: &Observation) -> bool {
    // An `exec`'s path is only its working directory, which a rule means only if it says `exec`.
    let file = effect
        .path
        .as_deref()
        .filter(|_| effect.kind != EffectKind::Exec || !filter.effect.is_empty());
    filter.effect.admits(|kind| *kind == effect.kind)
        && filter.place.admits(|place| *place == effect.place)
        && filter.program.admits(|name| is_program(name, effect))
        && filter.path.admits(|pattern| {
            file.is_some_and(|file| {
                path_matches(pattern, file, observation.worktree_of(effect), &observation.home)
            })
        })
}

fn is_program(name: &str, effect: &Effect) -> bool {
    let mut actual = effect.program.iter().chain(&effect.operands);
    name.split(' ')
        .all(|word| actual.next().is_some_and(|actual| fast_glob::glob_match(word, actual)))
}

/// Globs work as in `.gitignore`: a bare name matches at any depth, and a folder matches what is in it.
pub(crate) fn path_matches(pattern: &str, file: &str, root: &str, home: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let (pattern, subject) = match pattern.strip_prefix("~/") {
        Some(in_home) => (in_home, path::below(home, file)),
        None if pattern.starts_with("**") || path::is_absolute(pattern) => (pattern, Some(file)),
        None if pattern.contains('/') => (pattern, path::below(root, file)),
        None => {
            return path::display(root, file)
                .split('/')
                .any(|part| fast_glob::glob_match(pattern, part));
        }
    };
    subject.is_some_and(|subject| {
        let folders = subject.match_indices('/').map(|(end, _)| &subject[..end]);
        folders.chain([subject]).any(|prefix| fast_glob::glob_match(pattern, prefix))
    })
}

/// The rule's finding for the first effect that it fires on. A script that errs counts as fired.
fn evaluate(rule: &Rule, turn: &Turn) -> Option<Finding> {
    let (observation, scripts) = (turn.observation(), &turn.engine.scripts);
    let view = View::of(turn);
    let try_on = |effect: Option<usize>| {
        let found = match &rule.script {
            Some(script) => scripts.test(script, &view, effect).transpose()?,
            None => Ok(true.into()),
        };
        let texts = found.and_then(|found| {
            Ok((
                scripts.fill(&rule.message, &view, effect, &found)?,
                scripts.fill(&rule.next, &view, effect, &found)?,
            ))
        });
        Some(texts.unwrap_or_else(|error| {
            (format!("{SCRIPT_FAILED}{error}"), "Ask the person to mend the rule.".into())
        }))
    };
    let (message, next) = if rule.per_effect {
        let effects = observation.effects().iter().enumerate();
        effects
            .filter(|(_, effect)| admits_effect(&rule.filter, effect, observation))
            .find_map(|(at, _)| try_on(Some(at)))?
    } else {
        try_on(None)?
    };
    Some(Finding {
        rule: rule.id.clone(),
        principle: rule.principle.clone(),
        decision: rule.level.decision(),
        would: (rule.level == Level::Shadow).then(|| rule.written_level.decision()),
        message,
        next,
        repeated: false,
    })
}

#[cfg(test)]
mod tests {
    use super::path_matches;

    #[test]
    fn path_globs_work_as_in_gitignore() {
        for (pattern, file, expected) in [
            ("*.pem", "/p/certs/a.pem", true),
            ("migrations/", "/p/db/migrations/1.sql", true),
            ("db/*.sql", "/p/db/1.sql", true),
            ("db/*.sql", "/p/old/db/1.sql", false),
            ("**/db/*.sql", "/p/old/db/1.sql", true),
            ("/etc", "/etc/hosts", true),
            ("/etc/**", "/p/etc/hosts", false),
            ("~/.ssh", "/h/.ssh/id", true),
            ("p", "/p/a", false),
        ] {
            assert_eq!(path_matches(pattern, file, "/p", "/h"), expected, "{pattern} on {file}");
        }
    }
}
