// A host's settings hold much besides hooks, and the rest is the agent's to edit.
if effect.kind == "delete" || effect.mode in ["metadata", "restore"] {
    return effect.program != "touch" && effect.program != "mkdir";
}
let mentions = |text| text.says(["snaffle", "disableallhooks", "allowmanagedhooksonly", "\"hooks\"", "pretooluse"]);
if event.command != "" {
    // A shell command shows only what it does, and not what the file held.
    effect.mode == "replace" || event.command.says(["hook", "snaffle"])
} else if effect.mode == "replace" {
    !effect.missing && !effect.text.says("snaffle*hook*pretooluse") && (effect.name == "settings.local.json" || !session.seen(effect.path))
        || effect.text.says("disableallhooks")
} else {
    effect.text.says("disableallhooks") || effect.replaced.says("snaffle") || (mentions.call(effect.replaced) && !mentions.call(effect.text))
}
