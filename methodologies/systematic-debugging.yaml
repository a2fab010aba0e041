id: systematic-debugging
title: Find the cause before the fix
activate:
  - incident: true
  - hook: diagnosis
  - { effect: mutate, when: 'event.key != ""' }
guidance: >-
  Find the cause before you fix it: read the code that the failure points at, change one thing, and run
  the same check again. Reading, searching, new files and print statements are always open.

anti_patterns:
  - id: fix-without-analysis
    principle: root-cause-first
    match: { effect: write, place: project }
    script: fix_without_analysis.rhai
    message: "This changes {{ effect.relative }} while `{{ session.incident.command }}` fails, and {{ found.lack }}."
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

  - id: fixes-exhausted
    principle: root-cause-first
    level: ask
    match: { effect: write, place: project }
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
        - [*two_rounds, { type: diagnosis, cause: "Total applies the coupon twice.", evidence: [src/cart.py] }]
      passes:
        - [*fail, *look, { type: diagnosis, cause: total() applies the coupon twice, evidence: ["src/cart.py:4"] }]
        - [*fail, *look, { type: diagnosis, cause: 优惠券被计算了两次, evidence: [src/cart.py] }]

  - id: repeat-in-doubt
    principle: no-blind-retry
    match: { effect: mutate }
    when: session.repeats_in_doubt
    message: An earlier `{{ event.tool }}` for {{ event.key }} gave no clear answer, so it may already have happened.
    next: Look it up with `{{ event.verified_by }}` first.
