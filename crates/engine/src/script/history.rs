//! The questions about what came before that scripts ask of `session`.

use rhai::{Dynamic, Engine, EvalAltResult};
use snaffle_event::{Exit, HookPoint, path};
use snaffle_policy::milliseconds;

use super::Session;
use super::effect::Effect;
use super::text::each;
use super::{View, number, texts};
use crate::rules::path_matches;
use crate::state::{Mark, Use, names, program_names, step};

pub(crate) fn register(engine: &mut Engine) {
    let is_read = |mark: &Mark| mark.looked > 0;
    engine
        .register_fn("read", move |session: &mut Session, globs: Dynamic| {
            !session.0.files(&globs, is_read).is_empty()
        })
        .register_fn("wrote", |session: &mut Session, globs: Dynamic| {
            !session.0.files(&globs, Mark::is_written).is_empty()
        })
        .register_fn("wrote", |session: &mut Session, effect: Effect| {
            effect
                .path
                .as_deref()
                .is_some_and(|file| session.0.state.files().any(file, |mark| mark.wrote > 0))
        })
        .register_fn("files_read", move |session: &mut Session, globs: Dynamic| {
            texts(session.0.files(&globs, is_read))
        })
        .register_fn("files_written", |session: &mut Session, globs: Dynamic| {
            texts(session.0.files(&globs, Mark::is_written))
        })
        .register_fn("called", |session: &mut Session, names: Dynamic| {
            session.0.latest_use(&names) > 0
        })
        .register_fn("succeeded", |session: &mut Session, names: Dynamic| {
            session.0.latest_success(&names) > 0
        })
        .register_fn(
            "succeeded_since",
            |session: &mut Session, names: Dynamic, earlier: Dynamic| {
                session.0.latest_success(&names) > session.0.latest_use(&earlier)
            },
        )
        .register_fn("count", |session: &mut Session, names: Dynamic| {
            let before: u64 = session.0.uses(&names, |used| used.count).iter().sum();
            number(before + session.0.on_this_line(&names).len() as u64)
        })
        .register_fn(
            "count",
            |session: &mut Session,
             names: Dynamic,
             window: &str|
             -> Result<_, Box<EvalAltResult>> {
                let View { state, observation, .. } = &session.0;
                let since = observation.time.saturating_sub(milliseconds(window)?);
                let before: usize =
                    each(&names).iter().map(|name| state.uses_since(name, since)).sum();
                Ok(number(before + session.0.on_this_line(&names).len()))
            },
        );
}

impl View {
    /// The steps of the runs that come before this effect in its call, each with whether the call ends if it fails.
    fn on_this_line(&self, patterns: &Dynamic) -> Vec<(u64, bool)> {
        let (view, patterns) = (self, each(patterns));
        let own = view
            .effect
            .filter(|_| view.observation.hook_point() == HookPoint::ToolCall)
            .map_or(0, |at| view.observation.run_of(at));
        let earlier = view.observation.effects()[..own].iter().enumerate();
        let named = earlier.filter(|(_, run)| {
            program_names(run)
                .iter()
                .any(|name| patterns.iter().any(|pattern| names(pattern, name)))
        });
        named
            .map(|(index, run)| (step((view.state.position(), index)), run.exit == Exit::Reported))
            .collect()
    }

    /// One figure from the uses of each name that `names` stand for.
    fn uses(&self, names: &Dynamic, figure: fn(&Use) -> u64) -> Vec<u64> {
        let names = each(names);
        names.iter().flat_map(|name| self.state.uses(name)).map(|(_, used)| figure(&used)).collect()
    }

    fn latest_use(&self, names: &Dynamic) -> u64 {
        let stored = self.uses(names, |used| used.last).into_iter().max();
        self.on_this_line(names).last().map(|(at, _)| *at).or(stored).unwrap_or(0)
    }

    /// In `a && b`, `a` has succeeded by the time that `b` runs.
    fn latest_success(&self, names: &Dynamic) -> u64 {
        let stored = self.uses(names, |used| used.last_success).into_iter().max();
        self.on_this_line(names)
            .iter()
            .rfind(|(_, gates)| *gates)
            .map(|(at, _)| *at)
            .or(stored)
            .unwrap_or(0)
    }

    fn files(&self, globs: &Dynamic, is_wanted: impl Fn(&Mark) -> bool) -> Vec<String> {
        let observation = &self.observation;
        let globs = each(globs);
        let is_named = |file: &str| {
            globs.iter().any(|glob| {
                glob == file || path_matches(glob, file, &observation.root, &observation.home)
            })
        };
        self.touched(0, is_named, is_wanted)
    }

    /// The project's files that any agent has written or deleted after the step `since`.
    pub(crate) fn changed(&self, since: u64, is_wanted: impl Fn(&Mark) -> bool) -> Dynamic {
        let observation = &self.observation;
        let is_own = |file: &str| {
            path::within(&observation.root, file) || path::within(observation.project(), file)
        };
        texts(self.touched(since, is_own, |mark| mark.wrote > since && is_wanted(mark)))
    }

    fn touched(
        &self,
        since: u64,
        is_named: impl Fn(&str) -> bool,
        is_wanted: impl Fn(&Mark) -> bool,
    ) -> Vec<String> {
        let wanted = self.state.touched().find(since, is_named).filter(|(_, mark)| is_wanted(mark));
        let mut files: Vec<_> = wanted
            .map(|(file, _)| path::display(&self.observation.root, &file).to_owned())
            .collect();
        files.sort_unstable();
        files
    }
}
