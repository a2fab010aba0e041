//! `snaffle audit show` and `compare`.

use serde_json::Value;
use snaffle::Runtime;
use snaffle::audit::{Conformance, NotedEvent, Phases, Receipt, Visit, compare};
use snaffle_event::text::{counted, grouped, one_line};

use crate::cli::output::{BOLD, printable};
use crate::cli::{Outcome, Output, chosen_session};

pub(super) fn receipt(session: Option<&str>, as_json: bool, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let receipt = runtime.receipt(&chosen_session(&runtime, session)?)?;
    let is_fine = receipt.verdict != Conformance::Fail;
    if as_json {
        return Ok(out.json(&receipt).map(|()| is_fine)?);
    }
    let Receipt { session, verdict, identity, counts, project, .. } = &receipt;
    writeln!(out, "{BOLD}Session {}: {verdict}{BOLD:#}", one_line(session, 120))?;
    let mut agent = format!("Agent {} ({})", identity.agent_ref, identity.id);
    if let Some(person) = &identity.operator {
        agent += &format!(", for {} at {}", person.name, person.issuer);
    }
    let events = counted(counts["events"], "event");
    let calls = counted(counts["calls"], "call");
    let [denied, asked, warned] = ["deny", "ask", "warn"].map(|decision| counts[decision]);
    let holds =
        if receipt.is_intact { "holds" } else { "does not hold; see `snaffle audit verify`" };
    let mut lines = vec![
        format!("{agent}, in {project}"),
        format!("From {} to {}", receipt.began, receipt.ended),
        format!("{events} and {calls}: {denied} denied, {asked} asked, {warned} warned"),
        format!("The record {holds}"),
    ];
    for policy in &receipt.policies {
        lines.push(format!("Policy {}, from event {}", policy.hash, policy.index));
    }
    if let Some(Phases { workflow, declared, observed }) = &receipt.phases {
        let visit = |visit: &Visit| {
            format!("{}{}", visit.phase, if visit.is_in_order { "" } else { " (out of order)" })
        };
        let observed: Vec<_> = observed.iter().map(visit).collect();
        lines.push(format!("Phases declared by {workflow}: {}", declared.join(", ")));
        lines.push(format!("Phases observed: {}", observed.join(", ")));
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {}", one_line(line, 300)))?;

    let (fired, kept): (Vec<_>, Vec<_>) =
        receipt.rules.iter().partition(|(_, rule)| rule.findings > 0);
    let rows = fired.iter().map(|(id, rule)| {
        let mut levels = rule.levels.clone();
        levels.dedup();
        [printable(id), levels.join(", then "), grouped(rule.findings), grouped(rule.breached)]
    });
    out.table(["Rule", "declared", "findings", "ran despite it"], rows)?;
    writeln!(out, "\n{} never fired.", counted(kept.len() as u64, "declared rule"))?;
    for (title, noted) in [
        ("Ran despite a denial", &receipt.ran_despite_denial),
        ("Stops let through at the cap", &receipt.unmet_gates),
        ("People, watches and goals", &receipt.interventions),
    ] {
        let row = |NotedEvent { index, action, rules }: &NotedEvent| {
            [one_line(action, 90), index.to_string(), printable(&rules.join(", "))]
        };
        out.table([title, "event", ""], noted.iter().map(row))?;
    }
    Ok(is_fine)
}

pub(super) fn comparison(a: &str, b: &str, as_json: bool, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let compared = compare(&runtime.receipt(a)?, &runtime.receipt(b)?);
    if as_json {
        return Ok(out.json(&compared).map(|()| true)?);
    }
    let cell = |value: &Value| one_line(&value.to_string().replace(['"', '[', ']'], ""), 36);
    let row =
        |name: &str, sides: &Value| [one_line(name, 70), cell(&sides["a"]), cell(&sides["b"])];
    let [a, b] = [a, b].map(|session| one_line(session, 40));
    let facts = [
        ("verdict", "verdict"),
        ("the record holds", "is_intact"),
        ("agent", "agent_ref"),
        ("policies", "policies"),
    ]
    .map(|(name, key)| row(name, &compared[key]));
    out.table(["Session", &a, &b], facts.into_iter())?;
    for (title, key) in [
        ("Counts", "counts"),
        ("Calls that differ", "tools"),
        ("Findings that differ", "findings"),
        ("Levels that differ", "levels"),
    ] {
        let rows = compared[key].as_object().into_iter().flatten();
        out.table([title, &a, &b], rows.map(|(name, sides)| row(name, sides)))?;
    }
    Ok(true)
}
