//! What verification finds, and what it lets be.

use std::fs;

use serde_json::{Value, json};
use snaffle_ledger::{hex, link};

use super::{Site, on_both};
use crate::crew::pick;

on_both!(
    an_edit_an_insertion_and_a_reordering_are_found,
    a_cut_tail_and_a_removed_session_are_found_even_after_more_work,
    a_recomputed_chain_is_found_with_or_without_new_heads,
    a_changed_policy_text_is_found,
    pruning_leaves_chains_that_verify_and_can_go_on,
    a_newer_format_is_left_untouched,
);

impl Site {
    /// Each break as session, position and cause.
    fn breaks(&self) -> Value {
        self.verify()["breaks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|at| pick(at, "session position cause"))
            .collect()
    }

    /// Edits the session's records from `first` on, and gives them hashes that fit. Gives lines of heads that fit too.
    fn recompute(&self, session: &str, first: u64) -> String {
        #[derive(serde::Deserialize)]
        struct Line {
            position: u64,
            record: Box<serde_json::value::RawValue>,
        }
        let (mut previous, mut heads) = (Vec::new(), String::new());
        for line in self.sandbox.run(&["audit", "export", session]).out.lines() {
            let Line { position, record } = serde_json::from_str(line).unwrap();
            let body = if position < first {
                record.get().to_owned()
            } else {
                record.get().replace("sudo ls", "sudo id")
            };
            previous = link(&previous, session, position, body.as_bytes()).to_vec();
            let (body, hash) = (body.replace('\'', "''"), hex(&previous));
            self.sql(&format!("UPDATE records SET body = '{body}', hash = x'{hash}' WHERE session = '{session}' AND position = {position}"));
            heads.extend(
                (position >= first)
                    .then(|| format!("\no {position} {} - \"{session}\"", &hash[..32])),
            );
        }
        heads
    }

    fn edit_heads(&self, edit: impl Fn(&str) -> String) {
        for log in fs::read_dir(self.heads()).unwrap().map(|entry| entry.unwrap().path()) {
            fs::write(&log, edit(&fs::read_to_string(&log).unwrap())).unwrap();
        }
    }
}

fn an_edit_an_insertion_and_a_reordering_are_found(site: Site) {
    ["edited", "holed", "sound", "stuffed", "swapped"]
        .iter()
        .for_each(|session| site.record(session, 4));
    site.expect_sound(25);
    let last = site.exported().into_iter().rfind(|line| line["session"] == "stuffed").unwrap();
    let hash = hex(&link(
        &snaffle_ledger::unhex(last["hash"].as_str().unwrap()).unwrap(),
        "stuffed",
        6,
        b"{}",
    ));
    site.sql(&format!(
        "UPDATE records SET body = (SELECT body FROM records WHERE session = 'edited' AND position = 2) WHERE session = 'edited' AND position = 3;
         DELETE FROM records WHERE session = 'holed' AND position = 2;
         INSERT INTO records (session, position, hash, body) VALUES ('stuffed', 6, x'{hash}', '{{}}');
         UPDATE records SET position = 15 - position WHERE session = 'swapped' AND position IN (2, 3);
         UPDATE records SET position = position - 10 WHERE position > 10;"
    ));
    let firsts: Vec<_> = site
        .breaks()
        .as_array()
        .unwrap()
        .chunk_by(|a, b| a[0] == b[0])
        .map(|breaks| breaks[0].clone())
        .collect();
    assert_eq!(
        json!(firsts),
        json!([
            ["edited", 3, "altered"],
            ["holed", 2, "missing"],
            ["stuffed", 6, "inserted"],
            ["swapped", 2, "altered"]
        ])
    );
    assert!(
        site.sandbox
            .run(&["audit", "verify"])
            .out
            .starts_with("session edited, record 3: it does not match its hash")
    );
    assert_eq!(site.sandbox.run(&["audit", "verify", "--session", "sound"]).status, Some(0));
    assert!(
        site.sandbox.run(&["audit", "export", "--format", "bundle"]).err.contains("do not verify")
    );
    assert_eq!(
        site.sandbox.run(&["audit", "prune", "--older-than", "1d", "--json"]).json()["kept"],
        json!(["edited", "holed", "swapped"])
    );
}

fn a_cut_tail_and_a_removed_session_are_found_even_after_more_work(site: Site) {
    ["cut", "gone"].iter().for_each(|session| site.record(session, 3));
    site.sql("DELETE FROM records WHERE session = 'gone' OR position > 2");
    assert_eq!(site.breaks(), json!([["cut", 3, "cut"], ["gone", 1, "removed"]]));
    for _ in 0..3 {
        site.sandbox.agent("cut").propose("ls");
    }
    assert_eq!(site.breaks(), json!([["cut", 3, "replaced"], ["gone", 1, "removed"]]));

    // What a person has accepted is still listed, and hides no later loss.
    site.sandbox.run(&["audit", "accept"]);
    assert_eq!(
        pick(&site.verify(), "breaks accepted/0/position accepted/1/session"),
        json!([[], 3, "gone"])
    );
    site.sql("DELETE FROM records WHERE position > 1");
    assert_eq!(site.breaks(), json!([["cut", 2, "cut"]]));
}

fn a_recomputed_chain_is_found_with_or_without_new_heads(site: Site) {
    site.record("s", 4);
    let forged = site.recompute("s", 3);
    assert_eq!(site.breaks(), json!([["s", 3, "replaced"]]));
    site.edit_heads(|log| log.lines().take(5).collect::<Vec<_>>().join("\n") + forged.as_str());
    assert_eq!(site.breaks(), json!([["s", 5, "unsigned"]]));
    fs::remove_dir_all(site.heads()).unwrap();
    assert_eq!(site.breaks(), json!([["s", 1, "inserted"]]));

    // Whoever makes a new key can sign, but not as the key that was handed out.
    let key = site.sandbox.run(&["audit", "key"]).out;
    fs::remove_file(site.heads().with_file_name("signing.key")).unwrap();
    site.record("new", 1);
    let status = |more: &[&str]| {
        site.sandbox.run(&[&["audit", "verify", "--session", "new"], more].concat()).status
    };
    assert_eq!([status(&[]), status(&["--key", &key])], [Some(0), Some(1)]);
}

fn a_changed_policy_text_is_found(site: Site) {
    site.record("s", 1);
    site.sql("UPDATE state SET value = replace(value, 'deny', 'warn') WHERE scope = 'policies'");
    assert_eq!(site.verify()["altered_policies"], json!([site.exported()[0]["record"]["policy"]]));
}

fn pruning_leaves_chains_that_verify_and_can_go_on(site: Site) {
    ["old", "resumed"].iter().for_each(|session| site.record(session, 3));
    let log = fs::read_dir(site.heads()).unwrap().next().unwrap().unwrap().path();
    fs::rename(log, site.heads().join("1-local.log")).unwrap();
    // Text can be searched for, and a deflated record cannot.
    site.recompute("old", u64::MAX);
    site.set_up("retention: 90d");
    site.sandbox.agent("new").propose("ls");
    site.sandbox.agent("new").send("SessionEnd", json!({}));
    assert_eq!(pick(&site.verify(), "ok sessions records pruned"), json!([true, 1, 2, 8]));
    assert_eq!(
        pick(
            &site.sandbox.run(&["report", "--json"]).json(),
            "totals/sessions totals/events top_violations"
        ),
        json!([1, 2, []])
    );
    assert_eq!(fs::read_to_string(site.heads().join("1-local.log")).unwrap(), "");
    assert!(
        !fs::read(site.sandbox.ledger())
            .is_ok_and(|bytes| bytes.windows(7).any(|part| part == b"sudo ls"))
    );

    site.sandbox.agent("resumed").propose("ls");
    assert_eq!(pick(&site.verify(), "ok sessions records"), json!([true, 2, 3]));
    assert_eq!(
        site.bundle_verifies(&site.sandbox.run(&["audit", "export", "--format", "bundle"]).out)["records"],
        3
    );
    // Only the key can prune.
    site.sql("DELETE FROM records WHERE session = 'old' OR (session = 'new' AND position = 1); UPDATE records SET body = '' WHERE session = 'new'");
    assert_eq!(site.breaks(), json!([["new", 1, "missing"], ["old", 1, "removed"]]));
}

fn a_newer_format_is_left_untouched(site: Site) {
    site.record("s", 1);
    let is_file = site.sandbox.ledger().exists();
    let set = |format: u32| {
        site.sql(&if is_file {
            format!("PRAGMA user_version = {format}")
        } else {
            format!("UPDATE snaffle_format SET format = {format}")
        })
    };
    set(99);
    let side = format!(".v{}.db", snaffle_ledger::FORMAT_VERSION);
    site.sandbox.agent("s").propose("touch a").expect("none", &["newer Snaffle", &side]);
    site.expect_sound(1);
    set(snaffle_ledger::FORMAT_VERSION);
    site.expect_sound(2);
}

/// `tests/ledgers/` holds a ledger of each format, with its heads and its public key.
#[test]
fn a_stored_ledger_of_each_format_opens_whole_and_goes_on() {
    for format in 1..=snaffle_ledger::FORMAT_VERSION {
        let (sandbox, stored) = (
            crate::sandbox::Sandbox::new(),
            format!("{}/tests/ledgers/{format}", env!("CARGO_MANIFEST_DIR")),
        );
        let heads = sandbox.ledger().with_file_name("ledger.db-heads");
        fs::create_dir_all(&heads).unwrap();
        fs::copy(format!("{stored}/ledger.db"), sandbox.ledger()).unwrap();
        fs::copy(format!("{stored}/heads.log"), heads.join("1-local.log")).unwrap();
        let report = sandbox.run(&["report", "--json"]).json();
        assert_eq!(
            pick(&report, "health totals/events incidents/0/opened"),
            json!([50.0, 4, 1]),
            "{report}"
        );
        let receipt: Value = sandbox.run(&["audit", "show", "s1", "--json"]).out.parse().unwrap();
        assert_eq!(
            receipt["rules"]["systematic-debugging/fix-without-analysis"]["levels"],
            json!(["deny"])
        );

        // Its state still gates the blind fix.
        sandbox.write(
            "next.jsonl",
            crate::replay::SESSION.lines().find(|line| line.contains("old_string")).unwrap(),
        );
        assert!(
            sandbox
                .run(&["replay", "--record", "--json", "next.jsonl"])
                .out
                .contains("fix-without-analysis")
        );
        let [old, new] = [format!("{stored}/public.key"), sandbox.run(&["audit", "key"]).out];
        assert_eq!(
            sandbox.run(&["audit", "verify", "--json", "--key", &old, "--key", &new]).json()["records"],
            5
        );
    }
}
