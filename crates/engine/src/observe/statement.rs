//! What an agent states through Snaffle's own commands, a `custom` event, or its last message.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use std::cell::LazyCell;

use serde_json::Value;
use snaffle_data::Regex;
use snaffle_event::text::one_line;
use snaffle_event::{Effect, EffectKind, path};
use snaffle_plan::markdown;

use crate::record::{Audit, Diagnosis, Observation, Observed, Statement, plain};
use crate::store::State;

const MAX_TEXT_BYTES: usize = 600;
const MAX_REMAINING: usize = 32;

/// The arguments after `snaffle` and `command`, each with the option before it and its place after that option.
fn arguments<'a>(effect: &'a Effect, command: &[&str]) -> Option<Vec<(&'a str, usize, &'a str)>> {
    let is_it = effect.kind == EffectKind::Exec
        && effect.program.as_deref() == Some("snaffle")
        && effect.args.iter().take(command.len()).eq(command)
        && !effect.flags.iter().any(|flag| flag == "--help" || flag == "-h");
    let (mut option, mut place) = ("", 0);
    let describe = |arg: &'a String| {
        let mut value = arg.as_str();
        if arg.starts_with("--") {
            (option, value) = arg.split_once('=').unwrap_or((arg, ""));
            place = 0;
        }
        place += usize::from(!value.is_empty());
        (option, place, value)
    };
    is_it.then(|| effect.args.iter().skip(command.len()).map(describe).collect())
}

/// The diagnosis that `snaffle diagnose --cause TEXT --evidence PLACE...` states.
pub(super) fn diagnosis(effect: &Effect) -> Option<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    for (option, _, value) in arguments(effect, &["diagnose"])? {
        match option {
            "--unrelated" => diagnosis.unrelated = true,
            "--cause" => diagnosis.cause.push_str(value),
            "--evidence" => diagnosis.evidence.extend(
                value.split(',').filter(|item| !item.is_empty()).map(|item| item.trim().to_owned()),
            ),
            _ => {}
        }
    }
    Some(diagnosis)
}

/// The audit that `snaffle plan audit FILE --evidence TEXT --remaining ITEM` states.
fn audit(effect: &Effect) -> Option<Audit> {
    let mut audit = Audit { passed: true, ..Audit::default() };
    for argument in arguments(effect, &["plan", "audit"])? {
        match argument {
            ("--remaining", 0, _) => audit.passed = false,
            (_, 0, _) => {}
            ("--evidence", 1, text) => text.clone_into(&mut audit.evidence),
            ("--remaining", 1, item) => audit.remaining.push(item.to_owned()),
            (_, _, file) => audit.file = path::resolve(effect.path.as_deref().unwrap_or("/"), file),
        }
    }
    Some(audit)
}

/// Where `marker` last opens a line outside a block of code.
fn last_marker(message: &str, marker: &str) -> Option<usize> {
    let code = LazyCell::new(|| markdown::fenced_code(message));
    let mut line_start = message.len();
    message.split_inclusive('\n').rev().find_map(|line| {
        line_start -= line.len();
        let (before, _) = line.split_once(marker)?;
        let at = line_start + before.len();
        let opens_line = !before.contains(char::is_alphanumeric);
        (opens_line && !code.iter().any(|block| block.contains(&at))).then_some(at)
    })
}

/// What follows `marker` at the start of a line, or else what comes before it. An example or a denial is no statement.
fn after_marker(message: &str, marker: &str) -> Option<String> {
    static DENIAL: Regex = Regex::literal(
        r"(?i)^(?:<|(?:not yet|no|none|n/a|false)(?:$|[.,;])|not yet\b|尚未|未完成|否|无$)",
    );
    let (before, rest) = message.split_at_checked(last_marker(message, marker)?)?;
    let rest = rest.strip_prefix(marker)?;
    let rest = rest.strip_prefix('D').unwrap_or(rest);
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "*_:：—-.`".contains(c));
    (!DENIAL.is_match(rest))
        .then(|| one_line(if rest.is_empty() { before } else { rest }, MAX_TEXT_BYTES))
}

pub(super) fn of(observation: &Observation, state: &State) -> Option<Statement> {
    let has_goal = || observation.agent.is_none() && state.task_state().active_goal().is_some();
    let mut audit = match &observation.what {
        Observed::Stop { text, .. } if has_goal() => {
            if let Some(reason) = after_marker(text, "GOAL BLOCKED") {
                return Some(Statement::GoalBlocked { reason });
            }
            return Some(Statement::GoalComplete {
                evidence: after_marker(text, "GOAL COMPLETE")?,
            });
        }
        Observed::ToolCall(call) => {
            let next = call.effects.iter().find_map(|effect| arguments(effect, &["phase", "next"]));
            if let Some(rest) = next {
                let to = rest.first().map(|(_, _, phase)| one_line(phase, 64));
                return Some(Statement::Move { to });
            }
            call.effects.iter().find_map(audit)?
        }
        Observed::Custom { name, payload } if name == "plan_audit" => {
            let text = |key| payload.get(key).and_then(Value::as_str);
            let file = text("file").map(|file| path::resolve(&observation.cwd, file));
            let remaining = payload.get("remaining").and_then(Value::as_array);
            Audit {
                file: file.unwrap_or_default(),
                passed: payload.get("passed") == Some(&Value::Bool(true)),
                evidence: text("evidence").unwrap_or_default().to_owned(),
                remaining: remaining.into_iter().flatten().map(plain).collect(),
                ..Audit::default()
            }
        }
        _ => return None,
    };
    if audit.file.is_empty()
        && let Some(plan) = &state.task_state().plan
    {
        audit.file.clone_from(&plan.file);
    }
    let agent = observation.agent.as_deref().unwrap_or("main");
    let remaining = audit.remaining.iter().take(MAX_REMAINING);
    Some(Statement::Audit(Audit {
        by: format!("agent {agent} of session {}", observation.session),
        passed: audit.passed && audit.remaining.is_empty(),
        evidence: one_line(&audit.evidence, MAX_TEXT_BYTES),
        remaining: remaining.map(|item| one_line(item, MAX_TEXT_BYTES)).collect(),
        file: audit.file,
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_marker_that_opens_a_line_outside_code_counts() {
        for (message, expected) in [
            ("GOAL COMPLETE: one\n**GOAL COMPLETED**：错误", Some("错误")),
            (
                "GOAL COMPLETE: one\n```\nGOAL COMPLETE: two\n```",
                Some("one ``` GOAL COMPLETE: two ```"),
            ),
            ("```\ncode\n```\n— GOAL COMPLETE. GOAL COMPLETE", Some("GOAL COMPLETE")),
            ("完成了\nGOAL COMPLETE", Some("完成了")),
            ("```GOAL COMPLETE: an example```", None),
            ("~~~\nGOAL COMPLETE: an example\n~~~", None),
            ("```\nGOAL COMPLETE: an example that is never closed", None),
            ("`GOAL COMPLETE: in a span", Some("in a span")),
            ("I will say GOAL COMPLETE later", None),
            ("GOAL COMPLETE: not yet", None),
        ] {
            assert_eq!(
                super::after_marker(message, "GOAL COMPLETE").as_deref(),
                expected,
                "{message}"
            );
        }
    }
}
