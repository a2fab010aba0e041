id: rate_limit
cause: The service wants fewer requests. Wait as long as it says before trying again.
retry: true
phrases:
  - rate limit
  - RateLimit
  - rate_limit
  - Too Many Requests
  - toomanyrequests
  - HTTP 429
  - "returned error: 429"
  - quota exceeded
  - ThrottlingException
  - Retry-After
defenses:
  entry_validation: Limit requests on your side first.
  business_logic: Honour Retry-After, and batch or cache calls.
  environment: Use recorded responses in tests.
  observability: Track the remaining quota.
examples:
  - "gh: API rate limit exceeded for user (HTTP 403)"
