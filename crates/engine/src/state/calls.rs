//! Calls that are waiting for their result, and what has to outlive them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_effects::Language;
use snaffle_event::text::{clip, start};
use snaffle_event::{Decision, Effect, EffectKind, WriteMode, path};

use super::push_bounded;
use crate::Call;

const MAX_PENDING: usize = 32;
const MAX_FINISHED: usize = 32;
const MAX_KEPT_BYTES: usize = 400;
const MAX_KEPT_ARGS: usize = 32;
const MAX_SCRIPTS: usize = 8;
const MAX_SCRIPT_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Calls {
    pub(crate) pending: Vec<Pending>,
    /// The ids of the latest calls that had a result, which a diagnosis may cite.
    pub(crate) finished: Vec<String>,
    /// When the latest programs that may make files of their own started and ended.
    pub(crate) runs: Vec<(i64, i64)>,
}

/// A call with no result yet. A denied call stays too: in a replay, a result shows that it happened.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pending {
    pub(crate) at: u64,
    /// When it was proposed, in milliseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) decision: Decision,
    /// It has returned, and its check goes on in the background.
    pub(crate) launched: bool,
    /// It holds a fix, judged against the files as they were before it.
    pub(crate) fixes: bool,
    pub(crate) call: Call,
}

impl Calls {
    /// The call that a result belongs to. Without an id, that is the latest one.
    pub(crate) fn find(&self, id: Option<&str>) -> Option<&Pending> {
        let exact =
            self.pending.iter().rfind(|pending| id.is_some() && pending.call.id.as_deref() == id);
        exact.or_else(|| {
            self.pending
                .iter()
                .rfind(|pending| !pending.launched && (id.is_none() || pending.call.id.is_none()))
        })
    }

    pub(crate) fn open(
        &mut self,
        at: u64,
        time: i64,
        decision: Decision,
        fixes: bool,
        call: &Call,
    ) {
        let effects = call.effects.iter().map(shorten_effect).collect();
        let call = Call {
            id: call.id.clone(),
            tool: call.tool.clone(),
            input: shorten(&call.input),
            effects,
            key: call.key.clone(),
            ..Call::default()
        };
        push_bounded(
            &mut self.pending,
            Pending { at, time, decision, launched: false, fixes, call },
            MAX_PENDING,
        );
    }

    pub(crate) fn close(&mut self, at: u64, time: i64, still_running: bool) {
        let Some(index) = self.pending.iter().position(|pending| pending.at == at) else { return };
        if let Some(id) = self.pending[index].call.id.clone() {
            push_bounded(&mut self.finished, id, MAX_FINISHED);
        }
        // Git and `mv` put existing work in new places, so what appears while they run is not the agent's own.
        let Pending { call, time: started, .. } = &self.pending[index];
        let relocates = call
            .effects
            .iter()
            .any(|effect| effect.copied || effect.program.as_deref() == Some("git"));
        if !relocates
            && call
                .effects
                .iter()
                .any(|effect| effect.kind == EffectKind::Exec && !effect.understood)
        {
            push_bounded(&mut self.runs, (*started, time), MAX_FINISHED);
        }
        if still_running {
            self.pending[index].launched = true;
        } else {
            self.pending.remove(index);
        }
    }
}

fn shorten(value: &Value) -> Value {
    match value {
        Value::String(text) => clip(text, MAX_KEPT_BYTES).into(),
        Value::Array(items) => items.iter().take(MAX_KEPT_ARGS).map(shorten).collect(),
        Value::Object(fields) => fields
            .iter()
            .take(MAX_KEPT_ARGS)
            .map(|(key, field)| (key.clone(), shorten(field)))
            .collect(),
        other => other.clone(),
    }
}

fn shorten_effect(effect: &Effect) -> Effect {
    let mut effect = Effect { replaced: None, ..effect.clone() };
    if !Scripts::wants(&effect) {
        effect.text = effect
            .text
            .filter(|_| effect.kind != EffectKind::Write)
            .map(|text| start(&text, 4 * MAX_KEPT_BYTES).to_owned());
    }
    for words in [&mut effect.args, &mut effect.operands] {
        words.truncate(MAX_KEPT_ARGS);
        words.iter_mut().for_each(|word| word.truncate(start(word, MAX_KEPT_BYTES).len()));
    }
    effect
}

/// The latest scripts and patches that were written where the disk cannot be consulted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scripts(Vec<(String, String)>);

impl Scripts {
    pub(crate) fn wants(write: &Effect) -> bool {
        let runs = |file: &str| {
            Language::of_file(file).is_some() || matches!(path::extension(file), "patch" | "diff")
        };
        write.mode == Some(WriteMode::Replace)
            && write.exists.is_none()
            && write.path.as_deref().is_some_and(runs)
            && write.text.as_ref().is_some_and(|text| text.len() <= MAX_SCRIPT_BYTES)
    }

    pub(crate) fn text(&self, file: &str) -> Option<String> {
        self.0.iter().find(|(known, _)| known == file).map(|(_, text)| text.clone())
    }

    /// Records that `file` now holds `text`, or something unknown.
    pub(crate) fn set(&mut self, file: &str, text: Option<&str>) {
        self.0.retain(|(known, _)| known != file);
        if let Some(text) = text {
            push_bounded(&mut self.0, (file.to_owned(), text.to_owned()), MAX_SCRIPTS);
        }
    }
}

/// A `mutate` that failed or gave no clear answer, and so may or may not have taken effect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Unsettled {
    pub(crate) tool: String,
    pub(crate) key: String,
}
