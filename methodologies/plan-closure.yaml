id: plan-closure
title: Close plans honestly
activate:
  - hook: plan
  - role: plan
  - phase: plan
guidance: >-
  Start a plan from how things stand today, and give it acceptance criteria. Defer nothing without a reason and
  a successor, and let someone who did not do the work audit it.
