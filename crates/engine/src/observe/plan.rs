//! Reads the plan that an event is about.

use serde_json::Value;
use snaffle_effects::Facts;
use snaffle_event::{Effect, EffectKind, Place, Trait, WriteMode, path};
use snaffle_plan::{Format, MAX_PLAN_BYTES, Plan, Summary};

use crate::Engine;
use crate::record::{Observation, Observed, PlanFile};
use crate::store::State;
use snaffle_secrets::{Scope, Secrets};

/// The most of a plan's text that is kept where the disk cannot be asked.
const MAX_KEPT_BYTES: usize = 64 << 10;

impl Engine {
    /// The plan that `observation` submits or writes, or the session's own where the agent may need to hear of it.
    pub fn observe_plan(
        &self,
        observation: &Observation,
        state: &State,
        facts: &dyn Facts,
    ) -> Option<PlanFile> {
        PlanFile::of(observation, state, facts, &self.policy.secrets)
    }
}

impl PlanFile {
    fn of(
        observation: &Observation,
        state: &State,
        facts: &dyn Facts,
        secrets: &Secrets,
    ) -> Option<Self> {
        let pinned = || {
            state.task_state().plan.as_ref().map(|plan| &*plan.file).filter(|file| !file.is_empty())
        };
        let shelf = Shelf { state, facts, secrets };
        let found = |file: &str| Self {
            file: file.to_owned(),
            now: shelf.summary(file),
            ..Self::default()
        };
        let written = || {
            let files = observation
                .effects()
                .iter()
                .filter(|effect| effect.changes_contents() && effect.place != Place::Remote);
            let mut files = files.filter_map(|effect| Some((effect, effect.path.as_deref()?)));
            let own = files.clone().find_map(|(effect, target)| {
                Some((effect, pinned().filter(|file| path::covers(target, file))?))
            });
            own.or_else(|| {
                files.find(|(effect, file)| {
                    effect.is(Trait::Plan)
                        && effect.kind == EffectKind::Write
                        && !path::has_wildcard(file)
                })
            })
        };
        match &observation.what {
            Observed::Plan { text } => Some(Self { now: Some(summarise(text)), ..Self::default() }),
            Observed::Prompt { .. }
            | Observed::SessionStart
            | Observed::Compact
            | Observed::Stop { .. } => pinned().map(found),
            Observed::Directive(directive) => {
                Some(found(&path::resolve(&observation.cwd, directive.order.file()?)))
            }
            Observed::ToolCall(call) => {
                let (effect, file) = written()?;
                let old = shelf.text(file);
                let is_only = observation
                    .effects()
                    .iter()
                    .filter(|other| other.changes_contents() && other.path == effect.path)
                    .count()
                    == 1;
                let new = revised(old.as_deref(), effect, &call.input, file).filter(|_| is_only);
                let before = old.as_deref().map(summarise);
                // Putting a closed plan away changes nothing in it.
                if effect.kind == EffectKind::Delete
                    && before.as_ref().is_some_and(|plan| plan.claims_complete)
                {
                    return None;
                }
                let is_live = facts.stamp(file).is_some() || effect.exists == Some(false);
                let now = new.as_deref().map(summarise);
                Some(Self {
                    file: file.to_owned(),
                    before,
                    now,
                    text: new.filter(|text| !is_live && text.len() <= MAX_KEPT_BYTES),
                })
            }
            Observed::ToolResult(outcome) if outcome.took_effect() => {
                let (_, file) = written()?;
                Some(match crate::task::proposed_text(state, outcome.called_at) {
                    Some(text) if facts.stamp(file).is_none() => {
                        Self { file: file.to_owned(), now: text.map(summarise), ..Self::default() }
                    }
                    _ => found(file),
                })
            }
            _ => None,
        }
        .filter(|plan| {
            let is_plan = |plan: &Summary| plan.format != Format::Unrecognised;
            plan.before.iter().chain(&plan.now).any(is_plan)
                || pinned() == Some(&plan.file)
                || observation.hook_point() == snaffle_event::HookPoint::Approval
        })
    }
}

struct Shelf<'a> {
    state: &'a State,
    facts: &'a dyn Facts,
    secrets: &'a Secrets,
}

impl Shelf<'_> {
    fn text(&self, file: &str) -> Option<String> {
        let written = crate::task::written_text(self.state, file)
            .filter(|_| self.facts.stamp(file).is_none());
        let read =
            || Some(self.secrets.redact(&self.facts.source(file)?, Scope::Likely).into_owned());
        written.map(str::to_owned).or_else(read)
    }

    /// A plan that is gone reads like an empty file.
    fn summary(&self, file: &str) -> Option<Summary> {
        self.text(file)
            .or_else(|| (self.facts.exists(file) == Some(false)).then(String::new))
            .as_deref()
            .map(summarise)
    }
}

fn summarise(text: &str) -> Summary {
    Plan::read(snaffle_event::text::start(text, MAX_PLAN_BYTES)).summary()
}

/// The text that `effect` would leave in `file`, where that is beyond doubt.
fn revised(old: Option<&str>, effect: &Effect, input: &Value, file: &str) -> Option<String> {
    if effect.kind == EffectKind::Delete {
        return Some(String::new());
    }
    let new = effect
        .text
        .as_deref()
        .filter(|_| !effect.copied && effect.path.as_deref() == Some(file))?;
    match effect.mode? {
        WriteMode::Replace => Some(new.to_owned()),
        WriteMode::Append => Some(format!("{}\n{new}", old?.trim_end_matches('\n'))),
        // A program's pattern is no literal text, and may fit more than it spells.
        WriteMode::Edit if effect.program.is_none() => {
            let replace = |text: String, old: &str, new: &str, everywhere: bool| {
                let old = old.replace("\r\n", "\n");
                (!old.is_empty() && (everywhere || text.matches(&old).count() == 1))
                    .then(|| text.replace(&old, new))
            };
            let text = old?.replace("\r\n", "\n");
            let Some(edits) = input["edits"].as_array() else {
                return replace(
                    text,
                    effect.replaced.as_deref()?,
                    new,
                    input["replace_all"] == true,
                );
            };
            edits.iter().try_fold(text, |text, edit| {
                let part = |names: [&str; 2]| names.iter().find_map(|name| edit[name].as_str());
                replace(
                    text,
                    part(["old_string", "oldText"])?,
                    part(["new_string", "newText"])?,
                    edit["replace_all"] == true,
                )
            })
        }
        _ => None,
    }
}
