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
    #[error("the ledger {place} cannot be used: {cause}")]
    Ledger {
        /// Where it is, without any password.
        place: String,
        /// It is a file, and not on a server.
        is_file: bool,
        /// What went wrong.
        cause: snaffle_ledger::Error,
    },
    /// The server that judges in this runtime's place cannot be reached, or has refused.
    #[error("the server {name} cannot be used: {cause}")]
    Server {
        /// Its host and port.
        name: String,
        /// The status of its answer, if it gave one.
        status: Option<u16>,
        /// What went wrong.
        cause: String,
    },
    /// What was asked needs the records, and a server keeps them.
    #[error("the records are on the server {0}; use its dashboard or its API, or run this there")]
    Elsewhere(String),
    /// `runtime.yaml`, or a value like those in it, is wrong.
    #[error("{0}")]
    Setup(String),
    /// A person's token is missing or is not valid.
    #[error("the identity token does not hold: {0}")]
    Identity(String),
    /// No session has this id.
    #[error("there is no session `{0}`")]
    NoSession(String),
    /// That order cannot be carried out.
    #[error("{0}")]
    Order(String),
    /// Records that do not verify are not signed.
    #[error("these records do not verify; see `snaffle audit verify`")]
    Unverified,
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
    /// What a person can do about it, if it means that nothing can be recorded.
    pub fn way_back(&self) -> Option<&'static str> {
        match self {
            Self::Ledger { cause: snaffle_ledger::Error::Damaged(_), .. } => Some(
                "bring a backup back with `snaffle audit restore FILE`, or move a damaged file aside",
            ),
            Self::Ledger { cause, .. } if cause.is_full() => Some(
                "free some space, which `snaffle audit prune --older-than 90d` can do even on a full disk",
            ),
            Self::Ledger { is_file: true, .. } => Some(
                "free some space, mend its permissions, close what locks it, or move a damaged file aside",
            ),
            Self::Ledger { .. } => {
                Some("start that database, close what locks it, or mend `ledger` in runtime.yaml")
            }
            Self::Server { status: Some(401 | 403), .. } => {
                Some("give Snaffle a token that the server takes for events")
            }
            Self::Server { .. } => Some("start that server, or mend `server` in runtime.yaml"),
            _ => None,
        }
    }

    /// Whether the ledger or the server is out, so that the same request may succeed later.
    pub fn is_outage(&self) -> bool {
        let is_refused = matches!(self, Self::Server { status: Some(400 | 413), .. });
        self.way_back().is_some() && !is_refused
    }

    /// Runs `work`, and turns a panic in it into [`Error::Panic`].
    pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, Self> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let cause = owned.or(panic.downcast_ref::<&str>().copied());
            Self::Panic(cause.unwrap_or("unknown").to_owned())
        })
    }
}
