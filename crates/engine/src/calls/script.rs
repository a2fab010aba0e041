//! What scripts can ask about earlier calls.

use rhai::{Dynamic, Engine};
use snaffle_event::{Exit, HookPoint};
use snaffle_policy::milliseconds;

use super::usage::{self, Usage, activity, is_named_by, program_names};
use super::{awaits_check, doubt};
use crate::record::{Moment, Observed, Step};
use crate::script::budget::Checked;
use crate::script::{Field, View, each, map, number, texts};

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("tokens", |view| number(activity(&view.state).tokens)),
    ("calls", |view| number(activity(&view.state).calls)),
    ("minutes", |view| number(activity(&view.state).minutes(view.observation.time))),
    ("low_budgets", |view| {
        let low = activity(&view.state).low_budgets(&view.policy.budget, view.observation.time);
        low.map(|(name, used, limit)| {
            map([("name", name.into()), ("used", number(used)), ("limit", number(limit))])
        })
        .collect()
    }),
    ("waiting", |view| {
        let says_so = matches!(view.observation.what, Observed::Stop { waiting: true, .. });
        (says_so || awaits_check(&view.state)).into()
    }),
    ("in_doubt", |view| {
        texts(doubt::all(&view.state).map(|call| format!("{} {}", call.tool, call.key)))
    }),
    ("repeats_in_doubt", |view| {
        view.observation.call().is_some_and(|call| doubt::is_repeated_by(&view.state, call)).into()
    }),
];

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("called", |view: &mut View, names: Dynamic| {
            latest_use(view, &names) > Step::NEVER
        })
        .register_fn("succeeded", |view: &mut View, names: Dynamic| {
            latest_success(view, &names) > Step::NEVER
        })
        .register_fn("succeeded_since", |view: &mut View, names: Dynamic, other: Dynamic| {
            latest_success(view, &names) > latest_use(view, &other)
        })
        .register_fn("count", |view: &mut View, names: Dynamic| {
            let before: u64 = figures(view, &names, |usage| usage.count).iter().sum();
            number(before + on_this_line(view, &names).len() as u64)
        })
        .register_fn("count", count_within);
}

fn count_within(view: &mut View, names: Dynamic, window: &str) -> Checked<Dynamic> {
    let since = view.observation.time.saturating_sub(milliseconds(window)?);
    let before: usize =
        each(&names).iter().map(|name| usage::count_since(&view.state, name, since)).sum();
    Ok(number(before + on_this_line(view, &names).len()))
}

/// The runs of `patterns` that come before the script's effect in its own call, each with how its exit status shows.
fn on_this_line(view: &View, patterns: &Dynamic) -> Vec<(Step, Exit)> {
    let patterns = each(patterns);
    let own = match view.effect {
        Some(index) if view.observation.hook_point() == HookPoint::ToolCall => {
            view.observation.run_of(index)
        }
        _ => 0,
    };
    let is_wanted = |name: &String| patterns.iter().any(|pattern| is_named_by(pattern, name));
    let earlier = view.observation.effects()[..own].iter().enumerate();
    let wanted = earlier.filter(|(_, run)| program_names(run).iter().any(is_wanted));
    let call = view.state.position();
    wanted.map(|(index, run)| (Moment::new(call, index).step(), run.exit)).collect()
}

/// One figure from the usage of each name that `patterns` stand for.
fn figures<T>(view: &View, patterns: &Dynamic, figure: fn(&Usage) -> T) -> Vec<T> {
    let patterns = each(patterns);
    let usages = patterns.iter().flat_map(|pattern| usage::of(&view.state, pattern));
    usages.map(|(_, usage)| figure(&usage)).collect()
}

fn latest_use(view: &View, names: &Dynamic) -> Step {
    let stored = figures(view, names, |usage| usage.last).into_iter().max();
    on_this_line(view, names).last().map(|(step, _)| *step).or(stored).unwrap_or_default()
}

/// In `a && b`, `a` has succeeded by the time that `b` runs.
fn latest_success(view: &View, names: &Dynamic) -> Step {
    let stored = figures(view, names, |usage| usage.last_success).into_iter().max();
    let on_line = on_this_line(view, names).into_iter().rfind(|(_, exit)| *exit == Exit::Reported);
    on_line.map(|(step, _)| step).or(stored).unwrap_or_default()
}
