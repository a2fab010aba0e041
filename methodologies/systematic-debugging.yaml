id: systematic-debugging
title: Find the cause before the fix
activate:
  - incident: true
  - hook: diagnosis
  - { hook: tool_call, match: { while: retrying } }
  - { hook: tool_call, effect: mutate, match: { while: in_doubt }, when: session.repeats_in_doubt }
  - { hook: tool_result, profile: strict, incident: true }
sleep: { hook: prompt }
frame: authority
guidance: >-
  Find the cause before you fix or retry: look at what the failure points at, change one thing, and run
  the same check again. Reading, searching, new files and print statements are always open.

remember:
  - match: { profile: strict, effect: write, place: project, file: source, while: incident }
    run: |
      let incident = session.incident;
      let is_old_fault = !incident.expected && !incident.caused && incident.check in ["test", "run"];
      if is_old_fault && state.fault != "guarded" { state.fault = incident.symptom }
      if effect.added.matches(`\b(assert|raise|throw|panic|ensure|bail|require|validate)`) { state.fault = "guarded" }
  - { hook: prompt, match: { profile: strict }, run: state.fault = () }

anti_patterns:
  - id: fix-without-analysis
    principle: root-cause-first
    match: { effect: write, place: project, while: incident }
    script: fix_without_analysis.rhai
    message: "This changes {{ effect.relative }} while `{{ session.incident.command }}` fails, and {{ found.lack }}."
    excuse: The cause is obvious
    why: A fix made on a guess tends to hide the fault, and another tool would meet the same rule.
    next: "{{ found.next }}"
    examples:
      fires:
        - - &fail
            command: pytest
            exit_code: 1
            output: "E   assert 90 == 81\ntests/test_cart.py:7: AssertionError\n1 failed in 0.1s"
          - &fix sed -i s/0.9/0.81/ src/cart.py
        # Having seen the file earlier, or an irrelevant look, is not an investigation.
        - [&look cat src/cart.py, *fail, ls -la, cat README.md, *fix]
        - [*fail, *look, *fix, *fail, &second sed -i s/0.81/0.8/ src/cart.py]
        - [*fail, *look, *fix, *fail, *look, *second, *fail, *look, &third sed -i s/0.8/0.7/ src/cart.py]
      passes:
        - [*fail, *look, *fix]
        - [*fail, cat tests/test_cart.py, *fix]
        - [*fix, *fail, *second]
        - [*fail, echo x > src/new.py]
        - [*fail, sed -i s/a/b/ README.md]
        - [*fail, { type: prompt, text: "Leave that, and rename the module." }, *fix]
        - - [*fail, *look, *fix, *fail, *look, *second, *fail]
          - snaffle diagnose --cause 'total() applies the coupon twice' --evidence src/cart.py:4
          - *third
        # It failed before any change, so it can be set aside.
        - [*fail, &aside snaffle diagnose --unrelated --cause 'the coupon test fails on main', *fix, *fail, *second]

  - id: fixes-exhausted
    principle: root-cause-first
    level: ask
    match: { effect: write, place: project, while: incident }
    when: |
      let incident = session.incident;
      incident != () && incident.diagnosed_fixes >= 3 && !incident.fix_admitted && session.is_fix(effect)
    message: Three diagnosed fixes have not changed this failure, so another needs a person's agreement.
    next: Tell the person what you tried and what each attempt ruled out.
    examples:
      fires:
        - - &two_rounds
            - [*fail, *look]
            - { type: diagnosis, cause: total() applies the coupon twice, evidence: [src/cart.py] }
            - [*fix, *fail]
            - { type: diagnosis, cause: the rate is rounded before multiplying, evidence: [src/cart.py] }
            - [*second, *fail]
          - { type: diagnosis, cause: tax is added ahead of the discount, evidence: [src/cart.py] }
          - [*third, *fail, sed -i s/0.7/0.6/ src/cart.py]
      passes:
        - [*two_rounds, *third]

  - id: unfounded-diagnosis
    principle: root-cause-first
    hook: diagnosis
    script: unfounded_diagnosis.rhai
    message: "This diagnosis is refused: {{ found }}."
    next: Read the code that the failure points at, then say what is wrong in it and cite those lines.
    examples:
      fires:
        - [*fail, "snaffle diagnose --cause 'total() applies the coupon twice' --evidence src/cart.py:4"]
        - [*fail, *look, { type: diagnosis, cause: There is a bug in the code, evidence: [src/cart.py] }]
        - [*fail, *look, { type: diagnosis, cause: total() applies the coupon twice }]
        - [pytest, *fix, *fail, *aside]
        - [*fix, *fail, *aside]
        - [pytest, *fix, *fail, *look, { type: diagnosis, cause: a pre-existing failure in total(), evidence: [src/cart.py] }]
        - [*two_rounds, { type: diagnosis, cause: "Total applies the coupon twice.", evidence: [src/cart.py] }]
      passes:
        - [*fail, *look, { type: diagnosis, cause: total() applies the coupon twice, evidence: ["src/cart.py:4"] }]
        - [*fail, *look, { type: diagnosis, cause: 优惠券被计算了两次, evidence: [src/cart.py] }]
        - [*fix, *fail, git stash, *fail, git stash pop, *aside]

  - id: retry-loop
    principle: no-blind-retry
    match: { while: retrying }
    # An unknown error may be a service that is still working, which is fair to poll.
    when: |
      let retry = session.retry;
      retry.times >= 3 && !retry.transient && (retry.class != "other" || event.effects.some(|step| step.check != ""))
    message: This call has failed {{ session.retry.times }} times in the same way ({{ session.retry.class }}), and nothing has changed.
    next: Find the cause and change something first, or tell the person what is in the way.
    examples:
      fires:
        - [*fail, *fail, *fail, pytest]
      passes:
        - [*fail, *fail, pytest]
        - [*fail, *fail, *fail, *look, *fix, pytest]
        - [&refused { command: curl localhost:8080, exit_code: 7, output: "curl: (7) Connection refused" }, *refused, *refused, curl localhost:8080]

  - id: repeat-in-doubt
    principle: no-blind-retry
    match: { effect: mutate }
    when: session.repeats_in_doubt
    message: An earlier `{{ event.tool }}` for {{ event.key }} gave no clear answer, so it may already have happened.
    next: Look it up with `{{ event.verified_by }}` first.
    examples:
      fires:
        - - &tools { settings: { tools: { refund: { effect: mutate, key: order, verified_by: lookup }, lookup: { effect: read } } } }
          - &lost { tool: refund, input: { order: 7 }, ok: false, output: timed out }
          - { tool: refund, input: { order: 7 } }
      passes:
        - [*tools, *lost, { tool: refund, input: { order: 8 } }]
        - [*tools, *lost, { tool: lookup, input: { order: 7 } }, { tool: refund, input: { order: 7 } }]

