//! Tests the solvers, the scores and the checking of a student's answer.

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::time::Duration;

use super::score::Score;
use super::*;
use crate::model::IllegalMove;
use crate::model::tests::{board, distances, side};

const SHORTEST: [Solver; 5] = [
    Solver::Optimal(Scoring::Patterns),
    Solver::Optimal(Scoring::LinearConflict),
    Solver::Optimal(Scoring::Manhattan),
    Solver::Optimal(Scoring::None),
    Solver::Dfs,
];

pub fn table_cache() -> TableCache {
    TableCache::new(TableSize::Small, None, NonZeroUsize::new(2).unwrap())
}

/// Returns the length of `solution`, after checking it by the course's rules rather than by the
/// solvers' own code.
fn length(board: Board, solution: Result<Solution, StopReason>) -> usize {
    let moves = Vec::from_iter(solution.unwrap().into_iter().map(i32::from));
    assert_eq!(Attempt::judge(board, Some(&moves)).verdict, Verdict::Solves, "{board:?}");
    moves.len()
}

fn moves(solver: Solver, board: Board, tables: &TableCache) -> usize {
    length(board, solver.solve(board, tables, &mut Monitor::new(&Progress::default())))
}

fn solvable(side: Side) -> impl Iterator<Item = Board> {
    (0..)
        .map(move |seed| Board::shuffled(side, seed))
        .filter(|board| board.why_unsolvable().is_none())
}

#[test]
fn each_search_for_a_shortest_solution_agrees_with_breadth_first_search() {
    let tables = table_cache();
    for (side, most) in [(side(2), 6), (side(3), 31)] {
        let distances = distances(side, most);
        let hardest = distances.iter().filter(|(_, moves)| **moves == most).map(|(it, _)| *it);
        for board in solvable(side).take(300).chain(hardest) {
            for solver in &SHORTEST[..3] {
                assert_eq!(moves(*solver, board, &tables), distances[&board], "{solver:?}");
            }
        }
        for board in solvable(side).take(4) {
            for solver in &SHORTEST[3..] {
                assert_eq!(moves(*solver, board, &tables), distances[&board], "{solver:?}");
            }
        }
    }
}

#[test]
fn scores_are_never_too_high_and_follow_each_move() {
    let (manhattan, conflict) = (Manhattan::new(side(3)), LinearConflict::new(side(3)));
    for (board, moves) in distances(side(3), 31) {
        let (low, high) = (manhattan.estimate(&board), conflict.estimate(&board));
        assert!(low <= high && usize::from(high) <= moves, "{board:?}");
    }
    assert_eq!(conflict.estimate(&board("3 2 1 4 5 6 7 8 0")), 4 + 4);
    for side in Side::ALL {
        let conflict = LinearConflict::new(side);
        for board in (0..200).map(|seed| Board::scrambled(side, 60, seed)) {
            for cell in side.neighbours(board.gap()) {
                let after = conflict.after_move(conflict.estimate(&board), &board, cell);
                assert_eq!(after, conflict.estimate(&board.with_gap_at(cell)));
            }
        }
    }
}

#[test]
fn fast_solves_every_size_in_few_moves() {
    let tables = table_cache();
    for (side, most) in Side::ALL.into_iter().zip([6, 31, 80, 200, 400]) {
        for board in solvable(side).take(10) {
            assert!(moves(Solver::Fast, board, &tables) <= most, "{board:?}");
        }
    }
}

#[test]
fn fast_finishes_where_its_beam_is_stuck() {
    for board in solvable(Side::LARGEST).take(5) {
        length(board, fast::solve(board, 1, &mut Monitor::new(&Progress::default())));
    }
}

#[test]
fn depth_first_search_gives_up_and_says_how_deep_it_got() {
    let start = board("8 6 7 2 5 4 3 0 1");
    let stop = dfs::solve(start, 1000, &mut Monitor::new(&Progress::default())).unwrap_err();
    // About 1,000 boards lie within 11 moves.
    assert_eq!(stop, StopReason::GaveUp { depth: 11 });
}

