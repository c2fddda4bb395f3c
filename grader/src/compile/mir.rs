//! Reads from the compiler's MIR which functions and constants each body of a submission uses.
//! There a function has its full path, whether it was called as a method, renamed, or only passed
//! as a value. The format isn't stable, so each reading is checked against [`names::SELF_TEST`].

use std::collections::HashMap;

use super::names;
use super::path::{self, split_outside_brackets};
use crate::model::error::{Error, Result};
use crate::model::position::{Location, Position};
use crate::os::toolchain::CHANGE_RUST;

const TRANSMUTE: &str = "std::mem::transmute";

#[derive(Default)]
pub struct Mir {
    pub bodies: Vec<Body>,
    /// These are the places in the submission that have inline assembly.
    pub assembly: Vec<Position>,
}

#[derive(Default)]
pub struct Body {
    pub path: String,
    /// The line that opens the body. For a function it has the parameters and the result type.
    pub header: String,
    /// Whether this is a function or closure, and not a constant or static.
    pub is_function: bool,
    pub is_wrapper: bool,
    /// The source line on which the body's result type stands.
    pub line: usize,
    pub uses: Vec<Use>,
    /// The paths of the constants and statics that the body names.
    pub constants: Vec<String>,
}

pub struct Use {
    /// A function's path, as the compiler prints it.
    pub path: String,
    /// A use in generated code has no position.
    pub position: Option<Position>,
    pub file: String,
}

/// Tells whether a file, as the compiler names it, is the student's.
type IsStudents<'a> = &'a dyn Fn(&str) -> bool;

impl Body {
    pub fn name(&self) -> &str {
        last_segment(&self.path)
    }
}

pub fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path).trim_start_matches("r#")
}

impl Mir {
    pub fn read(text: &[u8]) -> Result<Self> {
        Self::read_where(text, &|file| file == names::SUBMISSION)
    }

    pub fn read_where(text: &[u8], is_students: IsStudents) -> Result<Self> {
        let text = String::from_utf8_lossy(text);
        let (mut mir, mut statics, mut span) = (Self::default(), HashMap::new(), "");
        for line in text.lines() {
            if !line.starts_with(' ') {
                if let Some((allocation, rest)) =
                    line.strip_prefix("alloc").and_then(|line| line.split_once(" (static: "))
                {
                    let path = rest.split(',').next().unwrap_or(rest).trim_end_matches(')');
                    statics.insert(format!("alloc{allocation}"), path);
                }
                mir.bodies.extend(header(line));
                continue;
            }
            let (line, Some(body)) = (line.trim_ascii_start(), mir.bodies.last_mut()) else {
                continue;
            };
            if let Some(place) = line.strip_prefix("// + span: ") {
                span = place;
            } else if let Some(constant) = line.strip_prefix("// + const_: Const { ty: ") {
                body.note(constant, span, is_students);
            } else if line.starts_with("let mut _0: ") {
                let place = line.rsplit(" at ").next().unwrap_or_default();
                body.is_wrapper = is_generated(place);
                body.line =
                    place.split(':').nth(1).and_then(|line| line.parse().ok()).unwrap_or_default();
            } else if let Some(place) = transmuted_at(line) {
                body.note_use(TRANSMUTE, place, is_students);
            } else if line.starts_with("asm!(") || line.starts_with("naked_asm!(") {
                mir.assembly.extend(line.rsplit(" at ").next().and_then(position_in_submission));
            }
        }
        for constant in mir.bodies.iter_mut().flat_map(|body| &mut body.constants) {
            if let Some(path) = statics.get(constant) {
                *constant = (*path).to_owned();
            }
        }

        let self_test = mir
            .bodies
            .iter()
            .filter(|body| body.is_wrapper && body.line > 0 && body.name() == names::SELF_TEST);
        let uses = self_test.take(1).flat_map(|body| &body.uses);
        let found = Vec::from_iter(uses.map(|used| path::plain(&used.path).join("::")));
        let is_found = |path: &str| found.iter().any(|it| it == path);
        if !names::SELF_TEST_CALLS.into_iter().all(is_found) {
            return Err(Error::Machine(format!(
                "this compiler describes its code in a form that the grader can't read, so the rules can't be checked\n{CHANGE_RUST}"
            )));
        }
        Ok(mir)
    }
}

fn position_in_submission(span: &str) -> Option<Position> {
    names::in_submission(&Location::parse(span)?)
}

/// Returns the place of `statement` if it calls `transmute`, which is a cast in the MIR. A cast
/// that copies its operand is ignored, since the compiler added it.
fn transmuted_at(statement: &str) -> Option<&str> {
    let (cast, comment) = statement.split_once(" (Transmute);")?;
    let (_, operand) = cast.split_once(" = ")?;
    comment.rsplit(" at ").next().filter(|_| !operand.starts_with("copy "))
}

fn header(line: &str) -> Option<Body> {
    let function = line.strip_prefix("fn ");
    let path = match function {
        Some(rest) => split_outside_brackets(rest, "(")[0],
        None if line.ends_with("= {") => {
            let rest = ["const ", "static mut ", "static "]
                .iter()
                .find_map(|keyword| line.strip_prefix(keyword))
                .unwrap_or(line);
            split_outside_brackets(rest, ": ")[0]
        }
        None => return None,
    };
    Some(Body {
        path: path.to_owned(),
        header: line.to_owned(),
        is_function: function.is_some(),
        ..Body::default()
    })
}

impl Body {
    /// Records the use of `constant`, which has the form `TYPE, val: VALUE }`. The type of a
    /// function ends with its path in braces.
    fn note(&mut self, constant: &str, span: &str, is_students: IsStudents) {
        if !is_generated(span)
            && !Location::parse_whole(span).is_some_and(|it| is_students(&it.file))
        {
            return;
        }
        let Some((ty, value)) = constant.split_once(", val: ") else { return };
        if let Some(unevaluated) = value.strip_prefix("Unevaluated(") {
            let path = split_outside_brackets(unevaluated, ", ")[0];
            let promoted = unevaluated
                .rsplit_once("Some(promoted[")
                .and_then(|(_, rest)| rest.split(']').next());
            let promoted = promoted.map(|number| format!("{}::promoted[{number}]", self.path));
            self.constants.push(promoted.unwrap_or_else(|| path.to_owned()));
        } else if let Some(pointer) = value.strip_prefix("Value({alloc") {
            self.constants.extend(pointer.split(':').next().map(|number| format!("alloc{number}")));
        } else if let Some(path) =
            value.strip_prefix("Value(").and_then(|value| value.strip_suffix(") }"))
            && ty.strip_suffix('}').is_some_and(|ty| ty.ends_with(path))
        {
            // Students and rules know `transmute` from `std::mem`, not from `std::intrinsics`.
            self.note_use(
                &path.replacen("std::intrinsics::transmute", TRANSMUTE, 1),
                span,
                is_students,
            );
        }
    }

    /// Code from a macro of `std` has the macro's span, and so isn't the student's.
    fn note_use(&mut self, path: &str, span: &str, is_students: IsStudents) {
        let Some(Location { file, position }) = Location::parse_whole(span) else { return };
        if is_generated(span) || is_students(&file) {
            self.uses.push(Use {
                path: path.to_owned(),
                position: is_students(&file).then_some(position),
                file,
            });
        }
    }
}

fn is_generated(span: &str) -> bool {
    Location::parse(span).is_some_and(|place| place.file == names::ROOT)
}
