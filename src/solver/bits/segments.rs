//! The safe cells of a window of the grid, as *segments*: the stretches of a row between two obstacles.
//!
//! The window's cells are numbered in one line, with a blank word after each row and a blank row at either end. A row
//! runs from right to left, as the bits of its words do.

use std::ops::Range;

use super::ends::Ends;
use crate::grid::{Grid, Position};
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

/// A window with more is better left to another search. With fewer, its cells' numbers cannot overflow.
const MAX_WORDS: usize = 1 << 23;
const MAX_EDGES: usize = 1 << 24;
/// The words between two checkpoints.
const STRETCH: usize = 1 << 14;

/// Whole words of 64 columns.
pub struct Window {
    rows: Range<usize>,
    words: Range<usize>,
}

impl Window {
    /// The rectangle between the ends, and at least `margin` cells around it.
    pub fn new(grid: &Grid, Ends { start, goal, .. }: Ends, margin: usize) -> Self {
        let around = |one: usize, other: usize, all: usize| {
            one.min(other).saturating_sub(margin)..all.min(one.max(other) + margin + 1)
        };
        let columns = around(start.column, goal.column, grid.columns());
        Self { rows: around(start.row, goal.row, grid.rows()), words: columns.start / 64..columns.end.div_ceil(64) }
    }

    pub fn size_in_words(&self) -> usize {
        (self.rows.len() + 2) * (self.words.len() + 1)
    }

    /// The fewest steps of a walk between the ends that leaves the window, if any can.
    pub fn steps_outside(&self, grid: &Grid, Ends { start, goal, .. }: Ends) -> Option<usize> {
        let (Self { rows, words }, last_word) = (self, grid.columns().div_ceil(64));
        let margins = [
            (rows.start > 0).then(|| start.row.min(goal.row) - rows.start + 1),
            (rows.end < grid.rows()).then(|| rows.end - start.row.max(goal.row)),
            (words.start > 0).then(|| start.column.min(goal.column) - 64 * words.start + 1),
            (words.end < last_word).then(|| 64 * words.end - start.column.max(goal.column)),
        ];
        margins.into_iter().flatten().min().map(|margin| start.steps_to(goal) + 2 * margin)
    }

    /// How far the cell below is.
    pub fn stride(&self) -> i32 {
        64 * (self.words.len() as i32 + 1)
    }

    pub fn row(&self, at: Position) -> i32 {
        (at.row - self.rows.start + 1) as i32
    }

    pub fn number(&self, at: Position) -> i32 {
        self.row(at) * self.stride() + (64 * self.words.end - 1 - at.column) as i32
    }
}

#[derive(Default)]
pub struct Segments {
    words: Vec<Word>,
    /// Each segment's first cell, and the one after its last. Segment 0 and those after the last touch no other.
    edges: Vec<i32>,
}

#[derive(Clone, Copy, Default)]
struct Word {
    /// The cells that differ from the one before.
    edges: u64,
    edges_before: u32,
}

/// The segments, to be searched.
#[derive(Clone, Copy)]
pub struct Laid<'a> {
    words: &'a [Word],
    pub bounds: &'a [[i32; 2]],
}

impl Segments {
    /// The ends count as safe. Gives none if the window is too large.
    #[inline(always)]
    pub fn lay_out(
        &mut self,
        grid: &Grid,
        window: &Window,
        ends: Ends,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Laid<'_>>, Stopped> {
        let (size, width) = (window.size_in_words(), window.words.len() + 1);
        if size > MAX_WORDS || width > STRETCH {
            return Ok(None);
        }
        meter.lengthen(&mut self.words, size)?;
        let (words, mut count) = (&mut self.words[..size], 2);
        words[..width].fill(Word { edges: 0, edges_before: count as u32 });
        for (row, first) in window.rows.clone().zip((width..).step_by(width)) {
            if count > MAX_EDGES {
                return Ok(None);
            } else if first % STRETCH < width {
                meter.limits.checkpoint()?;
            }
            meter.lengthen(&mut self.edges, count + 64 * width + 4)?;
            let mut line = Line { edges: &mut self.edges, count, carry: 0 };
            let (has_end, mut index) = (row == ends.start.row || row == ends.goal.row, first);
            grid.for_each_safe_word_leftward(
                row,
                window.words.clone(),
                #[inline(always)]
                |word, mut safe| {
                    for end in [ends.start, ends.goal].into_iter().filter(|_| has_end) {
                        safe |= u64::from((end.row, end.column / 64) == (row, word)) << (63 - end.column % 64);
                    }
                    words[index] = line.add(safe, index);
                    index += 1;
                },
            );
            words[index] = line.add(0, index);
            count = line.count;
        }
        words[size - width..].fill(Word { edges: 0, edges_before: count as u32 });
        self.edges[..2].fill(0);
        self.edges[count..count + 4].fill(i32::MAX / 2);
        Ok(Some(Laid { words, bounds: self.edges[..count + 4].as_chunks().0 }))
    }
}

/// Lists the edges of a row.
struct Line<'a> {
    edges: &'a mut [i32],
    count: usize,
    /// Whether the latest cell is safe.
    carry: u64,
}

impl Line<'_> {
    #[inline(always)]
    fn add(&mut self, safe: u64, index: usize) -> Word {
        let word = Word { edges: safe ^ (safe << 1 | self.carry), edges_before: self.count as u32 };
        let (mut left, mut next) = (word.edges, self.count);
        (self.count, self.carry) = (next + left.count_ones() as usize, safe >> 63);
        loop {
            // Most words have few edges, and writing too many takes no branch.
            for edge in &mut self.edges[next..next + 4] {
                *edge = 64 * index as i32 + left.trailing_zeros() as i32;
                left &= left.wrapping_sub(1);
            }
            if left == 0 {
                return word;
            }
            next += 4;
        }
    }
}

impl Laid<'_> {
    /// The segment that has this cell, or else the next.
    #[inline(always)]
    pub fn at_or_after(self, cell: i32) -> usize {
        let word = self.words[cell as usize / 64];
        (word.edges_before + (word.edges << (63 - cell as u32 % 64)).count_ones()) as usize / 2
    }
}