#[test]
fn what_needs_no_search_is_said_without_one() {
    let (tables, progress) = (table_cache(), Progress::default());
    let mut monitor = Monitor::new(&progress);
    let impossible = board("1 2 3 4 5 6 7 8 9 10 11 12 13 15 14 0");
    for solver in SHORTEST.into_iter().chain([Solver::Fast]) {
        assert!(matches!(
            solver.solve(impossible, &tables, &mut monitor),
            Err(StopReason::Unsolvable(_))
        ));
        assert_eq!(solver.solve(Board::solved(side(4)), &tables, &mut monitor), Ok(vec![]));
    }
    let large = Board::scrambled(side(5), 3, 0);
    assert_eq!(SHORTEST[0].solve(large, &tables, &mut monitor), Err(StopReason::TooLarge(side(5))));
    let large = Board::of(side(5), [2, 1].into_iter().chain(3..25).chain([0]));
    assert!(matches!(
        SHORTEST[0].solve(large, &tables, &mut monitor),
        Err(StopReason::Unsolvable(_))
    ));
    assert_eq!(monitor.visited(), 0);
}

#[test]
fn every_search_can_be_cancelled_or_run_out_of_time() {
    let (tables, hard) = (table_cache(), board("8 6 7 2 5 4 3 0 1"));
    for solver in SHORTEST.into_iter().chain([Solver::Fast]) {
        let progress = Progress::default();
        let hurried = &mut Monitor::new(&progress).with_time_limit(Duration::ZERO);
        assert_eq!(solver.solve(hard, &tables, hurried), Err(StopReason::OutOfTime));
        progress.cancel();
        assert_eq!(
            solver.solve(hard, &tables, &mut Monitor::new(&progress)),
            Err(StopReason::Cancelled)
        );
    }
}

#[test]
fn tables_whose_building_was_cancelled_are_not_used() {
    let (tables, progress, hard) = (table_cache(), Progress::default(), board("8 6 7 2 5 4 3 0 1"));
    progress.cancel();
    assert_eq!(
        SHORTEST[0].solve(hard, &tables, &mut Monitor::new(&progress)),
        Err(StopReason::Cancelled)
    );
    assert_eq!((progress.table_progress(), moves(SHORTEST[0], hard, &tables)), (None, 31));
}

#[test]
fn a_viewer_sees_every_board_at_a_depth_that_reaches_it() {
    let (tables, start) = (table_cache(), Board::scrambled(side(3), 8, 3));
    for solver in SHORTEST.into_iter().chain([Solver::Fast]) {
        let (progress, (viewer, shown)) = (Progress::default(), mpsc::sync_channel(100_000));
        let mut monitor = Monitor::new(&progress).with_viewer(Some(viewer));
        length(start, solver.solve(start, &tables, &mut monitor));
        let visits = Vec::from_iter(shown.try_iter());
        assert!(visits.iter().map(|visit| visit.number).eq(1..=monitor.visited()));
        assert!(visits.iter().any(|visit| visit.board.is_solved()));
        let mut seen = vec![(start, 0)];
        for Visit { board, depth, .. } in visits {
            let mut parents = side(3).neighbours(board.gap()).map(|cell| board.with_gap_at(cell));
            assert!(parents.any(|parent| seen.contains(&(parent, depth - 1))), "{solver:?}");
            seen.push((board, depth));
        }
    }
}

#[test]
fn an_answer_is_followed_to_its_first_illegal_move() {
    let (start, impossible) = (board("1 2 3 4 5 6 0 7 8"), board("2 1 3 0"));
    let illegal = Verdict::Illegal { number: 2, total: 3, why: IllegalMove::NotNextToGap(1) };
    assert_eq!(
        Attempt::judge(start, Some(&[7, 1, 8])),
        Attempt { moves: vec![7], verdict: illegal }
    );
    assert_eq!(Attempt::judge(start, Some(&[7, 8, 6])).verdict, Verdict::EndsUnsolved { moves: 3 });
    assert_eq!(Attempt::judge(start, None).verdict, Verdict::WronglyRefuses);
    assert!(matches!(Attempt::judge(impossible, None).verdict, Verdict::RightlyRefuses(_)));
}
