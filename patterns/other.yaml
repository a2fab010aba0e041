id: other
cause: No known pattern matches. Read the first error in the output, and the code that it names.
defenses:
  entry_validation: Find the input that triggers it, and check for it on entry.
  business_logic: Fix the cause, not the place where it shows.
  environment: Add a test that fails without the fix.
  observability: Make the error say what was expected.
examples:
  - "cart.go:7:2: error returned from external package is unwrapped (wrapcheck)"
