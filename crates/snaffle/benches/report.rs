//! Times the report and each page on a million events. docs/performance.md has the method.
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
#[path = "support/year.rs"]
mod year;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use mcp_client::Running;
use sandbox::Sandbox;

const ROUNDS: usize = 7;
const PAGES: [&str; 22] = [
    "/v1/report",
    "/v1/report?role=do&since=90d",
    "/v1/report?agent=nobody",
    "/v1/report?trace=job-7",
    "/metrics",
    "/",
    "/?project=/srv/app3",
    "/sessions",
    "/sessions?until=300d",
    "/session?id=0&at=40",
    "/incidents",
    "/incident?session=0&at=2",
    "/events",
    "/events?of=events&agent=helper-7",
    "/approvals",
    "/proposals",
    "/constitution",
    "/methodologies",
    "/methodology?id=safe-operations",
    "/rules",
    "/rule?id=index-first/full-traversal",
    "/try?command=ls",
];

fn main() {
    let sandbox = Sandbox::new();
    let started = Instant::now();
    let events = year::record(&sandbox.ledger());
    let megabytes = sandbox.ledger().metadata().unwrap().len() >> 20;
    println!(
        "Stored {events} events in {:.0} s, in {megabytes} MiB.\n",
        started.elapsed().as_secs_f64()
    );

    println!("| Request | median ms | slowest |\n|---|---:|---:|");
    row("snaffle report", || {
        assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["events"], events)
    });
    let mut server =
        Running::start(sandbox.snaffle(&["serve", "--port", "0"]).env("SNAFFLE_TOKEN", "t"));
    server.line();
    let address = server.address();
    let offers = sandbox.run(&["proposals", "--json"]).json();
    let id = offers["proposals"][0]["id"].as_str().unwrap();
    let proposal = ["proposal", "backtest"].map(|page| format!("/{page}?id={id}"));
    for page in PAGES.into_iter().chain(proposal.iter().map(String::as_str)) {
        row(page, || {
            let (mut stream, mut answer) = (TcpStream::connect(&address).unwrap(), String::new());
            write!(stream, "GET {page} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
                .unwrap();
            stream.read_to_string(&mut answer).unwrap();
            assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
        });
    }

    let started = Instant::now();
    assert_eq!(sandbox.run(&["audit", "verify", "--json"]).json()["counts_agree"], true);
    println!(
        "\nThe counters equal a recount. `audit verify` took {:.1} s.",
        started.elapsed().as_secs_f64()
    );
}

fn row(name: &str, request: impl Fn()) {
    let mut times = [(); ROUNDS].map(|()| {
        let started = Instant::now();
        request();
        started.elapsed()
    });
    times.sort();
    println!(
        "| `{name}` | {} | {} |",
        times[ROUNDS / 2].as_millis(),
        times[ROUNDS - 1].as_millis()
    );
}
