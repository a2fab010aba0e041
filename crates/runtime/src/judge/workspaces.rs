//! Places an event: in a project on this machine, on another, or in a recording.

use std::path::{Path, PathBuf};

use snaffle_effects::Workspace;
use snaffle_engine::State;
use snaffle_event::{Effect, EffectKind, Event, Machine, Place, path};

use super::Judge;
use crate::Project;
use crate::disk::normal;
use crate::policies::{InForce, Origin};

/// Where an event happens, and the policy that applies there.
pub(super) struct Located {
    pub(super) workspace: Workspace,
    pub(super) in_force: InForce,
    /// Only for an event on this machine.
    pub(super) projects: Option<Projects>,
}

impl Judge {
    /// `machine` is the other machine that the event happens on, if it does.
    pub(super) fn locate<Body>(
        &self,
        event: &Event<Body>,
        machine: Option<&Machine>,
        state: &State,
    ) -> Located {
        let (mut workspace, in_force, projects) = if let Some(machine) = machine {
            (remote_workspace(event, state, machine), self.policy_for_elsewhere(), None)
        } else if self.recorded.is_some() {
            let workspace = recorded_workspace(event, state);
            let project = Project::recorded(&workspace.root, &workspace.repository);
            (workspace, self.policy_of(&project), None)
        } else {
            let (workspace, projects) = self.live_workspace(event, state);
            if Path::new(&workspace.root).is_dir() {
                (workspace, self.policy_among(&projects), Some(projects))
            } else {
                // A sender on another machine names folders that are not here. The policy must still apply.
                (workspace, self.policy_for_elsewhere(), None)
            }
        };
        workspace.writable.clone_from(&in_force.policy.engine.policy().writable);
        // An agent may work in the repository that its host has put it in, unless that is all of the home folder.
        if let Some(Projects { visited: Some(visited), .. }) = &projects
            && !path::within(&visited.root, &workspace.home)
        {
            workspace.writable.push(visited.root.clone());
        }
        Located { workspace, in_force, projects }
    }

    /// `event` as a server needs it, which cannot see this machine.
    #[cfg(feature = "client")]
    pub(crate) fn for_server(&self, event: &Event) -> Event {
        let (Workspace { root, repository, cwd, home, temp, .. }, _) =
            self.live_workspace(event, &State::default());
        let is_in_project = event.cwd.is_none() || Project::around(&cwd).is_some();
        let repository = is_in_project.then_some(repository);
        let mut sent = Event { cwd: Some(cwd), ..event.clone() };
        sent.machine.get_or_insert(Machine {
            root,
            repository,
            home: Some(home),
            temp: Some(temp),
        });
        if event.agent.is_none() {
            sent.agent_ref.get_or_insert_with(|| self.agent_ref.clone());
        }
        sent
    }

    fn live_workspace<Body>(&self, event: &Event<Body>, state: &State) -> (Workspace, Projects) {
        let given = event.cwd.as_deref().filter(|cwd| !cwd.is_empty());
        let cwd = match given.or(state.place().map(|(_, cwd)| cwd)) {
            Some(cwd) => normal(Path::new(cwd)),
            None => normal(self.own_folder()),
        };
        let machine = self.machine.get_or_init(|| {
            let program = std::env::current_exe()
                .ok()
                .filter(|program| program.file_stem().is_some_and(|name| name == "snaffle"));
            Workspace {
                home: std::env::home_dir().map_or("~".to_owned(), |home| normal(&home)),
                temp: normal(&std::env::temp_dir()),
                guarded: self.guarded.iter().chain(&program).map(|own| normal(own)).collect(),
                ..Workspace::default()
            }
        });
        let projects = self.projects(&cwd, given.is_some(), state, &machine.home);
        let Project { root, repository, .. } = projects.workspace().clone();
        (Workspace { root, repository, cwd, ..machine.clone() }, projects)
    }

    /// The folder that stands for the project of an event that names none on this machine.
    pub(super) fn own_folder(&self) -> &Path {
        self.server_folder.get().map_or(Path::new("."), PathBuf::as_path)
    }

    fn with_removed_policy(&self, folder: &str) -> Option<Project> {
        let Some(Origin::User(folders)) = self.origin() else { return None };
        folders.project_with_removed_policy(Path::new(folder))
    }

