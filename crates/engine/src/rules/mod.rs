//! Evaluates the policy's rules against one event.

mod check;
mod exceptions;
mod filter;
mod host;

use std::fmt;

pub(crate) use check::check as check_script;
pub use exceptions::is_excepted;
pub(crate) use filter::{effect_fits, event_fits};
use serde::Serialize;
use snaffle_event::text::one_line;
use snaffle_event::{Finding, HookPoint, Verbs, tool_names};
use snaffle_policy::{Facet, Level, Rule};

use crate::script::{ScriptCache, View};
use crate::{Note, Turn};

/// A longer target is kept only where an approval needs it.
const MAX_TARGET_BYTES: usize = 400;
/// How a finding's message begins when the rule's script erred.
pub const SCRIPT_FAILED: &str = "This rule counts as fired, because its script failed: ";

/// Why a rule did not fire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", content = "key", rename_all = "snake_case")]
pub enum Miss {
    /// Its methodology has not woken.
    Asleep,
    /// Its principle does not apply to the agent's role.
    Exempt,
    /// This key of its `match` does not fit.
    Match(&'static str),
    /// Its `match` fits, and its script said no.
    Script,
    /// The policy makes an exception for this.
    Excepted,
    /// A person has approved this rule and target for the session.
    Approved,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Asleep => f.write_str("its methodology is asleep"),
            Self::Exempt => f.write_str("its principle does not apply to this role"),
            Self::Match(key) => write!(f, "`{key}` does not fit"),
            Self::Script => f.write_str("its script says no"),
            Self::Excepted => f.write_str("the policy makes an exception"),
            Self::Approved => f.write_str("a person has approved it"),
        }
    }
}

/// One rule, tried on one event.
#[derive(Debug, Clone, Serialize)]
pub struct RuleTrial {
    /// The rule's full id.
    pub rule: String,
    /// Why it did not fire, if it did not.
    pub miss: Option<Miss>,
}

impl RuleTrial {
    /// Whether the rule is awake, and about the programs, tools or effects that the event has.
    pub fn is_relevant(&self) -> bool {
        !matches!(
            self.miss,
            Some(
                Miss::Asleep
                    | Miss::Match(
                        "effect"
                            | "program"
                            | "tool"
                            | "role"
                            | "is"
                            | "while"
                            | "phase"
                            | "profile"
                    )
            )
        )
    }
}

/// Adds a finding for each awake rule that fires.
pub(crate) fn apply(turn: &mut Turn) {
    let observation = turn.observation();
    let policy = turn.policy();
    let tool =
        observation.call().into_iter().flat_map(|call| tool_names(&call.tool)).map(Facet::Tool);
    let facets = observation.effects().iter().flat_map(|effect| {
        let program = effect.program.as_deref();
        let words =
            effect.operands.iter().take(if effect.verbs == Verbs::All { usize::MAX } else { 1 });
        let programs = [None]
            .into_iter()
            .chain(words.map(|word| Some(word.as_str())))
            .filter_map(move |word| Some(Facet::Program(program?, word)));
        programs.chain([Facet::Effect(effect.kind)])
    });
    let hooks: Vec<_> =
        HookPoint::ALL.iter().copied().filter(|hook| observation.arrives_at(*hook)).collect();
    for rule in policy.candidates(&hooks, facets.chain(tool)) {
        // The view is dropped before the state is changed, or the change would copy it.
        let result = evaluate(
            turn.scripts,
            rule,
            &View {
                remembers: rule.remembers && observation.hook_point() == HookPoint::ToolCall,
                ..turn.view(rule.methodology)
            },
        );
        let Ok(mut finding) = result else { continue };
        finding.repeated = !turn.first_telling(&rule.id);
        if let Some(why) = rule
            .why
            .as_ref()
            .filter(|_| !finding.repeated && !finding.message.starts_with(SCRIPT_FAILED))
        {
            finding.message.extend([" ", why]);
        }
        let methodology = &policy.methodologies[rule.methodology];
        if methodology.quiet && rule.level > Level::Note {
            crate::hooks::guide(turn, methodology);
        }
        if rule.level == Level::Note {
            let text = finding.to_string();
            turn.add_context(&text);
            turn.note(Note::Reminded { rule: finding.rule, characters: text.chars().count() });
        } else {
            turn.add_finding(finding);
        }
    }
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
            Err(Miss::Script)
                if rule
                    .script
                    .as_ref()
                    .is_some_and(|script| !rule.remembers && script.contains("role")) => {}
            _ => break,
        }
        result = evaluate_in_role(scripts, rule, &View { role, ..view.clone() }).map(|finding| {
            Finding {
                message: finding.message
                    + " An agent has no more rights than the one that started it.",
                ..finding
            }
        });
    }
    result
}

