use std::collections::{HashMap, HashSet, VecDeque};

use crate::fifteen_rules::{is_solved, slide};

pub fn state_key(board: &[i32]) -> String {
    let mut key = String::new();
    for tile in board {
        if !key.is_empty() {
            key = format!("{key},");
        }
        key += &tile.to_string();
    }
    key
}

fn side(board: &[i32]) -> i32 {
    (board.len() as f64).sqrt() as i32
}

pub fn is_solvable(board: &[i32]) -> bool {
    let mut count = 0;
    for i in 0..board.len() {
        for j in i + 1..board.len() {
            if board[j] != 0 && board[i] > board[j] {
                count += 1;
            }
        }
        if board[i] == 0 && side(board) % 2 == 0 {
            count += side(board) - 1 - i as i32 / side(board);
        }
    }
    count % 2 == 0
}

fn next_boards(board: &[i32]) -> Vec<(i32, Vec<i32>)> {
    let mut boards = Vec::new();
    for tile in 1..board.len() as i32 {
        if let Some(next) = slide(board, tile) {
            boards.push((tile, next));
        }
    }
    boards
}

pub fn scramble(size: i32, moves: i32, seed: u64) -> Vec<i32> {
    let mut board: Vec<i32> = (1..size * size).collect();
    board.push(0);
    let mut state = seed;
    for _ in 0..moves {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let choices = next_boards(&board);
        board = choices[(state >> 32) as usize % choices.len()].1.clone();
    }
    board
}

pub fn solve_within(board: &[i32], limit: i32) -> Option<Vec<i32>> {
    let mut moves = Vec::new();
    deepen(board, limit, &mut moves, &mut HashMap::new()).then_some(moves)
}

fn deepen(
    board: &[i32],
    limit: i32,
    moves: &mut Vec<i32>,
    depths: &mut HashMap<String, usize>,
) -> bool {
    if moves.len() as i32 > limit {
        return false;
    }
    if depths.contains_key(&state_key(board)) && depths[&state_key(board)] <= moves.len() {
        return false;
    }
    depths.insert(state_key(board), moves.len());
    if is_solved(board) {
        return true;
    }
    for (tile, next) in next_boards(board) {
        moves.push(tile);
        if deepen(&next, limit, moves, depths) {
            return true;
        }
        moves.pop();
    }
    false
}

pub fn solve(board: &[i32]) -> Option<Vec<i32>> {
    if !is_solvable(board) {
        return None;
    }
    let groups: &[&[i32]] = match side(board) {
        2 => &[&[1, 2, 3]],
        3 => &[&[1], &[2, 3], &[4, 5, 6, 7, 8]],
        _ => &[
            &[1, 2],
            &[3, 4],
            &[5, 6],
            &[7, 8],
            &[9, 13],
            &[10, 11, 12, 14, 15],
        ],
    };
    let (mut board, mut solution, mut placed) = (board.to_vec(), Vec::new(), Vec::new());
    for group in groups {
        for tile in place(&board, group, &placed) {
            board = slide(&board, tile).unwrap();
            solution.push(tile);
        }
        placed.extend_from_slice(group);
    }
    Some(solution)
}

fn place(board: &[i32], group: &[i32], placed: &[i32]) -> Vec<i32> {
    let key = |board: &[i32]| {
        let blank_out = |&tile: &i32| match tile == 0 || group.contains(&tile) {
            true => tile,
            false => -1,
        };
        state_key(&Vec::from_iter(board.iter().map(blank_out)))
    };
    let mut visited = HashSet::from([key(board)]);
    let mut queue = VecDeque::from([(board.to_vec(), Vec::new())]);
    loop {
        let (board, moves) = queue.pop_front().unwrap();
        if group.iter().all(|&tile| board[tile as usize - 1] == tile) {
            return moves;
        }
        for (tile, next) in next_boards(&board) {
            if !placed.contains(&tile) && visited.insert(key(&next)) {
                let mut moves = moves.clone();
                moves.push(tile);
                queue.push_back((next, moves));
            }
        }
    }
}

pub fn score(board: &[i32]) -> i32 {
    let side = side(board);
    let mut total = 0;
    for tile in 1..side * side {
        let cell = board.iter().position(|&other| other == tile).unwrap() as i32;
        total += (cell / side - (tile - 1) / side).abs() + (cell % side - (tile - 1) % side).abs();
    }
    total
}

pub fn solve_shortest(board: &[i32]) -> Option<Vec<i32>> {
    if !is_solvable(board) {
        return None;
    }
    let (mut moves, mut limit) = (Vec::new(), 0);
    while !prune(board, limit, &mut moves) {
        limit += 1;
    }
    Some(moves)
}

fn prune(board: &[i32], limit: i32, moves: &mut Vec<i32>) -> bool {
    if moves.len() as i32 + score(board) > limit {
        return false;
    }
    if is_solved(board) {
        return true;
    }
    for (tile, next) in next_boards(board) {
        if moves.last() != Some(&tile) {
            moves.push(tile);
            if prune(&next, limit, moves) {
                return true;
            }
            moves.pop();
        }
    }
    false
}
