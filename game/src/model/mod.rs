//! Defines boards, legal moves and the history of a game. Nothing here draws or waits.

mod board;
mod game;
mod notation;
#[cfg(test)]
pub mod tests;

pub use board::{Board, Direction, GAP, MAX_CELLS, OddParity, Side, Tile};
pub use game::{Game, IllegalMove, Slide};
pub use notation::{BadBoard, Goal};
