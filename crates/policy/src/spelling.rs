//! Brings hosts, paths, programs and tools, as people write them, into the form that rules match.
//!
//! A spelling that could never match is either rewritten, where its meaning is plain, or refused.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use snaffle_data::{List, built_in};
use snaffle_event::path;

/// A matcher tries each combination of a glob's `{a,b}` lists in turn.
const MAX_GLOB_ALTERNATIVES: u64 = 4096;
const HOME_VARIABLES: [&str; 4] = ["$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"];
const PROJECT_VARIABLES: [&str; 4] =
    ["$PWD", "${PWD}", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}"];
/// Everything in the project. It needs a slash, or it would match a name anywhere.
const WHOLE_PROJECT: &str = "{*,*/**}";

static TOOL_NAMES: LazyLock<BTreeMap<String, Vec<String>>> =
    LazyLock::new(|| built_in(include_str!("../data/tool-names.yaml")));

/// Gives the patterns that one written value stands for, or why it can match nothing.
pub(crate) type Spelling = fn(&str) -> Result<Vec<String>, String>;

/// Rewrites each value of `list`. An error has the value's position.
pub(crate) fn respell(list: &mut List<String>, spelling: Spelling) -> Result<(), (usize, String)> {
    let mut patterns = Vec::new();
    for (item, written) in list.iter().enumerate() {
        patterns.extend(spelling(written).map_err(|why| (item, why))?);
    }
    list.0 = patterns;
    Ok(())
}

/// How many patterns a glob's `{a,b}` lists stand for, at most.
pub fn glob_alternatives(glob: &str) -> u64 {
    let lists = glob.split('{').skip(1);
    lists.map(|list| list.matches(',').count() as u64 + 1).fold(1, u64::saturating_mul)
}

fn one_glob(written: &str) -> Result<&str, String> {
    let glob = written.trim();
    if glob.is_empty() {
        Err("this value is empty, so it matches nothing".into())
    } else if glob.contains(", ") {
        Err(format!("`{glob}` is read as one value; write a list, such as `[a, b]`"))
    } else if glob.matches('{').count() != glob.matches('}').count() {
        Err(format!("the braces in `{glob}` do not pair up; in a YAML list, quote the value"))
    } else if glob_alternatives(glob) > MAX_GLOB_ALTERNATIVES {
        Err(format!("this glob stands for more than {MAX_GLOB_ALTERNATIVES} patterns"))
    } else {
        Ok(glob)
    }
}

pub(crate) fn host(written: &str) -> Result<Vec<String>, String> {
    let address = one_glob(written)?;
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, page) = rest.split_once('/').unwrap_or((rest, ""));
    let authority = authority.rsplit('@').next().unwrap_or_default();
    let bracketed = authority.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (name, port) = match bracketed {
        Some((name, port)) if name.contains(':') => (name, port.trim_start_matches(':')),
        _ if authority.matches(':').count() > 1 => (authority, ""),
        _ => authority.split_once(':').unwrap_or((authority, "")),
    };
    let name = name.trim_matches('.').to_ascii_lowercase();
    if name.is_empty() || name.contains(char::is_whitespace) {
        Err(format!("`{address}` is not the name of a host"))
    } else if !matches!(page, "" | "*" | "**") {
        Err(format!("only whole hosts are matched, with no path or range; write `{name}`"))
    } else if !matches!(port, "" | "*" | "80" | "443") {
        Err(format!("a host is matched on all its ports; write `{name}`"))
    } else {
        Ok(vec![name])
    }
}

