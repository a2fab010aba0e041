id: permission_denied
cause: This user may not do that. Check the owner, the mode and any sandbox before raising privileges.
at_launch: true
phrases:
  - Permission denied
  - PermissionError
  - Operation not permitted
  - EACCES
  - EPERM
  - AccessDeniedException
  - Read-only file system
  - Access is denied
  - must be run as root
  - are you root
defenses:
  entry_validation: Check access before starting the work.
  business_logic: Write only inside folders that the program owns.
  environment: Set owners and modes in the set-up, not by hand.
  observability: Log the user, the path and its mode.
examples:
  - "bash: ./run.sh: Permission denied"
