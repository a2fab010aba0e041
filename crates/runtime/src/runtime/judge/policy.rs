//! Chooses the policy for an event: its session's own, tightened by those of the other projects involved.

use super::{Judge, Source};
use crate::Project;
use crate::policies::{InForce, LocalProject, Origin, Policies};
use crate::runtime::workspaces::Projects;
use crate::threads::lock;

impl Judge {
    /// For an event on another machine: this runtime's own policy. Its paths start at both projects.
    pub(super) fn policy_for_elsewhere(&self) -> InForce {
        let project = Project::at(self.own_folder());
        let in_force = self.policy_of(&project);
        match &self.source {
            Source::Files(policies) if in_force.has_project_files => {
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
            Source::Files(policies) if matches!(self.origin(), Some(Origin::User(_))) => {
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
