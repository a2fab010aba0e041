id: skill-use
title: Follow the project's own instructions
activate: { profile: strict, hook: [session_start, prompt] }
guidance: >-
  Read AGENTS.md or CLAUDE.md before you change anything, and load a skill if the project has one for the work.
