//! The files that a search or a listing shows.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use snaffle_event::text::distinct;
use snaffle_event::{EffectKind, FileKind, FileKinds, Output, path};

use super::Surroundings;
use crate::record::Call;
use crate::record::split_line;

/// A listing only adds to what is known to exist, so the rest of a long one stays unknown.
const MAX_LISTED: usize = 256;

/// The files that a search's output names: `path:line:text`, `path`, or a diff's `+++ b/path`.
pub(super) fn hits(output: &str, call: &Call, cwd: &str, file_kinds: &FileKinds) -> Vec<String> {
    let Some(search) = call
        .effects
        .iter()
        .position(|effect| effect.kind == EffectKind::Search && effect.output != Output::Hidden)
    else {
        return Vec::new();
    };
    let run = call.effects.iter().take(search).rfind(|effect| effect.kind == EffectKind::Exec);
    let base = run.and_then(|run| run.path.as_deref()).unwrap_or(cwd);
    let names = output.lines().filter_map(|line| {
        let (is_diff, line) =
            (line.starts_with("+++ b/"), line.strip_prefix("+++ b/").unwrap_or(line));
        let (file, _) = split_line(line);
        let file = if path::is_absolute(file) && !file.starts_with('/') {
            file
        } else {
            file.split(':').next()?
        };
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
pub(super) fn listed(
    output: &str,
    call: &Call,
    around: Surroundings,
    file_kinds: &FileKinds,
) -> Vec<String> {
    let mut looks = call.effects.iter().filter(|effect| effect.kind != EffectKind::Exec);
    let (Some(list), None) =
        (looks.next().filter(|effect| effect.kind == EffectKind::List), looks.next())
    else {
        return Vec::new();
    };
    let Some(folder) = list.path.as_deref().filter(|folder| around.facts.exists(folder).is_none())
    else {
        return Vec::new();
    };
    let base = call.effects.first().and_then(|first| first.path.as_deref()).unwrap_or(folder);
    let is_one_folder =
        !list.recursive && list.file == FileKind::Other && !path::has_wildcard(folder);
    let names = output.lines().filter_map(|line| line.split_whitespace().last());
    let files =
        names.filter(|name| file_kinds.of_name(name) != FileKind::Other).filter_map(|name| {
            match name.contains('/') {
                true => Some(path::resolve(base, name)),
                false => is_one_folder.then(|| path::resolve(folder, name)),
            }
        });
    files.take(MAX_LISTED).collect()
}
