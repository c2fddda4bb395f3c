//! Builds without a student's code. If one of these fails, the fault isn't the student's.

use super::compiler::{Goal, QUICK, Verdict, Workshop};
use super::diagnostic::Diagnostic;
use super::shim::{self, Wrapper};
use super::{Builder, driver, glue, harness};
use crate::model::error::{Error, Result};
use crate::model::submission::MOST_BYTES;
use crate::model::text;
use crate::os::toolchain::INSTALL_LINKER;

/// A library of an empty submission.
pub fn build<'a>(builder: &Builder<'a>) -> Result<Workshop<'a>> {
    let (assignment, workshop) = (builder.assignment, builder.workshop()?);
    workshop.write(shim::SUBMISSION, b"")?;
    workshop.write(shim::FILE, builder.shim.text(|_| Wrapper::Idle).as_bytes())?;
    if let Some(driver) = &assignment.driver {
        builder.give(&workshop, driver, &driver::types_only(assignment, driver))?;
    }
    let verdict = workshop.compile(QUICK)?;
    let errors = match &verdict {
        Verdict::Compiled { .. } => return Ok(workshop),
        Verdict::Errors(errors) => &errors[..],
        _ => &[],
    };
    blame_assignment(builder, errors)?;
    let lacks_linker = errors
        .iter()
        .any(|error| error.message.starts_with("linker") && error.message.ends_with("not found"));
    let advice = if lacks_linker { INSTALL_LINKER } else { "" };
    Err(Error::Machine(
        format!("the compiler can't build even an empty submission: {verdict}\n{advice}")
            .trim_end()
            .into(),
    ))
}

/// Shows what the harness couldn't: that signatures with the assignment's own types are
/// sound, and that the driver fits the reference, where there is one.
pub fn vouch(builder: &Builder) -> Result<()> {
    let assignment = builder.assignment;
    if assignment.driver.is_none()
        && assignment.functions.iter().all(harness::stands_alone)
        && !assignment
            .instances()
            .keys()
            .any(|instance| glue::has_given_types(assignment, instance))
    {
        return Ok(());
    }
    build(builder)?;
    let Some(reference) =
        assignment.reference.as_ref().filter(|path| assignment.driver.is_some() && path.exists())
    else {
        return Ok(());
    };
    let workshop = builder.workshop()?;
    workshop.write(shim::SUBMISSION, text::read(reference, MOST_BYTES)?.as_bytes())?;
    let wrapper = |function: usize| {
        if assignment.functions[function].is_driven { Wrapper::Calling } else { Wrapper::Absent }
    };
    workshop.write(shim::FILE, builder.shim.text(wrapper).as_bytes())?;
    match workshop.compile(Goal::Check)? {
        Verdict::Errors(errors) => blame_assignment(builder, &errors),
        _ => Ok(()),
    }
}

/// An error if any of `errors` is in the assignment's own code.
fn blame_assignment(builder: &Builder, errors: &[Diagnostic]) -> Result<()> {
    let assignment = builder.assignment;
    for module in assignment.modules() {
        let file = shim::support_file(module);
        if let Some(error) = errors.iter().find(|error| error.place_in(&file).is_some()) {
            let is_driver = assignment.driver.iter().any(|driver| driver.name == module.name);
            let what = if is_driver { "driver" } else { "support module" };
            // The notes may quote the reference.
            let message =
                error.without(shim::SUBMISSION).replace(&file, &module.path.to_string_lossy());
            return Err(Error::Unusable(format!(
                "the assignment's {what} doesn't compile\n{}",
                message.trim_end()
            )));
        }
    }
    let Some((error, place)) =
        errors.iter().find_map(|error| Some((error, error.place_in(shim::FILE)?)))
    else {
        return Ok(());
    };
    let message = format!("this doesn't compile: {}", error.message);
    Err(match builder.shim.function_at(place.line) {
        Some(function) => assignment.functions[function].origin.mistake(message),
        None => Error::Unusable(format!(
            "a test of {} calls a function with types that it doesn't take: {}",
            assignment.name, error.message
        )),
    })
}
