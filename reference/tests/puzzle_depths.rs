//! Holds `solve_board` to the known number of boards at each distance from solved.
//!
//! The figures were computed by breadth-first search; those for 3×3 equal OEIS A089473.

use std::collections::BTreeSet;

use reference::puzzle::{make_moves, solve_board};

const DEPTHS_2X2: [usize; 7] = [1, 2, 2, 2, 2, 2, 1];
const FIRST_DEPTHS_3X3: [usize; 9] = [1, 2, 4, 8, 16, 20, 39, 62, 116];

/// How many of `boards` have a shortest solution of 0, 1, ... `limit` moves.
fn depth_counts(boards: impl IntoIterator<Item = Vec<i32>>, limit: usize) -> Vec<usize> {
    let mut counts = vec![0; limit + 1];
    for board in boards {
        let solutions = solve_board(&board, limit as i32);
        if let Some(moves) = solutions.iter().map(|path| path.len() - 1).min() {
            counts[moves] += 1;
        }
    }
    counts
}

#[test]
fn every_2x2_board_is_solved_at_its_known_depth() {
    let boards: Vec<Vec<i32>> = (0..256)
        .map(|n| vec![n % 4, n / 4 % 4, n / 16 % 4, n / 64])
        .filter(|board| (0..4).all(|tile| board.contains(&tile)))
        .collect();
    assert_eq!(boards.len(), 24);

    // A generous limit shows that the other twelve boards have no solution at all.
    let mut expected = DEPTHS_2X2.to_vec();
    expected.resize(31, 0);
    assert_eq!(depth_counts(boards, 30), expected);
}

#[test]
fn the_nearest_3x3_boards_are_solved_at_their_known_depths() {
    let limit = FIRST_DEPTHS_3X3.len() - 1;
    let mut boards = BTreeSet::from([(0..9).collect::<Vec<i32>>()]);
    // One level more than the limit, whose boards must count as unsolved.
    for _ in 0..=limit {
        let next: Vec<_> = boards.iter().flat_map(|b| make_moves(b)).collect();
        boards.extend(next);
    }
    assert_eq!(depth_counts(boards, limit), FIRST_DEPTHS_3X3);
}
