//! What the compiler can be asked to make, and the flags for each.

use super::names;

/// The name of a library's crate, and so the stem of the files that the compiler writes for it.
/// Any name would do, but `type_name` shows it, so an expected value may depend on it.
pub const CRATE: &str = "quick";
pub const MIR: &str = "quick.mir";
pub const IR: &str = "quick.ll";
/// The list of the source files that the compiler read.
pub const INPUTS: &str = "quick.d";
pub const INCREMENTAL_FOLDER: &str = "incremental";
/// This flag makes the compiler check a `cdylib` and write nothing. Even an empty output file would
/// be renamed across folders, which Landlock's first version refuses.
pub const NO_OUTPUT: &str = "--emit=metadata=-";
/// Some versions of macOS refuse to load a stripped library (rust-lang/rust#157750).
pub const STRIP: &str = if cfg!(target_os = "macos") { "-Cstrip=none" } else { "-Cstrip=symbols" };
pub const LINES: &str = "-Cdebuginfo=line-tables-only";
/// A lint never fails a build. The forced warnings tell repair what it needs to know.
pub const REPAIR_LINTS: &str = "--cap-lints=allow --force-warn=unsafe_code --force-warn=deprecated --force-warn=non_snake_case";
pub const MIR_FLAGS: &str = "--emit=mir,dep-info -Zallow-features= -Ztrim-diagnostic-paths=no -Zmir-include-spans=yes -Zmir-opt-level=0 -Zfewer-names=yes -Zdump-mir-exclude-alloc-bytes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// An rlib of the grader's or the staff's own code, from the file `NAME.rs`.
    Archive {
        name: &'static str,
        is_optimised: bool,
    },
    /// The compiler reports errors and writes nothing.
    Check,
    /// An unoptimised library, with its LLVM IR.
    Unoptimised(Extras),
    Optimised,
    /// An unoptimised library with the line tables that a backtrace needs, at ten times the size.
    Traced,
}

/// What an unoptimised build does besides making the library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extras {
    pub has_mir: bool,
    /// Whether the IR has line tables, which take a fifth of the compiler's time.
    pub has_lines: bool,
    /// Whether the crate is compiled in many parts, so that only changed parts are recompiled.
    pub is_incremental: bool,
    /// Whether a lint that is set to `deny` stops the build, as it would under cargo.
    pub heeds_lints: bool,
}

impl Extras {
    pub const NONE: Self =
        Self { has_mir: false, has_lines: false, is_incremental: false, heeds_lints: false };
}

impl Target {
    /// An unoptimised build with no extra output.
    pub const PLAIN: Self = Self::Unoptimised(Extras::NONE);

    pub fn root(self) -> String {
        match self {
            Self::Archive { name, .. } => format!("{name}.rs"),
            _ => names::ROOT.into(),
        }
    }

    pub fn library(self) -> String {
        let suffix = match self {
            Self::Archive { name, .. } => return format!("lib{name}.rlib"),
            Self::Optimised => "_optimised",
            Self::Traced => "_traced",
            Self::Check | Self::Unoptimised(_) => "",
        };
        libloading::library_filename(format!("{CRATE}{suffix}")).to_string_lossy().into_owned()
    }

    pub fn extras(self) -> Extras {
        if let Self::Unoptimised(extras) = self { extras } else { Extras::NONE }
    }

    pub fn flags(self) -> Vec<String> {
        // The runtime wraps these two functions, to seed hash maps and to notice a refused thread.
        const WRAPS: &str = "-Clink-arg=-Wl,--wrap=getrandom,--wrap=pthread_create";
        const COMMON: &str = "--error-format=json -Coverflow-checks=on -Cdebug-assertions=on";

        let (extras, library) =
            (self.extras(), format!("--crate-type=cdylib --crate-name={CRATE} -L."));
        let only_if = |is_wanted: bool, flags: &'static str| if is_wanted { flags } else { "" };
        let own = match self {
            Self::Archive { is_optimised, .. } => {
                let optimise = only_if(is_optimised, "-Copt-level=2");
                format!("--crate-type=rlib -Cembed-bitcode=no -L. {optimise}")
            }
            Self::Check => format!("{library} {NO_OUTPUT}"),
            // LLVM runs no passes, so that not even `#[inline(always)]` hides a call from the IR.
            Self::Unoptimised(_) => {
                format!("{library} {STRIP} -Cno-prepopulate-passes --emit=llvm-ir,link")
            }
            Self::Optimised => {
                format!("{library} -Copt-level=2 {STRIP} -Cextra-filename=_optimised")
            }
            Self::Traced => format!("{library} {LINES} -Cextra-filename=_traced"),
        };
        let parts = if extras.is_incremental {
            format!("-Ccodegen-units=16 -Cincremental={INCREMENTAL_FOLDER}")
        } else {
            "-Ccodegen-units=1".into()
        };
        // A forced warning is given whatever the source's own attributes say.
        let lints = match self {
            _ if extras.heeds_lints => "--force-warn=unsafe_code",
            Self::Unoptimised(_) => REPAIR_LINTS,
            Self::Check => "--force-warn=deprecated",
            _ => "--cap-lints=allow",
        };
        let (lines, mir) = (only_if(extras.has_lines, LINES), only_if(extras.has_mir, MIR_FLAGS));
        let wraps = only_if(cfg!(target_os = "linux"), WRAPS);
        let all = [&self.root(), &own, lines, mir, &parts, lints, wraps, COMMON];
        all.into_iter().flat_map(str::split_whitespace).map(String::from).collect()
    }
}
