# What coding agents' hosts say and keep, where it shows in events that have been translated already.

# How prompts begin that no person wrote. The last is Snaffle's own reason for blocking a stop.
generated_prompts: [<task-notification>, <system-reminder>, <subagent_notification>, Stop hook feedback, "Snaffle ["]
# In a result's last line: the host has stopped waiting for the command.
left_running: [still running]
# In the answer to a poll: the command has not ended.
still_polled: [<status>running]
# Agents reword these beside a command at each attempt, and they do not change what runs.
incidental_arguments: [description, timeout]
# Projects keep the same instructions under several names, so only the first that exists counts.
instruction_files: [AGENTS.md, AGENT.md, CLAUDE.md, GEMINI.md, .github/copilot-instructions.md]
skill_folders: [.agents/skills, .claude/skills, .codex/skills, .gemini/skills, .github/skills, skills]
# Where hosts have the agent keep its own plans and notes. They count as workspace.
own_folders: [~/.claude/plans, ~/.claude/projects/*/memory, ~/.claude/todos, ~/.codex/memories, ~/.gemini/tmp, ~/.copilot/session-state]
