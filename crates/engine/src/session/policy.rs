//! Which policy a session is under.

use super::SESSION;
use crate::record::Note;
use crate::store::{Collection, State};

/// The scope of each policy's text, by its hash.
pub const POLICIES: &str = "policies";
const POLICY_TEXTS: Collection<serde_json::Value> = Collection::named(POLICIES);
const POLICY_DIGESTS: Collection<String> = Collection::named("policy digests");

impl State {
    /// A folder of the project whose policy the session keeps, wherever it works later.
    pub fn policy_home(&self) -> Option<&str> {
        self.get(SESSION).policy_home.as_deref()
    }

    /// Ties the session to the policy of the project at `folder`.
    pub fn set_policy_home(&mut self, folder: String) {
        self.edit(SESSION).policy_home = Some(folder);
    }

    /// Notes that the policy with this `hash` is in force, if that is news. `describe` gives its text and that text's digest.
    pub fn meet_policy(
        &mut self,
        hash: &str,
        describe: impl FnOnce() -> (String, String),
    ) -> Option<Note> {
        if self.get(SESSION).policy.as_deref() == Some(hash) {
            return None;
        }
        let digest = POLICY_DIGESTS.get(self, hash).unwrap_or_else(|| {
            let (text, digest) = describe();
            POLICY_TEXTS.set_encoded(self, hash, text);
            POLICY_DIGESTS.set(self, hash, &digest);
            digest
        });
        Some(Note::Policy { digest, replaces: self.edit(SESSION).policy.replace(hash.to_owned()) })
    }
}
