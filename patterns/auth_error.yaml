id: auth_error
cause: The credentials are missing, expired or too weak. A person usually has to supply them.
phrases:
  - "Permission denied (publickey"
  - Authentication failed
  - authentication required
  - Unauthorized
  - "403 Forbidden"
  - HTTP 401
  - HTTP 403
  - "returned error: 401"
  - "returned error: 403"
  - Bad credentials
  - invalid api key
  - invalid token
  - token expired
  - token has expired
  - could not read Username
  - Access denied for user
  - not logged in
  - gh auth login
  - ENEEDAUTH
  - E401
  - Unable to locate credentials
  - AuthenticationError
  - NOAUTH
  - WRONGPASS
hints: [forbidden]
defenses:
  entry_validation: Check that credentials are present before the first request.
  business_logic: Refresh an expired token once, then stop.
  environment: Keep credentials in a secret store, with the scopes needed.
  observability: Log the account and the status, never the secret.
examples:
  - "git@example.com: Permission denied (publickey)."
  - "psql: error: FATAL:  password authentication failed for user \"app\""
