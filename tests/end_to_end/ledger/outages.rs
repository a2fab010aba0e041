//! Events that meet a ledger which cannot be written are kept, and recorded later.

use std::path::PathBuf;
use std::{fs, thread};

use serde_json::{Value, json};
use snaffle_ledger::Ledger;

use super::{Site, on_both};
use crate::agent::{Agent, FAILURE, Reply};
use crate::crew::pick;
use crate::sandbox::{Ran, Sandbox};
use crate::serve::{AUTH, api, call};

on_both!(
    a_result_that_meets_a_lock_is_known_at_the_next_stop,
    sixty_four_hooks_under_a_held_lock_are_all_recorded_with_their_verdicts,
    during_an_outage_a_session_keeps_its_history_and_a_denied_call_does_not_count,
    an_event_that_is_offered_twice_is_recorded_once,
);

impl Site {
    /// Until the result is called, the ledger can be read and no commit succeeds.
    fn block_writes(&self) -> impl FnOnce() + use<> {
        let heads = self.heads();
        let aside = heads.with_extension("aside");
        fs::rename(&heads, &aside).unwrap();
        fs::write(&heads, "A file is in the folder's way.").unwrap();
        move || {
            fs::remove_file(&heads).unwrap();
            fs::rename(aside, heads).unwrap();
        }
    }

    fn spool(&self) -> PathBuf {
        self.location().spool().folder().to_owned()
    }
}

