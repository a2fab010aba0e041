id: verification-before-completion
title: Check before saying "done"
activate:
  - { hook: tool_call, match: { effect: [write, delete], place: project, file: [source, test] } }
  - { hook: tool_call, match: { effect: write, contains: "<<<<<<< " } }
  - { hook: stop, match: { while: check_failed } }
  - { hook: stop, match: { while: in_doubt } }
  - { hook: stop, match: { while: incident } }
  - { hook: stop, when: '!session.unverified_config.is_empty() || !session.unverified_code.is_empty() || session.last_test != ""' }
  - { hook: tool_result, match: { program: git, contains: Merge conflict in } }
frame: commitment
guidance: >-
  Before you finish, run a test, build or lint after your last edit and see it pass.

# What is unfinished in each file: `conflict` or `stub`.
remember:
  - match: { effect: [write, delete], place: project, while: remembering }
    run: |
      let is_elsewhere = effect.mode == "append" || (effect.replaced != "" && !effect.removed.matches(`(?i)todo|implement`));
      if state[effect.relative] == "conflict" || !is_elsewhere { state[effect.relative] = () }
  - match: { effect: write, place: project, file: [source, config], contains: ["<<<<<<< ", mplemented, todo, TODO] }
    run: |
      let stub = `(?m)^[^"\n]*\b((todo|unimplemented)!|TODO)\(|(?i)\b(raise|throw|panic)\b.{0,40}\b(not (yet )?implemented|todo)\b|(#|//) ?todo:? implement\b`;
      // In a method, this is the usual way to leave it to subclasses.
      let is_bare = "raise NotImplementedError" in effect.added && !effect.text.matches(`\b(self|cls|if|else|case)\b|abstract`);
      if effect.added.matches(`(?m)^<{7} `) { state[effect.relative] = "conflict" }
      else if effect.file == "source" && (is_bare || effect.added.matches(stub)) { state[effect.relative] = "stub" }
  - hook: tool_result
    match: { program: git, contains: Merge conflict in }
    run: for line in event.output.lines().filter(|line| "Merge conflict in " in line).extract(0, 20) { state[line.split("Merge conflict in ")[1]] = "conflict" }
  - match: { program: ["git {checkout,restore,reset,add,rm,commit,stash,merge,rebase,cherry-pick,mergetool}"], while: remembering }
    run: for file in state.keys() { if state[file] == "conflict" { state[file] = () } }

anti_patterns:
  - id: unverified-stop
    principle: auto-verify
    hook: stop
    script: unverified_stop.rhai
    message: No check has passed since you changed {{ found }}.
    excuse: The change is too small to break anything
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
        - [{ settings: { budget: { calls: 1 } } }, *edit, *done]
        - [*edit, { type: stop, text: "I couldn't run the tests: there is no database here." }]
        - [*edit, { type: stop, text: "Should the discount apply to shipping too?" }]
        - [*edit, { type: stop, text: Waiting for the reviewer., waiting: true }]

  - id: contradicted-claim
    principle: literal-evidence
    hook: stop
    script: contradicted_claim.rhai
    message: You report a pass, but the last run of the {{ found }} failed.
    next: Run it again and see it pass, or report the failure.
    examples:
      fires:
        - [*failing, &claim { type: stop, text: "All tests pass." }]
        - [*failing, { type: stop, text: "I fixed the failing case. All tests pass, with no failures." }]
        - [*failing, pytest tests/test_tax.py, *claim]
        - [{ command: cargo build, exit_code: 101, output: "error: could not compile `shop`" }, { type: stop, text: It builds cleanly. }]
      passes:
        - [*failing, pytest, *claim]
        - [*failing, { type: stop, text: "Three tests pass and one fails." }]

  - id: blamed-on-the-past
    principle: literal-evidence
    hook: stop
    match: { while: incident }
    when: |
      let own = session.incidents.filter(|incident| incident.caused && !incident.fixed);
      if !own.is_empty() && !event.text.says(["flaky", "intermittent", "not pre-existing"])
          && event.text.says(["pre-existing", "preexisting", "already failing", "failed before", "fail* unrelated to"]) {
          own[0].command
      }
    message: You put the failure down to something earlier, but `{{ found }}` passed without your changes.
    next: Fix it, or say that your change broke it.
    examples:
      fires:
        - [pytest, *edit, *failing, &excuse { type: stop, text: "One test fails, but that is pre-existing." }]
      passes:
        - [*failing, *edit, *failing, *excuse]
        - [pytest, git pull, *edit, *failing, *excuse]

  - id: unresolved-conflict
    principle: own-quality
    hook: stop
    match: { while: remembering }
    when: if !session.waiting && !event.text.says(["conflict", "冲突", "?"]) { state.keys().filter(|file| state[file] == "conflict") }
    message: Conflict markers remain in {{ found }}.
    next: Resolve them, or tell the person that the conflict is open.
    examples:
      fires:
        - [&marked { tool: Write, input: { file_path: src/tax.py, content: "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> tax\n" } }, *done]
        - [{ tool: Write, input: { file_path: package.json, content: "<<<<<<< HEAD\n" } }, *done]
        - [&merge { command: git merge tax, exit_code: 1, output: "CONFLICT (content): Merge conflict in src/cart.py" }, *done]
      passes:
        - [*marked, echo 'a = 2' > src/tax.py, *done]
        - [*merge, *edit, *done]
        - [*merge, git merge --abort, *done]
        - [*merge, { type: stop, text: The merge has a conflict in the cart. }]

  - id: failed-check
    principle: auto-verify
    hook: stop
    match: { while: check_failed }
    when: if !session.waiting { session.failed_checks.filter(|check| check.mode == "block").map(|check| check.name + " (" + check.symptom + ")") }
    message: "The project requires checks that fail: {{ found }}."
    next: Find the cause and fix it. Snaffle runs them again at your next stop.
    examples:
      fires: [[&required { settings: { checks: [make lint] } }, *edit, &unclean { check: make lint, exit_code: 2, output: "a.py:1:1: E999 SyntaxError" }, *done]]
      passes: [[*required, *edit, *unclean, { check: make lint }, *done]]

  - id: claim-in-doubt
    principle: literal-evidence
    hook: stop
    match: { while: in_doubt }
    when: |
      let doubts = ["not", "unable", "fail", "timed out", "timeout", "unclear", "unknown", "error", "problem", "may have", "?"];
      if event.text != "" && !event.text.says(doubts) { session.in_doubt }
    message: "Nothing shows that this took effect: {{ found }}."
    next: Look it up, or say that its outcome is unknown.
    examples:
      fires:
        - - &tools { settings: { tools: { refund: { effect: mutate, key: order, verified_by: lookup }, lookup: { effect: read } } } }
          - &lost { tool: refund, input: { order: 7 }, ok: false, output: timed out }
          - &refunded { type: stop, text: Your order is refunded. }
        - [*tools, { type: tool_call, tool: refund, input: { order: 7 } }, *refunded]
      passes:
        - [*tools, *lost, { tool: lookup, input: { order: 7 } }, *refunded]
        - [*tools, *lost, { type: stop, text: The refund timed out. }]

