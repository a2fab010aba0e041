//! One entry of the log: a change, with all that a requirement may ask about it.

use serde::{Deserialize, Serialize};
use snaffle_event::{
    EditNature, Effect, EffectKind, FileKind, Place, Trait, WriteMode, is_default, path,
};

use crate::files;
use crate::record::{DoneEffect, Moment, Position};
use crate::turn::Turn;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LoggedChange {
    /// When its call was made, and the position of that call's result.
    pub(super) at: Moment,
    pub(super) done_at: Position,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) agent: Option<String>,
    pub(super) worktree: String,
    /// Empty for an alteration.
    pub(super) path: String,
    pub(super) file: FileKind,
    #[serde(skip_serializing_if = "is_default")]
    traits: Vec<ChangeTrait>,
    /// The latest run of each proof that has followed it, with the symptom if that failed.
    #[serde(skip_serializing_if = "is_default")]
    results: Vec<(Proof, Option<String>)>,
    /// Ledger format 1 kept no traits, so a change from then calls only for the proof that it was listed under.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) only_for: Option<Proof>,
}

/// What may make a requirement pass a change over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ChangeTrait {
    /// It is a program's work on the project as a whole, such as an install or a checkout.
    Alteration,
    /// Its path is a wildcard or a folder, and so may hold any file.
    Broad,
    /// It is to comments or formatting.
    Cosmetic,
    /// It is to an experiment of the agent's own, such as `repro.py`.
    Scratch,
    /// It is to a plan or the agent's notes.
    Notes,
    /// Nothing of it is left, or it only takes an earlier change back.
    Undone,
    /// One of the policy's checks made it.
    ByCheck,
    /// The person has prompted since.
    EarlierTask,
}

/// The run that meets a requirement.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Proof {
    /// Any test, build, lint or script.
    AnyCheck,
    /// The policy's check with this name.
    StopCheck(String),
    /// This command.
    Gate(String),
}

/// The path under which `effect` takes all earlier changes back.
pub(super) fn undone_path(done: DoneEffect<'_>) -> Option<&str> {
    let effect = done.effect;
    let undoes = effect.kind == EffectKind::Delete || effect.mode == Some(WriteMode::Restore);
    let counts =
        done.has_happened() && changes_project(effect) && effect.file != FileKind::Generated;
    if undoes && counts { effect.path.as_deref() } else { None }
}

pub(super) fn changes_project(effect: &Effect) -> bool {
    effect.changes_contents() && effect.place == Place::Project
}

impl LoggedChange {
    pub(super) fn hand_over() -> Self {
        Self { traits: vec![ChangeTrait::Alteration], ..Self::default() }
    }

    /// The change that `effect` has made, if any.
    pub(super) fn of(turn: &Turn, done: DoneEffect, deletes_own: bool) -> Option<Self> {
        let DoneEffect { outcome, effect, at } = done;
        if !outcome.took_effect() || outcome.by_snaffle {
            return None;
        }
        if effect.alters.is_some() {
            return Some(Self { at, ..Self::hand_over() });
        }
        if !changes_project(effect) {
            return None;
        }
        let file = effect.path.as_deref().unwrap_or_default();
        let deletes_nothing = effect.kind == EffectKind::Delete
            && (deletes_own || effect.speculative || effect.exists == Some(false));
        let traits = [
            (ChangeTrait::Broad, effect.recursive || file.is_empty() || path::has_wildcard(file)),
            (ChangeTrait::Cosmetic, effect.edit.nature == EditNature::Cosmetic),
            (ChangeTrait::Scratch, files::is_scratch(turn.state, file)),
            (ChangeTrait::Notes, effect.is(Trait::Notes)),
            (ChangeTrait::Undone, deletes_nothing || effect.mode == Some(WriteMode::Restore)),
            (ChangeTrait::ByCheck, outcome.call.declared.is_some()),
        ];
        Some(Self {
            at,
            done_at: turn.state.position(),
            agent: turn.observation.agent.clone(),
            worktree: turn.observation.worktree_of(effect).to_owned(),
            path: file.to_owned(),
            file: effect.file,
            traits: traits.into_iter().filter(|(_, has)| *has).map(|(name, _)| name).collect(),
            ..Self::default()
        })
    }

    /// Whether each requirement would take the two for the same.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.path, &self.agent, &self.worktree, &self.traits, &self.only_for)
            == (&other.path, &other.agent, &other.worktree, &other.traits, &other.only_for)
    }

    pub(super) fn has(&self, wanted: ChangeTrait) -> bool {
        self.traits.contains(&wanted)
    }

    pub(super) fn add_trait(&mut self, new: ChangeTrait) {
        if !self.has(new) {
            self.traits.push(new);
        }
    }

    pub(super) fn has_passed(&self, proof: &Proof) -> bool {
        self.results.iter().any(|(known, failure)| known == proof && failure.is_none())
    }

    pub(super) fn failure(&self, proof: &Proof) -> Option<&str> {
        self.results.iter().find(|(known, _)| known == proof)?.1.as_deref()
    }

    /// A pass stands, whatever comes after it.
    pub(super) fn add_result(&mut self, proof: &Proof, failure: Option<&str>) {
        if !self.has_passed(proof) {
            self.forget_result(proof);
            self.results.push((proof.clone(), failure.map(str::to_owned)));
        }
    }

    pub(super) fn forget_result(&mut self, proof: &Proof) {
        self.results.retain(|(known, _)| known != proof);
    }
}
