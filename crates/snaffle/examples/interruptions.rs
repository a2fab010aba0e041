//! Measures how much the built-in policy interrupts recorded sessions, and fails if that is over budget.
//!
//! `cargo run --release --example interruptions -- [--list] FILE...`, where `--list` shows each block.
#![expect(clippy::print_stdout, reason = "it reports on stdout")]

use std::collections::HashMap;
use std::process::ExitCode;
use std::{env, error::Error, fs};

use snaffle::{Decision, Event, HookPoint, Runtime};
use snaffle_evolution::RecentViolation;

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

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (flags, files): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|argument| argument == "--list");
    let runtime = Runtime::builder().replaying().build();
    let mut counts = Counts::default();
    for file in files {
        for line in fs::read_to_string(file)?.lines() {
            let record = runtime.try_handle(&Event::from_json(line)?, None)?.record;
            let (hook, verdict) = (record.observation.hook_point(), &record.judgement.verdict);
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
            for block in RecentViolation::of(&record, 0)
                .filter(|violation| !flags.is_empty() && violation.finding.decision.blocks())
            {
                println!(
                    "{} {}\n  {}\n  {}",
                    block.session, block.finding.rule, block.action, block.finding.message
                );
            }
        }
    }

    let mut injected: Vec<_> = counts.injected.values().collect();
    injected.sort();
    let median = **injected.get(injected.len() / 2).ok_or("give it files of events")?;
    println!("{} sessions, {} tool calls, {} stops", injected.len(), counts.calls, counts.stops);
    println!("median characters injected per session: {median} (budget 4000)");
    let (total, whole) = (injected.into_iter().sum::<usize>(), whole_policy());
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
        let share = 100.0 * f64::from(count) / f64::from(of.max(1));
        println!("{what}: {count}, {share:.2}% (budget {budget}%)");
        is_within &= share <= budget;
    }
    Ok(if is_within { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The characters of the principles and of all guidance, without the rules' own texts.
fn whole_policy() -> usize {
    let policy = snaffle::built_in();
    let guidance =
        policy.methodologies.iter().map(|methodology| methodology.guidance.chars().count());
    policy.constitution_text(None).chars().count() + guidance.sum::<usize>()
}
