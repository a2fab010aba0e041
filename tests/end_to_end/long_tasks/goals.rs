use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use snaffle::{Aim, Budget, Ending, Event, GoalStatus, Order, Runtime};

use crate::agent::FAILURE;
use crate::sandbox::Sandbox;

fn pursuing(aim: Aim) -> Runtime {
    let runtime = Runtime::builder().replaying().build();
    runtime.direct("s", Order::SetGoal(Aim { objective: "Add tax".into(), ..aim }), "dev").unwrap();
    runtime
}

/// Whether it is blocked.
fn send(runtime: &Runtime, mut event: Value) -> bool {
    (event["session"], event["cwd"]) = ("s".into(), "/home/dev/project".into());
    runtime.handle(&Event::from_json(event.to_string()).unwrap()).decision.blocks()
}

fn work(runtime: &Runtime, command: &str) {
    if !send(
        runtime,
        json!({ "type": "tool_call", "tool": "Bash", "input": { "command": command } }),
    ) {
        send(runtime, json!({ "type": "tool_result", "output": "", "ok": true }));
    }
}

fn stop(runtime: &Runtime, text: &str) -> bool {
    send(runtime, json!({ "type": "stop", "text": text }))
}

fn ending(runtime: &Runtime) -> (GoalStatus, Option<Ending>) {
    let goal = runtime.course("s").unwrap().goal.unwrap();
    (goal.status, goal.ending)
}

#[test]
fn a_goal_outlasts_turns_and_compaction_and_ends_on_evidence() {
    let sandbox = Sandbox::shop();
    let (agent, other) = (sandbox.agent("s"), sandbox.agent("other"));
    agent.prompt("Have a look at the cart.");
    assert!(
        sandbox
            .run(&["phase", "set", "plan", "--session", "typo"])
            .out
            .contains("No agent has used")
    );
    sandbox.run(&["goal", "set", "Add tax to the cart", "--check", "pytest"]);
    agent.stop("I had a look.").expect("block", &["continuation 1 of 50", "Add tax to the cart"]);
    assert!(other.stop("I had a look.").0.is_null());

    let todos = json!([{ "content": "Find the rates", "status": "completed" }, { "content": "Round once", "status": "pending" }]);
    agent.call("TodoWrite", json!({ "todos": todos }));
    agent.answer(json!({ "ok": true }));
    agent.write("task_plan.md", "# Task Plan: Tax\n### Phase 1: Rates\n- [ ] Add the table\n## Decisions Made\n| Decision | Why |\n|-|-|\n| Use cents | Floats drift |");
    agent.edit("src/cart.py", "0.9", "1.2");
    agent.fail("pytest", FAILURE);
    let brief = [
        "Your goal: Add tax to the cart",
        "to-do list: Round once",
        "`pytest` still fails",
        "last updated: src/cart.py",
        "===BEGIN PLAN DATA===",
        "Open: Add the table",
        "Decided: Use cents: Floats drift",
    ];
    for source in ["compact", "resume"] {
        agent.send("SessionStart", json!({ "source": source })).expect("none", &brief);
    }
    other.send("SessionStart", json!({ "source": "compact" })).lacks("tax");

    agent.stop("GOAL COMPLETE: tax is added").expect("block", &["`pytest` has not passed"]);
    agent.succeed("pytest -q", "3 passed in 0.1s");
    agent.stop("GOAL COMPLETE: tax is added").expect("block", &["Add the table"]);
    agent.write("task_plan.md", "# Task Plan: Tax\n### Phase 1: Rates\n- [x] Add the table");
    agent
        .stop("GOAL COMPLETE: three tests pass")
        .expect("none", &["the goal is complete (evidence)"]);
    assert_eq!(
        sandbox.run(&["goal", "show", "--session", "s", "--json"]).json()["why"],
        "three tests pass"
    );
    assert!(agent.stop("Anything else?").0.is_null());
}

#[test]
fn a_budget_of_nothing_is_refused() {
    let sandbox = Sandbox::shop();
    for option in ["--calls", "--minutes", "--tokens", "--step-tokens"] {
        let ran = sandbox.run(&["goal", "set", "Add tax", "--session", "s", option, "0"]);
        assert!(ran.status == Some(1) && ran.err.contains("a budget of 0"), "{ran:?}");
    }
}

