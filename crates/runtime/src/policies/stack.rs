//! Compiles the policy that is in force from the current and the earlier versions of its folders.

use serde::{Deserialize, Serialize};
use snaffle_data::Problem;
use snaffle_policy::{Layer, Policy};

use crate::policies::Broken;
use crate::policies::files::compile_layers;
use crate::policies::history::Tracked;

/// What compiling has given.
#[derive(Serialize, Deserialize)]
pub(crate) struct Built {
    /// Left out when the files change nothing, as those that `init` writes do not.
    pub(crate) policy: Option<Policy>,
    pub(crate) broken: Option<Broken>,
}

/// The folders of one project's policy, the lowest first.
pub(crate) struct Stack<'a> {
    pub(crate) user: Tracked<'a>,
    /// A server's descriptions of tools, programs and secrets.
    pub(crate) descriptions: Option<Layer>,
    pub(crate) project: Tracked<'a>,
}

impl Stack<'_> {
    fn compile(&self, user: &Layer, project: &Layer) -> Result<Policy, Problem> {
        let layers = [self.user.with_trust(user.clone())]
            .into_iter()
            .chain(self.descriptions.clone())
            .chain([self.project.with_trust(project.clone())]);
        let compiled = compile_layers(&layers.collect::<Vec<_>>());
        Ok(compiled.map_err(|mut problems| problems.swap_remove(0))?.policy)
    }

    /// Also gives the two folders' layers: their current files, or what stands in for broken ones.
    pub(crate) fn build(&mut self) -> (Policy, Option<Broken>, [Layer; 2]) {
        let current = || {
            let layers = [self.user.files.clone()?, self.project.files.clone()?];
            Ok((self.compile(&layers[0], &layers[1])?, layers))
        };
        let (policy, broken, layers) = match current() {
            Ok((policy, layers)) => {
                self.confirm(&policy, &layers);
                (policy, None, layers)
            }
            Err(problem) => self.fall_back(problem),
        };
        (self.with_held(policy, &layers), broken, layers)
    }

    fn confirm(&mut self, policy: &Policy, [user, project]: &[Layer; 2]) {
        // An earlier version has to be held only while the new one is looser.
        let is_kept = |old: Result<Policy, Problem>, new: &Policy| {
            old.is_ok_and(|old| !old.loosenings(new).is_empty())
        };
        let mut needless = self.project.versions().held.clone();
        needless.retain(|held| !is_kept(self.compile(user, held), policy));
        if project.files().next().is_some() || self.project.is_holding() {
            self.project.confirm(&needless);
        }
        // The user's files serve all projects, so they are compared without this one's.
        let none = Layer::default();
        let mut needless = self.user.versions().held.clone();
        needless.retain(|held| {
            self.compile(user, &none).is_ok_and(|new| !is_kept(self.compile(held, &none), &new))
        });
        self.user.confirm(&needless);
    }

    /// A broken folder gives way to its last good version, or else is left out. The other one stays in force.
    fn fall_back(&mut self, problem: Problem) -> (Policy, Option<Broken>, [Layer; 2]) {
        let user = self.user.files.clone().ok();
        let project = self.project.files.clone().ok();
        let good_user = self.user.versions().good.clone();
        let good_project = self.project.versions().good.clone();
        let none = Some(Layer::default());
        let choices = [
            (&user, &good_project, true),
            (&good_user, &project, true),
            (&good_user, &good_project, true),
            (&user, &none, false),
            (&good_user, &none, false),
            (&none, &project, false),
            (&none, &good_project, false),
        ];
        let found = choices.into_iter().find_map(|(user, project, has_last_good)| {
            let layers = [user.clone()?, project.clone()?];
            Some((self.compile(&layers[0], &layers[1]).ok()?, has_last_good, layers))
        });
        let (policy, has_last_good, layers) =
            found.unwrap_or_else(|| (snaffle_builtin::policy(), false, Default::default()));
        (policy, Some(Broken { problem: problem.to_string(), has_last_good }), layers)
    }

    /// Tightens `current` by the versions that an agent's call has replaced, and lists the loosenings that wait for a person.
    pub(crate) fn with_held(&mut self, current: Policy, [user, project]: &[Layer; 2]) -> Policy {
        let held_users = self.user.versions().held.clone();
        let held_projects = self.project.versions().held.clone();
        let accepted = held_projects.first().unwrap_or(project);
        let pairs = held_users.iter().map(|user| (user, accepted));
        let pairs = pairs.chain(held_projects.iter().map(|project| (user, project)));
        let earlier = pairs.filter_map(|(user, project)| self.compile(user, project).ok());
        let Some(earlier) = earlier.reduce(|older, newer| older.tightened_by(&newer)) else {
            return current;
        };
        let waiting = earlier.loosenings(&current);
        let mut policy = earlier.tightened_by(&current);
        policy.waiting = waiting;
        policy
    }
}
