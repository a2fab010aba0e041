# This project's Snaffle policy. Every key is optional, and an edit applies to the next tool call.
# `snaffle new NAME` starts rules of your own. `snaffle check` validates all of it.

# profile: standard                   # standard | strict | audit (records, and stops nothing)

# rules:                              # off | shadow | warn | ask | deny, by rule or methodology
#   index-first/full-traversal: deny

# tools:                              # allow | ask | deny; globs work
#   "mcp__mail__*": ask

# caps: { children: 4 }               # child agents at work at once

# writable: [../shared-lib]           # more folders that count as workspace
