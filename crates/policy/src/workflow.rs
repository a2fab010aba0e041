//! Workflows: graphs of phases, each with its own rights and the gates at its exit.

use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;
use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::{EffectKind, HookPoint, Trait};

use crate::compile::position;
use crate::rule::RuleFile;
use crate::{Filter, Level, Situation};

/// The phase without limits, in which a session is unless it is put in another. A workflow ends in it.
pub const AUTO: &str = "auto";
/// The built-in workflow.
pub const STANDARD: &str = "standard";
pub(crate) const BUILT_IN: &str = include_str!("../data/workflows.yaml");
/// The methodology that phases' limits join.
pub(crate) const METHODOLOGY: &str = "phase-discipline";
const READ_ONLY: [&str; 2] = ["plan", "assess"];
const MAX_PHASES: usize = 64;
/// Looking is allowed in every phase.
const LIMITED: [EffectKind; 6] = {
    use EffectKind::{Delegate, Delete, Exec, Mutate, Network, Write};
    [Write, Delete, Exec, Mutate, Network, Delegate]
};

/// Phases, of which the first is the start.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workflow {
    /// Its name.
    pub name: String,
    /// Its phases, in the order in which they are declared.
    pub phases: Vec<Phase>,
}

/// One phase of a workflow.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Phase {
    /// Its name. `plan` and `assess` are always read-only.
    pub name: String,
    /// What the agent is told on entering it.
    pub guidance: String,
    /// The effects that it allows, besides looking and keeping the plan. The default is all.
    pub effects: Option<List<EffectKind>>,
    /// Globs of the tools that it allows. The default is all.
    pub tools: Option<List<String>>,
    /// Commands, or names of `checks`, that must have passed since the last change before the work moves on.
    pub gates: List<String>,
    /// Rhai that must give `true` for it to be entered.
    pub when: Option<String>,
    /// The phases that may follow it. The default is the one below it, and `auto` ends the workflow.
    pub next: List<String>,
    /// How often it may be entered again.
    pub retries: u32,
    /// A person must agree before it is entered.
    pub confirm: bool,
}

impl Default for Phase {
    fn default() -> Self {
        Self {
            name: String::new(),
            guidance: String::new(),
            effects: None,
            tools: None,
            gates: List::default(),
            when: None,
            next: List::default(),
            retries: 2,
            confirm: false,
        }
    }
}

impl Phase {
    fn allows(&self, kind: EffectKind) -> bool {
        let is_look = matches!(kind, EffectKind::Network | EffectKind::Delegate);
        (is_look || !READ_ONLY.contains(&&*self.name))
            && self.effects.as_ref().is_none_or(|own| own.contains(&kind))
    }

    /// Whether it allows anything that `other` does not. The checks that `assess` may run are not counted.
    pub fn has_more_rights_than(&self, other: &Self) -> bool {
        let has_more_tools = other.tools.as_ref().is_some_and(|theirs| {
            self.tools.as_ref().is_none_or(|own| own.iter().any(|tool| !theirs.has(tool)))
        });
        has_more_tools || LIMITED.into_iter().any(|kind| self.allows(kind) && !other.allows(kind))
    }
}

