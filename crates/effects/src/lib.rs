//! Works out what a tool call does, so that rules judge effects and not spellings.
//!
//! Start from [`Analyzer::effects`]. An `Edit` call, a patch, `sed -i`, `echo > f` and a Python
//! one-liner all come out as one `write`.
//!
//! What tools and programs do, and what the names of files and tasks mean, is data (the [`Catalog`]). This crate
//! holds only the grammar: shell syntax, options and patches. It runs nothing, and asks about the disk only
//! through [`Facts`].

mod address;
mod catalog;
mod edit;
mod inline;
mod listing;
mod patch;
mod shell;
mod task_names;
mod tool;
mod workspace;

pub use catalog::{BUILT_IN_PROGRAMS, BUILT_IN_TOOLS, Catalog, Language, Operands, Program, Tool};
pub use shell::{MAX_COMMAND_BYTES, MAX_NESTING};
pub use task_names::TaskNames;
pub use tool::{InputError, SHELL_TOOL, apply_edits};
pub use workspace::{Facts, NoFacts, Workspace, Worktree};

/// Everything that analysis needs to know about a call's surroundings.
#[derive(Clone, Copy)]
pub struct Analyzer<'a> {
    /// What known tools and programs do.
    pub catalog: &'a Catalog,
    /// Where the agent works.
    pub workspace: &'a Workspace,
    /// What is on the disk.
    pub facts: &'a dyn Facts,
}
