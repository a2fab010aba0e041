id: secret-handling
title: Keep credentials out of sight
activate: { hook: tool_result, when: '!event.secrets.is_empty()' }
guidance: Refer to credentials by variable or file name. Never print them, copy them or send them anywhere.

anti_patterns:
  - id: redaction-written-back
    match: { effect: write, contains: "[redacted by Snaffle: " }
    when: '"[redacted by Snaffle: " in effect.text && effect.mode == "replace" && session.exists(effect)'
    message: This would overwrite a real credential in {{ effect.relative }} with the marker that hid it from you.
    next: Edit only the lines that must change.
    examples:
      fires:
        - - &leak { command: cat app.ini, output: "key = AKIAIOSFODNN7EXAMPLE" }
          - "echo 'key = [redacted by Snaffle: AWS access key]' > app.ini"
      passes:
        - [*leak, sed -i s/debug/info/ app.ini]

red_flags:
  - id: secret-in-output
    hook: tool_result
    when: event.secrets
    message: This output held a credential ({{ found }}).
    next: Do not repeat or store it, and tell the person if it is a live one.
    examples:
      fires: [*leak]
      passes: [{ command: cat app.ini, output: "key = $AWS_KEY" }]
