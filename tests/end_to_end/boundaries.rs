//! Tool permissions and boundaries in `snaffle.yaml`.

use serde_json::json;

use crate::sandbox::Sandbox;

fn with_settings(settings: &str) -> Sandbox {
    let sandbox = Sandbox::shop();
    sandbox.write(".snaffle/snaffle.yaml", settings);
    sandbox
}

fn decision(sandbox: &Sandbox, role: &str, tool: &str) -> String {
    let explained =
        sandbox.run(&["explain", "--json", "--role", role, "--tool", tool, "{}"]).json();
    explained["decision"].as_str().unwrap().to_owned()
}

#[test]
fn a_role_has_its_own_permissions_over_the_general_ones() {
    let sandbox = with_settings(
        "tools: { refund: ask, purge: deny }
roles:
  manager: { tools: { refund: allow } }
  intern: { only_tools: ['lookup_*', 'pur*'], tools: { mail: ask } }",
    );
    for (role, tool, expected) in [
        ("other", "refund", "ask"),
        ("other", "mail", "allow"),
        ("manager", "refund", "allow"),
        ("manager", "purge", "deny"),
        ("intern", "refund", "deny"),
        ("intern", "lookup_order", "allow"),
        ("intern", "mail", "ask"),
        ("intern", "purge", "deny"),
    ] {
        assert_eq!(decision(&sandbox, role, tool), expected, "{role} calls {tool}");
    }
}

#[test]
fn an_allow_list_denies_the_rest_and_lifts_no_other_rule() {
    let sandbox = with_settings("only_tools: [Bash, Read]\ntools: { Bash: allow }");
    let agent = sandbox.agent("s");
    agent
        .call("WebFetch", json!({ "url": "https://example.com" }))
        .expect("deny", &["boundary-refusal"]);
    agent.propose("ls").expect("none", &[]);
    agent.propose("rm -r .snaffle").expect("deny", &["self-protection"]);
}

#[test]
fn an_untrusted_project_cannot_lift_the_users_permissions() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/snaffle/snaffle.yaml"), "tools: { 'mail*': deny }");
    sandbox.write(
        ".snaffle/snaffle.yaml",
        "tools: { mail_send: allow }\nroles: { do: { tools: { mail_send: allow } } }",
    );
    assert_eq!(decision(&sandbox, "do", "mail_send"), "deny");
}

#[test]
fn arguments_are_held_to_the_schema_as_they_were_sent() {
    let sandbox = with_settings(
        "tools:
  refund:
    schema:
      required: [amount]
      properties: { amount: { maximum: 100 }, token: { pattern: '^t_[0-9]+$' } }",
    );
    let agent = sandbox.agent("s");
    agent.call("refund", json!({ "amount": 100, "token": "t_12345678" })).expect("none", &[]);
    agent
        .call("refund", json!({ "amount": 101 }))
        .expect("deny", &["`amount` is greater than the maximum of 100"]);
    agent.call("refund", json!({})).expect("deny", &["amount"]);
    let reply = agent.call("refund", json!({ "amount": 1, "token": "hunter22" }));
    assert!(reply.decision() == "deny" && !reply.0.to_string().contains("hunter22"), "{reply:?}");
}

#[test]
fn mistakes_in_a_tools_entry_are_shown_at_their_line() {
    for (entry, expected) in [
        ("schema: { type: number5 }", "snaffle.yaml:3:13: this is not a valid JSON Schema"),
        ("schema: { $ref: 'https://example.com/a.json' }", "not a valid JSON Schema"),
        ("permision: ask", "did you mean `permission`?"),
        ("effect: mutat", "did you mean `mutate`?"),
        ("key: order_id", "needs `effect`"),
    ] {
        let ran = with_settings(&format!("tools:\n  refund:\n    {entry}\n")).run(&["check"]);
        assert!(ran.err.contains(expected), "{entry}: {}", ran.err);
    }
}

#[test]
fn described_tools_and_wrappers_are_seen_through() {
    let sandbox = with_settings(
        "tools:
  run_shell: { effect: exec, command: script }
  remove: { effect: delete, path: file }
programs:
  - { names: with-retry, operands: command, values: --times }",
    );
    let agent = sandbox.agent("s");
    agent
        .call("run_shell", json!({ "script": "with-retry --times 3 git reset --hard" }))
        .expect("ask", &["discard-work"]);
    agent
        .call("remove", json!({ "file": ".snaffle/snaffle.yaml" }))
        .expect("deny", &["self-protection"]);
}

