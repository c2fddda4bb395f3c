//! Model answers, one module an assignment. Each is a valid submission that earns full marks.

pub mod fifteen;
pub mod puzzle;

#[path = "../../tests/fifteen/support/fifteen_rules.rs"]
pub mod fifteen_rules;
#[path = "../../tests/puzzle/support/test_utils.rs"]
pub mod test_utils;
