id: cost-awareness
title: Mind the cost
activate: [{ match: { output_over: 100000 } }, { match: { while: low_budget } }, { match: { while: oversized } }, { hook: plan }]
frame: social_proof
guidance: Ask for only the output that you need, and weigh a cheaper way before you take a costly one.

anti_patterns:
  - id: over-budget
    principle: cost-awareness
    match: { while: low_budget }
    when: session.low_budgets.find(|budget| budget.used >= budget.limit)
    message: This session has used up its budget of {{ found.limit }} {{ found.name }}.
    next: Stop, and tell the person what is done and what remains.
    examples:
      fires:
        - [&tokens { settings: { budget: { tokens: 1000 } } }, { type: model_call, tokens: 1000 }, ls]
        - [{ settings: { budget: { calls: 2 } } }, ls, ls src, ls tests]
        - [{ settings: { budget: { minutes: 30 } } }, ls, { wait: 31m }, ls src]
      passes:
        - [*tokens, &most { type: model_call, tokens: 900 }, ls]

red_flags:
  - id: budget-low
    principle: cost-awareness
    match: { while: low_budget }
    when: |
      let low = session.low_budgets.find(|budget| budget.used < budget.limit && state[budget.name] != true);
      if low != () { state[low.name] = true; low }
    message: This session has used {{ found.used }} of its {{ found.limit }} {{ found.name }}.
    excuse: I am nearly there
    next: Finish what matters most first.
    examples:
      fires: [[*tokens, *most, ls]]
      passes: [[*tokens, { type: model_call, tokens: 100 }, ls], [*tokens, *most, ls, ls src]]

  - id: huge-output
    principle: cost-awareness
    match: { output_over: 100000 }
    message: That printed {{ event.output_size / 1000 }} kB.
    excuse: I might need all of it
    why: It crowds out the task, and is paid for again at each later turn.
    next: Send it to a file and search that, or filter it.
    examples:
      fires: [{ command: ./export.sh, output: "row\n", repeat: 30000 }]
      passes: [{ command: ./export.sh, output: "row\n" }]

  - id: oversized-result
    principle: cost-awareness
    hook: tool_result
    match: { while: oversized }
    message: This result has {{ event.output_size }} bytes, and was cut to the cap of {{ session.caps.result_bytes }}.
    excuse: I need all of it
    next: Ask for a smaller part.
    examples:
      fires: [[&cap { settings: { caps: { result_bytes: 100 } } }, { command: ./export.sh, output: "row\n", repeat: 26 }]]
      passes: [[*cap, { command: ./export.sh, output: "row\n", repeat: 25 }]]

  - id: single-option
    principle: compare-options
    hook: plan
    match: { profile: strict }
    when: |
      !event.text.matches(`(?i)\b(alternativ|options?\b|instead of|rather than|versus|vs\b|trade-?off|considered|compar)|备选|方案[一二AB]|对比`)
    message: This plan weighs no other approach.
    excuse: The first idea works
    next: Name one alternative, and say why it is worse.
    examples:
      fires: [{ type: plan, text: 1. Add a cache }]
      passes: [{ type: plan, text: "1. Add a cache rather than an index, which would slow writes." }]
