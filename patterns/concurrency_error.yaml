id: concurrency_error
cause: Two activities got in each other's way. Find the state that they share.
retry: true
phrases:
  - deadlock
  - DATA RACE
  - concurrent map
  - ConcurrentModificationException
  - send on closed channel
  - close of closed channel
  - PoisonError
  - already borrowed
  - already mutably borrowed
  - "OperationalError: database is locked"
  - database is locked
  - "index.lock': File exists"
  - Another git process
  - Could not get lock
  - parallel golangci-lint is running
  - event loop is already running
  - changed size during iteration
  - could not serialize access
  - ThreadSanitizer
defenses:
  entry_validation: Make repeated requests safe to repeat.
  business_logic: Give shared state one owner, and take locks in one order.
  environment: Run tests with a race detector.
  observability: Log who holds a lock, and for how long.
examples:
  - "fatal error: all goroutines are asleep - deadlock!"
