id: database_error
cause: The database rejected the statement. Compare the query and the data with the real schema.
phrases:
  - OperationalError
  - IntegrityError
  - ProgrammingError
  - DatabaseError
  - SQLException
  - SQLSTATE
  - SqliteError
  - SQLITE_
  - no such table
  - no such column
  - relation * does not exist
  - column * does not exist
  - constraint failed
  - violates * constraint
  - duplicate key value
  - Duplicate entry
  - "DB::Exception"
  - "ERROR:  syntax error at"
defenses:
  entry_validation: Validate records before writing them.
  business_logic: Use constraints and transactions for invariants.
  environment: Run the migrations on a fresh database in tests.
  observability: Log the statement and the database's own code.
examples:
  - "sqlite3.OperationalError: no such table: users"
