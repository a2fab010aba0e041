//! `is_code`, `is_test` and `is_generated` in scripts.
//!
//! Their answers depend on the policy, and one Rhai engine serves every policy. So they are not registered
//! with it, but added to each script as it is compiled.

use std::sync::Arc;

use rhai::{AST, FuncRegistration, Module};
use snaffle_event::{FileKind, FileKinds};
use snaffle_policy::Policy;

type Question = fn(&FileKinds, &str) -> bool;

/// Each takes one argument, a path.
pub(crate) const FUNCTIONS: [(&str, Question); 3] = [
    ("is_code", |kinds, file| kinds.of(file).is_code()),
    ("is_test", |kinds, file| kinds.of(file) == FileKind::Test),
    ("is_generated", |kinds, file| kinds.of(file.trim_end_matches('/')) == FileKind::Generated),
];

/// `script`, with the functions answering by `policy`.
pub(crate) fn add_to(mut script: AST, policy: &Arc<Policy>) -> AST {
    let mut module = Module::new();
    for (name, question) in FUNCTIONS {
        let policy = policy.clone();
        let function = move |file: &str| question(policy.file_kinds(), file);
        FuncRegistration::new(name).set_into_module(&mut module, function);
    }
    script.combine(AST::new_from_module(module));
    script
}
