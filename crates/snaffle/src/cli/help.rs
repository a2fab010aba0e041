//! The first page of `--help`, and `snaffle completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::output::BOLD;
use super::{Cli, Outcome, Output};

const GROUPS: [(&str, &[&str]); 6] = [
    ("Getting started", &["demo", "replay", "init", "doctor", "uninstall", "completions"]),
    ("While agents work", &["approve", "explain", "trace", "pause", "resume", "watch"]),
    ("Long tasks", &["phase", "goal", "plan", "run"]),
    ("The record", &["report", "serve", "wrong", "proposals", "audit"]),
    (
        "Writing policy",
        &[
            "new", "check", "test", "diff", "case", "promote", "trust", "import", "rules",
            "principles", "schema",
        ],
    ),
    ("For agents and hosts", &["hook", "mcp", "prompt", "diagnose"]),
];

/// The whole command line, with its commands listed in groups, which clap cannot do by itself.
pub(super) fn command() -> clap::Command {
    let command = Cli::command();
    let line = |name: &&str| {
        let about = command.find_subcommand(name).and_then(clap::Command::get_about);
        let about = about.map(ToString::to_string).unwrap_or_default();
        format!("  {BOLD}{name:12}{BOLD:#} {about}\n")
    };
    let style = command.get_styles().get_header();
    let groups = GROUPS.map(|(title, names)| {
        format!("{style}{title}:{style:#}\n{}\n", names.iter().map(line).collect::<String>())
    });
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{style}Options:{style:#}\n{{options}}{{after-help}}",
        groups.concat()
    );
    command.help_template(template)
}

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle completions bash > ~/.local/share/bash-completion/completions/snaffle
  snaffle completions zsh > ~/.zfunc/_snaffle
  snaffle completions fish > ~/.config/fish/completions/snaffle.fish")]
pub(super) struct Options {
    /// The shell
    shell: Shell,
}

pub(super) fn completions(options: &Options, out: &mut dyn Output) -> Outcome {
    // The generator panics if it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command(), "snaffle", &mut script);
    out.write_all(&script)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;

    #[test]
    fn each_command_is_listed_once_and_has_examples_that_parse() {
        let (root, mut listed) = (command(), GROUPS.map(|(_, names)| names).concat());
        let shown: Vec<_> = root.get_subcommands().filter(|own| !own.is_hide_set()).collect();
        let mut names: Vec<_> = shown.iter().map(|own| own.get_name()).collect();
        names.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, names);

        for own in shown.into_iter().chain([&root]) {
            let help = own.get_after_help().map(ToString::to_string).unwrap_or_default();
            let lines = help.lines().filter(|line| line.starts_with("  "));
            let examples: Vec<_> = lines.filter_map(|line| line.split_once("snaffle ")).collect();
            assert!(!examples.is_empty(), "{} has no example", own.get_name());
            for (_, example) in examples {
                let words = shlex::split(example.split("  ").next().unwrap()).unwrap();
                let words = words.into_iter().take_while(|word| !word.starts_with(['>', '<']));
                let parsed = command().no_binary_name(true).try_get_matches_from(words);
                // An example's files do not exist.
                let error = parsed.err().filter(|error| error.kind() != ErrorKind::ValueValidation);
                assert!(error.is_none(), "{example}: {error:?}");
            }
        }
    }

    #[test]
    fn each_argument_is_explained() {
        let mut commands = vec![command()];
        while let Some(own) = commands.pop() {
            for argument in own.get_arguments() {
                assert!(argument.get_help().is_some(), "{} {}", own.get_name(), argument.get_id());
            }
            commands.extend(own.get_subcommands().filter(|below| !below.is_hide_set()).cloned());
        }
    }
}
