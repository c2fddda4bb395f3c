//! Deals with the machine: its files and processes, the sandbox, the cache and the toolchain.

pub mod cache;
pub mod child;
pub mod files;
pub mod interrupt;
pub mod jobs;
pub mod machine;
pub mod message;
pub mod paths;
pub mod process;
pub mod progress;
pub mod sandbox;
mod sandbox_check;
pub mod scratch;
pub mod shortcuts;
pub mod toolchain;

/// The result of a step in a child process, which sends its errors to the grader as text.
type ChildResult<T = ()> = Result<T, Box<dyn std::error::Error>>;
