//! Lays out counts by day. Places are percentages of the plot, so it fits any width.

use std::collections::HashMap;

use snaffle_evolution::{Day, Metric, Tally, date_of, percentage};

const MAX_COLUMNS: i64 = 48;
/// With fewer, a single day's bar would be very wide.
const MIN_COLUMNS: i64 = 14;

pub(super) struct Chart {
    pub(super) columns: Vec<Column>,
    /// The width of one column.
    pub(super) width: f64,
    pub(super) days_per_column: i64,
    pub(super) first_date: String,
    pub(super) last_date: String,
    /// The count at the top of the bars' axis.
    pub(super) most: u64,
    /// The health at the bottom of the line's axis, whose top is 100.
    pub(super) floor: u64,
}

/// One or more days that had something.
pub(super) struct Column {
    pub(super) since: String,
    pub(super) until: String,
    pub(super) x: f64,
    pub(super) findings: u64,
    pub(super) actions: u64,
    pub(super) health: f64,
    /// Where its health lies, from the top.
    pub(super) y: f64,
    /// Each level that it has: the name, the top of its bar, and the height.
    pub(super) bars: Vec<(&'static str, f64, f64)>,
}

/// The counts of one column's days.
struct Counts {
    /// The first day, since the Unix epoch.
    day: i64,
    actions: u64,
    /// By level, in the order of [`Metric::FINDINGS`].
    levels: [u64; 4],
}

impl Counts {
    fn findings(&self) -> u64 {
        self.levels.iter().sum()
    }

    fn health(&self) -> f64 {
        percentage(self.actions.saturating_sub(self.findings()), self.actions).unwrap_or(100.0)
    }
}

impl Chart {
    /// That of all actions.
    pub(super) fn of_days(days: &[Day]) -> Option<Self> {
        Self::new(days, |day| [day.denied, day.asked, day.warned, day.shadowed])
    }

    /// That of one rule's findings, over all the `days` that had actions.
    pub(super) fn of_rule(days: &[Day], tally: &Tally, rule: &str) -> Option<Self> {
        let levels =
            Metric::FINDINGS.map(|level| tally.days(level, rule).collect::<HashMap<_, _>>());
        let levels_on =
            |day: &Day| levels.each_ref().map(|days| *days.get(&day.number).unwrap_or(&0));
        let chart = Self::new(days, levels_on)?;
        chart.columns.iter().any(|column| column.findings > 0).then_some(chart)
    }

    fn new(days: &[Day], levels_on: impl Fn(&Day) -> [u64; 4]) -> Option<Self> {
        let (first, last) = (days.first()?.number, days.last()?.number);
        let size = (last - first) / MAX_COLUMNS + 1;
        let count = ((last - first) / size + 1).max(MIN_COLUMNS);
        // Columns are counted back from the last day, so that the latest is whole.
        let start = last + 1 - count * size;
        let width = 100.0 / count as f64;
        let column_of = |day: &Day| (day.number - start) / size;
        let sums = days.chunk_by(|a, b| column_of(a) == column_of(b)).map(|days| Counts {
            day: start + column_of(&days[0]) * size,
            actions: days.iter().map(|day| day.actions).sum(),
            levels: std::array::from_fn(|level| days.iter().map(|day| levels_on(day)[level]).sum()),
        });
        let sums: Vec<_> = sums.collect();
        let most = round_up(sums.iter().map(Counts::findings).max()?);
        let worst = sums.iter().map(Counts::health).fold(100.0, f64::min);
        let depth = round_up((100.0 - worst).ceil() as u64).min(100);
        let column = |counts: Counts| {
            let mut top = 100.0;
            let bar = |(level, count): (Metric, u64)| {
                let height = count as f64 * 100.0 / most as f64;
                top -= height;
                (level.name(), top, height)
            };
            let levels = Metric::FINDINGS.into_iter().zip(counts.levels);
            Column {
                since: date_of(counts.day),
                until: date_of(counts.day + size - 1),
                x: ((counts.day - start) / size) as f64 * width,
                findings: counts.findings(),
                actions: counts.actions,
                health: counts.health(),
                y: (100.0 - counts.health()) * 100.0 / depth as f64,
                bars: levels.filter(|(_, count)| *count > 0).map(bar).collect(),
            }
        };
        let columns = sums.into_iter().map(column).collect();
        Some(Self {
            columns,
            width,
            days_per_column: size,
            first_date: date_of(start),
            last_date: date_of(last),
            most,
            floor: 100 - depth,
        })
    }

    pub(super) fn middle(&self, column: &Column) -> f64 {
        column.x + self.width / 2.0
    }
}

impl Column {
    pub(super) fn dates(&self) -> String {
        let Self { since, until, .. } = self;
        if since == until { since.clone() } else { format!("{since} to {until}") }
    }
}

/// The next round number whose half is whole.
fn round_up(count: u64) -> u64 {
    let steps = (0..18).flat_map(|power| [2, 4, 6, 10].map(|step| step * 10u64.pow(power)));
    steps.into_iter().find(|step| *step >= count).unwrap_or(count)
}
