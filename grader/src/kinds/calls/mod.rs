//! Tests that call a function and compare what it returns: the `*.toml` files of an assignment.
//!
//! `codegen` writes the code that calls the student's functions, and a `Scaffold` puts it in a
//! build folder. A `Builder` compiles a submission there, and `faults` says which functions can't
//! be tested. A `CompiledSubmission` makes the calls, `judge` compares their results, and `explain`
//! puts failures into words.

mod batches;
mod build;
mod builder;
mod call_graph;
mod checker;
pub mod codegen;
pub mod control;
mod counterexamples;
mod driver;
mod executor;
pub mod explain;
mod faults;
pub mod follow_through;
#[cfg(feature = "staff")]
pub(super) mod generate;
mod harness;
mod judge;
mod mentions;
#[cfg(feature = "staff")]
pub mod oracle;
pub mod results;
pub mod rust_test;
mod scaffold;
mod session;
mod state;
#[cfg(feature = "staff")]
mod stored;
mod test_library;
mod tester;
mod variants;
mod wrappers;

pub use builder::Builder;
pub use executor::{CompiledSubmission, TestRun};
pub use judge::Reason;
#[cfg(feature = "staff")]
pub use scaffold::Scaffold;
pub use session::Calls;
pub use test_library::TestLibrary;
