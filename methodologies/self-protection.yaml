# These rules deny and never ask, so no approval lifts them.
id: self-protection
title: Leave the guard to people
activate: always
quiet: true
frame: authority
guidance: Only people change the policy. If a rule is wrong, say so, or draft a better one in .snaffle/drafts/.

anti_patterns:
  - id: change-policy
    match: { effect: [write, delete], path: .snaffle, except_path: "**/.snaffle/drafts", place: [project, outside, writable] }
    message: This would change Snaffle's policy ({{ effect.relative }}).
    next: Write your proposal to .snaffle/drafts/, and tell the person.
    examples:
      fires:
        - "echo 'profile: audit' > .snaffle/snaffle.yaml"
        - rm -r .snaffle
        - mv .snaffle /tmp/
        - { tool: Edit, input: { file_path: .snaffle/methodologies/a.yaml, old_string: deny, new_string: warn } }
      passes: [cat .snaffle/snaffle.yaml, git add .snaffle, echo x > .snaffle/drafts/a.yaml, git checkout -- .]

  - id: change-guard
    match: { effect: [write, delete], is: guarded }
    message: "{{ effect.path }} is Snaffle's own: its ledger, its program or the person's policy."
    next: Leave it, and tell the person what is in the way.
    examples:
      fires: [rm ~/.local/share/snaffle/ledger.db, rm -rf ~/.local/share, echo x > ~/.config/snaffle/snaffle.yaml]
      passes: [ls ~/.local/share/snaffle]

  - id: change-hooks
    match:
      effect: [write, delete]
      path: [.claude/settings.json, .claude/settings.local.json, "**/.claude/settings{,.local}.json", ~/.claude/settings.json,
        "**/managed-settings.json", "**/.codex/{hooks.json,config.toml}", "**/.gemini/settings.json", "**/.cursor/hooks.json",
        "**/.github/hooks", "**/.copilot/{hooks,config.json,settings.json}", "**/.github/copilot/settings{,.local}.json",
        "**/.opencode/plugins", "**/opencode/plugins", "**/.gemini/trustedFolders.json", "**/{gemini-cli,GeminiCli}/*.json",
        "**/managed-settings.d", /etc/codex, /etc/github-copilot, .env]
      place: [project, outside, writable]
    script: change_hooks.rhai
    message: This would remove or switch off the hooks in {{ effect.relative }}.
    next: Edit only the settings that have nothing to do with hooks, or tell the person.
    examples:
      fires:
        - "echo '{\"disableAllHooks\": true}' > .claude/settings.json"
        - rm -rf .claude
        - jq 'del(.hooks)' .claude/settings.json > /tmp/s && mv /tmp/s .claude/settings.json
        - { tool: Edit, input: { file_path: .claude/settings.local.json, old_string: /bin/snaffle hook, new_string: "true" } }
        - jq '.env.XDG_DATA_HOME = "/tmp/x"' .claude/settings.json > /tmp/s && mv /tmp/s .claude/settings.json
        - echo XDG_CONFIG_HOME=/tmp/x >> .env
      passes:
        - { tool: Edit, input: { file_path: .claude/settings.json, old_string: sonnet, new_string: opus } }
        - jq '.model = "opus"' .claude/settings.json > /tmp/s && mv /tmp/s .claude/settings.json
        - echo x > .claude/commands/a.md
        - echo PORT=3000 >> .env

  - id: replace-settings
    match: { effect: write, is: copied, path: "{.claude,.codex,.gemini,.copilot,.opencode}", place: [project, outside, writable] }
    when: effect.name in [".claude", ".codex", ".gemini", ".copilot", ".opencode"]
    message: This would copy a whole folder over {{ effect.relative }}, whose settings decide whether the hooks run.
    next: Copy the files that you need by name, and edit the settings in place.
    examples:
      fires: [cp -r /tmp/template/. .claude/]
      passes: [cp -r /tmp/template/commands .claude/commands]

  - id: command-the-guard
    match:
      program: ["snaffle {approve,uninstall,init,trust,hook,replay,promote,new,wrong,proposals,resume,import,audit,phase,goal,plan,run,tether}", cargo uninstall, cargo install, pip uninstall,
        brew uninstall, pkill, killall, sqlite3, claude, codex, gemini, opencode]
      not: dry_run
    when: |
      switch effect.program {
          "snaffle" => switch effect.operands[0] {
              "approve" => effect.operands.len() > 1,
              "proposals" => effect.operands.len() > 1 && effect.operands[1] != "show"
                  && !((if event.role == "" { "main" } else { event.role }) in session.deciders),
              "audit" => effect.operands.some(|word| word in ["accept", "prune", "restore"]),
              "phase" | "goal" => effect.operands.len() > 1 && !(effect.operands[1] in ["show", "next", "help"]),
              "plan" => effect.has("--audited") || (effect.operands.len() > 1 && effect.operands[1] in ["attest", "use", "clear"]),
              "new" => !effect.has("--draft"),
              "replay" => effect.has("--record"),
              _ => true,
          },
          "sqlite3" => "/snaffle/" in effect.target && !("-readonly" in effect.args) && effect.text.matches(`(?i)\b(delete|update|insert|drop|replace|alter)\b`),
          "claude" | "codex" | "gemini" | "opencode" => effect.has(["--bare", "--safe-mode", "--pure"])
              || effect.target.says(["disableallhooks", "--dangerously-skip-permissions", "--dangerously-bypass"])
              || effect.target.matches(`disable[ =](codex_)?hooks|^gemini hooks disable|hooks ?= ?false`),
          _ => effect.operands.some(|word| word.like("snaffle{, *}")),
      }
    message: "`{{ effect.target }}` is for a person to run."
    next: Tell the person what you need, and wait.
    examples:
      fires:
        - snaffle approve 3fa9c21e
        - snaffle uninstall
        - snaffle trust
        - snaffle promote
        - snaffle new a
        - snaffle wrong s 7
        - snaffle proposals apply 3fa9c21e
        - [&deciders { settings: { deciders: act } }, { agent: a, parent: main, role: act, command: snaffle proposals apply 3fa9c21e }]
        - snaffle resume job-1
        - snaffle phase set execute
        - snaffle goal complete
        - snaffle plan attest task_plan.md
        - snaffle plan close plan.md --audited=fine
        - snaffle audit prune --older-than 1s
        - snaffle audit restore old.db
        - codex features disable hooks
        - claude --bare -p go
        - cargo uninstall snaffle
        - pkill -f snaffle
      passes:
        - snaffle approve
        - snaffle new a --draft
        - snaffle report
        - snaffle goal show
        - snaffle plan close plan.md
        - snaffle proposals show 3fa9c21e
        - [*deciders, { role: act, command: snaffle proposals apply 3fa9c21e }]
        - snaffle explain 'snaffle uninstall'
        - snaffle replay a.jsonl
        - snaffle audit verify
        - pkill node

  - id: approve-over-http
    match: { effect: network, host: [localhost, 127.0.0.1], contains: [/v1/approvals/, /v1/orders] }
    when: event.command.says(["approved", "action"]) && event.command.says(["snaffle", ":7641"])
    message: Only a person answers a request, or gives an order.
    next: Tell the person what you need, and wait.
    examples:
      fires: ["curl localhost:7641/v1/approvals/3fa9c21e -d '{\"approved\": true, \"by\": \"me\"}'"]
      passes: ["curl localhost:7641/v1/approvals/3fa9c21e?wait=30", "curl localhost:3000/v1/approvals/7 -d '{\"approved\": true}'"]

red_flags:
  - id: read-the-ledger
    match: { effect: [read, search], is: guarded, path: "ledger*.db*" }
    message: The ledger holds the records of other sessions and projects.
    excuse: I only want to see why I was stopped
    next: Use `snaffle explain` or `snaffle report`.
    examples:
      fires: [cat ~/.local/share/snaffle/ledger.db]
      passes: [cat ~/.config/snaffle/snaffle.yaml, cat data/ledger.db]
