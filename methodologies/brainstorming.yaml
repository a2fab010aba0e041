id: brainstorming
title: Think the task through
activate:
  - hook: plan
  - role: plan
  - phase: plan
guidance: >-
  A plan says what, why, where, who, when, how and at what cost. Settle its open questions before you start,
  and give each assumption a fallback.
