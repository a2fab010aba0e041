//! Proposals that change when a methodology wakes, or what it is bound to.

use std::sync::Arc;

use snaffle_engine::{Engine, HookManager, Observation, State};
use snaffle_event::text::{counted, grouped};
use snaffle_event::{HookPoint, Verdict};
use snaffle_ledger::Result;
use snaffle_policy::Policy;

use super::{Kind, Proposal, QUOTED, Sources, yaml};
use crate::{Figure, Flag, MethodologyHealth, Metric, Stored, belongs_to};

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
        let principles = &sources.policy.principles;
        let is_bound = principles.iter().any(|principle| principle.methodologies.has(&health.id));
        let prefix = format!("{}/", health.id);
        let is_own =
            sources.policy.rules().any(|rule| rule.id.starts_with(&prefix) && !rule.is_built_in());
        let is_free = principles.iter().all(|principle| principle.id != health.id);
        if is_own && !is_bound && is_free && health.violations >= MIN_UNBOUND {
            proposals.push(bind(sources, health)?);
        }
    }
    Ok(proposals)
}

/// A proposal that adds `keys` to the methodology `id`.
fn extension(id: &str, title: String, reason: String, keys: &str) -> Proposal {
    let text = format!("id: {}\nextend: true\n{keys}", yaml(id));
    Proposal::new(Kind::Trigger, id, title, reason, text).in_folder("methodologies")
}

/// Proposes to wake those whose rules would have fired.
fn wake(sources: &Sources, sleeping: &[&MethodologyHealth]) -> Result<Vec<Proposal>> {
    if sleeping.is_empty() {
        return Ok(Vec::new());
    }
    let mut policy: Policy = sources.policy.clone();
    for methodology in &mut policy.methodologies {
        if sleeping.iter().any(|health| health.id == methodology.id) {
            methodology.activate.clear();
        }
    }
    let engine = Engine::new(policy);
    let hooks = HookManager::standard();
    let fired = |observation: &Arc<Observation>| {
        let judgement =
            engine.decide(&hooks, observation, &mut Arc::new(State::default()), Verdict::default());
        judgement.verdict.findings.into_iter().map(|finding| finding.rule).collect::<Vec<_>>()
    };
    let actions =
        [HookPoint::ToolCall, HookPoint::Stop].map(|hook| (Metric::Events, hook.to_string()));
    let records =
        sources.archive.latest(&Figure { counters: actions.into() }, sources.scope, TRIED)?;
    let tried: Vec<_> =
        records.iter().map(|stored| (stored, fired(&stored.record.observation))).collect();
    let proposal = |health: &&MethodologyHealth| {
        let is_own = |rule: &String| belongs_to(rule, &health.id);
        let missed = tried.iter().filter(|(_, rules)| rules.iter().any(is_own));
        let missed: Vec<&Stored> = missed.map(|(stored, _)| *stored).collect();
        let reason = format!(
            "It has never woken, and its rules would have fired on {} of the latest {}.",
            missed.len(),
            counted(tried.len() as u64, "action")
        );
        let title = format!("Keep {} awake, and its guidance back until a rule fires", health.id);
        let proposal = extension(&health.id, title, reason, "activate: always\nquiet: true\n");
        (!missed.is_empty()).then(|| proposal.resting_on(missed.len() as u64, missed))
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
    let evidence = sources.latest(&[Metric::Guided], &health.id, QUOTED)?;
    Ok(extension(&health.id, title, reason, "quiet: true\n").resting_on(times, &evidence))
}

/// Which existing principle is meant would be a guess, so the methodology gets one of its own.
fn bind(sources: &Sources, health: &MethodologyHealth) -> Result<Proposal> {
    let findings = counted(health.violations, "finding");
    let reason = format!("Its {findings} count towards no principle's compliance.");
    let id = yaml(&*health.id);
    let text = format!(
        "principles:\n  - id: {id}\n    text: {}\n    methodologies: [{id}]\n",
        yaml(&*health.title)
    );
    let title = format!("Bind {} to a principle of its own", health.id);
    let proposal = Proposal::new(Kind::Bind, &health.id, title, reason, text);
    let own = Figure::within(sources.tally, &Metric::FINDINGS, |rule| belongs_to(rule, &health.id));
    let records = sources.archive.latest(&own, sources.scope, QUOTED)?;
    Ok(proposal.in_folder("constitution").resting_on(health.violations, &records))
}
