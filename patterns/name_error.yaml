id: name_error
cause: A name is not defined here. Look for a rename, a typo or a missing import.
phrases:
  - NameError
  - UnboundLocalError
  - ReferenceError
  - "undefined: "
  - "undefined (type"
  - has no field or method
  - unknown field * in struct
  - cannot find symbol
  - cannot find value
  - cannot find function
  - cannot find type
  - cannot find macro
  - cannot find name
  - no method named
  - no field
  - unresolved import
  - "failed to resolve: "
  - undeclared
  - was not declared
  - implicit declaration
  - undefined reference
  - unknown type name
  - has no member
  - no member named
  - "ImportError: cannot import name"
  - has no exported member
  - does not provide an export
  - does not exist on type
  - "TypeError: * is not a function"
  - NoSuchMethodError
  - NoMethodError
  - is not defined
  - redeclared
  - already declared
  - unbound variable
  - Unresolved reference
  - undefined name
hints: [AttributeError]
defenses:
  entry_validation: Search for the definition before using a name.
  business_logic: When renaming, update every use in the same change.
  environment: Let a compiler or linter reject undefined names.
  observability: Fail at import or start-up, not at first use.
examples:
  - "./cart.go:12:9: undefined: total"
  - "AttributeError: 'Cart' object has no attribute 'totl'"
