//! The policy's rules: [`MethodologyGate`] wakes them, it and [`ToolGuard`] apply them, and a Rhai host runs their scripts.

mod check;
mod evaluate;
mod exceptions;
mod filter;
mod host;
mod methodology_gate;
mod miss;
mod situation;
mod tool_guard;
mod waking;

pub(crate) use check::check as check_script;
pub use evaluate::SCRIPT_FAILED;
pub(crate) use evaluate::trials;
pub use exceptions::is_excepted;
pub use methodology_gate::MethodologyGate;
pub use miss::{Miss, RuleTrial};
pub use tool_guard::ToolGuard;