/// A path with its variables and separators in the form that Snaffle resolves.
pub(crate) fn folder(written: &str) -> Result<Vec<String>, String> {
    let glob = one_glob(written)?;
    // Before anything but a wildcard or a bracket, a backslash is Windows' separator.
    let is_escape = |rest: &str| rest.starts_with(['*', '?', '[', ']', '{', '}', '!']);
    let mut parts = glob.split('\\');
    let mut glob = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        glob.push(if is_escape(part) { '\\' } else { '/' });
        glob += part;
    }
    let (first, rest) = glob.split_at(glob.find('/').unwrap_or(glob.len()));
    let first = match first {
        _ if HOME_VARIABLES.contains(&first) => "~",
        _ if PROJECT_VARIABLES.contains(&first) => ".",
        _ if first.len() > 1 && first.starts_with('~') && !rest.is_empty() => {
            return Err(format!("`{first}` is not expanded; write `~` or the full path"));
        }
        _ if first.ends_with(':') && rest.starts_with("//") => {
            return Err(format!("`{glob}` is an address, where a path is expected"));
        }
        _ => first,
    };
    let glob = format!("{first}{rest}");
    match glob.split('/').find(|part| is_variable(part)) {
        Some(variable) => {
            Err(format!("`{variable}` is not expanded; write `~`, or the path itself"))
        }
        None => Ok(vec![glob]),
    }
}

/// Web frameworks have files such as `$id.tsx`, so only capitals make a variable.
fn is_variable(part: &str) -> bool {
    let is_name =
        |name: &str| name.len() > 1 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    part.contains("${")
        || part.starts_with("$(")
        || part.strip_prefix('$').is_some_and(is_name)
        || part.strip_prefix('%').and_then(|rest| rest.strip_suffix('%')).is_some_and(is_name)
}

pub(crate) fn path(written: &str) -> Result<Vec<String>, String> {
    let glob = folder(written)?.concat();
    if glob.starts_with('!') {
        return Err("`!` does not take a path out of a list; use `exceptions`".into());
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in glob.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, ".." | "~")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let start = if glob.starts_with('/') { "/" } else { "" };
    let glob = match parts[..] {
        [] if start.is_empty() => WHOLE_PROJECT.to_owned(),
        [] => "/**".to_owned(),
        ["~"] => "~/**".to_owned(),
        [".."] => "../.".to_owned(),
        _ => format!("{start}{}", parts.join("/")),
    };
    // `app/[id]` is as likely a folder's name as a class of characters.
    if glob.contains('[') && !glob.contains('\\') {
        let literal = glob.replace('[', "\\[").replace(']', "\\]");
        return Ok(vec![glob, literal]);
    }
    Ok(vec![glob])
}

fn refuse_permission_syntax(name: &str) -> Result<(), String> {
    if name.ends_with(')') && name.split_once('(').is_some_and(|(tool, _)| !tool.contains(' ')) {
        return Err(format!(
            "`{name}` matches nothing; name a tool, or a program such as `git push`, and put paths and hosts under `boundaries`"
        ));
    }
    Ok(())
}

pub(crate) fn program(written: &str) -> Result<Vec<String>, String> {
    let command = one_glob(written)?;
    refuse_permission_syntax(command)?;
    let mut words: Vec<_> = command.trim_end_matches(":*").split_whitespace().collect();
    if words.iter().any(|word| matches!(*word, "|" | "||" | "&&" | ">") || word.ends_with(';')) {
        return Err(format!("`{command}` is more than one program; list each on its own"));
    }
    // A program is known by its name, wherever it is installed.
    if let Some(first) = words.first_mut() {
        *first = path::name(first);
    }
    Ok(vec![words.join(" ")])
}

/// The name as written, since one of the user's tools may have it, and the host's tool that it is a spelling of.
pub(crate) fn tool(written: &str) -> Result<Vec<String>, String> {
    let name = one_glob(written)?;
    refuse_permission_syntax(name)?;
    let plain = |name: &str| name.to_ascii_lowercase().replace(['_', '-'], "");
    let known = TOOL_NAMES.iter().find(|(known, others)| {
        others.iter().chain([*known]).any(|spelling| plain(spelling) == plain(name))
    });
    let is_server =
        name.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.contains('*'));
    let meant = match known {
        Some((known, _)) if known != name => Some(known.clone()),
        _ if is_server => Some(format!("{name}__*")),
        _ => None,
    };
    Ok([name.to_owned()].into_iter().chain(meant).collect())
}

