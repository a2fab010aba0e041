//! Times one guarded call through the Rust API, HTTP and the MCP proxy. docs/performance.md has the method.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports on stdout, and stops at any fault"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/mcp_client.rs"]
mod mcp_client;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/sandbox.rs"]
mod sandbox;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use mcp_client::Running;
use sandbox::Sandbox;
use serde_json::{Value, json};
use snaffle::{Runtime, Session};

const CONNECTIONS: usize = 64;

fn main() {
    if std::env::args().any(|argument| argument == "--echo") {
        return echo_server();
    }
    println!("| Door | small, median µs | p99 | 1 MB result, median ms |\n|---|---:|---:|---:|");
    let sandbox = Sandbox::new();
    let builders = [
        ("in memory", Runtime::builder()),
        ("with a ledger", Runtime::builder().ledger(sandbox.home.join("a.db"))),
    ];
    for (name, builder) in builders {
        let agent = Session::new(builder.build(), "s").cwd(sandbox.project.to_str().unwrap());
        row(&format!("Rust, {name}"), |order, output| {
            assert!(
                agent.guard("look_up", json!({ "order": order }), || Ok::<_, String>(output)).ok
            );
        });
    }

    let mut server =
        Running::start(sandbox.snaffle(&["serve", "--port", "0"]).env("SNAFFLE_TOKEN", "t"));
    server.line();
    let address = server.address();
    let mut client = Client::new(&address, "s");
    row("HTTP, two requests", |order, output| client.guard(order, output));

    let echo = std::env::current_exe().unwrap();
    let proxied = sandbox.snaffle(&["mcp", "--", echo.to_str().unwrap()]);
    for (name, mut command) in
        [("MCP server alone", sandbox.command(&echo)), ("MCP, through the proxy", proxied)]
    {
        let mut server = Running::start(command.arg("--echo"));
        row(name, |order, output| {
            server.send(mcp_client::call(
                order,
                "look_up",
                json!({ "order": order, "rows": output.lines().count() }),
            ));
            assert!(!server.line().contains("isError"));
        });
    }

    let started = Instant::now();
    let mut times: Vec<_> = std::thread::scope(|scope| {
        let clients = (0..CONNECTIONS).map(|number| {
            let mut client = Client::new(&address, &number.to_string());
            scope.spawn(move || timed(400, |order| client.guard(order, &rows(1))))
        });
        clients.collect::<Vec<_>>().into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    times.sort();
    println!(
        "\nHTTP, {CONNECTIONS} connections: {:.0} events a second; p99 for a call with its result {:.0} ms",
        2.0 * times.len() as f64 / started.elapsed().as_secs_f64(),
        times[times.len() * 99 / 100].as_secs_f64() * 1e3
    );
}

/// Each row has 50 bytes.
fn rows(count: usize) -> String {
    (0..count).map(|row| format!("order {row:7} shipped to Lisbon, total 40.00 EUR\n")).collect()
}

fn timed(times: usize, mut call: impl FnMut(usize)) -> Vec<Duration> {
    let time = |order| {
        let started = Instant::now();
        call(order);
        started.elapsed()
    };
    let mut times: Vec<_> = (0..times).map(time).collect();
    times.sort();
    times
}

fn row(name: &str, mut call: impl FnMut(usize, &str)) {
    let [small, large] = [(5000, rows(1)), (30, rows(20_000))]
        .map(|(times, output)| timed(times, |order| call(order, &output)));
    let [median, p99] =
        [small[small.len() / 2], small[small.len() * 99 / 100]].map(|time| time.as_micros());
    println!("| {name} | {median} | {p99} | {:.1} |", large[large.len() / 2].as_secs_f64() * 1e3);
}

/// An MCP server that answers each call with as many rows as it asks for.
fn echo_server() {
    for line in std::io::stdin().lines() {
        let call: Value = line.unwrap().parse().unwrap();
        let text = rows(call["params"]["arguments"]["rows"].as_u64().unwrap() as usize);
        let answer = json!({ "id": call["id"], "result": { "content": [{ "type": "text", "text": text }] } });
        std::io::stdout().write_all(format!("{answer}\n").as_bytes()).unwrap();
    }
}

/// One connection that stays open.
struct Client {
    stream: BufReader<TcpStream>,
    session: String,
}

impl Client {
    fn new(address: &str, session: &str) -> Self {
        Self {
            stream: BufReader::new(TcpStream::connect(address).unwrap()),
            session: session.to_owned(),
        }
    }

    fn guard(&mut self, order: usize, output: &str) {
        self.post(json!({ "type": "tool_call", "session": self.session, "tool": "look_up", "input": { "order": order } }));
        self.post(
            json!({ "type": "tool_result", "session": self.session, "output": output, "ok": true }),
        );
    }

    fn post(&mut self, event: Value) {
        let body = event.to_string();
        let request = format!(
            "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer t\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<_> = self
            .stream
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(head[0].contains(" 200 "));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        self.stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
    }
}
