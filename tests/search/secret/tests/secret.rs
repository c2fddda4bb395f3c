//! The secret tests. Their modules are named like the public ones, so one pattern
//! in the manifest takes both.

use search::{Board, State};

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

/// The solved board, made without the student's code.
fn solved<const N: usize>() -> Board<N> {
    use std::array::from_fn;
    Board(from_fn(|row| from_fn(|col| (row * N + col + 1) % (N * N))))
}

/// The board with the contents of two cells exchanged. Cells are numbered row by row.
fn swapped<const N: usize>(mut board: Board<N>, a: usize, b: usize) -> Board<N> {
    board.0.as_flattened_mut().swap(a, b);
    board
}

mod parse {
    use super::solved;
    use search::{Board, ParseError};

    #[test]
    fn takes_any_whitespace() {
        let text = "  1  2\t3 4 5 6\r\n7 8 9 10 11\n\n12 13 14 15 0\n";
        assert_eq!(text.parse(), Ok(solved::<4>()));
    }

    #[test]
    fn gives_the_first_error() {
        for (text, error) in [
            ("1 -2 x", ParseError::NotANumber("-2".into())),
            ("1 2 3 0 4 x", ParseError::NotANumber("x".into())),
            ("", ParseError::WrongCount(0)),
            ("1 2 3 0 4", ParseError::WrongCount(5)),
            ("1 2 3 4", ParseError::Missing(0)),
            ("300 0 2 2", ParseError::Missing(1)),
        ] {
            assert_eq!(text.parse::<Board<2>>(), Err(error), "for {text:?}");
        }
    }
}

mod moves {
    use super::{solved, swapped};
    use search::State;

    #[test]
    fn goal_needs_every_cell_right() {
        assert!(solved::<2>().is_goal());
        assert!(solved::<5>().is_goal());
        for cell in 0..24 {
            let board = swapped(solved::<5>(), cell, cell + 1);
            assert!(!board.is_goal(), "for {board:?}");
        }
    }

    #[test]
    fn edges_do_not_wrap() {
        for (gap, cells) in [
            (0, &[1, 4][..]),
            (2, &[1, 3, 6]),
            (3, &[2, 7]),
            (4, &[0, 5, 8]),
            (11, &[7, 10, 15]),
            (12, &[8, 13]),
            (15, &[11, 14]),
        ] {
            let board = swapped(solved::<4>(), gap, 15);
            let mut expected = Vec::from_iter(cells.iter().map(|&cell| swapped(board, gap, cell)));
            let mut found = board.neighbours();
            expected.sort();
            found.sort();
            assert_eq!(found, expected, "for {board:?}");
        }
    }
}

mod manhattan {
    use super::{solved, swapped};

    #[test]
    fn follows_a_tile_to_every_cell() {
        for cell in 0..24 {
            // The first tile and this one are equally far from home.
            let board = swapped(solved::<5>(), 0, cell);
            let expected = 2 * (cell / 5 + cell % 5);
            assert_eq!(board.manhattan(), expected, "for {board:?}");
        }
    }

    #[test]
    fn does_not_wrap_round_a_row() {
        assert_eq!(swapped(solved::<4>(), 3, 4).manhattan(), 8);
        // Here the gap has moved too, and doesn't count.
        assert_eq!(swapped(solved::<4>(), 12, 15).manhattan(), 3);
    }
}

mod walk {
    use super::Town;
    use search::{walk::Walk, State};

    #[test]
    fn passes_through_goals_and_ends() {
        let mut walk = Walk::new(Town('a', "aa aB aB Bc ca da"));
        for expected in [Some(('a', 0)), Some(('B', 1)), Some(('c', 2)), None] {
            assert_eq!(walk.next().map(|(town, moves)| (town.0, moves)), expected);
        }
    }

    /// A cell of an endless grid, which may be expanded only near the origin.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct Cell(usize, usize);

    impl State for Cell {
        fn is_goal(&self) -> bool {
            false
        }

        fn neighbours(&self) -> Vec<Self> {
            assert!(self.0 + self.1 < 21, "{self:?} was expanded needlessly");
            vec![Cell(self.0 + 1, self.1), Cell(self.0, self.1 + 1)]
        }
    }

