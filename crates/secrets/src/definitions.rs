//! What counts as a secret, as it is written in YAML.

use snaffle_data::{List, additive_table, built_in};

use crate::SecretShape;

additive_table! {
    /// What counts as a secret.
    pub struct SecretDefinitions {
        /// Secrets that are known by their form.
        pub shapes: List<SecretShape>,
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
}

impl SecretDefinitions {
    /// Those that apply with no settings.
    pub fn built_in() -> Self {
        built_in(include_str!("../data/secrets.yaml"))
    }
}
