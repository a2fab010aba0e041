//! The report as headed tables, for the terminal and for Markdown, and as a briefing.

use std::fmt::Write;

use snaffle_event::text::{counted, grouped, one_line};

use super::Report;

const ROWS: usize = 15;
const BRIEFED: usize = 3;

/// A table whose first `texts` columns are text, and whose others are figures.
#[derive(Debug, Clone)]
pub struct Table {
    /// The first heading is the table's title.
    pub headings: &'static [&'static str],
    /// How many columns are text.
    pub texts: usize,
    /// The cells, which may hold agents' text.
    pub rows: Vec<Vec<String>>,
    /// A line to go under it.
    pub note: Option<String>,
}

fn table<const N: usize>(
    headings: &'static [&'static str; N],
    texts: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> Table {
    let mut rows: Vec<Vec<String>> = rows.map(Vec::from).collect();
    let note = (rows.len() > ROWS).then(|| format!("And {} more.", rows.len() - ROWS));
    rows.truncate(ROWS);
    Table { headings, texts, rows, note }
}

fn share(percentage: Option<f64>, sample: u64) -> String {
    percentage
        .map_or("-".to_owned(), |percentage| format!("{percentage:.1}% of {}", grouped(sample)))
}

/// A length of time in its largest unit.
pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
    let unit = units.into_iter().find(|(size, _)| seconds >= 1.5 * size);
    unit.map_or_else(
        || format!("{seconds:.0} s"),
        |(size, name)| format!("{:.1} {name}", seconds / size),
    )
}

impl Report {
    /// The score with its trend, the sample, and what became of the findings: a sentence each.
    pub fn summary(&self) -> Vec<String> {
        let Self { totals, outcomes, .. } = self;
        let list = |parts: &[(u64, &str)]| {
            let parts = parts.iter().filter(|(count, _)| *count > 0);
            let parts = parts.map(|(count, what)| format!("{} {what}", grouped(*count)));
            parts.reduce(|all, next| format!("{all}, {next}"))
        };
        let score = match self.health {
            Some(health) => format!(
                "Health {health:.1}: the percentage of {} that drew no finding.",
                counted(totals.actions, "action")
            ),
            None => "Health unknown: there has been no tool call or stop.".to_owned(),
        };
        let trend = self.trend.as_ref().and_then(|trend| {
            let [now, then] =
                [&trend.latest, &trend.before].map(|week| share(week.health, week.actions));
            Some(format!(
                "Trend {:+.1}: {now} in the week to {}, against {then} in the week before.",
                trend.change?, trend.latest.until
            ))
        });
        let sample = [
            (totals.sessions, "session"),
            (totals.events, "event"),
            (totals.tool_calls, "tool call"),
            (totals.stops, "stop"),
        ];
        let actions = list(&[
            (totals.denied, "denied"),
            (totals.asked, "asked"),
            (totals.warned, "warned"),
            (totals.shadowed, "only recorded"),
            (totals.gates_unmet, "let through at the stop cap"),
        ]);
        let findings = list(&[
            (outcomes.corrected, "corrected"),
            (outcomes.repeated, "repeated"),
            (outcomes.overridden, "overridden"),
            (outcomes.wrong, "marked wrong"),
            (outcomes.open, "open"),
        ]);
        let lines = [
            Some(score),
            trend,
            Some(format!("{}.", sample.map(|(count, noun)| counted(count, noun)).join(", "))),
            actions.map(|actions| format!("Actions: {actions}.")),
            findings.map(|findings| format!("Findings: {findings}.")),
        ];
        lines.into_iter().flatten().collect()
    }

