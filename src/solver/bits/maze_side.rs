//! The breadth-first search from one end of a maze.

use super::maze_cells::FOUND;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

/// The cells that may be waiting. A grid that fills half of this is no maze.
const MAX_WAITING: usize = 1 << 11;
/// The cells that a side takes between two looks at its room.
pub const STRETCH: usize = MAX_WAITING / 8;
/// The cells that a shore may have.
const MAX_SHORE: usize = 1 << 22;
/// The steps that an entry can count.
const MAX_STEPS: usize = 1 << 28;
/// What leads to an end, so that none of its exits counts as leading back.
const NO_STEP: u32 = 4;

/// A cell in the low half, and above it a *way* in four bits and a count of steps. So taking a step is one addition.
///
/// The way is the step that leads to the cell, or in a shore the set of its exits to unsafe cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub fn new(cell: u32, way: u32, steps: u32) -> Self {
        Self(u64::from(cell) | u64::from(way) << 32 | u64::from(steps) << 36)
    }

    #[inline(always)]
    pub fn cell(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn way(self) -> u32 {
        (self.0 >> 32) as u32 % 16
    }

    #[inline(always)]
    pub fn steps(self) -> u32 {
        (self.0 >> 36) as u32
    }

    #[inline(always)]
    fn with_way(self, way: u32) -> Self {
        Self(self.0 & !(15 << 32) | u64::from(way) << 32)
    }
}

/// By set of exits, what the first of them adds to an entry.
pub struct Exits([u64; 16]);

impl Exits {
    pub fn new(offsets: [u32; 4]) -> Self {
        Self(std::array::from_fn(|exits| {
            let step = exits.trailing_zeros() % 4;
            Entry::new(0, step, 1).0.wrapping_add_signed((offsets[step as usize] as i32).into())
        }))
    }

    /// Where the first of the set of `exits` leads.
    #[inline(always)]
    pub fn first(&self, from: Entry, exits: u32) -> Entry {
        Entry(from.with_way(0).0.wrapping_add(self.0[exits as usize % 16]))
    }
}

#[derive(Default)]
pub struct SideBuffers {
    lists: Vec<Lists>,
    shore: Vec<Entry>,
}

/// They have one address and fixed sizes, which leaves the CPU enough registers for two sides.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Lists {
    waiting: [Entry; MAX_WAITING],
    /// What this stretch adds to the shore.
    new_shore: [Entry; STRETCH],
}

pub struct Side<'a> {
    /// What marks a cell as this side's.
    pub mark: u8,
    lists: &'a mut Lists,
    taken: usize,
    added: usize,
    in_new_shore: usize,
    /// The cells of the latest level that have unsafe neighbours, in order of their steps.
    shore: &'a mut Vec<Entry>,
}

pub enum Progress {
    GoesOn,
    /// A step onto a cell of the other side.
    Met(Entry),
    RanOut,
    NoMaze,
}

impl<'a> Side<'a> {
    #[inline(always)]
    pub fn new(buffers: &'a mut SideBuffers, cell: u32, mark: u8, meter: &mut Meter<'_>) -> Result<Self, Stopped> {
        let SideBuffers { lists, shore } = buffers;
        if lists.is_empty() {
            meter.reserve(lists, 1, 1)?;
            lists.push(bytemuck::Zeroable::zeroed());
        }
        lists[0].waiting[0] = Entry::new(cell, NO_STEP, 0);
        shore.clear();
        Ok(Self { mark, lists: &mut lists[0], taken: 0, added: 1, in_new_shore: 0, shore })
    }

    /// There is none if it was too long to keep, or its steps too many to count.
    pub fn shore(&self) -> Option<&[Entry]> {
        (self.shore.len() < MAX_SHORE && self.taken < MAX_STEPS).then_some(self.shore)
    }

    /// Returns whether there is room for another [`STRETCH`].
    #[inline(always)]
    pub fn end_stretch(&mut self, meter: &mut Meter<'_>) -> Result<bool, Stopped> {
        let new_shore = &self.lists.new_shore[..std::mem::take(&mut self.in_new_shore)];
        if self.shore.len() < MAX_SHORE {
            meter.reserve(self.shore, new_shore.len(), MAX_SHORE + STRETCH)?;
            self.shore.extend_from_slice(new_shore);
        }
        Ok(self.added - self.taken < MAX_WAITING / 2)
    }

    #[inline(always)]
    pub fn advance(&mut self, cells: &mut [u8], exits: &Exits) -> Progress {
        if self.taken == self.added {
            return Progress::RanOut;
        }
        let entry = self.lists.waiting[self.taken % MAX_WAITING];
        let (cell, step) = (&mut cells[entry.cell() as usize], entry.way());
        let byte = *cell;
        self.taken += 1;
        if byte >= FOUND {
            return if byte & !3 == self.mark { Progress::GoesOn } else { Progress::Met(entry) };
        }
        *cell = self.mark + step as u8 % 4;
        if byte >= 16 {
            self.lists.new_shore[self.in_new_shore % STRETCH] = entry.with_way(u32::from(byte / 16));
            self.in_new_shore += 1;
        }
        self.add_exits(entry, u32::from(byte % 16) & !(1 << (step ^ 1)), exits);
        Progress::GoesOn
    }

    /// Makes the shore the `seeds` of the next level.
    pub fn take_shore(&mut self, seeds: &mut Vec<Entry>) {
        std::mem::swap(self.shore, seeds);
        self.shore.clear();
    }

    /// Finishes a level, which takes in each of `seeds` when it has come to as many steps. Returns false if it is no maze.
    #[inline(always)]
    pub fn flood(
        &mut self,
        mut seeds: &[Entry],
        cells: &mut [u8],
        exits: &Exits,
        meter: &mut Meter<'_>,
    ) -> Result<bool, Stopped> {
        for stretch in 1_usize.. {
            if !self.end_stretch(meter)? {
                break;
            }
            for _ in 0..STRETCH {
                if let [seed, rest @ ..] = seeds
                    && (self.taken == self.added || self.lists.waiting[self.taken % MAX_WAITING] > *seed)
                {
                    self.add_exits(*seed, seed.way(), exits);
                    seeds = rest;
                } else if let Progress::RanOut = self.advance(cells, exits) {
                    return self.end_stretch(meter);
                }
            }
            if stretch.is_multiple_of(256) {
                meter.limits.checkpoint()?;
            }
        }
        Ok(false)
    }

    /// Queues the cells that a `set` of exits leads to.
    #[inline(always)]
    fn add_exits(&mut self, from: Entry, mut set: u32, exits: &Exits) {
        // Most cells have one exit. A dead end has none, and that takes no branch.
        loop {
            self.lists.waiting[self.added % MAX_WAITING] = exits.first(from, set);
            self.added += usize::from(set != 0);
            set &= set.wrapping_sub(1);
            if set == 0 {
                return;
            }
        }
    }
}