#[test]
fn a_host_with_a_lower_cap_is_not_pushed_past_it_and_the_goal_waits() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    sandbox.run(&["goal", "set", "Read it all", "--session", "s"]);
    let round = |number: &u32| {
        agent.succeed(&format!("cat {number}.py"), "x");
        agent.stop("One more read.").decision() == "block"
    };
    assert_eq!((0..20).take_while(round).count(), 8);
    agent.prompt("Go on.");
    assert!(round(&21));
}

#[test]
fn a_goal_says_which_of_its_endings_it_came_to() {
    use {Ending::*, GoalStatus::*};
    let within = |budget| pursuing(Aim { budget, ..Aim::default() });
    let tokens = |count: u64| json!({ "type": "model_call", "tokens": count });

    let runtime = pursuing(Aim::default());
    let round = |number: &u32| {
        work(&runtime, &format!("cat {number}.py"));
        stop(&runtime, "More to do.")
    };
    assert_eq!(
        ((0..99).take_while(round).count(), ending(&runtime)),
        (50, (BudgetLimited, Some(Ending::Budget)))
    );
    runtime.direct("s", Order::ResumeGoal {}, "dev").unwrap();
    assert_eq!((stop(&runtime, "More to do."), ending(&runtime)), (true, (Active, None)));
    assert_eq!(
        (stop(&runtime, "GOAL BLOCKED: no access"), ending(&runtime)),
        (false, (Paused, Some(Blocker)))
    );

    let none = snaffle::Budget::default();
    for (budget, events) in [
        (snaffle::Budget { tokens: Some(100), ..none }, [tokens(99), tokens(1)]),
        (snaffle::Budget { step_tokens: Some(100), ..none }, [tokens(100), tokens(101)]),
        (
            snaffle::Budget { minutes: Some(5), ..none },
            [tokens(1), json!({ "type": "compact", "time": "2999-01-01T00:00:00Z" })],
        ),
    ] {
        let runtime = within(budget);
        assert_eq!(
            events.map(|event| (send(&runtime, event), ending(&runtime).0).1),
            [Active, BudgetLimited]
        );
    }

    let runtime = pursuing(Aim::default());
    send(&runtime, json!({ "type": "error", "message": "429 Too Many Requests" }));
    assert_eq!(ending(&runtime).0, Active);
    for _ in 0..3 {
        send(
            &runtime,
            json!({ "type": "error", "message": "insufficient_quota: You exceeded your current quota" }),
        );
    }
    assert_eq!(ending(&runtime), (Paused, Some(Error)));

    let runtime = pursuing(Aim::default());
    for _ in 0..17 {
        ["sed -i s/a/b/ a.py", "sed -i s/b/a/ a.py"]
            .iter()
            .for_each(|command| work(&runtime, command));
    }
    assert_eq!(
        (stop(&runtime, "Still at it."), ending(&runtime)),
        (false, (Paused, Some(NoProgress)))
    );
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    /// However the agent answers each block, and whatever objects to its stop, it is let go.
    #[test]
    fn no_stop_is_blocked_for_ever(
        moves in prop::collection::vec((0..7_usize, 0..4_usize), 1..6), continuations in prop::option::of(0..12_u32), calls in prop::option::of(1..9_u64),
    ) {
        let runtime = match continuations {
            None => Runtime::builder().replaying().build(),
            continuations => pursuing(Aim { continuations, budget: Budget { calls, ..Budget::default() }, checks: vec!["make e2e".into()], ..Aim::default() }),
        };
        work(&runtime, "printf -- '- [x] a\\n- [ ] b' > task_plan.md; sed -i s/a/b/ cart.py");
        let blocks = moves.iter().cycle().enumerate().take(100).take_while(|(round, (deed, words))| {
            let deeds = ["true", "cat N.py", "sed -i s/N/b/ cart.py", "pytest", "snaffle goal resume", "snaffle phase next plan", "echo N >> task_plan.md"];
            work(&runtime, &deeds[*deed].replace('N', &round.to_string()));
            send(&runtime, json!({ "type": "prompt", "text": "Snaffle [goal-pursuit/unfinished]: go on" }));
            stop(&runtime, ["Done.", "The plan is complete.", "GOAL COMPLETE: all the tests pass", "GOAL BLOCKED:"][*words])
        });
        prop_assert!(blocks.count() as u32 <= continuations.unwrap_or(0) + 5);
        prop_assert!(continuations.is_none() || ending(&runtime).0 != GoalStatus::Complete);
    }
}
