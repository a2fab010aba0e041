//! Times each path beside its peer. `run` installs the peers, and docs/performance.md has the method.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports on stdout, and stops at any fault"
)]

mod decisions;
mod hook;
mod integrations;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/mcp_client.rs"]
mod mcp_client;
mod pages;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/sandbox.rs"]
mod sandbox;
mod verdicts;
mod year;

use std::cell::LazyCell;
use std::env;
use std::path::PathBuf;
use std::time::Instant;

use mcp_client::Running;
use sandbox::Sandbox;

fn main() {
    if env::args().any(|argument| argument == "--echo") {
        return integrations::echo_server();
    }
    let parts: Vec<_> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    let year = LazyCell::new(year::Year::record);
    if is_wanted("decisions") {
        decisions::run();
    }
    if is_wanted("integrations") {
        integrations::run();
    }
    if is_wanted("verdicts") {
        verdicts::run();
    }
    if is_wanted("pages") {
        pages::run(&year.sandbox, year.events);
    }
    if is_wanted("hook") {
        hook::run(is_wanted("pages").then(|| &year.sandbox));
    }
}

/// The path that `variable` names, or else `default`. Without it, the rows that need it are left out.
fn input(variable: &str, default: &str) -> Option<PathBuf> {
    let path = env::var_os(variable).map_or(default.into(), PathBuf::from);
    if !path.exists() {
        println!(
            "(There is no {}, so its rows are left out. ${variable} names another.)",
            path.display()
        );
    }
    path.exists().then(|| std::path::absolute(path).unwrap())
}

/// A program that `run` has installed.
fn peer(program: &str) -> Option<PathBuf> {
    Some(input("SNAFFLE_PEERS", "target/peers")?.join(program))
}

/// A methodology of rules about programs that no event runs.
fn unrelated_rules(count: usize) -> String {
    let rule = |n| {
        format!(
            "- id: r{n}\n  match: {{ program: tool{n} }}\n  when: '\"prod\" in effect.args'\n  message: Not in production.\n"
        )
    };
    format!("id: many\nanti_patterns:\n{}", (0..count).map(rule).collect::<String>())
}

/// `snaffle serve` with its address. Its token is `t`.
fn server(sandbox: &Sandbox) -> (Running, String) {
    let mut server =
        Running::start(sandbox.snaffle(&["serve", "--port", "0"]).env("SNAFFLE_TOKEN", "t"));
    server.line();
    let address = server.address();
    (server, address)
}

/// Times in microseconds.
#[derive(Default)]
struct Samples(Vec<f64>);

impl Samples {
    fn of(times: usize, mut work: impl FnMut(usize)) -> Self {
        let mut samples = Self::default();
        (0..times).for_each(|number| samples.time(|| work(number)));
        samples
    }

    fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.0.push(started.elapsed().as_secs_f64() * 1e6);
        result
    }

    fn at(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent / 100).min(sorted.len() - 1)]
    }
}
