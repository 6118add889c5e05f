//! The goals, in order of their distance from the start, for the searches that run back from them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::{OutOfMemory, Position, memory};

pub struct NearestFirst<'a> {
    goals: &'a [Position],
    /// Distances and indices. Few are ever taken, so they are not sorted.
    heap: BinaryHeap<Reverse<(u64, usize)>>,
}

impl<'a> NearestFirst<'a> {
    pub fn new(goals: &'a [Position], distance: impl Fn(Position) -> u64) -> Result<Self, OutOfMemory> {
        let entries = goals.iter().enumerate().map(|(index, &goal)| Reverse((distance(goal), index)));
        Ok(Self { goals, heap: memory::collect(entries)?.into() })
    }

    pub fn next_distance(&self) -> Option<u64> {
        self.heap.peek().map(|&Reverse((distance, _))| distance)
    }

    pub fn pop(&mut self) -> Option<Position> {
        self.heap.pop().map(|Reverse((_, index))| self.goals[index])
    }
}
