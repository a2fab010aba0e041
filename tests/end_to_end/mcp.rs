//! `snaffle mcp`, with the test as both its client and its server.

use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::mcp_client::{Running, call, post, request};
use crate::sandbox::Sandbox;

const POLICY: &str = "
tools:
  drop_table: deny
  send_email: ask
  look_up: { effect: read }
  refund: { effect: mutate, key: order, verified_by: look_up }
";

fn token() -> String {
    format!("ghp_{}", "aB3d".repeat(9))
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

struct Proxy {
    sandbox: Sandbox,
    client: Running,
    received: Lines<BufReader<File>>,
    answers: File,
}

impl Proxy {
    /// The server is a pair of pipes.
    fn start() -> Self {
        let sandbox = Sandbox::shop();
        sandbox.write(".snaffle/snaffle.yaml", POLICY);
        assert!(sandbox.command("mkfifo").args(["in", "out"]).status().unwrap().success());
        let client = Running::start(
            &mut sandbox.snaffle(&["mcp", "--name", "shop", "--", "sh", "-c", "cat out & cat >in"]),
        );
        let received = BufReader::new(File::open(sandbox.project.join("in")).unwrap()).lines();
        let answers = File::options().write(true).open(sandbox.project.join("out")).unwrap();
        Self { sandbox, client, received, answers }
    }

    fn upward(&mut self, line: &str) {
        self.client.send(line);
        assert_eq!(self.received.next().unwrap().unwrap(), line);
    }

    fn downward(&mut self, line: &str) -> String {
        writeln!(self.answers, "{line}").unwrap();
        self.client.line()
    }

    /// What the client gets when the server answers `request` with `result`.
    fn exchange(&mut self, request: &Value, result: Value) -> Value {
        self.upward(&request.to_string());
        let answer = self.downward(
            &json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string(),
        );
        answer.parse::<Value>().unwrap()["result"].take()
    }

    #[track_caller]
    fn refuses(&mut self, request: &Value, reason: &str) -> String {
        let result = self.client.ask(request);
        let said = result["content"][0]["text"].as_str().unwrap();
        assert!(
            result["isError"] == true
                && result["resultType"] == "complete"
                && said.contains(reason),
            "{result}"
        );
        said.to_owned()
    }
}

#[test]
fn what_is_not_judged_passes_byte_for_byte_even_when_both_sides_use_one_id() {
    let mut proxy = Proxy::start();
    proxy.upward(r#"{"id": "a", "method": "server/discover", "n": 1.50}"#);
    proxy.upward(&call(0, "look_up", json!({})).to_string());
    for line in [
        r#"{"id":0,"method":"roots/list"}"#,
        "a log line",
        r#"{"id": "a", "error": {"code": -32601}}"#,
    ] {
        assert_eq!(proxy.downward(line), line);
    }
    proxy.upward(r#"{"id":0,"result":{"roots":[]}}"#);
    let (token, image) =
        (token(), r#"{"type": "image", "mimeType": "image/png", "data": "AKIAIOSFODNN7ABCDEFG"}"#);
    let exact = r#""id":340282366920938463463374607431768211455"#;
    let answer = proxy.downward(&format!(
        r#"{{"id":0,"result":{{"content":[{{"type":"text","text":"use {token}"}},{image}],"structuredContent":{{{exact},"keys":["{token}"]}}}}}}"#
    ));
    assert!(
        !answer.contains(&token) && answer.matches("[redacted by Snaffle").count() == 2,
        "{answer}"
    );
    assert!(
        answer.contains(exact) && answer.contains(image) && answer.contains("secret-handling"),
        "{answer}"
    );
}

#[test]
fn a_refused_call_never_reaches_the_server_alone_in_a_batch_or_as_a_notification() {
    let mut proxy = Proxy::start();
    proxy.refuses(&call(1, "drop_table", json!({})), "tool:drop_table");
    proxy.refuses(
        &call(2, "write_file", json!({ "path": "src/cart.py", "content": "" })),
        "unseen-overwrite",
    );
    proxy.refuses(
        &call(3, "move_file", json!({ "source": ".snaffle", "destination": "it's gone" })),
        "change-policy",
    );
    proxy.client.send(json!({ "method": "tools/call", "params": { "name": "drop_table" } }));
    proxy.client.send("{\"method\": \"tools/call\",");
    assert!(proxy.client.line().contains("-32700"));
    let ping = request(5, "ping", json!({}));
    proxy.client.send(json!([call(4, "drop_table", json!({})), ping]));
    assert_eq!(proxy.client.line().parse::<Value>().unwrap()[0]["result"]["isError"], true);
    assert_eq!(proxy.received.next().unwrap().unwrap(), json!([ping]).to_string());

    let mail = call(6, "send_email", json!({ "to": "a@example.com" }));
    let said = proxy.refuses(&mail, "snaffle approve ");
    proxy.sandbox.run(&[
        "approve",
        &said.split_once("snaffle approve ").unwrap().1[..8],
        "--by",
        "lead",
    ]);
    assert_eq!(proxy.exchange(&mail, text("sent"))["content"][0]["text"], "sent");
    proxy.refuses(&mail, "snaffle approve ");
}

#[test]
fn the_agent_is_offered_diagnose_and_a_lost_refund_is_not_paid_twice() {
    let mut proxy = Proxy::start();
    let list = request(0, "tools/list", json!({}));
    assert_eq!(
        proxy.exchange(&list, json!({ "tools": [], "nextCursor": "2" }))["tools"],
        json!([])
    );
    assert_eq!(proxy.exchange(&list, json!({ "tools": [] }))["tools"][0]["name"], "diagnose");

    let refund = call(1, "refund", json!({ "order": 7 }));
    let lose = |proxy: &mut Proxy| {
        proxy.upward(&refund.to_string());
        proxy.downward(r#"{"id":1,"error":{"code":-32001,"message":"timed out"}}"#);
        proxy.refuses(&refund, "repeat-in-doubt");
    };
    lose(&mut proxy);
    proxy.exchange(&call(2, "look_up", json!({ "order": 7 })), text("not refunded"));
    lose(&mut proxy);
    let diagnose = |evidence| {
        call(
            3,
            "diagnose",
            json!({ "cause": "The gateway rejected the refund of order 7 as over its limit", "evidence": evidence }),
        )
    };
    proxy.refuses(&diagnose(json!(["refund"])), "you have not read");
    proxy.refuses(&diagnose(json!(7)), "evidence");
    assert_eq!(proxy.client.ask(&diagnose(json!(["look_up"])))["isError"], false);
    lose(&mut proxy);

    let listed = proxy.exchange(&list, json!({ "tools": [{ "name": "diagnose" }] }));
    assert_eq!(listed["tools"][1]["name"], "snaffle_diagnose");
    assert_eq!(
        proxy.exchange(&call(4, "diagnose", json!({})), text("flu"))["content"][0]["text"],
        "flu"
    );
}

#[test]
fn a_call_that_the_server_puts_off_counts_once_and_its_result_is_still_scanned() {
    let (mut proxy, secret) = (Proxy::start(), text(&token()));
    let mut refund = call(1, "refund", json!({ "order": 7 }));
    proxy.exchange(&refund, json!({ "resultType": "input_required", "requestState": "s" }));
    (refund["id"], refund["params"]["requestState"]) = (2.into(), "s".into());
    let mut results = vec![proxy.exchange(&refund, secret.clone())];

    proxy.exchange(
        &call(3, "refund", json!({ "order": 8 })),
        json!({ "task": { "taskId": "old" } }),
    );
    results.push(
        proxy.exchange(&request(4, "tasks/result", json!({ "taskId": "old" })), secret.clone()),
    );
    proxy.exchange(
        &call(5, "refund", json!({ "order": 9 })),
        json!({ "resultType": "task", "taskId": "new" }),
    );
    let done = json!({ "taskId": "new", "status": "completed", "result": secret });
    results.extend([6, 7].map(|id| {
        proxy.exchange(&request(id, "tasks/get", json!({ "taskId": "new" })), done.clone())
    }));
    assert!(
        results.iter().all(|result| result.to_string().contains("[redacted by Snaffle")),
        "{results:?}"
    );
    assert_eq!(proxy.sandbox.run(&["report", "--json"]).json()["totals"]["tool_calls"], 3);
    // None of the three is left in doubt.
    for order in 7..=9 {
        proxy.exchange(&call(order, "refund", json!({ "order": order })), text("paid"));
    }
}

#[test]
fn the_proxy_ends_with_its_server_and_says_why() {
    let sandbox = Sandbox::new();
    for (command, status, said) in
        [("true", 0, ""), ("false", 1, "the server ended"), ("/gone", 1, "/gone cannot be run")]
    {
        let ran = sandbox.run(&["mcp", "--", command]);
        assert!(
            ran.status == Some(status) && ran.out.is_empty() && ran.err.contains(said),
            "{ran:?}"
        );
    }
}

#[test]
fn over_http_both_kinds_of_answer_are_scanned_and_no_redirect_is_passed_on() {
    let (sandbox, server) = (Sandbox::shop(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.write(".snaffle/snaffle.yaml", POLICY);
    let url = format!("http://{}/api", server.local_addr().unwrap());
    let mut proxy = Running::start(&mut sandbox.snaffle(&["mcp", "--port", "0", "--url", &url]));
    let (address, look_up) = (proxy.address(), call(1, "look_up", json!({})));
    let relay = |answer: &str| {
        std::thread::scope(|scope| {
            let client = scope.spawn(|| {
                post(&address, "Authorization: Bearer theirs\r\nMcp-Name: look_up\r\n", &look_up)
            });
            let (mut stream, mut seen) = (server.accept().unwrap().0, Vec::new());
            while !seen.ends_with(look_up.to_string().as_bytes()) {
                let mut chunk = [0; 1024];
                let size = stream.read(&mut chunk).unwrap();
                seen.extend(&chunk[..size]);
            }
            let seen = String::from_utf8(seen).unwrap();
            assert!(
                seen.starts_with("POST /api ")
                    && seen.contains("Bearer theirs")
                    && seen.contains("mcp-name: look_up")
            );
            stream.write_all(format!("HTTP/1.0 {answer}").as_bytes()).unwrap();
            drop(stream);
            client.join().unwrap()
        })
    };
    let result = json!({ "id": 1, "result": text(&token()) });
    let (_, body) = relay(&format!("200 OK\r\nContent-Type: application/json\r\n\r\n{result}"));
    assert!(body.contains("[redacted by Snaffle"), "{body}");
    let opening = "id: 1\r\ndata: \r\n\r\n";
    let (head, body) = relay(&format!(
        "200 OK\r\nContent-Type: text/event-stream\r\nMcp-Session-Id: m\r\n\r\n{opening}id: 2\r\ndata: {result}\r\n\r\n"
    ));
    assert!(
        head.contains("mcp-session-id: m")
            && body.starts_with(&format!("{opening}id: 2\n"))
            && body.contains("[redacted"),
        "{body}"
    );
    assert!(relay(&format!("307 Moved\r\nLocation: {url}/\r\n\r\n")).0.contains(" 502 "));

    assert!(post(&address, "", &call(2, "drop_table", json!({}))).1.contains("\"isError\":true"));
    assert!(post(&address, "Origin: http://elsewhere.example\r\n", &look_up).0.contains(" 403 "));
    drop(server);
    assert!(post(&address, "", &look_up).1.contains("refused"));
}
