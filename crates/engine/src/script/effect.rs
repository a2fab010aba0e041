//! `effect` in scripts.

use std::ops::Deref;
use std::sync::Arc;

use rhai::{Dynamic, Engine};
use snaffle_event::code::defined_name;
use snaffle_event::text::changed_lines;
use snaffle_event::{EffectKind, FileKind, Trait, Verbs, path};
use snaffle_policy::Policy;
use snaffle_secrets::words;

use super::text::each;
use super::{Field, View, register_fields, text, text_or_empty, texts};
use crate::record::Observation;

/// How deep subcommands go, with room for the values of unknown options between them.
const MAX_SUBCOMMANDS: usize = 6;

#[derive(Clone)]
pub(crate) struct Effect {
    observation: Arc<Observation>,
    policy: Arc<Policy>,
    index: usize,
}

pub(crate) const EFFECT_FIELDS: &[Field<Effect>] = &[
    ("kind", |effect| effect.kind.name().into()),
    ("program", |effect| text_or_empty(effect.program.as_ref())),
    ("args", |effect| texts(&effect.args)),
    ("flags", |effect| texts(&effect.flags)),
    ("operands", |effect| texts(&effect.operands)),
    ("subcommand_words", |effect| texts(effect.subcommand_words())),
    ("name_words", |effect| texts(effect.name_words())),
    ("variables", |effect| texts(&effect.variables)),
    ("path", |effect| text_or_empty(effect.path.as_ref())),
    ("relative", |effect| {
        let file = effect.path.iter().chain(effect.matches.iter().flatten()).next();
        text_or_empty(file.map(|file| path::display(effect.root(), file)))
    }),
    ("name", |effect| text_or_empty(effect.path.as_deref().map(path::name))),
    ("folder", |effect| text_or_empty(effect.path.as_deref().map(path::parent))),
    ("place", |effect| effect.place.name().into()),
    ("file", |effect| effect.file.name().into()),
    ("text", |effect| text_or_empty(effect.text.as_ref())),
    ("mode", |effect| text_or_empty(effect.mode.map(|mode| mode.name()))),
    ("nature", |effect| effect.edit.nature.name().into()),
    ("replaced", |effect| text_or_empty(effect.replaced.as_ref())),
    ("settings", |effect| effect.settings.as_ref().map_or(Dynamic::UNIT, texts)),
    ("sources", |effect| texts(effect.sources.iter().map(|source| &source.path))),
    ("shape", |effect| effect.edit.shape.name().into()),
    ("removed", |effect| text(effect.changed().0)),
    ("added", |effect| text(effect.changed().1)),
    ("within", |effect| texts(&effect.edit.within)),
    ("defines", |effect| {
        let (removed, added) = effect.changed();
        let old: Vec<_> = removed.lines().filter_map(defined_name).collect();
        texts(added.lines().filter_map(defined_name).filter(|name| !old.contains(name)))
    }),
    ("target", |effect| text(path::display(effect.root(), &effect.target()))),
    ("host", |effect| text_or_empty(effect.host.as_ref())),
    ("branch", |effect| text_or_empty(effect.branch.as_ref())),
    ("script", |effect| text_or_empty(effect.script.as_ref())),
    ("copied", |effect| effect.is(Trait::Copied).into()),
    ("recursive", |effect| effect.is(Trait::Recursive).into()),
    ("privileged", |effect| effect.is(Trait::Privileged).into()),
    ("read_only", |effect| effect.is(Trait::ReadOnly).into()),
    ("dry_run", |effect| effect.is(Trait::DryRun).into()),
    ("shown", |effect| effect.is(Trait::Shown).into()),
    ("sent", |effect| effect.is(Trait::Sent).into()),
    ("plan", |effect| effect.is(Trait::Plan).into()),
    ("notes", |effect| effect.is(Trait::Notes).into()),
    ("inspection", |effect| effect.is(Trait::Inspection).into()),
    ("speculative", |effect| effect.is(Trait::Speculative).into()),
    ("guarded", |effect| effect.is(Trait::Guarded).into()),
    ("origin", |effect| text_or_empty(effect.origin.map(|origin| origin.name()))),
    ("run", |effect| Dynamic::from(effect.run())),
    ("pipe", |effect| std::iter::successors(effect.reader(), Effect::reader).collect()),
    ("missing", |effect| (effect.exists == Some(false)).into()),
    ("check", |effect| text_or_empty(effect.check.as_ref().map(|check| check.kind.name()))),
    ("output", |effect| effect.output.name().into()),
    ("problem", |effect| text_or_empty(effect.problem.as_ref())),
];

pub(crate) fn register(engine: &mut Engine) {
    register_fields::<Effect, _>(engine, "effect", &[EFFECT_FIELDS]);
    engine.register_fn("has", |effect: &mut Effect, flags: Dynamic| {
        each(&flags).iter().any(|flag| effect.flags.iter().any(|given| given == flag.as_str()))
    });
    engine.register_fn("covers", |effect: &mut Effect, files: Dynamic| {
        let resolve = |file: &str| effect.observation.resolve(effect, file);
        let covered = |target: &str, file: &str| {
            path::covers(target, &resolve(file))
                || (target.starts_with('~') && path::covers(target, file))
        };
        effect.path.iter().any(|target| each(&files).iter().any(|file| covered(target, file)))
    });
    engine.register_fn("is_in", |effect: &mut Effect, patterns: Dynamic| {
        let fits = |file: &String| {
            each(&patterns).iter().any(|glob| effect.observation.path_matches(glob, file, effect))
        };
        effect.path.iter().any(fits)
    });
}

impl Effect {
    pub(crate) fn new(view: &View, index: usize) -> Self {
        Self { observation: view.observation.clone(), policy: view.policy.clone(), index }
    }

    fn run(&self) -> Self {
        Self { index: self.observation.run_of(self.index), ..self.clone() }
    }

    /// The lines that a write takes out, and those that it puts in.
    fn changed(&self) -> (&str, &str) {
        let old = self.replaced.as_deref().unwrap_or_default();
        let new = if self.kind == EffectKind::Write { self.text.as_deref() } else { None };
        let (_, removed, added) = changed_lines(old, new.unwrap_or_default());
        (removed, added)
    }

    /// The words of the operands that may be subcommands or tasks. Paths, settings and prose are not.
    fn subcommand_words(&self) -> Vec<String> {
        let count = match self.verbs {
            Verbs::None => 0,
            Verbs::First => MAX_SUBCOMMANDS,
            Verbs::All => usize::MAX,
        };
        let is_name = |operand: &&String| {
            let extension = path::extension(operand);
            let kind = self.policy.file_kinds().of(operand);
            let is_file = (1..=3).contains(&extension.len()) || kind.is_code();
            let is_settings = !extension.is_empty() && kind == FileKind::Config;
            !is_file && !is_settings && !operand.contains(['/', '=', ' ', '\n', '$'])
        };
        self.operands.iter().filter(is_name).take(count).flat_map(|name| words(name)).collect()
    }

    /// The words in the name of the script that it runs, or else of the program.
    fn name_words(&self) -> Vec<String> {
        let name = self.script.as_ref().or(self.program.as_ref());
        name.map(|name| words(path::stem(name))).unwrap_or_default()
    }

    fn reader(&self) -> Option<Self> {
        self.piped_to
            .filter(|&index| index < self.observation.effects().len() && index > self.index)
            .map(|index| Self { index, ..self.clone() })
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
