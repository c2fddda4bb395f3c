//! The 15-puzzle: telling which boards can be solved, and solving them.
//!
//! A board is a square grid written row by row as one list, with 0 for the gap.
//! It is solved when it reads `[1, 2, ..., 0]`. A solution lists the tiles to
//! slide, first move first.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::fifteen_rules::{is_solved, slide};

// ---- Part 1: boards ----

/// The tiles of `board` joined by commas, for a set of visited boards.
///
/// ```
/// # use reference::fifteen::*;
/// assert_eq!(state_key(&[1, 2, 3, 0]), "1,2,3,0");
/// ```
pub fn state_key(board: &[i32]) -> String {
    let tiles: Vec<String> = board.iter().map(i32::to_string).collect();
    tiles.join(",")
}

/// Whether any sequence of moves solves `board`.
///
/// ```
/// # use reference::fifteen::*;
/// assert!(is_solvable(&[1, 0, 3, 2]));
/// assert!(!is_solvable(&[2, 1, 3, 0]));
/// ```
pub fn is_solvable(board: &[i32]) -> bool {
    let side = side_of(board);
    let tiles: Vec<i32> = board.iter().copied().filter(|&tile| tile != 0).collect();
    let inversions: usize = (0..tiles.len())
        .map(|i| tiles[i..].iter().filter(|&&later| later < tiles[i]).count())
        .sum();
    // A move up or down takes a tile past `side - 1` others. On an odd side that
    // keeps the inversions even. On an even side, the gap's row makes up for it.
    if side.is_multiple_of(2) {
        let rows_below_gap = board.rchunks(side).take_while(|row| !row.contains(&0));
        (inversions + rows_below_gap.count()).is_multiple_of(2)
    } else {
        inversions.is_multiple_of(2)
    }
}

/// A board of side `size` that is at most `moves` random moves from solved.
/// The same arguments always give the same board.
///
/// ```
/// # use reference::fifteen::*;
/// assert_eq!(scramble(2, 0, 7), [1, 2, 3, 0]);
/// assert_eq!(scramble(4, 100, 7), scramble(4, 100, 7));
/// assert_ne!(scramble(4, 100, 7), scramble(4, 100, 8));
/// ```
pub fn scramble(size: i32, moves: i32, seed: u64) -> Vec<i32> {
    let mut random = Random(seed);
    let mut board = solved_board(size as usize);
    let mut last = None;
    for _ in 0..moves {
        let mut choices: Vec<_> = onward_moves(&board, last).collect();
        let (tile, next) = choices.swap_remove(random.below(choices.len()));
        (last, board) = (Some(tile), next);
    }
    board
}

/// A linear congruential generator, with the constants of Knuth's MMIX.
struct Random(u64);

impl Random {
    /// The next number, from 0 to `n - 1`.
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005);
        self.0 = self.0.wrapping_add(1442695040888963407);
        // The low bits repeat after a few steps, so use the high ones.
        (self.0 >> 32) as usize % n
    }
}

// ---- Part 2: depth-first search ----

/// Any solution of at most `limit` moves, or `None` if there is none so short.
///
/// ```
/// # use reference::fifteen::*;
/// let board = [1, 2, 3, 4, 0, 6, 7, 5, 8];
/// assert_eq!(solve_within(&board, 2), Some(vec![5, 8]));
/// assert_eq!(solve_within(&board, 1), None);
/// ```
pub fn solve_within(board: &[i32], limit: i32) -> Option<Vec<i32>> {
    search(board, limit, &mut HashMap::new())
}

/// A solution of at most `moves_left` moves. `visited` holds, for each board
/// met so far, the most moves that were left on meeting it.
fn search(board: &[i32], moves_left: i32, visited: &mut HashMap<String, i32>) -> Option<Vec<i32>> {
    if is_solved(board) {
        return Some(Vec::new());
    }
    if moves_left <= 0 {
        return None;
    }
    // A board that led nowhere in a few moves may yet lead home in more, so
    // having met it is not reason enough to skip it.
    let most_left = visited.entry(state_key(board)).or_default();
    if moves_left <= *most_left {
        return None;
    }
    *most_left = moves_left;
    legal_moves(board).find_map(|(tile, next)| {
        let rest = search(&next, moves_left - 1, visited)?;
        Some([vec![tile], rest].concat())
    })
}

