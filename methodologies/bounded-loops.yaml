id: bounded-loops
title: Know when to stop
activate:
  - { hook: tool_call, match: { while: looping } }
  - { hook: tool_call, match: { while: paused } }
  - { hook: tool_result, match: { failed: true, while: unfixed }, when: session.incident.fixes >= 3 }
sleep: { hook: prompt }
frame: commitment
guidance: When an approach gives nothing new, change it. When three have failed, tell the person what you tried.

anti_patterns:
  - id: paused
    principle: escalate-to-human
    hook: tool_call
    match: { while: paused }
    message: "This session is paused ({{ session.paused }})."
    next: End your turn, and say where things stand. A person can go on with `snaffle resume {{ event.session }}`.
    examples:
      fires: [[&watch { settings: { watch: { rule: index-first, then: pause } } }, ls -R, ls]]
      passes: [[*watch, ls, ls src]]

  - id: endless-loop
    principle: bounded-loops
    match: { while: looping }
    when: |
      let waits = event.effects.is_empty() || event.effects.some(|step| step.kind in ["network", "mutate", "delegate"] || step.program in ["sleep", "gh", "kubectl", "docker"]);
      !waits && session.retry.times >= 12
    message: This call has given the same result {{ session.retry.times }} times, and nothing has changed.
    next: Do something else, or tell the person what you are waiting for. To poll, put a `sleep` before it.
    examples:
      fires:
        - [&four [&look { command: cat build.log, output: waiting }, *look, *look, *look], *four, *four, cat build.log]
      passes:
        - [*four, *four, cat build.log]
        - [&keys [&key { tool: press_key, output: ok }, *key, *key, *key], *keys, *keys, { tool: press_key }]
        - [&polls [&poll { command: sleep 30; cat build.log, output: waiting }, *poll, *poll, *poll], *polls, *polls, sleep 30; cat build.log]

red_flags:
  - id: no-progress
    principle: bounded-loops
    match: { while: looping }
    when: |
      let waits = event.effects.is_empty() || event.effects.some(|step| step.kind == "mutate" || step.program == "sleep");
      !waits && session.retry.times == 4
    message: This call has given the same result four times, and nothing has changed.
    excuse: It may be different this time
    next: Use the result that you have, or try another way.
    examples:
      fires: [[*four, cat build.log]]
      passes:
        - [*look, *look, cat build.log]
        - [*look, *look, *look, { command: cat build.log, output: done }, cat build.log]
        - [*polls, sleep 30; cat build.log]

  - id: three-failed-fixes
    principle: escalate-to-human
    match: { failed: true, while: unfixed }
    when: |
      let incident = session.incident;
      if incident.fixes >= 3 && state.told != incident.symptom { state.told = incident.symptom; incident }
    message: "{{ found.fixes }} fixes have not changed how `{{ found.command }}` fails."
    excuse: The next one will work
    why: Three misses suggest that the problem is not the one that you think it is.
    next: Unless you have new evidence, tell the person what you tried and what it ruled out.
    examples:
      fires:
        - - &fail { command: pytest, exit_code: 1, output: "E   assert 90 == 81\ntests/test_cart.py:7: AssertionError\n1 failed in 0.1s" }
          - &twice [sed -i s/1/2/ src/cart.py, *fail, sed -i s/2/3/ src/cart.py, *fail]
          - [sed -i s/3/4/ src/cart.py, *fail]
      passes: [[*fail, *twice]]
