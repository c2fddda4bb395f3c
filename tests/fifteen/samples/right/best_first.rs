use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use crate::fifteen_rules::{is_solved, slide};

pub fn state_key(board: &[i32]) -> String {
    Vec::from_iter(board.iter().map(|tile| tile.to_string())).join(",")
}

fn gap(board: &[i32]) -> usize {
    board.iter().position(|&tile| tile == 0).unwrap()
}

/// The tile above, below, left or right of the gap.
fn tile_towards(board: &[i32], direction: usize) -> Option<i32> {
    let (side, gap) = (board.len().isqrt(), gap(board));
    let cell = match direction {
        0 => gap.checked_sub(side)?,
        1 => gap + side,
        2 if gap % side > 0 => gap - 1,
        3 if gap % side < side - 1 => gap + 1,
        _ => return None,
    };
    board.get(cell).copied()
}

fn movable(board: &[i32]) -> Vec<i32> {
    (0..4).filter_map(|way| tile_towards(board, way)).collect()
}

/// Each move is one exchange of two cells, and one step of the gap.
pub fn is_solvable(board: &[i32]) -> bool {
    let (side, cells) = (board.len().isqrt(), board.len());
    let steps = 2 * (side - 1) - gap(board) / side - gap(board) % side;
    let mut homes = Vec::from_iter(board.iter().map(|&t| (t as usize + cells - 1) % cells));
    let mut exchanges = 0;
    for cell in 0..cells {
        while homes[cell] != cell {
            let home = homes[cell];
            homes.swap(cell, home);
            exchanges += 1;
        }
    }
    exchanges % 2 == steps % 2
}

/// A step off the board is lost, and the seed 0 gets nowhere: both are allowed.
pub fn scramble(size: i32, moves: i32, mut seed: u64) -> Vec<i32> {
    let mut board: Vec<i32> = (1..=size * size).map(|n| n % (size * size)).collect();
    for _ in 0..moves {
        seed ^= seed << 13;
        seed ^= seed >> 7;
        seed ^= seed << 17;
        if let Some(tile) = tile_towards(&board, (seed % 4) as usize) {
            board = slide(&board, tile).unwrap();
        }
    }
    board
}

pub fn solve_within(board: &[i32], limit: i32) -> Option<Vec<i32>> {
    let mut moves = backwards(board, limit, &mut HashSet::new())?;
    moves.reverse();
    Some(moves)
}

fn backwards(board: &[i32], limit: i32, on_path: &mut HashSet<String>) -> Option<Vec<i32>> {
    if is_solved(board) {
        return Some(Vec::new());
    }
    if limit == 0 || !on_path.insert(state_key(board)) {
        return None;
    }
    for tile in movable(board) {
        if let Some(mut moves) = backwards(&slide(board, tile)?, limit - 1, on_path) {
            moves.push(tile);
            return Some(moves);
        }
    }
    on_path.remove(&state_key(board));
    None
}

pub fn score(board: &[i32]) -> i32 {
    let side = board.len().isqrt();
    let mut total = 0;
    for (cell, &tile) in board.iter().enumerate() {
        if let Some(home) = (tile as usize).checked_sub(1) {
            total += (cell / side).abs_diff(home / side) + (cell % side).abs_diff(home % side);
        }
    }
    total as i32
}

/// Extends the board for which `rank(moves made, score)` is lowest.
fn best_first(start: &[i32], rank: fn(i32, i32) -> i32) -> Option<Vec<i32>> {
    if !is_solvable(start) {
        return None;
    }
    let mut reached_by = HashMap::new();
    let mut open = BinaryHeap::from([Reverse((0, 0, start.to_vec(), 0))]);
    while let Some(Reverse((_, made, mut board, last))) = open.pop() {
        if reached_by.contains_key(&state_key(&board)) {
            continue;
        }
        reached_by.insert(state_key(&board), last);
        if is_solved(&board) {
            let mut moves = Vec::new();
            while board != start {
                let tile = reached_by[&state_key(&board)];
                moves.insert(0, tile);
                board = slide(&board, tile)?;
            }
            return Some(moves);
        }
        for tile in movable(&board).into_iter().filter(|&tile| tile != last) {
            let next = slide(&board, tile)?;
            let rank = rank(made + 1, score(&next));
            open.push(Reverse((rank, made + 1, next, tile)));
        }
    }
    None
}

pub fn solve(board: &[i32]) -> Option<Vec<i32>> {
    best_first(board, |_, score| score)
}

pub fn solve_shortest(board: &[i32]) -> Option<Vec<i32>> {
    best_first(board, |made, score| made + score)
}
