//! A maze as a byte for each cell, which says where one can go from there.

use super::ends::Ends;
use crate::grid::{Grid, Position, Span};
use crate::solver::limits::{Stopped, reallocate};
use crate::solver::meter::Meter;

/// Until a cell is found, its byte has a low bit for each step to a safe cell, and perhaps a high bit for each to an
/// unsafe one. Then it is this, plus 4 if the goal's side found it, plus the step that did.
pub const FOUND: u8 = 0xF8;

#[derive(Default)]
pub struct MazeCells {
    /// Row after row, with room to write 64 at a time.
    pub cells: Vec<u8>,
    columns: usize,
}

impl MazeCells {
    /// The ends count as safe.
    #[inline(always)]
    pub fn lay_out<const WITH_UNSAFE: bool>(
        &mut self,
        grid: &Grid,
        ends: Ends,
        meter: &mut Meter<'_>,
    ) -> Result<(), Stopped> {
        let ((rows, columns), words) = (grid.size(), grid.columns().div_ceil(64));
        if self.cells.len() < rows * columns + 64 {
            meter.give_back(std::mem::take(&mut self.cells).capacity());
            meter.take_exactly(rows * columns + 64)?;
            reallocate(&mut self.cells, rows * columns + 64, 0, meter.limits)?;
        }
        self.columns = columns;
        // Three rows at a time, with an empty word at either end.
        let mut lines = vec![Span::default(); 3 * (words + 2)];
        let (mut above, rest) = lines.split_at_mut(words + 2);
        let (mut here, mut below) = rest.split_at_mut(words + 2);
        for row in 0..=rows {
            (above, here, below) = (here, below, above);
            for (word, span) in below[1..=words].iter_mut().enumerate() {
                *span = if row < rows { grid.span(row, word) } else { Span::default() };
            }
            for end in [ends.start, ends.goal].into_iter().filter(|end| end.row == row) {
                below[1 + end.column / 64].safe |= 1 << (63 - end.column % 64);
            }
            for word in (1..=words).filter(|_| row > 0) {
                let spans = [above[word], below[word], here[word - 1], here[word], here[word + 1]];
                let mut bytes = [0; 8];
                add_exits(&mut bytes, spans.map(|span| span.safe), 0);
                if WITH_UNSAFE {
                    add_exits(&mut bytes, spans.map(|span| span.open & !span.safe), 4);
                }
                self.cells[(row - 1) * columns + 64 * (word - 1)..][..64].copy_from_slice(bytemuck::bytes_of(&bytes));
                if (row * words + word).is_multiple_of(4096) {
                    meter.limits.checkpoint()?;
                }
            }
        }
        Ok(())
    }

    pub fn index(&self, Position { row, column }: Position) -> u32 {
        (row * self.columns + column) as u32
    }

    /// By step, how far a neighbour is.
    pub fn offsets(&self) -> [u32; 4] {
        [(self.columns as u32).wrapping_neg(), self.columns as u32, u32::MAX, 1]
    }
}

/// Gives each of 64 cells a bit, from `first_bit` on, for each step that leads into a set of cells.
#[inline(always)]
fn add_exits(bytes: &mut [u64; 8], [above, below, before, here, after]: [u64; 5], first_bit: usize) {
    for (step, cells) in [above, below, here >> 1 | before << 63, here << 1 | after >> 63].into_iter().enumerate() {
        for (index, eight) in bytes.iter_mut().enumerate() {
            // The product has a copy of the eight bits for each byte, shifted one further each time.
            let spread = (cells >> (56 - 8 * index) & 0xFF).wrapping_mul(0x8040_2010_0804_0201) >> 7;
            *eight |= ((spread & 0x0101_0101_0101_0101) << (first_bit + step)).to_le();
        }
    }
}
