//! Which events a report is about, as people write that.

use std::path::Path;

use serde::{Deserialize, Serialize};
use snaffle_event::path;
use snaffle_ledger::{RecordFilter, now};

use crate::period::day_from;

/// Narrows a report. What is not given, or is empty, does not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only this project's events
    #[cfg_attr(feature = "clap", arg(long, value_name = "FOLDER"))]
    pub project: Option<String>,
    /// Only this agent's; `main` is the one without a name
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub agent: Option<String>,
    /// Only those of agents in this role
    #[cfg_attr(feature = "clap", arg(long))]
    pub role: Option<String>,
    /// From this day in UTC: a date such as 2027-01-31, or a time ago such as 7d
    #[cfg_attr(feature = "clap", arg(long, value_name = "DAY", value_parser = written_day))]
    pub since: Option<String>,
    /// Up to and including this day
    #[cfg_attr(feature = "clap", arg(long, value_name = "DAY", value_parser = written_day))]
    pub until: Option<String>,
    /// Only this job's, in whichever sessions
    #[cfg_attr(feature = "clap", arg(long, value_name = "ID"))]
    pub trace: Option<String>,
}

#[cfg(feature = "clap")]
fn written_day(text: &str) -> Result<String, String> {
    day_from(text, 0).map(|_| text.to_owned())
}

/// What is wrong with a [`Filter`].
#[derive(Debug, Clone)]
pub struct FilterError {
    /// Which part of it.
    pub field: &'static str,
    /// Why.
    pub cause: String,
}

fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Filter {
    /// The job that it is about, if it names one.
    pub fn trace(&self) -> Option<&str> {
        non_empty(&self.trace)
    }

    /// All of it but the trace, as the ledger is asked. `repository_at` finds the project of a relative folder.
    pub fn scope(
        &self,
        repository_at: impl Fn(&Path) -> String,
    ) -> Result<RecordFilter, FilterError> {
        let now = now();
        let day = |field, text| {
            let day = non_empty(text).map(|text| day_from(text, now));
            day.transpose().map_err(|cause| FilterError { field, cause })
        };
        // A whole path is taken as it is, since a recorded project may not be on this machine.
        let project = |folder: &str| match path::is_absolute(folder) {
            true => path::resolve("/", folder),
            false => repository_at(folder.as_ref()),
        };
        let scope = RecordFilter {
            project: non_empty(&self.project).map(project),
            agent: non_empty(&self.agent).map(str::to_owned),
            role: non_empty(&self.role).map(str::to_owned),
            first_day: day("since", &self.since)?,
            last_day: day("until", &self.until)?,
        };
        if scope.first_day.zip(scope.last_day).is_some_and(|(first, last)| first > last) {
            return Err(FilterError { field: "until", cause: "it comes before `since`".into() });
        }
        Ok(scope)
    }
}
