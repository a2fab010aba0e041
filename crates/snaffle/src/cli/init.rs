//! `snaffle init` and `snaffle uninstall`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use snaffle::{Folders, PolicyFiles, Runtime};
use snaffle_hosts::{HOSTS, Host, InstallScope};
use snaffle_policy::FileType;

use super::files::{existing, replace, write_linked};
use super::installation::{Installation, Places, host_parser, read_or_empty};
use super::output::{BOLD, printable};
use super::{Outcome, Output};

const STARTER: &str = include_str!("starter.yaml");

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle init                       Guard this project, in every coding agent that is found
  snaffle init --host codex,gemini   Only in these
  snaffle init --user                Guard all your projects")]
pub(super) struct Options {
    /// The coding agents to install the hooks for [default: those on this machine]
    #[arg(long, value_parser = host_parser(), value_delimiter = ',')]
    host: Vec<&'static dyn Host>,
    /// Install them for all your projects, and write nothing in this one
    #[arg(long)]
    user: bool,
}

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle uninstall                       From this project
  snaffle uninstall --user --host codex   From all your projects, in one agent

The policy and the ledger stay.")]
pub(super) struct UninstallOptions {
    /// The coding agents to remove the hooks from [default: all]
    #[arg(long, value_parser = host_parser(), value_delimiter = ',')]
    host: Vec<&'static dyn Host>,
    /// Remove those for all your projects, and not this project's
    #[arg(long)]
    user: bool,
}

/// The scope that was asked for, and the other.
fn scopes(user: bool) -> [InstallScope; 2] {
    if user {
        [InstallScope::User, InstallScope::Project]
    } else {
        [InstallScope::Project, InstallScope::User]
    }
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let folders = Folders::of_user()?;
    let places = Places::current()?;
    let hosts = if options.host.is_empty() { places.detect() } else { options.host.clone() };
    ensure!(
        !hosts.is_empty(),
        "no coding agent was found on this machine; name one with --host: {}",
        HOSTS.map(|host| host.name()).join(", ")
    );
    let program = dunce::canonicalize(std::env::current_exe()?)?;
    let program = program.to_str().context("the path of this program is not valid UTF-8")?;

    // Everything that can be refused comes before anything is written.
    if !options.user {
        let is_home = dunce::canonicalize(&places.home).is_ok_and(|home| home == places.root());
        ensure!(
            !is_home,
            "this is your home folder; run it in a project, or with --user for all of them"
        );
        PolicyFiles::read(&folders, &places.project, true)?.compile()?;
    }
    let plan = |host: &'static dyn Host| {
        let [wanted, other] = scopes(options.user).map(|scope| places.installation(host, scope));
        let has_hooks = |found: &Installation| found.hooks().is_ok_and(|hooks| !hooks.is_empty());
        let wanted = wanted?;
        let other = other.ok().filter(has_hooks);
        // With hooks at both scopes, each event would be judged twice.
        let (target, spare) = match other.filter(|other| other.file != wanted.file) {
            Some(user) if user.scope == InstallScope::User => (user, Some(wanted)),
            spare => (wanted, spare),
        };
        let text = host.hooks_file().install(host, &target.text, program);
        Ok((text.with_context(|| target.unchanged())?, target, spare))
    };
    let plans: Vec<_> = hosts.into_iter().map(plan).collect::<Result<_>>()?;

    if options.user {
        writeln!(out, "Snaffle now guards all your projects.\n")?;
        writeln!(out, "  policy  {}, and each project's .snaffle/", folders.config.display())?;
    } else {
        set_up_project(&folders, &places, out)?;
    }
    writeln!(out, "  ledger  {}", snaffle::Setup::of_user()?.ledger())?;
    let mut steps = Vec::new();
    for (text, target, spare) in &plans {
        if *text != target.text {
            replace(&target.file, text)?;
        }
        writeln!(out, "  hooks   {} ({})", target.file.display(), target.host.title())?;
        if let Some(spare) = spare {
            remove(&places, spare)?;
        }
        if target.scope == InstallScope::Project {
            steps.extend(keep_out_of_git(&places, target)?);
        }
        let obstacles = places.obstacles(target).into_iter();
        steps.extend(obstacles.map(|obstacle| format!("{}. {}", obstacle.problem, obstacle.fix)));
    }
    if !steps.is_empty() {
        writeln!(out, "\n{BOLD}Still to do{BOLD:#}")?;
    }
    steps.iter().try_for_each(|step| writeln!(out, "  - {}", printable(step)))?;
    writeln!(
        out,
        "\nStart a new session of the agent. `snaffle doctor` proves that it is guarded, and `snaffle report` shows what happened."
    )?;
    Ok(true)
}

