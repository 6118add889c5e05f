//! The way through a maze: a plain breadth-first search over the safe cells, a byte each.
//!
//! In a corridor a vector gains only a cell or two at a time, so this is faster than the other kernels. Each cell has to
//! wait for the one before it, so both ends search at once, which keeps the CPU busy.

use super::ends::Ends;
use crate::grid::{Position, Step};
use crate::solver::limits::{Limits, Stopped, reallocate};

/// The cells that may be waiting on either side. A grid that needs more is no maze.
const MAX_WAITING: usize = 1 << 11;
/// The cells between two checkpoints.
const STRETCH: usize = 1 << 16;
/// The steps that are traced at a time.
const PIECE: usize = 1 << 12;

// Until a cell is found, its byte has a bit for each step that leads to a safe cell. Then it is this, plus 4 if the
// goal's side found it, plus the step that did.
const FOUND: u8 = 16;

#[derive(Default)]
pub struct Corridors {
    /// Row after row, with room to write 64 at a time.
    cells: Vec<u8>,
    waiting: Vec<[Entry; MAX_WAITING]>,
    columns: usize,
}

/// A cell, and the step that leads to it.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    cell: u32,
    step: u32,
}

struct Side<'a, const IS_GOALS: bool> {
    waiting: &'a mut [Entry; MAX_WAITING],
    taken: usize,
    added: usize,
}

enum Outcome {
    GoesOn,
    /// The entry's cell was found by the other side.
    Met(Entry),
    GivesUp,
}

pub fn cells_for((rows, columns): (usize, usize)) -> usize {
    rows * columns + 64
}

impl Corridors {
    pub fn bytes_for(cells: usize) -> usize {
        if cells == 0 { 0 } else { cells + 2 * MAX_WAITING * size_of::<Entry>() }
    }

    pub fn new(cells: usize, limits: &mut dyn Limits) -> Result<Self, Stopped> {
        let waiting = vec![[Entry::default(); MAX_WAITING]; if cells == 0 { 0 } else { 2 }];
        let mut corridors = Self { waiting, ..Self::default() };
        reallocate(&mut corridors.cells, cells, 0, limits)?;
        Ok(corridors)
    }

    /// `safe` gives the safe cells of a row and a word, both ends among them.
    #[inline(always)]
    pub fn lay_out(
        &mut self,
        (rows, columns): (usize, usize),
        safe: impl Fn(usize, usize) -> u64,
        limits: &mut dyn Limits,
    ) -> Result<(), Stopped> {
        self.columns = columns;
        let words = columns.div_ceil(64);
        // Three rows at a time, with an empty word at either end.
        let mut lines = vec![0; 3 * (words + 2)];
        let (mut above, rest) = lines.split_at_mut(words + 2);
        let (mut here, mut below) = rest.split_at_mut(words + 2);
        for row in 0..=rows {
            (above, here, below) = (here, below, above);
            for (word, cells) in below[1..=words].iter_mut().enumerate() {
                *cells = if row < rows { safe(row, word) } else { 0 };
            }
            for word in (1..=words).filter(|_| row > 0) {
                let (left, right) = (here[word] >> 1 | here[word - 1] << 63, here[word] << 1 | here[word + 1] >> 63);
                self.cells[(row - 1) * columns + 64 * (word - 1)..][..64].copy_from_slice(&to_bytes([
                    above[word],
                    below[word],
                    left,
                    right,
                ]));
                if (row * words + word).is_multiple_of(STRETCH / 16) {
                    limits.checkpoint()?;
                }
            }
        }
        Ok(())
    }

    /// Two neighbours on a shortest safe walk, of the start's side and of the goal's, as the second and the step to it.
    /// There are none if there is no such walk, or if this is no maze.
    ///
    /// The sides do not keep in step, so the walk could be a step too long. But all walks between two cells of a grid
    /// are even, or all are odd.
    #[inline(always)]
    pub fn meet(&mut self, ends: Ends, limits: &mut dyn Limits) -> Result<Option<Entry>, Stopped> {
        let ([start, goal], offsets) = ([ends.start, ends.goal].map(|at| self.index(at)), self.offsets());
        let (cells, [one, other]) = (&mut self.cells[..], &mut self.waiting[..]) else { return Ok(None) };
        // No step leads to an end, so none is kept from leading back.
        (one[0], other[0]) = (Entry { cell: start, step: 4 }, Entry { cell: goal, step: 4 });
        let mut from_start = Side::<false> { waiting: one, taken: 0, added: 1 };
        let mut from_goal = Side::<true> { waiting: other, taken: 0, added: 1 };
        loop {
            match from_start.advance(cells, &offsets) {
                Outcome::GoesOn => {}
                Outcome::Met(entry) => return Ok(Some(entry)),
                Outcome::GivesUp => return Ok(None),
            }
            match from_goal.advance(cells, &offsets) {
                Outcome::GoesOn => {}
                Outcome::Met(Entry { cell, step }) => {
                    return Ok(Some(Entry { cell: cell.wrapping_sub(offsets[step as usize]), step: step ^ 1 }));
                }
                Outcome::GivesUp => return Ok(None),
            }
            if from_start.taken.is_multiple_of(STRETCH) {
                limits.checkpoint()?;
            }
        }
    }

