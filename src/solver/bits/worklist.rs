//! A queue that holds each tile at most once, so that its size is known in advance.

use crate::grid::{OutOfMemory, memory};

#[derive(Default)]
pub struct Worklist {
    /// A ring whose length is a power of two, with at least one slot to spare.
    slots: Vec<u32>,
    is_listed: Vec<bool>,
    head: usize,
    tail: usize,
}

impl Worklist {
    pub fn new(tiles: usize) -> Result<Self, OutOfMemory> {
        let slots = memory::zeroed((tiles + 1).next_power_of_two())?;
        Ok(Self { slots, is_listed: memory::zeroed(tiles)?, head: 0, tail: 0 })
    }

    /// An upper bound on the memory for each tile.
    pub const BYTES_PER_TILE: usize = 2 * size_of::<u32>() + 1;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    /// Lists `tile` if `wanted`. There is no branch, because on a random grid it would be a coin toss.
    #[inline(always)]
    pub fn push_if(&mut self, tile: usize, wanted: bool) {
        let was_listed = self.is_listed[tile];
        self.is_listed[tile] = was_listed | wanted;
        *self.slot(self.tail) = tile as u32;
        self.tail += usize::from(wanted) & usize::from(!was_listed);
    }

    #[inline(always)]
    pub fn push(&mut self, tile: usize) {
        self.push_if(tile, true);
    }

    #[inline(always)]
    pub fn pop_oldest(&mut self) -> Option<usize> {
        (self.len() > 0).then(|| {
            self.head += 1;
            self.unlist(self.head - 1)
        })
    }

    #[inline(always)]
    pub fn pop_newest(&mut self) -> Option<usize> {
        (self.len() > 0).then(|| {
            self.tail -= 1;
            self.unlist(self.tail)
        })
    }

    pub fn clear(&mut self) {
        while self.pop_oldest().is_some() {}
    }

    /// Lists `tiles`, all different, in a list that is empty.
    #[inline(always)]
    pub fn refill(&mut self, tiles: &[u32]) {
        let is_listed = &mut self.is_listed[..];
        for (slot, &tile) in self.slots.iter_mut().zip(tiles) {
            *slot = tile;
            is_listed[tile as usize] = true;
        }
        (self.head, self.tail) = (0, tiles.len());
    }

    /// Among the tiles after the first `skipped`, makes the one with the least `distance` the newest.
    #[inline(always)]
    pub fn put_nearest_last(&mut self, skipped: usize, distance: impl Fn(usize) -> usize) {
        let mask = self.slots.len() - 1;
        for index in self.head + skipped + 1..self.tail {
            let (earlier, later) = ((index - 1) & mask, index & mask);
            if distance(self.slots[earlier] as usize) < distance(self.slots[later] as usize) {
                self.slots.swap(earlier, later);
            }
        }
    }

    #[inline(always)]
    fn slot(&mut self, index: usize) -> &mut u32 {
        let mask = self.slots.len() - 1;
        &mut self.slots[index & mask]
    }

    #[inline(always)]
    fn unlist(&mut self, index: usize) -> usize {
        let tile = *self.slot(index) as usize;
        self.is_listed[tile] = false;
        tile
    }
}
