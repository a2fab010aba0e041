//! Scores level 4 on recorded runs in which one of several edits broke a project's tests.
//!
//! Each case's edits are made in its project and then undone. Its command is never run.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use snaffle::{Event, EventBody, Runtime};
use snaffle_engine::Note;
use snaffle_rootcause::{Suspect, Trigger};

use crate::{Input, read_cases};

#[derive(Deserialize)]
struct Case {
    id: String,
    project: String,
    command: String,
    pass_output: String,
    edits: Vec<Edit>,
    guilty: usize,
    fail_output: String,
    exit_code: i64,
}

#[derive(Deserialize)]
struct Edit {
    file: String,
    old: String,
    new: String,
}

/// What Snaffle can know of the code.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Sight {
    Disk,
    ReadsOnly,
}

pub(crate) fn score(input: &Input) -> Result<()> {
    for file in &input.files {
        let cases: Vec<Case> = read_cases(file)?;
        for sight in [Sight::Disk, Sight::ReadsOnly] {
            let (mut first, mut among) = (0, 0);
            for case in &cases {
                let suspects = suspects(case, sight)?;
                let guilty = &case.edits[case.guilty].file;
                let change = format!("edit of {guilty}");
                let rank = suspects.iter().position(|suspect| suspect.change == change);
                first += u32::from(rank == Some(0));
                among += u32::from(rank.is_some());
                if rank != Some(0) && input.list {
                    let id = &case.id;
                    println!(
                        "{id} ({sight:?}): it was {guilty}, and the suspects are {suspects:?}"
                    );
                }
            }
            let all = cases.len();
            println!(
                "{file} ({sight:?}): first in {first} of {all}, among the three shown in {among}"
            );
        }
    }
    Ok(())
}

fn suspects(case: &Case, sight: Sight) -> Result<Vec<Suspect>> {
    let builder = Runtime::builder();
    let runtime = if sight == Sight::Disk { builder } else { builder.replaying() }.build();
    let send = |body| {
        runtime
            .try_handle(&Event { cwd: Some(case.project.clone()), ..Event::new("s", body) }, None)
    };
    let call =
        |tool: &str, input: Value| send(EventBody::ToolCall { id: None, tool: tool.into(), input });
    let answer = |output: &str, code| {
        let exit_code = Some(code);
        send(EventBody::ToolResult { id: None, output: output.into(), ok: None, exit_code })
    };

    call("Bash", json!({ "command": case.command }))?;
    answer(&case.pass_output, 0)?;
    let mut originals = Vec::new();
    let failed = (|| -> Result<_> {
        for Edit { file, old, new } in &case.edits {
            let path = Path::new(&case.project).join(file);
            let text = fs::read_to_string(&path)?;
            call("Read", json!({ "file_path": file }))?;
            answer(&text, 0)?;
            call("Edit", json!({ "file_path": file, "old_string": old, "new_string": new }))?;
            fs::write(&path, text.replacen(old, new, 1))?;
            originals.push((path, text));
            answer("", 0)?;
        }
        call("Bash", json!({ "command": case.command }))?;
        Ok(answer(&case.fail_output, case.exit_code)?)
    })();
    originals.into_iter().rev().try_for_each(|(path, text)| fs::write(path, text))?;

    let ranked = failed?.record.judgement.notes.into_iter().find_map(|note| match note {
        Note::IncidentOpened { trace, .. } => match trace.trigger {
            Trigger::Suspects(suspects) => Some(suspects),
            _ => None,
        },
        _ => None,
    });
    Ok(ranked.unwrap_or_default())
}
