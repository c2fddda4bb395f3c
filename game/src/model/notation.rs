//! Reads a board as people write it: the tiles row by row, with 0 for the gap.

use std::fmt;
use std::str::FromStr;

use super::{Board, GAP, Side, Tile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadBoard {
    NotANumber(String),
    Count(usize),
    NoSuchTile { tile: String, side: Side },
    Repeated { tile: Tile, missing: Tile },
}

impl FromStr for Board {
    type Err = BadBoard;

    /// Brackets are ignored, so that a board can be pasted from a test.
    fn from_str(text: &str) -> Result<Self, BadBoard> {
        let is_separator = |sign: char| sign.is_whitespace() || ",[]".contains(sign);
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(word) = words.iter().find(|word| !is_number(word)) {
            return Err(BadBoard::NotANumber(excerpt(word)));
        }
        let side = Side::with_cells(words.len()).ok_or(BadBoard::Count(words.len()))?;
        let mut tiles: Vec<Tile> = Vec::new();
        for word in words {
            let tile = word.parse().ok().filter(|&tile| usize::from(tile) < side.cells());
            tiles.push(tile.ok_or_else(|| BadBoard::NoSuchTile { tile: excerpt(word), side })?);
        }
        let repeated = (0..tiles.len()).find(|&cell| tiles[..cell].contains(&tiles[cell]));
        let missing = (0..tiles.len() as Tile).find(|tile| !tiles.contains(tile));
        match repeated.zip(missing) {
            Some((cell, missing)) => Err(BadBoard::Repeated { tile: tiles[cell], missing }),
            None => Ok(Self::of(side, tiles)),
        }
    }
}

fn excerpt(word: &str) -> String {
    word.chars().take(20).flat_map(char::escape_debug).collect()
}

impl fmt::Display for BadBoard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotANumber(word) => write!(
                f,
                "`{word}` is no tile: write numbers, apart by spaces or commas, with 0 for the gap"
            ),
            Self::Count(count) => write!(
                f,
                "a board is a square of 4, 9, 16, 25 or 36 numbers, with 0 for the gap, and this has {count}"
            ),
            Self::NoSuchTile { tile, side } => {
                write!(f, "a {side} board has no tile {tile}: it has 0 to {}", side.cells() - 1)
            }
            Self::Repeated { tile, missing } => {
                let name = |tile: Tile| match tile {
                    GAP => "the gap (0)".to_owned(),
                    _ => format!("tile {tile}"),
                };
                write!(f, "{} is repeated, and {} is missing", name(*tile), name(*missing))
            }
        }
    }
}

impl std::error::Error for BadBoard {}

/// The cell in which the solved board has its gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Goal {
    /// 1 2 3 … 0, as in the `fifteen` assignment
    Last,
    /// 0 1 2 3 …, as in the `puzzle` assignment and in research papers
    First,
}

impl Goal {
    /// Converts `board` to the equivalent puzzle whose goal has the gap last. The board is turned
    /// half round, and its tiles are numbered from the other end.
    pub fn to_last(self, board: Board) -> Board {
        let side = board.side();
        match self {
            Self::Last => board,
            Self::First => {
                Board::of(side, board.tiles().iter().rev().map(|&tile| self.renumber(tile, side)))
            }
        }
    }

    /// Converts a tile's number to the numbering that [`Self::to_last`] uses, or back again.
    pub fn renumber(self, tile: Tile, side: Side) -> Tile {
        if self == Self::Last || tile == GAP { tile } else { side.cells() as Tile - tile }
    }
}
