//! A priority queue for keys that never fall, and never rise by more than 255 at a time.

use std::collections::VecDeque;

use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

const RING: usize = 256;
/// Each bucket is the largest in turn, so one that has been emptied keeps room for only this many items.
const KEPT: usize = 128;

pub struct Buckets<T> {
    ring: Box<[VecDeque<T>; RING]>,
    /// A bit for each bucket that may have items.
    filled: [u64; RING / 64],
    /// No key is lower.
    pub key: u64,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { ring: Box::new([const { VecDeque::new() }; RING]), filled: [0; RING / 64], key: 0 }
    }
}

impl<T> Buckets<T> {
    pub fn clear(&mut self, meter: &mut Meter<'_>) {
        while self.advance(u64::MAX, meter) {
            self.ring[self.key as usize % RING].clear();
        }
        self.key = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, item: T, meter: &mut Meter<'_>) -> Result<(), Failure> {
        debug_assert!(key - self.key < RING as u64);
        let index = key as usize % RING;
        let bucket = &mut self.ring[index];
        if bucket.len() == bucket.capacity() {
            grow(bucket, meter)?;
        }
        bucket.push_back(item);
        self.filled[index / 64] |= 1 << (index % 64);
        Ok(())
    }

    /// The first of the items with the current key.
    #[inline(always)]
    pub fn pop_oldest(&mut self) -> Option<T> {
        self.ring[self.key as usize % RING].pop_front()
    }

    #[inline(always)]
    pub fn pop_newest(&mut self) -> Option<T> {
        self.ring[self.key as usize % RING].pop_back()
    }

    /// Moves on to the lowest key that has items, and gives it, or the highest of all if there are none.
    #[inline(always)]
    pub fn least(&mut self, meter: &mut Meter<'_>) -> u64 {
        self.advance(u64::MAX, meter);
        self.key
    }

    /// Moves on to the lowest key that has items, if that is below `limit`. Otherwise moves on to `limit`.
    #[inline(always)]
    pub fn advance(&mut self, limit: u64, meter: &mut Meter<'_>) -> bool {
        let index = self.key as usize % RING;
        let bucket = &mut self.ring[index];
        if bucket.is_empty() {
            self.filled[index / 64] &= !(1 << (index % 64));
            if bucket.capacity() > KEPT {
                meter.give_back(std::mem::take(bucket).capacity() * size_of::<T>());
            }
        }
        // Once round the ring, a word of bits at a time.
        for _ in 0..=RING / 64 {
            let index = self.key as usize % RING;
            let ahead = self.filled[index / 64] >> (index % 64);
            if ahead != 0 {
                self.key = limit.min(self.key + u64::from(ahead.trailing_zeros()));
                return self.key < limit;
            }
            self.key = self.key.saturating_add((64 - index % 64) as u64);
        }
        self.key = limit;
        false
    }
}

#[cold]
fn grow<T>(bucket: &mut VecDeque<T>, meter: &mut Meter<'_>) -> Result<(), Failure> {
    let more = bucket.capacity().max(16);
    meter.take(more * size_of::<T>())?;
    bucket.try_reserve_exact(more)?;
    Ok(())
}
