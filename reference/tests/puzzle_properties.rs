//! Holds each puzzle function to a naive oracle on seeded random input.
//!
//! The oracles use the parts of `std` that submissions may not, and none calls the reference.

use fastrand::Rng;
use reference::puzzle::*;

type Board = Vec<i32>;
type Path = Vec<Board>;

fn for_each_seed(check: impl Fn(&mut Rng)) {
    for seed in 0..500 {
        check(&mut Rng::with_seed(seed));
    }
}

/// Drawn from few values, so that repeats and would-be markers are common.
fn value(rng: &mut Rng) -> i32 {
    rng.choice([i32::MIN, -2, -1, 0, 1, 2, 3, i32::MAX])
        .unwrap()
}

fn values(rng: &mut Rng) -> Vec<i32> {
    (0..rng.usize(0..9)).map(|_| value(rng)).collect()
}

fn words(rng: &mut Rng) -> Vec<String> {
    values(rng).iter().map(i32::to_string).collect()
}

/// Usually in `0..len` or just outside it, and sometimes far outside.
fn any_index(rng: &mut Rng, len: usize) -> i32 {
    match rng.u8(0..10) {
        0 => value(rng),
        _ => rng.i32(-1..=len as i32),
    }
}

fn indexes(rng: &mut Rng, len: usize) -> Vec<i32> {
    (0..rng.usize(0..5)).map(|_| any_index(rng, len)).collect()
}

fn solved(side: i32) -> Board {
    (0..side * side).collect()
}

fn shuffled(rng: &mut Rng) -> Board {
    let mut board = solved(rng.i32(2..=6));
    rng.shuffle(&mut board);
    board
}

/// A random walk from `start`, newest board first. It may step back.
fn walk(rng: &mut Rng, start: Board, most_moves: usize) -> Path {
    let mut path = vec![start];
    for _ in 0..rng.usize(0..=most_moves) {
        path.insert(0, rng.choice(next_boards(&path[0])).unwrap());
    }
    path
}

fn sorted<T: Ord>(mut list: Vec<T>) -> Vec<T> {
    list.sort();
    list
}

fn element(x: &[i32], n: i32) -> Option<i32> {
    x.get(usize::try_from(n).ok()?).copied()
}

/// Every `(x, y)` of a board, in the order of its list.
fn cells(side: i32) -> Vec<(i32, i32)> {
    (0..side)
        .flat_map(|y| (0..side).map(move |x| (x, y)))
        .collect()
}

fn gap(board: &[i32]) -> usize {
    board.iter().position(|&tile| tile == 0).unwrap()
}

fn next_to_gap(board: &[i32]) -> Vec<i32> {
    let cells = cells((board.len() as f64).sqrt() as i32);
    let (gap_x, gap_y) = cells[gap(board)];
    (0..)
        .zip(cells)
        .filter(|(_, (x, y))| x.abs_diff(gap_x) + y.abs_diff(gap_y) == 1)
        .map(|(position, _)| position)
        .collect()
}

fn slide(board: &[i32], position: i32) -> Board {
    let mut next = board.to_vec();
    next.swap(gap(board), position as usize);
    next
}

fn next_boards(board: &[i32]) -> Vec<Board> {
    let positions = next_to_gap(board).into_iter();
    positions.map(|position| slide(board, position)).collect()
}

fn extensions(path: &Path) -> Vec<Path> {
    let boards = next_boards(&path[0]).into_iter();
    boards.map(|b| [vec![b], path.clone()].concat()).collect()
}

/// Depth first, and without stopping at the solved board, unlike the reference.
fn solutions(path: &Path, moves_left: i32) -> Vec<Path> {
    let mut found = Vec::new();
    if path[0].iter().copied().eq(0..path[0].len() as i32) {
        found.push(path.clone());
    }
    if moves_left > 0 {
        for longer in extensions(path) {
            if !path.contains(&longer[0]) {
                found.extend(solutions(&longer, moves_left - 1));
            }
        }
    }
    found
}

#[test]
fn get_val_is_checked_indexing() {
    for_each_seed(|rng| {
        let x = values(rng);
        let n = any_index(rng, x.len());
        assert_eq!(get_val(&x, n), element(&x, n).unwrap_or(-1), "{x:?} {n}");
    });
}

#[test]
fn get_vals_gives_every_element_or_none() {
    for_each_seed(|rng| {
        let x = values(rng);
        let y = indexes(rng, x.len());
        let expected: Option<Vec<i32>> = y.iter().map(|&n| element(&x, n)).collect();
        let expected = expected.unwrap_or_default();
        assert_eq!(get_vals(&x, &y), expected, "{x:?} {y:?}");
    });
}

#[test]
fn distinct_keeps_values_whose_first_place_is_their_last() {
    for_each_seed(|rng| {
        let x = words(rng);
        let mut expected = x.clone();
        expected.retain(|v| x.iter().position(|w| w == v) == x.iter().rposition(|w| w == v));
        assert_eq!(distinct(&x), expected, "{x:?}");
    });
}

#[test]
fn list_swap_val_exchanges_every_occurrence() {
    for_each_seed(|rng| {
        let (b, u, v) = (values(rng), value(rng), value(rng));
        let swap = |&n: &i32| if n == u || n == v { n ^ u ^ v } else { n };
        let expected: Vec<i32> = b.iter().map(swap).collect();
        assert_eq!(list_swap_val(&b, u, v), expected, "{b:?} {u} {v}");
    });
}

