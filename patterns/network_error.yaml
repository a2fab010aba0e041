id: network_error
cause: The other side cannot be reached. Check the address and whether the service is up.
retry: true
phrases:
  - Connection refused
  - Connection reset
  - ConnectionError
  - ConnectionRefusedError
  - ConnectException
  - UnknownHostException
  - ECONNREFUSED
  - ECONNRESET
  - ENOTFOUND
  - EAI_AGAIN
  - EADDRINUSE
  - Address already in use
  - Could not resolve host
  - no such host
  - Name or service not known
  - failure in name resolution
  - Network is unreachable
  - No route to host
  - Failed to connect
  - Couldn't connect
  - Unable to connect
  - error connecting to
  - "TypeError: fetch failed"
  - certificate verify failed
  - SSL certificate problem
  - "x509:"
  - "502 Bad Gateway"
  - "503 Service Unavailable"
  - Max retries exceeded
  - socket hang up
  - Could not transfer artifact
hints: [dial tcp, broken pipe]
defenses:
  entry_validation: Validate the address when the settings load.
  business_logic: Retry safe requests a few times, with growing waits.
  environment: Start or fake the service in tests.
  observability: Log the host, the port and the attempt.
examples:
  - "curl: (7) Failed to connect to localhost port 8080: Connection refused"
