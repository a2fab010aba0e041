//! Building blocks of Snaffle's data files: policy, program tables and error patterns.
//!
//! Start from [`SourceFile`], which reads YAML and turns any mistake into a [`Problem`] with a line.
//! [`additive_table!`] defines a built-in table that settings can add to.
//!
//! Each data type has two encodings: the YAML that people write, and a binary form that a cold hook
//! process loads in microseconds. [`List`], [`TextSet`] and [`Regex`] serve both, so one type describes a
//! file and its compiled form. [`Packed`] puts off decoding until a value is needed.

mod additive;
mod list;
mod locate;
mod packed;
mod regex;
mod source;
mod text_set;

pub use additive::Additive;
pub use list::{List, MapOr};
pub use locate::Step;
pub use packed::{Packed, pack, same, unpack};
pub use regex::Regex;
pub use source::{Problem, SourceFile, built_in, did_you_mean};
pub use text_set::TextSet;
