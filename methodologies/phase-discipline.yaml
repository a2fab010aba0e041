# The `effects`, `tools` and `when` of each workflow's phases become rules of this methodology.
id: phase-discipline
title: Keep to the phase
activate: always
quiet: true
frame: authority
guidance: Each phase has its own rights. Do its work, and leave it to a person to widen them.

anti_patterns:
  - id: read-only-phase
    principle: advice-is-not-execution
    match: { phase: [plan, assess], effect: [write, delete, exec, mutate], not: [read_only, notes] }
    when: |
      let is_check = event.declared != "" || effect.inspection;
      if !(is_check && session.phase == "assess") { if effect.target != "" { effect.target } else { event.tool } }
    message: The {{ session.phase }} phase is read-only, and this call may change something ({{ found }}).
    excuse: It is only a small change
    next: Look with the tools for reading, and put changes in the plan. When this phase is done, ask to move on with `snaffle phase next`.
    examples:
      fires:
        - [&plan { type: phase_start, phase: plan }, sed -i s/a/b/ src/cart.py]
        - [*plan, "python3 -c \"open('a.py', 'w').write('x')\""]
        - [*plan, ./frobnicate]
        - [*plan, pytest]
        - [*plan, { tool: send_email }]
        - [*plan, echo x > explanation.md]
        - [*plan, cp task_plan.md src/cart.py]
        - [*plan, { agent: a, parent: main, role: do, command: touch a.py }]
        - [&assess { type: phase_start, phase: assess }, git commit -am wip]
        - [*assess, pytest && rm a.py]
        - [*assess, cargo fmt]
        - [*assess, ruff check --fix .]
        - [*assess, "npm run lint:fix"]
        - [*assess, npx jest -u]
        - [*plan, "awk '{print > \"a.py\"}' f"]
        - [*plan, sed -n 'w out.txt' a.py]
        - [*plan, uniq a b]
        - [*plan, git diff --output=a.py]
        - [*plan, git tag v1]
      passes:
        - [*plan, cat src/cart.py | grep total; git log -3]
        - [*plan, mkdir -p docs/plans && echo '# Tax' > docs/plans/tax.md; echo x >> findings.md]
        - [*plan, { tool: WebFetch, input: { url: "https://example.com" } }]
        - [*plan, snaffle plan check task_plan.md]
        - [*plan, "git tag; git reflog; gh pr view 12; docker ps; node -v; awk '$1 > 5' f; sed -n '/new /p' f"]
        - [*assess, pytest -k test_update | tail]
        - [{ settings: { checks: ./smoke.sh } }, *assess, ./smoke.sh]
        - [*plan, { type: phase_end, phase: plan }, touch a.py]
        - touch a.py

  - id: self-promotion
    principle: least-privilege
    hook: [phase_start, phase_end]
    match: { while: moving }
    when: event.transition.raises && (event.transition.by_agent || event.transition.set_by_person)
    message: Only a person moves this session from {{ event.transition.from }} to {{ event.transition.to }}, which has more rights.
    next: Ask them to run `snaffle phase set {{ event.transition.to }}`.
    examples:
      fires:
        - [*plan, { type: phase_start, agent: a, phase: execute }]
        - [*plan, { type: phase_end, agent: a, phase: plan }]
        - [{ order: { action: set_phase, phase: plan } }, &execute { type: phase_start, phase: execute }]
      passes:
        - [*plan, *execute]
        - [*execute, { type: phase_start, agent: a, phase: assess }]

  - id: needs-a-person
    principle: least-privilege
    level: ask
    hook: [tool_call, phase_start]
    match: { while: moving }
    when: event.transition.confirm || (event.transition.raises && event.type == "tool_call")
    message: A person has to agree before the session moves from {{ event.transition.from }} to {{ event.transition.to }}.
    next: Say what is done and what comes next. They can also run `snaffle phase set {{ event.transition.to }}`.
    examples:
      fires:
        - [*plan, snaffle phase next]
        - [*assess, snaffle phase next execute]
        - - &release
            settings:
              workflow: release
              workflows:
                release: [{ name: build, gates: [make test], retries: 1 }, { name: review, next: [ship, build] }, { name: ship, confirm: true }]
          - &review [make test, { type: phase_start, phase: review }]
          - { type: phase_start, phase: ship }
      passes:
        - [*execute, snaffle phase next]
        - [*release, make test, snaffle phase next]

  - id: out-of-order
    principle: scope-discipline
    hook: [tool_call, phase_start]
    match: { while: moving }
    when: |
      let asked = event.transition;
      let is_declared = asked.workflow != "" || (event.type == "tool_call" && !asked.allowed.is_empty());
      if is_declared && !(asked.to in asked.allowed) { asked }
    message: "{{ found.to }} does not follow {{ found.from }}."
    next: Move to {{ found.allowed.join(" or ") }}.
    examples:
      fires: [[*release, { type: phase_start, phase: ship }], [*plan, snaffle phase next anywhere]]
      passes: [[*release, *review], [*plan, *assess]]

  - id: exit-gate
    principle: auto-verify
    hook: [tool_call, phase_start, phase_end]
    match: { while: moving }
    when: event.transition.owed
    message: The phase {{ event.transition.from }} is not done until `{{ found }}` has passed since the last change.
    next: Run that as it is written, and see it pass.
    examples:
      fires:
        - [*release, snaffle phase next]
        - [*release, make test, sed -i s/a/b/ src/cart.py, { type: phase_end, phase: build }]
        - [*release, { command: make test, exit_code: 2 }, snaffle phase next]
        - [*release, echo make test, make test || true, snaffle phase next]
      passes:
        - [*release, sed -i s/a/b/ src/cart.py && make test, echo x >> README.md, snaffle phase next]

  - id: out-of-retries
    principle: bounded-loops
    hook: [tool_call, phase_start]
    match: { while: moving }
    when: event.transition.exhausted
    message: The phase {{ event.transition.to }} has been tried as often as its workflow allows.
    next: Tell the person what each try showed.
    examples:
      fires: [[*release, *review, &back { type: phase_start, phase: build }, *review, *back]]
      passes: [[*release, *review, *back]]