fn evaluate_in_role(scripts: &ScriptCache, rule: &Rule, view: &View) -> Result<Finding, Miss> {
    let (observation, role) = (&*view.observation, view.role());
    if !view
        .state
        .get(crate::state::AGENT)
        .awake
        .contains_key(&view.policy.methodologies[rule.methodology].id)
    {
        return Err(Miss::Asleep);
    }
    if rule.exempt_roles.iter().any(|exempt| role == Some(exempt)) {
        return Err(Miss::Exempt);
    }
    event_fits(&rule.filter, observation, role, &view.state, &view.policy, rule.methodology)
        .map_err(Miss::Match)?;
    if !rule.per_effect {
        return try_on(scripts, rule, view, None);
    }
    // Of all the effects, the one that came nearest says most about why the rule did not fire.
    let nearness = |miss: &Miss| match miss {
        Miss::Match(key) => filter::EFFECT_KEYS.iter().position(|known| known == key),
        _ => Some(usize::MAX),
    };
    let mut nearest = Miss::Match("effect");
    for (at, effect) in observation.effects().iter().enumerate() {
        match effect_fits(&rule.filter, effect, observation)
            .map_err(Miss::Match)
            .and_then(|()| try_on(scripts, rule, view, Some(at)))
        {
            Ok(finding) => return Ok(finding),
            Err(miss) => nearest = std::cmp::max_by_key(nearest, miss, nearness),
        }
    }
    Err(nearest)
}

/// Runs the rule's script on one effect, or on the event. A script that errs counts as fired.
fn try_on(
    scripts: &ScriptCache,
    rule: &Rule,
    view: &View,
    effect: Option<usize>,
) -> Result<Finding, Miss> {
    let observation = &*view.observation;
    if is_excepted(&rule.exceptions, observation, effect) {
        return Err(Miss::Excepted);
    }
    let found = match &rule.script {
        Some(script) if rule.remembers => {
            Err(scripts.run(script, view, effect).err().ok_or(Miss::Script)?)
        }
        Some(script) => scripts.test(script, view, effect).transpose().ok_or(Miss::Script)?,
        None => Ok(true.into()),
    };
    let found = found
        .map(|found| exceptions::sift(rule, observation, found))
        .transpose()
        .ok_or(Miss::Excepted)?;
    let whole = rule.level == Level::Note;
    let target =
        effect.map(|at| observation.effects()[at].target()).filter(|target| !target.is_empty());
    let target = target.or_else(|| observation.call().map(|call| call.tool.clone()));
    if rule.level == Level::Ask
        && crate::approvals::is_granted(&view.state, &rule.id, target.as_deref(), observation.time)
    {
        return Err(Miss::Approved);
    }
    let texts = found.and_then(|found| {
        Ok((
            scripts.fill(&rule.message, view, effect, &found, whole)?,
            scripts.fill(&rule.next, view, effect, &found, whole)?,
        ))
    });
    let (message, next) = texts.unwrap_or_else(|error| {
        (
            format!("{SCRIPT_FAILED}{}", one_line(&error, 300)),
            "If your arguments are the cause, correct them. Otherwise ask the person to mend the rule.".into(),
        )
    });
    Ok(Finding {
        rule: rule.id.clone(),
        principle: rule.principle.clone(),
        decision: rule.level.decision(),
        would: (rule.level == Level::Shadow).then(|| rule.written_level.decision()),
        message,
        next,
        target: target
            .filter(|target| rule.level == Level::Ask || target.len() <= MAX_TARGET_BYTES),
        repeated: false,
    })
}
