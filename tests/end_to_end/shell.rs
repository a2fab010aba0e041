//! How commands are read: the shell's grammar, other shells, and the scripts that a project names.
