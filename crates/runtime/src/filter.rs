//! Which events a report is about, as people write that.

use serde::{Deserialize, Serialize};
use snaffle_evolution::{Scope, day_from};

use crate::{Error, Project};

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

pub(crate) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Filter {
    /// All of it but the trace, as the ledger is asked.
    pub fn scope(&self) -> Result<Scope, Error> {
        let now = crate::clock::now();
        let day = |field, text| {
            given(text)
                .map(|text| day_from(text, now))
                .transpose()
                .map_err(|cause| Error::Filter { field, cause })
        };
        // A whole path is taken as it is, since a recorded project may not be on this machine.
        let project = |folder: &str| match snaffle_event::path::is_absolute(folder) {
            true => snaffle_event::path::resolve("/", folder),
            false => Project::at(folder.as_ref()).repository,
        };
        let scope = Scope {
            project: given(&self.project).map(project),
            agent: given(&self.agent).map(str::to_owned),
            role: given(&self.role).map(str::to_owned),
            first_day: day("since", &self.since)?,
            last_day: day("until", &self.until)?,
        };
        match scope.first_day.zip(scope.last_day) {
            Some((first, last)) if first > last => {
                Err(Error::Filter { field: "until", cause: "it comes before `since`".into() })
            }
            _ => Ok(scope),
        }
    }
}
