//! Proposals that change a rule's level or reach.

use snaffle_engine::is_excepted;
use snaffle_event::HookPoint;
use snaffle_event::text::counted;
use snaffle_ledger::Result;
use snaffle_policy::{Level, Rule};

use super::narrow::{self, Case, Narrowing};
use super::{Kind, Proposal, Sources, yaml};
use crate::{Metric, RuleHealth, Stored};

/// The fewest findings that people must have gone against.
pub(super) const MIN_AGAINST: usize = 3;
/// The fewest findings that a rule is promoted on, and retired on.
const MIN_TO_PROMOTE: u64 = 5;
const MIN_TO_RETIRE: u64 = 10;
/// How many of a rule's latest findings are read, of those that people went against and of the others.
const READ: usize = 100;

pub(super) fn draft(sources: &Sources) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for health in &sources.report.top_violations {
        let Some(rule) = sources.policy.rules().find(|rule| rule.id == health.rule) else {
            continue;
        };
        let proposal = match loosen(sources, rule, health)? {
            None if rule.level == Level::Shadow => promote_shadow(sources, rule, health)?,
            None if rule.level == Level::Warn => reconsider_warning(sources, rule, health)?,
            proposal => proposal,
        };
        proposals.extend(proposal);
    }
    Ok(proposals)
}

fn relevel(kind: Kind, rule: &Rule, level: Level, reason: String) -> Proposal {
    let title = match kind {
        Kind::Retire => format!("Retire {}", rule.id),
        Kind::Demote => format!("Demote {} from {} to {level}", rule.id, rule.level),
        _ => format!("Promote {} from {} to {level}", rule.id, rule.level),
    };
    let text = format!("rules:\n  {}: {level}\n", yaml(&*rule.id));
    Proposal::new(kind, &rule.id, title, reason, text)
}

/// The findings that the rule would still make as it is. Those from before a change to it were grounds for that change already.
fn cases<'a>(rule: &Rule, records: &'a [Stored]) -> Vec<Case<'a>> {
    let stands = |case: &Case| {
        case.finding.decision == rule.level.decision()
            && !is_excepted(&rule.exceptions, case.observation(), case.effect)
    };
    records.iter().filter_map(|stored| Case::of(stored, &rule.id)).filter(stands).collect()
}

fn loosen(sources: &Sources, rule: &Rule, health: &RuleHealth) -> Result<Option<Proposal>> {
    if health.outcomes.overridden + health.outcomes.wrong < MIN_AGAINST as u64 {
        return Ok(None);
    }
    let against = sources.latest(&[Metric::Overridden, Metric::Wrong], &rule.id, READ)?;
    let standing = sources.latest(&[Metric::Corrected, Metric::Repeated], &rule.id, READ)?;
    let open = sources.latest(&[Metric::Open], &rule.id, READ)?;
    let [against, standing, open] =
        [&against, &standing, &open].map(|records| cases(rule, records));
    if let Some((exception, covered)) = narrow::exception(&against, standing.iter().chain(&open)) {
        let Narrowing { facet, patterns } = exception;
        let reason = format!(
            "People let through or marked wrong {} of it that this covers, and it covers no other kind of finding on record.",
            counted(covered.len() as u64, "finding")
        );
        let listed: String =
            patterns.iter().map(|pattern| format!("      - {}\n", yaml(&**pattern))).collect();
        let text = format!("exceptions:\n  - rule: {}\n    {facet}:\n{listed}", yaml(&*rule.id));
        let proposal =
            Proposal::new(Kind::Narrow, &rule.id, format!("Narrow {}", rule.id), reason, text);
        let evidence = covered.iter().map(|case| case.stored);
        return Ok(Some(proposal.resting_on(covered.len() as u64, evidence)));
    }
    // Only a call can be asked about.
    let lower = match rule.level {
        Level::Deny if rule.hooks.contains(&HookPoint::ToolCall) => Level::Ask,
        Level::Deny | Level::Ask => Level::Warn,
        Level::Warn => Level::Shadow,
        _ => Level::Off,
    };
    let count = against.len() as u64;
    let known = count + standing.len() as u64;
    let is_mostly = against.len() >= MIN_AGAINST
        && count * 5 >= known * 3
        && health.outcomes.corrected * 2 < health.outcomes.known();
    let reason = format!(
        "People let through or marked wrong {count} of its latest {} with an outcome.",
        counted(known, "finding")
    );
    let evidence = against.iter().map(|case| case.stored);
    Ok(is_mostly.then(|| relevel(Kind::Demote, rule, lower, reason).resting_on(count, evidence)))
}

fn promote_shadow(sources: &Sources, rule: &Rule, health: &RuleHealth) -> Result<Option<Proposal>> {
    // A rule that was once in force was put in the shadow on purpose.
    if health.shadowed < MIN_TO_PROMOTE.max(health.count)
        || health.outcomes.wrong * 10 > health.count
    {
        return Ok(None);
    }
    let reason = format!(
        "It has had {} in the shadow. {} came just before a failure, and people marked {} wrong.",
        counted(health.shadowed, "finding"),
        health.before_failures,
        health.outcomes.wrong
    );
    let proposal = relevel(Kind::Promote, rule, rule.written_level.max(Level::Warn), reason);
    let evidence = sources.latest(&[Metric::Shadowed], &rule.id, super::QUOTED)?;
    Ok(Some(proposal.resting_on(health.shadowed, &evidence)))
}

fn reconsider_warning(
    sources: &Sources,
    rule: &Rule,
    health: &RuleHealth,
) -> Result<Option<Proposal>> {
    let RuleHealth { before_failures: failures, outcomes, .. } = *health;
    let unblocked = health.warned + health.shadowed;
    let foretells = health.warned >= MIN_TO_PROMOTE && failures * 5 >= unblocked * 3;
    let (proposal, weight, behind) = if foretells {
        let reason = format!(
            "Agents went ahead {unblocked} times after it fired, and {failures} times, that call or a check within the next five failed."
        );
        (relevel(Kind::Promote, rule, Level::Deny, reason), failures, Metric::Foretold)
    } else if outcomes.known() >= MIN_TO_RETIRE
        && outcomes.corrected * 5 <= outcomes.known()
        && failures * 5 <= unblocked
    {
        let reason = format!(
            "It has cost {} characters. Agents heeded {} of its {} with an outcome, and {failures} came before a failure.",
            snaffle_event::text::grouped(health.characters),
            outcomes.corrected,
            counted(outcomes.known(), "finding")
        );
        (relevel(Kind::Retire, rule, Level::Off, reason), outcomes.repeated, Metric::Repeated)
    } else {
        return Ok(None);
    };
    Ok(Some(proposal.resting_on(weight, &sources.latest(&[behind], &rule.id, super::QUOTED)?)))
}
