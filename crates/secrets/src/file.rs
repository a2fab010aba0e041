//! The contents of a file of credentials, where everything is secret but the names of variables.

use crate::{MARKER, MODEL_MARKER};

pub(crate) const KIND: &str = "credentials";

/// The name and the value in a line such as `export NAME=value`.
fn variable(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    let name = name.trim_end();
    let is_name = !name.is_empty()
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    // The last line of a key ends in `=` too.
    (is_name && !value.trim_matches('=').is_empty()).then(|| (name, value.trim()))
}

/// Each variable's value, and each other line.
pub(crate) fn values(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.contains(MARKER));
    let values = lines.map(|line| {
        variable(line).map_or(line.trim(), |(_, value)| value).trim_matches(['"', '\''])
    });
    values.filter(|value| value.contains(char::is_alphanumeric))
}

/// The lines of `output` that set a variable, also behind what `grep` or `diff` puts before them.
pub fn variables_in(output: &str) -> String {
    let set_by = |line: &str| {
        let (head, value) = line.split_once('=')?;
        let name = head.rsplit([':', '+', '-', '\t', ' ']).next()?;
        variable(&format!("{name}={value}")).map(|(name, value)| format!("{name}={value}\n"))
    };
    output.lines().filter_map(set_by).collect()
}

/// What may be kept of `text`: the names of its variables, and a marker for all else.
pub fn mask_file(text: &str) -> String {
    let mut masked = String::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        // A rule looks for the marker that a model was shown, in case it is written back.
        let marker =
            format!("{}{KIND}]\n", if line.contains(MODEL_MARKER) { MODEL_MARKER } else { MARKER });
        match variable(line) {
            Some((name, _)) => masked.extend([name, "=", &marker]),
            None if masked.ends_with(&marker) => {}
            None => masked += &marker,
        }
    }
    masked
}
