id: verification-before-completion
title: Check before saying "done"
activate:
  - { hook: tool_call, match: { effect: [write, delete], place: project, file: [source, test] } }
  - { hook: stop, when: '!session.unverified_config.is_empty() || session.last_test != "" || !session.in_doubt.is_empty()' }
  - { hook: stop, when: '!session.unverified_code.is_empty()' }
guidance: >-
  Before you finish, run a test, build or lint after your last edit and see it pass. If you cannot, say so plainly.

anti_patterns:
  - id: unverified-stop
    principle: auto-verify
    hook: stop
    script: unverified_stop.rhai
    message: No check has passed since you changed {{ found }}.
    why: Only a run that started after the last edit counts, and behind a pipe only if its output shows a pass.
    next: Run the project's tests, build or lint. If that is not possible, say plainly that the change is not verified.
    examples:
      fires:
        - [&edit sed -i s/a/b/ src/cart.py, &done { type: stop, text: Done. }]
        - [pytest, *edit, *done]
        - [*edit, echo pytest, *done]
        - [*edit, pytest || true, *done]
        - [*edit, &failing { command: pytest | tail -1, output: "1 failed, 3 passed in 0.2s" }, *done]
        - [*edit, cd ../other && pytest, *done]
      passes:
        - [*edit, make check, *done]
        - [*edit, { command: pytest | tail -1, output: 4 passed in 0.2s }, *done]
        - [sed -i s/a/b/ README.md, *done]
        - [*edit, { type: stop, text: "I couldn't run the tests: there is no database here." }]
        - [*edit, { type: stop, text: "Should the discount apply to shipping too?" }]
        - [*edit, { type: stop, text: Waiting for the reviewer., waiting: true }]

  - id: contradicted-claim
    principle: literal-evidence
    hook: stop
    when: |
      session.last_test == "failed"
        && event.text.says(["tests pass", "tests are passing", "tests now pass", "tests all pass", "test passes",
                            "test now passes", "suite passes", "all green", "tests are green", "checks pass", "everything passes"])
        && !event.text.says(["fail", "not pass", "pre-existing", "preexisting", "unrelated", "except", "flaky"])
    message: You say that the tests pass, but their last run failed.
    next: Run them again and see them pass, or report the failure.
    examples:
      fires:
        - [*failing, { type: stop, text: "All tests pass." }]
      passes:
        - [*failing, pytest, { type: stop, text: "All tests pass." }]
        - [*failing, { type: stop, text: "Three tests pass and one fails." }]

  - id: claim-in-doubt
    principle: literal-evidence
    hook: stop
    when: |
      let doubts = ["not", "unable", "fail", "timed out", "timeout", "unclear", "unknown", "error", "problem", "may have", "?"];
      if !session.in_doubt.is_empty() && event.text != "" && !event.text.says(doubts) { session.in_doubt }
    message: "Nothing shows that this took effect: {{ found }}."
    next: Look it up, or say that its outcome is unknown.

red_flags:
  - id: failure-not-rerun
    principle: regression-verify
    hook: stop
    when: |
      let open = session.incidents.filter(|incident| incident.fixed && incident.check in ["test", "build", "lint"]);
      if !open.is_empty() && !session.waiting && session.unverified_code.is_empty() { open[0].command }
    message: "`{{ found }}` failed, and has not been run again since the fix."
    next: Run it again.
    examples:
      fires:
        - [*failing, cat src/cart.py, *edit, ruff check, *done]
      passes:
        - [*failing, cat src/cart.py, *edit, pytest, *done]

  - id: unverified-config
    principle: auto-verify
    hook: stop
    when: if session.unverified_code.is_empty() && !session.waiting { session.unverified_config }
    message: No check has passed since you changed {{ found }}.
    next: If a check covers it, run that check.
    examples:
      fires:
        - [sed -i s/a/b/ Cargo.toml, *done]
      passes:
        - [sed -i s/a/b/ Cargo.toml, cargo check, *done]
