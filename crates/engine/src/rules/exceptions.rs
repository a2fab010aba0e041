//! Holds a rule's exceptions against what it would fire on.

use rhai::Dynamic;
use snaffle_event::{EffectKind, path};
use snaffle_policy::{Exception, Rule};

use crate::patterns::path_matches;
use crate::record::Observation;

/// Whether the effect at `index` is excepted. A rule about the whole call is excepted only if all that the call does is.
pub fn is_excepted(
    exceptions: &[Exception],
    observation: &Observation,
    index: Option<usize>,
) -> bool {
    let call = match observation.call() {
        Some(call) if !exceptions.is_empty() => call,
        _ => return false,
    };
    let covers = |index: Option<usize>| {
        exceptions.iter().any(|exception| fits(exception, &call.tool, observation, index))
    };
    let mut changes =
        (0..call.effects.len()).filter(|&at| !call.effects[at].is_read_only()).peekable();
    covers(index)
        || (index.is_none() && changes.peek().is_some() && changes.all(|at| covers(Some(at))))
}

fn fits(
    exception: &Exception,
    tool: &str,
    observation: &Observation,
    index: Option<usize>,
) -> bool {
    let effect = index.map(|at| &observation.effects()[at]);
    let is_path = |pattern: &String| {
        let Some(effect) = effect else { return false };
        // An `exec`'s own path is only its working directory.
        let file = if effect.kind == EffectKind::Exec { &effect.script } else { &effect.path };
        file.iter().any(|file| observation.path_matches(pattern, file, effect))
    };
    let is_run = |pattern: &String| {
        let run = index.map(|at| &observation.effects()[observation.run_of(at)]);
        run.is_some_and(|run| run.kind == EffectKind::Exec && is_command(pattern, &run.target()))
    };
    exception.tool.admits(|pattern| fast_glob::glob_match(pattern, tool))
        && exception.path.admits(is_path)
        && exception.command.admits(is_run)
}

/// Word by word, so that a wildcard lets no other operand through. The last word may fit several.
fn is_command(pattern: &str, command: &str) -> bool {
    fn words(line: &str) -> Vec<&str> {
        let mut words = line.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
        let program = words.next().map(path::name);
        let operands = words.map(|word| word.trim_start_matches("./").trim_end_matches('/'));
        program.into_iter().chain(operands).collect()
    }
    let fits = |pattern: &str, word: &str| {
        let climbs = word.split('/').any(|part| part == "..");
        let matches = || fast_glob::glob_match(pattern.replace('/', "\0"), word.replace('/', "\0"));
        pattern == word || pattern == "*" || (!climbs && matches())
    };
    let (pattern, command) = (words(pattern), words(command));
    let repeated = pattern.last().filter(|last| last.contains('*')).into_iter().cycle();
    let mut wanted = pattern.iter().chain(repeated);
    command.len() >= pattern.len()
        && command.iter().all(|word| wanted.next().is_some_and(|pattern| fits(pattern, word)))
}

/// Takes the excepted paths out of a list that a script has found. If that leaves none, the rule does not fire.
pub(super) fn sift(rule: &Rule, observation: &Observation, mut found: Dynamic) -> Option<Dynamic> {
    let is_by_path = |it: &&Exception| it.command.is_empty() && it.tool.is_empty();
    let by_path = rule.exceptions.iter().filter(is_by_path);
    let patterns: Vec<_> = by_path.flat_map(|exception| exception.path.iter()).collect();
    if let Ok(mut items) = found.as_array_mut()
        && !patterns.is_empty()
    {
        let Observation { root, home, .. } = observation;
        items.retain(|item| {
            let file = path::resolve(root, &item.to_string());
            !patterns.iter().any(|pattern| path_matches(pattern, &file, root, home))
        });
        if items.is_empty() {
            return None;
        }
    }
    Some(found)
}
