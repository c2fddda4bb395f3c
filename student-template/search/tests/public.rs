//! The public tests, with a module for each group.
//!
//! The searches are tried on small puzzles that are defined here, so they can pass
//! before your board works.

use search::State;

/// A town, and a map of one-way roads such as `"ab bC"`. Capital letters are goals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Town(char, &'static str);

impl State for Town {
    fn is_goal(&self) -> bool {
        self.0.is_uppercase()
    }

    fn neighbours(&self) -> Vec<Self> {
        let Town(name, roads) = *self;
        let ends = roads.split(' ').filter_map(|road| road.strip_prefix(name));
        ends.flat_map(str::chars)
            .map(|to| Town(to, roads))
            .collect()
    }
}

/// A point on an endless line, whose goal is 10. A search that strays fails at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point(isize);

impl State for Point {
    fn is_goal(&self) -> bool {
        self.0 == 10
    }

    fn neighbours(&self) -> Vec<Self> {
        assert!(
            (0..=10).contains(&self.0),
            "{self:?} was expanded needlessly"
        );
        vec![Point(self.0 - 1), Point(self.0 + 1)]
    }
}

/// The items in order, for answers that may come in any order.
fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

mod parse {
    use search::{Board, ParseError};

    #[test]
    fn reads_row_by_row() -> Result<(), ParseError> {
        let board: Board<3> = "1 2 3\n4 0 6\n7 5 8".parse()?;
        assert_eq!(board, Board([[1, 2, 3], [4, 0, 6], [7, 5, 8]]));
        Ok(())
    }

    #[test]
    fn refuses_a_word() {
        let board = "1 two 3 0".parse::<Board<2>>();
        assert_eq!(board, Err(ParseError::NotANumber("two".into())));
    }

    #[test]
    fn refuses_too_few_numbers() {
        let board = "1 2 0".parse::<Board<2>>();
        assert_eq!(board, Err(ParseError::WrongCount(3)));
    }

    #[test]
    fn refuses_a_repeated_number() {
        let board = "1 2 3 4 5 6 7 7 0".parse::<Board<3>>();
        assert_eq!(board, Err(ParseError::Missing(8)));
    }
}

mod moves {
    use super::sorted;
    use search::{Board, State};

    #[test]
    fn goal_has_the_gap_last() {
        assert!(Board([[1, 2, 3], [4, 5, 6], [7, 8, 0]]).is_goal());
        assert!(!Board([[0, 1, 2], [3, 4, 5], [6, 7, 8]]).is_goal());
    }

    #[test]
    fn corner_has_two() {
        let found = Board([[1, 2], [3, 0]]).neighbours();
        let expected = [Board([[1, 0], [3, 2]]), Board([[1, 2], [0, 3]])];
        assert_eq!(sorted(found), expected);
    }

    #[test]
    fn centre_has_four() {
        let found = Board([[1, 2, 3], [4, 0, 5], [6, 7, 8]]).neighbours();
        let expected = [
            Board([[1, 0, 3], [4, 2, 5], [6, 7, 8]]),
            Board([[1, 2, 3], [0, 4, 5], [6, 7, 8]]),
            Board([[1, 2, 3], [4, 5, 0], [6, 7, 8]]),
            Board([[1, 2, 3], [4, 7, 5], [6, 0, 8]]),
        ];
        assert_eq!(sorted(found), expected);
    }
}

mod manhattan {
    use search::Board;

    #[test]
    fn adds_up_every_tile() {
        assert_eq!(Board([[8, 1, 3], [4, 0, 2], [7, 6, 5]]).manhattan(), 10);
    }
}

mod walk {
    use super::{sorted, Point, Town};
    use search::walk::Walk;

    /// The walk from town `a`. It is cut short in case it never ends.
    fn visits(roads: &'static str) -> Vec<(char, usize)> {
        let walk = Walk::new(Town('a', roads)).take(20);
        walk.map(|(town, moves)| (town.0, moves)).collect()
    }

    #[test]
    fn counts_the_moves() {
        assert_eq!(visits("ab bc"), [('a', 0), ('b', 1), ('c', 2)]);
    }

    #[test]
    fn yields_each_state_once() {
        let expected = [('a', 0), ('b', 1), ('c', 1), ('d', 2)];
        assert_eq!(sorted(visits("ab ac bd cd da")), expected);
    }

    #[test]
    fn is_lazy() {
        assert_eq!(Walk::new(Point(0)).next(), Some((Point(0), 0)));
    }
}

mod astar {
    use super::{Point, Town};
    use search::astar::shortest_path;

    /// The names along the path from `start`.
    fn route(start: Town, heuristic: impl Fn(&Town) -> usize) -> Option<String> {
        let path = shortest_path(start, heuristic)?;
        Some(path.iter().map(|town| town.0).collect())
    }

    #[test]
    fn includes_both_ends() {
        assert_eq!(route(Town('a', "ab bC"), |_| 0).as_deref(), Some("abC"));
    }

    #[test]
    fn gives_up_on_a_ring() {
        assert_eq!(route(Town('a', "ab bc ca"), |_| 0), None);
    }

    #[test]
    fn is_not_greedy() {
        // The long way looks better at every step.
        let start = Town('a', "ab bc cd dZ ae eZ");
        let found = route(start, |town| usize::from(town.0 == 'e'));
        assert_eq!(found.as_deref(), Some("aeZ"));
    }

    #[test]
    fn follows_the_heuristic() {
        let found = shortest_path(Point(0), |point| point.0.abs_diff(10));
        assert_eq!(found, Some((0..=10).map(Point).collect()));
    }
}

mod parallel {
    use search::parallel::map;
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::thread;

    #[test]
    fn keeps_the_order() {
        assert_eq!(map(&[3, 1, 4, 1, 5], 2, |n| n * 10), [30, 10, 40, 10, 50]);
    }

    #[test]
    fn takes_no_items() {
        assert_eq!(map(&[0; 0], 2, |n| n + 1), []);
    }

    #[test]
    #[should_panic(expected = "at least one worker")]
    fn refuses_no_workers() {
        map(&[1, 2], 0, |n| n + 1);
    }

    /// Each job waits for the other two, so this hangs unless all three run at once.
    #[test]
    fn runs_jobs_at_once() {
        let barrier = Barrier::new(3);
        let threads = map(&[(); 3], 3, |_| {
            barrier.wait();
            thread::current().id()
        });
        assert_eq!(HashSet::<_>::from_iter(threads).len(), 3);
    }
}

mod together {
    use search::{astar::shortest_path, parallel, walk::Walk, Board};

    #[test]
    fn walk_reaches_half_of_the_boards() {
        assert_eq!(Walk::new(Board([[1, 2], [3, 0]])).take(25).count(), 12);
    }

    #[test]
    fn solves_boards_in_parallel() {
        let texts = ["1 2 3 4 0 6 7 5 8", "8 1 3 4 0 2 7 6 5"];
        let moves = parallel::map(&texts, 2, |text| {
            let board: Board<3> = text.parse().ok()?;
            Some(shortest_path(board, Board::manhattan)?.len() - 1)
        });
        assert_eq!(moves, [Some(2), Some(14)]);
    }
}
