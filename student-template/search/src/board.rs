//! The sliding puzzle: reading a board, its moves, and a heuristic.

// This quiets the warnings about unfinished code. Remove it when you are done.
#![allow(unused)]

use std::str::FromStr;

use crate::{Board, ParseError, State};

impl<const N: usize> FromStr for Board<N> {
    type Err = ParseError;

    /// Reads the numbers of a board row by row, with any whitespace around them.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        todo!()
    }
}

impl<const N: usize> State for Board<N> {
    /// Whether the board reads 1, 2, 3 and so on, with the gap last.
    fn is_goal(&self) -> bool {
        todo!()
    }

    /// The boards made by sliding one tile into the gap, each once.
    fn neighbours(&self) -> Vec<Self> {
        todo!()
    }
}

impl<const N: usize> Board<N> {
    /// The rows plus the columns between each tile and its home, all added up.
    /// The gap isn't a tile.
    ///
    /// ```
    /// use search::Board;
    ///
    /// assert_eq!(Board([[0, 2], [3, 1]]).manhattan(), 2);
    /// ```
    pub fn manhattan(&self) -> usize {
        todo!()
    }
}

#[cfg(test)]
mod tests {
    use crate::Board;

    #[test]
    fn solved_board_is_no_distance_away() {
        assert_eq!(Board([[1, 2, 3], [4, 5, 6], [7, 8, 0]]).manhattan(), 0);
    }

    #[test]
    fn gap_adds_no_distance() {
        assert_eq!(Board([[1, 2, 3], [4, 5, 6], [7, 0, 8]]).manhattan(), 1);
    }
}
