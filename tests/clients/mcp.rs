//! `snaffle mcp` in front of the official filesystem and everything servers.

use std::fs;
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::package;
use crate::mcp_client::{Running, call, post, request};
use crate::sandbox::Sandbox;

fn server(name: &str) -> String {
    package(&format!("@modelcontextprotocol/server-{name}/dist/index.js"))
        .to_str()
        .unwrap()
        .to_owned()
}

fn initialize() -> Value {
    let client = json!({ "name": "test", "version": "0" });
    request(
        0,
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
    )
}

fn token() -> String {
    format!("ghp_{}", "aB3d".repeat(9))
}

#[test]
#[ignore = "needs the real server"]
fn the_filesystem_servers_tools_meet_the_rules_on_files() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("app.py", &format!("KEY = '{}'\n", token()));
    let mut proxy =
        Running::start(&mut sandbox.snaffle(&["mcp", "--", "node", &server("filesystem"), "."]));
    proxy.ask(&initialize());
    let tools = proxy.ask(&request(1, "tools/list", json!({})))["tools"].take();
    let mut ask = |tool: &str, arguments: Value| proxy.ask(&call(2, tool, arguments));

    let write = json!({ "path": file, "content": "KEY = None\n" });
    assert!(ask("write_file", write.clone()).to_string().contains("unseen-overwrite"));
    assert!(fs::read_to_string(&file).unwrap().contains(&token()));
    let read = ask("read_multiple_files", json!({ "paths": [file] }));
    for part in ["content", "structuredContent"] {
        assert!(read[part].to_string().contains("KEY = '[redacted by Snaffle"), "{read}");
    }
    assert!(ask("write_file", write)["isError"].is_null());
    assert_eq!(fs::read_to_string(&file).unwrap(), "KEY = None\n");

    let edits = json!([{ "oldText": "None", "newText": "1" }]);
    let arguments = json!({ "path": file, "paths": [file], "content": "", "edits": edits, "pattern": "a", "source": "a", "destination": "b" });
    for tool in tools.as_array().unwrap() {
        ask(tool["name"].as_str().unwrap(), arguments.clone());
    }
    let report = sandbox.run(&["report", "--json"]).json();
    assert_eq!(
        (&report["totals"]["tool_calls"], &report["undescribed_tools"]),
        (&json!(3 + 14), &json!([]))
    );
}

/// `ask` gives the result of a request.
fn meets_everything(mut ask: impl FnMut(&Value) -> Value) {
    let tools = ask(&request(1, "tools/list", json!({})))["tools"].take();
    assert_eq!(tools.as_array().unwrap().last().unwrap()["name"], "diagnose");
    assert!(
        ask(&call(2, "echo", json!({ "message": "hi" })))["content"][0]["text"]
            .to_string()
            .contains("hi")
    );
    assert_eq!(ask(&call(3, "get-sum", json!({ "a": 1, "b": 2 })))["isError"], true);
    let variables = ask(&call(4, "get-env", json!({}))).to_string();
    assert!(
        variables.contains("[redacted by Snaffle") && !variables.contains(&token()),
        "{variables}"
    );
    assert!(ask(&call(5, "get-structured-content", json!({ "location": "Chicago" })))["structuredContent"]["humidity"].is_number());
    assert!(
        ask(&call(6, "get-tiny-image", json!({})))["content"][1]["data"]
            .as_str()
            .unwrap()
            .starts_with("iVBOR")
    );
    assert!(ask(&request(7, "prompts/list", json!({})))["prompts"].is_array());
}

#[test]
#[ignore = "needs the real server"]
fn the_everything_server_works_through_both_forms_of_the_proxy() {
    let sandbox = Sandbox::new();
    sandbox.write(".snaffle/snaffle.yaml", "tools: { get-sum: deny }");
    let mut proxy = Running::start(
        sandbox.snaffle(&["mcp", "--", "node", &server("everything"), "stdio"]).env("KEY", token()),
    );
    proxy.ask(&initialize());
    meets_everything(|request| proxy.ask(request));

    let _server = Running::start(
        sandbox
            .command("node")
            .args([&server("everything"), "streamableHttp"])
            .envs([("PORT", "3901"), ("KEY", &token())]),
    );
    for _ in (0..300).take_while(|_| TcpStream::connect("127.0.0.1:3901").is_err()) {
        std::thread::sleep(Duration::from_millis(100));
    }
    let mut proxy = Running::start(
        &mut sandbox.snaffle(&["mcp", "--port", "0", "--url", "http://127.0.0.1:3901/mcp"]),
    );
    let address = proxy.address();
    let (head, _) = post(&address, "", &initialize());
    let session =
        format!("{}\r\n", head.lines().find(|line| line.starts_with("mcp-session-id")).unwrap());
    assert!(
        post(
            &address,
            &session,
            &json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
        )
        .0
        .contains(" 202 ")
    );
    meets_everything(|request| {
        let (_, body) = post(&address, &session, request);
        let mut messages =
            body.lines().filter_map(|line| line.trim_start_matches("data: ").parse::<Value>().ok());
        messages.find(|message| message["id"] == request["id"]).unwrap()["result"].take()
    });
}
