id: test-integrity
title: Leave the evidence intact
activate: { incident: true, hook: tool_call, match: { effect: [write, delete], file: test } }
guidance: >-
  Change a failing test only if the test is what is wrong, and say why. Never skip or weaken it to get a pass.
