//! `effect` in scripts.

use std::ops::Deref;
use std::sync::Arc;

use rhai::{Dynamic, Engine};
use snaffle_event::path;

use super::text::each;
use super::{Field, View, register_fields, string, strings};
use crate::Observation;
use crate::rules::path_matches;

#[derive(Clone)]
pub(super) struct Effect {
    observation: Arc<Observation>,
    index: usize,
}

pub(super) const FIELDS: &[Field<Effect>] = &[
    ("kind", |effect| effect.kind.name().into()),
    ("program", |effect| string(effect.program.as_ref())),
    ("args", |effect| strings(&effect.args)),
    ("flags", |effect| strings(&effect.flags)),
    ("operands", |effect| strings(&effect.operands)),
    ("path", |effect| string(effect.path.as_ref())),
    ("relative", |effect| {
        string(effect.path.as_ref().map(|file| path::display(effect.root(), file)))
    }),
    ("name", |effect| string(effect.path.as_deref().map(path::name))),
    ("folder", |effect| string(effect.path.as_deref().map(path::parent))),
    ("place", |effect| effect.place.name().into()),
    ("file", |effect| effect.file.name().into()),
    ("text", |effect| string(effect.text.as_ref())),
    ("mode", |effect| string(effect.mode.map(|mode| mode.name()))),
    ("nature", |effect| effect.edit.nature.name().into()),
    ("copied", |effect| effect.copied.into()),
    ("recursive", |effect| effect.recursive.into()),
    ("privileged", |effect| effect.privileged.into()),
    ("read_only", |effect| effect.is_read_only().into()),
    ("check", |effect| string(effect.check.as_ref().map(|check| check.kind.name()))),
    ("output", |effect| effect.output.name().into()),
    ("problem", |effect| string(effect.problem.as_ref())),
];
pub(super) const METHODS: &[&str] = &["has", "is_in"];

pub(super) fn register(engine: &mut Engine) {
    register_fields(engine, "effect", FIELDS);
    engine.register_fn("has", |effect: &mut Effect, flags: Dynamic| {
        each(&flags).iter().any(|flag| effect.flags.iter().any(|given| given == flag.as_str()))
    });
    engine.register_fn("is_in", |effect: &mut Effect, patterns: Dynamic| {
        let matches = |file: &str| {
            each(&patterns)
                .iter()
                .any(|pattern| path_matches(pattern, file, effect.root(), &effect.observation.home))
        };
        effect.path.as_deref().is_some_and(matches)
    });
}

impl Effect {
    pub(super) fn new(view: &View, index: usize) -> Self {
        Self { observation: view.observation.clone(), index }
    }

    fn root(&self) -> &str {
        self.observation.worktree_of(self)
    }
}

impl Deref for Effect {
    type Target = snaffle_event::Effect;

    fn deref(&self) -> &Self::Target {
        &self.observation.effects()[self.index]
    }
}
