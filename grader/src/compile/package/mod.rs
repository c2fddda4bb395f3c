//! Compiles a submission that is part of a cargo package.
//!
//! Cargo knows editions, features and build scripts, so it builds the staff's package once. It
//! compiles the dependencies, while the calls for the package's own crates are only recorded, as a
//! [`Plan`]. A [`Build`] repeats those calls for one submission, confined, and repairs each crate.

mod build;
mod built;
mod cargo;
mod causes;
mod forbidden;
mod lint;
mod macros;
mod plan;
mod prebuilt;
mod quotation;
mod rounds;
mod sources;
mod unit_folder;
mod warm_folders;

pub use build::{Build, BuildRequest, Incremental};
#[cfg(feature = "staff")]
pub use built::Finding;
pub use built::{Built, CompileError};
pub use cargo::Goal;
#[cfg(feature = "staff")]
pub use cargo::{lock_file, vendor};
pub use causes::Removal;
pub use lint::Linter;
pub use plan::{Unit, UnitKind};
pub use prebuilt::Prebuilt;
pub use sources::{Author, Source, Sources};
pub use warm_folders::WarmFolders;
