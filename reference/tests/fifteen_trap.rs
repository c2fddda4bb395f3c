//! The secret test "boards met twice" defeats a plain visited set, however the search is arranged.

use std::collections::HashSet;

use reference::fifteen::{score, solve_within};
use reference::fifteen_rules::{is_solved, slide};

const TESTS: &str = include_str!("../../tests/fifteen/secret/search.toml");

/// The board and the limit of each written case.
fn cases() -> Vec<(Vec<i32>, i32)> {
    let mut tests = TESTS.split("[[test]]");
    let test = tests.find(|test| test.contains("name = \"boards met twice\""));
    let calls = test.unwrap().split("solve_within(").skip(1);
    let parse = |call: &str| {
        let numbers = call[..call.find(')').unwrap()].split(',');
        let mut board =
            Vec::from_iter(numbers.map(|n| n.trim_matches(['[', ']', ' ']).parse().unwrap()));
        let limit = board.pop().unwrap();
        (board, limit)
    };
    calls.map(parse).collect()
}

#[derive(Clone, Copy, Debug)]
enum Order {
    /// The gap's steps on a 3×3 board, as changes to its index.
    Steps([i32; 4]),
    /// By tile: 1 for ascending and -1 for descending.
    Tiles(i32),
}

/// When a board joins the visited set.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    IfMovesAreLeft,
    OnEntry,
    WithItsSiblings,
}

#[derive(Debug)]
struct PlainSearch {
    order: Order,
    mark: Mark,
    /// 1 for the lowest score first, -1 for the highest, 0 to go by `order` alone.
    by_score: i32,
    prunes: bool,
}

impl PlainSearch {
    fn finds(&self, board: &[i32], left: i32, visited: &mut HashSet<Vec<i32>>) -> bool {
        if is_solved(board) {
            return true;
        }
        if (self.prunes && score(board) > left) || (left == 0 && self.mark == Mark::IfMovesAreLeft)
        {
            return false;
        }
        let is_new = visited.insert(board.to_vec()) || self.mark == Mark::WithItsSiblings;
        if !is_new || left == 0 {
            return false;
        }
        let gap = |board: &[i32]| board.iter().position(|&tile| tile == 0).unwrap() as i32;
        let mut choices = Vec::from_iter(
            board
                .iter()
                .filter_map(|&tile| Some((tile, slide(board, tile)?))),
        );
        choices.sort_by_cached_key(|(tile, next)| {
            let rank = match self.order {
                Order::Steps(steps) => {
                    let step = gap(next) - gap(board);
                    steps.iter().position(|&other| other == step).unwrap() as i32
                }
                Order::Tiles(sign) => sign * tile,
            };
            (self.by_score * score(next), rank)
        });
        if self.mark == Mark::WithItsSiblings {
            choices.retain(|(_, next)| visited.insert(next.clone()));
        }
        choices
            .iter()
            .any(|(_, next)| self.finds(next, left - 1, visited))
    }
}

fn orders() -> Vec<Order> {
    let steps = (0..256)
        .map(|n| [1, 4, 16, 64].map(|place| [-3, -1, 1, 3][n / place % 4]))
        .filter(|steps| HashSet::from(*steps).len() == 4);
    steps
        .map(Order::Steps)
        .chain([1, -1].map(Order::Tiles))
        .collect()
}

#[test]
fn every_plain_search_loses_a_solution() {
    let (cases, orders) = (cases(), orders());
    assert_eq!((cases.len(), orders.len()), (7, 26));
    for (board, limit) in &cases {
        assert!(solve_within(board, *limit).is_some(), "{board:?}");
    }
    for order in orders {
        for mark in [Mark::IfMovesAreLeft, Mark::OnEntry, Mark::WithItsSiblings] {
            for (by_score, prunes) in [0, 1, -1]
                .into_iter()
                .flat_map(|by| [(by, false), (by, true)])
            {
                let search = PlainSearch {
                    order,
                    mark,
                    by_score,
                    prunes,
                };
                let finds = |board: &[i32], limit| search.finds(board, limit, &mut HashSet::new());
                assert!(
                    finds(&[0, 1, 3, 4, 2, 5, 7, 8, 6], 4),
                    "{search:?} finds nothing at all"
                );
                assert!(
                    !cases.iter().all(|(board, limit)| finds(board, *limit)),
                    "{search:?} passes"
                );
            }
        }
    }
}
