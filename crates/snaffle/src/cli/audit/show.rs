//! `snaffle audit show` and `compare`.

use std::io::Write;

use serde_json::Value;
use snaffle::Runtime;
use snaffle::audit::{Conformance, Deed, Visit, compare};
use snaffle_event::text::{counted, grouped, one_line};

use crate::cli::Outcome;
use crate::cli::output::{self, BOLD, printable};

pub(super) fn receipt(session: Option<&str>, as_json: bool, out: &mut dyn Write) -> Outcome {
    let runtime = Runtime::open()?;
    let receipt = runtime.receipt(&super::chosen(&runtime, session)?)?;
    let is_fine = receipt.verdict != Conformance::Fail;
    if as_json {
        return Ok(output::json(out, &receipt).map(|()| is_fine)?);
    }
    let (identity, counts) = (&receipt.identity, &receipt.counts);
    let operator = identity
        .operator
        .as_ref()
        .map(|person| format!(", for {} at {}", person.name, person.issuer));
    writeln!(
        out,
        "{BOLD}Session {}: {}{BOLD:#}",
        one_line(&receipt.session, 120),
        receipt.verdict
    )?;
    let mut lines = vec![
        format!(
            "Agent {} ({}){}, in {}",
            identity.agent_ref,
            identity.id,
            operator.unwrap_or_default(),
            receipt.project
        ),
        format!("From {} to {}", receipt.began, receipt.ended),
        format!(
            "{} and {}: {} denied, {} asked, {} warned",
            counted(counts["events"], "event"),
            counted(counts["calls"], "call"),
            counts["deny"],
            counts["ask"],
            counts["warn"]
        ),
        format!(
            "The record {}",
            if receipt.is_intact { "holds" } else { "does not hold; see `snaffle audit verify`" }
        ),
    ];
    lines.extend(
        receipt
            .policies
            .iter()
            .map(|policy| format!("Policy {}, from event {}", policy.hash, policy.index)),
    );
    if let Some(phases) = &receipt.phases {
        let visit = |visit: &Visit| {
            format!("{}{}", visit.phase, if visit.is_in_order { "" } else { " (out of order)" })
        };
        lines.push(format!(
            "Phases declared by {}: {}",
            phases.workflow,
            phases.declared.join(", ")
        ));
        lines.push(format!(
            "Phases observed: {}",
            phases.observed.iter().map(visit).collect::<Vec<_>>().join(", ")
        ));
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {}", one_line(line, 300)))?;

    let (fired, kept): (Vec<_>, Vec<_>) =
        receipt.rules.iter().partition(|(_, rule)| rule.findings > 0);
    let rows = fired.iter().map(|(id, rule)| {
        let mut levels = rule.levels.clone();
        levels.dedup();
        [printable(id), levels.join(", then "), grouped(rule.findings), grouped(rule.breached)]
    });
    output::table(out, ["Rule", "declared", "findings", "ran despite it"], rows)?;
    writeln!(out, "\n{} never fired.", counted(kept.len() as u64, "declared rule"))?;
    for (title, deeds) in [
        ("Ran despite a denial", &receipt.ran_despite_denial),
        ("Stops let through at the cap", &receipt.unmet_gates),
        ("People, watches and goals", &receipt.interventions),
    ] {
        let row = |Deed { index, action, rules }: &Deed| {
            [one_line(action, 90), index.to_string(), printable(&rules.join(", "))]
        };
        output::table(out, [title, "event", ""], deeds.iter().map(row))?;
    }
    Ok(is_fine)
}

pub(super) fn comparison(
    [a, b]: [&str; 2],
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let runtime = Runtime::open()?;
    let compared = compare(&runtime.receipt(a)?, &runtime.receipt(b)?);
    if as_json {
        return Ok(output::json(out, &compared)?);
    }
    let cell = |value: &Value| one_line(&value.to_string().replace(['"', '[', ']'], ""), 36);
    let row =
        |name: &str, sides: &Value| [one_line(name, 70), cell(&sides["a"]), cell(&sides["b"])];
    let (a, b) = (one_line(a, 40), one_line(b, 40));
    let facts = [
        ("verdict", "verdict"),
        ("the record holds", "is_intact"),
        ("agent", "agent_ref"),
        ("policies", "policies"),
    ]
    .map(|(name, key)| row(name, &compared[key]));
    output::table(out, ["Session", &a, &b], facts.into_iter())?;
    for (title, key) in [
        ("Counts", "counts"),
        ("Calls that differ", "tools"),
        ("Findings that differ", "findings"),
        ("Levels that differ", "levels"),
    ] {
        output::table(
            out,
            [title, &a, &b],
            compared[key].as_object().into_iter().flatten().map(|(name, sides)| row(name, sides)),
        )?;
    }
    Ok(())
}
