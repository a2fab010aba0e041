id: assertion_failure
cause: The code ran and gave another result than the test expects. Work out which of the two is right.
phrases:
  - AssertionError
  - AssertionFailedError
  - ComparisonFailure
  - assertion failed
  - "assertion `"
  - Assertion * failed
  - "expect(received)"
  - "expected:<"
  - Expected values to be
  - "Not equal:"
  - DID NOT RAISE
  - Snapshot * mismatch
hints:
  - "assert "
  - FAIL
  - expected
  - ", want "
  - mismatch
defenses:
  entry_validation: Check the function's preconditions on entry.
  business_logic: Fix the rule that gave the wrong value, not this one case.
  environment: Keep the test, and add the boundary cases beside it.
  observability: Show the input with the expected and the actual value.
examples:
  - "E       assert 90 == 81"
  - "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: Total() = 7, want 6"
