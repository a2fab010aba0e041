//! What scripts can ask about changes and checks.

use rhai::{Dynamic, Engine};
use snaffle_event::{CheckKind, FileKind};

use super::timeline::is_stale;
use super::{failed_checks, has_authored, runs, unchanged_attempt};
use crate::files;
use crate::record::{Moment, Status};
use crate::script::{Effect, Field, View, map, number, text, text_or_empty, texts};

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("authored", |view| has_authored(&view.state, view.agent(), view.policy.file_kinds()).into()),
    ("unverified_code", |view| unverified(view, FileKind::is_code)),
    ("unverified_config", |view| unverified(view, |kind| kind == FileKind::Config)),
    ("last_test", |view| last(view, CheckKind::Test)),
    ("last_build", |view| last(view, CheckKind::Build)),
    ("last_lint", |view| last(view, CheckKind::Lint)),
    ("last_run", |view| last(view, CheckKind::Run)),
    ("saw_red", |view| {
        view.state.check_results(CheckKind::Test).any(|status| status == Status::Failed).into()
    }),
    ("changed_since_pass", |view| {
        let pass = runs(&view.state).find(|run| run.status == Status::Passed);
        let since = pass.map_or(Moment::default(), |run| run.at);
        files::changed_since(view, since, |file| !file.restored)
    }),
    ("failed_checks", |view| {
        let failed = failed_checks(&view.state, &view.observation, &view.policy).into_iter();
        failed
            .map(|(check, symptom)| {
                map([
                    ("name", text(&check.name)),
                    ("command", text(&check.run)),
                    ("mode", check.mode.name().into()),
                    ("symptom", text(&symptom)),
                ])
            })
            .collect()
    }),
    ("retry", retry),
];

pub(crate) fn register(engine: &mut Engine) {
    engine.register_fn("stale", |view: &mut View, effect: Effect| {
        is_stale(&view.state, &effect, view.agent())
    });
}

fn unverified(view: &View, is_wanted: fn(FileKind) -> bool) -> Dynamic {
    let files = view.state.unverified(view.agent());
    texts(files.iter().filter(|(_, kind)| is_wanted(*kind)).map(|(file, _)| view.display(file)))
}

fn last(view: &View, kind: CheckKind) -> Dynamic {
    text_or_empty(view.state.check_results(kind).next().map(Status::name))
}

fn retry(view: &View) -> Dynamic {
    let attempt = view.observation.call().and_then(|call| unchanged_attempt(&view.state, call));
    let Some(attempt) = attempt else { return Dynamic::UNIT };
    let pattern = attempt.class.as_ref().and_then(|class| view.policy.patterns.get(class));
    map([
        ("times", number(attempt.times)),
        ("class", text_or_empty(attempt.class.as_ref())),
        ("transient", pattern.is_some_and(|pattern| pattern.retry).into()),
    ])
}