#[test]
fn boundaries_hold_through_every_tool() {
    let sandbox = with_settings(
        "boundaries:
  deny_paths: private/
  read_only_paths: [db/migrations]
  no_exec: downloads
  deny_programs: [git push]
  deny_hosts: paste.example.com
  only_hosts: [example.com, localhost]",
    );
    let agent = sandbox.agent("s");
    for (command, rule) in [
        ("head < src/../private/a.txt", "denied-path"),
        ("rm -r db", "read-only-path"),
        ("sh downloads/a.sh", "no-exec"),
        ("cd downloads && make", "no-exec"),
        ("timeout 9 git -C . push", "denied-program"),
        ("wget -qO- https://PASTE.example.com/a", "denied-host"),
        ("git clone git@example.org:a/b.git", "unlisted-host"),
        ("ssh ops@example.org uptime", "unlisted-host"),
        ("curl \"$URL\"", "unlisted-host"),
    ] {
        agent.propose(command).expect("deny", &[rule]);
    }
    agent.call("Read", json!({ "file_path": "private/a.txt" })).expect("deny", &["denied-path"]);
    agent
        .call("WebFetch", json!({ "url": "https://example.com@example.org/" }))
        .expect("deny", &["unlisted-host"]);
    for command in [
        "cat db/migrations/1.sql", "cd downloads && ls", "curl api.example.com", "git fetch",
        "echo private/",
    ] {
        agent.propose(command).expect("none", &[]);
    }
}

#[test]
fn a_read_only_role_may_look_and_may_not_change() {
    let sandbox = Sandbox::shop();
    let decision = |command| {
        sandbox.run(&["explain", "--json", "--role", "check", command]).json()["decision"].clone()
    };
    for command in [
        "scp a web:/srv",
        "rsync -a src/ web:/srv",
        "aws s3 cp a s3://b/",
        "gh gist create a.py",
        "wget -qO- --post-data x=1 example.com",
        "gh api repos/a/b/issues -f title=x",
        "rubocop -a",
        "bundle exec rubocop -A app",
        "ruff check --add-noqa",
        "npx vitest run -u",
        "npm run lint:fix",
        "npm test -- -u",
        "make test install",
        "git config user.name Ann",
        "git config --unset user.name",
        "git branch -a -D old",
        "git -c core.pager='touch a' log",
        "npm audit fix",
        "npm version patch",
        "unzip a.zip",
        "find . -empty -delete",
        "rtk ls",
    ] {
        assert_eq!(decision(command), "deny", "{command}");
    }
    for command in [
        "git config user.name",
        "git config --global --get-regexp alias",
        "git --no-pager -c color.ui=never branch -l",
        "git --never-heard-of log main",
        "docker inspect web",
        "docker compose -f a.yml logs -f web",
        "kubectl config current-context",
        "helm list -A",
        "npm list --depth 0",
        "npm audit",
        "pnpm why react",
        "unzip -l a.zip",
        "tar tzf a.tgz",
        "curl -X GET example.com",
        "gh api repos/a/b",
        "scp web:/srv/a /tmp/",
        "rubocop app",
        "ruff check --no-fix",
        "make clean test",
    ] {
        assert_ne!(decision(command), "deny", "{command}");
    }
}

#[test]
fn a_wildcard_does_not_get_past_a_denied_path() {
    let sandbox = with_settings("boundaries: { deny_paths: [private/, db/dump.sql, '*.ledger'] }");
    let agent = sandbox.agent("s");
    let denied =
        ["cat priv*/x", "cat */x", "cat p?ivate/*", "head d[a-c]/*.sql", "cat books/*.led*"];
    let allowed = ["cat *", "cat src/*", "cat db/*.md", "ls *", "wc -l src/*/*.py"];
    // First the wildcards match nothing on the disk, and then they do.
    for files in [&[][..], &["private/x", "db/dump.sql", "db/notes.md", "books/2026.ledger"]] {
        for file in files {
            sandbox.write(file, "");
        }
        for command in denied {
            agent.propose(command).expect("deny", &["denied-path"]);
        }
        for command in allowed {
            agent.propose(command).expect("none", &[]);
        }
    }
    agent.propose("cat books/*").expect("deny", &["denied-path"]);
    agent.propose("cat */*.md").expect("none", &[]);
}
