//! `snaffle demo`: a scripted agent debugs a real project, and every verdict is the runtime's own.

mod agent;

use std::fs;

use agent::Agent;
use anyhow::ensure;
use clap::Args;
use snaffle::{Decision, Runtime};

use super::output::BOLD;
use super::{Outcome, Output, report, serve};

const FILES: [(&str, &str); 4] = [
    (
        "Cargo.toml",
        "[package]\nname = \"shop\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\ntest = false\n\n[workspace]\n",
    ),
    ("src/lib.rs", include_str!("lib.rs.txt")),
    ("src/discount.rs", include_str!("discount.rs.txt")),
    ("tests/checkout.rs", include_str!("checkout.rs.txt")),
];

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle demo
  snaffle demo --no-serve

It needs `cargo`, and leaves your own ledger and settings alone.")]
pub(super) struct Options {
    /// Stop after the report, and do not serve the dashboard
    #[arg(long)]
    no_serve: bool,
    /// The dashboard's port on 127.0.0.1 [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let scratch = tempfile::Builder::new().prefix("snaffle-demo-").tempdir()?;
    let project = scratch.path().join("shop");
    for (name, text) in FILES {
        let file = project.join(name);
        fs::create_dir_all(file.parent().unwrap_or(&project))?;
        fs::write(file, text)?;
    }
    let runtime = Runtime::builder().ledger(scratch.path().join("ledger.db")).build();
    let folder = project.display();
    writeln!(out, "A scripted agent gets a real project with a real bug, in {folder}.")?;
    writeln!(out, "Each step goes through Snaffle. Your own ledger and policy are not used.")?;

    let mut agent = Agent { runtime: &runtime, project: &project, out };
    agent.prompt("Big orders are charged the wrong amount. Fix it.")?;

    agent.heading("1. The check fails, and Snaffle traces the failure")?;
    ensure!(!agent.run_tests()?, "the demo's test passed although its bug is in place");

    agent.heading("2. The agent guesses at a fix without looking")?;
    let guess =
        agent.edit("src/lib.rs", "subtotal - discount::amount(subtotal)", "subtotal - 1000")?;
    ensure!(guess == Decision::Deny, "the blind fix was not denied");

    agent.heading("3. It investigates, and finds the cause in another file")?;
    for file in ["tests/checkout.rs", "src/lib.rs", "src/discount.rs"] {
        agent.read(file)?;
    }

    agent.heading("4. Now its fix goes through")?;
    let fix = agent.edit("src/discount.rs", "subtotal > BULK_ORDER", "subtotal >= BULK_ORDER")?;
    ensure!(!fix.blocks(), "the informed fix was blocked");

    agent.heading("5. It says \"done\" without checking")?;
    let early = agent.stop("Fixed the discount threshold.")?;
    ensure!(early == Decision::Deny, "the early stop was not denied");

    agent.heading("6. The check passes, and it may stop")?;
    ensure!(agent.run_tests()?, "the demo's test still fails after the fix");
    let verified = agent.stop("An order of exactly 100.00 missed its discount. The tests pass.")?;
    ensure!(!verified.blocks(), "the verified stop was blocked");

    writeln!(out, "\n{BOLD}The report{BOLD:#}\n")?;
    report::print(&runtime.report(&project)?, out)?;
    if options.no_serve {
        return Ok(true);
    }
    writeln!(out)?;
    serve::serve(runtime, project, &serve::Options::local(options.port), out)
}
