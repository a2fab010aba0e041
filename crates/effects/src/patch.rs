//! Finds the files that a unified diff or an `apply_patch` envelope changes.

use snaffle_event::{Effect, EffectKind, WriteMode};

use crate::edit;
use crate::shell::{Shell, Word};

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Update,
    Delete,
}

struct FilePatch<'a> {
    action: Operation,
    path: &'a str,
    old: String,
    new: String,
}

impl Shell<'_> {
    /// Records the effects of applying `patch`. One that names no file is a write to an unknown place.
    pub(crate) fn apply_patch(&mut self, patch: &str) {
        let files = parse(patch);
        if files.is_empty() {
            self.emit(Effect { mode: Some(WriteMode::Edit), ..Effect::new(EffectKind::Write) });
        }
        for file in files {
            let target = Word::known(file.path);
            let effect = match file.action {
                Operation::Delete => self.target(EffectKind::Delete, &target),
                Operation::Add => edit::whole(Effect {
                    text: Some(file.new),
                    ..self.write(&target, WriteMode::Replace)
                }),
                Operation::Update => {
                    edit::partial(self.write(&target, WriteMode::Edit), &file.old, &file.new)
                }
            };
            self.emit(effect);
        }
    }
}

fn parse(patch: &str) -> Vec<FilePatch<'_>> {
    let mut files: Vec<FilePatch> = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let header = if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            Some(match (diff_path(old), diff_path(&new[4..])) {
                ("/dev/null", new) => (Operation::Add, new),
                (old, "/dev/null") => (Operation::Delete, old),
                (_, new) => (Operation::Update, new),
            })
        } else {
            envelope_header(line)
        };
        if let Some((action, path)) = header {
            files.push(FilePatch { action, path, old: String::new(), new: String::new() });
        } else if let Some(file) = files.last_mut()
            && let Some((mark, text)) = line.split_at_checked(1)
        {
            for (side, marks) in [(&mut file.old, [" ", "-"]), (&mut file.new, [" ", "+"])] {
                if marks.contains(&mark) {
                    side.extend([text, "\n"]);
                }
            }
        }
    }
    files
}

fn envelope_header(line: &str) -> Option<(Operation, &str)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    let action = match verb {
        "Add File" | "Move to" => Operation::Add,
        "Update File" => Operation::Update,
        "Delete File" => Operation::Delete,
        _ => return None,
    };
    Some((action, path.trim()))
}

fn diff_path(header: &str) -> &str {
    let path = header.split('\t').next().unwrap_or(header).trim().trim_matches('"');
    path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path)
}
