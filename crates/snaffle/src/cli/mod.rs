//! Arguments in, text out. Each command has a module of its own.

mod approve;
mod audit;
mod case;
mod check;
mod demo;
mod diagnose;
mod diff;
mod doctor;
mod explain;
mod files;
mod goal;
mod help;
mod hook;
mod import;
mod init;
mod installation;
mod list;
mod mcp;
mod new;
mod orders;
mod output;
mod phase;
mod plan;
mod promote;
mod proposals;
mod recordings;
mod replay;
mod report;
mod run;
mod serve;
mod test;
mod trace;
mod trust;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, FromArgMatches, Parser, Subcommand};
use output::Output;
use snaffle::{Compiled, Folders, Layer, PolicyFiles, Project, Runtime};

/// Enforces how AI agents work: no blind fixes, no unverified "done", and a record of it all.
#[derive(Parser)]
#[command(name = "snaffle", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  snaffle demo                See it work on a scratch project
  snaffle replay --since 7d   See what it would have said about your agents' last week
  snaffle init                Guard this project
  snaffle serve               Serve the dashboard

Exit status: 0 fine, 1 the thing checked is not fine, 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    /// Watch a scripted agent debug a real project, then serve the dashboard
    Demo(demo::Options),
    /// Write .snaffle/, trust this project and install the hooks
    Init(init::Options),
    /// Remove the hooks
    Uninstall(init::UninstallOptions),
    /// Prove that the hooks are installed, trusted and called
    Doctor(doctor::Options),
    /// Let this project's policy loosen the built-in one, and not only tighten it
    Trust(trust::Options),
    /// Answer one hook call of a coding agent: payload on stdin, reply on stdout
    Hook(hook::Options),
    /// Stand in front of an MCP server, and judge the calls of its tools
    Mcp(mcp::Options),
    /// Show what a command would do, which rules it meets, and the verdict
    Explain(explain::Options),
    /// List the calls that wait for a person, or grant one
    Approve(approve::Options),
    /// Deny a session's calls until it is resumed
    Pause(orders::PauseOptions),
    /// Let a paused session go on
    #[command(after_help = "Example:
  snaffle resume job-7")]
    Resume(orders::Options),
    /// Look for silent and overdue sessions once, as `serve` does all the time
    #[command(after_help = "Example:
  snaffle watch   From cron, where no server runs")]
    Watch,
    /// Show or set a session's phase
    #[command(subcommand)]
    Phase(phase::Command),
    /// Give a session an objective that lasts across turns
    #[command(subcommand)]
    Goal(goal::Command),
    /// Start, check, attest and close plans
    #[command(subcommand)]
    Plan(plan::Command),
    /// Drive a goal to its closure with any agent command
    Run(run::Options),
    #[command(hide = true)]
    Tether(run::TetherOptions),
    /// Judge recorded events, or your coding agents' past sessions
    Replay(replay::Options),
    /// Print the health report
    Report(report::Options),
    /// List the changes to the policy that the record suggests, or decide on one
    Proposals(proposals::Options),
    /// Mark a finding as wrong
    Wrong(proposals::WrongOptions),
    /// Serve the dashboard and the API
    Serve(serve::Options),
    /// Validate the policy
    Check(check::Options),
    /// Run the examples of the policy's rules and patterns
    Test(test::Options),
    /// Start a methodology, with an example rule and a schema for your editor
    New(new::Options),
    /// Turn an AURA profile's rules into a methodology
    Import(import::Options),
    /// List the rules, with their levels and where they come from
    #[command(after_help = "Examples:
  snaffle rules
  snaffle rules secret-handling --json")]
    Rules(list::Options),
    /// List the principles, with their roles, levels and where they come from
    #[command(after_help = "Example:
  snaffle principles root-cause")]
    Principles(list::Options),
    /// Print the constitution as text for a prompt
    Prompt(list::PromptOptions),
    /// List the verdicts that a change of policy would change
    Diff(diff::Options),
    /// Turn a wrong verdict into a test
    Case(case::Options),
    /// Put the drafts in .snaffle/drafts/ into force
    Promote(promote::Options),
    /// Print the JSON Schema of a kind of policy file
    Schema(new::SchemaOptions),
    /// Trace the failure whose output is on stdin
    Trace(trace::Options),
    /// State the cause of a failure. Agents run this, and the hook records it
    Diagnose(diagnose::Options),
    /// Verify, examine, export and prune the ledger
    #[command(subcommand)]
    Audit(audit::Command),
    /// Print a script that completes commands and options in your shell
    Completions(help::Options),
}

/// Whether the thing that a command checked is fine.
type Outcome = anyhow::Result<bool>;

