//! Makes calls in a compiled library, in a confined worker process and under limits.
//!
//! A [`Runner`] takes a [`RunRequest`] and returns a [`Run`]. It knows neither how the library was
//! compiled nor what the calls should return. [`test_program`] does the same for a `#[test]`, and
//! [`program`] for one run of a program.

#[cfg(target_os = "linux")]
mod fork_servers;
mod limits;
mod output;
mod panic;
#[cfg(not(only_calls))]
pub mod program;
mod request;
mod result;
mod runner;
mod supervisor;
#[cfg(not(only_calls))]
pub mod test_program;
mod threads;
mod workers;
mod written;

pub use output::{HEAVY_OUTPUT_BYTES, Printed, cut};
pub use panic::Panic;
pub use request::{EncodedCall, RunRequest, SEED};
pub use result::{Run, Stop};
pub use runner::Runner;
