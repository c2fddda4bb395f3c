//! Makes calls in a compiled library, in a confined worker process and under limits.
//!
//! A [`Runner`] takes a [`RunRequest`] and returns a [`Run`]. It knows neither how the library was
//! compiled nor what the calls should return. [`test_program`] does the same for a `#[test]`.

mod output;
mod request;
mod result;
mod runner;
mod supervisor;
pub mod test_program;
mod threads;
mod workers;

pub use output::Printed;
pub use request::{EncodedCall, RunRequest, SEED};
pub use result::{Run, Stop};
pub use runner::Runner;
