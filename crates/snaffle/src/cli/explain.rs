//! `snaffle explain`.

use anyhow::Context;
use clap::Args;
use serde_json::json;
use snaffle::{Event, EventBody, Explanation, Runtime, Verdict};
use snaffle_event::parse_json;
use snaffle_event::text::counted;

use super::output::{BOLD, DIM, printable, style_of};
use super::{Outcome, Output, PolicyOptions};

#[derive(Args)]
#[command(
    after_help = "Nothing is run or recorded. The call is judged as the first of a new session.

Examples:
  snaffle explain 'cd .. && rm -rf build'
  snaffle explain --json -- git push --force
  snaffle explain --tool refund --role support '{\"order_id\": 7}'"
)]
pub(super) struct Options {
    /// A shell command in quotes, or with --tool that tool's arguments as JSON
    #[arg(required_unless_present = "words")]
    command: Option<String>,
    /// The command as separate words
    #[arg(last = true, conflicts_with = "command")]
    words: Vec<String>,
    /// The tool that is called
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The agent's role
    #[arg(long)]
    role: Option<String>,
    /// Also list the rules that are about other programs, tools or effects
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let written = match &options.command {
        Some(whole) => whole.clone(),
        None => shlex::try_join(options.words.iter().map(String::as_str))?,
    };
    let input = match &options.tool {
        Some(_) => parse_json(written.as_bytes()).context("the tool's arguments are unreadable")?,
        None => json!({ "command": written }),
    };
    let tool = options.tool.as_deref().unwrap_or("Bash").to_owned();
    let call = EventBody::ToolCall { id: None, tool, input };
    let cwd = options.policy.project.as_ref().map(|folder| folder.display().to_string());
    let event = Event { cwd, role: options.role.clone(), ..Event::new("explain", call) };
    let runtime = Runtime::builder()
        .policy(options.policy.compile()?.policy)
        .guarding(&snaffle::Folders::of_user()?)
        .build();
    let explanation = runtime.explain(&event)?;
    let Explanation { record, trials } = &explanation;
    let observation = &record.observation;
    let verdict = Verdict { request: None, ..record.judgement.verdict.clone() };
    if options.json {
        let all = json!({ "decision": verdict.decision, "effects": observation.effects(), "rules": trials, "verdict": verdict });
        out.json(&all)?;
        return Ok(true);
    }

    writeln!(out, "{BOLD}Effects{BOLD:#}")?;
    for (kind, target, notes) in explanation.effects() {
        writeln!(out, "  {kind:8} {target}  {DIM}{notes}{DIM:#}")?;
    }
    writeln!(out, "\n{BOLD}Rules{BOLD:#}")?;
    let (unrelated, tried): (Vec<_>, Vec<_>) =
        trials.iter().partition(|trial| !options.all && !trial.is_relevant());
    let width = tried.iter().map(|trial| trial.rule.len()).max().unwrap_or_default();
    for trial in tried {
        let reason = trial.miss.map_or(format!("{BOLD}fired{BOLD:#}"), |miss| miss.to_string());
        writeln!(out, "  {:width$}  {reason}", printable(&trial.rule))?;
    }
    if !unrelated.is_empty() {
        let others = counted(unrelated.len() as u64, "more rule");
        writeln!(out, "  {DIM}{others} asleep or about other things (--all lists them){DIM:#}")?;
    }
    let style = style_of(verdict.decision);
    writeln!(out, "\n{BOLD}Verdict{BOLD:#} {style}{}{style:#}", verdict.decision)?;
    for line in verdict.reason().iter().chain(&verdict.notices) {
        writeln!(out, "{}", printable(line))?;
    }
    if let Some(call) = observation.call().filter(|call| call.undescribed) {
        writeln!(
            out,
            "Nobody has described the tool `{}`, so its effects are unknown. Names are case-sensitive.",
            printable(&call.tool)
        )?;
    }
    Ok(true)
}
