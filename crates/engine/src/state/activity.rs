//! Which tools and programs a session has used, how often and when.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_event::{Effect, EffectKind, is_default, tool_names};
use snaffle_policy::Budget;

use super::{push_bounded, step};
use crate::{Outcome, Status};

const MAX_NAMES: usize = 96;
const MAX_TIMES: usize = 100;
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
    uses: BTreeMap<String, Use>,
    /// Some names were evicted, so one that is missing may still have been used.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) incomplete: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Use {
    pub(crate) count: u64,
    /// The step of the latest use.
    pub(crate) last: u64,
    /// The step of the latest success, unless a failure has followed it.
    pub(crate) last_success: u64,
    /// The latest calls' times, in seconds from the start.
    times: Vec<i64>,
}

impl Activity {
    pub(crate) fn add_tokens(&mut self, tokens: u64, time: i64) {
        self.started.get_or_insert(time);
        (self.step, self.tokens) = (tokens, self.tokens.saturating_add(tokens));
    }

    pub(crate) fn add_call(&mut self, outcome: &Outcome, time: i64) {
        let second = (time - *self.started.get_or_insert(time)) / 1000;
        self.calls += 1;
        let mut uses: Vec<_> = tool_names(&outcome.call.tool)
            .map(|name| (name.to_owned(), 0, outcome.overall()))
            .collect();
        for (index, effect, status) in outcome.statuses() {
            uses.extend(program_names(effect).into_iter().map(|name| (name, index, status)));
        }
        for (name, index, status) in uses {
            let Use { count, last, last_success, times } = self.uses.entry(name).or_default();
            (*count, *last) = (*count + 1, step((outcome.called_at, index)).max(*last));
            match status {
                Status::Passed => *last_success = *last,
                Status::Failed => *last_success = 0,
                Status::Unknown => {}
            }
            push_bounded(times, second, MAX_TIMES);
        }
        while self.uses.len() > MAX_NAMES {
            let oldest =
                self.uses.iter().min_by_key(|(_, used)| used.last).map(|(name, _)| name.clone());
            self.uses.retain(|name, _| Some(name) != oldest.as_ref());
            self.incomplete = true;
        }
    }

    /// The uses of what `pattern` names.
    pub(crate) fn of<'a>(&'a self, pattern: &'a str) -> impl Iterator<Item = &'a Use> {
        self.uses.iter().filter(move |(name, _)| names(pattern, name)).map(|(_, used)| used)
    }

    pub(crate) fn count_since(&self, pattern: &str, time: i64) -> usize {
        let second = (time - self.started.unwrap_or(time)).div_euclid(1000);
        self.of(pattern).flat_map(|used| &used.times).filter(|then| **then >= second).count()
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
