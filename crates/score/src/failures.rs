//! Scores levels 2 and 5 on files of labelled failures.

use anyhow::Result;
use serde::Deserialize;
use snaffle_event::path;

use crate::{Input, Share, read_cases};

#[derive(Deserialize)]
struct Case {
    id: String,
    output: String,
    class: String,
    alt_class: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

pub(crate) fn score(input: &Input) -> Result<()> {
    let policy = snaffle::built_in();
    for file in &input.files {
        let [mut classed, mut found, mut invented] = [Share::default(); 3];
        for case in read_cases::<Case>(file)? {
            let failure = policy.conventions().read(&case.output).failure(None, &policy.patterns);
            let has_class =
                failure.class == case.class || Some(&failure.class) == case.alt_class.as_ref();
            let wanted = case.file.as_deref().zip(case.line);
            let has_place =
                wanted.zip(failure.location.as_ref()).is_some_and(|((file, line), at)| {
                    at.line == line && path::name(&at.file) == path::name(file)
                });
            classed.add(has_class);
            match wanted {
                Some(_) => found.add(has_place),
                None => invented.add(failure.location.is_some()),
            }
            if input.list && !has_class {
                println!("{}: {}, not {}: {}", case.id, failure.class, case.class, failure.symptom);
            }
            if input.list && !has_place && (wanted.is_some() || failure.location.is_some()) {
                let at = failure.location.map(|at| at.to_string());
                println!("{}: at {at:?}, not {wanted:?}", case.id);
            }
        }
        let [classed, found, invented] = [classed, found, invented]
            .map(|share| format!("{} of {} ({:.1}%)", share.count, share.of, share.percent()));
        println!(
            "{file}: class {classed}, file and line {found}, a location where none is labelled {invented}"
        );
    }
    Ok(())
}
