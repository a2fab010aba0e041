//! A PostgreSQL server of a test's own, and what only that can show.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::Site;
use crate::sandbox::Ran;
use crate::serve::{AUTH, api, call};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub(super) struct Cluster {
    folder: TempDir,
    port: u16,
}

impl Cluster {
    pub(super) fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder: tempfile::tempdir().unwrap(), port };
        if cluster.folder.path().metadata().unwrap().uid() == 0 {
            chown(&cluster.folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        cluster.run(
            "initdb",
            &[
                "--no-sync", "--auth=trust", "--username=snaffle", "--encoding=UTF8", "--locale=C",
                "data",
            ],
        );
        cluster.control("start", "");
        cluster
    }

    /// `PG_BIN` names the folder of PostgreSQL's programs, if they are not on the path.
    pub(super) fn command(&self, program: &str) -> Command {
        let folder = std::env::var_os("PG_BIN")
            .filter(|_| program != "openssl")
            .map(PathBuf::from)
            .unwrap_or_default();
        let (mut command, owner) =
            (Command::new(folder.join(program)), self.folder.path().metadata().unwrap());
        command.current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        command
    }

    fn run(&self, program: &str, args: &[&str]) {
        let output = self
            .command(program)
            .args(args)
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}; set PG_BIN"));
        assert!(output.status.success(), "{program}: {output:?}");
    }

    fn control(&self, action: &str, options: &str) {
        let options = format!("-h 127.0.0.1 -p {} -k '' -F {options}", self.port);
        self.run(
            "pg_ctl",
            &["--pgdata=data", "--log=log", "--wait", "--mode=immediate", "-o", &options, action],
        );
    }

    pub(super) fn url(&self) -> String {
        format!("postgres://snaffle:hunter22@127.0.0.1:{}/postgres", self.port)
    }

    pub(super) fn sql(&self, sql: &str) {
        self.run("psql", &["--no-psqlrc", "--set=ON_ERROR_STOP=1", &self.url(), "--command", sql]);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["--pgdata=data", "--mode=immediate", "stop"]).output();
    }
}

#[test]
fn while_the_database_is_down_only_reads_pass_and_then_work_goes_on() {
    let site = Site::postgres();
    let (cluster, server, agent) =
        (site.cluster.as_ref().unwrap(), api(&site.sandbox), site.sandbox.agent("hook"));
    let decide = |command| server.post("/v1/events", AUTH, &call(command)).1["decision"].take();
    assert_eq!(decide("touch a"), "allow");
    cluster.control("restart", "");
    assert_eq!(decide("touch b"), "allow");

    cluster.control("stop", "");
    assert_eq!([decide("cat README.md"), decide("touch c")], ["allow", "deny"]);
    let refusal = agent.propose("touch c");
    refusal.expect("deny", &["postgres://127.0.0.1", "start that database"]);
    refusal.lacks("hunter22");
    agent.stop("Done.").expect("none", &[]);

    cluster.control("start", "");
    assert_eq!(decide("touch d"), "allow");
    site.expect_sound(7);
}

#[test]
fn tls_is_used_and_the_certificate_is_checked() {
    let site = Site::postgres();
    let cluster = site.cluster.as_ref().unwrap();
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.crt".into(),
        format!("-subj /CN=db -keyout data/server.key -out data/server.crt {leaf}"),
    ] {
        cluster.run("openssl", &new.split(' ').chain(rest.split(' ')).collect::<Vec<_>>());
    }
    let folder = cluster.folder.path();
    fs::set_permissions(folder.join("data/server.key"), PermissionsExt::from_mode(0o600)).unwrap();
    fs::write(folder.join("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    cluster.control("restart", "-c ssl=on");
    let report = |options: &str, roots: &str| {
        let mut command = site.sandbox.snaffle(&["report"]);
        Ran::with_input(
            command
                .env("SNAFFLE_LEDGER", cluster.url() + options)
                .env("SSL_CERT_FILE", folder.join(roots)),
            b"",
        )
    };
    assert_eq!(report("?sslmode=verify-full", "ca.crt").status, Some(0));
    assert!(report("?sslmode=require", "none.crt").err.contains("certificate"));
    assert!(report("?sslmode=disable", "ca.crt").err.contains("no encryption"));
}

/// The two formats have the same tables here.
#[test]
fn a_database_of_format_1_is_migrated_whole() {
    let site = Site::postgres();
    site.record("s", 2);
    site.sql("DELETE FROM snaffle_format WHERE format > 1");
    site.sandbox.agent("s").propose("touch a").expect("none", &[]);
    site.sql("SELECT 1 / count(*) FROM snaffle_format WHERE format = 2");
    site.expect_sound(4);
}
