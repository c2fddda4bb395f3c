//! The code that is linked into every submission. It uses only `std`, because
//! `build::harness` hands its text to `rustc`. The grader itself shares `abi`
//! and `wire` with it; the rest is compiled here only to be linted and tested.

pub mod abi;
#[cfg(test)]
#[allow(dead_code, reason = "called from generated code")]
pub mod call;
#[cfg(test)]
pub mod codec;
#[cfg(test)]
#[allow(dead_code, reason = "called from generated code")]
mod memory;
#[cfg(test)]
mod panics;
#[cfg(any(test, feature = "staff"))]
#[allow(dead_code, reason = "called from generators")]
pub mod random;
#[cfg(test)]
#[allow(dead_code, reason = "called through the linker")]
mod system;
pub mod wire;

pub struct Module {
    pub name: &'static str,
    pub text: &'static str,
}

pub const MODULES: [Module; 7] = [
    Module { name: "abi", text: include_str!("abi.rs") },
    Module { name: "call", text: include_str!("call.rs") },
    Module { name: "codec", text: include_str!("codec.rs") },
    Module { name: "memory", text: include_str!("memory.rs") },
    Module { name: "panics", text: include_str!("panics.rs") },
    Module { name: "system", text: include_str!("system.rs") },
    Module { name: "wire", text: include_str!("wire.rs") },
];

/// Only for the library of checkers and generators.
pub const RANDOM: &str = include_str!("random.rs");
