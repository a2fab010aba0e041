id: type_error
cause: A value is not of the type that the code expects. Compare the definition with this use.
phrases:
  - TypeError
  - mismatched types
  - incompatible type
  - cannot use * as
  - is not assignable to
  - ClassCastException
  - the trait bound
  - cannot convert
  - "invalid operation:"
  - assignment mismatch
  - does not implement
  - cannot be converted to
  - invalid conversion
  - invalid operands
  - conflicting types
  - not enough arguments
  - too many arguments
  - too few arguments
  - not enough return values
  - too many return values
  - error TS2345
  - error TS2554
  - error TS2741
  - error TS2769
  - error TS7006
  - error TS7053
  - "error[E0277]"
  - "error[E0308]"
  - "error[E0061]"
  - "error[E0063]"
  - "error[E0369]"
  - "error[E0382]"
  - "error[E0499]"
  - "error[E0502]"
  - "error[E0596]"
  - "error[E0597]"
  - "error[E0004]"
  - no matching function
  - cannot be applied to
  - interface conversion
  - has incompatible type
  - Incompatible return
hints: [error TS2]
defenses:
  entry_validation: Convert outside data to the right type where it enters.
  business_logic: Change the signature and every caller together.
  environment: Run the type checker with the tests.
  observability: Name the expected and the actual type in errors.
examples:
  - "error[E0308]: mismatched types\n --> src/lib.rs:2:5"
  - "TypeError: unsupported operand type(s) for +: 'int' and 'str'"
