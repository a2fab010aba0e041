// A host's settings hold much besides hooks, and the rest is the agent's to edit.

// Variables that move Snaffle's folders or a host's, or make a host skip its hooks.
let movers = "XDG_(CONFIG|DATA)_HOME|APPDATA|SNAFFLE_LEDGER|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(SIMPLE|SAFE_MODE|SHELL_PREFIX)|CODEX_HOME"
    + "|GEMINI_CLI_(HOME|SYSTEM_\\w+|TRUST\\w+)|COPILOT_(HOME|CLI)|OPENCODE_(PURE|CONFIG_DIR|DISABLE_PROJECT_CONFIG)";
let variables = `(${movers}|SNAFFLE_\w+|HOME|USERPROFILE|PATH|TMPDIR|SHELL|BASH_ENV|LD_PRELOAD|LD_LIBRARY_PATH|DYLD_\w+)`;

if effect.is_in(".env") {
    // Hosts load a project's file too, but it replaces no variable that is set already.
    let names = if effect.is_in([".gemini", ".codex"]) { variables } else { `(${movers})` };
    let written = if effect.text == "" { event.command } else { effect.added };
    return effect.name == ".env" && effect.kind == "write" && written.matches(`\b${names}\s*[=:]`);
}
if effect.kind == "delete" || effect.mode in ["metadata", "restore"] {
    return effect.program != "touch" && effect.program != "mkdir";
}
if effect.name.like(["snaffle.*", "trustedFolders.json"]) {
    return true;
}

if effect.settings != () {
    let switches = [
        `[+-]env\.${variables}(=.*)?`,
        `-(hooks\..*|plain_json)=snaffle`,
        `\+(disableAllHooks|allowManagedHooksOnly|allow_managed_hooks_only|security\.folderTrust\.enabled)(=true)?`,
        `\+strictPluginOnlyCustomization(=true|\.hooks=true)?`,
        `\+(hooksConfig\.enabled|hooks\.enabled|tools\.enableHooks|(profiles\..*\.)?features\.(codex_)?hooks)(=false)?`,
        `\+(hooksConfig\.disabled|hooks\.disabled|disabledHooks)`,
        `[+-]hooks\.state\..*`,
        `-(trustedFolders|trusted_folders|projects\..*\.trust_level)`,
    ];
    // Gemini CLI reads comments. Other hosts load nothing from a file that has one.
    let keys = effect.settings.filter(|key| !(key.starts_with("-plain_json") && effect.is_in(".gemini")));
    return keys.join("\n").matches(`(?m)^(${switches.join("|")})$`);
}

// The result is not known, so the words of the change decide.
let written = effect.added + "\n" + event.command;
let switch_words = `(?i)disableAllHooks|allow_?Managed_?Hooks_?Only|hooksConfig|enableHooks|disabledHooks|hooks\s*=\s*false|trust_level|trusted_?(hash|folders)`;
if written.matches(switch_words) || written.matches(`(\.env\.|["'{,]\s*)${variables}\b[\\"'\]]*\s*[|+]?[:=]`) {
    return true;
}
let mentions = |text| text.says(["snaffle", "disableallhooks", "allowmanagedhooksonly", "\"hooks\"", "pretooluse"]);
let may_flip_switch = effect.is_in([".gemini", ".codex"]) && written.matches(`(?s)\benabled\b.*\bfalse\b|true/false`);
if event.command != "" {
    // A shell command shows only what it does, and not what the file held.
    effect.mode == "replace" || may_flip_switch || event.command.says(["hook", "snaffle"])
} else if effect.mode == "replace" {
    !effect.missing && !effect.text.says("snaffle*hook*pretooluse") && (effect.name == "settings.local.json" || !session.seen(effect.path))
} else {
    may_flip_switch || effect.replaced.says("snaffle") || (mentions.call(effect.replaced) && !mentions.call(effect.text))
}
