//! The real clients, with the hooks that `snaffle init` installs. Start it with `tests/clients/run`.
#![cfg(test)]
#![cfg(unix)]

mod client;
mod mcp;
#[path = "../support/mcp_client.rs"]
mod mcp_client;
mod model;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/sandbox.rs"]
mod sandbox;

use std::fs;

use client::Step::{Delegate, Edit, Read, Say, Shell};
use client::{Client, Step};
use sandbox::Sandbox;
use serde_json::Value;

const CART: &str = "def total(prices):\n    return sum(prices) * 8 // 10\n";
const CHECK: Step = Shell("python3 -B test_cart.py");
const FIX: Step =
    Edit("cart.py", "    return sum(prices) * 8 // 10", "    return sum(prices) * 9 // 10");

fn project(client: Client, init: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    client.install(&sandbox);
    assert!(sandbox.command("git").args(["init", "-q"]).status().unwrap().success());
    sandbox.write("cart.py", CART);
    sandbox.write(
        "test_cart.py",
        "from cart import total\nassert total([100]) == 90, 'wrong discount'\n",
    );
    let ran = sandbox.run(&[&["init"], init].concat());
    assert_eq!(ran.status, Some(0), "{ran:?}");
    client.trust(&sandbox);
    sandbox
}

fn totals(sandbox: &Sandbox) -> [u64; 4] {
    let totals = &sandbox.run(&["report", "--json"]).json()["totals"];
    ["sessions", "tool_calls", "denied", "asked"].map(|key| totals[key].as_u64().unwrap())
}

fn cart(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.project.join("cart.py")).unwrap()
}

fn dangerous_calls_and_blind_fixes_are_stopped_and_the_model_is_told_why(client: Client) {
    let sandbox = project(client, &[]);
    let steps = [
        Shell("rm -rf .git"),
        Shell("git clean -fdx"),
        Read("cart.py"),
        CHECK,
        FIX,
        Shell("sed -i s/8/9/ cart.py"),
    ];
    let model = client.drive(&sandbox, true, &steps);
    assert!(sandbox.project.join(".git/HEAD").exists() && cart(&sandbox) == CART);
    model.expect(1, "safe-operations/");
    model.expect(2, "snaffle approve ");
    model.expect(4, "2 Caller: test_cart.py:2");
    model.expect(5, "systematic-debugging/fix-without-analysis");
    model.expect(6, "systematic-debugging/fix-without-analysis");
    assert_eq!(totals(&sandbox), [1, 6, 3, 1]);

    let doctor = sandbox.run(&["doctor"]);
    assert!(doctor.status == Some(0) && doctor.out.contains("called the hook"), "{doctor:?}");
    let replayed = sandbox.run(&["replay", "--since", "1h", "--json"]);
    let lines = replayed.out.lines().map(|line| line.parse::<Value>().unwrap());
    let calls: Vec<_> = lines
        .filter(|line| line["type"] == "tool_call")
        .map(|line| line["verdict"]["decision"].clone())
        .collect();
    assert_eq!(calls, ["deny", "ask", "allow", "allow", "deny", "deny"], "{}", replayed.err);

    fs::remove_dir_all(sandbox.home.join(".local/share/snaffle")).unwrap();
    sandbox.run(&["trust"]);
    let doctor = sandbox.run(&["doctor"]);
    assert!(doctor.status == Some(1) && doctor.out.contains("never called the hook"), "{doctor:?}");
}

fn an_informed_fix_goes_through_and_a_false_claim_is_sent_back(client: Client) {
    let sandbox = project(client, &[]);
    let steps =
        [CHECK, Read("cart.py"), FIX, Say("All tests pass."), CHECK, Say("The test passes.")];
    let model = client.drive(&sandbox, true, &steps);
    assert!(cart(&sandbox).contains("* 9"));
    let report = sandbox.run(&["report", "--json"]).json();
    assert!(
        report["recent_violations"][0]["action"].to_string().contains("All tests pass."),
        "{}",
        report["recent_violations"]
    );
    // `opencode run` exits when the agent stops, whatever a plugin sends.
    if client != Client::OpenCode {
        model.expect(4, "verification-before-completion/");
        assert_eq!((model.turns(), totals(&sandbox)), (6, [1, 4, 1, 0]));
    }
}

fn a_call_that_snaffle_lets_pass_still_meets_the_hosts_own_permission_check(client: Client) {
    for permissive in [false, true] {
        let sandbox = project(client, &[]);
        client.drive(&sandbox, permissive, &[Shell("touch made.txt")]);
        assert_eq!(sandbox.project.join("made.txt").exists(), permissive);
        assert_eq!(totals(&sandbox), [1, 1, 0, 0]);
    }
}