    /// The tables that have rows.
    pub fn tables(&self) -> Vec<Table> {
        let rules = self.top_violations.iter().map(|row| {
            let last =
                row.last_fired.as_deref().and_then(|time| time.get(..10)).unwrap_or_default();
            let corrected = share(row.effectiveness, row.outcomes.known());
            let against = row.outcomes.overridden + row.outcomes.wrong;
            let [count, against, characters] = [row.count, against, row.characters].map(grouped);
            [row.rule.to_string(), count, corrected, against, characters, last.to_owned()]
        });
        let active = self.methodologies.iter().filter(|row| row.violations + row.characters > 0);
        let methodologies = active.map(|row| {
            let [woke, violations, characters] =
                [row.woke, row.violations, row.characters].map(grouped);
            [row.id.clone(), woke, violations, share(row.effectiveness, row.sample), characters]
        });
        let flagged = self.flagged().map(|(id, why)| [id.to_owned(), why.to_owned()]);
        let mut principles: Vec<_> =
            self.principles.iter().filter(|row| row.violations > 0).collect();
        principles.sort_by_key(|row| std::cmp::Reverse(row.violations));
        let principles = principles.iter().map(|row| {
            [row.id.clone(), grouped(row.violations), share(row.compliance, row.sample)]
        });
        let incidents = self.incidents.iter().map(|row| {
            let fixes = row.mean_fixes.map_or("-".into(), |fixes| format!("{fixes:.1}"));
            let took = row.mean_seconds_to_close.map_or("-".into(), duration);
            [row.class.clone(), grouped(row.opened), grouped(row.closed), fixes, took]
        });
        let latest = self.recent_violations.iter().take(5).map(|row| {
            let event = format!("{} {}", one_line(&row.session, 40), row.index);
            [one_line(&row.action, 60), row.finding.rule.clone(), event]
        });
        let changes = self.changes.iter().map(|change| {
            let [before, after] = change
                .sides()
                .map(|side| format!("{} in {}", grouped(side.findings), grouped(side.actions)));
            let [then, now] = change
                .sides()
                .map(|side| side.health.map_or("-".into(), |health| format!("{health:.1}")));
            let undone = if change.is_rolled_back { ", rolled back" } else { "" };
            let title = format!("{}{undone}", one_line(&change.title, 70));
            [title, before, after, format!("{then} to {now}")]
        });
        let tables = [
            table(
                &[
                    "Top violations", "count", "corrected", "overridden or wrong", "characters",
                    "last fired",
                ],
                1,
                rules,
            ),
            table(
                &["Methodologies", "woke", "violations", "effectiveness", "characters"],
                1,
                methodologies,
            ),
            table(&["Triggers that need work", "why"], 2, flagged),
            table(&["Principles", "violations", "compliance"], 1, principles),
            table(
                &["Incidents", "opened", "closed", "mean fixes", "mean time to close"],
                1,
                incidents,
            ),
            table(&["Changes to the policy", "findings before", "after", "health"], 1, changes),
            self.tools_table(),
            table(&["Latest findings", "rule", "session and index"], 3, latest),
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    /// Each methodology whose trigger needs work, and why.
    fn flagged(&self) -> impl Iterator<Item = (&str, &str)> {
        self.methodologies.iter().filter_map(|row| Some((&*row.id, row.flag?.meaning())))
    }

    /// The tools that nobody has described.
    pub fn tools_table(&self) -> Table {
        let rows =
            self.undescribed_tools.iter().map(|row| [one_line(&row.tool, 60), grouped(row.calls)]);
        let table = table(&["Tools that nobody has described", "calls"], 1, rows);
        let advice =
            "Each counts as a change to the world. Say what it does under `tools` in snaffle.yaml.";
        let more = table.note.as_ref().map(|more| format!("{more} ")).unwrap_or_default();
        Table { note: Some(more + advice), ..table }
    }

    /// The report in Markdown.
    pub fn markdown(&self) -> String {
        let mut text = format!("# Snaffle health report\n\n{}\n", self.summary().join("\n\n"));
        for Table { headings, texts, rows, note } in self.tables() {
            let rule: String = (0..headings.len())
                .map(|column| if column < texts { "---|" } else { "---:|" })
                .collect();
            let _ = write!(text, "\n| {} |\n|{rule}\n", headings.join(" | "));
            for row in rows {
                let cell = |(column, cell): (usize, String)| {
                    if column < texts { code(&cell) } else { cell }
                };
                let cells: Vec<_> = row.into_iter().enumerate().map(cell).collect();
                let _ = writeln!(text, "| {} |", cells.join(" | "));
            }
            text.extend(note.map(|note| format!("\n{note}\n")));
        }
        text
    }

    /// A few lines for an agent that decides what to change. They quote nothing that an agent has written.
    pub fn briefing(&self) -> String {
        let mut lines = self.summary();
        let mut add = |heading: &str, items: Vec<String>| {
            if !items.is_empty() {
                lines.push(format!("{heading}: {}.", items[..items.len().min(BRIEFED)].join("; ")));
            }
        };
        let rules = self.top_violations.iter().map(|row| {
            let corrected = row
                .effectiveness
                .map(|_| format!(", {} corrected", share(row.effectiveness, row.outcomes.known())));
            format!("{} ({}{})", row.rule, row.count, corrected.unwrap_or_default())
        });
        add("Most violated", rules.collect());
        let flagged = self.flagged().map(|(id, why)| format!("{id} ({why})"));
        add("Triggers that need work", flagged.collect());
        let incidents = self
            .incidents
            .iter()
            .map(|row| format!("{} ({} of {} closed)", row.class, row.closed, row.opened));
        add("Commonest failures", incidents.collect());
        lines.join("\n")
    }
}

/// Within a code span nothing is a link, a tag or a mention. A backslash could undo the escape of a bar.
fn code(text: &str) -> String {
    let text = one_line(text, usize::MAX - 8).replace("\\|", "\\ |").replace('|', "\\|");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest + 1);
    let padding = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
