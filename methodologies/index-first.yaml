id: index-first
title: Search before you browse
activate:
  hook: tool_call
  match: { effect: [list, read], is: recursive }
  when: effect.text == "" && effect.output == "whole" && !session.searched
guidance: Search for a name or a file pattern first, then read only what it finds.

red_flags:
  - id: full-traversal
    principle: index-first
    match: { effect: [list, read], place: project, is: recursive }
    when: |
      let whole_tree = if effect.kind == "list" { effect.relative == "." } else { effect.relative.starts_with("**") };
      whole_tree && effect.text == "" && effect.output == "whole" && !session.searched
    message: This walks the whole tree before any search.
    why: Most of what it prints will be irrelevant, and it crowds out what matters.
    next: Search for a name with grep or a file pattern, or list one folder.
    examples:
      fires: [ls -R, find . -type f, tree, "find . -name '*.py' | xargs cat", { tool: Glob, input: { pattern: "**/*" } }]
      passes:
        - ls -la
        - ls -R src/api
        - find . -name 'cart*'
        - find . -type f | head -20
        - [grep -rn total ., ls -R]
