//! Which tools and programs a session has used, how often and when.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{Effect, EffectKind, is_default, tool_names};
use snaffle_policy::Budget;

use super::{State, step};
use crate::store::{LastUsed, PagedList, Table};
use crate::{CallOutcome, Status};

const USES: &str = "uses";
const TIMES: &str = "times ";
const CLOCK_SKEW_SECONDS: i64 = 600;
/// The share of a budget, in fifths, from which it counts as low.
const LOW_FIFTHS: u64 = 4;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Activity {
    /// In milliseconds since the Unix epoch.
    started: Option<i64>,
    tokens: u64,
    /// The tokens of the latest call of the model.
    #[serde(skip_serializing_if = "is_default")]
    step: u64,
    calls: u64,
    /// By tool, by program, and by program with its subcommand.
    uses: Table<Use>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Use {
    pub(crate) count: u64,
    /// The step of the latest use.
    pub(crate) last: u64,
    /// The step of the latest success, unless a failure has followed it.
    pub(crate) last_success: u64,
    /// The calls' times, in seconds from the start.
    times: PagedList<i64, 32>,
}

impl LastUsed for Use {
    fn last_used(&self) -> u64 {
        self.last
    }
}

impl Activity {
    pub(crate) fn add_tokens(&mut self, tokens: u64, time: i64) {
        self.started.get_or_insert(time);
        (self.step, self.tokens) = (tokens, self.tokens.saturating_add(tokens));
    }

    /// What is used, in the order of a [`Budget`]'s fields.
    pub(crate) fn used(&self, now: i64) -> [u64; 4] {
        [
            self.tokens,
            self.calls,
            (now - self.started.unwrap_or(now)).max(0).unsigned_abs() / 60_000,
            self.step,
        ]
    }

    /// Each budget that is nearly or wholly used up: its name, what is used, and its limit.
    pub(crate) fn low_budgets(
        &self,
        budget: &Budget,
        now: i64,
    ) -> impl Iterator<Item = (&'static str, u64, u64)> {
        let limits = budget.against(self.used(now));
        limits.filter(|(_, used, limit)| used.saturating_mul(5) >= limit.saturating_mul(LOW_FIFTHS))
    }
}

impl State {
    /// Counts the call of `outcome` as a use of its tool, and of each of its programs.
    pub(crate) fn add_uses(&mut self, outcome: &CallOutcome, time: i64) {
        let (activity, overflow) = self.edit_with_overflow(super::ACTIVITY, USES);
        let second = (time - *activity.started.get_or_insert(time)) / 1000;
        activity.calls += 1;
        let mut uses: Vec<_> = tool_names(&outcome.call.tool)
            .map(|name| (name.to_owned(), 0, outcome.overall()))
            .collect();
        for (index, effect, status) in outcome.statuses() {
            uses.extend(program_names(effect).into_iter().map(|name| (name, index, status)));
        }
        for (name, index, status) in uses {
            let used = activity.uses.entry(overflow, &name);
            used.count += 1;
            used.last = step((outcome.called_at, index)).max(used.last);
            match status {
                Status::Passed => used.last_success = used.last,
                Status::Failed => used.last_success = 0,
                Status::Unknown => {}
            }
            used.times.push(overflow.nested(TIMES, &name), second);
        }
    }

    /// The names that `pattern` stands for, each with its uses.
    pub(crate) fn uses<'a>(&'a self, pattern: &'a str) -> Vec<(Cow<'a, str>, Cow<'a, Use>)> {
        let uses = &self.get(crate::state::ACTIVITY).uses;
        let overflow = self.keyed.overflow(USES, "");
        if pattern.contains(['*', '?', '[', '{', '!', '\\']) {
            uses.find(overflow, 0, |name| names(pattern, name))
        } else {
            Vec::from_iter(uses.get(overflow, pattern).map(|used| (pattern.into(), used)))
        }
    }

    /// How often what `pattern` names has been used since `time`.
    pub(crate) fn uses_since(&self, pattern: &str, time: i64) -> usize {
        let second =
            (time - self.get(crate::state::ACTIVITY).started.unwrap_or(time)).div_euclid(1000);
        let count = |(name, used): &(Cow<str>, Cow<Use>)| {
            let times = used.times.latest_first(self.keyed.overflow(TIMES, name));
            // Agents' clocks differ a little, so one earlier time does not end the search.
            times
                .take_while(|then| **then >= second - CLOCK_SKEW_SECONDS)
                .filter(|then| **then >= second)
                .count()
        };
        self.uses(pattern).iter().map(count).sum()
    }
}

/// A program's name does not also stand for its subcommands' entries, or each run would count twice.
pub(crate) fn names(pattern: &str, name: &str) -> bool {
    name.contains(' ') == pattern.contains(' ') && fast_glob::glob_match(pattern, name)
}

/// The names under which a run is kept.
pub(crate) fn program_names(run: &Effect) -> Vec<String> {
    let Some(program) =
        run.program.as_ref().filter(|_| run.kind == EffectKind::Exec && !run.dry_run)
    else {
        return Vec::new();
    };
    let is_command = |word: &&String| {
        word.len() <= 24 && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let subcommands = run.subcommands().filter(is_command).map(|word| format!("{program} {word}"));
    [program.clone()].into_iter().chain(subcommands).collect()
}
