//! The yardstick for damage and diagonals: Dijkstra's algorithm with a binary heap, flat arrays that are reused between
//! grids, and a stop at the goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::shared::oracle::{DamageMap, Place};

const STEPS: [(isize, isize); 8] = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)];

#[derive(Default)]
pub struct Dijkstra {
    damage: Vec<u32>,
    heap: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Dijkstra {
    /// The least damage from `start` to `goal`, by 4 or 8 `MOVES`. With `is_whole` it goes on to every cell.
    pub fn damage<const MOVES: usize>(
        &mut self,
        map: &DamageMap,
        start: Place,
        goal: Place,
        is_whole: bool,
    ) -> Option<u32> {
        let DamageMap { rows, columns, ref cells } = *map;
        let [start, goal] = [start, goal].map(|(row, column)| row * columns + column);
        self.damage.clear();
        self.damage.resize(cells.len(), u32::MAX);
        self.damage[start] = cells[start]?.into();
        self.heap.clear();
        self.heap.push(Reverse((self.damage[start], start as u32)));
        while let Some(Reverse((here, index))) = self.heap.pop() {
            if index as usize == goal && !is_whole {
                break;
            }
            let (row, column) = ((index / columns as u32) as usize, (index % columns as u32) as usize);
            for (down, right) in STEPS.into_iter().take(MOVES) {
                let (next_row, next_column) = (row.wrapping_add_signed(down), column.wrapping_add_signed(right));
                if next_row >= rows || next_column >= columns {
                    continue;
                }
                let next = next_row * columns + next_column;
                let is_clear = || cells[row * columns + next_column].and(cells[next_row * columns + column]).is_some();
                if let Some(cost) = cells[next]
                    && here + u32::from(cost) < self.damage[next]
                    && (down == 0 || right == 0 || is_clear())
                {
                    self.damage[next] = here + u32::from(cost);
                    self.heap.push(Reverse((self.damage[next], next as u32)));
                }
            }
        }
        Some(self.damage[goal]).filter(|&damage| damage != u32::MAX)
    }
}
