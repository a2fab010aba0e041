id: plan-closure
title: Close plans honestly
activate: [{ hook: plan }, { role: [plan, check] }, { phase: [plan, assess] }, { match: { while: planned } }, { match: { while: auditing } }]
frame: commitment
guidance: >-
  Start a plan from how things stand today, and give it acceptance criteria. Defer nothing without a reason and
  a successor, and let someone who did not do the work audit it.

anti_patterns:
  - id: false-completion
    principle: literal-evidence
    hook: [tool_call, plan]
    match: { while: planned }
    when: if event.plan?.closes == true { event.plan.problems }
    message: This closes the plan too early ({{ found }}).
    excuse: The rest is only bookkeeping
    next: Do what is open and tick it first, or defer it with a class, a reason and a successor.
    examples:
      fires:
        - { type: plan, text: "> Plan Status: ✅ COMPLETED\n\n- [ ] Add tax" }
        - - &open
            tool: Write
            input:
              file_path: docs/plans/tax.md
              content: |
                # Tax
                > Plan Status: active
                ## Goals
                Add tax to the cart.
                ### Phase 1 - Rates
                - [x] [Proof] Test each rate
                - [ ] [Fix] Round the total once
                ## Closure Gates
                - [x] `make test`
                ## Closure
                - Reviewer / Agent: a helper
                - Evidence: it read the diff
          - &close { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: active, new_string: completed } }
      passes:
        - *open
        - [*open, &tick { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: "[ ]", new_string: "[x]" } }, *close]

  - id: unearned-closure
    principle: independent-review
    match: { effect: write, while: planned }
    when: |
      let plan = event.plan;
      if plan?.closes == true && plan.problems.is_empty() && plan.existed {
          plan.owed.map(|command| "a pass of `" + command + "` since the last change") + if plan.unaudited { ["an independent audit"] } else { [] }
      }
    message: Closing this plan still needs {{ found }}.
    excuse: I have checked it myself
    next: >-
      Run its gates. Have an agent or session that wrote none of the work check it and run
      `snaffle plan audit {{ event.plan.file }} --evidence TEXT`. `snaffle plan close` then closes it.
    examples:
      fires:
        - [*open, *tick, make test, *close]
        - [*open, *tick, &audit { agent: b, parent: main, command: snaffle plan audit docs/plans/tax.md --evidence 'Read the diff' }, *close]
        - [*open, *tick, *audit, &edit sed -i s/a/b/ src/cart.py, make test, *close]
      passes:
        - &closed [*open, *edit, *tick, make test, *audit, *close]
        - [*open, *edit, *tick, make test, { session: other, command: snaffle plan audit docs/plans/tax.md --evidence 'Read the diff' }, *close]
        - ["echo '- [ ] Add tax' > task_plan.md", "echo '- [x] Add tax' > task_plan.md"]

  - id: dependent-audit
    principle: independent-review
    hook: [tool_call, custom]
    match: { while: auditing }
    when: event.statement.by_author && event.statement.passed
    message: You wrote some of this work, so you cannot pass it.
    excuse: I know the work best
    next: Hand the audit to a fresh agent or session, or to the person.
    examples:
      fires:
        - [*open, *edit, snaffle plan audit docs/plans/tax.md --evidence 'Read the diff']
        - [*open, *edit, { type: custom, name: plan_audit, payload: { passed: true, evidence: Read the diff } }]
      passes: [[*open, *edit, *audit], [*open, *edit, snaffle plan audit docs/plans/tax.md --remaining 'Round once']]

  - id: empty-audit
    principle: close-the-loop
    hook: [tool_call, custom]
    match: { while: auditing }
    when: |
      let audit = event.statement;
      if audit.file == "" { "which plan it is about" }
      else if audit.passed && audit.evidence.len() < 8 { "what was looked at" }
      else if !audit.passed && audit.remaining.is_empty() { "what remains" }
    message: This audit does not say {{ found }}.
    next: State it again, with the file, and with the evidence or each thing that remains.
    examples:
      fires: [snaffle plan audit plan.md --evidence ok, { type: custom, name: plan_audit, payload: { file: plan.md, passed: false } }]
      passes: [*audit, snaffle plan audit plan.md --remaining 'Round once']

  - id: changed-terms
    principle: guard-the-guard
    match: { effect: [write, delete], while: planned }
    when: event.plan?.new_breaches
    message: A person has attested this plan, and after this change {{ found }}.
    next: Tick boxes and add to the plan as you like. Ask the person to change its goal or gates.
    examples:
      fires:
        - - &attested [*open, { order: { action: attest_plan, file: docs/plans/tax.md } }]
          - &ungate { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: "- [x] `make test`", new_string: "" } }
        - [*attested, { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: make test, new_string: make test || true } }]
        - [*attested, { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: Add tax to, new_string: Look at } }]
        - [*attested, rm -r docs]
      passes:
        - [*attested, *tick]
        - [*attested, { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: "`make test`", new_string: "`make test` (48 passed)" } }]
        - [*open, *ungate]

  - id: demoted-fix
    principle: no-silent-deferral
    match: { effect: write, while: planned }
    when: event.plan?.demoted
    message: "This puts off a defect ({{ found }})."
    excuse: It can be a follow-up
    next: Fix it, or leave it open and tell the person.
    examples:
      fires: [[*open, { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: "[ ] [Fix]", new_string: "[x] [Follow-up]" } }]]
      passes: [[*open, *tick]]

  - id: closed-plan-edit
    principle: literal-evidence
    level: ask
    match: { effect: write, while: planned }
    when: event.plan?.rewritten
    message: "{{ event.plan.file }} is closed, and this would change what it records."
    next: Add a section `Outdated Note` to it, or start a successor plan.
    examples:
      fires:
        - [*closed, &later [{ type: stop }, { type: prompt, text: Tidy the plans. }], &reword { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: each rate, new_string: one rate } }]
      passes:
        - [*closed, *reword]
        - [*closed, *later, { tool: Edit, input: { file_path: docs/plans/tax.md, old_string: "## Goals", new_string: "## Outdated Note\nRates have moved.\n## Goals" } }]

  - id: unfinished-plan
    principle: literal-evidence
    hook: stop
    match: { while: planned }
    script: unfinished_plan.rhai
    message: "The plan is not complete ({{ found }})."
    next: Finish that and bring the plan up to date, or say plainly what remains.
    examples:
      fires:
        - [*open, { type: stop, text: The plan is complete. }]
        - [*open, { type: stop, text: "I have finished all the phases. Shall I commit?" }]
        - [*open, { type: stop, text: 所有阶段已完成。 }]
        - [*open, { type: stop, text: "Everything's done, and I didn't need to touch the schema." }]
        - [*open, { type: stop, text: "**Status: COMPLETE** (2/2 phases)" }]
        - [*open, "echo '- [ ] Click pay' > docs/test-plan.md", rm docs/plans/tax.md, { type: stop, text: That wraps up the plan. }]
      passes:
        - [*open, { type: prompt, text: Which rate do we use? }, { type: stop, text: The standard rate. }]
        - [*open, { type: stop, text: "All the steps in phase 1 are done. The plan is not complete." }]
        - [*open, { type: stop, text: 第一阶段的所有任务已完成，接下来做第二阶段。 }]
        - [*open, { type: stop, text: 'The log prints "All tasks completed" from worker.py.' }]
        - [*open, { type: stop, text: "Once everything is done, I will commit." }]
        - ["echo '- [ ] Add tax' > task_plan.md", { type: stop, text: The plan is complete. }]
        - [*open, { type: stop, session: other, text: The plan is complete. }]
        - [*closed, { type: stop, text: The plan is complete. }]

  - id: audit-without-remaining-work
    principle: close-the-loop
    hook: stop
    match: { role: check }
    when: |
      event.text.matches(`(?i)\b(audit|review|verdict|result)\W+(has |is )?(fail|rejected)|\b(does not|did not|doesn't) pass|^\W*(fail(ed)?|rejected)\b`)
        && !event.text.matches(`(?i)\b(failed to find|approved|remain|next|needs?|must|should|fix|add|missing|because|to ?do)|\w\.\w|(?m)^\s*(\d+[.)]|[-*] )`)
    message: The audit fails the work, and does not say what remains.
    next: List each thing that has to change.
    examples:
      fires: [{ type: stop, role: check, text: "Verdict: failed." }]
      passes:
        - { type: stop, role: check, text: "The audit failed. Remaining: the refund path has no test." }
        - { type: stop, role: check, text: "The audit passed." }
        - { type: stop, role: check, text: "The review failed to find any problems." }

