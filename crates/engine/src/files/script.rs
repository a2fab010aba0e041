//! What scripts can ask about files.

use rhai::{Dynamic, Engine};
use snaffle_event::path;

use super::seen::{has_searched, is_disposable};
use super::touched::TOUCHED;
use super::{PATHS, TouchedFile, any_seen, is_scratch};
use crate::patterns::path_matches;
use crate::record::{Moment, Step};
use crate::script::{Effect, Field, View, each, texts};
use crate::session::prompted_at;

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("searched", |view| has_searched(&view.state).into()),
    ("changed", |view| changed_in_task(view, TouchedFile::is_written)),
    ("deleted", |view| changed_in_task(view, |file| file.deleted)),
];

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("seen", |view: &mut View, file: &str| view.state.has_seen(&view.resolve(file)))
        .register_fn("created", |view: &mut View, file: &str| {
            view.state.has_created(&view.resolve(file))
        })
        .register_fn("is_scratch", |view: &mut View, file: &str| {
            is_scratch(&view.state, &view.resolve(file))
        })
        .register_fn("disposable", |view: &mut View, effect: Effect| {
            is_disposable(&view.state, &effect)
        })
        .register_fn("wrote_in", wrote_in)
        .register_fn("read", |view: &mut View, globs: Dynamic| {
            !matching(view, &globs, TouchedFile::is_read).is_empty()
        })
        .register_fn("wrote", |view: &mut View, globs: Dynamic| {
            !matching(view, &globs, TouchedFile::is_written).is_empty()
        })
        .register_fn("wrote", |view: &mut View, effect: Effect| {
            let is_written = |file| any_seen(&view.state, file, |seen| seen.wrote.is_set());
            effect.path.as_deref().is_some_and(is_written)
        })
        .register_fn("files_read", |view: &mut View, globs: Dynamic| {
            texts(matching(view, &globs, TouchedFile::is_read))
        })
        .register_fn("files_written", |view: &mut View, globs: Dynamic| {
            texts(matching(view, &globs, TouchedFile::is_written))
        });
}

/// A folder stands for those below it, unless it is so broad that they are other things altogether.
fn wrote_in(view: &mut View, folder: &str) -> bool {
    let is_broad =
        |known: &str| known.matches('/').count() < 2 || path::within(known, &view.observation.home);
    let mut folders = view.state.get(PATHS).folders.iter();
    folders.any(|known| known == folder || (path::within(known, folder) && !is_broad(known)))
}

fn matching(view: &View, globs: &Dynamic, is_wanted: impl Fn(&TouchedFile) -> bool) -> Vec<String> {
    let observation = &view.observation;
    let globs = each(globs);
    let is_named = |file: &str| {
        globs.iter().any(|glob| {
            glob == file || path_matches(glob, file, &observation.root, &observation.home)
        })
    };
    find(view, Step::NEVER, is_named, is_wanted)
}

fn changed_in_task(view: &View, is_wanted: fn(&TouchedFile) -> bool) -> Dynamic {
    changed_since(view, Moment::start_of(prompted_at(&view.state)), is_wanted)
}

/// The project's files that any agent has written or deleted after `since`.
pub(crate) fn changed_since(
    view: &View,
    since: Moment,
    is_wanted: impl Fn(&TouchedFile) -> bool,
) -> Dynamic {
    let observation = &view.observation;
    let since = since.step();
    let is_in_project = |file: &str| {
        path::within(&observation.root, file) || path::within(observation.project(), file)
    };
    texts(find(view, since, is_in_project, |file| file.wrote > since && is_wanted(file)))
}

fn find(
    view: &View,
    since: Step,
    is_named: impl Fn(&str) -> bool,
    is_wanted: impl Fn(&TouchedFile) -> bool,
) -> Vec<String> {
    let wanted =
        TOUCHED.find(&view.state, since.into(), is_named).filter(|(_, file)| is_wanted(file));
    let mut files: Vec<_> = wanted.map(|(path, _)| view.display(&path).to_owned()).collect();
    files.sort_unstable();
    files
}