    /// The path through the step at which the sides met. Both halves are followed at once, from there outward.
    #[inline(always)]
    pub fn trace(&self, ends: Ends, middle: Entry, limits: &mut dyn Limits) -> Result<String, Stopped> {
        let (ends, offsets) = ([ends.start, ends.goal].map(|at| self.index(at)), self.offsets());
        let mut at = [middle.cell.wrapping_sub(offsets[middle.step as usize]), middle.cell];
        let mut halves = [vec![Step::ALL[middle.step as usize].letter() as u8], Vec::new()];
        while at != ends {
            let (mut pieces, mut lengths) = ([[0; PIECE]; 2], [0; 2]);
            for _ in 0..PIECE {
                for side in 0..2 {
                    if at[side] != ends[side] {
                        // The goal's side found its cells against the direction of the path.
                        let step = usize::from(self.cells[at[side] as usize]) % 4;
                        pieces[side][lengths[side] % PIECE] = Step::STRAIGHT[step ^ side].letter() as u8;
                        lengths[side] += 1;
                        at[side] = at[side].wrapping_sub(offsets[step]);
                    }
                }
                if at == ends {
                    break;
                }
            }
            limits.hold_result(2 * (lengths[0] + lengths[1])).and_then(|()| limits.checkpoint())?;
            (0..2).for_each(|side| halves[side].extend_from_slice(&pieces[side][..lengths[side]]));
        }
        let [mut letters, rest] = halves;
        letters.reverse();
        letters.extend(rest);
        Ok(String::from_utf8(letters).expect("the letters are ASCII"))
    }

    fn index(&self, Position { row, column }: Position) -> u32 {
        (row * self.columns + column) as u32
    }

    /// By [`Step`], how far a neighbour is.
    fn offsets(&self) -> [u32; 4] {
        [(self.columns as u32).wrapping_neg(), self.columns as u32, u32::MAX, 1]
    }
}

impl<const IS_GOALS: bool> Side<'_, IS_GOALS> {
    #[inline(always)]
    fn advance(&mut self, cells: &mut [u8], offsets: &[u32; 4]) -> Outcome {
        if !(1..MAX_WAITING - 4).contains(&(self.added - self.taken)) {
            return Outcome::GivesUp;
        }
        let entry @ Entry { cell, step } = self.waiting[self.taken % MAX_WAITING];
        self.taken += 1;
        let byte = cells[cell as usize];
        if byte >= FOUND {
            return if (byte & 4 != 0) == IS_GOALS { Outcome::GoesOn } else { Outcome::Met(entry) };
        }
        cells[cell as usize] = FOUND + 4 * u8::from(IS_GOALS) + step as u8 % 4;
        let mut exits = u32::from(byte) & !(1 << (step ^ 1));
        // Most cells have one exit. A dead end has none, and that takes no branch.
        loop {
            let step = exits.trailing_zeros() % 4;
            self.waiting[self.added % MAX_WAITING] = Entry { cell: cell.wrapping_add(offsets[step as usize]), step };
            self.added += usize::from(exits != 0);
            exits &= exits.wrapping_sub(1);
            if exits == 0 {
                return Outcome::GoesOn;
            }
        }
    }
}

/// A byte for each of 64 cells, with a bit from each of `planes`.
#[inline(always)]
fn to_bytes(planes: [u64; 4]) -> [u8; 64] {
    const EIGHTS: &[u64; 256] = &{
        let (mut table, mut index) = ([0; 256], 0);
        while index < 256 {
            // The product has a copy of the bits for each byte, shifted one further each time.
            table[index] = (index as u64).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101;
            index += 1;
        }
        table
    };
    let eight =
        |shift: u32| (0..4).map(|plane| EIGHTS[usize::from((planes[plane] >> shift) as u8)] << plane).sum::<u64>();
    bytemuck::cast([56, 48, 40, 32, 24, 16, 8, 0].map(|shift| eight(shift).to_le_bytes()))
}