#[test]
fn index_finds_the_first_occurrence() {
    for_each_seed(|rng| {
        let (x, v) = (words(rng), value(rng).to_string());
        let expected = x.iter().position(|w| *w == v).map_or(-1, |i| i as i32);
        assert_eq!(index(&x, v.clone()), expected, "{x:?} {v}");
    });
}

#[test]
fn remove_counts_in_the_original_list() {
    for_each_seed(|rng| {
        let x = words(rng);
        let y = indexes(rng, x.len());
        let kept = (0..).zip(x.clone()).filter(|(i, _)| !y.contains(i));
        let expected: Vec<String> = kept.map(|(_, word)| word).collect();
        assert_eq!(remove(&x, &y), expected, "{x:?} {y:?}");
    });
}

#[test]
fn find_new_keeps_what_the_second_list_lacks() {
    for_each_seed(|rng| {
        let (x, y) = (words(rng), words(rng));
        let mut expected = x.clone();
        expected.retain(|word| !y.contains(word));
        assert_eq!(find_new(&x, &y), expected, "{x:?} {y:?}");
    });
}

#[test]
fn is_sorted_accepts_just_the_lists_that_sorting_leaves_alone() {
    for_each_seed(|rng| {
        let mut x = sorted(values(rng));
        x.insert(rng.usize(0..=x.len()), value(rng));
        x.truncate(rng.usize(0..12));
        assert_eq!(is_sorted(&x), x == sorted(x.clone()), "{x:?}");
    });
}

#[test]
fn grow_lists_puts_each_element_in_front() {
    for_each_seed(|rng| {
        let (x, y) = (words(rng), words(rng));
        let expected: Vec<_> = x.chunks(1).map(|head| [head, &y].concat()).collect();
        assert_eq!(grow_lists(&x, &y), expected, "{x:?} {y:?}");
    });
}

#[test]
fn concat_lists_joins_in_order() {
    for_each_seed(|rng| {
        let x: Vec<_> = (0..rng.usize(0..5)).map(|_| words(rng)).collect();
        assert_eq!(concat_lists(&x), x.concat(), "{x:?}");
    });
}

#[test]
fn find_board_size_is_the_side() {
    for side in 2..100 {
        assert_eq!(find_board_size(&solved(side)), side);
    }
}

#[test]
fn pos_of_xy_finds_the_cell_in_reading_order() {
    for_each_seed(|rng| {
        let side = rng.usize(2..=6);
        let xy = (any_index(rng, side), any_index(rng, side));
        let s = side as i32;
        let found = cells(s).iter().position(|&cell| cell == xy);
        let expected = found.map_or(-1, |p| p as i32);
        assert_eq!(pos_of_xy(xy, s), expected, "{xy:?} {s}");
    });
}

#[test]
fn xy_of_pos_lists_the_cells_in_reading_order() {
    for s in 2..=12 {
        let actual: Vec<_> = (0..s * s).map(|p| xy_of_pos(p, s)).collect();
        assert_eq!(actual, cells(s));
    }
}

#[test]
fn move_pos_gives_the_cells_one_step_from_the_gap() {
    for_each_seed(|rng| {
        let b = shuffled(rng);
        assert_eq!(move_pos(&b), next_to_gap(&b), "{b:?}");
    });
}

#[test]
fn make_move_swaps_the_tile_and_the_gap() {
    for_each_seed(|rng| {
        let b = shuffled(rng);
        let x = rng.choice(next_to_gap(&b)).unwrap();
        assert_eq!(make_move(&b, x), slide(&b, x), "{b:?} {x}");
    });
}

#[test]
fn make_moves_gives_every_next_board_in_order() {
    for_each_seed(|rng| {
        let b = shuffled(rng);
        assert_eq!(make_moves(&b), next_boards(&b), "{b:?}");
    });
}

#[test]
fn single_move_extends_every_path_in_every_way() {
    for_each_seed(|rng| {
        let start = shuffled(rng);
        let x: Vec<Path> = (0..rng.usize(0..4))
            .map(|_| walk(rng, start.clone(), 3))
            .collect();
        let expected = x.iter().flat_map(extensions).collect();
        assert_eq!(sorted(single_move(&x)), sorted(expected), "{x:?}");
    });
}

#[test]
fn solve_board_agrees_with_depth_first_search() {
    let mut rng = Rng::with_seed(0);
    let (mut without_solution, mut with_several) = (0, 0);
    for (side, most_moves, rounds) in [(2, 30, 100), (3, 13, 30), (4, 8, 15), (6, 5, 15)] {
        for _ in 0..rounds {
            let b = walk(&mut rng, solved(side), most_moves as usize).remove(0);
            let n = rng.i32(0..=most_moves);
            let expected = sorted(solutions(&vec![b.clone()], n));
            assert_eq!(sorted(solve_board(&b, n)), expected, "{b:?} {n}");
            without_solution += usize::from(expected.is_empty());
            with_several += usize::from(expected.len() > 1);
        }
    }
    assert!(without_solution > 10 && with_several > 10, "too few kinds");
}