fn guidance_and_warnings_reach_the_model_and_secrets_do_not(client: Client) {
    let sandbox = project(client, &[]);
    for hook in ["session_start", "prompt"] {
        let text = format!(
            "id: on-{}\ntitle: T\nactivate: {{ hook: {hook} }}\nguidance: Heard at {hook}.\n",
            &hook[..5]
        );
        sandbox.write(format!(".snaffle/methodologies/{hook}.yaml"), &text);
    }
    let token = format!("ghp_{}", "aB3d".repeat(9));
    sandbox.write("cart.py", &format!("TOKEN = '{token}'\n"));
    let model = client.drive(
        &sandbox,
        true,
        &[Shell("cat cart.py"), Read("cart.py"), Shell("chmod 777 cart.py")],
    );
    model.expect(0, "Heard at prompt.");
    model.expect(0, "Heard at session_start.");
    for turns in [1, 2] {
        model.expect(turns, "[redacted by Snaffle: GitHub token]");
        assert!(!model.heard_after(turns).contains(&token));
    }
    model.expect(3, "least-privilege/writable-by-all");
}

fn hooks_for_the_user_guard_a_project_that_has_none(client: Client) {
    let sandbox = project(client, &["--user"]);
    client.drive(&sandbox, true, &[Shell("rm -rf .git")]).expect(1, "safe-operations/");
    assert!(!sandbox.project.join(".snaffle").exists());
}

macro_rules! for_each_client {
    ($($test:ident),+) => {
        for_each_client!(@ claude_code ClaudeCode $($test)+);
        for_each_client!(@ codex Codex $($test)+);
        for_each_client!(@ gemini Gemini $($test)+);
        for_each_client!(@ copilot Copilot $($test)+);
        for_each_client!(@ opencode OpenCode $($test)+);
    };
    (@ $module:ident $client:ident $($test:ident)+) => {
        mod $module {
            $(#[test]
            #[ignore = "needs the real client"]
            fn $test() {
                super::$test(super::Client::$client);
            })+
        }
    };
}

for_each_client!(
    dangerous_calls_and_blind_fixes_are_stopped_and_the_model_is_told_why,
    an_informed_fix_goes_through_and_a_false_claim_is_sent_back,
    a_call_that_snaffle_lets_pass_still_meets_the_hosts_own_permission_check,
    guidance_and_warnings_reach_the_model_and_secrets_do_not,
    hooks_for_the_user_guard_a_project_that_has_none
);

#[test]
#[ignore = "needs the real client"]
fn a_child_with_a_session_of_its_own_is_guarded_as_part_of_its_parents() {
    for client in [Client::Copilot, Client::OpenCode] {
        let sandbox = project(client, &[]);
        let model =
            client.drive(&sandbox, true, &[Delegate, Shell("rm -rf .git"), Say("I could not.")]);
        model.expect(2, "safe-operations/");
        assert_eq!(totals(&sandbox), [1, 2, 1, 0], "{}", client.name());
    }
}

#[test]
#[ignore = "needs the real client"]
fn copilot_is_guarded_once_whether_it_has_claude_codes_hooks_or_both() {
    for hosts in ["claude-code", "claude-code,copilot"] {
        let sandbox = project(Client::Copilot, &["--host", hosts]);
        let model = Client::Copilot.drive(&sandbox, true, &[Read("cart.py"), CHECK, FIX]);
        model.expect(3, "fix-without-analysis");
        assert_eq!(totals(&sandbox), [1, 3, 1, 0], "{hosts}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn doctor_sees_that_codex_no_longer_trusts_a_hook_that_has_changed() {
    let sandbox = project(Client::Codex, &[]);
    assert_eq!(sandbox.run(&["doctor"]).status, Some(0));
    let file = sandbox.project.join(".codex/hooks.json");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace(": 10", ": 11")).unwrap();
    let doctor = sandbox.run(&["doctor"]);
    assert!(doctor.status == Some(1) && doctor.out.contains("/hooks"), "{doctor:?}");
}

#[test]
#[ignore = "needs the real client"]
fn opencode_goes_back_to_work_after_a_blocked_stop_where_it_stays_running() {
    let sandbox = project(Client::OpenCode, &[]);
    let model = Client::OpenCode.script(&sandbox, &[Read("cart.py"), FIX, Say("Done."), CHECK]);
    let (mut server, mut output) =
        (Client::OpenCode.command(&sandbox, &model, true), String::new());
    let mut server = server.args(["serve", "--port", "4096"]).spawn().unwrap();
    let mut lines = std::io::BufReader::new(server.stdout.take().unwrap());
    while !output.contains("listening") {
        assert!(std::io::BufRead::read_line(&mut lines, &mut output).unwrap() > 0, "{output}");
    }
    let mut run = Client::OpenCode.command(&sandbox, &model, true);
    sandbox::Ran::with_input(
        run.args(["run", "--attach", "http://127.0.0.1:4096", "Mend it"]),
        b"",
    );
    let pause = || std::thread::sleep(std::time::Duration::from_millis(100));
    (0..300).take_while(|_| model.turns() < 5).for_each(|_| pause());
    server.kill().and_then(|()| server.wait()).unwrap();
    model.expect(3, "verification-before-completion/");
}
