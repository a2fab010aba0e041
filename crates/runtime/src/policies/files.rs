//! Reads the layers of a policy from their folders, and compiles them.

use std::path::Path;

use snaffle_data::Problem;
use snaffle_engine::PolicyValidator;
use snaffle_policy::{Compiled, Layer, compile};

use crate::policies::history::Tracked;
use crate::policies::stack::Stack;
use crate::{Error, Folders, Project};

/// The files that overlay the built-in policy, as they were when they were read.
#[derive(Debug, Clone, Default)]
pub struct PolicyFiles {
    pub(crate) layers: Vec<Layer>,
    /// Where to look for earlier versions that are still in force. Without it, the files count as they are.
    tracked: Option<(Folders, Project)>,
}

impl PolicyFiles {
    /// The user's files and the project's, with their tests.
    ///
    /// With `trust`, the project's count as trusted whether or not the user has said so.
    pub fn read(folders: &Folders, project: &Project, trust: bool) -> Result<Self, Error> {
        let approved = if trust { None } else { folders.trusted_commands(project) };
        let mut files = Self::in_force(folders, project, trust || approved.is_some(), approved)?;
        let layer_folders = [&folders.config].into_iter().chain(&project.policy);
        for (layer, folder) in files.layers.iter_mut().zip(layer_folders) {
            layer.add_tests(folder)?;
        }
        files.tracked = (!trust).then(|| (folders.clone(), project.clone()));
        Ok(files)
    }

    /// Only the files that verdicts depend on. `trusted` and `approved` are those of the project's layer.
    pub(crate) fn in_force(
        folders: &Folders,
        project: &Project,
        trusted: bool,
        approved: Option<Vec<String>>,
    ) -> Result<Self, Problem> {
        let mut layers = vec![Layer::read("user", &folders.config, true)?];
        if let Some(folder) = &project.policy {
            layers.push(Layer { approved, ..Layer::read("project", folder, trusted)? });
        }
        Ok(Self { layers, tracked: None })
    }

    /// One trusted folder, which must exist: a mistyped path would switch its rules off.
    pub(crate) fn in_folder(folder: &Path) -> Result<Self, Problem> {
        if !folder.is_dir() {
            return Err(Problem::in_file(folder.display().to_string(), "there is no such folder"));
        }
        Ok(Self { layers: vec![Layer::read("project", folder, true)?], tracked: None })
    }

    /// The files as they would be with `drafts` promoted into the topmost layer.
    #[must_use]
    pub fn with_drafts(mut self, drafts: Layer) -> Self {
        if let Some(layer) = self.layers.last_mut() {
            layer.overlay(drafts);
        }
        self
    }

    /// The policy, without the loosenings that wait for a person, or every mistake in the files.
    pub fn compile(&self) -> Result<Compiled, Error> {
        let mut compiled = compile_layers(&self.layers).map_err(Error::Policy)?;
        if let Some((folders, project)) = &self.tracked {
            let mut stack = Stack {
                user: Tracked::read(folders, None),
                descriptions: None,
                project: Tracked::read(folders, Some(project)),
            };
            stack.user.note_change();
            stack.project.note_change();
            let layers = [0, 1].map(|depth| self.layers.get(depth).cloned().unwrap_or_default());
            compiled.policy = stack.with_held(compiled.policy, &layers);
        }
        Ok(compiled)
    }

    pub(crate) fn all_layers(&self) -> Vec<Layer> {
        over_built_in(&self.layers)
    }
}

fn over_built_in(layers: &[Layer]) -> Vec<Layer> {
    [snaffle_builtin::layer()].into_iter().chain(layers.iter().cloned()).collect()
}

pub(crate) fn compile_layers(layers: &[Layer]) -> Result<Compiled, Vec<Problem>> {
    compile(&over_built_in(layers), &PolicyValidator)
}
