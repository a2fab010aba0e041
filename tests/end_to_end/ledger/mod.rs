//! The ledger. Each test in here that takes a [`Site`] runs on SQLite, and with the feature, on PostgreSQL.

mod audit;
mod crowds;
mod faults;
mod outages;
#[cfg(feature = "postgres")]
mod postgres;
mod proofs;
mod upkeep;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// A project, and the database that its user records in.
pub(crate) struct Site {
    pub(crate) sandbox: Sandbox,
    #[cfg(feature = "postgres")]
    cluster: Option<postgres::Cluster>,
}

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {
            $(#[test] fn $test() { super::$test(super::Site::sqlite()) })*
        }
        #[cfg(feature = "postgres")]
        mod on_postgres {
            $(#[test] fn $test() { super::$test(super::Site::postgres()) })*
        }
    };
}
use on_both;

impl Site {
    fn sqlite() -> Self {
        let site = Self {
            sandbox: Sandbox::shop(),
            #[cfg(feature = "postgres")]
            cluster: None,
        };
        site.set_up("");
        site
    }

    #[cfg(feature = "postgres")]
    fn postgres() -> Self {
        let site = Self { sandbox: Sandbox::shop(), cluster: Some(postgres::Cluster::start()) };
        site.set_up("");
        site
    }

    /// Writes `runtime.yaml`, with `more` lines.
    fn set_up(&self, more: &str) {
        #[cfg(feature = "postgres")]
        let more = self
            .cluster
            .iter()
            .fold(more.to_owned(), |more, cluster| format!("ledger: {}\n{more}", cluster.url()));
        self.sandbox.set_up(&format!("heads: heads\nkey: signing.key\n{more}"));
    }

    fn heads(&self) -> PathBuf {
        self.sandbox.home.join(".config/snaffle/heads")
    }

    fn location(&self) -> snaffle::Location {
        let mut location = snaffle::Location::from(self.sandbox.ledger());
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            location =
                snaffle::Location::parse(&cluster.url(), self.sandbox.ledger().parent().unwrap());
        }
        location.heads = self.heads();
        location.key = self.heads().with_file_name("signing.key");
        location
    }

    /// Runs statements as someone who has got at the database. `x'…'` stands for bytes.
    fn sql(&self, sql: &str) {
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            return cluster.sql(&sql.replace("x'", "'\\x"));
        }
        rusqlite::Connection::open(self.sandbox.ledger()).unwrap().execute_batch(sql).unwrap();
    }

    /// Records a session of `calls` calls and a stop, a year ago.
    fn record(&self, session: &str, calls: usize) {
        let time = jiff::Timestamp::now().as_second() - 365 * 86_400;
        let event = |mut event: Value| {
            (event["session"], event["time"], event["cwd"]) =
                (session.into(), time.into(), "/srv/shop".into());
            format!("{event}\n")
        };
        let calls = (0..calls).map(|number| json!({ "type": "tool_call", "tool": "Bash", "input": { "command": format!("sudo ls {number}") } }));
        self.sandbox.write(
            "events.jsonl",
            &calls.chain([json!({ "type": "stop" })]).map(event).collect::<String>(),
        );
        assert_eq!(self.sandbox.run(&["replay", "--record", "events.jsonl"]).status, Some(0));
    }

    fn exported(&self) -> Vec<Value> {
        self.sandbox
            .run(&["audit", "export"])
            .out
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    }

    /// What `audit verify` says, whose exit status must agree with it.
    fn verify(&self) -> Value {
        let ran = self.sandbox.run(&["audit", "verify", "--json"]);
        let audit: Value = ran.out.parse().unwrap_or_else(|_| panic!("{ran:?}"));
        assert_eq!(audit["ok"], ran.status == Some(0));
        audit
    }

    #[track_caller]
    fn expect_sound(&self, records: usize) {
        let audit = self.verify();
        assert_eq!((&audit["ok"], &audit["records"]), (&json!(true), &json!(records)), "{audit}");
    }
}

impl Sandbox {
    /// Writes `runtime.yaml`.
    pub(crate) fn set_up(&self, text: &str) {
        self.write(self.home.join(".config/snaffle/runtime.yaml"), text);
    }
}
