//! Model answers, one module an assignment.

pub mod words;
