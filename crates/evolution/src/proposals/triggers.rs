//! Proposals that change when a methodology wakes, or what it is bound to.

use std::sync::Arc;

use snaffle_engine::{Engine, HookManager, Observation, State};
use snaffle_event::text::{counted, grouped};
use snaffle_event::{HookPoint, Verdict};
use snaffle_ledger::Result;
use snaffle_policy::Policy;

use super::{Kind, Proposal, QUOTED, Sources, yaml};
use crate::{Figure, Flag, MethodologyHealth, Metric, Stored};

/// How many of the latest calls and stops a sleeping methodology is tried on.
const TRIED: usize = 1000;
const MIN_UNBOUND: u64 = 3;

pub(super) fn draft(sources: &Sources) -> Result<Vec<Proposal>> {
    let methodologies = sources.report.methodologies.iter().filter(|health| health.rules > 0);
    let sleeping: Vec<_> =
        methodologies.clone().filter(|health| health.flag == Some(Flag::NeverWakes)).collect();
    let mut proposals = wake(sources, &sleeping)?;
    for health in methodologies {
        let is_loud =
            sources.policy.methodologies.iter().any(|known| known.id == health.id && !known.quiet);
        if health.flag == Some(Flag::WakesInVain) && is_loud {
            proposals.push(quieten(sources, health)?);
        }
        let is_bound = sources
            .policy
            .principles
            .iter()
            .any(|principle| principle.methodologies.has(&health.id));
        let is_own = sources
            .policy
            .rules()
            .any(|rule| rule.id.starts_with(&format!("{}/", health.id)) && !rule.is_built_in());
        let is_free = sources.policy.principles.iter().all(|principle| principle.id != health.id);
        if is_own && !is_bound && is_free && health.violations >= MIN_UNBOUND {
            proposals.push(bind(sources, health)?);
        }
    }
    Ok(proposals)
}

fn extension(id: &str, keys: &str) -> String {
    format!("id: {}\nextend: true\n{keys}", yaml(id))
}

/// Proposes to wake those whose rules would have fired.
fn wake(sources: &Sources, sleeping: &[&MethodologyHealth]) -> Result<Vec<Proposal>> {
    if sleeping.is_empty() {
        return Ok(Vec::new());
    }
    let mut policy: Policy = sources.policy.clone();
    let asleep = policy
        .methodologies
        .iter_mut()
        .filter(|known| sleeping.iter().any(|health| health.id == known.id));
    asleep.for_each(|methodology| methodology.activate.clear());
    let (engine, hooks) = (Engine::new(policy), HookManager::standard());
    let fired = |observation: &Arc<Observation>| {
        let judgement =
            engine.decide(&hooks, observation, &mut Arc::new(State::default()), Verdict::default());
        judgement.verdict.findings.into_iter().map(|finding| finding.rule).collect::<Vec<_>>()
    };
    let actions = Figure(
        [HookPoint::ToolCall, HookPoint::Stop]
            .map(|hook| (Metric::Events, hook.to_string()))
            .into(),
    );
    let records = sources.archive.behind(&actions, sources.scope, u64::MAX, TRIED)?;
    let tried: Vec<_> =
        records.iter().map(|stored| (stored, fired(&stored.record.observation))).collect();
    let proposal = |health: &&MethodologyHealth| {
        let is_own = |rule: &String| rule.split('/').next() == Some(&health.id);
        let missed: Vec<&Stored> = tried
            .iter()
            .filter(|(_, rules)| rules.iter().any(is_own))
            .map(|(stored, _)| *stored)
            .collect();
        let reason = format!(
            "It has never woken, and its rules would have fired on {} of the latest {}.",
            missed.len(),
            counted(tried.len() as u64, "action")
        );
        let title = format!("Keep {} awake, and its guidance back until a rule fires", health.id);
        let proposal = Proposal::new(
            Kind::Trigger,
            &health.id,
            title,
            reason,
            extension(&health.id, "activate: always\nquiet: true\n"),
        );
        (!missed.is_empty())
            .then(|| proposal.in_folder("methodologies").resting_on(missed.len() as u64, missed))
    };
    Ok(sleeping.iter().filter_map(proposal).collect())
}

fn quieten(sources: &Sources, health: &MethodologyHealth) -> Result<Proposal> {
    let times = sources.tally.get(Metric::Guided, &health.id);
    let reason = format!(
        "Its guidance was given {times} times, for {} characters, and none of its rules has fired.",
        grouped(health.characters)
    );
    let title = format!("Keep the guidance of {} back until a rule fires", health.id);
    let proposal = Proposal::new(
        Kind::Trigger,
        &health.id,
        title,
        reason,
        extension(&health.id, "quiet: true\n"),
    );
    Ok(proposal
        .in_folder("methodologies")
        .resting_on(times, &sources.latest(&[Metric::Guided], &health.id, QUOTED)?))
}

/// Which existing principle is meant would be a guess, so the methodology gets one of its own.
fn bind(sources: &Sources, health: &MethodologyHealth) -> Result<Proposal> {
    let reason = format!(
        "Its {} count towards no principle's compliance.",
        counted(health.violations, "finding")
    );
    let id = yaml(&*health.id);
    let text = format!(
        "principles:\n  - id: {id}\n    text: {}\n    methodologies: [{id}]\n",
        yaml(&*health.title)
    );
    let findings = Figure::within(sources.tally, &Metric::FINDINGS, |rule| {
        rule.split('/').next() == Some(&health.id)
    });
    let proposal = Proposal::new(
        Kind::Bind,
        &health.id,
        format!("Bind {} to a principle of its own", health.id),
        reason,
        text,
    );
    let records = sources.archive.behind(&findings, sources.scope, u64::MAX, QUOTED)?;
    Ok(proposal.in_folder("constitution").resting_on(health.violations, &records))
}
