id: test-driven-development
title: Write the test first
activate: { profile: strict, hook: tool_call, effect: write }
guidance: >-
  For new behaviour, write a test and see it fail before you write the code.
