//! What can go wrong, as an embedder sees it.

use std::path::PathBuf;

use snaffle_data::Problem;
use snaffle_effects::InputError;

/// Why Snaffle could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool call lacks the argument that says what it acts on.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The policy's files have mistakes.
    #[error("{}", .0.iter().map(|problem| format!("{problem:#}")).collect::<Vec<_>>().join("\n"))]
    Policy(Vec<Problem>),
    /// The ledger cannot be read or written.
    #[error("the ledger {} cannot be used: {cause}", path.display())]
    Ledger {
        /// Where it is.
        path: PathBuf,
        /// What went wrong.
        cause: snaffle_ledger::Error,
    },
    /// A stored record cannot be read.
    #[error("record {position} of the session {session} is unreadable; see `snaffle audit verify`")]
    Damaged {
        /// The session's id.
        session: String,
        /// Its position in the session, from 1.
        position: u64,
    },
    /// Snaffle, or a hook mounted on it, panicked.
    #[error("internal error: {0}")]
    Panic(String),
    /// No open request has this id.
    #[error(
        "there is no open request `{0}`: it may have expired or been answered; `snaffle approve` lists the open ones"
    )]
    NoRequest(String),
    /// That event has no such finding.
    #[error("there is no such finding at index {index} of the session {session}")]
    NoFinding {
        /// The session's id.
        session: String,
        /// The event's place in it, from 0.
        index: u64,
    },
    /// No proposal has this id.
    #[error(
        "there is no proposal `{0}`: new evidence may have changed it; `snaffle proposals` lists them"
    )]
    NoProposal(String),
    /// That decision on a proposal cannot be made.
    #[error("{0}")]
    Undecidable(String),
    /// A report's filter is not valid.
    #[error("`{field}`: {cause}")]
    Filter {
        /// Which part of it.
        field: &'static str,
        /// What is wrong.
        cause: String,
    },
    /// Records were asked of a runtime that keeps none.
    #[error("this runtime has no ledger")]
    NoLedger,
    /// The user has no home folder to keep a ledger in.
    #[error("the home folder is unknown; set HOME")]
    NoHome,
    /// One of Snaffle's own files cannot be written.
    #[error("{} cannot be written: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Policy(vec![problem])
    }
}

impl Error {
    /// Runs `work`, and turns a panic in it into [`Error::Panic`].
    pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, Self> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Self::Panic(cause.unwrap_or("unknown").to_owned())
        })
    }
}
