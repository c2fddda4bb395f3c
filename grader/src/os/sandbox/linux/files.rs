//! Uses Landlock to restrict which files a process may open.

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};

use super::{ChildResult, Role};

/// The newest version that these rules were tried with. An older kernel enforces what it knows.
const LANDLOCK_ABI: ABI = ABI::V6;

/// These lists don't allow all of `/usr`, because containers often keep their work in `/usr/src`.
const LIBRARIES: [&str; 6] =
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store"];
const PROGRAMS: [&str; 3] = ["/bin", "/usr/bin", "/usr/libexec"];

/// Whether Landlock can allow a rename from one folder to another, which its first version can't.
fn allows_renames() -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::Refer).is_ok()
}

pub fn restrict(role: &Role) -> ChildResult {
    // The compiler makes an archive in a folder of its own, and then moves it out.
    if matches!(role, Role::Compiler { archives_trusted_code: true, .. }) && !allows_renames() {
        return Ok(());
    }
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(LANDLOCK_ABI))?
        .handle_access(AccessNet::from_all(LANDLOCK_ABI))?
        .scope(Scope::from_all(LANDLOCK_ABI))?
        .create()?;
    let read = AccessFs::from_read(LANDLOCK_ABI);
    let ruleset = match role {
        Role::Worker { library, .. } => ruleset
            .add_rules(path_beneath_rules(LIBRARIES, AccessFs::ReadFile))?
            .add_rules(path_beneath_rules([library], AccessFs::ReadFile))?,
        Role::Compiler { readable, folder, .. } => ruleset
            .add_rules(path_beneath_rules(LIBRARIES.iter().chain(&PROGRAMS), read))?
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules(["/dev/null"], AccessFs::ReadFile | AccessFs::WriteFile))?
            .add_rules(path_beneath_rules(
                [folder],
                AccessFs::from_all(LANDLOCK_ABI) & !AccessFs::Execute,
            ))?,
    };
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("this kernel doesn't offer it".into()),
        _ => Ok(()),
    }
}
