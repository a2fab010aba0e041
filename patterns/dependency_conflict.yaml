id: dependency_conflict
cause: Two requirements cannot both hold. Find which packages ask for which versions.
phrases:
  - ERESOLVE
  - conflicting dependencies
  - ResolutionImpossible
  - failed to select a version
  - VersionConflict
  - version solving failed
  - nothing provides
  - cannot install both
  - conflicting requests
  - unmet dependencies
  - peer dep
  - requires rustc
  - "requires go >="
  - requires a different Python
  - UnsupportedClassVersionError
  - EBADENGINE
  - No solution found when resolving
  - but you have * which is incompatible
  - cannot install the best candidate
  - Failed to resolve the transaction
defenses:
  entry_validation: State version ranges that you have really tested.
  business_logic: Upgrade the packages that depend on each other together.
  environment: Commit the lock file and pin the toolchain.
  observability: Print the dependency tree when resolution fails.
examples:
  - "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree"
