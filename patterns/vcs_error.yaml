id: vcs_error
cause: Git refused because of the repository's state. Read `git status` before trying anything else.
at_launch: true
phrases:
  - not a git repository
  - "CONFLICT ("
  - Merge conflict
  - could not apply
  - non-fast-forward
  - failed to push some refs
  - "[rejected]"
  - would be overwritten by
  - You have unstaged changes
  - unmerged
  - did not match any file
  - unknown revision
  - bad revision
  - bad object
  - invalid reference
  - has no upstream
  - no tracking information
  - unrelated histories
  - divergent branches
  - nothing to commit
  - no changes added to commit
  - already used by worktree
  - a branch named
  - is not fully merged
  - ignored by one of your .gitignore
  - couldn't find remote ref
  - Not possible to fast-forward
hints: ["fatal: "]
defenses:
  entry_validation: Check the branch and the status before changing history.
  business_logic: Commit in small steps and integrate often.
  environment: Protect shared branches.
  observability: Keep the command's full output, and consult the reflog.
examples:
  - "CONFLICT (content): Merge conflict in a.py\nAutomatic merge failed; fix conflicts and then commit the result."
