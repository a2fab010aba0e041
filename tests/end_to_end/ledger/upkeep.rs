//! Backups, the ledger's size, and what `doctor` finds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use serde_json::{Value, json};
use snaffle_ledger::Ledger;

use super::Site;
use crate::crew::pick;
use crate::sandbox::Ran;
use crate::serve::{AUTH, api, call};

impl Site {
    #[track_caller]
    fn succeed(&self, args: &[&str]) -> String {
        let ran = self.sandbox.run(args);
        assert_eq!(ran.status, Some(0), "{ran:?}");
        ran.out
    }

    fn bytes(&self) -> u64 {
        let files = ["db", "db-wal"].map(|ending| self.sandbox.ledger().with_extension(ending));
        files.iter().filter_map(|file| fs::metadata(file).ok()).map(|file| file.len()).sum()
    }

    /// Gives the ledger the layout of one that was made in format 1, whose free pages stay in the file.
    fn without_auto_vacuum(&self) {
        self.sql("PRAGMA auto_vacuum = NONE; VACUUM");
    }
}

/// The status of `doctor`'s first check of the ledger.
fn ledger_status(doctor: &Ran) -> Value {
    let report: Value = doctor.out.parse().unwrap();
    let checks = report["checks"].as_array().unwrap();
    checks.iter().find(|check| check["subject"] == "ledger").unwrap()["status"].clone()
}

#[test]
fn a_backup_that_is_made_while_a_server_writes_verifies_on_another_machine() {
    let site = Site::sqlite();
    site.record("old", 3);
    let (server, is_done) = (api(&site.sandbox), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                server.post("/v1/events", AUTH, &call("ls"));
            }
        });
        let ran = site.sandbox.run(&["audit", "backup", "my backup?.db"]);
        is_done.store(true, Ordering::SeqCst);
        assert_eq!(ran.status, Some(0), "{ran:?}");
    });
    assert!(site.sandbox.run(&["audit", "backup", "my backup?.db"]).err.contains("it exists"));
    let backup = site.sandbox.project.join("my backup?.db");
    let secret_key = fs::read_to_string(site.heads().with_file_name("signing.key")).unwrap();
    assert!(!String::from_utf8_lossy(&fs::read(&backup).unwrap()).contains(secret_key.trim()));

    let other = Site::sqlite();
    other.succeed(&["audit", "restore", backup.to_str().unwrap()]);
    other.sandbox.agent("old").stop("Done.");
    assert_eq!(pick(&other.verify(), "ok accepted"), json!([true, []]));
    assert_eq!(other.succeed(&["audit", "export", "old"]).lines().count(), 5);
}

#[test]
fn restoring_under_a_running_server_sets_the_ledger_aside_and_can_be_undone() {
    let site = Site::sqlite();
    let server = api(&site.sandbox);
    server.post("/v1/events", AUTH, &call("ls first"));
    site.succeed(&["audit", "backup", "backup.db"]);
    server.post("/v1/events", AUTH, &call("ls second"));
    let said = site.succeed(&["audit", "restore", "backup.db"]);
    assert_eq!(pick(&site.verify(), "ok records accepted/0/position"), json!([true, 1, 2]));
    server.post("/v1/events", AUTH, &call("ls third"));
    site.expect_sound(2);

    let aside = said.split_once("as it was is in ").unwrap().1.lines().next().unwrap();
    site.succeed(&["audit", "restore", aside.trim_end_matches('.')]);
    assert!(site.succeed(&["audit", "export"]).contains("ls second"));
    site.expect_sound(2);
}

#[test]
fn a_damaged_ledger_fails_doctor_and_is_kept_when_a_backup_is_restored() {
    let site = Site::sqlite();
    site.record("s", 60);
    site.succeed(&["audit", "backup", "backup.db"]);
    assert_eq!(ledger_status(&site.sandbox.run(&["doctor", "--json"])), "ok");
    let database = rusqlite::Connection::open(site.sandbox.ledger()).unwrap();
    let first_leaf =
        "SELECT min(pgoffset) FROM dbstat WHERE name = 'records' AND pagetype = 'leaf'";
    let offset = database.query_row(first_leaf, [], |row| row.get::<_, u32>(0)).unwrap() as usize;
    drop(database);
    let mut damaged = fs::read(site.sandbox.ledger()).unwrap();
    damaged[offset..offset + 64].fill(0x55);
    fs::write(site.sandbox.ledger(), &damaged).unwrap();
    assert_eq!(ledger_status(&site.sandbox.run(&["doctor", "--json"])), "fail");

    fs::write(site.sandbox.project.join("damaged.db"), &damaged).unwrap();
    for file in ["damaged.db", "README.md"] {
        assert!(site.sandbox.run(&["audit", "restore", file]).err.contains("cannot be restored"));
    }
    let said = site.succeed(&["audit", "restore", "backup.db"]);
    let aside = said.split_once("as it was is in ").unwrap().1.lines().next().unwrap();
    assert!(fs::metadata(aside.trim_end_matches('.')).unwrap().len() >= damaged.len() as u64);
    site.expect_sound(61);
}

