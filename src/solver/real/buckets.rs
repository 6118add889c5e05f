//! The fast method, for ordinary terrain: a row of buckets in front of the heap, each for a narrow range of levels.
//!
//! The cells of a bucket are taken in any order. One that is taken too early is simply taken again, which is rare while
//! a bucket is about as wide as the cheaper steps. If the buckets take too much work or room, the heap does the rest.

use super::heap::{Entry, Heap};
use super::search::Search;
use super::window::refill;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

const BUCKETS: usize = 4096;
/// The entries in a link of a bucket's chain.
const LINK: usize = 32;
const NO_LINK: u32 = u32::MAX;
/// The costs that are looked at to choose the buckets' width.
const SAMPLES: usize = 61;
/// With more work than so many entries for each cell of the window, the heap would have been quicker.
const MOST_WORK: usize = 8;

/// The links may take a byte for each cell of the window, and this much more.
const SPARE_BYTES: usize = 128 << 10;

#[derive(Default)]
pub struct Buckets {
    /// For each bucket, the link that is being filled.
    heads: Vec<u32>,
    links: Vec<Link>,
    /// The first of a chain of links that are not in use.
    spare: u32,
    /// How many links are in buckets.
    used: usize,
    most_links: usize,
    /// The work at which the buckets give up, which is 0 once they have run out of links.
    most_work: usize,
    /// The level at which the first bucket begins, and the buckets in a unit of damage.
    base: f64,
    scale: f64,
}

struct Link {
    entries: [Entry; LINK],
    length: u32,
    next: u32,
}

impl Buckets {
    /// Works off the `heap`, or leaves in it what is still to do.
    pub fn drain<const STEPS: usize, const DISTANCE: bool>(
        &mut self,
        heap: &mut Heap,
        search: &mut Search<'_, '_, STEPS, DISTANCE>,
    ) -> Result<(), Stopped> {
        self.reset(search.costs, search.meter)?;
        let mut lowered = [Entry::default(); 8 * LINK];
        while heap.least() < search.ceiling() && search.work < self.most_work {
            self.base = heap.least();
            while self.bucket_of(heap.least()) < BUCKETS && search.work < self.most_work {
                self.push(heap.pop(search.levels), heap, search.meter)?;
                search.count(1)?;
            }
            let mut bucket = 0;
            while self.used > 0 {
                let empty = self.heads[bucket..].iter().take_while(|&&head| head == NO_LINK).count();
                (bucket, search.work) = (bucket + empty, search.work + empty / 16);
                let mut next = std::mem::replace(&mut self.heads[bucket], NO_LINK);
                while let Some(link) = self.links.get_mut(next as usize) {
                    let (taken, mut current, mut count) = (link.length as usize, 0, 0);
                    for index in 0..taken {
                        let entry = link.entries[index % LINK];
                        link.entries[current % LINK] = entry;
                        current += usize::from(search.is_current(entry));
                    }
                    for &entry in &link.entries[..current] {
                        if search.work < self.most_work {
                            count += search.expand(entry, lowered[count..].first_chunk_mut().expect("8 for each"));
                        } else {
                            heap.push(entry);
                        }
                    }
                    (self.spare, next) = (next, std::mem::replace(&mut link.next, self.spare));
                    self.used -= 1;
                    for &entry in &lowered[..count] {
                        self.push(entry, heap, search.meter)?;
                    }
                    search.count(taken)?;
                }
            }
        }
        Ok(())
    }

    fn reset(&mut self, costs: &[f32], meter: &mut Meter<'_>) -> Result<(), Stopped> {
        // Only a search that was stopped leaves entries behind.
        if self.heads.is_empty() || self.used > 0 {
            refill(&mut self.heads, BUCKETS, NO_LINK, meter)?;
        }
        self.links.clear();
        (self.most_links, self.most_work) = ((costs.len() + SPARE_BYTES) / size_of::<Link>(), MOST_WORK * costs.len());
        (self.spare, self.used, self.scale) = (NO_LINK, 0, 1.0 / width_for(costs));
        Ok(())
    }

    #[inline(always)]
    fn bucket_of(&self, level: f64) -> usize {
        ((level - self.base) * self.scale) as u32 as usize
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry, heap: &mut Heap, meter: &mut Meter<'_>) -> Result<(), Stopped> {
        let bucket = self.bucket_of(entry.level);
        match self.heads.get(bucket).and_then(|&link| self.links.get_mut(link as usize)) {
            Some(Link { entries, length, .. }) if (*length as usize) < LINK => {
                entries[*length as usize] = entry;
                *length += 1;
                Ok(())
            }
            _ => self.push_slowly(bucket, entry, heap, meter),
        }
    }

    #[inline(never)]
    fn push_slowly(
        &mut self,
        bucket: usize,
        entry: Entry,
        heap: &mut Heap,
        meter: &mut Meter<'_>,
    ) -> Result<(), Stopped> {
        if self.used == self.most_links {
            self.most_work = 0;
        }
        if bucket >= BUCKETS || self.most_work == 0 {
            heap.push(entry);
            return Ok(());
        }
        if self.spare == NO_LINK {
            meter.reserve(&mut self.links, 1, self.most_links)?;
            self.links.push(Link { entries: [entry; LINK], length: 0, next: NO_LINK });
            self.spare = self.links.len() as u32 - 1;
        }
        let link = &mut self.links[self.spare as usize];
        (link.entries[0], link.length) = (entry, 1);
        (self.heads[bucket], self.spare, link.next) = (self.spare, link.next, self.heads[bucket]);
        self.used += 1;
        Ok(())
    }
}

/// A cost that a few of those above 0 are below.
fn width_for(costs: &[f32]) -> f64 {
    let (mut samples, mut count) = ([1.0; SAMPLES], 0);
    // Multiples of the golden ratio spread evenly, whatever the length of a row.
    for turn in (0..SAMPLES as u32).map(|sample| sample.wrapping_mul(0x9E37_79B9)) {
        let cost = costs[((u64::from(turn) * costs.len() as u64) >> 32) as usize];
        if cost > 0.0 && cost.is_finite() {
            (samples[count], count) = (cost, count + 1);
        }
    }
    f64::from(*samples[..count.max(1)].select_nth_unstable_by(count / 16, f32::total_cmp).1)
}
