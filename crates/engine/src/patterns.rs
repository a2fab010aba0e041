//! Matches the patterns that a policy gives for programs, hosts and paths.

use snaffle_event::{Effect, Verbs, path};

/// Whether `effect` is a run of `name`, which is a program with any subcommands and options. `...` skips operands.
pub(crate) fn is_program(name: &str, effect: &Effect) -> bool {
    let is_option = |word: &&str| word.len() > 1 && word.starts_with('-');
    let has = |flag: &str| {
        effect.flags.iter().any(|given| given == flag || fast_glob::glob_match(flag, given))
    };
    let has_option = |option: &str| {
        has(option)
            || (!option.starts_with("--")
                && option.chars().skip(1).all(|letter| has(&format!("-{letter}"))))
    };
    let fits = |word: &str, actual: &String| word == "*" || fast_glob::glob_match(word, actual);
    let mut words = name.split(' ').filter(|word| !is_option(word));
    let mut operands = effect.operands.iter();
    let mut may_skip = false;
    words.next().zip(effect.program.as_ref()).is_some_and(|(word, program)| fits(word, program))
        && words.all(|word| match effect.verbs {
            _ if word == "..." => {
                may_skip = true;
                effect.verbs != Verbs::None
            }
            Verbs::All => effect.operands.iter().any(|task| fits(word, task)),
            _ if std::mem::take(&mut may_skip) => operands.any(|operand| fits(word, operand)),
            _ => operands.next().is_some_and(|operand| fits(word, operand)),
        })
        && name.split(' ').filter(is_option).all(has_option)
}

pub(crate) fn host_matches(pattern: &str, host: &str) -> bool {
    let pattern = pattern.to_ascii_lowercase();
    fast_glob::glob_match(&pattern, host)
        || host.strip_suffix(&pattern).is_some_and(|below| below.ends_with('.'))
}

/// Globs work as in `.gitignore`: a bare name matches at any depth, and a folder matches what is in it.
pub(crate) fn path_matches(pattern: &str, file: &str, root: &str, home: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let (pattern, subject) = match pattern.strip_prefix("~/") {
        Some(in_home) => (in_home, path::below(home, file).or(file.strip_prefix("~/"))),
        None if pattern.starts_with("**") || path::is_absolute(pattern) => (pattern, Some(file)),
        None if pattern.starts_with("../") => {
            return path_matches(&path::resolve(root, pattern), file, root, home);
        }
        None if pattern.contains('/') => (pattern, path::below(root, file)),
        None => {
            return path::display(root, file)
                .split('/')
                .any(|part| fast_glob::glob_match(pattern, part));
        }
    };
    let matches = |above: &str| {
        fast_glob::glob_match(pattern, above) || Some(above) == pattern.strip_suffix("/**")
    };
    subject.is_some_and(|subject| path::ancestors(subject).any(matches))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_globs_work_as_in_gitignore() {
        for (pattern, file, expected) in [
            ("*.pem", "/p/certs/a.pem", true),
            ("migrations/", "/p/db/migrations/1.sql", true),
            ("db/*.sql", "/p/db/1.sql", true),
            ("db/*.sql", "/p/old/db/1.sql", false),
            ("**/db/*.sql", "/p/old/db/1.sql", true),
            ("vault/**", "/p/vault", true),
            ("../other", "/other/a", true),
            ("/etc", "/etc/hosts", true),
            ("/etc/**", "/p/etc/hosts", false),
            ("~/.ssh", "/h/.ssh/id", true),
            ("p", "/p/a", false),
        ] {
            assert_eq!(path_matches(pattern, file, "/p", "/h"), expected, "{pattern} on {file}");
        }
    }

    #[test]
    fn a_host_stands_for_those_below_it_and_not_for_look_alikes() {
        assert!(host_matches("Example.com", "api.example.com"));
        assert!(
            !host_matches("example.com", "notexample.com")
                && !host_matches("example.com", "example.com.evil.test")
        );
    }
}
