//! Turns source files into a library, and says what in them doesn't compile or breaks a rule.
//!
//! A [`Compiler`] runs `rustc` once, confined, in a [`BuildDir`]. A submission takes [`rounds`] of
//! that: [`repair`] takes out what doesn't compile, until the rest does. The compiler's [`ir`] then
//! shows which code depends on what was taken out, and its [`mir`] shows what breaks the [`rules`].
//!
//! [`package`] does the same for the crates of a cargo package.
//!
//! This module doesn't know how a test calls a submission. A kind of test supplies that code.

mod compiler;
pub mod diagnostic;
mod dir;
pub mod incremental;
pub mod ir;
pub mod items;
pub mod message;
mod mir;
pub mod names;
#[cfg(not(only_calls))]
pub mod package;
mod path;
pub mod probe;
pub mod repair;
mod result;
pub mod rounds;
pub mod rules;
pub mod target;
#[cfg(test)]
mod tests;
pub mod tool;

pub use compiler::Compiler;
pub use dir::BuildDir;
pub use result::CompileResult;
pub use target::Target;
