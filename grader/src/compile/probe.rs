//! Checks that the compiler gives a piece of code the same name in its IR and in its MIR. A rule is
//! broken in the MIR, and the IR tells who reaches that code, so otherwise a breach would go unseen.

use super::mir::Mir;
use super::target::{Extras, MIR, Target};
use super::{BuildDir, Compiler, ir, names};
use crate::assignment::{CompilerLimits, Edition};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::os::cache::GRADER_VERSION;
use crate::os::machine::Machine;
use crate::os::toolchain::CHANGE_RUST;

/// Each line has one kind of body, which the IR must have a site for.
const BODIES: &str = "\
#[unsafe(no_mangle)] pub fn entry() { poll(nested(0_u8)); poll(later()) }
fn poll(work: impl Future) { _ = std::pin::pin!(work).poll(&mut std::task::Context::from_waker(std::task::Waker::noop())) }
async fn later() {}
fn nested<T>(_: T) -> impl Future { let make =
    ||
    async {}; make() }";

pub fn check_names(machine: &Machine) -> Result<()> {
    let toolchain = &machine.toolchain;
    let key = Digest::of(&["names", GRADER_VERSION, &toolchain.version, &toolchain.host]);
    if machine.cache.get(&key).is_some() {
        return Ok(());
    }
    let dir = BuildDir::new(machine)?;
    let root = format!("#[path = {:?}] mod probe;\n{}", names::SUBMISSION, names::self_test());
    dir.write(names::ROOT, root)?;
    dir.write(names::SUBMISSION, BODIES)?;
    let target = Target::Unoptimised(Extras { has_mir: true, has_lines: true, ..Extras::NONE });
    let result =
        Compiler::new(machine, Edition::E2024, CompilerLimits::default()).compile(&dir, target)?;
    if !result.is_compiled() {
        return Err(Error::Machine(format!(
            "the compiler can't build the grader's own code: {result}"
        )));
    }
    let (mir, symbols) = (Mir::read(&dir.read(MIR)?)?, ir::symbols(&ir::read(&dir)?, |_| None));
    let sites = Vec::from_iter(symbols.iter().flat_map(|it| &it.site));
    let has_body = |site: &&ir::Site| {
        mir.bodies
            .iter()
            .any(|body| !body.is_wrapper && body.name() == site.name && body.line == site.line)
    };
    let has_site = |line| sites.iter().any(|site| site.line == line);
    if !sites.iter().all(has_body) || !(1..=BODIES.lines().count()).all(has_site) {
        return Err(Error::Machine(format!(
            "this compiler's names for closures differ between its outputs, so the rules can't be checked\n{CHANGE_RUST}"
        )));
    }
    machine.cache.put(&key, b"they meet");
    Ok(())
}
