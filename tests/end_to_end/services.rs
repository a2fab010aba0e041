//! What a setup can connect to: a server, a webhook, a provider of identities and a collector. All are on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::agent::FAILURE;
use crate::crew::{Crew, pick};
use crate::sandbox::Sandbox;
use crate::serve::{AUTH, Server, api, call};

/// Answers each request with what `answer` makes of its own address. Gives that address, and each request's head and body.
fn mock(answer: impl Fn(&str) -> Value + Send + 'static) -> (String, Receiver<(String, Value)>) {
    let (listener, (sender, received)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = answer(&url).to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
            let head: Vec<_> = stream
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let mut body = vec![
                0;
                head.iter()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                    .unwrap_or(0)
            ];
            stream.read_exact(&mut body).unwrap();
            let _ =
                sender.send((head.join("\n"), serde_json::from_slice(&body).unwrap_or_default()));
            write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}",
                answer.len()
            )
            .unwrap();
        }
    });
    (url, received)
}

fn next(received: &Receiver<(String, Value)>) -> (String, Value) {
    received.recv_timeout(Duration::from_secs(60)).unwrap()
}

pub(crate) fn point_at(client: &Sandbox, server: &str) {
    client.write(client.home.join("token"), "sesame\n");
    client.set_up(&format!(
        "agent_ref: Acme/Bot\nserver: {{ url: 'http://{server}', token_file: ~/token }}"
    ));
}

#[test]
fn a_hook_can_leave_the_judging_to_a_server_that_cannot_see_its_disk() {
    let (client, host) = (Sandbox::shop(), Sandbox::shop());
    host.write(".snaffle/snaffle.yaml", "boundaries: { deny_programs: [shipit] }");
    let server = api(&host);
    point_at(&client, &server.address);
    let agent = client.agent("s");
    agent.propose("shipit").expect("deny", &["boundary-enforcement"]);
    agent.read("src/cart.py");
    agent.fail("pytest", FAILURE).expect("none", &["tests/test_cart.py:4"]);
    agent.edit("src/cart.py", "0.9", "0.8").expect("deny", &["fix-without-analysis"]);
    let secret = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    let cleaned = agent.succeed("./status.sh", &secret);
    cleaned.expect("none", &["redacted by Snaffle"]);
    cleaned.lacks(&secret);

    agent.propose("sudo ls").expect("ask", &[]);
    let id = client.run(&["approve", "--json"]).json()["requests"][0]["id"].take();
    assert_eq!(client.run(&["approve", id.as_str().unwrap(), "--by", "lead"]).status, Some(0));
    agent.propose("sudo ls").expect("none", &[]);
    client.run(&["pause", "s", "--by", "lead", "--reason", "Lunch"]);
    agent.propose("ls").expect("deny", &["lead paused it: Lunch"]);

    let receipt = host.run(&["audit", "show", "s", "--json"]).json();
    assert_eq!(pick(&receipt, "identity/agent_ref project"), json!(["acme/bot", client.project]));
    assert!(
        client.run(&["report"]).err.contains("records are on the server")
            && !client.ledger().exists()
    );
    assert_eq!(client.run(&["doctor"]).status, Some(0));
}

#[test]
fn while_the_server_is_gone_silent_or_refusing_only_reads_pass() {
    let (client, host) = (Sandbox::shop(), Sandbox::new());
    let (agent, gone, silent) =
        (client.agent("s"), api(&host).address.clone(), TcpListener::bind("127.0.0.1:0").unwrap());
    point_at(&client, &gone);
    agent.propose("cat README.md").expect("none", &[&gone]);
    agent.propose("cat ~/.ssh/id_rsa").expect("ask", &[]);
    agent.propose("touch a").expect("deny", &[&gone, "start that server"]);
    agent.stop("Done.").expect("none", &[]);
    assert_eq!(client.run(&["doctor"]).status, Some(1));
    point_at(&client, &silent.local_addr().unwrap().to_string());
    agent.propose("touch a").expect("deny", &["ledger-unavailable", "timeout"]);

    let server = api(&host);
    point_at(&client, &server.address);
    agent.propose("touch a").expect("none", &[]);
    client.write(client.home.join("token"), "wrong");
    agent.propose("touch a").expect("deny", &["token"]);
}

#[test]
fn a_mistake_in_the_setup_names_its_line_and_no_secret() {
    let sandbox = Sandbox::new();
    for (text, expected) in [
        ("ledger: postgres://a:hunter22@db\nretention: soon", "runtime.yaml:2"),
        ("legder: postgres://a:hunter22@db", "did you mean `ledger`"),
    ] {
        sandbox.set_up(text);
        let (reply, error) = (sandbox.agent("s").propose("touch a"), sandbox.run(&["check"]).err);
        reply.expect("deny", &[expected]);
        assert!(
            error.contains(expected) && !format!("{error}{}", reply.0).contains("hunter22"),
            "{error}"
        );
    }
}

