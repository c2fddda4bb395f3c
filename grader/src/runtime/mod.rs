//! Holds the code that is linked into every submission. It uses only `std`, because
//! the grader hands its text to `rustc`. The grader itself also uses a few of the modules. The rest
//! are compiled here only to be linted and tested.

pub mod abi;
#[cfg(test)]
#[allow(dead_code, reason = "called from generated code")]
pub mod call;
#[cfg(test)]
pub mod codec;
pub mod frame;
#[cfg(test)]
#[allow(dead_code, reason = "called from generated code")]
mod memory;
pub mod panic_text;
#[cfg(test)]
mod panics;
#[cfg(any(test, feature = "staff"))]
#[allow(dead_code, reason = "called from generators")]
pub mod random;
#[cfg(test)]
#[allow(dead_code, reason = "called through the linker")]
mod system;
#[cfg(test)]
#[allow(dead_code, reason = "called from a test program")]
mod test_process;
#[cfg(test)]
mod usage;
pub mod wire;

/// Returns the source text of the crate that a library of calls links.
pub fn source() -> String {
    let modules = [
        ("abi", include_str!("abi.rs")),
        ("call", include_str!("call.rs")),
        ("codec", include_str!("codec.rs")),
        ("memory", include_str!("memory.rs")),
        ("panic_text", include_str!("panic_text.rs")),
        ("panics", include_str!("panics.rs")),
        ("system", include_str!("system.rs")),
        ("wire", include_str!("wire.rs")),
    ];
    inline(&modules) + "#[global_allocator] static ALLOCATOR: memory::Counting = memory::Counting;"
}

/// Returns the source text of the crate that a package's test programs link.
pub fn libtest_source() -> String {
    let modules = [
        ("frame", include_str!("frame.rs")),
        ("panic_text", include_str!("panic_text.rs")),
        ("test_process", include_str!("test_process.rs")),
        ("usage", include_str!("usage.rs")),
    ];
    // The modules are private, so that a submission can't call them.
    include_str!("libtest.rs").to_owned() + &inline(&modules).replace("pub mod ", "mod ")
}

fn inline(modules: &[(&str, &str)]) -> String {
    modules.iter().map(|(name, text)| format!("pub mod {name} {{\n{text}}}\n")).collect()
}

/// The source text of `random`, which goes only into the library of checkers and generators.
pub const RANDOM: &str = include_str!("random.rs");
