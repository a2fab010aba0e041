//! The policy folders that proposals can change.

use std::fs;
use std::path::{Path, PathBuf};

use snaffle_data::SourceFile;
use snaffle_evolution::{Archive, Scope};
use snaffle_policy::{Layer, Policy};

use super::{Action, Offer, Proposal};
use crate::policies::Origin;
use crate::{Error, PolicyFiles, Project, Runtime};

/// One folder of policy files, with the sessions that speak about it.
pub(super) struct Target {
    pub(super) folder: PathBuf,
    pub(super) scope: Scope,
    /// The project whose policy is that folder and those below it.
    pub(super) project: Project,
    origin: Origin,
}

impl Runtime {
    /// The project's folder and the user's, or the one folder that this runtime was given.
    pub(super) fn targets(&self, folder: &Path) -> Vec<Target> {
        let (Some(origin), project) = (self.judge.origin(), Project::at(folder)) else {
            return Vec::new();
        };
        let target =
            |folder, scope, project| Target { folder, scope, project, origin: origin.clone() };
        match &origin {
            Origin::Folder(own) => vec![target(own.clone(), Scope::default(), project)],
            Origin::User(folders) => {
                let scope = Scope { project: Some(project.repository.clone()), ..Scope::default() };
                let user = target(
                    folders.config.clone(),
                    Scope::default(),
                    Project { policy: None, ..project.clone() },
                );
                vec![target(project.policy_folder(), scope, project), user]
            }
        }
    }

    pub(super) fn target_of(&self, folder: &Path, offer: &Offer) -> Result<Target, Error> {
        let found = self.targets(folder).into_iter().find(|target| target.folder == offer.policy);
        found.ok_or_else(|| Error::NoProposal(offer.proposal.id.clone()))
    }
}

impl Target {
    fn is_users(&self) -> bool {
        matches!(self.origin, Origin::User(_)) && self.scope.project.is_none()
    }

    /// What only this project's sessions say is for its own policy, and not for the user's.
    pub(super) fn has_own_sessions(&self, archive: Archive) -> snaffle_ledger::Result<bool> {
        let is_other =
            |[project, _]: &[String; 2]| !project.is_empty() && *project != self.project.repository;
        Ok(!self.is_users() || archive.0.subjects()?.iter().any(is_other))
    }

    /// Files are numbered, because a later change to the same thing must win.
    pub(super) fn next_file(&self, proposal: &Proposal) -> String {
        let names =
            fs::read_dir(self.folder.join(&proposal.folder)).into_iter().flatten().flatten();
        let numbers = names
            .filter_map(|entry| entry.file_name().to_str()?.split('-').next()?.parse::<u32>().ok());
        let subject: String = proposal
            .subject
            .chars()
            .take(60)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        format!(
            "{}/{:04}-{}-{subject}.yaml",
            proposal.folder,
            numbers.max().unwrap_or(0) + 1,
            proposal.kind
        )
    }

    /// The policy without the offer's file, and with it, whichever is in force.
    pub(super) fn policies(&self, offer: &Offer) -> Result<[Policy; 2], Error> {
        let file = SourceFile::new(
            self.folder.join(&offer.file).display().to_string(),
            &offer.file_text(),
        );
        let mut files = match &self.origin {
            Origin::Folder(folder) => PolicyFiles::in_folder(folder)?,
            Origin::User(folders) => {
                let policy = (!self.is_users()).then(|| self.folder.clone());
                PolicyFiles::in_force(
                    folders,
                    &Project { policy, ..self.project.clone() },
                    true,
                    None,
                )?
            }
        };
        files.layers.iter_mut().for_each(|layer| layer.retain(|known| known.name != file.name));
        let without = files.compile()?.policy;
        Ok([
            without,
            files.with_drafts(Layer::of_file(&offer.proposal.folder, file)).compile()?.policy,
        ])
    }

    /// Fails unless `action` would take effect, leave a policy that compiles, and lose nothing that a person wrote.
    pub(super) fn confirm(&self, offer: &Offer, action: Action) -> Result<(), Error> {
        let file = self.folder.join(&offer.file);
        let is_edited = || {
            snaffle_files::read_to_string(&file)
                .is_ok_and(|text| text.lines().ne(offer.file_text().lines()))
        };
        let is_untrusted = matches!(&self.origin, Origin::User(folders) if !self.is_users() && folders.trusted_commands(&self.project).is_none());
        match action {
            Action::Apply if is_untrusted => Err(Error::Undecidable(
                "this project is not trusted; run `snaffle trust` first".into(),
            )),
            Action::RollBack if is_edited() => Err(Error::Undecidable(format!(
                "{} has been edited since; remove it yourself",
                file.display()
            ))),
            _ => self.policies(offer).map(drop),
        }
    }
}
