//! Holds the option tables against the help of the real programs. Those that are not installed are skipped.
//!
//! Each program is only ever asked for its help. `--nocapture` shows how much was compared.
#![cfg(test)]
#![expect(clippy::print_stdout, reason = "it says which programs were absent")]

#[path = "support/analysis.rs"]
mod analysis;

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use snaffle_data::{Regex, SourceFile};
use snaffle_effects::{BUILT_IN_PROGRAMS, Program};

/// Programs that print their options for `--help`.
const LONG_HELP: &str = "base64, chmod, chown, chroot, chrt, cp, curl, cut, diff, docker, docker exec, docker run, \
    docker-compose, docker-compose exec, docker-compose run, docker-compose rm, docker-compose logs, env, fdfind, flock, \
    fold, gawk, gh api, gh gist create, gh issue create, gh pr create, grep, gzip, head, helm, install, ionice, jq, \
    kubectl exec, ln, ls, make, mkdir, mv, ncat, nice, nl, node, od, paste, patch, psql, redis-cli, rg, rm, rsync, runuser, \
    script, sed, setsid, shred, sort, stdbuf, strace, su, sudo, tail, tar, taskset, time, timeout, touch, truncate, uniq, \
    uv run, watch, wget, xargs, xz";
/// Programs that do so for `-h`.
const SHORT_HELP: &str = "git branch, git checkout, git cherry-pick, git clean, git clone, git commit, git fetch, \
    git grep, git ls-files, git merge, git push, git rebase, git reset, git restore, git rm, git switch, git tag";

/// Whether each option takes the next argument as its value.
type Options = BTreeMap<String, bool>;

static HELP: LazyLock<BTreeMap<&str, Options>> = LazyLock::new(|| {
    let long = LONG_HELP.split(", ").map(|name| (name, "--help"));
    let short = SHORT_HELP.split(", ").map(|name| (name, "-h"));
    long.chain(short).map(|(name, option)| (name, options_in(&help(name, option)))).collect()
});

fn help(name: &str, option: &str) -> String {
    let mut words = name.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).arg(option).current_dir(env!("CARGO_TARGET_TMPDIR"));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("HOME", env!("CARGO_TARGET_TMPDIR")).env("LC_ALL", "C").stdin(Stdio::null());
    let Ok(output) = command.output() else { return String::new() };
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

/// Reads lines such as `  -n, --lines=NUM   what it does`. An option that is described twice is left out.
fn options_in(help: &str) -> Options {
    static LINE: Regex = Regex::literal(
        r"^ {0,8}\t?((?:--?\w[\w-]*(?:[ =][A-Z<][\w<>-]*)?, ?)*--?\w[\w-]*)(\[\S*|=\S+|(?: [^ -]\S*)?)(?:  |\t|$| [A-Z][a-z]+ )",
    );
    let mut options = Options::new();
    let mut unclear = Vec::new();
    for line in help.replace("[no-]", "").lines() {
        let Some(parts) = LINE.captures(line) else { continue };
        let value = parts[2].trim();
        // The first has an optional value, and the second is short for a long option with these values.
        if value.starts_with('[')
            || (value.starts_with('=')
                && value.contains(',')
                && !value.contains(['[', '<', ':', '{']))
        {
            continue;
        }
        // `kubectl` shows a switch with its default.
        let takes_value = !matches!(value, "" | "=false:" | "=true:") || parts[1].contains('=');
        for name in parts[1].split([',', ' ', '=']).filter(|word| word.starts_with('-')) {
            if options.insert(name.to_owned(), takes_value) == Some(!takes_value) {
                unclear.push(name.to_owned());
            }
        }
    }
    options.retain(|name, _| !unclear.contains(name));
    options
}

#[test]
fn help_is_read_in_its_usual_layouts() {
    let help = "  -n, --lines=NUM   how many\n  -q, --quiet       say less\n      --color[=WHEN]  paint\n    \
        -e, --env list      set it\n    --all=false:\n  -f FILE, --file=FILE\n  --[no-]force  insist\n";
    let expected = [
        ("--all", false),
        ("--env", true),
        ("--file", true),
        ("--force", false),
        ("--lines", true),
        ("--quiet", false),
        ("-e", true),
        ("-f", true),
        ("-n", true),
        ("-q", false),
    ];
    assert_eq!(options_in(help), expected.map(|(name, value)| (name.to_owned(), value)).into());
}

#[test]
fn no_table_contradicts_its_program() {
    let programs: Vec<Program> =
        SourceFile::new("programs", BUILT_IN_PROGRAMS).parse().unwrap().unwrap();
    let mut wrong = Vec::new();
    let mut compared = 0;
    for (name, options) in &*HELP {
        if options.is_empty() {
            println!("skipped: {name}");
        }
        // A subcommand's own entries count before its program's.
        let levels = [name, name.split(' ').next().unwrap()];
        let listed = |option: &String| {
            levels.iter().find_map(|level| {
                let entries = || programs.iter().filter(|entry| entry.names.has(level));
                let takes_value = entries().any(|entry| {
                    entry.options_with_values().any(|listed| listed == option)
                        || entry.pairs.has(option)
                        || (entry.chdir.has(option) && level == name)
                });
                (takes_value || entries().any(|entry| entry.switches.has(option)))
                    .then_some(takes_value)
            })
        };
        for (option, takes_value) in options {
            compared += usize::from(listed(option).is_some());
            if listed(option) == Some(!takes_value) {
                wrong.push(format!("{name} {option}: takes a value is {takes_value}"));
            }
        }
    }
    println!("compared {compared} options");
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Whether the tables list it or not, no option of the real program may hide what follows it.
#[test]
fn no_real_option_hides_a_command() {
    let mut hidden = Vec::new();
    let mut tried = 0;
    let wrappers = "env, ionice, nice, setsid, stdbuf, strace, sudo, time, uv run, watch, xargs";
    let with_operand = "chroot, chrt, docker exec, docker run, docker-compose exec, docker-compose run, flock, \
        kubectl exec, taskset, timeout";
    for (names, rest, program, operand) in [
        (wrappers, "rm -r data", "rm", "data"),
        (with_operand, "1 rm -r data", "rm", "data"),
        ("docker", "volume prune", "docker", "volume"),
        ("docker-compose", "down", "docker-compose", "down"),
        ("helm", "uninstall web", "helm", "uninstall"),
    ] {
        for name in names.split(", ") {
            for (option, takes_value) in &HELP[name] {
                // With these, the program runs something else than its operands, or nothing.
                let is_exempt = matches!(
                    (name, option.as_str()),
                    (_, "--help" | "--dry-run")
                        | ("env", "-S" | "--split-string")
                        | ("flock", "-c" | "--command")
                        | ("sudo", "-e" | "--edit")
                );
                let command =
                    format!("{name} {option} {} {rest}", if *takes_value { "7" } else { "" });
                let is_found = analysis::shell(&command).iter().any(|effect| {
                    effect.program.as_deref() == Some(program)
                        && effect.operands.first().is_some_and(|first| first == operand)
                });
                tried += usize::from(!is_exempt);
                if !is_found && !is_exempt {
                    hidden.push(command);
                }
            }
        }
    }
    println!("tried {tried} options");
    assert!(hidden.is_empty(), "{hidden:#?}");
}