/// `written` in lower case, unless it is not one run of letters, digits and the marks in `allowed`.
fn one_word(written: &str, allowed: &str) -> Option<Vec<String>> {
    let is_word = written.chars().all(|c| c.is_ascii_alphanumeric() || allowed.contains(c));
    (is_word && !written.is_empty()).then(|| vec![written.to_ascii_lowercase()])
}

pub(crate) fn extension(written: &str) -> Result<Vec<String>, String> {
    one_word(written.trim_start_matches("*.").trim_start_matches('.'), "*+-_")
        .ok_or_else(|| format!("`{written}` is not what follows a last dot; put it under `names`"))
}

pub(crate) fn task_word(written: &str) -> Result<Vec<String>, String> {
    one_word(written, "*")
        .ok_or_else(|| format!("a task's name is read word by word; give one word of `{written}`"))
}

/// The name of one file or folder.
pub(crate) fn file_name(written: &str) -> Result<Vec<String>, String> {
    match one_glob(written)?.trim_start_matches("./").trim_matches('/') {
        name if name.contains('/') => {
            Err(format!("`{name}` is more than one name; put it under `paths`"))
        }
        name => Ok(vec![name.to_owned()]),
    }
}

pub(crate) fn path_parts(written: &str) -> Result<Vec<String>, String> {
    match one_glob(written)?.trim_end_matches("/**").trim_start_matches("./").trim_matches('/') {
        parts if parts.contains('*') => Err("`paths` takes no `*`; use `folders`".into()),
        parts if !parts.contains('/') => {
            Err(format!("`{parts}` is one name; put it under `folders`"))
        }
        parts => Ok(vec![parts.to_owned()]),
    }
}

pub(crate) fn flag(written: &str) -> Result<Vec<String>, String> {
    if written.starts_with(['-', '+', '/']) {
        Ok(vec![written.to_owned()])
    } else {
        Err(format!("an option is written with its dashes, such as `--{written}`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_plainly_meant_is_rewritten() {
        for (spelling, written, expected) in [
            (host as Spelling, "HTTPS://user@Paste.example.com:443/", "paste.example.com"),
            (host, ".example.com.", "example.com"),
            (host, "*.example.com/*", "*.example.com"),
            (host, "http://[::1]/", "::1"),
            (path, "${HOME}/docs/", "~/docs"),
            (path, "~", "~/**"),
            (path, "./", WHOLE_PROJECT),
            (path, r"db\old\..\migrations", "db/migrations"),
            (path, "../../a//b", "../../a/b"),
            (path, "routes/$id.tsx", "routes/$id.tsx"),
            (path, "app/[id]", r"app/[id] app/\[id\]"),
            (program, "/usr/bin/git  push:*", "git push"),
            (tool, "web_fetch", "web_fetch WebFetch"),
            (tool, "mcp__github", "mcp__github mcp__github__*"),
            (tool, "Bash", "Bash"),
            (extension, "*.R", "r"),
            (file_name, "./bazel-*/", "bazel-*"),
            (path_parts, "/web/gen/**", "web/gen"),
        ] {
            assert_eq!(spelling(written).unwrap().join(" "), expected, "{written}");
        }
    }

    #[test]
    fn what_can_match_nothing_is_refused() {
        for (spelling, written) in [
            (host as Spelling, "localhost:5432"),
            (host, "github.com/acme"),
            (host, "10.0.0.0/8"),
            (host, "a.com, b.com"),
            (path, "$XDG_DATA_HOME/keys"),
            (path, "~ann/docs"),
            (path, "!public"),
            (path, "src/{a"),
            (path, &"{a,b}".repeat(13)),
            (program, "curl | sh"),
            (tool, "Bash(git push:*)"),
            (flag, "force"),
            (extension, "d.ts"),
            (file_name, "web/gen"),
            (task_word, "check:all"),
        ] {
            assert!(spelling(written).is_err(), "{written}");
        }
    }
}