#[test]
fn a_token_does_only_what_its_scope_allows() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.snaffle(&["serve", "--port", "0", "--allow-host", "guard.example"]);
    command.envs([
        ("SNAFFLE_EVENTS_TOKEN", "old, events"),
        ("SNAFFLE_READ_TOKEN", "read"),
        ("SNAFFLE_APPROVE_TOKEN", "approve"),
    ]);
    let server = Server::start(&mut command);
    let auth = |token| format!("Authorization: Bearer {token}\r\n");
    let request = format!(
        "/v1/approvals/{}",
        server.post("/v1/events", &auth("old"), &call("sudo ls")).1["request"].as_str().unwrap()
    );
    let statuses = |token| {
        let get = |path: &str| {
            server
                .send(&format!("GET {path}"), &format!("Host: localhost\r\n{}\r\n", auth(token)))
                .0
        };
        let post = |path: &str, body| server.post(path, &auth(token), &body).0;
        let order = json!({ "session": "s", "by": "lead", "order": { "action": "resume" } });
        [
            post("/v1/events", call("ls")),
            get(&request),
            get("/v1/report"),
            post(&request, json!({ "approved": true, "by": "lead" })),
            post("/v1/orders", order),
        ]
        .join(" ")
    };
    assert_eq!(
        ["events", "read", "approve", "other"].map(statuses),
        [
            "200 200 403 403 403", "403 200 200 403 403", "403 200 200 200 200",
            "401 401 401 401 401"
        ]
    );
}

#[test]
fn an_overrun_calls_the_webhook_once_and_pauses_until_a_person_resumes() {
    let (sandbox, (url, received)) = (Sandbox::shop(), mock(|_| json!({})));
    let watch = "watch: [{ rule: cost-awareness/over-budget, then: [webhook, pause] }]";
    sandbox.write(".snaffle/snaffle.yaml", &format!("budget: {{ calls: 2 }}\n{watch}"));
    let agent = sandbox.agent("s");
    agent.propose("ls").expect("none", &["runtime.yaml names none"]);
    sandbox.set_up(&format!("webhook: {url}/secret"));
    agent.edit("src/cart.py", "0.9", "0.8");
    agent.succeed("ls src", "");
    agent.propose("ls tests").expect("deny", &["over-budget", "has paused this session"]);
    let (head, body) = next(&received);
    assert!(head.starts_with("POST /secret "));
    assert_eq!(
        pick(&body, "session agent_ref actions"),
        json!(["s", "claude-code", ["webhook", "pause"]])
    );

    // Neither a larger budget, nor a prompt, nor the agent itself lifts the pause. It may end its turn.
    sandbox.write(".snaffle/snaffle.yaml", watch);
    agent.stop("I am paused.").expect("none", &[]);
    agent.prompt("Go on");
    agent.propose("snaffle resume s").expect("deny", &["self-protection", "bounded-loops/paused"]);
    sandbox.agent("other").propose("ls").expect("none", &[]);
    assert_eq!(sandbox.run(&["resume", "s", "--by", "lead"]).status, Some(0));
    agent.propose("ls").expect("none", &[]);
    assert!(
        received.try_recv().is_err()
            && sandbox.run(&["resume", "none", "--by", "lead"]).err.contains("no session")
    );
}

#[test]
fn drift_and_an_overdue_turn_are_nudged_once() {
    let crew = Crew::with("");
    let watches = "[{ rule: least-privilege/outside-scope, times: 2, then: nudge, message: Stay in src. }, { overdue: 1h, then: nudge }]";
    crew.sandbox.write(".snaffle/snaffle.yaml", &format!("scope: src\nwatch: {watches}"));
    let agent = crew.session("s");
    let is_nudged =
        |command, text| agent.run(command).context.is_some_and(|context| context.contains(text));
    assert_eq!(
        ["touch docs/a.py", "touch src/a.py", "touch docs/b.py", "touch docs/c.py"]
            .map(|command| is_nudged(command, "Stay in src.")),
        [false, false, true, false]
    );
    let after = |seconds| (crew.wait(seconds), is_nudged("ls", "has taken over 1h")).1;
    assert_eq!([3599, 1, 1].map(after), [false, true, false]);
    agent.send(json!({ "type": "prompt", "text": "Go on" }));
    assert_eq!([3599, 1].map(after), [false, true]);
}

