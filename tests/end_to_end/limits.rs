//! No amount of unrelated history loosens a verdict.
