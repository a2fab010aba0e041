//! The questions about what came before that scripts ask of `session`.

use rhai::{Dynamic, Engine};
use snaffle_event::path;

use super::Session;
use super::effect::Effect;
use super::text::each;
use super::{View, texts};
use crate::rules::path_matches;
use crate::state::Mark;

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
        });
}

impl View {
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