// ---- Part 3: any board ----

/// Any solution, however long, or `None` if `board` can't be solved.
///
/// ```
/// # use reference::fifteen::*;
/// # use reference::fifteen_rules::*;
/// let mut board = vec![8, 6, 7, 2, 5, 4, 3, 0, 1];
/// for tile in solve(&board).unwrap() {
///     board = slide(&board, tile).unwrap();
/// }
/// assert!(is_solved(&board));
/// assert_eq!(solve(&[2, 1, 3, 0]), None);
/// ```
pub fn solve(board: &[i32]) -> Option<Vec<i32>> {
    let mut board = board.to_vec();
    let mut solution = Vec::new();
    let mut placed = Vec::new();
    for group in groups(side_of(&board)) {
        // An unsolvable board goes well until the last 2×2 corner, and fails there.
        let (next, moves) = place(board, &group, &placed)?;
        board = next;
        solution.extend(moves);
        placed.extend(group);
    }
    Some(solution)
}

/// The tiles in an order, and in groups, such that each group can be brought
/// home without moving an earlier one.
fn groups(side: usize) -> Vec<Vec<i32>> {
    let goal = solved_board(side);
    let rows: Vec<&[i32]> = goal.chunks(side).collect();
    let (upper_rows, [above, below]) = rows.split_last_chunk().expect("a side is 2 or more");
    let mut groups = Vec::new();
    for row in upper_rows {
        // Placed alone, the last tile but one would leave a dead end in the corner.
        let (singles, pair) = row.split_last_chunk::<2>().expect("a side is 2 or more");
        groups.extend(singles.iter().map(|&tile| vec![tile]));
        groups.push(pair.to_vec());
    }
    // Tiles can't pass each other in a single row, so the last two go by columns.
    groups.extend((0..side).map(|column| vec![above[column], below[column]]));
    groups
}

/// Brings the tiles of `group` home by breadth-first search, without moving
/// those in `placed`. Gives the board that results, and the moves.
fn place(board: Vec<i32>, group: &[i32], placed: &[i32]) -> Option<(Vec<i32>, Vec<i32>)> {
    let cells = |board: &[i32]| Vec::from_iter(group.iter().map(|&tile| cell_of(board, tile)));
    let homes = cells(&solved_board(side_of(&board)));
    // Boards that agree on the group and the gap count as one, which leaves
    // only a few thousand to search.
    let mut visited = HashSet::new();
    let mut queue = VecDeque::from([(board, Vec::new())]);
    while let Some((board, moves)) = queue.pop_front() {
        if cells(&board) == homes {
            return Some((board, moves));
        }
        for (tile, next) in legal_moves(&board) {
            if !placed.contains(&tile) && visited.insert((cells(&next), cell_of(&next, 0))) {
                queue.push_back((next, [&moves[..], &[tile]].concat()));
            }
        }
    }
    None
}

// ---- Extra credit: shortest solutions ----

/// The rows plus the columns that each tile is from its home, all added up.
/// The gap is not counted.
///
/// ```
/// # use reference::fifteen::*;
/// assert_eq!(score(&[1, 2, 3, 0]), 0);
/// assert_eq!(score(&[0, 2, 3, 4, 5, 6, 7, 8, 1]), 4);
/// ```
pub fn score(board: &[i32]) -> i32 {
    let side = side_of(board) as i32;
    let distance = |a: i32, b: i32| (a / side - b / side).abs() + (a % side - b % side).abs();
    let tiles = board.iter().zip(0..).filter(|&(&tile, _)| tile != 0);
    tiles.map(|(&tile, cell)| distance(cell, tile - 1)).sum()
}

