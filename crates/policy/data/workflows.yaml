# Phases named `plan` and `assess` are read-only in every workflow, and outside any.
standard:
  - name: plan
    guidance: Find out how things stand, and write the plan. Change nothing else.
    next: [prepare, execute]
  - name: prepare
    guidance: Get the tools, dependencies and a passing baseline in place before the work itself.
  - name: execute
    guidance: Carry out the plan, and keep it up to date.
  - name: assess
    guidance: Check the work against the plan, and report. Change nothing.
    next: [auto, execute, plan]
