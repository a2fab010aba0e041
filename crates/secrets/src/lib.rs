//! Finds credentials in text, so that they are neither stored nor shown to a model.
//!
//! Start from [`Secrets`], which is compiled from [`SecretDefinitions`]. A secret is known by a [`SecretShape`], such
//! as a vendor's prefix; by a label near it, as in `password=...`; by looking random; or because the same
//! value was found in another text, which a [`Redactor`] keeps track of.
//!
//! A text is read once, against an index of keywords. So a clean text compiles no regex at all.
#![deny(clippy::indexing_slicing, clippy::string_slice)]

mod definitions;
mod file;
mod label;
mod redactor;
mod scan;
mod shape;
mod value;
mod words;

pub use definitions::SecretDefinitions;
pub use file::{mask_file, variables_in};
pub use label::words;
pub use redactor::Redactor;
pub use scan::Secrets;
pub use shape::SecretShape;

/// How eagerly to look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// Only what is surely a credential. Hiding anything else from a model would break its work.
    Certain,
    /// Also whatever is labelled as one, such as `password=...`. This is for a tool's records, whose ids look random.
    Labelled,
    /// Also a word that only a key or a password looks like. This is for what is stored.
    Likely,
    /// Also any word that could be a password. This is for the output of a command that is about secrets.
    Suspected,
}

/// How the text starts that a model sees in place of a secret. A rule keeps it from being written back to a file.
const MODEL_MARKER: &str = "[redacted by Snaffle: ";
/// How the text starts that is stored in place of a secret.
const MARKER: &str = "[redacted ";

/// `text` without the secrets that Snaffle knows with no policy.
pub fn redact(text: &str, scope: Sensitivity) -> std::borrow::Cow<'_, str> {
    Secrets::built_in().redact(text, scope)
}
