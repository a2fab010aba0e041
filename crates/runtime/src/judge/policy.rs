//! Chooses the policy for an event: its session's own, tightened by those of the other projects involved.

use std::path::Path;

use snaffle_policy::Policy;

use super::workspaces::Projects;
use super::{Judge, PolicySource};
use crate::disk::normal;
use crate::policies::{InForce, LocalProject, Origin, Policies};
use crate::threads::lock;
use crate::{Project, Runtime};

impl Runtime {
    /// Compiles and caches the policy of the project at `folder` now, and not at its first event.
    pub fn load_policy(&self, folder: &Path) {
        self.judge.policy_of(&Project::at(folder));
    }

    /// Makes the policy of the project at `folder` apply to every event, whatever its `cwd`, as a server's must.
    ///
    /// Only the first call counts.
    pub fn keep_policy_of(&self, folder: &Path) {
        self.judge.server_folder.get_or_init(|| normal(folder).into());
    }

    /// Asks something about the policy that is in force in `project`.
    pub fn with_policy<T>(&self, project: &Project, question: impl FnOnce(&Policy) -> T) -> T {
        question(self.judge.policy_of(project).policy.engine.policy())
    }
}

impl Judge {
    pub(crate) fn policy_of(&self, project: &Project) -> InForce {
        match &self.source {
            PolicySource::Pinned(policy) => InForce::of(policy.clone()),
            PolicySource::Files(policies) => lock(policies).for_project(project, None),
        }
    }

    /// Where the policy's files are, if it has any.
    pub(crate) fn origin(&self) -> Option<Origin> {
        match &self.source {
            PolicySource::Pinned(_) => None,
            PolicySource::Files(policies) => Some(lock(policies).origin.clone()),
        }
    }

    /// For an event on another machine: this runtime's own policy. Its relative paths count from the event's project and from the runtime's.
    pub(super) fn policy_for_elsewhere(&self) -> InForce {
        let project = Project::at(self.own_folder());
        let in_force = self.policy_of(&project);
        match &self.source {
            PolicySource::Files(policies) if in_force.has_project_files => {
                let again =
                    InForce { has_project_files: true, ..InForce::of(in_force.policy.clone()) };
                lock(policies).join(in_force, again, Some(&project.root))
            }
            _ => in_force,
        }
    }

    /// For an event on this machine.
    pub(super) fn policy_among(&self, projects: &Projects) -> InForce {
        let (in_force, runs_checks) = match &self.source {
            PolicySource::Files(policies) if matches!(self.origin(), Some(Origin::User(_))) => {
                self.joined_policy(&mut lock(policies), projects)
            }
            _ => (self.policy_of(&projects.own), true),
        };
        let policy_home = projects.own.policy_home().to_owned();
        let local = LocalProject { policy_home, is_new: projects.is_new, runs_checks };
        InForce { local: Some(local), ..in_force }
    }

    /// Also says whether the policy's checks are meant for the session's project.
    fn joined_policy(&self, policies: &mut Policies, projects: &Projects) -> (InForce, bool) {
        let own = &projects.own;
        let anchor =
            |other: &Project| (other.repository != own.repository).then(|| other.root.clone());
        let mut in_force = policies.for_project(own, None);
        let mut runs_checks = true;
        let server = self.server_folder.get().map(|folder| Project::at(folder));
        if let Some(server) = server.filter(|server| server.policy_home() != own.policy_home()) {
            let servers = policies.for_project(&server, None);
            if servers.has_project_files {
                // A project without a policy takes the server's.
                runs_checks = in_force.has_project_files;
                in_force = if in_force.has_project_files {
                    policies.for_project(own, Some(&servers))
                } else {
                    policies.for_project(&server, None)
                };
                in_force = policies.join(in_force, servers, anchor(&server).as_deref());
            }
        }
        if let Some(visited) = &projects.visited {
            let theirs = policies.for_project(visited, None);
            in_force = policies.join(in_force, theirs, anchor(visited).as_deref());
        }
        (in_force, runs_checks)
    }
}