fn waiting_text(spool: &std::path::Path) -> String {
    let files = fs::read_dir(spool).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

/// Leaves a run of the tests without its result.
fn edit_and_start_tests(agent: &Agent) {
    agent.read("src/cart.py");
    agent.edit("src/cart.py", "0.9", "0.8").expect("none", &[]);
    agent.propose("pytest").expect("none", &[]);
}

fn fail_tests(agent: &Agent) -> Reply {
    agent.send("PostToolUseFailure", json!({ "tool_use_id": "t", "error": FAILURE }))
}

fn a_result_that_meets_a_lock_is_known_at_the_next_stop(site: Site) {
    let [undisturbed, agent] = ["undisturbed", "s"].map(|session| site.sandbox.agent(session));
    edit_and_start_tests(&undisturbed);
    fail_tests(&undisturbed);
    edit_and_start_tests(&agent);
    let mut ledger = Ledger::open(&site.location()).unwrap();
    let held = ledger.begin("s").unwrap();
    fail_tests(&agent).expect("none", &["tests/test_cart.py:4"]);
    drop(held);

    let stop = agent.stop("Done, and the tests pass.");
    stop.expect("block", &[]);
    assert_eq!(stop.0, undisturbed.stop("Done, and the tests pass.").0);
    assert!(!site.spool().exists());
    site.expect_sound(14);
}

fn sixty_four_hooks_under_a_held_lock_are_all_recorded_with_their_verdicts(site: Site) {
    site.sandbox.agent("s").propose("ls");
    let mut ledger = Ledger::open(&site.location()).unwrap();
    let held = ledger.begin("s").unwrap();
    let propose = |number: usize| {
        let command = format!("{} file{number}", ["cat", "touch"][number % 2]);
        (site.sandbox.agent("s").propose(&command), command)
    };
    let replies: Vec<_> = thread::scope(|scope| {
        let hooks: Vec<_> = (0..64).map(|number| scope.spawn(move || propose(number))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    drop(held);

    let exported = site.exported();
    for (reply, command) in &replies {
        let is_its =
            |line: &&Value| line["record"]["observation"]["what"]["input"]["command"] == **command;
        let recorded: Vec<_> = exported
            .iter()
            .filter(is_its)
            .map(|line| &line["record"]["judgement"]["verdict"]["decision"])
            .collect();
        if command.starts_with("cat") {
            assert_eq!((reply.decision(), recorded), ("none", vec![&json!("allow")]));
        } else {
            assert_eq!((reply.decision(), recorded), ("deny", vec![&json!("deny")]));
        }
    }
    site.expect_sound(exported.len());
}

fn during_an_outage_a_session_keeps_its_history_and_a_denied_call_does_not_count(site: Site) {
    let once = "id: once\nanti_patterns:
  - { id: limit, match: { program: touch }, when: 'state.add(\"n\", 1, \"1h\") > 1', message: Too many., next: Wait. }";
    site.sandbox.write(".snaffle/methodologies/once.yaml", once);
    let agent = site.sandbox.agent("s");
    agent.prompt("Tidy up the shop's code.");
    let unblock = site.block_writes();
    agent.propose("touch a").expect("deny", &["ledger-unavailable"]);
    let secret = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    agent.propose(&format!("echo {secret}"));
    agent.call("Read", json!({ "file_path": agent.cwd.join("src/cart.py") })).expect("none", &[]);
    agent.answer(json!({ "type": "text", "file": { "content": "the file's contents" } }));
    let waiting = waiting_text(&site.spool());
    assert!(
        waiting.contains("touch a")
            && !waiting.contains(&secret)
            && !waiting.contains("file's contents")
    );
    #[cfg(unix)]
    for file in walkdir::WalkDir::new(site.spool()) {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    assert!(site.sandbox.run(&["doctor"]).out.contains("4 events waiting"));
    unblock();

    // Another session's hook records them too.
    site.sandbox.agent("other").prompt("Hello");
    assert!(fs::read_dir(site.spool()).map_or(0, Iterator::count) < 4);
    agent.write("src/cart.py", "RATE = 0.9\n").expect("none", &[]);
    agent.propose("touch b").expect("none", &[]);
    agent.propose("touch c").expect("deny", &["Too many"]);
    site.expect_sound(10);
}

fn an_event_that_is_offered_twice_is_recorded_once(site: Site) {
    let agent = site.sandbox.agent("s");
    agent.prompt("First");
    let unblock = site.block_writes();
    agent.prompt("Second");
    agent.prompt("Third");
    let files: Vec<_> =
        fs::read_dir(site.spool()).unwrap().map(|file| file.unwrap().path()).collect();
    let kept: Vec<_> = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    unblock();
    site.expect_sound(3);

    // This is what a crash between the commit and the removal leaves.
    for (file, text) in files.iter().zip(&kept) {
        site.sandbox.write(file, text);
    }
    agent.prompt("Fourth");
    let texts: Value = site
        .exported()
        .iter()
        .map(|line| line["record"]["observation"]["what"]["text"].clone())
        .collect();
    assert_eq!(texts, json!(["First", "Second", "Third", "Fourth"]));

    site.sandbox.write(&files[0], "{ cut short");
    agent.stop("Done.").expect("none", &["could not be recorded"]);
    site.expect_sound(5);
}

#[test]
fn a_stop_is_judged_by_the_events_that_still_wait() {
    let site = Site::sqlite();
    let agent = site.sandbox.agent("s");
    edit_and_start_tests(&agent);
    let _unblock = site.block_writes();
    fail_tests(&agent);
    let decisions = [(); 3].map(|()| agent.stop("Done, and the tests pass.").decision().to_owned());
    assert_eq!(decisions, ["block", "block", "none"]);
}

#[test]
fn a_result_is_joined_with_its_call_once_the_ledger_can_be_read_again() {
    let site = Site::sqlite();
    let [agent, reader] = ["s", "reader"].map(|session| site.sandbox.agent(session));
    agent.read("src/cart.py");
    agent.propose("pytest");
    reader.call("Read", json!({ "file_path": agent.cwd.join("README.md") }));
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let sound = fs::read(site.sandbox.ledger()).unwrap();
    fs::write(site.sandbox.ledger(), "not a database ".repeat(100)).unwrap();
    fail_tests(&agent);
    reader.answer(json!({ "type": "text", "file": { "content": "the file's contents" } }));
    assert!(!waiting_text(&site.spool()).contains("file's contents"));
    fs::write(site.sandbox.ledger(), sound).unwrap();
    agent.edit("src/cart.py", "0.9", "0.8").expect("deny", &["fix-without-analysis"]);
    site.expect_sound(7);
}

#[cfg(unix)]
#[test]
fn an_event_that_cannot_even_be_kept_is_told_of_at_once_and_at_the_stop() {
    let site = Site::sqlite();
    let agent = site.sandbox.agent("s");
    agent.propose("pytest");
    let payload = json!({ "hook_event_name": "PostToolUseFailure", "session_id": "s", "tool_use_id": "t", "error": FAILURE });
    let mut hook = site.sandbox.command("sh");
    hook.args([
        "-c",
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook claude-code",
        env!("CARGO_BIN_EXE_snaffle"),
    ]);
    Reply(Ran::with_input(&mut hook, payload.to_string().as_bytes()).json())
        .expect("none", &["this event is lost"]);
    site.sandbox.agent("other").stop("Done.").lacks("could not be recorded");
    agent.stop("Done.").expect("none", &["could not be recorded"]);
    agent.stop("Done.").lacks("could not be recorded");
}

#[test]
fn a_central_server_gets_what_it_has_missed() {
    let (client, host) = (Sandbox::shop(), Sandbox::shop());
    let agent = client.agent("s");
    let server = api(&host);
    crate::services::point_at(&client, &server.address);
    agent.read("src/cart.py");
    agent.propose("pytest");
    client.write(client.home.join("token"), "revoked");
    fail_tests(&agent);
    agent.propose("touch a").expect("deny", &["ledger-unavailable"]);

    crate::services::point_at(&client, &server.address);
    agent.edit("src/cart.py", "0.9", "0.8").expect("deny", &["fix-without-analysis"]);
    let report = host.run(&["report", "--json"]).json();
    assert_eq!(pick(&report, "totals/events totals/denied"), json!([6, 2]));
    assert_eq!(host.run(&["audit", "verify"]).status, Some(0));
}

/// Closing any descriptor of a file drops the process's locks on it, and the next client then deletes the log.
#[cfg(unix)]
#[test]
fn a_call_that_names_the_ledger_leaves_the_servers_locks_alone() {
    let site = Site::sqlite();
    let (server, ledger) = (api(&site.sandbox), site.sandbox.ledger());
    server.post("/v1/events", AUTH, &call("ls"));
    let mut records = 1;
    for (number, ending) in ["db", "db-wal", "db-shm"].into_iter().enumerate() {
        let file = ledger.with_extension(ending);
        let [soft, hard] =
            ["soft", "hard"].map(|kind| site.sandbox.project.join(format!("{kind}{number}.py")));
        std::os::unix::fs::symlink(&file, &soft).unwrap();
        fs::hard_link(&file, &hard).unwrap();
        for name in [file, soft, hard] {
            let read = json!({ "type": "tool_call", "session": "s", "tool": "Read", "input": { "file_path": name } });
            let result = json!({ "type": "tool_result", "session": "s", "ok": true });
            for event in [read, result, call(&format!("python3 '{}'", name.display()))] {
                server.post("/v1/events", AUTH, &event);
                records += 1;
            }
            site.sql("SELECT count(*) FROM records");
            assert!(ledger.with_extension("db-wal").exists(), "after {name:?}");
        }
    }
    drop(server);
    site.expect_sound(records);
}

#[test]
fn a_server_does_not_go_on_writing_to_a_file_that_was_moved_aside() {
    let site = Site::sqlite();
    let server = api(&site.sandbox);
    server.post("/v1/events", AUTH, &call("ls before"));
    for ending in ["db-wal", "db-shm", "db"] {
        let file = site.sandbox.ledger().with_extension(ending);
        fs::rename(&file, file.with_file_name(format!("moved.{ending}"))).unwrap();
    }
    server.post("/v1/events", AUTH, &call("ls after"));
    assert!(site.sandbox.run(&["audit", "export"]).out.contains("ls after"));
}
