//! Keeps the current board and the moves that led to it.

use super::{Board, Direction, Tile};

#[derive(Clone, Debug)]
pub struct Game {
    board: Board,
    history: Vec<Board>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slide {
    pub from: usize,
    pub to: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IllegalMove {
    NotNextToGap(Tile),
    /// The number is an `i32` because a student's solver can return any number.
    NoSuchTile(i32),
    NoTileToSlide(Direction),
}

impl Game {
    pub fn new(board: Board) -> Self {
        Self { board, history: Vec::new() }
    }

    pub fn board(&self) -> Board {
        self.board
    }

    pub fn moves(&self) -> usize {
        self.history.len()
    }

    pub fn slide(&mut self, tile: i32) -> Result<Slide, IllegalMove> {
        let next = self.board.slide(tile).ok_or_else(|| match Tile::try_from(tile) {
            Ok(tile) if (1..self.board.side().cells()).contains(&tile.into()) => {
                IllegalMove::NotNextToGap(tile)
            }
            _ => IllegalMove::NoSuchTile(tile),
        })?;
        self.history.push(self.board);
        Ok(self.go_to(next))
    }

    /// Slides the tile next to the gap that can move in `direction`.
    pub fn push(&mut self, direction: Direction) -> Result<Slide, IllegalMove> {
        let cell = self.board.side().beside(self.board.gap(), direction.opposite());
        self.slide(self.board.at(cell.ok_or(IllegalMove::NoTileToSlide(direction))?).into())
    }

    pub fn undo(&mut self) -> Option<Slide> {
        let previous = self.history.pop()?;
        Some(self.go_to(previous))
    }

    fn go_to(&mut self, next: Board) -> Slide {
        let slide = Slide { from: next.gap(), to: self.board.gap() };
        self.board = next;
        slide
    }
}

impl std::fmt::Display for IllegalMove {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NotNextToGap(tile) => write!(f, "Tile {tile} is not next to the gap."),
            Self::NoSuchTile(number) => write!(f, "This board has no tile {number}."),
            Self::NoTileToSlide(direction) => {
                let way = format!("{direction:?}").to_lowercase();
                write!(f, "No tile can slide {way}.")
            }
        }
    }
}