#[test]
fn a_plain_copy_over_a_leftover_log_is_a_sound_ledger_that_shows_its_loss() {
    for (later_calls, last_session) in [(1, "later"), (5, "later"), (60, "later"), (60, "s")] {
        let site = Site::sqlite();
        site.record("s", 20);
        site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
        let copy = fs::read(site.sandbox.ledger()).unwrap();
        site.record("later", later_calls);
        site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
        site.sandbox.agent(last_session).prompt("Go on");
        assert!(site.bytes() > fs::metadata(site.sandbox.ledger()).unwrap().len());

        fs::write(site.sandbox.ledger(), copy).unwrap();
        site.sandbox.agent("s").propose("touch a").expect("none", &["replaced by a copy"]);
        assert_eq!(ledger_status(&site.sandbox.run(&["doctor", "--json"])), "ok");
        assert_eq!(
            pick(&site.verify(), "records counts_agree breaks/0/session"),
            json!([22, true, "later"])
        );
    }
}

#[test]
fn a_log_that_belongs_to_the_file_stays_when_the_file_is_touched() {
    let site = Site::sqlite();
    site.record("s", 20);
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    site.sandbox.agent("s").propose("ls");
    fs::write(site.sandbox.ledger(), fs::read(site.sandbox.ledger()).unwrap()).unwrap();
    site.expect_sound(22);
}

#[cfg(unix)]
#[test]
fn doctor_fails_where_the_log_has_room_and_the_disk_has_none() {
    let site = Site::sqlite();
    site.record("s", 1);
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let mut doctor = site.sandbox.command("sh");
    doctor.args([
        "-c",
        "trap '' XFSZ; ulimit -f 200; exec \"$0\" doctor --json",
        env!("CARGO_BIN_EXE_snaffle"),
    ]);
    assert_eq!(ledger_status(&Ran::with_input(&mut doctor, b"")), "fail");
}

#[cfg(unix)]
#[test]
fn doctor_says_when_the_ledger_is_large() {
    let site = Site::sqlite();
    site.record("s", 1);
    assert!(!site.sandbox.run(&["doctor"]).out.contains("audit prune"));
    // A file with a hole has the length and takes no room.
    fs::File::create(site.heads().join("1-local.log")).unwrap().set_len(1_200_000_000).unwrap();
    let said = site.sandbox.run(&["doctor"]).out;
    assert!(said.contains("1.2 GB") && said.contains("audit prune"), "{said}");
}

#[test]
fn the_log_of_a_long_lived_writer_is_reused() {
    let site = Site::sqlite();
    let runtime = snaffle::Runtime::builder().ledger(site.location()).build();
    for _ in 0..1000 {
        runtime.handle(&snaffle::Event::new("s", snaffle::EventBody::ModelCall { tokens: 1 }));
    }
    let log = fs::metadata(site.sandbox.ledger().with_extension("db-wal")).unwrap();
    assert!(log.len() < 5 << 20, "{}", log.len());
}

#[test]
fn records_take_less_than_half_of_their_text() {
    let site = Site::sqlite();
    site.record("s", 50);
    let text: usize = site.exported().iter().map(|line| line["record"].to_string().len()).sum();
    let database = rusqlite::Connection::open(site.sandbox.ledger()).unwrap();
    let stored: u32 =
        database.query_row("SELECT sum(length(body)) FROM records", [], |row| row.get(0)).unwrap();
    assert!(stored as usize * 2 < text, "{stored} of {text}");
}

#[test]
fn pruning_gives_the_space_back_and_leaves_no_value_of_the_session() {
    for is_of_format_1 in [false, true] {
        let site = Site::sqlite();
        site.record("old", 400);
        site.sandbox.agent("new").propose("ls");
        site.sql("INSERT INTO state VALUES ('old', '.files', 'a.py', '{}')");
        if is_of_format_1 {
            site.without_auto_vacuum();
        }
        let before = site.bytes();
        site.succeed(&["audit", "prune", "--older-than", "1d"]);
        assert!(site.bytes() * 2 < before, "{} of {before}", site.bytes());
        site.expect_sound(1);
        let database = rusqlite::Connection::open(site.sandbox.ledger()).unwrap();
        let left =
            database.query_row("SELECT count(*) FROM state WHERE session = 'old'", [], |row| {
                row.get(0)
            });
        assert_eq!(left, Ok(0));
    }
}

/// A test cannot fill a disk, so this takes the way that `prune` takes on a full one.
#[test]
fn pruning_a_copy_keeps_what_was_only_in_the_log() {
    let site = Site::sqlite();
    site.record("old", 200);
    site.without_auto_vacuum();
    let before = site.bytes();
    site.sandbox.agent("new").propose("ls");
    let prune = |copy: &mut Ledger| {
        let records = snaffle_evolution::Archive { ledger: copy }.session("old", 1, 201)?;
        let marks = records
            .iter()
            .flat_map(|stored| snaffle_evolution::counter_deltas(&stored.record, stored.position));
        copy.begin("old")?.prune(marks.collect())
    };
    Ledger::prune_elsewhere(&site.location(), prune).unwrap();
    assert!(site.bytes() < before);
    site.sandbox.agent("old").propose("ls");
    assert_eq!(pick(&site.verify(), "ok records pruned"), json!([true, 2, 201]));
}
