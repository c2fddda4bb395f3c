//! Declares modules in the `lib.rs` of the template's or the reference's crate, by only appending.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::error::Result;
use crate::os::files;

pub const REFERENCE: &str = "reference";
pub const TEMPLATE: &str = "student-template";
pub const ALLOW_UNUSED: &str =
    "#[allow(unused_variables, reason = \"a `todo!()` body uses no parameter\")]\n";

pub struct CrateRoot {
    path: PathBuf,
    text: Vec<u8>,
}

impl CrateRoot {
    /// Reads the crate's `lib.rs`, or starts a new file with `heading` if there is none.
    pub fn open(crate_folder: &Path, heading: &str) -> Self {
        let path = crate_folder.join("src/lib.rs");
        Self { text: fs::read(&path).unwrap_or_else(|_| heading.into()), path }
    }

    pub fn declare(&mut self, module: &str, attributes: &str) {
        let module = identifier(module);
        if !String::from_utf8_lossy(&self.text).contains(&format!("mod {module};")) {
            self.text.extend(format!("\n{attributes}pub mod {module};\n").bytes());
        }
    }

    pub fn save(&self) -> Result<()> {
        files::put(&self.path, &self.text)
    }
}

/// A module may have the name of a keyword.
pub fn identifier(name: &str) -> String {
    syn::parse_str::<syn::Ident>(name).map_or_else(|_| format!("r#{name}"), |_| name.into())
}
