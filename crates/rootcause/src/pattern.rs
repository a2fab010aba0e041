//! Level 5: classes of cause, each with its advice.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use snaffle_data::{List, Regex};
use snaffle_event::Remedy;
use snaffle_event::text::{Trigrams, find_phrase};

/// The class of a failure that no pattern matches.
pub const UNCLASSIFIED: &str = "other";

/// A class of cause, as a file in `patterns/` describes it.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// The class's name.
    pub id: String,
    /// What such a failure means, and where to look.
    pub cause: String,
    /// Whether the same call may succeed later, with nothing changed.
    #[serde(default)]
    pub retry: bool,
    /// Whether a check can fail this way before it has run any of the project's code.
    #[serde(default)]
    pub at_launch: bool,
    /// Whether it is about the code's form, so that the fault is at the line or name that it gives.
    #[serde(default)]
    pub formal: bool,
    /// Whether it shows that a service is out of reach, which may explain later failures.
    #[serde(default)]
    pub outage: bool,
    /// Whether it is the class of a failed test whose message no pattern settles.
    #[serde(default)]
    pub of_tests: bool,
    /// Whether it is about a model's provider. It is then tried first on `error` events, and not on tools' output.
    #[serde(default)]
    pub provider: bool,
    /// For `error` events: what to do the first time, the second time in a row, and so on. After these, hand back.
    #[serde(default)]
    pub recovery: List<Remedy>,
    /// Exit statuses that give the class when the output does not.
    #[serde(default)]
    pub exit_codes: Vec<i64>,
    /// Phrases that settle the class. Case is ignored, and `*` stands for any text.
    #[serde(default)]
    pub phrases: List<String>,
    /// Regular expressions that settle the class.
    #[serde(default)]
    pub regex: List<Regex>,
    /// Phrases that suggest the class, and count only if nothing settles it.
    #[serde(default)]
    pub hints: List<String>,
    /// How to keep such a failure from coming back.
    pub defenses: Defenses,
    /// Outputs that must be given this class.
    #[serde(default)]
    pub examples: List<String>,
}

/// Advice for each of the four layers of defence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Defenses {
    /// Reject the bad input where it enters.
    pub entry_validation: String,
    /// Make the logic itself hold the invariant.
    pub business_logic: String,
    /// Make the surroundings catch or prevent it.
    pub environment: String,
    /// Make the next occurrence easy to see.
    pub observability: String,
}

impl Defenses {
    /// Each defence with its name, in order.
    pub fn named(&self) -> [(&'static str, &str); 4] {
        [
            ("entry validation", &self.entry_validation),
            ("business logic", &self.business_logic),
            ("environment", &self.environment),
            ("observability", &self.observability),
        ]
    }
}

/// All known patterns, by layer: a user's own come before the built-in ones, and are tried first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Patterns(pub Vec<Vec<Pattern>>);

impl Patterns {
    /// Every pattern.
    pub fn iter(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter().flatten()
    }

    /// The pattern with this id.
    pub fn get(&self, id: &str) -> Option<&Pattern> {
        self.iter().find(|pattern| pattern.id == id)
    }

    /// The pattern that one of its phrases or expressions settles for `line`.
    pub fn recognise(&self, line: &str) -> Option<&Pattern> {
        self.best(line, |it, lower| if it.provider { None } else { it.find_in(line, lower) })
    }

    /// The pattern for an error from a model's provider.
    pub fn of_provider(&self, message: &str) -> Option<&Pattern> {
        self.best(message, |it, lower| if it.provider { it.find_in(message, lower) } else { None })
    }

    pub(crate) fn hinted(&self, line: &str) -> Option<&Pattern> {
        self.best(line, |pattern, lower| find_any(&pattern.hints, lower))
    }

    pub(crate) fn of_exit(&self, code: i64) -> Option<&Pattern> {
        self.iter().find(|pattern| pattern.exit_codes.contains(&code))
    }

    /// The earliest match wins, then the longest: a message opens with its kind and goes on to quote data.
    fn best(
        &self,
        line: &str,
        find: impl Fn(&Pattern, &Lower) -> Option<Match>,
    ) -> Option<&Pattern> {
        let lower = line.to_lowercase();
        let lower = (Trigrams::of(&lower), lower);
        self.0.iter().find_map(|layer| {
            let matches =
                layer.iter().filter_map(|pattern| Some((find(pattern, &lower)?, pattern)));
            matches.min_by_key(|(found, _)| *found).map(|(_, pattern)| pattern)
        })
    }
}

/// A line in lower case.
type Lower = (Trigrams, String);

/// Where a match starts, and how long its phrase is.
type Match = (usize, Reverse<usize>);

/// Invariant: phrases were put in lower case when they were loaded.
fn find_any(phrases: &[String], (trigrams, lower): &Lower) -> Option<Match> {
    phrases
        .iter()
        .filter(|phrase| trigrams.admit(phrase))
        .filter_map(|phrase| Some((find_phrase(lower, phrase)?, Reverse(phrase.len()))))
        .min()
}

impl Pattern {
    fn find_in(&self, line: &str, lower: &Lower) -> Option<Match> {
        let by_regex = self.regex.iter().filter_map(|regex| regex.find(line));
        let by_regex = by_regex.map(|found| (found.start(), Reverse(found.len())));
        by_regex.chain(find_any(&self.phrases, lower)).min()
    }

    /// Prepares a pattern, as written, for matching.
    pub fn normalised(mut self) -> Self {
        for phrase in self.phrases.0.iter_mut().chain(&mut self.hints.0) {
            *phrase = phrase.to_lowercase();
        }
        self
    }
}
