//! Advises the program that runs an agent on errors from its model or provider.

use std::collections::BTreeMap;

use snaffle_data::Regex;
use snaffle_event::{HookPoint, Recovery, Remedy};

use crate::record::Observed;
use crate::store::{Key, Row};
use crate::turn::Turn;

/// The `error` events since the model last answered, by class.
const ERRORS: Key<BTreeMap<String, u32>> = Key::per_agent(Row::Errors);

const MAX_WAIT_SECONDS: u32 = 3600;

/// Each class lists its remedies in order, and the last resort is always the person.
pub(crate) fn advise(turn: &mut Turn) {
    use HookPoint::{ModelCall, Prompt, Stop, ToolCall};
    let Observed::Error { message, failure } = &turn.observation().what else {
        // The model has answered, or the person has stepped in.
        let is_over = matches!(turn.observation.hook_point(), Prompt | ModelCall | ToolCall | Stop);
        if is_over && !turn.get(ERRORS).is_empty() {
            turn.edit(ERRORS).clear();
        }
        return;
    };
    let pattern = turn.policy().patterns.get(&failure.class);
    let Some(pattern) = pattern.filter(|pattern| !pattern.recovery.is_empty()) else { return };
    let count = turn.edit(ERRORS).entry(pattern.id.clone()).or_default();
    let action = pattern.recovery.get(*count as usize).copied().unwrap_or(Remedy::HandBack);
    *count += 1;
    let attempt = *count;
    let wait =
        || stated_wait(message).unwrap_or(2_u32.saturating_pow(attempt)).clamp(1, MAX_WAIT_SECONDS);
    let wait_seconds = (action == Remedy::BackOff).then(wait);
    turn.judgement.verdict.recovery =
        Some(Recovery { class: pattern.id.clone(), action, attempt, wait_seconds });
}

/// The seconds that the provider itself asks for.
fn stated_wait(message: &str) -> Option<u32> {
    static WAIT: Regex = Regex::literal(
        r#"(?i)(?:retry[-_ ]?(?:after|delay|in)|try again (?:in|after))["':= ]*(\d+(?:\.\d+)?) ?(ms|milli|m|h)?"#,
    );
    let found = WAIT.captures(message)?;
    let unit = match found.get(2).map(|unit| unit.as_str().to_ascii_lowercase()).as_deref() {
        Some("ms" | "milli") => 0.001,
        Some("m") => 60.0,
        Some("h") => 3600.0,
        _ => 1.0,
    };
    Some((found[1].parse::<f64>().ok()? * unit).ceil() as u32)
}