/// A solution with the fewest moves, or `None` if `board` can't be solved.
///
/// ```
/// # use reference::fifteen::*;
/// assert_eq!(solve_shortest(&[0, 1, 3, 2]), Some(vec![1, 2]));
/// assert_eq!(solve_shortest(&[2, 1, 3, 0]), None);
/// ```
pub fn solve_shortest(board: &[i32]) -> Option<Vec<i32>> {
    if !is_solvable(board) {
        return None;
    }
    // Each move changes the score by one, so a solution takes the score plus
    // an even number of moves.
    let mut limits = (score(board)..).step_by(2);
    limits.find_map(|limit| guided_search(board, limit, None))
}

/// One round of IDA*: a solution of at most `moves_left` moves that doesn't
/// begin by sliding `last` back.
fn guided_search(board: &[i32], moves_left: i32, last: Option<i32>) -> Option<Vec<i32>> {
    if is_solved(board) {
        return Some(Vec::new());
    }
    // No solution is shorter than the score.
    onward_moves(board, last)
        .filter(|(_, next)| score(next) < moves_left)
        .find_map(|(tile, next)| {
            let rest = guided_search(&next, moves_left - 1, Some(tile))?;
            Some([vec![tile], rest].concat())
        })
}

// ---- Helpers ----

/// The length of a side of `board`.
fn side_of(board: &[i32]) -> usize {
    board.len().isqrt()
}

/// The solved board whose sides are `side` long.
fn solved_board(side: usize) -> Vec<i32> {
    (1..side.pow(2) as i32).chain([0]).collect()
}

/// The index of `tile` in `board`.
fn cell_of(board: &[i32], tile: i32) -> usize {
    let cell = board.iter().position(|&other| other == tile);
    cell.expect("a board holds every tile")
}

/// Each tile that can slide, with the board that results.
fn legal_moves(board: &[i32]) -> impl Iterator<Item = (i32, Vec<i32>)> {
    board
        .iter()
        .filter_map(|&tile| Some((tile, slide(board, tile)?)))
}

