//! Holds the public API that other programs, such as the game, may call.

mod caller;
mod failure;

pub use caller::{Caller, Returned};
pub use failure::Failure;
