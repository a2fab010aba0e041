//! Messages with `{{ expression }}` holes.

use serde::{Deserialize, Serialize};

/// A message, split at its holes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Template(pub Vec<TemplatePart>);

/// A piece of a message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TemplatePart {
    /// Shown as it is.
    Text(String),
    /// Rhai, whose value is shown.
    Expression(String),
}

impl Template {
    pub(crate) fn parse(written: &str) -> Self {
        let mut parts = Vec::new();
        let mut rest = written.trim();
        while let Some((text, hole)) = rest.split_once("{{")
            && let Some((expression, after)) = hole.split_once("}}")
        {
            parts.push(TemplatePart::Text(text.to_owned()));
            parts.push(TemplatePart::Expression(expression.trim().to_owned()));
            rest = after;
        }
        parts.push(TemplatePart::Text(rest.to_owned()));
        Self(parts)
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            TemplatePart::Expression(source) => Some(source.as_str()),
            TemplatePart::Text(_) => None,
        })
    }
}

impl std::fmt::Display for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            TemplatePart::Text(text) => f.write_str(text),
            TemplatePart::Expression(source) => write!(f, "{{{{ {source} }}}}"),
        })
    }
}
