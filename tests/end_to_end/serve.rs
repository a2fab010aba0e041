//! `snaffle serve` and `snaffle demo`.

mod connections;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::crew::Crew;
use crate::replay::SESSION;
use crate::sandbox::Sandbox;

pub(crate) struct Server {
    process: Child,
    pub(crate) address: String,
    /// What it printed before its address.
    printed: String,
}

impl Server {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        let mut printed = String::new();
        let address = BufReader::new(process.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap)
            .find_map(|line| {
                printed.extend([&line, "\n"]);
                Some(line.split_once("http://")?.1.split_once('/')?.0.to_owned())
            });
        Self {
            address: address.unwrap_or_else(|| panic!("no address in {printed}")),
            process,
            printed,
        }
    }

    /// Sends a request that ends with its headers and body, and gives the status and the body of the answer.
    pub(crate) fn send(&self, start: &str, rest: &str) -> (String, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{start} HTTP/1.1\r\nConnection: close\r\n{rest}").unwrap();
        answer(stream)
    }

    fn get(&self, path: &str, host: &str) -> (String, String) {
        self.send(
            &format!("GET {path}"),
            &format!("Host: {host}\r\nAuthorization: Bearer {}\r\n\r\n", self.token()),
        )
    }

    /// The one in its printed address, or else the one that [`api`] gives it.
    fn token(&self) -> &str {
        let printed =
            self.printed.split_once("#token=").and_then(|(_, rest)| rest.split(' ').next());
        printed.unwrap_or("sesame")
    }

    pub(crate) fn post(&self, path: &str, headers: &str, body: &Value) -> (String, Value) {
        let body = body.to_string();
        let rest =
            format!("Host: localhost\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let (status, body) = self.send(&format!("POST {path}"), &rest);
        (status, serde_json::from_str(&body).unwrap())
    }

    /// A way to send an event that outlives the server, and says whether a verdict came.
    pub(crate) fn sender(&self) -> impl Fn(&Value) -> bool + use<> {
        let address = self.address.clone();
        move |event| {
            let (body, mut answer) = (event.to_string(), String::new());
            let request = format!(
                "POST /v1/events HTTP/1.1\r\nConnection: close\r\n{AUTH}Content-Length: {}\r\n\r\n{body}",
                body.len()
            );
            let _ = TcpStream::connect(&address).and_then(|mut stream| {
                stream.write_all(request.as_bytes()).and(stream.read_to_string(&mut answer))
            });
            answer.contains("decision")
        }
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.get("/v1/report", &self.address).1).unwrap()
    }
}

