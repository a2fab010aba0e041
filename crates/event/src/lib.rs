//! The types that all of Snaffle's crates share.
//!
//! Start from [`Event`], which is what an agent sends. A tool call becomes [`Effect`]s, and a [`Verdict`] goes back.
//!
//! Paths are plain strings with `/` separators (see [`path`]), because a recorded session may come
//! from another machine and must be judged the same everywhere.

mod check;
pub mod code;
mod edit;
mod effect;
mod event;
mod file_kind;
pub mod glob;
mod identity;
mod json;
mod lookup;
pub mod path;
mod position;
mod rule_id;
mod shown;
pub mod text;
mod verdict;
mod wire;

pub use check::{Check, CheckKind};
pub use edit::{Edit, EditNature, EditShape};
pub use effect::{
    Alteration, CopiedFrom, Effect, EffectKind, Exit, Origin, Output, Place, Trait, Verbs,
    WriteMode,
};
pub use event::{Event, EventBody, HookPoint, tool_names};
pub use file_kind::{FileKind, FileKinds, PathPatterns};
pub use identity::{IdToken, Identity, Machine, Person, agent_ref};
pub use json::{EventError, MAX_EVENT_BYTES, one_or_many, parse_json};
pub use position::Position;
pub use rule_id::RuleId;
pub use shown::{is_structural, shown_text};
pub use verdict::{Decision, Finding, Recovery, Remedy, Verdict, WITHHELD};

#[doc(hidden)]
pub use schemars;

// Lets `named_enum!` name this crate in the same way here and elsewhere.
extern crate self as snaffle_event;

/// Whether a field can be left out when serialising, for `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Defines a unit enum whose variants have fixed names in files, scripts and messages.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
    }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, $crate::schemars::JsonSchema)]
        #[schemars(crate = "snaffle_event::schemars")]
        $(#[$meta])*
        $vis enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every value, in order.
            $vis const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name in files, scripts and messages.
            $vis const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