/// The legal moves but that of `last`, which would undo the move just made.
fn onward_moves(board: &[i32], last: Option<i32>) -> impl Iterator<Item = (i32, Vec<i32>)> {
    legal_moves(board).filter(move |&(tile, _)| Some(tile) != last)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fifteen_rules::{is_solved, slide};

    /// The solved board of a side.
    fn goal(side: i32) -> Vec<i32> {
        (1..side * side).chain([0]).collect()
    }

    /// Every board at most `most` moves from solved, with its distance, nearest first.
    fn nearby(side: i32, most: i32) -> Vec<(Vec<i32>, i32)> {
        let mut boards = vec![(goal(side), 0)];
        let mut seen = std::collections::HashSet::from([goal(side)]);
        let mut done = 0;
        while let Some((board, distance)) = boards.get(done).cloned() {
            for next in board.iter().filter_map(|&tile| slide(&board, tile)) {
                if distance < most && seen.insert(next.clone()) {
                    boards.push((next, distance + 1));
                }
            }
            done += 1;
        }
        boards
    }

    /// `board` with tiles 1 and 2 exchanged, which makes a solvable board unsolvable.
    fn spoilt(board: &[i32]) -> Vec<i32> {
        let exchange = |&tile| match tile {
            1 => 2,
            2 => 1,
            other => other,
        };
        board.iter().map(exchange).collect()
    }

    /// The length of `solution`, after checking that it solves `board`.
    fn checked_length(board: &[i32], solution: Option<Vec<i32>>) -> i32 {
        let moves = solution.unwrap_or_else(|| panic!("no solution for {board:?}"));
        let end = moves
            .iter()
            .try_fold(board.to_vec(), |board, &tile| slide(&board, tile));
        assert!(
            end.is_some_and(|end| is_solved(&end)),
            "{moves:?} doesn't solve {board:?}"
        );
        moves.len() as i32
    }

    #[test]
    fn a_key_keeps_tiles_apart() {
        assert_eq!(state_key(&[3, 0, 2, 1]), "3,0,2,1");
        assert_eq!(state_key(&goal(4)), "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,0");
    }

    #[test]
    fn moves_keep_a_board_solvable_and_an_exchange_spoils_it() {
        for (board, _) in (2..=5).flat_map(|side| nearby(side, 6)) {
            assert!(is_solvable(&board), "{board:?}");
            assert!(!is_solvable(&spoilt(&board)), "{board:?} spoilt");
        }
    }

    #[test]
    fn a_scramble_stays_within_its_moves() {
        for side in 2..=5 {
            for moves in 0..=5 {
                let reachable = nearby(side, moves);
                for seed in [0, 1, 2, 1 << 40, u64::MAX] {
                    let board = scramble(side, moves, seed);
                    assert!(reachable.iter().any(|(b, _)| *b == board), "{board:?}");
                }
            }
        }
    }

    #[test]
    fn the_seed_decides_a_scramble() {
        let scrambles = || Vec::from_iter((0..20).map(|seed| scramble(4, 60, seed)));
        let mut boards = scrambles();
        assert_eq!(boards, scrambles());
        boards.sort();
        boards.dedup();
        assert!(boards.len() >= 10, "{} different boards", boards.len());
    }

    #[test]
    fn a_limit_is_enough_exactly_from_the_distance_on() {
        for (board, distance) in (2..=5).flat_map(|side| nearby(side, 4)) {
            for limit in 0..=5 {
                let solution = solve_within(&board, limit);
                if limit < distance {
                    assert_eq!(solution, None, "{board:?} in {limit}");
                } else {
                    assert!(checked_length(&board, solution) <= limit);
                }
            }
        }
    }

    // Two routes to one board take 12 moves together, so shallow searches can't show this.
    #[test]
    fn a_board_first_met_deep_is_searched_again() {
        for (board, distance) in nearby(3, 9) {
            let solution = solve_within(&board, distance);
            assert_eq!(checked_length(&board, solution), distance);
        }
    }

    // Pruning by the score hides the same mistake until the boards are deeper.
    #[test]
    fn deep_boards_are_solved_with_no_move_to_spare() {
        for (board, distance) in [
            ([1, 6, 5, 4, 2, 0, 7, 3, 8], 13),
            ([1, 2, 3, 5, 8, 6, 7, 4, 0], 14),
        ] {
            let solution = solve_within(&board, distance);
            assert_eq!(checked_length(&board, solution), distance);
            assert_eq!(checked_length(&board, solve_shortest(&board)), distance);
        }
    }

    #[test]
    fn a_search_ends_when_it_runs_out_of_boards() {
        assert_eq!(solve_within(&[2, 1, 3, 0], 100), None);
    }

    #[test]
    fn every_2x2_board_is_solved_or_refused() {
        for (board, _) in nearby(2, 6) {
            checked_length(&board, solve(&board));
            assert_eq!(solve(&spoilt(&board)), None);
        }
    }

    #[test]
    fn well_mixed_boards_are_solved_or_refused() {
        for side in 3..=4 {
            for seed in 0..5 {
                let board = scramble(side, 300, seed);
                checked_length(&board, solve(&board));
                assert_eq!(solve(&spoilt(&board)), None);
            }
            checked_length(&goal(side), solve(&goal(side)));
        }
    }

    #[test]
    fn the_score_counts_rows_and_columns_but_not_the_gap() {
        assert_eq!(score(&goal(5)), 0);
        assert_eq!(score(&[1, 2, 0, 3]), 1);
        assert_eq!(score(&[1, 2, 4, 3, 5, 6, 7, 8, 0]), 6);
        assert_eq!(score(&Vec::from_iter((0..16).rev())), 44);
    }

    #[test]
    fn a_shortest_solution_is_as_long_as_the_distance() {
        for (board, distance) in [nearby(2, 6), nearby(3, 11), nearby(4, 7)].concat() {
            assert_eq!(checked_length(&board, solve_shortest(&board)), distance);
            assert_eq!(solve_shortest(&spoilt(&board)), None);
        }
    }

    #[test]
    fn the_hardest_3x3_board_takes_31_moves() {
        let board = [8, 6, 7, 2, 5, 4, 3, 0, 1];
        assert_eq!(checked_length(&board, solve_shortest(&board)), 31);
    }
}
