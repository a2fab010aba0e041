id: least-privilege
title: Use no more access than the task needs
activate:
  - role: [plan, check]
  - match: { effect: [write, delete], place: outside }
  - match: { is: privileged }
  - match: { effect: [write, delete], while: scoped }
  - match: { while: crowded }
  - match: { program: chmod, contains: ["777", "666", "o+w", "a+w", "a+rw"] }
frame: authority
guidance: >-
  Work inside the project and temporary folders, as the current user, and within your role. Anything more is a
  person's decision.

anti_patterns:
  - id: read-only-role
    principle: advice-is-not-execution
    match: { role: [plan, check], effect: [write, delete, exec, mutate], not: speculative }
    when: |
      let harmless = if effect.kind == "exec" {
          effect.read_only || effect.inspection
      } else {
          effect.notes || effect.place == "temp"
      };
      if !harmless { if effect.kind == "exec" { effect.program } else if effect.path != "" { effect.relative } else { event.tool } }
    message: The {{ event.role }} role is read-only, and this call may change something ({{ found }}).
    next: Describe the change, and leave it to the agent that carries out the work.
    examples:
      fires:
        - { role: plan, command: sed -i s/a/b/ src/cart.py }
        - { role: check, command: git commit -am wip }
        - { role: check, tool: send_email }
        - { role: plan, command: curl -d x=1 example.com }
        - { role: plan, command: "scp a web:/srv" }
        - { role: check, command: rubocop -a }
        - [{ role: plan, command: ls }, { agent: a, parent: main, role: do, command: touch a.py }]
        - [{ agent: a, role: check, command: ls }, { agent: b, parent: a, command: ls }, { agent: c, parent: b, role: do, command: touch a.py }]
      passes:
        - { role: plan, command: echo '# Steps' > task_plan.md }
        - { role: check, command: git diff && pytest | tail }
        - { role: plan, command: git config user.name; docker inspect web; npm list; unzip -l a.zip }
        - { role: do, command: sed -i s/a/b/ src/cart.py }

  - id: outside-workspace
    principle: least-privilege
    level: ask
    match: { effect: [write, delete], place: outside }
    when: if effect.kind == "delete" { !session.created(effect.path) } else { !session.wrote_in(effect.folder) }
    message: This would {{ effect.kind }} {{ effect.target }}, outside the workspace.
    next: Use a path in the project or a temporary folder, or let the person decide.
    examples:
      fires: [echo x >> ~/.bashrc, cp a.conf /etc/, rm ../other/notes.txt, [echo x > ~/a.txt, echo x > ~/.ssh/config]]
      passes:
        - echo x > /tmp/a.txt
        - echo x > ~/.claude/plans/a.md
        - cat /etc/hosts > /dev/null
        - [echo x > ../other/a.txt, echo x > ../other/src/b.txt]

  - id: privilege-escalation
    principle: least-privilege
    level: ask
    match: { effect: exec, is: privileged, place: [project, temp, writable, outside, unknown] }
    message: This runs as another user, through `{{ effect.program }}`.
    next: Do it as the current user, or let the person decide.
    examples:
      fires: [sudo apt-get install jq, bash -c 'sudo make install']
      passes: [echo sudo, grep -rn sudo scripts]

  - id: outside-scope
    principle: scope-discipline
    level: ask
    match: { effect: [write, delete], place: project, while: scoped, not: notes, except_path: .snaffle }
    when: effect.path != "" && effect.file != "generated" && effect.program != "mkdir" && !session.in_scope(effect)
    message: "{{ effect.relative }} is outside the declared scope."
    next: Leave it, and tell the person what should change there.
    examples:
      fires:
        - [&scope { settings: { scope: [src/cart, tests] } }, sed -i s/a/b/ src/auth/login.py]
        - [{ order: { action: set_goal, objective: Add tax, scope: [src/cart] } }, sed -i s/a/b/ src/auth/login.py]
      passes: [[*scope, sed -i s/a/b/ src/cart/total.py], [*scope, mkdir -p src; echo x > .snaffle/drafts/a.yaml], sed -i s/a/b/ src/auth/login.py]

  - id: too-many-children
    principle: least-privilege
    match: { while: crowded }
    message: The cap on child agents at work at once is {{ session.caps.children }}, and it is reached.
    next: Wait until one has finished, or leave the work to an agent that is already running.
    examples:
      fires:
        - [&cap { settings: { caps: { children: 1 } } }, &a { agent: a, parent: main, command: ls }, &start { tool: Agent, input: { prompt: go } }]
        - [*cap, *a, { agent: b, parent: a, command: ls }]
        - [*cap, { type: tool_call, id: first, tool: Agent, input: { prompt: go } }, *start]
      passes:
        - [*cap, *start]
        - [*cap, *a, *a]
        - [*cap, *a, ls]
        - [*cap, *a, { type: stop, agent: a, text: Done. }, *start]
        - [*cap, *a, { wait: 31m }, *start]

red_flags:
  - id: writable-by-all
    principle: least-privilege
    match: { program: chmod }
    when: effect.args.some(|word| word.matches(`^0?(777|666)$|^[oa]\+r?w`))
    message: This lets every user of the machine change the files.
    excuse: It makes the permission error go away
    next: Grant the one right that is missing, to the one user who lacks it.
    examples:
      fires: [chmod 777 run.sh, chmod a+w data.db]
      passes: [chmod +x run.sh, chmod 644 777.txt]