impl Workflow {
    /// The workflow, or else the item and key that are wrong, and why.
    pub(crate) fn compile(
        name: String,
        mut phases: Vec<Phase>,
    ) -> Result<Self, (usize, &'static str, String)> {
        if phases.is_empty() || phases.len() > MAX_PHASES {
            return Err((0, "", format!("a workflow lists 1 to {MAX_PHASES} phases")));
        }
        let names: Vec<_> =
            phases.iter().map(|phase| phase.name.clone()).chain([AUTO.to_owned()]).collect();
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        for (item, phase) in phases.iter_mut().enumerate() {
            if !is_word(&phase.name) || !is_word(&name) {
                let why = "a workflow and each phase need a name of letters, digits, `-` and `_`";
                return Err((item, "name", why.into()));
            }
            if phase.name == AUTO || names[..item].contains(&phase.name) {
                return Err((item, "name", format!("there is already a phase `{}`", phase.name)));
            }
            for next in phase.next.iter() {
                position("phase", next, names.iter().map(String::as_str))
                    .map_err(|why| (item, "next", why))?;
            }
            let is_refused = |kind: &EffectKind| LIMITED.contains(kind) && !phase.allows(*kind);
            if phase.effects.as_ref().is_some_and(|own| own.iter().any(is_refused)) {
                let why = format!("a phase named `{}` is always read-only", phase.name);
                return Err((item, "effects", why));
            }
            if phase.next.is_empty() {
                phase.next.0.push(names[item + 1].clone());
            }
        }
        let edges =
            phases.iter().flat_map(|phase| phase.next.iter().map(|next| (&*phase.name, &**next)));
        let graph: DiGraphMap<_, ()> = edges.collect();
        let leads =
            |from, to| graph.contains_node(to) && has_path_connecting(&graph, from, to, None);
        for (item, Phase { name, .. }) in phases.iter().enumerate() {
            if !leads(&*names[0], &**name) {
                let why = format!("nothing leads from `{}` to `{name}`", names[0]);
                return Err((item, "name", why));
            }
            if !leads(&**name, AUTO) {
                let hint = format!("let some phase have `{AUTO}` in its `next`");
                let why = format!("the workflow cannot end after `{name}`; {hint}");
                return Err((item, "next", why));
            }
        }
        Ok(Self { name, phases })
    }

    /// The phase of this name.
    pub fn phase(&self, name: &str) -> Option<&Phase> {
        self.phases.iter().find(|phase| phase.name == name)
    }

    /// Its limits and conditions, as ordinary rules.
    pub(crate) fn rules(&self) -> Vec<RuleFile> {
        const LEAVE_IT: &str = "Leave it for a later phase. `snaffle phase next` asks to move on.";
        let mut rules = Vec::new();
        for Phase { name, effects, tools, when, .. } in &self.phases {
            let deny = |key, filter, message: String, next| {
                let id = format!("{}:{name}:{key}", self.name);
                RuleFile::generated(&id, Level::Deny, filter, &message, next)
            };
            let within =
                Filter { phase: List(vec![format!("{}/{name}", self.name)]), ..Filter::default() };
            let denied = LIMITED
                .into_iter()
                .filter(|kind| effects.as_ref().is_some_and(|own| !own.contains(kind)));
            let filter = Filter {
                effect: List(denied.collect()),
                not: List(vec![Trait::ReadOnly, Trait::Notes]),
                ..within.clone()
            };
            if !filter.effect.is_empty() {
                let message = format!(
                    "The phase `{name}` allows no {{{{ effect.kind }}}} ({{{{ effect.target }}}})."
                );
                rules.push(deny("effects", filter, message, LEAVE_IT));
            }
            if let Some(tools) = tools {
                let filter =
                    Filter { tool: List(vec!["*".into()]), except_tool: tools.clone(), ..within };
                let message = format!("The phase `{name}` does not allow `{{{{ event.tool }}}}`.");
                // A call that only runs `snaffle phase next` is allowed, even in a phase that allows no shell.
                let does_more = "event.transition == () || event.effects.len() > 1";
                rules.push(deny("tools", filter, message, LEAVE_IT).when(does_more));
            }
            if let Some(when) = when {
                let filter =
                    Filter { situation: List(vec![Situation::Moving]), ..Filter::default() };
                let message = format!("The condition for entering `{name}` does not hold.");
                let next = "Finish this phase first, or tell the person.";
                let script = format!(
                    "event.transition.to == {name:?} && event.transition.workflow == {:?} && !{{\n{when}\n}}",
                    self.name
                );
                let hook = List(vec![HookPoint::PhaseStart, HookPoint::ToolCall]);
                rules.push(RuleFile { hook, ..deny("when", filter, message, next).when(&script) });
            }
        }
        rules
    }
}
