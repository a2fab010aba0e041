//! The health page's view of a report. The markup is in `dashboards/`.

use askama::Template;
use snaffle_event::text::grouped;
use snaffle_evolution::{Day, PrincipleHealth, Report};
use snaffle_policy::Dimension;

const DAYS_SHOWN: usize = 14;

#[derive(Template)]
#[template(path = "health.html")]
pub(super) struct Health<'a> {
    pub(super) report: &'a Report,
}

impl Health<'_> {
    fn number(&self, value: &u64) -> String {
        grouped(*value)
    }

    /// `2027-01-02T09:30:00Z` as `2027-01-02 09:30`.
    fn minute(&self, time: &str) -> String {
        time.chars().take(16).collect::<String>().replace('T', " ")
    }

    fn most_violations(&self) -> u64 {
        self.report.top_violations.first().map_or(1, |rule| rule.count)
    }

    fn days(&self) -> &[Day] {
        &self.report.days[self.report.days.len().saturating_sub(DAYS_SHOWN)..]
    }

    fn dimensions(&self) -> Vec<(Dimension, Vec<&PrincipleHealth>)> {
        let of = |dimension| {
            self.report
                .principles
                .iter()
                .filter(|principle| principle.dimension == dimension)
                .collect()
        };
        Dimension::ALL.iter().map(|&dimension| (dimension, of(dimension))).collect()
    }

    fn enforced(&self) -> usize {
        self.report.principles.iter().filter(|principle| !principle.rules.is_empty()).count()
    }
}
