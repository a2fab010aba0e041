//! The plugin's file, which is Snaffle's alone.

use crate::settings::{Result, command};
use crate::{HooksFile, Host, SettingsError};

const SOURCE: &str = include_str!("plugin.js");
const PLACEHOLDER: &str = "\"snaffle\"";

pub(super) struct Plugin;

fn program(text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.strip_prefix("const SNAFFLE = "))?;
    serde_json::from_str(literal.strip_suffix(';')?).ok()
}

impl HooksFile for Plugin {
    fn install(&self, _: &'static dyn Host, text: &str, path: &str) -> Result<String> {
        if !text.trim().is_empty() && program(text).is_none() {
            return Err(SettingsError(
                "it is not the plugin that Snaffle writes; move it aside".into(),
            ));
        }
        Ok(SOURCE.replacen(PLACEHOLDER, &serde_json::Value::from(path).to_string(), 1))
    }

    fn uninstall(&self, text: &str) -> Result<String> {
        Ok(if program(text).is_some() { "" } else { text }.to_owned())
    }

    fn installed(&self, host: &'static dyn Host, text: &str) -> Result<Vec<(String, String)>> {
        let Some(program) = program(text) else { return Ok(Vec::new()) };
        let hooked =
            host.hooked_events().filter(|(event, _)| text.contains(&format!("\"{event}\"")));
        hooked.map(|(event, _)| Ok((event.to_owned(), command(&program, host, event)?))).collect()
    }
}
