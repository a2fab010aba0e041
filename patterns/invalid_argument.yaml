id: invalid_argument
cause: The call was given a value or option that it does not accept. Read its usage.
phrases:
  - ValueError
  - IllegalArgumentException
  - NumberFormatException
  - InvalidFormatException
  - ZeroDivisionError
  - divide by zero
  - "/ by zero"
  - unknown flag
  - unknown option
  - unknown shorthand flag
  - unrecognized option
  - unrecognized argument
  - invalid option
  - illegal option
  - unexpected argument
  - flag provided but not defined
  - invalid argument
  - invalid value
  - invalid choice
  - too many positional
  - arguments are required
  - required arguments
  - no such option
  - bad option
  - InputValidationError
  - ParseIntError
  - EISDIR
  - Is a directory
  - ERR_INVALID_ARG
  - Unknown JSON field
  - "TypeError: * unexpected keyword argument"
  - "TypeError: * required positional argument"
  - unsupported protocol
hints: ["usage:", invalid, RangeError, ValidationError]
defenses:
  entry_validation: Validate ranges and formats where arguments arrive.
  business_logic: Use types that cannot hold the bad value.
  environment: Pin the tool's version, since options change.
  observability: Repeat the rejected value and the accepted ones.
examples:
  - "Error: unknown flag: --disable-all"
  - "ValueError: invalid literal for int() with base 10: 'x'"
