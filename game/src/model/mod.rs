//! What is legal, what is solved, and what has been played. Nothing here draws or waits.

mod board;
mod game;
mod notation;
#[cfg(test)]
pub mod tests;

pub use board::{Board, Direction, GAP, MAX_CELLS, Obstacle, Side, Tile};
pub use game::{Game, IllegalMove, Slide};
pub use notation::{BadBoard, Goal};
