id: command_not_found
cause: The program or task does not exist here. Check its spelling, the PATH and the project's scripts.
at_launch: true
phrases:
  - command not found
  - ": not found"
  - is not recognized as an internal
  - executable file not found
  - Script not found
  - Missing script
  - No rule to make target
  - no such command
  - no task * found
  - does not contain recipe
  - is not a git command
  - "env: *: No such file"
  - could not determine executable
hints: [unknown command]
defenses:
  entry_validation: Check that a tool exists before a script relies on it.
  business_logic: Call tools through the project's own task runner.
  environment: List required tools in the project's set-up.
  observability: Say which tool is missing and how to install it.
examples:
  - "bash: line 1: psql: command not found"
  - "npm error Missing script: \"tset\""
