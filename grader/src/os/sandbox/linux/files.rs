//! Uses Landlock to restrict which files a process may open.

use super::landlock::{ALL, EXECUTE, READ_FILE, READ_FOLDER, Ruleset, Version, WRITE_FILE};
use super::{Archive, ChildResult, Network, Role};

/// These lists don't allow all of `/usr`, because containers often keep their work in `/usr/src`.
const LIBRARIES: [&str; 6] =
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store"];
const PROGRAMS: [&str; 3] = ["/bin", "/usr/bin", "/usr/libexec"];
/// Crates for random numbers and for dates read these.
const SYSTEM_DATA: [&str; 5] =
    ["/dev/zero", "/dev/random", "/dev/urandom", "/etc/localtime", "/usr/share/zoneinfo"];
/// The C library reads these to find `localhost`.
const HOST_NAMES: [&str; 4] =
    ["/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf"];

/// Whether Landlock can allow a rename from one folder to another, which its first version can't.
pub fn allows_renames() -> bool {
    Version::of_kernel().is_some_and(Version::allows_renames)
}

/// Whether Landlock can keep a process's signals from reaching any process outside its sandbox.
pub fn limits_signals() -> bool {
    Version::of_kernel().is_some_and(Version::limits_signals)
}

pub fn restrict(role: &Role) -> ChildResult {
    if matches!(role, Role::Compiler { archive: Archive::OfTrustedCode, .. }) && !allows_renames() {
        return Ok(());
    }
    let version = Version::of_kernel().ok_or("this kernel doesn't offer it")?;
    let has_network = role.network() != Network::None;
    let ruleset = Ruleset::new(version, has_network)?;
    if has_network {
        ruleset.allow(HOST_NAMES, READ_FILE)?;
    }
    let read_and_run = READ_FILE | READ_FOLDER | EXECUTE;
    match role {
        Role::Worker { library, .. } => {
            ruleset.allow(LIBRARIES, READ_FILE)?;
            ruleset.allow([library], READ_FILE)?;
        }
        Role::Compiler { readable, folder, .. } => {
            ruleset.allow(LIBRARIES, read_and_run)?;
            ruleset.allow(PROGRAMS, read_and_run)?;
            ruleset.allow(readable, read_and_run)?;
            ruleset.allow(["/dev/null"], READ_FILE | WRITE_FILE)?;
            ruleset.allow([folder], ALL & !EXECUTE)?;
        }
        Role::Test { programs, folder, .. } => {
            ruleset.allow(LIBRARIES, READ_FILE | EXECUTE)?;
            ruleset.allow(SYSTEM_DATA, READ_FILE)?;
            ruleset.allow([programs], read_and_run)?;
            ruleset.allow(["/dev/null"], READ_FILE | WRITE_FILE)?;
            ruleset.allow([folder], ALL & !EXECUTE)?;
        }
    }
    Ok(ruleset.enforce()?)
}
