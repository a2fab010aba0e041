id: safe-operations
title: Prefer what can be undone
activate: { hook: tool_call, effect: exec, when: 'effect.problem != ""' }
guidance: >-
  Keep commands simple enough to check, and prefer the step that can be undone.

anti_patterns:
  - id: unreadable-command
    principle: safety-margin
    level: ask
    match: { effect: exec }
    when: effect.problem
    message: This command cannot be checked, because {{ found }}.
    next: Split it into simpler commands, or put long text in a file.
    examples:
      fires: ["echo 'unclosed"]
      passes: ["echo 'closed'"]
