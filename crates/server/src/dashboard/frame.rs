//! What all pages share: the query, the links that keep its filter, and how figures are written.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::StatusCode;
use snaffle_event::text::grouped;
use snaffle_evolution::{Archive, Filter, RecordFilter, Report, Tally};
use snaffle_policy::Policy;
use snaffle_runtime::{Error, Project};

use crate::{App, Refusal};

const FILTER_KEYS: [&str; 5] = ["project", "agent", "role", "since", "until"];
/// Each section's name, with its own page and then the pages below it.
const SECTIONS: [(&str, &[&str]); 9] = [
    ("Overview", &["/", "/events"]),
    ("Sessions", &["/sessions", "/session"]),
    ("Incidents", &["/incidents", "/incident"]),
    ("Approvals", &["/approvals"]),
    ("Proposals", &["/proposals", "/proposal", "/backtest"]),
    ("Constitution", &["/constitution"]),
    ("Methodologies", &["/methodologies", "/methodology"]),
    ("Rules", &["/rules", "/rule"]),
    ("Try a command", &["/try"]),
];

/// A number, behind however many references a template has put on it.
pub(super) trait Plain<T> {
    fn plain(&self) -> T;
}

impl<T, Inner: Plain<T>> Plain<T> for &Inner {
    fn plain(&self) -> T {
        (**self).plain()
    }
}

macro_rules! plain {
    ($($number:ty),*) => {$(
        impl Plain<$number> for $number {
            fn plain(&self) -> Self {
                *self
            }
        }
    )*};
}
plain!(u64, i64, f64);

/// One request for a page.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) path: String,
    query: BTreeMap<String, String>,
    pub(super) scope: RecordFilter,
    /// The id of the latest record, by which the page knows that it is out of date.
    pub(super) head: u64,
    /// The choices in the filter, on pages that have one.
    pub(super) projects: BTreeSet<String>,
    pub(super) roles: BTreeSet<String>,
}

impl Frame {
    pub(super) fn new(
        app: &App,
        path: &str,
        mut query: BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        query.retain(|_, value| !value.is_empty());
        let [project, agent, role, since, until] = FILTER_KEYS.map(|key| query.get(key).cloned());
        let scope =
            app.runtime.scope_of(&Filter { project, agent, role, since, until, trace: None })?;
        let head = app.runtime.archive(|archive| archive.ledger.head())?;
        Ok(Self { path: path.to_owned(), query, scope, head, ..Self::default() })
    }

    /// Reads the counters within the filter, and what else the filter could be set to.
    pub(super) fn tally(&mut self, archive: Archive) -> snaffle_ledger::Result<Tally> {
        let subjects = archive.ledger.subjects()?;
        let choices = |known: Vec<&str>, chosen: &str| {
            let all = known.into_iter().chain([chosen]);
            all.filter(|choice| !choice.is_empty()).map(str::to_owned).collect()
        };
        let (projects, roles) =
            subjects.iter().map(|[project, role]| (&**project, &**role)).unzip();
        self.projects = choices(projects, self.get("project"));
        self.roles = choices(roles, self.get("role"));
        archive.tally(&self.scope)
    }

    /// Gives `read` the ledger, the policy, and the counters and the report within the filter.
    pub(super) fn read<T>(
        &mut self,
        app: &App,
        read: impl FnOnce(&Self, Archive, &Policy, Tally, Report) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        app.runtime.with_policy(&Project::reported_on(&app.folder, &self.scope), |policy| {
            app.runtime.archive(|archive| {
                let tally = self.tally(archive)?;
                let report = Report::new(&tally, &self.scope, policy);
                read(self, archive, policy, tally, report)
            })
        })
    }

