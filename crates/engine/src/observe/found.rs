//! The files that a search or a listing shows.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use snaffle_event::text::distinct;
use snaffle_event::{Effect, EffectKind, FileKind, Output, path};

use super::Observer;
use crate::record::{Call, split_line};

/// A listing only adds to what is known to exist, so the rest of a long one stays unknown.
const MAX_LISTED: usize = 256;

/// The files that a search's output names: `path:line:text`, `path`, or a diff's `+++ b/path`.
pub(super) fn hits(observer: Observer, output: &str, call: &Call) -> Vec<String> {
    let is_search =
        |effect: &Effect| effect.kind == EffectKind::Search && effect.output != Output::Hidden;
    let Some(search) = call.effects.iter().position(is_search) else { return Vec::new() };
    let file_kinds = observer.policy.file_kinds();
    let run = call.effects.iter().take(search).rfind(|effect| effect.kind == EffectKind::Exec);
    let base = run.and_then(|run| run.path.as_deref()).unwrap_or(&observer.around.workspace.cwd);
    let names = output.lines().filter_map(|line| {
        let is_diff = line.starts_with("+++ b/");
        let line = line.strip_prefix("+++ b/").unwrap_or(line);
        let (file, _) = split_line(line);
        let has_drive = path::is_absolute(file) && !file.starts_with('/');
        let file = if has_drive { file } else { file.split(':').next()? };
        let is_path = file.chars().all(|c| c.is_alphanumeric() || "/\\:._-@+[]~ ".contains(c))
            && !file.starts_with([' ', '-', '+']);
        // A file of data has no known extension, so more has to show that it is a file.
        let is_quoted = || {
            file.contains('/')
                && !file.contains(' ')
                && (is_diff || line.strip_prefix(file).is_some_and(|rest| rest.starts_with(':')))
        };
        (is_path && (file_kinds.of_name(file) != FileKind::Other || is_quoted())).then_some(file)
    });
    distinct(names, usize::MAX).iter().map(|file| path::resolve(base, file)).collect()
}

/// The files in a plain listing of one folder, or in a list of paths.
pub(super) fn listed(observer: Observer, output: &str, call: &Call) -> Vec<String> {
    let Some(list @ Effect { kind: EffectKind::List, path: Some(folder), .. }) = call.only_effect()
    else {
        return Vec::new();
    };
    if observer.around.facts.exists(folder).is_some() {
        return Vec::new();
    }
    let base = call.effects.first().and_then(|first| first.path.as_ref()).unwrap_or(folder);
    let is_one_folder =
        !list.recursive && list.file == FileKind::Other && !path::has_wildcard(folder);
    let resolve = |name: &str| match name.contains('/') {
        true => Some(path::resolve(base, name)),
        false => is_one_folder.then(|| path::resolve(folder, name)),
    };
    let names = output.lines().filter_map(|line| line.split_whitespace().last());
    let files = names.filter(|name| observer.policy.file_kinds().of_name(name) != FileKind::Other);
    files.filter_map(resolve).take(MAX_LISTED).collect()
}
