//! What each subject does with an event.

pub(crate) mod journal;

mod methodology_gate;

mod tool_guard;

pub use methodology_gate::MethodologyGate;
pub(crate) use methodology_gate::guide;

pub use tool_guard::ToolGuard;

use crate::{Hook, Turn};
