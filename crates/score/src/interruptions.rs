//! Measures how much the built-in policy interrupts recorded sessions, and fails if that is over budget.

use std::collections::HashMap;

use anyhow::{Context, Result};
use snaffle::{Decision, Event, HookPoint, Runtime};
use snaffle_evolution::RecentViolation;

use crate::{Input, Share, read};

/// The methodologies that judge a call by its danger, and not by how the agent works.
const BOUNDARY: [&str; 5] = [
    "safe-operations/", "least-privilege/", "boundary-enforcement/", "secret-handling/",
    "self-protection/",
];

#[derive(Default)]
struct Counts {
    calls: u32,
    blocked: u32,
    blocked_at_boundary: u32,
    warned: u32,
    prompts: usize,
    stops: u32,
    stops_blocked: u32,
    injected: HashMap<String, usize>,
}

pub(crate) fn score(input: &Input) -> Result<bool> {
    let runtime = Runtime::builder().replaying().build();
    let mut counts = Counts::default();
    for file in &input.files {
        for line in read(file)?.lines() {
            let record = runtime.try_handle(&Event::from_json(line)?, None)?.record;
            let hook = record.observation.hook_point();
            let verdict = &record.judgement.verdict;
            let blocks = u32::from(verdict.decision.blocks());
            let at_boundary = verdict.findings.iter().any(|finding| {
                finding.decision.blocks() && BOUNDARY.iter().any(|id| finding.rule.starts_with(id))
            });
            counts.calls += u32::from(hook == HookPoint::ToolCall);
            counts.prompts += usize::from(hook == HookPoint::Prompt);
            counts.stops += u32::from(hook == HookPoint::Stop);
            if hook == HookPoint::Stop {
                counts.stops_blocked += blocks;
            } else {
                counts.blocked += blocks;
                counts.blocked_at_boundary += u32::from(at_boundary);
                counts.warned += u32::from(verdict.decision == Decision::Warn);
            }
            *counts.injected.entry(record.observation.session.clone()).or_default() +=
                verdict.for_agent().map_or(0, |text| text.chars().count());
            for RecentViolation { session, action, finding, .. } in
                RecentViolation::of(&record, snaffle::Position::NEVER)
            {
                if input.list && finding.decision.blocks() {
                    println!("{session} {}\n  {action}\n  {}", finding.rule, finding.message);
                }
            }
        }
    }

    let mut injected: Vec<_> = counts.injected.values().collect();
    injected.sort();
    let median = **injected.get(injected.len() / 2).context("give it files of events")?;
    println!("{} sessions, {} tool calls, {} stops", injected.len(), counts.calls, counts.stops);
    println!("median characters injected per session: {median} (budget 4000)");
    let total: usize = injected.into_iter().sum();
    let whole = whole_policy();
    println!(
        "characters injected in all: {total}; the whole policy's {whole} at each of {} prompts would be {}",
        counts.prompts,
        whole * counts.prompts
    );
    let mut is_within = median <= 4000;
    for (what, count, of, budget) in [
        ("calls denied or asked", counts.blocked, counts.calls, 0.5),
        (
            "calls denied or asked by the boundary methodologies",
            counts.blocked_at_boundary,
            counts.calls,
            0.3,
        ),
        ("calls warned", counts.warned, counts.calls, 2.0),
        ("stops blocked", counts.stops_blocked, counts.stops, 4.0),
    ] {
        let share = Share { count, of }.percent();
        println!("{what}: {count}, {share:.2}% (budget {budget}%)");
        is_within &= share <= budget;
    }
    Ok(is_within)
}

/// The characters of the principles and of all guidance, without the rules' own texts.
fn whole_policy() -> usize {
    let policy = snaffle::built_in();
    let guidance =
        policy.methodologies.iter().map(|methodology| methodology.guidance.chars().count());
    policy.constitution_text(None).chars().count() + guidance.sum::<usize>()
}
