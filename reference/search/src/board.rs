//! The sliding puzzle: reading a board, its moves, and a heuristic.

use std::str::FromStr;

use crate::{Board, ParseError, State};

impl<const N: usize> FromStr for Board<N> {
    type Err = ParseError;

    /// Reads the numbers of a board row by row, with any whitespace around them.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let tiles = text
            .split_whitespace()
            .map(|word| word.parse().or(Err(ParseError::NotANumber(word.into()))))
            .collect::<Result<Vec<usize>, _>>()?;
        if tiles.len() != N * N {
            return Err(ParseError::WrongCount(tiles.len()));
        }
        // The count is right, so a repeated or oversized number leaves another out.
        if let Some(tile) = (0..N * N).find(|tile| !tiles.contains(tile)) {
            return Err(ParseError::Missing(tile));
        }
        let mut rows = [[0; N]; N];
        rows.as_flattened_mut().copy_from_slice(&tiles);
        Ok(Board(rows))
    }
}

impl<const N: usize> State for Board<N> {
    /// Whether the board reads 1, 2, 3 and so on, with the gap last.
    fn is_goal(&self) -> bool {
        let solved = (1..N * N).chain([0]);
        self.0.into_iter().flatten().eq(solved)
    }

    /// The boards made by sliding one tile into the gap, each once.
    fn neighbours(&self) -> Vec<Self> {
        let gap = self.0.as_flattened().iter().position(|&tile| tile == 0);
        let gap = gap.expect("a board has a gap");
        (0..N * N)
            .filter(|&cell| Self::steps(cell, gap) == 1)
            .map(|cell| {
                let mut next = *self;
                next.0.as_flattened_mut().swap(cell, gap);
                next
            })
            .collect()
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
        let cells = self.0.into_iter().flatten().enumerate();
        cells
            .filter(|&(_, tile)| tile != 0)
            .map(|(cell, tile)| Self::steps(cell, tile - 1))
            .sum()
    }

    /// The rows plus the columns between two cells, which are numbered row by row.
    fn steps(from: usize, to: usize) -> usize {
        (from / N).abs_diff(to / N) + (from % N).abs_diff(to % N)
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
