//! One row in memory: decoded on first use, and encoded again only if it changed.

use std::any::Any;
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a row can hold.
pub(crate) trait Stored: Value + Clone + Default + DeserializeOwned {}

impl<T: Value + Clone + Default + DeserializeOwned> Stored for T {}

/// The same, with its type erased.
pub(crate) trait Value: Any + Debug + Send + Sync {
    fn encode(&self) -> Option<String>;
}

impl<T: Any + Debug + Send + Sync + Serialize> Value for T {
    fn encode(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Slot {
    stored: Option<String>,
    decoded: OnceLock<Decoded>,
    is_changed: bool,
}

#[derive(Debug, Clone)]
struct Decoded {
    /// Copies of a state share it until one of them edits it.
    value: Arc<dyn Value>,
    /// The stored text was unreadable, so the value is the default.
    is_damaged: bool,
}

#[expect(clippy::expect_used, reason = "a row has one key, and so one type")]
impl Slot {
    pub(super) fn of(stored: String) -> Self {
        Self { stored: Some(stored), ..Self::default() }
    }

    pub(super) fn get<T: Stored>(&self) -> &T {
        let decode = || match self.stored.as_deref().map(serde_json::from_str::<T>) {
            Some(Ok(value)) => Decoded { value: Arc::new(value), is_damaged: false },
            other => Decoded { value: Arc::new(T::default()), is_damaged: other.is_some() },
        };
        let value: &dyn Any = &*self.decoded.get_or_init(decode).value;
        value.downcast_ref().expect("the row's type")
    }

    pub(super) fn edit<T: Stored>(&mut self) -> &mut T {
        self.is_changed = true;
        let is_shared = self.decoded.get().is_some_and(|known| Arc::strong_count(&known.value) > 1);
        let current = self.get::<T>();
        let copy = is_shared.then(|| current.clone());
        let value = &mut self.decoded.get_mut().expect("`get` has decoded it").value;
        if let Some(copy) = copy {
            *value = Arc::new(copy);
        }
        let value: &mut dyn Any = Arc::get_mut(value).expect("the only owner");
        value.downcast_mut().expect("the row's type")
    }

    /// The row's new text, if it differs from the stored one.
    pub(super) fn take_change(&mut self) -> Option<String> {
        if !std::mem::take(&mut self.is_changed) {
            return None;
        }
        let encoded = self.decoded.get()?.value.encode();
        if encoded.is_none() || encoded == self.stored {
            return None;
        }
        self.stored.clone_from(&encoded);
        encoded
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.decoded.get().is_some_and(|decoded| decoded.is_damaged)
    }
}
