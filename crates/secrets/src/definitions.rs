//! What counts as a secret, as it is written in YAML.

use serde::{Deserialize, Serialize};
use snaffle_data::{List, SourceFile};

use crate::Shape;

/// What counts as a secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Definitions {
    /// Secrets that are known by their form.
    pub shapes: List<Shape>,
    /// Words that make a name the label of a secret, such as `password`.
    pub labels: List<String>,
    /// Words that do so only if the value looks random, such as `key`.
    pub weak_labels: List<String>,
    /// Words after a label that show the value to be something else, as in `token_count`.
    pub about_secrets: List<String>,
    /// Words before a label that do so, as in `public_key`.
    pub not_secrets: List<String>,
    /// Values that stand for no secret, such as `null`.
    pub placeholders: List<String>,
    /// Globs of the files that hold credentials.
    pub files: List<String>,
    /// Globs of those among them that hold none.
    pub public_files: List<String>,
    /// Programs, with any subcommand, whose output may be a secret with no label.
    pub programs: List<String>,
}

impl Definitions {
    /// Those that apply with no settings.
    #[expect(clippy::expect_used, reason = "the file is part of this crate, and its tests read it")]
    pub fn built_in() -> Self {
        let file = SourceFile::new("secrets.yaml", include_str!("../data/secrets.yaml"));
        file.parse().expect("the built-in secrets parse").unwrap_or_default()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        snaffle_data::pack(self) == snaffle_data::pack(&Self::default())
    }

    /// Adds `more` to these.
    pub fn extend(&mut self, more: Self) {
        self.shapes.0.extend(more.shapes.0);
        self.labels.0.extend(more.labels.0);
        self.weak_labels.0.extend(more.weak_labels.0);
        self.about_secrets.0.extend(more.about_secrets.0);
        self.not_secrets.0.extend(more.not_secrets.0);
        self.placeholders.0.extend(more.placeholders.0);
        self.programs.0.extend(more.programs.0);
        self.files.0.extend(more.files.0);
        self.public_files.0.extend(more.public_files.0);
    }
}