#[test]
fn replicas_notice_a_silent_session_once_and_leave_one_that_has_ended_its_turn() {
    let (sandbox, (url, received)) = (Sandbox::shop(), mock(|_| json!({})));
    sandbox.write(".snaffle/snaffle.yaml", "watch: { silent: 10m, then: [webhook, nudge] }");
    sandbox.set_up(&format!("webhook: {url}"));
    let (replicas, then) =
        ([api(&sandbox), api(&sandbox)], jiff::Timestamp::now().as_second() - 601);
    let event = |session, kind, time| json!({ "type": kind, "session": session, "text": "Work", "time": time });
    sandbox.write("old.jsonl", &event("recording", "prompt", then).to_string());
    sandbox.run(&["replay", "--record", "old.jsonl"]);
    let events = [
        event("done", "prompt", then + 590),
        event("done", "stop", then),
        event("busy", "prompt", then + 590),
        event("silent", "prompt", then),
    ];
    replicas[0].post("/v1/events/batch", AUTH, &json!({ "events": events }));
    assert_eq!(
        pick(&next(&received).1, "session cause"),
        json!(["silent", "the session was silent for 10m"])
    );
    assert_eq!(sandbox.run(&["watch"]).out, "");
    assert_eq!(sandbox.run(&["audit", "export"]).out.matches(r#""note":"escalated""#).count(), 1);
    sandbox.agent("silent").propose("ls").expect("none", &["was silent for 10m"]);
}

#[cfg(feature = "otlp")]
#[test]
fn spans_go_to_a_collector_without_any_content() {
    let (sandbox, (url, received)) = (Sandbox::shop(), mock(|_| json!({})));
    sandbox.set_up(&format!("otlp: {{ endpoint: '{url}', headers: {{ x-team: shop }} }}"));
    sandbox.agent("s").fail("pytest -k private", FAILURE);
    let [(head, call), (_, result)] = [(); 2].map(|()| next(&received));
    assert!(
        head.starts_with("POST /v1/traces ")
            && head.contains("x-team: shop")
            && !format!("{call}{result}").contains("private")
    );
    let exported: Vec<Value> = sandbox
        .run(&["audit", "export", "--format", "otlp"])
        .out
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(exported, [call.clone(), result.clone()]);
    let [call, result] =
        [&call, &result].map(|request| &request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]);
    assert_eq!(
        pick(result, "traceId parentSpanId startTimeUnixNano"),
        pick(call, "traceId spanId endTimeUnixNano")
    );
    assert_eq!(pick(result, "name status/code"), json!(["tool_result Bash", 2]));
}

#[cfg(feature = "oidc")]
#[test]
fn only_a_token_that_the_provider_has_signed_names_an_operator_or_an_approver() {
    use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
    let [own, other] = [(); 2].map(|()| {
        let made = std::process::Command::new("sh")
            .args(["-c", "openssl genrsa 2048 | openssl rsa -traditional -outform DER"])
            .output();
        EncodingKey::from_rsa_der(&made.unwrap().stdout)
    });
    let jwk = json!(Jwk::from_encoding_key(&own, Algorithm::RS256).unwrap());
    let (issuer, _requests) = mock(
        move |url| json!({ "jwks_uri": format!("{url}/keys"), "keys": [{ "kty": "other" }, jwk] }),
    );
    let token = |key: &EncodingKey, algorithm, change: Value| {
        let mut claims = json!({ "iss": issuer, "aud": "snaffle", "sub": "7", "exp": 1u64 << 32, "email": "lead@example.com", "email_verified": true });
        claims.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        jsonwebtoken::encode(&Header::new(algorithm), &claims, key).unwrap()
    };
    let (sandbox, good) = (Sandbox::shop(), token(&own, Algorithm::RS256, json!({})));
    sandbox.write(sandbox.home.join("id"), &good);
    sandbox.set_up(&format!(
        "oidc: {{ issuer: '{issuer}', audience: snaffle, required: true, token_file: ~/id }}"
    ));
    sandbox.agent("s").send("SessionStart", json!({ "source": "startup" }));

    let server = api(&sandbox);
    let request = format!(
        "/v1/approvals/{}",
        server.post("/v1/events", AUTH, &call("sudo ls")).1["request"].as_str().unwrap()
    );
    let answer = |id_token: Option<String>| {
        server.post(
            &request,
            AUTH,
            &json!({ "approved": true, "by": "someone", "id_token": id_token }),
        )
    };
    let changes = [
        json!({ "exp": 1 }),
        json!({ "aud": "other" }),
        json!({ "iss": "https://other.example" }),
        json!({ "nbf": 1u64 << 32 }),
    ];
    let forged = [
        token(&other, Algorithm::RS256, json!({})),
        token(&EncodingKey::from_secret(&[7; 32]).unwrap(), Algorithm::HS256, json!({})),
        "a.b.c".into(),
    ];
    for bad in changes.map(|change| token(&own, Algorithm::RS256, change)).into_iter().chain(forged)
    {
        assert_eq!(answer(Some(bad.clone())).0, "403");
        let mut event = call("ls");
        event["id_token"] = bad.into();
        assert_eq!(
            server.post("/v1/events", AUTH, &event).1["findings"][0]["rule"],
            "snaffle/identity"
        );
    }
    assert_eq!(answer(None).0, "403");
    assert_eq!(
        answer(Some(good.clone())).1,
        json!({ "status": "granted", "by": "lead@example.com" })
    );
    let stored = sandbox.run(&["audit", "export"]).out;
    let last: Value = stored.lines().next_back().unwrap().parse().unwrap();
    let person = json!({ "issuer": issuer, "subject": "7", "name": "lead@example.com" });
    assert_eq!(
        pick(&last["record"]["observation"], "identity/operator what/person"),
        json!([person, person])
    );
    assert!(!stored.contains(&good[good.len() - 40..]));
}
