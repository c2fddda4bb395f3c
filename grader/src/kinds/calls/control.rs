//! Makes control builds, which have no student's code. If one fails, the student isn't to blame.

use super::codegen::glue;
use super::codegen::shim::Wrapper;
use super::scaffold::Scaffold;
use super::{driver, harness};
use crate::compile::diagnostic::Diagnostic;
use crate::compile::{BuildDir, Target, names};
use crate::model::error::{Error, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::os::files;
use crate::os::toolchain::INSTALL_LINKER;

/// Compiles an empty submission, and returns the folder that has its library.
pub(super) fn build(scaffold: &Scaffold) -> Result<BuildDir> {
    let (assignment, dir) = (scaffold.assignment, scaffold.dir()?);
    dir.write(names::SUBMISSION, "")?;
    dir.write(names::ROOT, scaffold.shim.text(|_| Wrapper::Idle))?;
    if let Some(driver) = &assignment.calls.driver {
        scaffold.write_module(&dir, driver, &driver::types_only(assignment, driver))?;
    }
    let result = scaffold.compiler().compile(&dir, Target::PLAIN)?;
    if result.is_compiled() {
        return Ok(dir);
    }
    let errors = result.errors();
    blame_assignment(scaffold, errors)?;
    let lacks_linker = errors
        .iter()
        .any(|error| error.message.starts_with("linker") && error.message.ends_with("not found"));
    let advice = if lacks_linker { INSTALL_LINKER } else { "" };
    let why = format!("the compiler can't build even an empty submission: {result}\n{advice}");
    Err(Error::Machine(why.trim_end().into()))
}

/// Fails if the assignment's signatures or driver don't compile, so that no student is blamed.
pub fn check_assignment(scaffold: &Scaffold) -> Result<()> {
    if scaffold.is_sound.get().is_none() {
        check_types_and_driver(scaffold)?;
        scaffold.is_sound.get_or_init(|| ());
    }
    Ok(())
}

/// Checks what compiling the harness doesn't prove: that the signatures with the assignment's own
/// types are valid, and that the driver compiles with the reference.
fn check_types_and_driver(scaffold: &Scaffold) -> Result<()> {
    let (assignment, calls) = (scaffold.assignment, &scaffold.assignment.calls);
    if calls.driver.is_none()
        && calls.functions.iter().all(harness::stands_alone)
        && !calls.instances().keys().any(|instance| glue::has_given_types(assignment, instance))
    {
        return Ok(());
    }
    build(scaffold)?;
    let reference = assignment.exercise.reference.as_ref();
    let Some(reference) = reference.filter(|path| calls.driver.is_some() && path.exists()) else {
        return Ok(());
    };
    let dir = scaffold.dir()?;
    dir.write(names::SUBMISSION, files::read_text(reference, MAX_FILE_BYTES)?)?;
    let wrapper = |function: usize| {
        if calls.functions[function].is_driven { Wrapper::Calling } else { Wrapper::Absent }
    };
    dir.write(names::ROOT, scaffold.shim.text(wrapper))?;
    blame_assignment(scaffold, scaffold.compiler().compile(&dir, Target::Check)?.errors())
}

/// Fails if any of `errors` is in the assignment's own code.
fn blame_assignment(scaffold: &Scaffold, errors: &[Diagnostic]) -> Result<()> {
    let assignment = scaffold.assignment;
    for module in assignment.calls.modules() {
        let file = names::support_file(module);
        if let Some(error) = errors.iter().find(|error| error.place_in(&file).is_some()) {
            let is_driver = assignment.calls.driver.iter().any(|driver| driver.name == module.name);
            let what = if is_driver { "driver" } else { "support module" };
            // The parts about the submission are left out, since here they may quote the reference.
            let message =
                error.without(names::SUBMISSION).replace(&file, &module.path.to_string_lossy());
            return Err(Error::Unusable(format!(
                "the assignment's {what} doesn't compile\n{}",
                message.trim_end()
            )));
        }
    }
    let Some((error, place)) =
        errors.iter().find_map(|error| Some((error, error.place_in(names::ROOT)?)))
    else {
        return Ok(());
    };
    let message = format!("this doesn't compile: {}", error.message);
    Err(match scaffold.shim.function_at(place.line) {
        Some(function) => assignment.calls.functions[function].origin.mistake(message),
        None => Error::Unusable(format!(
            "a test of {} calls a function with types that it doesn't take: {}",
            assignment.name, error.message
        )),
    })
}
