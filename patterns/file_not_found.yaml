id: file_not_found
cause: The path does not exist. Check the working directory and list the folder.
at_launch: true
phrases:
  - No such file or directory
  - FileNotFoundError
  - FileNotFoundException
  - NoSuchFileException
  - ENOENT
  - File does not exist
  - Path does not exist
  - Directory does not exist
  - cannot find the path
  - cannot find the file
  - file or directory not found
  - "could not find `Cargo.toml`"
  - directory not found
  - can't open file
  - NotADirectoryError
  - TemplateDoesNotExist
hints: [does not exist, cannot access]
defenses:
  entry_validation: Check that a path exists where it is received.
  business_logic: Resolve paths from one known root.
  environment: Create the folders and fixtures that a run needs.
  observability: Show the absolute path and working directory in the error.
examples:
  - "ls: cannot access 'scripts': No such file or directory"
