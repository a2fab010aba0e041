//! Lays out counts by day. Places are percentages of the plot, so it fits any width.

use snaffle_evolution::{Day, Metric, Tally, date_of, percentage};

const MAX_COLUMNS: i64 = 48;
/// Fewer would make a single day a slab.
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

impl Chart {
    /// That of all actions.
    pub(super) fn of_days(days: &[Day]) -> Option<Self> {
        Self::new(
            days.iter()
                .map(|day| {
                    (day.number, day.actions, [day.denied, day.asked, day.warned, day.shadowed])
                })
                .collect(),
        )
    }

    /// That of one rule's findings, over all the `days` that had actions.
    pub(super) fn of_rule(days: &[Day], tally: &Tally, rule: &str) -> Option<Self> {
        let counts = Metric::FINDINGS
            .map(|level| tally.days(level, rule).collect::<std::collections::HashMap<_, _>>());
        let of = |day: &Day| {
            (
                day.number,
                day.actions,
                counts.each_ref().map(|days| days.get(&day.number).copied().unwrap_or(0)),
            )
        };
        Self::new(days.iter().map(of).collect())
            .filter(|chart| chart.columns.iter().any(|column| column.findings > 0))
    }

    fn new(days: Vec<(i64, u64, [u64; 4])>) -> Option<Self> {
        let (first, last) = (days.first()?.0, days.last()?.0);
        let size = (last - first) / MAX_COLUMNS + 1;
        let count = ((last - first) / size + 1).max(MIN_COLUMNS);
        // Columns are counted back from the last day, so that the latest is whole.
        let (start, width) = (last + 1 - count * size, 100.0 / count as f64);
        let column_of = |day: i64| (day - start) / size;
        let sums = days.chunk_by(|a, b| column_of(a.0) == column_of(b.0)).map(|days| {
            let levels: [u64; 4] =
                std::array::from_fn(|level| days.iter().map(|day| day.2[level]).sum());
            (column_of(days[0].0), days.iter().map(|day| day.1).sum::<u64>(), levels)
        });
        let sums: Vec<_> = sums.collect();
        let health = |actions: u64, levels: &[u64; 4]| {
            percentage(actions.saturating_sub(levels.iter().sum()), actions).unwrap_or(100.0)
        };
        let most = round_up(sums.iter().map(|(.., levels)| levels.iter().sum()).max()?);
        let worst =
            sums.iter().map(|(_, actions, levels)| health(*actions, levels)).fold(100.0, f64::min);
        let depth = round_up((100.0 - worst).ceil() as u64).min(100);
        let column = |(number, actions, levels): (i64, u64, [u64; 4])| {
            let mut top = 100.0;
            let bar = |(level, count): (Metric, u64)| {
                let height = count as f64 * 100.0 / most as f64;
                top -= height;
                (level.name(), top, height)
            };
            let (since, health) = (start + number * size, health(actions, &levels));
            Column {
                since: date_of(since),
                until: date_of(since + size - 1),
                x: number as f64 * width,
                findings: levels.iter().sum(),
                actions,
                health,
                y: (100.0 - health) * 100.0 / depth as f64,
                bars: Metric::FINDINGS
                    .into_iter()
                    .zip(levels)
                    .filter(|(_, count)| *count > 0)
                    .map(bar)
                    .collect(),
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
        if self.since == self.until {
            self.since.clone()
        } else {
            format!("{} to {}", self.since, self.until)
        }
    }
}

/// The next round number whose half is whole.
fn round_up(count: u64) -> u64 {
    let steps = (0..18).flat_map(|power| [2, 4, 6, 10].map(|step| step * 10u64.pow(power)));
    steps.into_iter().find(|step| *step >= count).unwrap_or(count)
}
