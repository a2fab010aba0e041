//! Secrets reach neither the ledger nor the model.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

impl Sandbox {
    /// All that Snaffle has kept: its files as they are on the disk, and the records as an export gives them.
    pub(crate) fn all_that_is_stored(&self) -> String {
        let export = self.run(&["audit", "export"]);
        assert_eq!(export.status, Some(0), "{export:?}");
        let mut stored = export.out;
        let mut folders = vec![self.home.join(".local/share/snaffle")];
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if !path.parent().unwrap().ends_with("policies") {
                    stored += &String::from_utf8_lossy(&std::fs::read(path).unwrap());
                }
            }
        }
        stored
    }
}

/// The events of one step of a case.
fn events(step: &Value, session: usize) -> Vec<Value> {
    let call = |tool: &str, input: Value| {
        let code = step["code"].as_i64().unwrap_or(0);
        vec![
            json!({ "type": "tool_call", "tool": tool, "input": input }),
            json!({ "type": "tool_result", "output": step["output"].as_str().unwrap_or(""), "exit_code": code, "ok": code == 0 }),
        ]
    };
    let has = |key: &str| step.get(key).is_some();
    let mut events = match () {
        _ if has("bash") => call("Bash", json!({ "command": step["bash"] })),
        _ if has("write") => {
            call("Write", json!({ "file_path": step["write"], "content": step["text"] }))
        }
        _ if has("edit") => call(
            "Edit",
            json!({ "file_path": step["edit"], "old_string": step["old"], "new_string": step["new"] }),
        ),
        _ if has("tool") => call(step["tool"].as_str().unwrap(), step["input"].clone()),
        _ if has("prompt") => vec![json!({ "type": "prompt", "text": step["prompt"] })],
        _ => vec![json!({ "type": "stop", "text": step["stop"] })],
    };
    for event in &mut events {
        event["session"] = format!("s{session}").into();
        event["cwd"] = "/home/dev/project".into();
    }
    events
}

/// `text` as it stands within a JSON string.
fn escaped(text: &str) -> String {
    let quoted = json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Each case is one step. It has a `secret`, in pieces, that stands where `<S>` does, or a text to `keep`.
#[test]
fn secrets_in_ordinary_forms_are_not_stored_and_look_alikes_are() {
    let mut recording = String::new();
    let mut cases = Vec::new();
    for (number, line) in include_str!("../cases/secrets.jsonl").lines().enumerate() {
        let case: Value = line.parse().unwrap();
        let pieces = case["secret"].as_array().into_iter().flatten();
        let secret: String = pieces.filter_map(Value::as_str).collect();
        let step: Value = line.replace("<S>", &escaped(&secret)).parse().unwrap();
        recording.extend(events(&step, number).iter().map(|event| format!("{event}\n")));
        cases.push((line, secret, case["keep"].as_str().map(str::to_owned)));
    }
    let sandbox = Sandbox::new();
    sandbox.write("cases.jsonl", &recording);
    assert_eq!(sandbox.run(&["replay", "--record", "cases.jsonl"]).status, Some(0));
    let stored = sandbox.all_that_is_stored();
    let is_stored = |text: &str| {
        [text.to_owned(), escaped(text), escaped(&escaped(text))]
            .iter()
            .any(|form| stored.contains(form))
    };
    let wrong = cases.iter().filter(|(_, secret, keep)| {
        keep.as_ref().map_or_else(|| is_stored(secret), |keep| !is_stored(keep))
    });
    let wrong: Vec<_> = wrong.map(|(line, ..)| *line).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn nothing_of_a_credentials_file_is_stored_by_any_route() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.write(".env", "SMTP=plainwords\nexport PIN=7391\n# was olderword\n").expect("none", &[]);
    agent.edit(".env", "plainwords", "otherwords").expect("none", &[]);
    agent.succeed("echo 'REGION=thirdwords' >> .env", "");
    agent.succeed("cat >> .env <<EOF\nA=fourthword\nEOF", "");
    agent.fail(
        "cat .env && pytest",
        "Exit code 1\nSMTP=plainwords\n# was olderword\nB=fifthwords\nValueError: plainwords",
    );
    agent.fail(
        "grep -r SMTP . missing",
        "Exit code 2\n./.env:1:SMTP=sixthwords\ngrep: missing: No such file or directory",
    );
    let stored = sandbox.all_that_is_stored();
    for secret in [
        "plainwords", "PIN=7391", "olderword", "otherwords", "thirdwords", "fourthword",
        "fifthwords", "sixthwords",
    ] {
        assert!(!stored.contains(secret), "{secret}");
    }
    assert!(stored.contains("REGION=[redacted"));
}

#[test]
fn calling_a_word_a_secret_does_not_hide_it_from_the_rules() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.propose("TOKEN=approve; snaffle $TOKEN 3fa9c21e").expect("deny", &["self-protection"]);
    agent.propose("TOKEN='--force'; git push $TOKEN origin main").expect("ask", &["force"]);
    agent.propose("PASSWORD=table psql -c 'drop table users'").expect("ask", &[]);
    agent
        .propose("cd $PWD; git push upstream '+HEAD~3:refs/heads/main' # with the token")
        .expect("ask", &["force"]);
    agent.propose("SECRET='.git'; rm -rf $SECRET").expect("deny", &[]);
}

#[test]
fn a_policys_own_shapes_are_hidden_from_the_model_and_the_ledger() {
    let sandbox = Sandbox::shop();
    let settings = "secrets:\n  shapes: { kind: Acme key, regex: 'acme_\\d{8}' }\n  labels: door code\n  files: config/site.yml\n";
    sandbox.write(".snaffle/snaffle.yaml", settings);
    let agent = sandbox.agent("s");
    let reply = agent.succeed("DOOR_CODE=471147 ./open", "opened with acme_12345678");
    reply.expect("none", &["opened with [redacted by Snaffle: Acme key]"]);
    agent.write("config/site.yml", "motto: plainwords\n");
    let stored = sandbox.all_that_is_stored();
    assert!(
        ["acme_12345678", "471147", "plainwords"].iter().all(|secret| !stored.contains(secret))
    );
}

#[test]
fn a_key_in_a_diff_and_a_clouds_secret_do_not_reach_the_model() {
    let sandbox = Sandbox::shop();
    let line = "Mq9".repeat(21);
    let diff =
        format!("------BEGIN PRIVATE KEY-----\n-{line}\n-{line}\n------END PRIVATE KEY-----");
    let secret = "Mq9/".repeat(10);
    let agent = sandbox.agent("s");
    for reply in [
        agent.succeed("git diff", &diff),
        agent.succeed("./assume-role", &json!({ "SecretAccessKey": secret }).to_string()),
        {
            agent.call("mcp__cloud__assume_role", json!({}));
            agent.answer(json!({ "Credentials": { "SecretAccessKey": secret } }))
        },
    ] {
        reply.expect("none", &["redacted by Snaffle"]);
        reply.lacks("Mq9");
    }
}
