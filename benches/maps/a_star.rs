//! The A* that one would write for a game, and tune: a binary heap, flat arrays with a border of walls that are kept
//! between trips, the cheapest cost times the distance as its bound, ties toward the goal, and the path traced.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::support::shared::oracle::{DamageMap, Place};

const WALL: u8 = u8::MAX;
/// Half of a straight step and of a diagonal, in whole numbers, which keep ties exact.
const HALVES: [u64; 2] = [470_832, 665_857];

pub struct AStar {
    costs: Vec<u8>,
    width: usize,
    cheapest: u64,
    /// Each cell's least cost so far, the trip that wrote it, and the step that led there.
    cells: Vec<(u64, u32, u8)>,
    trip: u32,
    /// The estimate, the distance to the goal and the cell, in one number.
    heap: BinaryHeap<Reverse<u128>>,
    pub path: Vec<u8>,
}

impl AStar {
    pub fn new(map: &DamageMap) -> Self {
        let width = map.columns + 2;
        let at = |cell: usize| map.at(((cell / width).wrapping_sub(1), (cell % width).wrapping_sub(1)));
        let costs: Vec<_> = (0..(map.rows + 2) * width).map(|cell| at(cell).map_or(WALL, |cost| cost as u8)).collect();
        let (cheapest, cells) = (costs.iter().copied().min().unwrap_or(0).into(), vec![(0, 0, 0); costs.len()]);
        Self { costs, width, cheapest, cells, trip: 0, heap: BinaryHeap::new(), path: Vec::new() }
    }

    /// The least damage, by 4 or 8 `MOVES`. By cells and on a floor of 0, it goes by damage and then by length.
    pub fn walk<const MOVES: usize>(&mut self, start: Place, goal: Place, by_distance: bool) -> Option<f64> {
        if by_distance && self.cheapest > 0 {
            let cost = self.search::<MOVES, true>(start, goal)?;
            Some(cost as f64 / (2 * HALVES[0]) as f64)
        } else {
            let at_start = self.costs[(start.0 + 1) * self.width + start.1 + 1];
            Some((self.search::<MOVES, false>(start, goal)? >> 32) as f64 + f64::from(at_start))
        }
    }

    fn search<const MOVES: usize, const BY_DISTANCE: bool>(&mut self, start: Place, goal: Place) -> Option<u64> {
        const STEPS: [(isize, isize); 8] = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)];
        let Self { costs, width, cheapest, cells, trip, heap, path } = self;
        let step_cost = |kind: usize, left: u64, entered: u64| {
            if BY_DISTANCE { HALVES[kind] * (left + entered) } else { entered << 32 | [70, 99][kind] }
        };
        let least_step = [0, 1].map(|kind| step_cost(kind, *cheapest, *cheapest));
        let bound = |row: usize, column: usize| {
            let (rows, columns) = (row.abs_diff(goal.0 + 1) as u64, column.abs_diff(goal.1 + 1) as u64);
            let diagonals = if MOVES == 8 { rows.min(columns) } else { 0 };
            (
                least_step[0] * (rows + columns - 2 * diagonals) + least_step[1] * diagonals,
                5 * (rows + columns) - 3 * diagonals,
            )
        };
        let entry = |cost: u64, (rest, distance): (u64, u64), cell: usize| {
            Reverse(u128::from(cost + rest) << 64 | u128::from(distance << 32 | cell as u64))
        };
        let [first, last] = [start, goal].map(|(row, column)| (row + 1) * *width + column + 1);
        *trip += 1;
        heap.clear();
        cells[first] = (0, *trip, 0);
        heap.push(entry(0, bound(start.0 + 1, start.1 + 1), first));
        loop {
            let Reverse(key) = heap.pop()?;
            let (cell, (row, column)) = (key as u32 as usize, (key as u32 / *width as u32, key as u32 % *width as u32));
            let (cost, row, column) = (cells[cell].0, row as usize, column as usize);
            if cell == last {
                break;
            } else if cost + bound(row, column).0 < (key >> 64) as u64 {
                continue;
            }
            for (step, (down, right)) in STEPS.into_iter().enumerate().take(MOVES) {
                let cost_at = |down: isize, right| costs[cell.wrapping_add_signed(down * *width as isize + right)];
                if cost_at(down, right) == WALL
                    || (step >= 4 && (cost_at(down, 0) == WALL || cost_at(0, right) == WALL))
                {
                    continue;
                }
                let next = cell.wrapping_add_signed(down * *width as isize + right);
                let cost = cost + step_cost(step / 4, costs[cell].into(), costs[next].into());
                if cells[next].1 != *trip || cost < cells[next].0 {
                    cells[next] = (cost, *trip, step as u8);
                    heap.push(entry(
                        cost,
                        bound(row.wrapping_add_signed(down), column.wrapping_add_signed(right)),
                        next,
                    ));
                }
            }
        }
        path.clear();
        let mut cell = last;
        while cell != first {
            let step = usize::from(cells[cell].2);
            path.push(b"UDLR7391"[step]);
            cell = cell.wrapping_add_signed(-(STEPS[step].0 * *width as isize + STEPS[step].1));
        }
        path.reverse();
        Some(cells[last].0)
    }
}