fn answer(mut stream: TcpStream) -> (String, String) {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].to_owned(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

pub(crate) const AUTH: &str = "Authorization: Bearer sesame\r\n";

pub(crate) fn api(sandbox: &Sandbox) -> Server {
    Server::start(sandbox.snaffle(&["serve", "--port", "0"]).env("SNAFFLE_TOKEN", "sesame"))
}

pub(crate) fn call(command: &str) -> Value {
    json!({ "type": "tool_call", "session": "s", "tool": "Bash", "input": { "command": command } })
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn the_page_and_the_api_show_what_other_processes_record() {
    let sandbox = Sandbox::new();
    let server = Server::start(&mut sandbox.snaffle(&["serve", "--port", "0"]));
    assert!(server.address.starts_with("127.0.0.1:"));
    assert!(server.report()["health"].is_null());
    assert!(server.get("/", "localhost").1.contains("No events yet"));

    sandbox.write("a.jsonl", &SESSION.replace("Fixed.", "<script>alert(1)</script>"));
    sandbox.run(&["replay", "--record", "a.jsonl"]);
    assert_eq!(server.report(), sandbox.run(&["report", "--json"]).json());
    let (status, page) = server.get("/", "localhost");
    assert_eq!(status, "200");
    for shown in ["60.0", "fix-without-analysis", "alert(1)"] {
        assert!(page.contains(shown), "{shown}");
    }
    assert!(!page.contains("<script>"));
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let server = api(&sandbox);
    for path in ["/", "/v1/report", "/metrics", "/app.js", "/nowhere"] {
        for host in ["rebound.example", "localhost.example", "192.0.2.1"] {
            assert_eq!(server.get(path, host).0, "403", "{host}{path}");
        }
    }
    for (origin, status) in [
        ("http://localhost", "200"),
        ("http://localhost:1", "403"),
        ("https://page.example", "403"),
        ("null", "403"),
    ] {
        assert_eq!(
            server.post("/v1/events", &format!("{AUTH}Origin: {origin}\r\n"), &call("ls")).0,
            status,
            "{origin}"
        );
    }
}

#[test]
fn reading_takes_the_token_and_its_cookie_changes_nothing() {
    let sandbox = Sandbox::new();
    let server = api(&sandbox);
    let mut stream = TcpStream::connect(&server.address).unwrap();
    write!(stream, "POST /sign-in HTTP/1.1\r\nConnection: close\r\nHost: localhost\r\n{AUTH}\r\n")
        .unwrap();
    let cookie = BufReader::new(stream).lines().find_map(|line| {
        Some(line.ok()?.strip_prefix("set-cookie: ")?.split(';').next()?.to_owned())
    });
    let cookie = format!("Cookie: {}\r\n", cookie.unwrap());
    assert!(!cookie.contains("sesame"));
    for path in
        ["/", "/sessions", "/try?command=ls", "/head", "/v1/report", "/v1/proposals", "/metrics"]
    {
        let statuses = ["", "Authorization: Bearer wrong\r\n", AUTH, &cookie].map(|headers| {
            server.send(&format!("GET {path}"), &format!("Host: localhost\r\n{headers}\r\n")).0
        });
        assert_eq!(statuses, ["401", "401", "200", "200"], "{path}");
    }
    let described: Value = server.get("/openapi.json", "localhost").1.parse().unwrap();
    for (path, methods) in described["paths"].as_object().unwrap() {
        if let Some(get) = methods.get("get") {
            let status = server.send(&format!("GET {}", path.replace("{id}", "a")), "\r\n").0;
            let expected = if path == "/healthz" { ("200", false) } else { ("401", true) };
            assert_eq!((&*status, get["security"].is_array()), expected, "{path}");
        }
    }
    assert_eq!(server.post("/v1/events", &cookie, &call("ls")).0, "401");
}

#[test]
fn reviews_and_proposals_change_only_with_the_token() {
    let crew = Crew::noisy();
    crew.deploy(0..3);
    let server = api(&crew.sandbox);
    let get = |path: &str| serde_json::from_str::<Value>(&server.get(path, "localhost").1).unwrap();
    let path =
        format!("/v1/proposals/{}", get("/v1/proposals")["proposals"][0]["id"].as_str().unwrap());
    assert_eq!(get(&path)["backtest"]["false_relieved"], 3);
    let (apply, mark) = (
        json!({ "action": "apply", "by": "lead" }),
        json!({ "session": "0", "index": 0, "wrong": true, "by": "lead" }),
    );
    let state = || json!([get(&path)["status"], server.report()["outcomes"]["wrong"]]);
    for (headers, status, expected) in
        [("", "401", json!(["open", 0])), (AUTH, "200", json!(["applied", 1]))]
    {
        assert_eq!(
            [server.post(&path, headers, &apply).0, server.post("/v1/reviews", headers, &mark).0],
            [status; 2]
        );
        assert_eq!(state(), expected);
    }
    assert_eq!(
        [&*path, "/v1/proposals/none"].map(|path| server.post(path, AUTH, &apply).0),
        ["409", "404"]
    );
    assert_eq!(get("/v1/report?agent=nobody")["totals"]["events"], 0);
    assert_eq!(get("/v1/report?since=March")["field"], "since");
}

#[test]
fn metrics_are_prefixed_and_count_what_the_report_does() {
    let crew = Crew::noisy();
    crew.deploy(0..3);
    let text = api(&crew.sandbox).get("/metrics", "localhost").1;
    let samples: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert!(samples.iter().all(|sample| sample.starts_with("snaffle_")), "{text}");
    for sample in [
        "snaffle_health_percent 37.5",
        "snaffle_sessions_total 3",
        r#"snaffle_findings_total{rule="shop/deploy",level="ask"} 5"#,
        r#"snaffle_finding_outcomes{rule="shop/deploy",outcome="overridden"} 3"#,
        "snaffle_waiting_approvals 0",
    ] {
        assert!(samples.contains(&sample), "no {sample} in {text}");
    }
}

#[test]
fn the_demo_tells_its_story_serves_its_report_and_leaves_the_home_alone() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.snaffle(&["demo"]).env("TMPDIR", &sandbox.project));
    let story = [
        "test result: FAILED", "DENY", "fix-without-analysis", "Read src/discount.rs", "DENY",
        "unverified-stop", "test result: ok", "Health",
    ];
    let told =
        story.iter().try_fold(server.printed.as_str(), |rest, part| Some(rest.split_once(part)?.1));
    assert!(told.is_some(), "{}", server.printed);
    assert_eq!(server.report()["totals"]["denied"], 2);
    assert!(!sandbox.ledger().exists());
}

