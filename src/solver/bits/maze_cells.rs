//! A maze as a byte for each cell, which says where one can go from there.

use super::ends::Ends;
use crate::grid::{Grid, Position, Span};
use crate::solver::limits::{Stopped, reallocate};
use crate::solver::meter::Meter;

/// Until a cell is found, its byte has a low bit for each step to a safe cell, and a high bit for each to an unsafe one.
/// Then it is this, plus 4 if the goal's side found it, plus the step that did.
pub const FOUND: u8 = 0xF8;
/// The blank bytes at either end of a row.
const MARGIN: usize = 8;
/// The cells between two checkpoints.
const CHECKED: usize = 1 << 20;

/// For eight cells with the first in the high bit, a byte of 0 or 1 for each.
static SPREAD: [u64; 256] = {
    let (mut table, mut cells) = ([0; 256], 0);
    while cells < 256 {
        // The product has a copy of the eight bits for each byte, shifted one further each time.
        table[cells] = ((cells as u64).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101).to_le();
        cells += 1;
    }
    table
};

#[derive(Default)]
pub struct MazeCells {
    /// Row after row, with a spare one above and two below.
    pub cells: Vec<u8>,
    pub stride: usize,
}

impl MazeCells {
    /// The ends count as safe. Returns false if the cells are too many to number.
    #[inline(always)]
    pub fn lay_out(
        &mut self,
        grid: &Grid,
        ends: Ends,
        with_unsafe: bool,
        meter: &mut Meter<'_>,
    ) -> Result<bool, Stopped> {
        let (rows, width) = (grid.rows(), grid.columns().next_multiple_of(16));
        let (stride, is_unsafe) = (width + 2 * MARGIN, 16 * u64::from(with_unsafe));
        let size = (rows + 3) * stride;
        if size > u32::MAX as usize {
            return Ok(false);
        } else if self.cells.len() < size {
            meter.give_back(std::mem::take(&mut self.cells).capacity());
            meter.take_exactly(size)?;
            reallocate(&mut self.cells, size, 0, meter.limits)?;
        }
        self.stride = stride;
        self.cells[..2 * stride].fill(0);
        // A row is first written one too low, with 1 for a safe cell and 16 for an unsafe one. The three rows around a
        // row then give its exits, which take the place of the uppermost.
        for row in 0..=rows {
            let (earlier, below) = self.cells[row * stride..][..3 * stride].split_at_mut(2 * stride);
            below[..MARGIN].fill(0);
            below[MARGIN + width..][..MARGIN].fill(0);
            for (word, eights) in below[MARGIN..][..width].as_chunks_mut().0.chunks_mut(8).enumerate() {
                let span = if row < rows { grid.span(row, word) } else { Span::default() };
                let [safe, others] = [span.safe, span.open ^ span.safe].map(u64::to_be_bytes);
                for ((eight, safe), others) in eights.iter_mut().zip(safe).zip(others) {
                    *eight = (SPREAD[usize::from(safe)] + is_unsafe * SPREAD[usize::from(others)]).to_ne_bytes();
                }
                if word % (CHECKED / 64) == CHECKED / 64 - 1 {
                    meter.limits.checkpoint()?;
                }
            }
            for end in [ends.start, ends.goal].into_iter().filter(|end| end.row == row) {
                below[MARGIN + end.column] = 1;
            }
            let (above, here) = earlier.split_at_mut(stride);
            let [down, left, right] = [&below[MARGIN..], &here[MARGIN - 1..], &here[MARGIN + 1..]]
                .map(|line| line[..width].as_chunks().0.iter().map(|&eight| u64::from_ne_bytes(eight)));
            for (((eight, down), left), right) in
                above[MARGIN..][..width].as_chunks_mut().0.iter_mut().zip(down).zip(left).zip(right)
            {
                *eight = (u64::from_ne_bytes(*eight) | down << 1 | left << 2 | right << 3).to_ne_bytes();
            }
            if (row + 1) * stride % CHECKED < stride {
                meter.limits.checkpoint()?;
            }
        }
        Ok(true)
    }

    pub fn index(&self, Position { row, column }: Position) -> u32 {
        ((row + 1) * self.stride + MARGIN + column) as u32
    }

    /// By step, how far a neighbour is.
    pub fn offsets(&self) -> [u32; 4] {
        [(self.stride as u32).wrapping_neg(), self.stride as u32, u32::MAX, 1]
    }
}
