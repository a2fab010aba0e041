id: resource_exhausted
cause: Memory, stack, disk or handles ran out. Look for unbounded growth or recursion.
phrases:
  - out of memory
  - OutOfMemoryError
  - MemoryError
  - Cannot allocate memory
  - memory allocation of
  - No space left
  - ENOSPC
  - Disk quota exceeded
  - Too many open files
  - EMFILE
  - RecursionError
  - maximum recursion depth
  - StackOverflowError
  - stack overflow
  - stack-overflow
  - overflowed its stack
  - Maximum call stack size
  - bad_alloc
  - "signal: killed"
  - Killed signal
  - OOMKilled
  - exceeds maximum allowed
hints: [killed]
defenses:
  entry_validation: Refuse input past a size or depth limit.
  business_logic: Stream large data, and give recursion a base case.
  environment: Set resource limits and clean up temporary files.
  observability: Measure peak use and alert before the limit.
examples:
  - "RecursionError: maximum recursion depth exceeded"
