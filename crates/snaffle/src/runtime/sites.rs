//! Places an event: in a project on this machine, on another, or in a recording.

use std::path::Path;

use snaffle_effects::Site;
use snaffle_engine::State;
use snaffle_event::{Event, Machine, path};

use super::judge::Judge;
use crate::Project;
use crate::disk::normal;

impl Judge {
    /// `event` as a server needs it, which cannot see this machine.
    #[cfg(feature = "client")]
    pub(super) fn for_server(&self, event: &Event) -> Event {
        let (Site { root, repository, cwd, home, temp, .. }, _) =
            self.live_site(event, &State::default());
        let is_placed = event.cwd.is_none() || Project::around(&cwd).is_some();
        let machine = Machine {
            root,
            repository: is_placed.then_some(repository),
            home: Some(home),
            temp: Some(temp),
        };
        let agent_ref = event
            .agent_ref
            .clone()
            .or_else(|| event.agent.is_none().then(|| self.agent_ref.clone()));
        Event {
            machine: event.machine.clone().or(Some(machine)),
            cwd: Some(cwd),
            agent_ref,
            ..event.clone()
        }
    }

    pub(super) fn live_site(&self, event: &Event, state: &State) -> (Site, Project) {
        let (first, last_cwd) = state.place().unzip();
        let cwd = normal(Path::new(
            event.cwd.as_deref().filter(|cwd| !cwd.is_empty()).or(last_cwd).unwrap_or("."),
        ));
        // Stepping out into `/etc` does not make it the workspace, or leave the policy behind.
        let project =
            Project::around(&cwd).unwrap_or_else(|| Project::at(Path::new(first.unwrap_or(&cwd))));
        let machine = self.machine.get_or_init(|| {
            let program = std::env::current_exe()
                .ok()
                .filter(|program| program.file_stem().is_some_and(|name| name == "snaffle"));
            Site {
                home: std::env::home_dir().map_or("~".to_owned(), |home| normal(&home)),
                temp: normal(&std::env::temp_dir()),
                guarded: self.guarded.iter().chain(&program).map(|own| normal(own)).collect(),
                ..Site::default()
            }
        });
        (
            Site {
                root: project.root.clone(),
                repository: project.repository.clone(),
                cwd,
                ..machine.clone()
            },
            project,
        )
    }
}

pub(super) fn recorded_site(event: &Event, state: &State) -> (Site, Project) {
    let (first, last_cwd) = state.place().unzip();
    let cwd = event.cwd.as_deref().or(last_cwd).unwrap_or("/");
    let mut site = Site::recorded(first.filter(|first| *first != "/").unwrap_or(cwd));
    site.cwd = path::resolve(&site.root, cwd);
    // A host moves its working directory out of the project only into another worktree of it.
    if !path::within(&site.root, &site.cwd) {
        site.root.clone_from(&site.cwd);
    }
    let project =
        Project { root: site.root.clone(), repository: site.repository.clone(), policy: None };
    (site, project)
}

/// The policy is this server's, since the project's own is on the other machine.
pub(super) fn remote_site(event: &Event, state: &State, machine: &Machine) -> Site {
    let mut site = Site::recorded(&machine.root);
    site.cwd = path::resolve(
        &site.root,
        event.cwd.as_deref().or(state.place().map(|(_, cwd)| cwd)).unwrap_or("."),
    );
    site.repository = machine.repository.clone().unwrap_or(site.repository);
    site.temp = machine.temp.clone().unwrap_or(site.temp);
    if let Some(home) = &machine.home {
        let old = std::mem::replace(&mut site.home, home.clone());
        site.guarded.iter_mut().for_each(|own| *own = own.replacen(&old, home, 1));
    }
    site
}
