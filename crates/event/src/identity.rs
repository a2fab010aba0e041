//! Who an agent is, who it works for, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An OpenID Connect token that has yet to be verified. It is never stored or shown.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct IdToken(pub String);

impl fmt::Debug for IdToken {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("IdToken(..)")
    }
}

/// Someone whose token has been verified.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// Who vouches for them.
    pub issuer: String,
    /// Their id there.
    pub subject: String,
    /// Their verified address, or else their user name or that id.
    pub name: String,
}

/// An agent across its sessions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// Its reference: `slug` or `tenant/slug`.
    pub agent_ref: String,
    /// The ULID that the ledger gave to that reference when it first met it.
    pub id: String,
    /// The person that it works for in this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<Person>,
}

/// The reference in its normal form, which is lower case.
pub fn agent_ref(written: &str) -> Result<String, &'static str> {
    let lower = written.trim().to_ascii_lowercase();
    let is_slug = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let is_valid = lower.len() <= 128 && lower.splitn(2, '/').all(is_slug);
    is_valid
        .then_some(lower)
        .ok_or("expected `name` or `tenant/name`, in letters, digits, dots and hyphens")
}

/// Where an agent works that is on another machine, whose disk cannot be asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Machine {
    /// The top folder of its project.
    pub root: String,
    /// That of its repository's main checkout. Without it, a session that has a project keeps that one.
    pub repository: Option<String>,
    /// Its user's home folder.
    pub home: Option<String>,
    /// Its folder for temporary files.
    pub temp: Option<String>,
}