pub(crate) fn main() -> ExitCode {
    // A hook call skips the argument parser, which costs time and would exit with 2 on a mistake.
    if let Some(options) = hook::Options::from_arguments() {
        hook::run(&options);
        return ExitCode::SUCCESS;
    }
    let parsed = Cli::from_arg_matches(&help::command().get_matches());
    let command = parsed.unwrap_or_else(|error| error.exit()).command;
    let out = &mut output::Lenient(anstream::stdout());
    let outcome = match command {
        Command::Demo(options) => demo::run(&options, out),
        Command::Init(options) => init::run(&options, out),
        Command::Uninstall(options) => init::uninstall(&options, out),
        Command::Doctor(options) => doctor::run(&options, out),
        Command::Trust(options) => trust::run(&options, out),
        Command::Hook(options) => {
            hook::run(&options);
            Ok(true)
        }
        Command::Mcp(options) => mcp::run(&options, out),
        Command::Explain(options) => explain::run(&options, out),
        Command::Approve(options) => approve::run(&options, out),
        Command::Pause(options) => orders::pause(&options, out),
        Command::Resume(options) => orders::resume(&options, out),
        Command::Watch => orders::watch(out),
        Command::Phase(command) => phase::run(&command, out),
        Command::Goal(command) => goal::run(command, out),
        Command::Plan(command) => plan::run(&command, out),
        Command::Run(options) => run::run(&options, out),
        Command::Tether(options) => run::tether(&options),
        Command::Import(options) => import::run(&options, out),
        Command::Replay(options) if options.only_streams() => replay::run(&options, &mut out.0),
        Command::Replay(options) => replay::run(&options, out),
        Command::Report(options) => report::run(&options, out),
        Command::Proposals(options) => proposals::run(&options, out),
        Command::Wrong(options) => proposals::wrong(&options, out),
        Command::Serve(options) => serve::run(&options, out),
        Command::Check(options) => check::run(&options, out),
        Command::Test(options) => test::run(&options, out),
        Command::New(options) => new::run(&options, out),
        Command::Rules(options) => list::rules(&options, out),
        Command::Principles(options) => list::principles(&options, out),
        Command::Prompt(options) => list::prompt(&options, out),
        Command::Diff(options) => diff::run(&options, out),
        Command::Case(options) => case::run(&options, out),
        Command::Promote(options) => promote::run(&options, out),
        Command::Schema(options) => new::schema(&options, out),
        Command::Trace(options) => trace::run(&options, out),
        Command::Diagnose(options) => diagnose::run(&options, out),
        Command::Audit(command) => audit::run(&command, out),
        Command::Completions(options) => help::completions(&options, out),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.downcast_ref().is_some_and(output::is_closed) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(&error);
            ExitCode::FAILURE
        }
    }
}

/// Who is speaking.
#[derive(Args)]
struct Person {
    /// The name to record [default: your login]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Person {
    /// With the token that the setup names, if it does.
    fn by(&self) -> anyhow::Result<snaffle::By> {
        Ok(snaffle::By { name: self.name()?, id_token: snaffle::Setup::of_user()?.id_token()? })
    }

    fn name(&self) -> anyhow::Result<String> {
        let name = self.by.clone().or_else(|| whoami::username().ok());
        name.context("your login is unknown; give your name with --by")
    }
}

/// Which policy a command uses.
#[derive(Args, Default)]
struct PolicyOptions {
    /// Use the policy of the project at this folder [default: the current one]
    #[arg(long, value_name = "FOLDER", value_parser = existing_path)]
    project: Option<PathBuf>,
    /// Treat the project as trusted for this run, as CI must
    #[arg(long)]
    trust: bool,
    /// Use the policy as it would be with .snaffle/drafts/ promoted
    #[arg(long)]
    drafts: bool,
}

impl PolicyOptions {
    fn project(&self) -> Project {
        self.project.as_deref().map_or_else(current_project, Project::at)
    }

    fn files(&self) -> Result<PolicyFiles, snaffle::Error> {
        self.files_of(&self.project())
    }

    fn files_of(&self, project: &Project) -> Result<PolicyFiles, snaffle::Error> {
        let files = PolicyFiles::read(&Folders::of_user()?, project, self.trust)?;
        if self.drafts {
            Ok(files.with_drafts(Layer::read_drafts(&project.policy_folder().join("drafts"))?))
        } else {
            Ok(files)
        }
    }

    fn compile(&self) -> Result<Compiled, snaffle::Error> {
        self.files()?.compile()
    }
}

/// The session that is named, or else the latest of the current project.
fn chosen_session(runtime: &Runtime, session: Option<&str>) -> anyhow::Result<String> {
    match session {
        Some(session) => Ok(session.to_owned()),
        None => runtime.latest_session(".".as_ref())?.context("this project has no session yet"),
    }
}

fn current_project() -> Project {
    Project::at(".".as_ref())
}

fn existing_path(argument: &str) -> io::Result<PathBuf> {
    if argument != "-" {
        std::fs::metadata(argument)?;
    }
    Ok(argument.into())
}

fn duration(argument: &str) -> Result<std::time::Duration, String> {
    let milliseconds = snaffle_policy::milliseconds(argument)?;
    Ok(std::time::Duration::from_millis(milliseconds.unsigned_abs()))
}
