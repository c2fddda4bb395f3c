//! Tests the boards, the moves and the notation.

use std::collections::HashMap;

use super::*;

pub fn board(text: &str) -> Board {
    text.parse().unwrap()
}

pub fn side(tiles: usize) -> Side {
    Side::with_cells(tiles * tiles).unwrap()
}

/// Finds every board within `max_moves` of solved, and its distance, by breadth-first search.
pub fn distances(side: Side, max_moves: usize) -> HashMap<Board, usize> {
    let mut layer = vec![Board::solved(side)];
    let mut distances = HashMap::from([(layer[0], 0)]);
    for depth in 1..=max_moves {
        let next =
            layer.iter().flat_map(|it| side.neighbours(it.gap()).map(|cell| it.with_gap_at(cell)));
        layer = next.filter(|&board| *distances.entry(board).or_insert(depth) == depth).collect();
        layer.sort_by_key(Board::list);
        layer.dedup();
    }
    distances
}

#[test]
fn only_a_tile_next_to_the_gap_slides() {
    let start = board("1 2 3 0 4 5 6 7 8");
    let mut game = Game::new(start);
    // Tile 3 is before the gap in the list, but in another row.
    assert_eq!(game.slide(3), Err(IllegalMove::NotNextToGap(3)));
    assert_eq!(game.slide(2), Err(IllegalMove::NotNextToGap(2)));
    for number in [0, 9, -1, 257] {
        assert_eq!(game.slide(number), Err(IllegalMove::NoSuchTile(number)));
    }
    assert_eq!(game.push(Direction::Right), Err(IllegalMove::NoTileToSlide(Direction::Right)));
    assert_eq!((game.board(), game.moves()), (start, 0));
    assert_eq!(game.slide(4), Ok(Slide { from: 4, to: 3 }));
    assert_eq!((game.board(), game.moves()), (board("1 2 3 4 0 5 6 7 8"), 1));
}

#[test]
fn an_arrow_slides_a_tile_its_own_way() {
    for (direction, tile) in Direction::ALL.into_iter().zip([7, 5, 4, 2]) {
        let mut game = Game::new(board("1 2 3 4 0 5 6 7 8"));
        game.push(direction).unwrap();
        assert_eq!(game.board().at(4), tile, "{direction:?}");
    }
}

#[test]
fn undo_goes_back_through_every_board() {
    let mut random = fastrand::Rng::with_seed(1);
    for side in Side::ALL {
        let (mut game, mut earlier) = (Game::new(Board::shuffled(side, 1)), Vec::new());
        for _ in 0..100 {
            let before = game.board();
            earlier.extend(game.push(Direction::ALL[random.usize(..4)]).ok().map(|_| before));
        }
        assert!(game.moves() == earlier.len() && game.moves() > 20);
        while let Some(before) = earlier.pop() {
            game.undo().unwrap();
            assert_eq!(game.board(), before);
        }
        assert_eq!((game.undo(), game.moves()), (None, 0));
    }
}

#[test]
fn a_scramble_is_solvable_within_its_moves_and_not_solved() {
    for side in Side::ALL {
        let near = distances(side, 6);
        for moves in (1..=24).chain([1000]) {
            let board = Board::scrambled(side, moves, moves.into());
            assert!(!board.is_solved() && board.why_unsolvable().is_none(), "{board:?}");
            assert!(moves > 6 || near[&board] <= moves.into());
        }
    }
}

#[test]
fn a_random_board_is_unsolvable_just_where_no_moves_reach_it() {
    for side in [side(2), side(3)] {
        let reached = distances(side, 31);
        let boards = Vec::from_iter((0..400).map(|seed| Board::shuffled(side, seed)));
        for board in &boards {
            assert!(!board.is_solved());
            assert_eq!(board.why_unsolvable().is_none(), reached.contains_key(board), "{board:?}");
        }
        assert!((150..250).contains(&boards.iter().filter_map(Board::why_unsolvable).count()));
    }
}

#[test]
fn the_reason_gives_the_counts() {
    let reason = |text| board(text).why_unsolvable().unwrap().to_string();
    assert!(reason("3 2 1 4 5 6 7 8 0").starts_with("Pairs of tiles in the wrong order: 3. That"));
    assert!(
        reason("1 2 3 4 5 6 7 8 9 10 11 0 12 13 14 15").starts_with(
            "Pairs of tiles in the wrong order: 0. Rows below the gap: 1. Together: 1."
        )
    );
}

#[test]
fn a_reflection_is_as_far_from_solved() {
    let near = distances(side(4), 9);
    assert!(near.iter().all(|(board, moves)| near[&board.reflected()] == *moves));
    assert_eq!(board("1 2 0 3").reflected(), board("1 0 3 2"));
}

#[test]
fn a_board_is_read_as_people_write_it() {
    for text in ["1 2 0 3", "1,2,0,3", " [1, 2, 0, 3]\r\n", "1\t2\n0\u{a0}03,"] {
        assert_eq!(board(text).tiles(), [1, 2, 0, 3]);
    }
    let why = |text: &str| text.parse::<Board>().unwrap_err();
    assert_eq!(why(""), BadBoard::Count(0));
    assert_eq!(why("0"), BadBoard::Count(1));
    assert_eq!(why(&"1 ".repeat(49)), BadBoard::Count(49));
    assert_eq!(why("1 2 -3 0"), BadBoard::NotANumber("-3".into()));
    assert_eq!(why("1 2 2 0"), BadBoard::Repeated { tile: 2, missing: 3 });
    for tile in ["4", "259"] {
        assert_eq!(
            why(&format!("1 2 {tile} 0")),
            BadBoard::NoSuchTile { tile: tile.into(), side: side(2) }
        );
    }
}