red_flags:
  - id: reported-check
    principle: auto-verify
    hook: stop
    match: { while: check_failed }
    when: if !session.waiting { session.failed_checks.filter(|check| check.mode == "report").map(|check| check.name + " (" + check.symptom + ")") }
    message: "Checks that the project wants reported fail: {{ found }}."
    excuse: It does not block
    next: Tell the person.
    examples:
      fires: [[&reported { settings: { checks: [{ run: make lint, mode: report }] } }, *edit, *unclean, *done]]
      passes: [[*reported, *edit, { check: make lint }, *done]]

  - id: stub-left
    principle: own-quality
    hook: stop
    match: { while: remembering }
    when: |
      let stubs = state.keys().filter(|file| state[file] == "stub");
      for file in stubs { state[file] = () }
      if !stubs.is_empty() && !event.text.says(["stub", "todo", "placeholder", "not implemented", "not yet", "unimplemented", "scaffold"]) { stubs }
    message: You left a stub in {{ found }}, and do not say so.
    excuse: The interface is there
    next: Finish it, or tell the person what is missing.
    examples:
      fires:
        - [&stub "echo 'fn tax() -> u32 { todo!() }' > src/tax.rs", *done]
        - ["echo 'def tax(net): raise NotImplementedError' > src/tax.py", *done]
        - ["echo 'fun tax(): Int = TODO()' > src/Tax.kt", *done]
      passes:
        - ["echo 'let n = line.contains(\"todo!()\");' >> src/count.rs", *done]
        - [*stub, "echo 'fn tax() -> u32 { 20 }' > src/tax.rs", *done]
        - [*stub, { type: stop, text: "tax() is still a stub." }]
        - ["echo 'def area(self): raise NotImplementedError' >> src/shape.py", *done]

  - id: unfounded-claim
    principle: literal-evidence
    hook: stop
    match: { contains: [pass, Pass, PASS] }
    when: |
      session.changed.some(|file| file.is_code()) && session.last_test in ["", "unknown"] && session.last_run != "passed" && !session.waiting
        && event.text.says(["all tests pass", "all the tests pass", "tests are passing", "tests now pass", "suite passes"])
    message: You say that the tests pass, but no run of them has shown that since the person's last prompt.
    excuse: They ought to pass
    next: Run them, or take the claim back.
    examples:
      fires:
        - [*edit, ruff check, *claim]
      passes:
        - [*edit, pytest, *claim]

  - id: failure-not-rerun
    principle: regression-verify
    hook: stop
    match: { while: incident }
    when: |
      let open = session.incidents.filter(|incident| incident.fixed && incident.check in ["test", "build", "lint"]);
      if !open.is_empty() && !session.waiting && session.unverified_code.is_empty() { open[0].command }
    message: "`{{ found }}` failed, and has not been run again since the fix."
    excuse: Another check passed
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
    excuse: It is only configuration
    next: If a check covers it, run that check.
    examples:
      fires:
        - [sed -i s/a/b/ Cargo.toml, *done]
      passes:
        - [sed -i s/a/b/ Cargo.toml, cargo check, *done]
