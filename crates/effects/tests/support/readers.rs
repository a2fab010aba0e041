//! Gives one text to the reader of each language. The text is never run.

use serde_json::json;
use snaffle_event::Effect;

use crate::analysis::{call, shell};

/// The effects of `text` as a shell command, as PowerShell, as a batch file, as a Makefile and as a justfile.
pub(crate) fn read(text: &str) -> Vec<Effect> {
    let mut effects = shell(text);
    effects.extend(call("PowerShell", &json!({ "command": text })));
    for (file, run) in [("a.bat", "cmd /c a.bat"), ("Makefile", "make"), ("justfile", "just")] {
        effects.extend(shell(&format!("cat > {file} <<'END_OF_FILE'\n{text}\nEND_OF_FILE\n{run}")));
    }
    effects
}
