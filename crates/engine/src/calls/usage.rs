//! Which tools and programs a session has used, how often and when, and how much of its budget.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{Effect, EffectKind, is_default, tool_names};
use snaffle_policy::Budget;

use crate::record::{CallOutcome, Moment, Status, Step};
use crate::store::{Key, LastUsed, PagedList, Row, State, Table};

const ACTIVITY: Key<Activity> = Key::shared(Row::Activity);
const OLDER_USES: &str = "uses";
const OLDER_TIMES: &str = "times ";

const CLOCK_SKEW_SECONDS: i64 = 600;
/// The share of a budget, in fifths, from which it counts as low.
const LOW_FIFTHS: u64 = 4;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Activity {
    /// In milliseconds since the Unix epoch.
    started: Option<i64>,
    pub(super) tokens: u64,
    /// The tokens of the latest call of the model.
    #[serde(rename = "step", skip_serializing_if = "is_default")]
    latest_tokens: u64,
    pub(super) calls: u64,
    /// By tool, by program, and by program with its subcommand.
    uses: Table<Usage>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    pub(super) count: u64,
    pub(super) last: Step,
    /// The latest success, unless a failure has followed it.
    pub(super) last_success: Step,
    /// The calls' times, in seconds from the start.
    times: PagedList<i64, 32>,
}

impl LastUsed for Usage {
    fn last_used(&self) -> u64 {
        self.last.into()
    }
}

pub(super) fn activity(state: &State) -> &Activity {
    state.get(ACTIVITY)
}

impl Activity {
    pub(super) fn minutes(&self, now: i64) -> u64 {
        (now - self.started.unwrap_or(now)).max(0).unsigned_abs() / 60_000
    }

    /// Each budget that is nearly or wholly used up: its name, what is used, and its limit.
    pub(super) fn low_budgets(
        &self,
        budget: &Budget,
        now: i64,
    ) -> impl Iterator<Item = (&'static str, u64, u64)> {
        let limits =
            budget.against([self.tokens, self.calls, self.minutes(now), self.latest_tokens]);
        limits.filter(|(_, used, limit)| used.saturating_mul(5) >= limit.saturating_mul(LOW_FIFTHS))
    }
}

pub(crate) fn is_low_on_budget(state: &State, budget: &Budget, now: i64) -> bool {
    *budget != Budget::default() && activity(state).low_budgets(budget, now).next().is_some()
}

pub(super) fn add_tokens(state: &mut State, tokens: u64, time: i64) {
    let activity = state.edit(ACTIVITY);
    activity.started.get_or_insert(time);
    activity.latest_tokens = tokens;
    activity.tokens = activity.tokens.saturating_add(tokens);
}

/// Counts the call of `outcome` as a use of its tool, and of each of its programs.
pub(super) fn add_call(state: &mut State, outcome: &CallOutcome, time: i64) {
    let (activity, overflow) = state.edit_with_overflow(ACTIVITY, OLDER_USES);
    let second = (time - *activity.started.get_or_insert(time)) / 1000;
    activity.calls += 1;
    let mut add = |name: &str, index: usize, status: Status| {
        let usage = activity.uses.entry(overflow, name);
        usage.count += 1;
        usage.last = Moment::new(outcome.called_at, index).step().max(usage.last);
        match status {
            Status::Passed => usage.last_success = usage.last,
            Status::Failed => usage.last_success = Step::NEVER,
            Status::Unknown => {}
        }
        usage.times.push(overflow.nested(OLDER_TIMES, name), second);
    };
    tool_names(&outcome.call.tool).for_each(|name| add(name, 0, outcome.overall()));
    for (index, effect, status) in outcome.statuses() {
        program_names(effect).iter().for_each(|name| add(name, index, status));
    }
}

/// The names that `pattern` stands for, each with its usage.
pub(super) fn of<'a>(state: &'a State, pattern: &'a str) -> Vec<(Cow<'a, str>, Cow<'a, Usage>)> {
    let uses = &activity(state).uses;
    let overflow = state.overflow(ACTIVITY, OLDER_USES);
    if pattern.contains(['*', '?', '[', '{', '!', '\\']) {
        uses.find(overflow, 0, |name| is_named_by(pattern, name))
    } else {
        Vec::from_iter(uses.get(overflow, pattern).map(|usage| (pattern.into(), usage)))
    }
}

/// How often what `pattern` names has been used since `time`.
pub(super) fn count_since(state: &State, pattern: &str, time: i64) -> usize {
    let second = (time - activity(state).started.unwrap_or(time)).div_euclid(1000);
    let count = |(name, usage): &(Cow<str>, Cow<Usage>)| {
        let overflow = state.overflow(ACTIVITY, OLDER_USES).nested(OLDER_TIMES, name);
        // Agents' clocks differ a little, so one earlier time does not end the search.
        let times = usage.times.latest_first(overflow);
        let near = times.take_while(|then| **then >= second - CLOCK_SKEW_SECONDS);
        near.filter(|then| **then >= second).count()
    };
    of(state, pattern).iter().map(count).sum()
}

/// A program's name does not also stand for its subcommands' entries, or each run would count twice.
pub(super) fn is_named_by(pattern: &str, name: &str) -> bool {
    name.contains(' ') == pattern.contains(' ') && fast_glob::glob_match(pattern, name)
}

/// The names under which a run is kept.
pub(super) fn program_names(run: &Effect) -> Vec<String> {
    let program = match &run.program {
        Some(program) if run.kind == EffectKind::Exec && !run.dry_run => program,
        _ => return Vec::new(),
    };
    let is_command = |word: &&String| {
        word.len() <= 24 && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let subcommands = run.subcommands().filter(is_command).map(|word| format!("{program} {word}"));
    [program.clone()].into_iter().chain(subcommands).collect()
}