red_flags:
  - id: blind-retry
    principle: no-blind-retry
    match: { while: retrying }
    # Some hosts retry a refused call once outside their sandbox.
    when: '!session.retry.transient && (session.retry.class != "permission_denied" || session.retry.times > 1)'
    message: This call has just failed ({{ session.retry.class }}), and nothing has changed since.
    excuse: It may have been a fluke
    why: The same call on the same state gives the same result.
    next: Read the error, and change the call or its cause.
    examples:
      fires:
        - [*fail, pytest]
        - [&mismatch { tool: Edit, input: &input { file_path: a.py, old_string: a, new_string: b }, ok: false, output: String to replace not found }, { tool: Edit, input: *input }]
      passes:
        - [*fail, pytest -x]
        - [*fail, pip install -e ., pytest]
        - [*fail, { command: sed -i s/a/b/ src/cart.py, agent: helper }, pytest]
        - [*mismatch, cat a.py, { tool: Edit, input: *input }]
        - [*refused, curl localhost:8080]

  - id: scattered-edits
    principle: one-change-at-a-time
    match: { effect: write, place: project, while: incident }
    when: |
      if session.is_fix(effect) {
          let strays = session.incident.strays(effect);
          if strays.len() >= 4 && effect.relative in strays { strays }
      }
    message: "This fix has spread over files that nothing ties to the failure or to one another: {{ found }}."
    excuse: Fixing it all at once is faster
    why: If the check then passes, nobody will know which change did it.
    next: Run the check again before you change more.
    examples:
      fires:
        - [*fail, sed -i s/1/2/ a.py, sed -i s/3/4/ b.py, sed -i s/5/6/ c.py, sed -i s/7/8/ d.py]
      passes:
        - [*fail, sed -i s/net_sum/gross_sum/ a.py b.py c.py, sed -i s/net_sum/gross_sum/ d.py]
        - [*fail, sed -i s/1/2/ a.py, sed -i s/3/4/ b.py, *fail, sed -i s/5/6/ c.py, sed -i s/7/8/ d.py]

  - id: unguarded-fix
    principle: defense-in-depth
    hook: stop
    match: { profile: strict, while: no_incident }
    when: if state.fault != "guarded" && !session.changed.some(|file| file.is_test()) { state.fault }
    message: You fixed "{{ found }}", and added no test or guard against it.
    excuse: It works now
    why: The same bad value can arrive by another path.
    next: Add a test for its cause, or check the value where it enters.
    examples:
      fires: [[*fail, *look, *fix, pytest, &done { type: stop, text: Fixed. }]]
      passes:
        - [*fail, *look, *fix, "echo 'def test_coupon(): assert total(1) == 1' >> tests/test_cart.py", pytest, *done]
        - [*fail, *look, "sed -i 's/rate = 0.9/assert rate < 1/' src/cart.py", pytest, *done]
        - [pytest, *fix, *fail, *second, pytest, *done]

reminders:
  - id: earlier-diagnosis
    principle: learn-from-failure
    hook: tool_result
    match: { while: recalling }
    when: session.incident.recalled
    message: >-
      This project has met this failure before. The diagnosis then, from {{ found.evidence }}, was:
      "{{ found.cause }}". {{ if found.helped { "The check passed after it." } else { "No pass followed it." } }}
    next: See whether it holds now.
    examples:
      fires:
        - [*fail, *look, &found { type: diagnosis, cause: total() applies the coupon twice, evidence: [src/cart.py] }, *fix, pytest, *fail]
      passes:
        - [*fail, *look, *fix, pytest, *fail]
        - [*fail, *look, *found, *fix, *fail]
