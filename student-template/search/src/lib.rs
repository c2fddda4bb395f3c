//! A small search library, and the sliding puzzle to try it on.
//!
//! Your work goes in the four modules and in `bin/solve.rs`: replace each `todo!()`,
//! and keep the signatures as they are. Don't change this file, since the grader uses
//! its own copy.

pub mod astar;
pub mod board;
pub mod parallel;
pub mod walk;

use std::hash::Hash;

/// A position in a puzzle. The searches know nothing else about the puzzle.
///
/// The bounds let a search keep states in a hash table or a heap.
pub trait State: Clone + Hash + Ord {
    /// Whether the puzzle is solved in this state.
    fn is_goal(&self) -> bool;

    /// The states that are one move away, in any order.
    fn neighbours(&self) -> Vec<Self>;
}

/// The rows of a sliding puzzle whose side `N` is from 2 to 5.
///
/// It holds each number of `0..N * N` once, with 0 for the gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board<const N: usize>(pub [[usize; N]; N]);

/// Why a text isn't a [`Board`]. Where several apply, the first of these is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParseError {
    /// This is the first word that doesn't parse as a `usize`.
    NotANumber(String),
    /// The text holds this many numbers, and not `N * N`.
    WrongCount(usize),
    /// This is the smallest number of `0..N * N` that the text lacks.
    Missing(usize),
}
