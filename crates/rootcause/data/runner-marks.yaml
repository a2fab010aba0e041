# What test runners, linters and build tools print. The `runner_marks` setting has the same keys, and adds to these.
# src/conventions.rs documents the keys. A mark stands for a whole line, and `*` for any text.

failed:
  ["[  FAILED  ]*", "The following tests FAILED*", "ninja: build stopped*", "error: test run failed*", "FAIL*",
   "--- FAIL*", "not ok *", "(fail)*", "test result: FAILED*", "error: could not compile*", "error: script *",
   "error: test failed*", "npm ERR!*", "npm error*", "ERROR task failed*", "*BUILD FAIL*", "*] Error *",
   "*ERROR  run failed*", "*ELIFECYCLE*", "*tests FAILED*"]
passed:
  ["OK", "[  PASSED  ]*", "ok  \t*", "ok *", "PASS*", "--- PASS*", "OK (*", "test result: ok*", "Success*",
   "All checks passed*", "All tests passed*", "Passed!*", "100% tests passed*", "*>>> FULL TURBO*", "*BUILD SUCCESS*",
   "*No fixes applied*", "*Failures: 0, Errors: 0*", "*no issues found*"]
built: ["*Finished *", "*built in *", "*ompiled successfully*", "*Complete!*", "*build succeeded*", "*Built target*"]
no_tests:
  ["*no tests ran*", "* deselected in *", "*no tests to run*", "*No tests found*", "*No test files found*",
   "*No tests were found*", "*No tests to run*", "*Ran 0 tests*", "*running 0 tests*"]
ran_tests: ["* passed*", "* passing*", "*ok  \t*", "*Tests run: *"]

errors:
  ["* error: *", "* Error: *", "* ERROR *", "* ERROR: *", "* FATAL: *", "*undefined reference*",
   "*multiple definition*"]
error_labels:
  ["[fatal]", "error", "fatal", "fail", "failed", "failure", "npm err", "npm error", "conflict", "e:", "[error]",
   "<tool_use_error>", "(fail)", "err_pnpm", "✗", "✘", "×", "panic"]
summaries:
  ["*task failed*", "*exited with*", "*exit status*", "*exit code*", "*run failed*", "*could not compile*",
   "*test failed*", "*error: script*", "*compilation error*", "*build fail*", "*errors:*", "*failures:*",
   "*failures (*", "*error: subprocess-exited*", "*did not run successfully*", "*lifecycle script*",
   "*some problems were*", "*build errors*", "*tests run:*"]