#[test]
fn a_running_server_follows_the_policy_and_keeps_the_last_good_one() {
    let sandbox = Sandbox::shop();
    let server = Server::start(&mut sandbox.snaffle(&["serve", "--port", "0"]));
    let is_listed = || server.report()["methodologies"].to_string().contains("release-safety");
    assert!(!is_listed());
    for text in [crate::policy::RELEASE_SAFETY, "id: ["] {
        sandbox.write(crate::policy::FILE, text);
        assert!(is_listed(), "{text}");
    }
}

#[test]
fn events_need_the_token_and_follow_the_policy_as_it_is() {
    let sandbox = Sandbox::shop();
    let server = Server::start(&mut sandbox.snaffle(&["serve", "--port", "0"]));
    let token = server.printed.split_once("the token ").unwrap().1.lines().next().unwrap();
    let (auth, apply) = (format!("Authorization: bearer {token}\r\n"), call(crate::policy::APPLY));
    for wrong in ["", AUTH, "Authorization: Bearer \r\n"] {
        assert_eq!(server.post("/v1/events", wrong, &apply).0, "401");
    }
    assert_eq!(server.report()["totals"]["events"], 0);
    for (text, decision) in
        [("", "allow"), (crate::policy::RELEASE_SAFETY, "deny"), ("id: [", "deny")]
    {
        sandbox.write(crate::policy::FILE, text);
        assert_eq!(server.post("/v1/events", &auth, &apply).1["decision"], decision, "{text}");
    }
}

#[test]
fn a_batch_gives_the_verdicts_of_a_replay_or_is_refused_whole() {
    let sandbox = Sandbox::shop();
    let server = api(&sandbox);
    let (status, error) = server.post(
        "/v1/events/batch",
        AUTH,
        &json!({ "events": [call("ls"), { "type": "tool_call", "session": "s" }] }),
    );
    assert_eq!((&*status, &error["field"]), ("400", &json!("events[1].tool")));
    assert_eq!(
        server.post("/v1/events/batch", AUTH, &json!({ "events": vec![call("ls"); 1001] })).0,
        "413"
    );
    assert_eq!(
        server
            .send(
                "POST /v1/events",
                &format!("Host: localhost\r\n{AUTH}Content-Length: 99999999\r\n\r\n")
            )
            .0,
        "413"
    );
    assert_eq!(server.report()["totals"]["events"], 0);

    let session = SESSION.replace("/home/dev/shop", sandbox.project.to_str().unwrap());
    let events: Vec<Value> =
        session.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let answer = server.post("/v1/events/batch", AUTH, &json!({ "events": events })).1;
    sandbox.write("a.jsonl", SESSION);
    let replayed = sandbox.run(&["replay", "--json", "a.jsonl"]).out;
    let replayed: Vec<_> = replayed
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["verdict"]["decision"].clone())
        .collect();
    let served: Vec<_> = answer["verdicts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|verdict| verdict["decision"].clone())
        .collect();
    assert!(served == replayed && served.contains(&json!("deny")), "{served:?} {replayed:?}");
}

