//! Runs IDA* with the pattern databases, on many boards at a time.
//!
//! A search that scores one board and then chooses the next spends its time waiting for memory and
//! mispredicting branches. This search takes a batch of boards of one depth through short loops
//! without branches, so the waits overlap. It then goes deeper with the boards that remain, a batch
//! at a time, with the best scores first.

use super::slots::{self, Cells, GRID};
use super::{Patterns, Probe, View};
use crate::model::{Board, Tile};
use crate::solver::{Monitor, Solution, StopReason, bounds};

const BATCH: usize = 128;
/// A board has at most two horizontal moves, and at most two vertical moves.
const MAX_STEPS: usize = 2 * BATCH;

#[derive(Clone, Copy, Default)]
struct Node {
    /// The first view is the board, and the second is its reflection.
    views: [View; 2],
    step: Step,
}

/// A move on the board with index `parent` in the previous level. It leaves the gap at `from`.
#[derive(Clone, Copy, Default)]
struct Step {
    parent: u16,
    from: u8,
    to: u8,
}

struct BatchSearch<'a, 'w> {
    patterns: &'a Patterns,
    /// These are the cells of the grid that the board covers.
    cells: Cells,
    bound: u8,
    steps: [Step; MAX_STEPS],
    probes: [[Probe; MAX_STEPS]; 2],
    /// The moves are added as the recursion returns, so the last move comes first.
    path: Solution,
    monitor: &'a mut Monitor<'w>,
}

/// The boards of one depth that are still to be searched.
#[derive(Clone, Default)]
struct Level {
    nodes: Vec<Node>,
    order: Vec<u16>,
}

fn reflect(cell: u8) -> usize {
    const ACROSS: [u8; GRID] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
    ACROSS[usize::from(cell) % GRID].into()
}

impl Patterns {
    /// `board` must be solvable, and not already solved.
    pub(in crate::solver) fn solve(
        &self,
        board: Board,
        monitor: &mut Monitor,
    ) -> Result<Solution, StopReason> {
        let views = [board, board.reflected()].map(|board| self.view(&board));
        let gap = slots::in_grid(self.side, board.gap()) as u8;
        let root = [Node { views, step: Step { parent: 0, from: gap, to: gap } }];
        let mut search = BatchSearch {
            patterns: self,
            cells: slots::of_board(self.side),
            bound: 0,
            steps: [Step::default(); _],
            probes: [[Probe::default(); _]; _],
            path: Solution::new(),
            monitor,
        };
        let mut levels = Vec::new();
        for bound in bounds(&board, views[0].score().max(views[1].score()).max(1)) {
            search.bound = bound;
            search.monitor.set_bound(bound.into());
            levels.resize(bound.into(), Level::default());
            if search.find_path(&root, &[0], &mut levels)?.is_some() {
                search.path.reverse();
                return Ok(search.path);
            }
        }
        unreachable!("a solvable board has a solution")
    }
}

impl BatchSearch<'_, '_> {
    /// Tries the `nodes` whose indices are in `batch`. Returns the index of a node that can be
    /// solved in `levels.len()` moves, if there is such a node.
    fn find_path(
        &mut self,
        nodes: &[Node],
        batch: &[u16],
        levels: &mut [Level],
    ) -> Result<Option<u16>, StopReason> {
        let moves_left = levels.len() as u8;
        // Only boards with a score of 0 get here with no move left, and those are solved.
        let Some((level, deeper)) = levels.split_first_mut() else { return Ok(Some(batch[0])) };
        level.nodes.clear();
        self.expand::<false>(nodes, batch, moves_left, &mut level.nodes)?;
        self.expand::<true>(nodes, batch, moves_left, &mut level.nodes)?;
        // A shown search takes one board at a time, since people can follow depth-first order.
        let width = if self.monitor.has_viewer() { 1 } else { BATCH };
        level.sort_by_score(width);
        for batch in level.order.chunks(width) {
            if let Some(found) = self.find_path(&level.nodes, batch, deeper)? {
                let Node { views, step } = &level.nodes[usize::from(found)];
                self.path.push(views[0].tile(step.to.into()) as Tile);
                return Ok(Some(step.parent));
            }
        }
        Ok(None)
    }

