//! Holds the code that is linked into every submission. It uses only `std`, because
//! `kinds::calls::harness` hands its text to `rustc`. The grader itself also uses `abi`, `wire` and
//! `random`; the rest is compiled here only to be linted and tested.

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

/// Returns the source text of this module as a crate of its own.
pub fn source() -> String {
    let modules = [
        ("abi", include_str!("abi.rs")),
        ("call", include_str!("call.rs")),
        ("codec", include_str!("codec.rs")),
        ("memory", include_str!("memory.rs")),
        ("panics", include_str!("panics.rs")),
        ("system", include_str!("system.rs")),
        ("wire", include_str!("wire.rs")),
    ];
    let modules = modules.map(|(name, text)| format!("pub mod {name} {{\n{text}}}\n"));
    modules.concat() + "#[global_allocator] static ALLOCATOR: memory::Counting = memory::Counting;"
}

/// The source text of `random`, which goes only into the library of checkers and generators.
pub const RANDOM: &str = include_str!("random.rs");
