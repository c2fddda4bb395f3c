//! Holds the 15-puzzle functions to breadth-first search, and replays their solutions.
//!
//! The numbers of boards at each distance were computed by breadth-first search; those for 3×3
//! equal OEIS A089473.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use fastrand::Rng;
use reference::fifteen::*;
use reference::fifteen_rules::{is_solved, slide};

type Distances = HashMap<Vec<i32>, i32>;

const DEPTHS_2X2: [usize; 7] = [1, 2, 2, 2, 2, 2, 1];
const DEPTHS_3X3: [usize; 32] = [
    1, 2, 4, 8, 16, 20, 39, 62, 116, 152, 286, 396, 748, 1024, 1893, 2512, 4485, 5638, 9529, 10878,
    16993, 17110, 23952, 20224, 24047, 15578, 14560, 6274, 3910, 760, 221, 2,
];

static ALL_3X3: LazyLock<Distances> = LazyLock::new(|| distances(3, i32::MAX));

fn solved(side: i32) -> Vec<i32> {
    (1..side * side).chain([0]).collect()
}

fn shuffled(rng: &mut Rng, side: i32) -> Vec<i32> {
    let mut board = solved(side);
    rng.shuffle(&mut board);
    board
}

/// Every board at most `most` moves from solved.
fn distances(side: i32, most: i32) -> Distances {
    let mut distances = Distances::from([(solved(side), 0)]);
    let mut queue = VecDeque::from([(solved(side), 0)]);
    while let Some((board, distance)) = queue.pop_front().filter(|&(_, d)| d < most) {
        for next in board.iter().filter_map(|&tile| slide(&board, tile)) {
            distances.entry(next.clone()).or_insert_with(|| {
                queue.push_back((next, distance + 1));
                distance + 1
            });
        }
    }
    distances
}

/// The length of a solution, after checking that it solves `board`.
fn replayed(board: &[i32], solution: Option<Vec<i32>>) -> Option<i32> {
    let moves = solution?;
    let end = moves
        .iter()
        .try_fold(board.to_vec(), |board, &tile| slide(&board, tile));
    assert!(
        end.is_some_and(|end| is_solved(&end)),
        "{board:?} by {moves:?}"
    );
    Some(moves.len() as i32)
}

#[test]
fn the_rules_give_the_known_number_of_boards_at_each_distance() {
    let counts = |distances: &Distances| {
        let mut counts = vec![0; *distances.values().max().unwrap() as usize + 1];
        for &distance in distances.values() {
            counts[distance as usize] += 1;
        }
        counts
    };
    assert_eq!(counts(&distances(2, i32::MAX)), DEPTHS_2X2);
    assert_eq!(counts(&ALL_3X3), DEPTHS_3X3);
}

#[test]
fn the_rules_refuse_what_is_no_move() {
    let board = [1, 2, 3, 0, 4, 5, 6, 7, 8];
    for tile in [0, 2, 3, 5, 9, -1, i32::MIN, i32::MAX] {
        assert_eq!(slide(&board, tile), None, "tile {tile}");
    }
    assert_eq!(slide(&[], 1), None);
    assert!(!is_solved(&[]) && !is_solved(&[0, 1, 2, 3]) && !is_solved(&[1, 2, 3, 4]));
}

#[test]
fn small_boards_are_solved_exactly_if_they_can_be_reached() {
    let mut rng = Rng::with_seed(1);
    for (side, distances) in [(2, &distances(2, i32::MAX)), (3, &ALL_3X3)] {
        for _ in 0..100 {
            let board = shuffled(&mut rng, side);
            let distance = distances.get(&board).copied();
            assert_eq!(is_solvable(&board), distance.is_some(), "{board:?}");
            assert_eq!(
                replayed(&board, solve(&board)).is_some(),
                distance.is_some(),
                "{board:?}"
            );
            assert_eq!(
                replayed(&board, solve_shortest(&board)),
                distance,
                "{board:?}"
            );
        }
    }
}

// `solve` never asks `is_solvable`, so each is a check on the other.
#[test]
fn large_boards_are_solved_exactly_if_they_are_solvable() {
    let mut rng = Rng::with_seed(2);
    for (side, count) in [(4, 20), (5, 2), (6, 1)] {
        for _ in 0..count {
            let board = shuffled(&mut rng, side);
            let mut twin = board.clone();
            let first = if board[..2].contains(&0) { 2 } else { 0 };
            twin.swap(first, first + 1);
            assert_ne!(is_solvable(&board), is_solvable(&twin), "{board:?}");
            for board in [board, twin] {
                let length = replayed(&board, solve(&board));
                assert_eq!(length.is_some(), is_solvable(&board), "{board:?}");
            }
        }
    }
}

#[test]
fn a_limit_is_enough_exactly_from_the_distance_on() {
    let mut rng = Rng::with_seed(3);
    for (side, most) in [(2, 12), (3, 13), (4, 8), (5, 7)] {
        let distances = distances(side, most);
        for _ in 0..25 {
            let board = scramble(side, rng.i32(0..=most), rng.u64(..));
            let distance = distances[&board];
            for limit in (distance - 1).max(0)..=distance + 1 {
                let length = replayed(&board, solve_within(&board, limit));
                assert_eq!(length.is_some(), distance <= limit, "{board:?} in {limit}");
                assert!(length <= Some(limit), "{board:?} in {limit}");
            }
            assert_eq!(replayed(&board, solve_shortest(&board)), Some(distance));
        }
    }
}

#[test]
fn a_scramble_is_within_its_moves() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..500 {
        let (moves, seed) = (rng.i32(0..40), rng.u64(..));
        let board = scramble(3, moves, seed);
        assert!(ALL_3X3[&board] <= moves, "{moves} moves, seed {seed}");
        assert_eq!(board, scramble(3, moves, seed));
    }
}

#[test]
fn the_score_is_the_distance_less_an_even_number() {
    for (board, distance) in ALL_3X3.iter().chain(&distances(4, 9)) {
        let slack = distance - score(board);
        assert!(slack >= 0 && slack % 2 == 0, "{board:?}");
        assert_eq!(score(board) == 0, *distance == 0, "{board:?}");
    }
}

#[test]
fn different_boards_have_different_keys() {
    let boards = distances(4, 10);
    let keys: HashSet<String> = boards.keys().map(|board| state_key(board)).collect();
    assert_eq!(keys.len(), boards.len());
}
