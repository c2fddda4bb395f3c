//! Model answers, one module an assignment. Each is a valid submission that earns full marks.

pub mod puzzle;

#[path = "../../tests/puzzle/support/test_utils.rs"]
pub mod test_utils;
