id: missing_dependency
cause: A package or library is not available. Check the manifest and which environment is active.
at_launch: true
phrases:
  - ModuleNotFoundError
  - No module named
  - Cannot find module
  - Cannot find package
  - ERR_MODULE_NOT_FOUND
  - no required module provides
  - missing go.sum entry
  - can't find crate
  - no matching package named
  - unlinked crate
  - ClassNotFoundException
  - NoClassDefFoundError
  - "error: package * does not exist"
  - "fatal error: *.h: No such file"
  - cannot find -l
  - error while loading shared libraries
  - No matching distribution
  - Could not find a version
  - Could not find artifact
  - Could not resolve dependencies
  - Unable to locate package
  - No match for argument
  - Could NOT find
  - was not found in the pkg-config
  - PackageNotFoundError
  - DistributionNotFound
  - cannot load such file
  - "Can't locate * in @INC"
  - Failed to resolve import
  - is not in std
  - Failed build dependencies
hints: [ImportError, is not installed]
defenses:
  entry_validation: Declare the package in the manifest, not only on this machine.
  business_logic: Keep optional imports behind one clear boundary.
  environment: Install from the lock file into a fresh environment.
  observability: At start-up, say which package is missing and how to get it.
examples:
  - "ModuleNotFoundError: No module named 'yaml'"
  - "main.c:1:10: fatal error: zlib.h: No such file or directory"