fn set_up_project(folders: &Folders, places: &Places, out: &mut dyn Output) -> Result<()> {
    let policy = places.project.policy_folder();
    if existing(&policy.join("snaffle.yaml")).is_none() {
        write_linked(&policy, "snaffle.yaml", FileType::Settings, STARTER)?;
    }
    let commands = folders.trust(&places.project)?;
    // This caches the policy, so that there is a last good one from the start.
    Runtime::builder().policy_files(folders.clone()).build().load_policy(places.root());
    writeln!(out, "Snaffle now guards {}.\n", places.project.root)?;
    writeln!(out, "  policy  {} (trusted)", policy.display())?;
    Ok(super::trust::list_commands(&commands, out)?)
}

pub(super) fn uninstall(options: &UninstallOptions, out: &mut dyn Output) -> Outcome {
    let places = Places::current()?;
    let [scope, other] = scopes(options.user);
    let mut has_removed = false;
    let mut is_fine = true;
    for &host in if options.host.is_empty() { &HOSTS[..] } else { &options.host } {
        let found = places.installation(host, scope);
        match found.and_then(|found| Ok((remove(&places, &found)?, found))) {
            Ok((true, found)) => {
                has_removed = true;
                writeln!(out, "Removed the hooks from {}.", found.file.display())?;
            }
            Ok(_) => {}
            Err(error) => {
                is_fine = false;
                super::output::complain(&error);
            }
        }
        if let Ok(left) = places.installation(host, other)
            && left.hooks().is_ok_and(|hooks| !hooks.is_empty())
        {
            let flag = if options.user { "without" } else { "with" };
            let file = left.file.display();
            writeln!(out, "Those in {file} stay. Run this {flag} --user to remove them.")?;
        }
    }
    if has_removed {
        writeln!(out, "The policy and the ledger are kept.")?;
    } else if is_fine {
        let scope = if options.user { "for all projects" } else { "in this project" };
        writeln!(out, "There are no Snaffle hooks to remove {scope}.")?;
    }
    Ok(is_fine)
}

/// Takes Snaffle's hooks out, with the file and its folders if nothing else is in them. Says whether there were any.
fn remove(places: &Places, found: &Installation) -> Result<bool> {
    if !found.text.contains("snaffle") {
        return Ok(false);
    }
    let text = found.host.hooks_file().uninstall(&found.text).with_context(|| found.unchanged())?;
    if text == found.text {
        return Ok(false);
    }
    if !text.is_empty() || found.file.is_symlink() || is_tracked(places, found) {
        let is_json = found.file.extension().is_some_and(|ending| ending == "json");
        replace(&found.file, if text.is_empty() && is_json { "{}\n" } else { &text })?;
        return Ok(true);
    }
    fs::remove_file(&found.file).with_context(|| found.unchanged())?;
    let depth = found.host.hooks_path(found.scope).matches('/').count();
    let _ = found.file.ancestors().skip(1).take(depth).try_for_each(fs::remove_dir);
    if found.scope == InstallScope::Project {
        set_excluded(places, found, false)?;
    }
    Ok(true)
}

/// The hooks name a path on this machine, so they must not be committed. Gives what is left for the person to do.
fn keep_out_of_git(places: &Places, hooks: &Installation) -> Result<Option<String>> {
    let name = hooks.host.hooks_path(InstallScope::Project);
    let is_ours =
        hooks.host.hooks_file().uninstall(&hooks.text).is_ok_and(|rest| rest.trim().is_empty());
    if !is_tracked(places, hooks) && (is_ours || name.contains(".local.")) {
        return set_excluded(places, hooks, true).map(|()| None);
    }
    Ok(Some(format!(
        "{name} holds settings of yours, and now a path on this machine. Do not commit that, or use `snaffle init --user`."
    )))
}

fn is_tracked(places: &Places, hooks: &Installation) -> bool {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=", "ls-files", "--error-unmatch"])
        .arg(&hooks.file)
        .current_dir(places.root());
    git.stdout(Stdio::null()).stderr(Stdio::null());
    hooks.scope == InstallScope::Project
        && !hooks.text.is_empty()
        && git.status().is_ok_and(|status| status.success())
}

fn set_excluded(places: &Places, hooks: &Installation, wanted: bool) -> Result<()> {
    let git = Path::new(&places.project.repository).join(".git");
    let exclude = git.join("info/exclude");
    let line = format!("/{}", hooks.host.hooks_path(InstallScope::Project));
    // All worktrees share the list, and another may still have its hooks.
    if !git.is_dir() || (!wanted && git.join("worktrees").is_dir()) {
        return Ok(());
    }
    let text = read_or_empty(&exclude)?;
    if text.lines().any(|known| known == line) == wanted {
        return Ok(());
    }
    let lines = text.lines().filter(|known| *known != line).chain(wanted.then_some(&*line));
    replace(&exclude, &lines.flat_map(|line| [line, "\n"]).collect::<String>())
}
