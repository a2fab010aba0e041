id: config_error
cause: A setting is missing or wrong. Find which file or variable supplies it.
phrases:
  - ImproperlyConfigured
  - AppRegistryNotReady
  - SystemCheckError
  - ConfigError
  - ConfigurationError
  - already configured
  - INSTALLED_APPS
  - not configured
  - error parsing config
  - failed to load config
  - can't load config
  - invalid configuration
  - configuration error
  - failed to parse manifest
  - environment variable * not set
  - environment variable * required
  - missing * environment variable
  - missing required env
  - are not trusted
  - go.mod file not found
  - error TS5
  - Please tell me who you are
hints: [config, is not set, must be set]
defenses:
  entry_validation: Validate all settings at start-up.
  business_logic: Read each setting in one place, with a safe default.
  environment: Keep an example configuration that tests load.
  observability: Log where each setting came from.
examples:
  - "django.core.exceptions.ImproperlyConfigured: Requested setting DEBUG, but settings are not configured."