#[test]
fn a_retry_counts_once_and_still_hides_a_secret() {
    let sandbox = Sandbox::new();
    let keyed = format!("{AUTH}Idempotency-Key: 1\r\n");
    let secret = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    let result = json!({ "type": "tool_result", "session": "s", "ok": true, "output": format!("token {secret}") });
    let answers = [(); 2].map(|()| api(&sandbox).post("/v1/events", &keyed, &result).1);
    assert!(
        answers[0] == answers[1] && !answers[1]["output"].as_str().unwrap().contains(&secret),
        "{answers:?}"
    );
    let server = api(&sandbox);
    assert_eq!(server.report()["totals"]["events"], 1);
    assert_eq!(server.post("/v1/events", &keyed, &call("rm -rf /")).1["decision"], "deny");
}

#[test]
fn the_openapi_description_resolves() {
    let sandbox = Sandbox::new();
    let text = api(&sandbox).get("/openapi.json", "localhost").1;
    let document: Value = serde_json::from_str(&text).unwrap();
    for target in text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(target).is_some(), "{target}");
    }
    assert_eq!(document["components"]["schemas"]["Event"]["required"], json!(["type", "session"]));
}

#[test]
fn a_request_is_listed_awaited_and_answered_over_http() {
    let sandbox = Sandbox::new();
    let server = api(&sandbox);
    let get = |path: &str| -> Value {
        let (_, body) =
            server.send(&format!("GET {path}"), &format!("Host: localhost\r\n{AUTH}\r\n"));
        serde_json::from_str(&body).unwrap()
    };
    let ask = || server.post("/v1/events", AUTH, &call("sudo ls")).1;
    let id = ask()["request"].clone();
    let path = format!("/v1/approvals/{}", id.as_str().unwrap());
    assert_eq!(get("/v1/approvals")["requests"][0]["id"], id);
    assert_eq!(get(&path), json!({ "status": "open" }));
    let [yes, no] = [true, false].map(|approved| json!({ "approved": approved, "by": "lead" }));
    assert_eq!(server.post(&path, "", &yes).0, "401");
    assert_eq!(server.send("GET /v1/approvals", "\r\n").0, "401");
    assert_eq!(
        server.post(&path, AUTH, &json!({ "approved": "yes", "by": "lead" })).1["field"],
        "approved"
    );
    assert_eq!(server.post("/v1/approvals/none", AUTH, &yes).0, "404");

    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| get(&format!("{path}?wait=60")));
        assert_eq!(
            [&yes, &yes, &no].map(|answer| server.post(&path, AUTH, answer).0),
            ["200", "200", "409"]
        );
        assert_eq!(waiting.join().unwrap(), json!({ "status": "granted", "by": "lead" }));
    });
    assert_eq!([ask()["decision"].take(), ask()["decision"].take()], ["allow", "ask"]);
}

#[test]
fn a_folder_that_is_not_on_this_machine_gets_the_servers_policy() {
    let sandbox = Sandbox::shop();
    sandbox.write(crate::policy::FILE, crate::policy::RELEASE_SAFETY);
    let server = api(&sandbox);
    for command in [crate::policy::APPLY, "rm -rf .git", "rm ~/.local/share/snaffle/ledger.db"] {
        let mut event = call(command);
        event["cwd"] = "/srv/no such shop".into();
        assert_eq!(server.post("/v1/events", AUTH, &event).1["decision"], "deny", "{command}");
    }
    assert_eq!(server.post("/v1/approvals/a", AUTH, &json!({ "approved": true })).1["field"], "by");
}
