//! The report and each page, on a million events.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use crate::Samples;
use crate::sandbox::Sandbox;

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

pub(crate) fn run(sandbox: &Sandbox, events: u64) {
    println!("\n| Request | median ms | slowest |\n|---|---:|---:|");
    row("snaffle report", || {
        assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["events"], events)
    });
    let (_server, address) = crate::server(sandbox);
    let offers = sandbox.run(&["proposals", "--json"]).json();
    let id = offers["proposals"][0]["id"].as_str().unwrap();
    let proposal = ["proposal", "backtest"].map(|page| format!("/{page}?id={id}"));
    for page in PAGES.into_iter().chain(proposal.iter().map(String::as_str)) {
        row(page, || {
            let (mut stream, mut answer) = (TcpStream::connect(&address).unwrap(), String::new());
            write!(stream, "GET {page} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer t\r\nConnection: close\r\n\r\n")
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
    let times = Samples::of(ROUNDS, |_| request());
    println!("| `{name}` | {:.0} | {:.0} |", times.at(50) / 1e3, times.at(100) / 1e3);
}
