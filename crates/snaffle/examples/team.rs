//! Five scripted agents share one runtime. Their tools give fixed replies, and no command is run.
//!
//! `cargo run --example team`
#![expect(clippy::print_stdout, reason = "it tells its story on stdout")]

use std::error::Error;
use std::sync::Arc;

use serde_json::{Value, json};
use snaffle::{EventBody, Report, Runtime, Session};

const FAILURE: &str = "E   assert 90 == 81\ntests/test_cart.py:4: AssertionError\n1 failed in 0.1s";

fn main() -> Result<(), Box<dyn Error>> {
    tokio::runtime::Builder::new_current_thread().build()?.block_on(job()).map(drop)
}

async fn job() -> Result<Report, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("cart.py"), "RATE = 0.9\n")?;
    let runtime = Arc::new(Runtime::builder().ledger(folder.path().join("ledger.db")).build());
    let supervisor = Session::new(runtime.clone(), "job-1")
        .cwd(folder.path().to_string_lossy())
        .role("supervisor");
    supervisor.send_async(EventBody::Prompt { text: "Make the tests pass".into() }).await;
    let [planner, doer, checker, actor] =
        ["plan", "do", "check", "act"].map(|role| supervisor.child(role).role(role));
    let read = json!({ "file_path": "cart.py" });
    let test = json!({ "command": "pytest" });
    let fix = json!({ "file_path": "cart.py", "old_string": "0.9", "new_string": "0.81" });

    let planning = tokio::spawn({
        let (read, fix) = (read.clone(), fix.clone());
        async move {
            act(&planner, "plan reads", "Read", read, Ok("RATE = 0.9")).await;
            act(&planner, "plan tries to edit", "Edit", fix, Ok("")).await;
        }
    });
    act(&doer, "do runs the tests", "Bash", test.clone(), Err(FAILURE)).await;
    act(&doer, "do guesses", "Edit", fix.clone(), Ok("")).await;
    planning.await?;
    act(&doer, "do reads", "Read", read, Ok("RATE = 0.9")).await;
    act(&doer, "do fixes", "Edit", fix, Ok("")).await;
    act(&checker, "check runs the tests", "Bash", test, Ok("1 passed in 0.1s")).await;

    let report = tokio::task::spawn_blocking({
        let project = folder.path().to_owned();
        move || runtime.report(&project)
    })
    .await??;
    let worst: Vec<_> =
        report.top_violations.iter().map(|violations| violations.rule.as_str()).collect();
    let text = format!(
        "Health is {:.1}. Next time, watch: {}.",
        report.health.unwrap_or_default(),
        worst.join(", ")
    );
    println!("act: {text}");
    actor.send_async(EventBody::Stop { text, waiting: false }).await;
    Ok(report)
}

/// Guards a tool that gives `reply`, and prints the decision.
async fn act(agent: &Session, step: &str, tool: &str, input: Value, reply: Result<&str, &str>) {
    let call = agent.guard_async(tool, input, || async { reply }).await;
    let rule = call.before.findings.first().map_or("", |finding| &finding.rule);
    println!("{step:22} {:5} {rule}", call.before.decision);
}

#[test]
fn the_planners_edit_and_the_guess_are_denied() -> Result<(), Box<dyn Error>> {
    let report = tokio::runtime::Builder::new_current_thread().build()?.block_on(job())?;
    assert_eq!(report.totals.denied, 2);
    Ok(())
}
