//! `watch` in `snaffle.yaml`: what to look out for in a session, and what to do then.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::named_enum;

use crate::milliseconds;

named_enum! {
    /// What a watch does.
    pub enum Escalation {
        /// Tells the agent, at its next event.
        Nudge = "nudge",
        /// Calls the webhook that `runtime.yaml` names.
        Webhook = "webhook",
        /// Denies the session's calls until a person resumes it.
        Pause = "pause",
    }
}

/// Something to look out for. Give one of `rule`, `silent` and `overdue`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WatchFile {
    /// Findings of these rules or methodologies.
    #[serde(default)]
    rule: List<String>,
    /// How many of them it takes.
    times: Option<u32>,
    /// A time, such as `10m`, without an event while an agent is at work.
    silent: Option<String>,
    /// A time from the start of a turn that has not ended.
    overdue: Option<String>,
    /// What to do.
    then: List<Escalation>,
    /// What to tell the agent besides the cause.
    message: Option<String>,
}

/// Something to look out for, and what to do then.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Watch {
    /// What is looked out for.
    pub trigger: WatchTrigger,
    /// The same in words, which also tells one watch from another.
    pub cause: String,
    /// What to do.
    pub then: Vec<Escalation>,
    /// What to tell the agent besides.
    pub message: Option<String>,
}

/// What a watch looks out for. Times are in milliseconds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum WatchTrigger {
    /// So many findings of these rules or methodologies.
    Findings(Vec<String>, u32),
    /// No event for this long.
    Silent(i64),
    /// A turn that takes this long.
    Overdue(i64),
}

impl WatchFile {
    /// The watch, or the key that is wrong and why.
    pub(crate) fn compile(self) -> Result<Watch, (&'static str, String)> {
        let time = |key, written: &str| milliseconds(written).map_err(|why| (key, why));
        let (trigger, cause) = match (self.rule.is_empty(), self.silent, self.overdue, self.times) {
            (false, None, None, times @ (None | Some(1..))) => {
                let times = times.unwrap_or(1);
                let often = snaffle_event::text::counted(times.into(), "time");
                let cause = format!("{} has fired {often}", self.rule.join(" or "));
                (WatchTrigger::Findings(self.rule.0, times), cause)
            }
            (true, Some(long), None, None) => (
                WatchTrigger::Silent(time("silent", &long)?),
                format!("the session was silent for {long}"),
            ),
            (true, None, Some(long), None) => (
                WatchTrigger::Overdue(time("overdue", &long)?),
                format!("the turn has taken over {long}"),
            ),
            (false, None, None, _) | (true, Some(_), None, _) | (true, None, Some(_), _) => {
                return Err(("times", "`times` goes with `rule`, and counts from 1".into()));
            }
            _ => {
                let why = "a watch needs exactly one of `rule`, `silent` and `overdue`";
                return Err(("then", why.into()));
            }
        };
        if self.then.is_empty() {
            return Err(("then", "give any of `nudge`, `webhook` and `pause`".into()));
        }
        Ok(Watch { trigger, cause, then: self.then.0, message: self.message })
    }
}
