id: goal-pursuit
title: See the goal through
activate: [{ match: { while: pursuing } }, { match: { while: wrapping_up } }]
quiet: true
frame: commitment
guidance: A goal lasts until it is shown to be reached, or until only a person can help.

anti_patterns:
  - id: unfinished
    principle: keep-the-goal
    hook: stop
    match: { while: pursuing }
    when: |
      if event.agent == "" && !session.waiting && event.statement?.kind != "goal_complete" { session.goal }
    message: "The goal is still active (continuation {{ found.continued + 1 }} of {{ found.continuations }}): {{ found.objective }}"
    next: >-
      Go on with it. Once it is reached, end with a line `GOAL COMPLETE:` and your evidence. If only a person can help,
      end with a line `GOAL BLOCKED:` and the reason.
    examples:
      fires:
        - [&goal { order: { action: set_goal, objective: Add tax to the cart } }, &stop { type: stop, text: I have made a start. }]
        - [*goal, { type: stop, text: "I will write GOAL COMPLETE: when it is." }]
        - [*goal, { type: stop, text: "GOAL COMPLETE: not yet, the parser remains" }]
        - [*goal, { type: stop, text: "GOAL BLOCKED: none. Continuing." }]
        - [*goal, { type: stop, text: "I will write:\n```\nGOAL COMPLETE: it works\n```" }]
      passes:
        - *stop
        - [*goal, { type: stop, text: "**GOAL BLOCKED:** only you know the tax rate." }]
        - [*goal, { type: stop, agent: a, parent: main, text: My part is done. }]
        - [*goal, { type: stop, text: Waiting for the helper., waiting: true }]
        - [*goal, { order: { action: pause_goal } }, *stop]
        - [*goal, *stop, *stop, *stop, *stop]

  - id: unproven
    principle: literal-evidence
    hook: stop
    match: { while: pursuing }
    when: |
      if event.statement?.kind != "goal_complete" { return }
      let goal = session.goal;
      let failing = session.incidents;
      if event.statement.evidence.len() < 5 { "you give no evidence" }
      else if !goal.owed.is_empty() { "`" + goal.owed[0] + "` has not passed since the last change" }
      else if goal.calls == 0 && session.calls == 0 { "nothing has been looked at or done" }
      else if !failing.is_empty() { "`" + failing[0].command + "` still fails" }
      else if !session.unverified_code.is_empty() { "no check has passed since " + session.unverified_code[0] + " changed" }
      else if session.plan != () && session.plan.begun && session.plan.open > 0 { "its plan still has this open: " + session.plan.next[0] }
    message: The goal is not shown to be reached, because {{ found }}.
    next: See to that and say it again, or end with a line `GOAL BLOCKED:` and the reason.
    examples:
      fires:
        - [*goal, ls, { type: stop, text: GOAL COMPLETE }]
        - [*goal, &done { type: stop, text: "GOAL COMPLETE: the cart's tests pass" }]
        - [&checked { order: { action: set_goal, objective: Add tax, checks: [make e2e] } }, pytest, *done]
        - [*goal, sed -i s/a/b/ src/cart.py, *done]
        - [*goal, { command: pytest, exit_code: 1, output: 1 failed in 0.1s }, sed -i s/a/b/ src/cart.py, make lint, *done]
      passes:
        - [*goal, sed -i s/a/b/ src/cart.py, pytest, *done]
        - [*checked, make e2e, *done]
        - [*goal, pytest, { type: stop, text: "All 41 tests pass.\n\nGOAL COMPLETE" }]

  - id: limit-reached
    principle: bounded-loops
    hook: tool_call
    match: { while: wrapping_up }
    when: event.effects.some(|step| !step.notes && !step.plan && !(step.kind == "exec" && step.read_only))
    message: The goal has ended, because {{ session.goal.why }}.
    next: Bring the plan up to date if there is one. Then stop, and say what is done and what remains.
    examples:
      fires:
        - [&small { order: { action: set_goal, objective: Add tax, budget: { calls: 1 } } }, ls, ls src]
        - [{ order: { action: set_goal, objective: Add tax, budget: { step_tokens: 100 } } }, { type: model_call, tokens: 101 }, ls]
        - [*goal, &fifteen [&five [cat a.py, cat a.py, cat a.py, echo again, echo once more], *five, *five], *fifteen, *five, ls]
      passes:
        - [*small, ls, echo 'Half is done.' >> progress.md]
        - [*small, ls, { type: prompt, text: What is left? }, ls src]

red_flags:
  - id: busy-without-progress
    principle: bounded-loops
    hook: tool_result
    match: { while: stalling }
    when: if session.goal.stalled == session.goal.stall_limit / 2 { session.goal }
    message: Your last {{ found.stalled }} calls have brought nothing new. At {{ found.stall_limit }}, the goal is paused.
    excuse: I am still working on it
    next: Take another approach, or say what blocks you.
    examples:
      fires: [[*goal, *fifteen, { command: cat a.py, ok: true }]]
      passes: [[*goal, *fifteen, { command: cat b.py, ok: true }], [*fifteen, { command: cat a.py, ok: true }]]
