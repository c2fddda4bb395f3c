//! The Rust source that is generated around a submission.

pub mod generics;
pub mod glue;
pub mod shim;
