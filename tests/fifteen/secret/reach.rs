//! Checkers for `scramble` that would give away answers if they were public.

use crate::fifteen_rules::slide;
use crate::public::checks;

/// Proving that a board is further away than this could take too long.
const MOST_MOVES_SEARCHED: i32 = 20;

/// A board that `moves` moves can reach.
pub fn within_moves(size: i32, moves: i32, seed: u64, board: &[i32]) -> Result<(), String> {
    checks::scrambled(size, moves, seed, board)?;
    let fault = if !can_be_solved(board) {
        "No legal moves lead to this board".to_string()
    } else if tile_distances(board) > moves
        || (moves <= MOST_MOVES_SEARCHED && !is_within(board, moves, 0))
    {
        format!("This board is more than {moves} moves from solved")
    } else {
        return Ok(());
    };
    Err(format!("{fault}:\n{}", checks::draw(board)))
}

/// Boards that follow the seed, and that legal moves can reach.
pub fn follows_the_seed(calls: &[(i32, i32, u64, Vec<i32>)]) -> Result<(), String> {
    for (size, moves, seed, board) in calls {
        within_moves(*size, *moves, *seed, board)
            .map_err(|why| format!("scramble({size}, {moves}, {seed}): {why}"))?;
    }
    checks::follows_the_seed(calls)
}

fn home(board: &[i32], tile: i32) -> usize {
    (tile as usize + board.len() - 1) % board.len()
}

fn distance_from_home(board: &[i32], cell: usize) -> usize {
    let (side, home) = (board.len().isqrt(), home(board, board[cell]));
    (cell / side).abs_diff(home / side) + (cell % side).abs_diff(home % side)
}

fn tile_distances(board: &[i32]) -> i32 {
    let tiles = (0..board.len()).filter(|&cell| board[cell] != 0);
    tiles
        .map(|cell| distance_from_home(board, cell) as i32)
        .sum()
}

/// Each move exchanges two cells and takes the gap one step, so the two counts agree in parity.
fn can_be_solved(board: &[i32]) -> bool {
    let gap = board.iter().take_while(|&&tile| tile != 0).count();
    let (mut sorted, mut exchanges) = (board.to_vec(), 0);
    for cell in 0..board.len() {
        while home(board, sorted[cell]) != cell {
            let home = home(board, sorted[cell]);
            sorted.swap(cell, home);
            exchanges += 1;
        }
    }
    exchanges % 2 == distance_from_home(board, gap) % 2
}

fn is_within(board: &[i32], moves: i32, last: i32) -> bool {
    let leads_home = |&tile: &i32| {
        tile != last && slide(board, tile).is_some_and(|next| is_within(&next, moves - 1, tile))
    };
    let fewest = tile_distances(board);
    fewest <= moves && (fewest == 0 || board.iter().any(leads_home))
}
