//! Looks at the project's code: which definitions an edit changes, and how a failure leads to them.

use snaffle_effects::Facts;
use snaffle_event::code::defined_name;
use snaffle_event::text::{changed_lines, distinct, start};
use snaffle_event::{EditNature, Effect, EffectKind, FileKind, Output, Place, WriteMode, path};
use snaffle_rootcause::{Chain, Change, ChangeKind, Failure, Outline};
use snaffle_secrets::{Secrets, Sensitivity};

use super::{Observer, Surroundings};
use crate::record::Call;
use crate::store::State;
use crate::{evidence, files};

const MAX_DEFINITIONS: usize = 4;
/// How much of a change is searched for them.
const MAX_SEARCHED_BYTES: usize = 64 << 10;
/// How much code is outlined for one failure.
const MAX_FILES: usize = 128;
const MAX_FOLDERS: usize = 64;
const MAX_BYTES: usize = 1 << 20;

/// The definitions that `effect` changes. The file on the disk says, or else the edit's own text, or an earlier read.
pub(super) fn within(effect: &Effect, state: &State, facts: &dyn Facts) -> Vec<String> {
    let is_code = effect.kind == EffectKind::Write
        && effect.file.is_code()
        && effect.edit.nature == EditNature::Code;
    let (Some(file), Some(new), true) = (effect.path.as_deref(), effect.text.as_deref(), is_code)
    else {
        return Vec::new();
    };
    let old = effect.replaced.as_deref().unwrap_or_default();
    let (shared, removed, added) = changed_lines(old, new);
    let changed =
        [removed, added].into_iter().flat_map(|lines| start(lines, MAX_SEARCHED_BYTES).lines());
    let mut changed = changed.filter(|line| !line.trim().is_empty()).peekable();
    let opens_one = changed.peek().is_some_and(|line| defined_name(line).is_some());
    let last_defined = |text: &str| text.lines().rev().find_map(defined_name).map(str::to_owned);
    let context: String = old.split_inclusive('\n').take(shared).collect();
    let on_disk = || {
        let source = facts.source(file)?;
        let start = source.find(old)? + context.len();
        last_defined(&source[..source[start..].find('\n').map_or(source.len(), |end| start + end)])
    };
    let as_read = || {
        let outline = files::outlines(state).iter().find(|outline| outline.file == file)?;
        outline.holder_of(old).map(str::to_owned)
    };
    let is_fragment = effect.mode == Some(WriteMode::Edit) && !old.is_empty();
    // A fragment that starts in the middle of a line can look like a definition, so the file itself is asked first.
    let in_context = || if opens_one { None } else { last_defined(&context) };
    let enclosing = if opens_one && removed.trim().is_empty() {
        None
    } else if is_fragment {
        on_disk().or_else(as_read).or_else(in_context)
    } else {
        in_context()
    };
    let names = enclosing.as_deref().into_iter().chain(changed.filter_map(defined_name));
    distinct(names, MAX_DEFINITIONS)
}

/// The outline of the one file of code that `call` shows, if the disk will not be there to ask later.
pub(super) fn as_read(call: &Call, output: &str, secrets: &Secrets) -> Option<Outline> {
    let read = call.only_effect()?;
    let is_code =
        read.kind == EffectKind::Read && read.file.is_code() && read.place == Place::Project;
    if !is_code || read.stamp.is_some() || read.output > Output::Selected {
        return None;
    }
    let outline = Outline::of(read.path.as_ref()?, &secrets.redact(output, Sensitivity::Likely));
    (outline.size() > 0).then_some(outline)
}

/// How the failing code comes to use what has been edited since `call`'s checks last passed.
pub(super) fn chains(observer: Observer, failure: &Failure, call: &Call) -> Vec<Chain> {
    let Observer { state, policy, around, .. } = observer;
    let last_pass = evidence::last_pass(state, call.checks().map(|(_, _, check)| check));
    let own: Vec<_> = call.effects.iter().filter_map(Change::of_write).collect();
    let earlier = evidence::timeline(state).since(last_pass).map(|entry| &entry.change);
    let edits: Vec<_> =
        earlier.chain(&own).filter(|change| change.kind == ChangeKind::Edit).collect();
    let edited = distinct(edits.iter().rev().map(|change| change.subject.as_str()), MAX_FILES);
    // One suspect needs no ranking, and reading code would slow the commonest failure.
    if edited.len() < 2 {
        return Vec::new();
    }

    let Surroundings { workspace, facts, .. } = around;
    let run_in = call.checks().filter_map(|(_, effect, _)| effect.path.as_deref());
    let beside_edits = edited.iter().map(|file| path::parent(file));
    let folders = distinct(run_in.chain([&*workspace.root]).chain(beside_edits), MAX_FILES);
    let failing = failure.files.iter().filter_map(|file| {
        let mut places = folders.iter().map(|folder| path::resolve(folder, file));
        places.find(|file| path::within(&workspace.root, file) && facts.exists(file) == Some(true))
    });
    let central: Vec<_> = failing.take(8).chain(edited).collect();
    let parents = central.iter().map(|file| path::parent(file));
    let folders = distinct(parents.chain([&*workspace.root]), MAX_FOLDERS);
    let languages = distinct(central.iter().map(|file| path::extension(file)), 4);
    let files = [central, sources_near(observer, folders, &languages)].concat();

    let mut outlines = Vec::new();
    let mut bytes = 0;
    for file in distinct(files.iter().map(String::as_str), MAX_FILES) {
        if bytes < MAX_BYTES
            && let Some(source) = facts.source(&file)
        {
            bytes += source.len();
            outlines.push(Outline::of(&file, &source));
        }
    }
    outlines.extend_from_slice(files::outlines(state));
    snaffle_rootcause::chains(&outlines, failure, &edits, policy.file_kinds())
}

/// The source files in `folders`, and then in the folders below those.
fn sources_near(observer: Observer, mut folders: Vec<String>, endings: &[String]) -> Vec<String> {
    let mut files = Vec::new();
    let mut visited = 0;
    while visited < folders.len() && files.len() < MAX_FILES {
        for name in observer.around.facts.entries(&folders[visited]) {
            let entry = format!("{}/{name}", folders[visited]);
            let kind = observer.policy.file_kinds().of(&name);
            let may_hold_source =
                kind == FileKind::Other && !name.contains('.') && name != "vendor";
            if kind == FileKind::Source && endings.iter().any(|own| own == path::extension(&name)) {
                files.push(entry);
            } else if may_hold_source && folders.len() < MAX_FOLDERS && !folders.contains(&entry) {
                folders.push(entry);
            }
        }
        visited += 1;
    }
    files
}
