//! Checkers, for the functions that have many right answers.
//!
//! A `model` parameter is the case's `expect`: one right answer, which yours needn't equal.

use std::collections::{BTreeMap, BTreeSet};

use crate::fifteen_rules::{is_solved, slide};

type Solution = Option<Vec<i32>>;

/// For boards that can be solved: any solution will do.
pub fn solves(board: &[i32], result: Option<Vec<i32>>) -> Result<(), String> {
    let moves = result.ok_or("This board can be solved, but the answer is None.")?;
    replay(board, &moves)
}

/// Any solution if the board has one, and otherwise `None`.
pub fn solves_or_refuses(
    board: &[i32],
    result: Option<Vec<i32>>,
    model: Option<Vec<i32>>,
) -> Result<(), String> {
    match (result, model) {
        (None, None) => Ok(()),
        (Some(_), None) => Err("No moves solve this board, so the answer is None.".into()),
        (result, Some(_)) => solves(board, result),
    }
}

/// Any solution of at most `limit` moves, and `None` only if there is none.
pub fn within_limit(
    board: &[i32],
    limit: i32,
    result: Option<Vec<i32>>,
    model: Option<Vec<i32>>,
) -> Result<(), String> {
    let Some(moves) = result else {
        return match model {
            None => Ok(()),
            Some(moves) => Err(format!(
                "The answer is None, but {moves:?} is a solution within the limit of {limit}."
            )),
        };
    };
    replay(board, &moves)?;
    if moves.len() > limit as usize {
        let length = count_moves(moves.len());
        return Err(format!(
            "This solution takes {length}, but the limit is {limit}."
        ));
    }
    Ok(())
}

/// Any solution that is as short as the model's, or `None` if the board has none.
pub fn shortest(
    board: &[i32],
    result: Option<Vec<i32>>,
    model: Option<Vec<i32>>,
) -> Result<(), String> {
    let length = |solution: &Solution| solution.as_ref().map_or(0, Vec::len);
    let (taken, fewest) = (length(&result), length(&model));
    solves_or_refuses(board, result, model)?;
    if taken > fewest {
        let taken = count_moves(taken);
        return Err(format!(
            "This solution takes {taken}, but the shortest takes {fewest}."
        ));
    }
    Ok(())
}

/// A board of the right side that isn't plainly too far from solved.
pub fn scrambled(size: i32, moves: i32, _seed: u64, board: &[i32]) -> Result<(), String> {
    let cells = size * size;
    if board.len() != cells as usize {
        return Err(format!(
            "A board of side {size} has {cells} cells, but this one has {}.",
            board.len()
        ));
    }
    if let Some(absent) = (0..cells).find(|number| !board.contains(number)) {
        return Err(format!(
            "A board holds each number from 0 to {} once, but this one has no {absent}.",
            cells - 1
        ));
    }
    let astray = (1..cells).filter(|&tile| board[tile as usize - 1] != tile);
    let (astray, moves) = (astray.count(), moves as usize);
    if astray > moves {
        return Err(format!(
            "A move shifts one tile, so {} can't take {astray} away from home:\n{}",
            count_moves(moves),
            draw(board)
        ));
    }
    let is_solved_by = |&tile: &i32| slide(board, tile).is_some_and(|next| is_solved(&next));
    if moves == 1 && !is_solved(board) && !board.iter().any(is_solved_by) {
        return Err(format!("No single move leads here:\n{}", draw(board)));
    }
    Ok(())
}

/// Equal calls give equal boards, and different seeds give a variety. It is for
/// tests that try 20 seeds for each side and number of moves.
pub fn follows_the_seed(calls: &[(i32, i32, u64, Vec<i32>)]) -> Result<(), String> {
    const FEWEST_BOARDS: usize = 8;
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (size, moves, seed, board) in calls {
        let call = format!("scramble({size}, {moves}, {seed})");
        scrambled(*size, *moves, *seed, board).map_err(|why| format!("{call}: {why}"))?;
        let boards = groups.entry((size, moves)).or_default();
        if let Some(earlier) = boards
            .insert(seed, board)
            .filter(|&earlier| earlier != board)
        {
            return Err(format!(
                "{call} gave {earlier:?}, and later {board:?}. Only the arguments may decide the board."
            ));
        }
    }
    for ((size, moves), boards) in groups {
        let different = BTreeSet::from_iter(boards.values()).len();
        if different < FEWEST_BOARDS {
            return Err(format!(
                "{} seeds should give at least {FEWEST_BOARDS} different boards, but \
                 scramble({size}, {moves}, seed) gave {different}.",
                boards.len()
            ));
        }
    }
    Ok(())
}

/// Plays `moves`, and explains the first that is illegal, or an end that isn't solved.
fn replay(board: &[i32], moves: &[i32]) -> Result<(), String> {
    let mut board = board.to_vec();
    for (&tile, number) in moves.iter().zip(1..) {
        board = slide(&board, tile).ok_or_else(|| {
            let fault = match tile {
                0 => "0 is the gap: name the tile that slides into it".into(),
                _ if board.contains(&tile) => format!("tile {tile} isn't next to the gap"),
                _ => format!("there is no tile {tile}"),
            };
            format!(
                "Move {number} of {} is illegal, because {fault}. The board at that point:\n{}",
                moves.len(),
                draw(&board)
            )
        })?;
    }
    if !is_solved(&board) {
        return Err(format!(
            "After {} the board isn't solved:\n{}",
            count_moves(moves.len()),
            draw(&board)
        ));
    }
    Ok(())
}

fn count_moves(n: usize) -> String {
    format!("{n} move{}", if n == 1 { "" } else { "s" })
}

/// The board as a grid, with `_` for the gap.
pub fn draw(board: &[i32]) -> String {
    let cell = |&tile: &i32| match tile {
        0 => "  _".to_string(),
        _ => format!("{tile:3}"),
    };
    let rows = board.chunks(board.len().isqrt());
    Vec::from_iter(rows.map(|row| String::from_iter(row.iter().map(cell)))).join("\n")
}
