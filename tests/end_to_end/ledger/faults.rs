//! A ledger that is locked, full or damaged, and the way back from each.

use std::fs;

use serde_json::json;

use super::{Site, on_both};
use crate::agent::Reply;
use crate::sandbox::Ran;

on_both!(a_locked_session_is_refused_and_not_waited_for, heads_that_cannot_be_written_stop_changes);

fn a_locked_session_is_refused_and_not_waited_for(site: Site) {
    let agent = site.sandbox.agent("s");
    let mut ledger = snaffle_ledger::Ledger::open(&site.location()).unwrap();
    let held = ledger.begin("s").unwrap();
    agent.propose("touch a").expect("deny", &["ledger-unavailable", "close what locks it"]);
    drop(held);
    agent.propose("touch a").expect("none", &[]);
    site.expect_sound(2);
}

fn heads_that_cannot_be_written_stop_changes(site: Site) {
    let agent = site.sandbox.agent("s");
    fs::write(site.heads(), "in the way").unwrap();
    agent.propose("touch a").expect("deny", &["ledger-unavailable", "snaffle/heads"]);
    fs::remove_file(site.heads()).unwrap();
    agent.propose("touch a").expect("none", &[]);
    site.expect_sound(2);
}

/// A limit on the size of files stands for the disk, and is raised step by step so that each write meets it once.
#[cfg(unix)]
#[test]
fn on_a_full_disk_only_reads_pass_and_nothing_is_damaged() {
    let site = Site::sqlite();
    site.record("s", 40);
    let propose = |blocks: u32, command: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" hook claude-code");
        let payload = json!({ "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": { "command": command } });
        let mut hook = site.sandbox.command("sh");
        Reply(
            Ran::with_input(
                hook.args(["-c", &script, env!("CARGO_BIN_EXE_snaffle")]),
                payload.to_string().as_bytes(),
            )
            .json(),
        )
    };
    propose(0, "cat README.md").expect("none", &["free some space"]);
    propose(0, "touch a").expect("deny", &["free some space"]);
    let refused =
        (1..200).take_while(|step| propose(step * 16, "touch a").decision() == "deny").count();
    assert!((2..199).contains(&refused));
    // The first two could not even be kept.
    site.expect_sound(41 + refused + 1);
}

#[test]
fn after_a_damaged_file_is_moved_aside_work_goes_on_and_the_loss_shows() {
    let site = Site::sqlite();
    site.record("old", 40);
    let (agent, file) = (site.sandbox.agent("s"), site.sandbox.ledger());
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let mut bytes = fs::read(&file).unwrap();
    bytes[4096..].fill(0x55);
    fs::write(&file, bytes).unwrap();
    agent.propose("touch a").expect("deny", &["malformed", "move a damaged file aside"]);
    fs::rename(&file, file.with_extension("damaged")).unwrap();
    agent.propose("touch a").expect("none", &[]);
    assert_eq!(
        site.verify()["breaks"],
        json!([{ "session": "old", "position": 1, "cause": "removed" }])
    );
    site.sandbox.run(&["audit", "accept"]);
    site.expect_sound(2);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_what_is_stored() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = crate::sandbox::Sandbox::shop();
    sandbox.agent("s").stop("Done.");
    let files: Vec<_> = walkdir::WalkDir::new(sandbox.ledger().parent().unwrap())
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert!(files.iter().any(|file| file.file_name() == "ledger.db.key"));
    for file in files {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
    }
}

#[test]
fn a_ledger_is_where_its_setting_seems_to_say_or_the_setting_is_refused() {
    let sandbox = crate::sandbox::Sandbox::shop();
    let verified =
        sandbox.snaffle(&["audit", "verify"]).env("SNAFFLE_LEDGER", "own.db").output().unwrap();
    let file = sandbox.project.join("own.db");
    assert!(
        file.exists()
            && String::from_utf8_lossy(&verified.stdout)
                .contains(&format!("{} holds no", file.display()))
    );
    for written in ["sqlite:///x.db", "${DB}"] {
        sandbox.set_up(&format!("ledger: {written}"));
        assert!(sandbox.run(&["report"]).err.contains("runtime.yaml:1"), "{written}");
    }
}
