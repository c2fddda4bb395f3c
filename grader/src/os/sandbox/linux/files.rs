//! Uses Landlock to restrict which files a process may open.

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};

use super::{Archive, ChildResult, Network, Role};

/// The newest version that these rules were tried with. An older kernel enforces what it knows.
const LANDLOCK_ABI: ABI = ABI::V6;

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
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::Refer).is_ok()
}

/// Whether Landlock can keep a process's signals from reaching any process outside its sandbox.
pub fn limits_signals() -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
}

pub fn restrict(role: &Role) -> ChildResult {
    if matches!(role, Role::Compiler { archive: Archive::OfTrustedCode, .. }) && !allows_renames() {
        return Ok(());
    }
    let (mut ruleset, has_network) = (Ruleset::default(), role.network() != Network::None);
    if !has_network {
        ruleset = ruleset.handle_access(AccessNet::from_all(LANDLOCK_ABI))?;
    }
    let ruleset = ruleset
        .handle_access(AccessFs::from_all(LANDLOCK_ABI))?
        .scope(Scope::from_all(LANDLOCK_ABI))?
        .create()?
        .add_rules(path_beneath_rules(
            HOST_NAMES.iter().filter(|_| has_network),
            AccessFs::ReadFile,
        ))?;
    let read = AccessFs::from_read(LANDLOCK_ABI);
    let read_and_write = AccessFs::ReadFile | AccessFs::WriteFile;
    let all_but_execute = AccessFs::from_all(LANDLOCK_ABI) & !AccessFs::Execute;
    let ruleset = match role {
        Role::Worker { library, .. } => ruleset
            .add_rules(path_beneath_rules(LIBRARIES, AccessFs::ReadFile))?
            .add_rules(path_beneath_rules([library], AccessFs::ReadFile))?,
        Role::Compiler { readable, folder, .. } => ruleset
            .add_rules(path_beneath_rules(LIBRARIES.iter().chain(&PROGRAMS), read))?
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules(["/dev/null"], read_and_write))?
            .add_rules(path_beneath_rules([folder], all_but_execute))?,
        Role::Test { programs, folder, .. } => ruleset
            .add_rules(path_beneath_rules(LIBRARIES, AccessFs::ReadFile | AccessFs::Execute))?
            .add_rules(path_beneath_rules(SYSTEM_DATA, AccessFs::ReadFile))?
            .add_rules(path_beneath_rules([programs], read))?
            .add_rules(path_beneath_rules(["/dev/null"], read_and_write))?
            .add_rules(path_beneath_rules([folder], all_but_execute))?,
    };
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("this kernel doesn't offer it".into()),
        _ => Ok(()),
    }
}
