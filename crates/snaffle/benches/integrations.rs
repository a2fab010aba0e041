//! One guarded call through the Rust API, Python, HTTP and the MCP proxy.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use serde_json::{Value, json};
use snaffle::{Runtime, Session};

use crate::mcp_client::{self, Running};
use crate::sandbox::{Ran, Sandbox};
use crate::{Samples, peer, server};

const CONNECTIONS: usize = 64;
/// Each connection has this many sessions in turn, of 10 events each, in each of two halves.
const SESSIONS: usize = 80;

pub(crate) fn run() {
    println!(
        "\n| Integration | small, median µs | p99 | 1 MB result, median ms |\n|---|---:|---:|---:|"
    );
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

    let (_server, address) = server(&sandbox);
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

    if let Some(python) = peer("python/bin/python") {
        let script = std::path::absolute("crates/snaffle/benches/guarded_call.py").unwrap();
        let times: BTreeMap<String, [f64; 2]> = serde_json::from_value(
            Ran::with_input(sandbox.command(python).arg(script), b"").json(),
        )
        .unwrap();
        println!("\n| A guarded call from Python, recorded | median µs | mean |\n|---|---:|---:|");
        times
            .iter()
            .for_each(|(name, [median, mean])| println!("| {name} | {median:.0} | {mean:.0} |"));
    }
    crowd();
}

fn crowd() {
    let sandbox = Sandbox::new();
    let (server, address) = server(&sandbox);
    println!(
        "\n| HTTP, {CONNECTIONS} connections | events a second | p99 ms | server's MB resident |\n|---|---:|---:|---:|"
    );
    for half in 0..2 {
        let started = Instant::now();
        let work = |number| {
            let mut client = Client::new(&address, "");
            for session in 0..SESSIONS {
                client.session = format!("{half} {number} {session}");
                (0..5).for_each(|order| client.guard(order, &rows(1)));
            }
            client.times.0
        };
        let times = Samples(std::thread::scope(|scope| {
            let clients: Vec<_> =
                (0..CONNECTIONS).map(|number| scope.spawn(move || work(number))).collect();
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
        }));
        let rate = times.0.len() as f64 / started.elapsed().as_secs_f64();
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
        let kilobytes: f64 = status
            .split_once("VmRSS:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        println!(
            "| up to {} sessions | {rate:.0} | {:.1} | {:.0} |",
            (half + 1) * CONNECTIONS * SESSIONS,
            times.at(99) / 1e3,
            kilobytes / 1e3
        );
    }
}

/// Each row has 50 bytes.
fn rows(count: usize) -> String {
    (0..count).map(|row| format!("order {row:7} shipped to Lisbon, total 40.00 EUR\n")).collect()
}

fn row(name: &str, mut call: impl FnMut(usize, &str)) {
    let [small, large] = [(5000, rows(1)), (30, rows(20_000))]
        .map(|(times, output)| Samples::of(times, |order| call(order, &output)));
    println!("| {name} | {:.0} | {:.0} | {:.1} |", small.at(50), small.at(99), large.at(50) / 1e3);
}

/// An MCP server that answers each call with as many rows as it asks for.
pub(crate) fn echo_server() {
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
    /// Of each event.
    times: Samples,
}

impl Client {
    fn new(address: &str, session: &str) -> Self {
        Self {
            stream: BufReader::new(TcpStream::connect(address).unwrap()),
            session: session.to_owned(),
            times: Samples::default(),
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
        let started = Instant::now();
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
        self.times.0.push(started.elapsed().as_secs_f64() * 1e6);
    }
}
