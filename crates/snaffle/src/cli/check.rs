//! `snaffle check`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use snaffle::{Error, Folders, Layer, Project};
use snaffle_data::Problem;
use snaffle_event::text::counted;

use super::{Outcome, Output, PolicyOptions, output};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle check                    Each mistake, with its file and line
  snaffle check --trust --drafts   In CI, with the drafts")]
pub(super) struct Options {
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    snaffle::Setup::of_user()?.builder().map(drop)?;
    let project = options.policy.project();
    let strays = unread_files(Folders::of_user()?.config, &project);
    let compiled = options.policy.compile().and_then(|compiled| {
        if strays.is_empty() { Ok(compiled) } else { Err(Error::Policy(strays)) }
    });
    let policy = match compiled {
        Err(Error::Policy(problems)) if options.json => {
            let problems = problems.iter().map(|problem| {
                let (line, column) = problem.position.unzip();
                json!({ "file": problem.file, "line": line, "column": column, "message": problem.message })
            });
            out.json(&json!({ "ok": false, "problems": problems.collect::<Vec<_>>() }))?;
            return Ok(false);
        }
        compiled => compiled?.policy,
    };
    let principles = policy.principles.len();
    let methodologies = policy.methodologies.len();
    let rules = policy.rules().count();
    let patterns = policy.patterns.iter().count();
    if options.json {
        let summary = json!({
            "ok": true, "problems": [], "profile": policy.profile, "principles": principles,
            "methodologies": methodologies, "rules": rules, "patterns": patterns, "ignored": policy.withheld,
            "waiting": policy.waiting,
        });
        out.json(&summary)?;
        return Ok(true);
    }
    let rules = counted(rules as u64, "rule");
    let profile = policy.profile;
    writeln!(
        out,
        "The policy is valid: {principles} principles, {methodologies} methodologies, {rules}, {patterns} patterns; profile {profile}."
    )?;
    if project.policy.is_none() {
        writeln!(
            out,
            "There is no .snaffle/ here or above, so no project's policy is part of it."
        )?;
    }
    for ignored in &policy.withheld {
        writeln!(out, "Ignored until you run `snaffle trust`: {}", output::printable(ignored))?;
    }
    for waiting in &policy.waiting {
        let why = "Came with an agent's call, and waits until you run `snaffle trust`";
        writeln!(out, "{why}: {}", output::printable(waiting))?;
    }
    Ok(true)
}

/// The files that look like policy, and lie where none is read.
fn unread_files(config: PathBuf, project: &Project) -> Vec<Problem> {
    let setup = config.join(snaffle::Setup::FILE);
    let unread = |file: PathBuf, hint| {
        Problem::in_file(file.display().to_string(), format!("it is not read here; {hint}"))
    };
    let mut problems = Vec::new();
    for folder in [config, project.policy_folder()] {
        problems.extend(Layer::misnamed(&folder).into_iter().flatten());
        let strays = Layer::strays(&folder).into_iter().flatten().filter(|file| *file != setup);
        let hint = "settings go in snaffle.yaml, and methodologies in methodologies/";
        problems.extend(strays.map(|file| unread(file, hint)));
    }
    for name in [".snaffle", ".snaffle.yaml", ".snaffle.yml", "snaffle.yaml"] {
        let file = Path::new(&project.root).join(name);
        if file.is_file() {
            problems.push(unread(file, "settings go in .snaffle/snaffle.yaml"));
        }
    }
    problems
}