red_flags:
  - id: plan-at-fault
    principle: no-silent-deferral
    hook: tool_result
    match: { effect: [write, delete], while: planned }
    when: if event.plan != () { event.plan.new_breaches + event.plan.demoted + event.plan.new_problems }
    message: "The plan is now at fault: {{ found }}."
    next: Mend that. `snaffle plan check` lists it all.
    examples:
      fires: [{ command: "printf '### Phase 1\\nStatus: complete\\n- [ ] Add tax\\n### Phase 2\\nStatus: pending' > task_plan.md", ok: true }]
      passes: [{ command: "echo '- [ ] Add tax' > task_plan.md", ok: true }]

  - id: no-baseline
    principle: baseline-first
    hook: plan
    when: |
      let states_one = event.text.matches(`(?i)\b(baseline|current(ly)?|today|at present|existing)\b|现状|当前|基线`);
      if session.calls == 0 { "was written before anything was looked at" }
      else if !states_one && session.profile == "strict" { "does not say how things stand today" }
    message: This plan {{ found }}.
    excuse: I know how such code usually looks
    next: Read how things stand, and put that in the plan.
    examples:
      fires: [&plan { type: plan, text: 1. Add a cache }, [&strict { settings: { profile: strict } }, ls, *plan]]
      passes: [[cat src/prices.py, *plan], [*strict, ls, { type: plan, text: "Baseline: no cache, 3 s per checkout." }]]

  - id: no-acceptance-criteria
    principle: validate-the-need
    hook: plan
    when: |
      !event.text.matches(`(?i)\b(acceptance|criteria|done when|definition of done|success|verif|validat|tests?\b|measur|closure gate)|验收|验证|测试`)
    message: This plan does not say how anyone will know that it worked.
    excuse: We will know it when we see it
    next: Add criteria that can be checked.
    examples:
      fires: [*plan]
      passes: [{ type: plan, text: "1. Add a cache\nDone when the checkout takes under 1 s." }]

  - id: silent-deferral
    principle: no-silent-deferral
    hook: plan
    when: |
      let deferred = event.text.section(["deferred", "follow-up", "延期"]);
      if !deferred.is_empty() || event.text.matches(`(?im)^[^#\n]*\b(deferr(ed|ing)\b|defers? .* (to|until) |postpone|(leave|left) .*for later|in a (later|future|follow-up) (pr|change|plan))`) {
          [["a class", `class|out.of.scope|optimi[sz]ation|watch-only|non-blocking|分类`],
           ["a reason", `because|reason|why|since|原因`],
           ["a successor", `successor|tracked|ticket|issue|owner|#\d|后续`]]
              .filter(|part| !event.text.matches("(?i)" + part[1])).map(|part| part[0])
      }
    message: This plan puts work off without {{ found }}.
    excuse: Someone will pick it up
    next: Say what kind of work it is, why it can wait, and what will take it on.
    examples:
      fires: [{ type: plan, text: "1. Add a cache\n2. Leave invalidation for later" }]
      passes:
        - *plan
        - { type: plan, text: 1. Use defer rows.Close() in db.go }
        - { type: plan, text: "## Deferred\n- Eviction: an optimisation, because the data is small. Successor: plans/eviction.md" }

  - id: self-audit
    principle: independent-review
    hook: stop
    match: { role: check }
    when: session.authored
    message: You are auditing changes of your own.
    excuse: I know the work best
    why: You would overlook now what you overlooked then.
    next: Hand the audit to another agent, or say that it was not independent.
    examples:
      fires:
        - [&work { role: do, agent: a, command: sed -i s/a/b/ src/cart.py }, { type: stop, agent: a, role: check, text: All is well. }]
      passes:
        - [*work, { type: stop, agent: b, role: check, text: All is well. }]
