//! One stored piece of state: decoded on first use, and encoded again only if it changed.

use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Debug, Clone, Default)]
pub(crate) struct Part<T> {
    stored: Option<String>,
    /// The value, and whether the stored text was unreadable.
    decoded: OnceLock<(T, bool)>,
    changed: bool,
}

impl<T: DeserializeOwned + Default> Part<T> {
    pub(crate) fn get(&self) -> &T {
        let decode = || match self.stored.as_deref().map(serde_json::from_str) {
            Some(Ok(value)) => (value, false),
            unreadable => (T::default(), unreadable.is_some()),
        };
        &self.decoded.get_or_init(decode).0
    }

    #[expect(clippy::expect_used, reason = "`get` has just filled the cell")]
    pub(crate) fn edit(&mut self) -> &mut T {
        self.get();
        self.changed = true;
        &mut self.decoded.get_mut().expect("a decoded value").0
    }
}

/// A part, whatever its type.
pub(crate) trait Stored {
    fn load(&mut self, stored: String);
    fn take_change(&mut self) -> Option<String>;
    fn is_damaged(&self) -> bool;
}

impl<T: Serialize> Stored for Part<T> {
    fn load(&mut self, stored: String) {
        *self = Self { stored: Some(stored), decoded: OnceLock::new(), changed: false };
    }

    fn take_change(&mut self) -> Option<String> {
        let (value, _) = self.decoded.get().filter(|_| self.changed)?;
        self.changed = false;
        let encoded = serde_json::to_string(value)
            .ok()
            .filter(|encoded| Some(encoded) != self.stored.as_ref())?;
        self.stored = Some(encoded.clone());
        Some(encoded)
    }

    fn is_damaged(&self) -> bool {
        self.decoded.get().is_some_and(|(_, damaged)| *damaged)
    }
}
