//! A session keeps its policy, and only a person loosens it.