    pub(super) fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", String::as_str)
    }

    pub(super) fn number_in(&self, key: &str) -> Result<Option<u64>, Refusal> {
        let parsed = self.query.get(key).map(|text| text.parse()).transpose();
        parsed.map_err(|_| {
            Refusal::new(StatusCode::BAD_REQUEST, format!("`{key}` must be a whole number"))
        })
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.scope != RecordFilter::default()
    }

    /// What the filter's form must pass on.
    pub(super) fn others(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.query.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        pairs.filter(|(key, _)| !FILTER_KEYS.contains(key) && *key != "before")
    }

    /// Each section's name and address, and whether the page is in it.
    pub(super) fn sections(&self) -> [(&'static str, String, bool); 9] {
        SECTIONS.map(|(name, paths)| {
            (name, self.link(paths[0], &[]), paths.contains(&self.path.as_str()))
        })
    }

    /// The address of `path` with `pairs`, and with the filter where they do not change it.
    pub(super) fn link(&self, path: &str, pairs: &[(&str, &str)]) -> String {
        let kept =
            FILTER_KEYS.into_iter().filter(|key| pairs.iter().all(|(given, _)| given != key));
        let all = pairs.iter().copied().chain(kept.map(|key| (key, self.get(key))));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(all.filter(|(_, value)| !value.is_empty()))
            .finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }

    /// This page, with one value changed.
    pub(super) fn with(&self, key: &str, value: impl ToString) -> String {
        let value = value.to_string();
        let others = self.others().filter(|(own, _)| *own != key);
        self.link(&self.path, &others.chain([(key, &*value)]).collect::<Vec<_>>())
    }

    pub(super) fn unfiltered(&self) -> String {
        Self::default().link(&self.path, &self.others().collect::<Vec<_>>())
    }

    /// The page of one thing of a kind, such as `/rule`.
    pub(super) fn to(&self, path: &str, id: &str) -> String {
        self.link(path, &[("id", id)])
    }

    /// The events behind the counters of the metrics `of`, under `key` or the rules of a methodology.
    pub(super) fn behind(&self, of: &str, key: &str) -> String {
        self.link("/events", &[("of", of), ("key", key)])
    }

    /// The same for findings at every level.
    pub(super) fn findings(&self, key: &str) -> String {
        self.behind("deny,ask,warn,shadow", key)
    }

    /// The same for findings that have an outcome.
    pub(super) fn judged(&self, key: &str) -> String {
        self.behind("corrected,repeated,overridden,wrong", key)
    }

    /// The same for what has been said to agents.
    pub(super) fn said(&self, key: &str) -> String {
        // A trace is told for no rule, so it counts only in the total.
        let traces = if key.is_empty() { ",opened" } else { "" };
        self.behind(&format!("deny,ask,warn,reminded,guided{traces}"), key)
    }

    /// An event on its session's timeline.
    pub(super) fn event(&self, session: &str, index: impl Plain<u64>) -> String {
        let index = index.plain().to_string();
        format!("{}#e{index}", self.link("/session", &[("id", session), ("at", &index)]))
    }

    pub(super) fn incident(&self, session: &str, index: impl Plain<u64>) -> String {
        self.link("/incident", &[("session", session), ("at", &index.plain().to_string())])
    }

    pub(super) fn number(&self, value: impl Plain<u64>) -> String {
        grouped(value.plain())
    }

    pub(super) fn counted(&self, value: impl Plain<u64>, noun: &str) -> String {
        snaffle_event::text::counted(value.plain(), noun)
    }

    pub(super) fn tenths(&self, value: impl Plain<f64>) -> String {
        format!("{:.1}", value.plain())
    }

    pub(super) fn duration(&self, seconds: impl Plain<f64>) -> String {
        snaffle_evolution::duration(seconds.plain())
    }

    /// `2027-01-02T09:30:00Z` as `2027-01-02 09:30`.
    pub(super) fn minute(&self, time: &str) -> String {
        time.chars().take(16).collect::<String>().replace('T', " ")
    }

    pub(super) fn moment(&self, milliseconds: impl Plain<i64>) -> String {
        self.minute(&snaffle_evolution::moment(milliseconds.plain()))
    }

    /// The last part of a project's path.
    pub(super) fn folder<'a>(&self, project: &'a str) -> &'a str {
        Some(snaffle_event::path::name(project)).filter(|name| !name.is_empty()).unwrap_or(project)
    }

    /// `text` in pieces, of which every second one stood in backticks.
    pub(super) fn pieces<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let is_paired = text.matches('`').count().is_multiple_of(2);
        if is_paired { text.split('`').collect() } else { vec![text] }
    }
}
