//! Tests that call a function.

pub mod checker;
pub mod explain;
#[cfg(feature = "staff")]
pub mod generate;
pub mod judge;
#[cfg(feature = "staff")]
pub mod oracle;
pub mod results;
