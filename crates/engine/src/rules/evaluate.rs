//! Evaluates the awake rules against one event.

use snaffle_event::text::one_line;
use snaffle_event::{Finding, HookPoint, Verbs, tool_names};
use snaffle_policy::{Facet, Level, Rule};

use super::filter::{EFFECT_KEYS, effect_fits, event_fits};
use super::{Miss, RuleTrial, exceptions, waking};
use crate::approvals;
use crate::record::{Note, Observation};
use crate::script::{ScriptCache, View};
use crate::turn::Turn;

/// A longer target is kept only where an approval needs it.
const MAX_TARGET_BYTES: usize = 400;
/// How a finding's message begins when the rule's script erred.
pub const SCRIPT_FAILED: &str = "This rule counts as fired, because its script failed: ";
const AFTER_SCRIPT_FAILED: &str =
    "If your arguments are the cause, correct them. Otherwise ask the person to mend the rule.";

/// Adds a finding for each awake rule that fires.
pub(super) fn apply(turn: &mut Turn) {
    let observation = turn.observation();
    let policy = turn.policy();
    let hooks: Vec<_> =
        HookPoint::ALL.iter().copied().filter(|hook| observation.arrives_at(*hook)).collect();
    for rule in policy.candidates(&hooks, facets(observation)) {
        let remembers = rule.remembers && observation.hook_point() == HookPoint::ToolCall;
        let result =
            evaluate(turn.scripts, rule, &View { remembers, ..turn.view(rule.methodology) });
        let Ok(mut finding) = result else { continue };
        finding.repeated = !turn.first_telling(&rule.id);
        if let Some(why) = &rule.why
            && !finding.repeated
            && !finding.message.starts_with(SCRIPT_FAILED)
        {
            finding.message.extend([" ", why]);
        }
        let methodology = &policy.methodologies[rule.methodology];
        if methodology.quiet && rule.level > Level::Note {
            waking::guide(turn, methodology);
        }
        if rule.level == Level::Note {
            let text = finding.to_string();
            turn.add_context(&text);
            turn.note(Note::Reminded { rule: rule.id.clone(), characters: text.chars().count() });
        } else {
            turn.add_finding(finding);
        }
    }
}

/// What the policy's index looks rules up by.
fn facets(observation: &Observation) -> impl Iterator<Item = Facet<'_>> {
    let of_effects = observation.effects().iter().flat_map(|effect| {
        let subcommands = if effect.verbs == Verbs::All { usize::MAX } else { 1 };
        let programs = effect.program.iter().flat_map(move |program| {
            let words = effect.operands.iter().take(subcommands).map(|word| Some(word.as_str()));
            [None].into_iter().chain(words).map(|word| Facet::Program(program, word))
        });
        programs.chain([Facet::Effect(effect.kind)])
    });
    let tool = observation.call().into_iter().flat_map(|call| tool_names(&call.tool));
    of_effects.chain(tool.map(Facet::Tool))
}

/// Tries every rule for the event's hook point, without the index, and says what became of each.
pub(crate) fn trials(turn: &Turn) -> Vec<RuleTrial> {
    let applies = |rule: &&Rule| rule.hooks.iter().any(|hook| turn.observation.arrives_at(*hook));
    let trial = |rule: &Rule| {
        let miss = evaluate(turn.scripts, rule, &turn.view(rule.methodology)).err();
        RuleTrial { rule: rule.id.clone(), miss }
    };
    turn.policy.rules().filter(applies).map(trial).collect()
}

/// A rule that would fire for an agent above this one fires for this one too.
fn evaluate(scripts: &ScriptCache, rule: &Rule, view: &View) -> Result<Finding, Miss> {
    let mut result = evaluate_in_role(scripts, rule, view);
    for role in 1..view.observation.roles().count() {
        match result {
            Err(Miss::Exempt | Miss::Match("role" | "except_role")) => {}
            Err(Miss::Script) if !rule.remembers && rule.uses.role => {}
            _ => break,
        }
        result = evaluate_in_role(scripts, rule, &View { role, ..view.clone() });
        if let Ok(finding) = &mut result {
            finding.message += " An agent has no more rights than the one that started it.";
        }
    }
    result
}

fn evaluate_in_role(scripts: &ScriptCache, rule: &Rule, view: &View) -> Result<Finding, Miss> {
    let View { observation, state, policy, .. } = view;
    let role = view.role();
    if !waking::is_awake(state, &policy.methodologies[rule.methodology]) {
        return Err(Miss::Asleep);
    }
    if rule.exempt_roles.iter().any(|exempt| role == Some(exempt)) {
        return Err(Miss::Exempt);
    }
    event_fits(&rule.filter, observation, role, state, policy, rule.methodology)
        .map_err(Miss::Match)?;
    if !rule.per_effect {
        return fire(scripts, rule, view);
    }
    // Of all the effects, the one that came nearest says most about why the rule did not fire.
    let nearness = |miss: &Miss| match miss {
        Miss::Match(key) => EFFECT_KEYS.iter().position(|known| known == key),
        _ => Some(usize::MAX),
    };
    let mut nearest = Miss::Match("effect");
    for (index, effect) in observation.effects().iter().enumerate() {
        let fit = effect_fits(&rule.filter, effect, observation).map_err(Miss::Match);
        match fit.and_then(|()| fire(scripts, rule, &View { effect: Some(index), ..view.clone() }))
        {
            Ok(finding) => return Ok(finding),
            Err(miss) => nearest = std::cmp::max_by_key(nearest, miss, nearness),
        }
    }
    Err(nearest)
}

/// Runs the script of a rule whose `match` fits. A script that errs counts as fired.
fn fire(scripts: &ScriptCache, rule: &Rule, view: &View) -> Result<Finding, Miss> {
    let observation = &*view.observation;
    if exceptions::is_excepted(&rule.exceptions, observation, view.effect) {
        return Err(Miss::Excepted);
    }
    let tested = match &rule.script {
        Some(script) if rule.remembers => scripts.run(script, view).map(|()| None),
        Some(script) => scripts.test(script, view),
        None => Ok(Some(true.into())),
    };
    let found = match tested {
        Ok(Some(found)) => Ok(exceptions::sift(rule, observation, found).ok_or(Miss::Excepted)?),
        Ok(None) => return Err(Miss::Script),
        Err(error) => Err(error),
    };
    let of_effect = view.effect.map(|index| observation.effects()[index].target());
    let target = of_effect
        .filter(|target| !target.is_empty())
        .or_else(|| observation.call().map(|call| call.tool.clone()));
    let is_ask = rule.level == Level::Ask;
    if is_ask && approvals::is_granted(&view.state, &rule.id, target.as_deref(), observation.time) {
        return Err(Miss::Approved);
    }
    let texts = found.and_then(|found| {
        let fill = |template| scripts.fill(template, view, &found, rule.level == Level::Note);
        Ok((fill(&rule.message)?, fill(&rule.next)?))
    });
    let (message, next) = texts.unwrap_or_else(|error| {
        (format!("{SCRIPT_FAILED}{}", one_line(&error, 300)), AFTER_SCRIPT_FAILED.into())
    });
    Ok(Finding {
        rule: rule.id.to_string(),
        principle: rule.principle.clone(),
        decision: rule.level.decision(),
        would: (rule.level == Level::Shadow).then(|| rule.written_level.decision()),
        message,
        next,
        target: target.filter(|target| is_ask || target.len() <= MAX_TARGET_BYTES),
        repeated: false,
    })
}
