//! What one would run in one's own process. Each finds the least damage on one byte a cell.

use std::collections::VecDeque;

use super::shared::map::{Map, Place, WALL};

/// The yardstick: a 0-1 BFS with a deque and a flat array of distances, reused between grids.
#[derive(Default)]
pub struct Textbook {
    damage: Vec<u32>,
    queue: VecDeque<(u32, u32)>,
}

impl Textbook {
    pub fn damage(&mut self, map: &Map, start: Place, goal: Place) -> Option<u32> {
        let Map { rows, columns, ref cells } = *map;
        if map.at(start) == WALL {
            return None;
        }
        self.damage.clear();
        self.damage.resize(cells.len(), u32::MAX);
        self.damage[start.0 * columns + start.1] = map.at(start).into();
        self.queue.clear();
        self.queue.push_back((start.0 as u32, start.1 as u32));
        while let Some((row, column)) = self.queue.pop_front() {
            let (row, column) = (row as usize, column as usize);
            let here = self.damage[row * columns + column];
            if (row, column) == goal {
                return Some(here);
            }
            for (row, column) in neighbours((row, column)) {
                if row >= rows || column >= columns {
                    continue;
                }
                let index = row * columns + column;
                let cell = cells[index];
                if cell != WALL && here + u32::from(cell) < self.damage[index] {
                    self.damage[index] = here + u32::from(cell);
                    if cell == 0 {
                        self.queue.push_front((row as u32, column as u32));
                    } else {
                        self.queue.push_back((row as u32, column as u32));
                    }
                }
            }
        }
        None
    }
}

/// A scalar search with the waste taken out: a border instead of bounds tests, two stacks instead of
/// distances, and no branch on a cell's value.
#[derive(Default)]
pub struct TunedScalar {
    /// The map with a border. A cell becomes a wall once it is on a stack.
    cells: Vec<u8>,
    this_level: Vec<u32>,
    next_level: Vec<u32>,
}

impl TunedScalar {
    pub fn damage(&mut self, map: &Map, start: Place, goal: Place) -> Option<u32> {
        let width = map.columns + 1;
        self.cells.clear();
        self.cells.resize(width, WALL);
        for row in map.cells.chunks(map.columns) {
            self.cells.extend_from_slice(row);
            self.cells.push(WALL);
        }
        self.cells.resize(self.cells.len() + width, WALL);
        self.this_level.resize(self.cells.len(), 0);
        self.next_level.resize(self.cells.len(), 0);
        let (cells, mut this, mut next) = (&mut self.cells[..], &mut self.this_level[..], &mut self.next_level[..]);
        let [start, goal] = [start, goal].map(|(row, column)| (row + 1) * width + column);
        let mut damage = u32::from(std::mem::replace(&mut cells[start], WALL));
        this[0] = start as u32;
        let mut these = usize::from(damage != u32::from(WALL));
        while these > 0 {
            let mut nexts = 0;
            while these > 0 {
                these -= 1;
                let index = this[these] as usize;
                if index == goal {
                    return Some(damage);
                }
                for neighbour in [index - width, index - 1, index + width, index + 1] {
                    let cell = std::mem::replace(&mut cells[neighbour], WALL);
                    (this[these], next[nexts]) = (neighbour as u32, neighbour as u32);
                    these += usize::from(cell == 0);
                    nexts += usize::from(cell == 1);
                }
            }
            (this, next, these, damage) = (next, this, nexts, damage + 1);
        }
        None
    }
}

/// Dijkstra's algorithm from the `pathfinding` crate.
pub fn pathfinding_damage(map: &Map, start: Place, goal: Place) -> Option<u32> {
    let is_open = |&(row, column): &Place| row < map.rows && column < map.columns && map.at((row, column)) != WALL;
    let successors =
        |&place: &Place| neighbours(place).into_iter().filter(is_open).map(|next| (next, u32::from(map.at(next))));
    let (_, damage) = pathfinding::prelude::dijkstra(&start, successors, |&place| place == goal)?;
    is_open(&start).then(|| damage + u32::from(map.at(start)))
}

fn neighbours((row, column): Place) -> [Place; 4] {
    [(row.wrapping_sub(1), column), (row, column.wrapping_sub(1)), (row + 1, column), (row, column + 1)]
}
