//! `checks` in `snaffle.yaml`: commands that Snaffle runs itself when an agent wants to stop.

use serde::{Deserialize, Serialize};
use snaffle_data::{List, MapOr};
use snaffle_event::named_enum;

/// The time that all the checks of one stop have between them. Hosts are told to wait longer.
pub const MAX_CHECK_SECONDS: u64 = 540;
pub(crate) const DEFAULT_ROUNDS: u32 = 5;
pub(crate) const MAX_ROUNDS: u32 = 8;

named_enum! {
    /// What the failure of a check does to the stop.
    #[derive(Default)]
    pub enum CheckMode {
        /// The agent is sent back with the trace.
        #[default]
        Block = "block",
        /// The stop goes ahead, with a warning.
        Report = "report",
    }
}

/// A command that must pass before an agent stops.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopCheck {
    /// What messages call it. The default is its command.
    pub name: String,
    /// The shell command, which runs in the top folder of the worktree.
    pub run: String,
    /// Globs of the files whose change calls for it. Without any, all but documents and build output do.
    pub paths: List<String>,
    /// What its failure does.
    pub mode: CheckMode,
    /// How many seconds it may take.
    pub timeout: u64,
}

impl Default for StopCheck {
    fn default() -> Self {
        Self {
            name: String::new(),
            run: String::new(),
            paths: List::default(),
            mode: CheckMode::Block,
            timeout: 120,
        }
    }
}

impl StopCheck {
    /// The check, or the key that is wrong and why.
    pub(crate) fn from_written(
        written: MapOr<Self, String>,
    ) -> Result<Self, (&'static str, String)> {
        let mut check = match written {
            MapOr::Map(check) => check,
            MapOr::Word(run) => Self { run, ..Self::default() },
        };
        check.run = check.run.trim().to_owned();
        if check.run.is_empty() {
            return Err(("run", "a check needs `run`, its command".into()));
        }
        if !(1..=MAX_CHECK_SECONDS).contains(&check.timeout) {
            let why = "because the host waits only a little longer";
            return Err(("timeout", format!("give 1 to {MAX_CHECK_SECONDS} seconds, {why}")));
        }
        if check.name.is_empty() {
            check.name.clone_from(&check.run);
        }
        Ok(check)
    }
}
