//! Reads the plan that an event is about.

use serde_json::Value;
use snaffle_effects::apply_edits;
use snaffle_event::{Effect, EffectKind, HookPoint, Place, Trait, WriteMode, path};
use snaffle_plan::{MAX_PLAN_BYTES, Plan, PlanFormat, PlanSummary};
use snaffle_secrets::Sensitivity;

use super::Observer;
use crate::record::{Call, Observation, Observed, PlanFile};
use crate::task;

/// The most of a plan's text that is kept where the disk cannot be asked.
const MAX_KEPT_BYTES: usize = 64 << 10;

impl Observer<'_> {
    /// The plan that `observation` submits or writes, or the session's own where the agent may need to hear of it.
    pub(super) fn plan(self, observation: &Observation) -> Option<PlanFile> {
        use Observed::{Compact, Prompt, SessionStart, Stop};
        let own = self.state.task_state().plan.as_ref();
        let own = own.map(|plan| &*plan.file).filter(|file| !file.is_empty());
        let plan = match &observation.what {
            Observed::Plan { text } => reading("", Some(text)),
            Prompt { .. } | SessionStart | Compact | Stop { .. } => self.find_plan(own?),
            Observed::Directive(directive) => {
                self.find_plan(&path::resolve(&observation.cwd, directive.order.file()?))
            }
            Observed::ToolCall(call) => self.foresee_plan(call, own)?,
            Observed::ToolResult(outcome) if outcome.took_effect() => {
                let (_, file) = written_plan(&outcome.call, own)?;
                match task::proposed_text(self.state, outcome.called_at) {
                    Some(text) if !self.is_on_disk(file) => reading(file, text),
                    _ => self.find_plan(file),
                }
            }
            _ => return None,
        };
        let is_recognised =
            plan.before.iter().chain(&plan.now).any(|plan| plan.format != PlanFormat::Unrecognised);
        let is_ordered = observation.hook_point() == HookPoint::Approval;
        (is_recognised || is_ordered || own == Some(&plan.file)).then_some(plan)
    }

    /// The plan as `call` would leave it.
    fn foresee_plan(self, call: &Call, own: Option<&str>) -> Option<PlanFile> {
        let (effect, file) = written_plan(call, own)?;
        let old = self.plan_text(file);
        let before = old.as_deref().map(summarise);
        // Putting a closed plan away changes nothing in it.
        let is_closed = before.as_ref().is_some_and(|plan| plan.claims_complete);
        if effect.kind == EffectKind::Delete && is_closed {
            return None;
        }
        let on_file = call.effects.iter().filter(|other| other.path == effect.path);
        let writes = on_file.filter(|other| other.changes_contents());
        let new = if writes.count() == 1 { revised(old, effect, &call.input, file) } else { None };
        let plan = reading(file, new.as_deref());
        let sees_disk = self.is_on_disk(file) || effect.exists == Some(false);
        let text = new.filter(|text| !sees_disk && text.len() <= MAX_KEPT_BYTES);
        Some(PlanFile { before, text, ..plan })
    }

    /// A plan that is gone reads like an empty file.
    fn find_plan(self, file: &str) -> PlanFile {
        let if_gone = || (self.around.facts.exists(file) == Some(false)).then(String::new);
        reading(file, self.plan_text(file).or_else(if_gone).as_deref())
    }

    fn plan_text(self, file: &str) -> Option<String> {
        if let Some(text) = task::written_text(self.state, file)
            && !self.is_on_disk(file)
        {
            return Some(text.to_owned());
        }
        let source = self.around.facts.source(file)?;
        Some(self.policy.secrets.redact(&source, Sensitivity::Likely).into_owned())
    }

    fn is_on_disk(self, file: &str) -> bool {
        self.around.facts.stamp(file).is_some()
    }
}

/// The effect that changes the session's `own` plan, or else one that writes another, with the plan's path.
fn written_plan<'a>(call: &'a Call, own: Option<&'a str>) -> Option<(&'a Effect, &'a str)> {
    let local = call.effects.iter().filter(|effect| effect.place != Place::Remote);
    let changes = local.filter(|effect| effect.changes_contents());
    let mut changes = changes.filter_map(|effect| Some((effect, effect.path.as_deref()?)));
    if let Some(own) = own
        && let Some((effect, _)) = changes.clone().find(|(_, target)| path::covers(target, own))
    {
        return Some((effect, own));
    }
    changes.find(|(effect, file)| {
        effect.is(Trait::Plan) && effect.kind == EffectKind::Write && !path::has_wildcard(file)
    })
}

fn reading(file: &str, text: Option<&str>) -> PlanFile {
    PlanFile { file: file.to_owned(), now: text.map(summarise), ..PlanFile::default() }
}

fn summarise(text: &str) -> PlanSummary {
    Plan::read(snaffle_event::text::start(text, MAX_PLAN_BYTES)).summary()
}

/// The text that `effect` would leave in `file`, where that is beyond doubt.
fn revised(old: Option<String>, effect: &Effect, input: &Value, file: &str) -> Option<String> {
    if effect.kind == EffectKind::Delete {
        return Some(String::new());
    }
    if effect.copied || effect.path.as_deref() != Some(file) {
        return None;
    }
    let new = effect.text.as_deref()?;
    match effect.mode? {
        WriteMode::Replace => Some(new.to_owned()),
        WriteMode::Append => Some(format!("{}\n{new}", old?.trim_end_matches('\n'))),
        WriteMode::Edit => apply_edits(old?.replace("\r\n", "\n"), effect, input),
        _ => None,
    }
}
