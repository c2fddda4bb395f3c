use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone)]
struct Game {
    tiles: Vec<i32>,
    side: usize,
    gap: usize,
    moves: Vec<i32>,
}

impl Game {
    fn new(board: &[i32]) -> Game {
        Game {
            tiles: board.to_vec(),
            side: board.len().isqrt(),
            gap: board.iter().position(|&tile| tile == 0).unwrap(),
            moves: Vec::new(),
        }
    }

    fn around(&self, cell: usize) -> Vec<usize> {
        let (side, mut cells) = (self.side, Vec::new());
        cells.extend((cell % side + 1 < side).then_some(cell + 1));
        cells.extend((cell / side + 1 < side).then_some(cell + side));
        cells.extend((cell % side > 0).then(|| cell - 1));
        cells.extend(cell.checked_sub(side));
        cells
    }

    fn play(&mut self, cell: usize) {
        self.moves.push(self.tiles[cell]);
        self.tiles.swap(self.gap, cell);
        self.gap = cell;
    }

    fn finish_within(&mut self, limit: i32) -> bool {
        match score(&self.tiles) {
            0 => return true,
            score if score > limit => return false,
            _ => {}
        }
        let gap = self.gap;
        for cell in self.around(gap) {
            if self.moves.last() != Some(&self.tiles[cell]) {
                self.play(cell);
                if self.finish_within(limit - 1) {
                    return true;
                }
                self.play(gap);
                self.moves.truncate(self.moves.len() - 2);
            }
        }
        false
    }

    /// The cells of the gap and of some tiles, after the gap goes to `cell`.
    fn after(cells: &[usize], cell: usize) -> Vec<usize> {
        let mut next = Vec::from_iter(cells.iter().map(|&c| if c == cell { cells[0] } else { c }));
        next[0] = cell;
        next
    }

    /// Fills the cells `homes`, and leaves those that are `done` alone.
    fn fill(&mut self, homes: &[usize], done: &[usize]) {
        let free = (0..self.tiles.len()).filter(|c| !done.contains(c) && !homes.contains(c));
        let mut queue = VecDeque::from_iter(free.map(|gap| ([&[gap], homes].concat(), 0)));
        let mut distances = BTreeMap::from_iter(queue.iter().cloned());
        while let Some((cells, distance)) = queue.pop_front() {
            for cell in self.around(cells[0]) {
                let next = Game::after(&cells, cell);
                if !done.contains(&cell) && !distances.contains_key(&next) {
                    distances.insert(next.clone(), distance + 1);
                    queue.push_back((next, distance + 1));
                }
            }
        }
        let cell_of = |home: &usize| self.tiles.iter().position(|&t| t as usize == home + 1);
        let mut cells =
            Vec::from_iter([self.gap].into_iter().chain(homes.iter().flat_map(cell_of)));
        while distances[&cells] > 0 {
            let nearer = |&cell: &usize| {
                distances.get(&Game::after(&cells, cell)) == Some(&(distances[&cells] - 1))
            };
            let cell = self.around(self.gap).into_iter().find(nearer).unwrap();
            cells = Game::after(&cells, cell);
            self.play(cell);
        }
    }
}

pub fn state_key(board: &[i32]) -> String {
    format!("{board:?}").replace(['[', ']', ' '], "")
}

/// With the gap moved to its corner, the tiles must be an even permutation.
pub fn is_solvable(board: &[i32]) -> bool {
    let mut game = Game::new(board);
    while game.gap + 1 < board.len() {
        game.play(game.around(game.gap)[0]);
    }
    let tiles = &game.tiles[..game.gap];
    let pairs = (0..tiles.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    pairs.filter(|&(i, j)| tiles[i] > tiles[j]).count() % 2 == 0
}

pub fn scramble(size: i32, moves: i32, seed: u64) -> Vec<i32> {
    let mut game = Game::new(&Vec::from_iter((1..size * size).chain([0])));
    let mut hasher = DefaultHasher::new();
    for _ in 0..moves {
        seed.hash(&mut hasher);
        let cells = game.around(game.gap);
        game.play(cells[hasher.finish() as usize % cells.len()]);
    }
    game.tiles
}

pub fn solve_within(board: &[i32], limit: i32) -> Option<Vec<i32>> {
    let mut game = Game::new(board);
    let shortest = (0..=limit).find(|&limit| game.finish_within(limit))?;
    println!("solved in {shortest}");
    Some(game.moves)
}

/// The top row and left column first, which leaves a 3×3 puzzle.
pub fn solve(board: &[i32]) -> Option<Vec<i32>> {
    let mut game = Game::new(board);
    if !is_solvable(board) {
        return None;
    }
    if game.side == 4 {
        let mut done = Vec::new();
        for homes in [&[0, 1][..], &[2, 3], &[4], &[8, 12]] {
            game.fill(homes, &done);
            done.extend(homes);
        }
    }
    let inner = |cell: &usize| game.side < 4 || (cell / 4 > 0 && cell % 4 > 0);
    let cells = Vec::from_iter((0..board.len()).filter(inner));
    let renumber = |&cell: &usize| {
        let home = cells
            .iter()
            .position(|&c| c + 1 == game.tiles[cell] as usize);
        home.map_or(0, |home| home as i32 + 1)
    };
    let ending = solve_shortest(&Vec::from_iter(cells.iter().map(renumber)))?;
    let ending = ending.iter().map(|&n| cells[n as usize - 1] as i32 + 1);
    Some(game.moves.iter().copied().chain(ending).collect())
}

pub fn score(board: &[i32]) -> i32 {
    let side = board.len().isqrt() as i32;
    let from_home = |(cell, &tile): (i32, &i32)| match tile {
        0 => 0,
        _ => (cell / side - (tile - 1) / side).abs() + (cell % side - (tile - 1) % side).abs(),
    };
    (0..).zip(board).map(from_home).sum()
}

pub fn solve_shortest(board: &[i32]) -> Option<Vec<i32>> {
    is_solvable(board).then(|| solve_within(board, i32::MAX))?
}