    #[test]
    fn yields_nearer_states_first() {
        let mut walk = Walk::new(Cell(0, 0));
        for moves in 0..6 {
            let mut layer = Vec::from_iter(walk.by_ref().take(moves + 1));
            layer.sort();
            let expected = Vec::from_iter((0..=moves).map(|x| (Cell(x, moves - x), moves)));
            assert_eq!(layer, expected);
        }
    }
}

mod astar {
    use super::Town;
    use search::astar::shortest_path;

    /// The names along the path from `start`.
    fn route(start: Town, heuristic: impl Fn(&Town) -> usize) -> Option<String> {
        let path = shortest_path(start, heuristic)?;
        Some(path.iter().map(|town| town.0).collect())
    }

    #[test]
    fn may_start_at_a_goal() {
        assert_eq!(route(Town('A', "Ab bC"), |_| 0).as_deref(), Some("A"));
    }

    #[test]
    fn takes_the_nearest_goal() {
        for roads in ["ab ba bc cY ad dd dZ", "dZ ad ae ef fY ea"] {
            assert_eq!(route(Town('a', roads), |_| 0).as_deref(), Some("adZ"));
        }
    }

    #[test]
    fn ends_when_every_road_leads_back() {
        assert_eq!(route(Town('a', "ab ba bc cc ca"), |_| 0), None);
    }

    #[test]
    fn finds_a_better_way_to_a_waiting_state() {
        // However ties are broken, `x` is found from `c` before it is found from `d`.
        let found = route(Town('a', "ab bc cx ad dx xZ"), |town| match town.0 {
            'd' => 2,
            'x' => 1,
            _ => 0,
        });
        assert_eq!(found.as_deref(), Some("adxZ"));
    }
}

mod parallel {
    use search::parallel::map;
    use std::collections::HashSet;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::Barrier;
    use std::thread;

    #[test]
    fn does_each_job_once_in_any_split() {
        for (count, workers) in [(0, 2), (1, 1), (5, 1), (2, 6), (5, 4), (11, 3)] {
            let items = Vec::from_iter((0..count).rev());
            let calls = AtomicUsize::new(0);
            let results = map(&items, workers, |&item| {
                calls.fetch_add(1, Ordering::Relaxed);
                item
            });
            assert_eq!(results, items, "with {workers} workers");
            assert_eq!(calls.into_inner(), count, "with {workers} workers");
        }
    }

    #[test]
    fn uses_no_more_threads_than_workers() {
        let threads = map(&[(); 11], 3, |_| thread::current().id());
        assert_eq!(threads.len(), 11);
        let used = HashSet::<_>::from_iter(threads).len();
        assert!(used <= 3, "3 workers used {used} threads");
    }

    /// The jobs pass the barrier four at a time, so each thread gets three of them.
    #[test]
    fn keeps_every_worker_busy() {
        let items = Vec::from_iter(0..12);
        let barrier = Barrier::new(4);
        let results = map(&items, 4, |&item| {
            barrier.wait();
            item
        });
        assert_eq!(results, items);
    }
}

mod together {
    use super::solved;
    use search::{astar::shortest_path, walk::Walk, Board, State};

    #[test]
    fn walk_counts_the_boards_at_each_distance() {
        let expected = [1, 2, 4, 8, 16, 20, 39, 62];
        let mut found = [0; 8];
        for (_, moves) in Walk::new(solved::<3>()).take(expected.iter().sum()) {
            assert!(moves < found.len(), "a board at {moves} moves came early");
            found[moves] += 1;
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn solves_a_fifteen_puzzle() {
        let start = Board([[5, 1, 7, 3], [9, 2, 11, 4], [13, 6, 15, 8], [0, 10, 14, 12]]);
        let path = shortest_path(start, Board::manhattan).unwrap_or_default();
        assert_eq!(path.len(), 16);
        assert_eq!((path[0], path[15]), (start, solved()));
        for pair in path.windows(2) {
            assert!(pair[0].neighbours().contains(&pair[1]), "for {pair:?}");
        }
    }
}