    /// The project that an earlier event has tied the session to.
    fn kept_project(&self, state: &State, current: Option<&Project>) -> Option<Project> {
        if let Some(home) = state.policy_home() {
            let has_it = |project: &Project| project.policy_home() == home;
            // Worktrees can share a policy, and the session's first is the one that it works in.
            let first = || Project::around(state.place()?.0).filter(has_it);
            let found = current.cloned().filter(has_it).or_else(first);
            let found = found.or_else(|| self.with_removed_policy(home));
            return Some(found.unwrap_or_else(|| Project::at(Path::new(home))));
        }
        if state.awaits_agent() {
            return None;
        }
        // Version 0.1.0 stored only the first project. A person's order, or an event without a `cwd`, may have named that.
        let (first, _) = state.place()?;
        let is_servers =
            self.server_folder.get().is_some_and(|folder| Project::at(folder).root == first);
        Project::around(first).filter(|project| project.policy.is_some() && !is_servers)
    }

    fn projects(&self, cwd: &str, is_named: bool, state: &State, home: &str) -> Projects {
        let current = Project::around(cwd);
        // A session that began in a mere folder of projects, such as the home folder, takes the first that it enters.
        let gives_way = |kept: &Project| {
            let Some(current) = current.as_ref().filter(|current| *current != kept) else {
                return false;
            };
            let is_mere_folder = kept.root == home || Project::around(&kept.root).is_none();
            kept.policy.is_none()
                && is_mere_folder
                && (path::within(&kept.root, &current.root) || !Path::new(&kept.root).is_dir())
        };
        match self.kept_project(state, current.as_ref()).filter(|kept| !gives_way(kept)) {
            Some(own) => Projects {
                is_new: state.policy_home().is_none(),
                visited: current.filter(|current| *current != own),
                own,
            },
            None => {
                // Stepping out into `/etc` does not make it the workspace, or leave the policy behind.
                let first = state.place().map_or(cwd, |(first, _)| first);
                let own = self.with_removed_policy(cwd).or(current);
                let own = own.unwrap_or_else(|| Project::at(Path::new(first)));
                let is_new =
                    is_named || (own.policy.is_some() && self.server_folder.get().is_none());
                Projects { own, visited: None, is_new }
            }
        }
    }
}

/// The projects that an event on this machine has to do with.
pub(super) struct Projects {
    /// The one whose policy the session keeps.
    pub(super) own: Project,
    /// The one that the event's `cwd` lies in, where that is another, or another worktree.
    pub(super) visited: Option<Project>,
    /// The session is to keep `own` from now on.
    pub(super) is_new: bool,
}

impl Projects {
    /// The visited repository is only a writable folder, but its history is guarded as the project's own is.
    pub(super) fn place_in_visited(&self, effect: &mut Effect) {
        let (Some(visited), Some(target)) = (&self.visited, &effect.path) else { return };
        let git = path::resolve(&visited.root, ".git");
        let takes_git = effect.kind == EffectKind::Delete && path::covers(target, &git);
        if effect.place == Place::Writable && (takes_git || path::within(&git, target)) {
            effect.place = Place::Project;
            effect.worktree = Some(visited.root.clone());
        }
    }

    /// The project that the session's policy takes its paths from. It follows the agent into its own worktrees.
    pub(super) fn workspace(&self) -> &Project {
        let visited = self.visited.as_ref();
        visited.filter(|visited| visited.repository == self.own.repository).unwrap_or(&self.own)
    }
}

fn recorded_workspace<Body>(event: &Event<Body>, state: &State) -> Workspace {
    let (first, last_cwd) = state.place().unzip();
    let cwd = event.cwd.as_deref().or(last_cwd).unwrap_or("/");
    let mut workspace = Workspace::recorded(first.filter(|first| *first != "/").unwrap_or(cwd));
    workspace.cwd = path::resolve(&workspace.root, cwd);
    // A host moves its working directory out of the project only into another worktree of it.
    if !path::within(&workspace.root, &workspace.cwd) {
        workspace.root.clone_from(&workspace.cwd);
    }
    workspace
}

/// The policy is this server's, since the project's own is on the other machine.
fn remote_workspace<Body>(event: &Event<Body>, state: &State, machine: &Machine) -> Workspace {
    let mut workspace = Workspace::recorded(&machine.root);
    let cwd = event.cwd.as_deref().or(state.place().map(|(_, cwd)| cwd));
    workspace.cwd = path::resolve(&workspace.root, cwd.unwrap_or("."));
    workspace.repository = machine.repository.clone().unwrap_or(workspace.repository);
    workspace.temp = machine.temp.clone().unwrap_or(workspace.temp);
    if let Some(home) = &machine.home {
        let old = std::mem::replace(&mut workspace.home, home.clone());
        workspace.guarded.iter_mut().for_each(|own| *own = own.replacen(&old, home, 1));
    }
    workspace
}
