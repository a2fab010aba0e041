# What the words in the name of a task or a script say. The `task_names` setting has the same keys, and adds to these.
# src/task_names.rs documents the keys.

test:
  [test, tests, runtests, unittest, spec, e2e, check, checks, verify, ci, coverage, validate, integration, unit, smoke]
lint: [lint, vet, clippy, typecheck, tsc, mypy]
build: [build, compile, all, assemble, package, html]
format: [fmt, format]
chore: [clean, install, setup, deploy, release, publish, help, dev, serve, watch]
mends: [fix, autofix, autocorrect, write, update, updateSnapshot, bless]
