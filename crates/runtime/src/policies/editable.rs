//! The policy folders that proposals can change, and what each would compile to.

use snaffle_data::SourceFile;
use snaffle_evolution::proposals::{Action, Offer, PolicyFolder};
use snaffle_policy::{Layer, Policy};

use super::Origin;
use super::history::Tracked;
use crate::{Error, PolicyFiles, Project};

pub(crate) struct EditablePolicy {
    pub(crate) folder: PolicyFolder,
    /// The project whose policy is that folder and those below it.
    pub(crate) project: Project,
    origin: Origin,
}

impl EditablePolicy {
    /// The project's folder and the user's, or the one folder that the runtime was given.
    pub(crate) fn all(origin: Origin, project: Project) -> Vec<Self> {
        let editable = |folder, project| Self { folder, project, origin: origin.clone() };
        match &origin {
            Origin::Folder(own) => vec![editable(PolicyFolder::of_all(own.clone()), project)],
            Origin::User(folders) => {
                let own = PolicyFolder::of_project(project.policy_folder(), &project.repository);
                let users = PolicyFolder::of_user(folders.config.clone(), &project.repository);
                vec![
                    editable(own, project.clone()),
                    editable(users, Project { policy: None, ..project }),
                ]
            }
        }
    }

    /// The project, unless the folder is not a project's own.
    fn owner(&self) -> Option<&Project> {
        self.folder.scope.project.is_some().then_some(&self.project)
    }

    /// The policy without the offer's file and with it, whichever is in force.
    pub(crate) fn without_and_with(&self, offer: &Offer) -> Result<[Policy; 2], Error> {
        let file = SourceFile::new(offer.path().display().to_string(), &offer.file_text());
        let mut files = match &self.origin {
            Origin::Folder(folder) => PolicyFiles::in_folder(folder)?,
            Origin::User(folders) => {
                let policy = self.owner().map(Project::policy_folder);
                let project = Project { policy, ..self.project.clone() };
                PolicyFiles::in_force(folders, &project, true, None)?
            }
        };
        files.layers.iter_mut().for_each(|layer| layer.retain(|known| known.name != file.name));
        let without = files.compile()?.policy;
        let with = files.with_drafts(Layer::of_file(&offer.proposal.folder, file)).compile()?;
        Ok([without, with.policy])
    }

    /// Fails unless `action` would take effect, and leave a policy that compiles.
    pub(crate) fn admits(&self, offer: &Offer, action: Action) -> Result<(), Error> {
        if action == Action::Reject {
            return Ok(());
        }
        if let (Origin::User(folders), Some(project)) = (&self.origin, self.owner())
            && folders.trusted_commands(project).is_none()
            && action == Action::Apply
        {
            let why = "this project is not trusted; run `snaffle trust` first";
            return Err(Error::Undecidable(why.into()));
        }
        self.without_and_with(offer).map(drop)
    }

    /// Keeps the latest change from waiting for a person, as it would if a decider made it during one of its calls.
    pub(crate) fn allow_change(&self) {
        if let Origin::User(folders) = &self.origin {
            Tracked::read(folders, self.owner()).allow_change();
        }
    }
}