    /// Makes every vertical or every horizontal move on the boards in `batch`. Adds each new board
    /// to `children`, unless its score shows that it can't be solved within the bound.
    #[inline(always)]
    fn expand<const IS_VERTICAL: bool>(
        &mut self,
        nodes: &[Node],
        batch: &[u16],
        moves_left: u8,
        children: &mut Vec<Node>,
    ) -> Result<(), StopReason> {
        let Self { patterns, steps, probes: [first, second], .. } = self;
        let (stride, ways) = if IS_VERTICAL {
            (4, [self.cells << 4, self.cells >> 4])
        } else {
            (1, [self.cells << 1 & !slots::LEFT_COLUMN, self.cells >> 1 & !slots::RIGHT_COLUMN])
        };
        let mut count = 0;
        for &parent in batch {
            let Step { from: to, to: last_gap, .. } = nodes[usize::from(parent)].step;
            for (from, way) in [to.wrapping_sub(stride), to + stride].into_iter().zip(ways) {
                steps[count % MAX_STEPS] = Step { parent, from, to };
                count += usize::from(way >> to & 1) & usize::from(from != last_gap);
            }
        }
        let depth = usize::from(self.bound - moves_left) + 1;
        let board = |index: usize| {
            let Step { parent, from, .. } = steps[index];
            let board = patterns.board(&nodes[usize::from(parent)].views[0]);
            board.with_gap_at(slots::on_board(patterns.side, from.into()))
        };
        self.monitor.visit_all(count, depth, board)?;

        // A move is sideways in one of the two views. That view costs less, so it is scored first.
        let cell = |cell: u8, view: bool| if view { reflect(cell) } else { cell.into() };
        let view =
            |step: &Step, view: bool| &nodes[usize::from(step.parent)].views[usize::from(view)];
        for (probe, step) in first.iter_mut().zip(&steps[..count]) {
            *probe = patterns.slide::<false>(
                view(step, IS_VERTICAL),
                cell(step.from, IS_VERTICAL),
                cell(step.to, IS_VERTICAL),
            );
        }
        let mut kept = [0; MAX_STEPS];
        let count = patterns.score_and_filter(&mut first[..count], moves_left, &mut kept);
        for (probe, &index) in second.iter_mut().zip(&kept[..count]) {
            let step = &steps[usize::from(index)];
            *probe = patterns.slide::<true>(
                view(step, !IS_VERTICAL),
                cell(step.from, !IS_VERTICAL),
                cell(step.to, !IS_VERTICAL),
            );
        }
        let mut kept_twice = [0; MAX_STEPS];
        let count = patterns.score_and_filter(&mut second[..count], moves_left, &mut kept_twice);
        children.extend(kept_twice[..count].iter().map(|&later| {
            let index = usize::from(kept[usize::from(later)]);
            let (first, second) = (first[index].view, second[usize::from(later)].view);
            Node {
                views: if IS_VERTICAL { [second, first] } else { [first, second] },
                step: steps[index],
            }
        }));
        Ok(())
    }
}

impl Patterns {
    /// Scores the `probes`, writes the indices of those that score below `moves_left` to `kept`,
    /// and returns how many it wrote.
    #[inline(always)]
    fn score_and_filter(
        &self,
        probes: &mut [Probe],
        moves_left: u8,
        kept: &mut [u8; MAX_STEPS],
    ) -> usize {
        let mut count = 0;
        for probe in probes.iter_mut() {
            probe.apply_entry(self.bits.get(probe.bit as usize));
        }
        for (index, probe) in probes.iter().enumerate() {
            kept[count % MAX_STEPS] = index as u8;
            count += usize::from(probe.view.score() < moves_left);
        }
        count
    }
}

impl Level {
    /// Puts the nodes with the best scores first in `order`, so that the last round of the search
    /// finds its solution sooner.
    fn sort_by_score(&mut self, width: usize) {
        self.order.clear();
        self.order.extend(0..self.nodes.len() as u16);
        if self.nodes.len() <= width {
            return;
        }
        // This is a counting sort. A node's two scores are below 128 and have the same parity.
        let rank = |node: &Node| usize::from(node.views[0].score() + node.views[1].score()) / 2;
        let mut places = [0_u16; 128];
        self.nodes.iter().for_each(|node| places[rank(node)] += 1);
        places.iter_mut().fold(0, |place, count| place + std::mem::replace(count, place));
        for (index, node) in (0..).zip(&self.nodes) {
            let place = &mut places[rank(node)];
            self.order[usize::from(*place)] = index;
            *place += 1;
        }
    }
}
