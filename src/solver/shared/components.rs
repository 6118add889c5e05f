//! The connected components of a set of cells, by union-find over its horizontal runs.

use crate::grid::{Position, first_columns, memory};
use crate::solver::bits::tiled_grid::{Layers, TiledGrid};
use crate::solver::failure::Failure;
use crate::solver::limits::Receipt;
use crate::solver::meter::Meter;
use crate::solver::simd::Block;

/// 64 cells of one row.
#[derive(Clone, Copy)]
struct Word {
    /// The cells at which a run begins.
    starts: u64,
    runs_before: u32,
}

pub struct Components {
    words: Vec<Word>,
    words_across: usize,
    /// For each run, the first run of its component.
    leaders: Vec<u32>,
    _receipts: [Receipt; 2],
}

impl Components {
    /// Of the cells that `plane` picks. Returns `None` if there is no room.
    pub fn new(
        tiled: &TiledGrid,
        (rows, columns): (usize, usize),
        plane: impl Fn(&Layers) -> &Block,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Self>, Failure> {
        let words_across = columns.div_ceil(64);
        let places = (0..rows).flat_map(|row| (0..words_across).map(move |word| (row, word))).enumerate();
        let Some(for_words) = meter.hold_index(rows * words_across * size_of::<Word>()) else { return Ok(None) };
        let (mut words, mut runs, mut previous) = (memory::with_capacity(rows * words_across)?, 0, 0);
        for (_, (row, word)) in places.clone() {
            let cells = tiled.row_word(row, word, &plane);
            let starts = cells & !(cells >> 1 | if word > 0 { previous << 63 } else { 0 });
            words.push(Word { starts, runs_before: runs });
            (runs, previous) = (runs + starts.count_ones(), cells);
            meter.step(4)?;
        }

        let Some(for_runs) = meter.hold_index(runs as usize * size_of::<u32>()) else { return Ok(None) };
        let leaders = memory::with_capacity(runs as usize)?;
        let mut components = Self { words, words_across, leaders, _receipts: [for_words, for_runs] };
        for (index, (row, word)) in places {
            let Word { starts, runs_before } = components.words[index];
            components.leaders.extend(runs_before..runs_before + starts.count_ones());
            if let Some(above) = row.checked_sub(1) {
                let overlaps = tiled.row_word(row, word, &plane) & tiled.row_word(above, word, &plane);
                components.join_to_above(row, word, overlaps);
            }
            meter.step(4)?;
        }
        // A run's leader comes before it, and so is already final.
        for run in 0..components.leaders.len() {
            components.leaders[run] = components.leaders[components.leaders[run] as usize];
            meter.step(1)?;
        }
        Ok(Some(components))
    }

    pub fn is_connected(&self) -> bool {
        self.leaders.iter().all(|&leader| leader == 0)
    }

    /// The same number for all cells of one component. `at` must be in the set.
    pub fn of(&self, at: Position) -> u32 {
        self.leaders[self.run_at(at)]
    }

    fn run_at(&self, at: Position) -> usize {
        let Word { starts, runs_before } = self.words[at.row * self.words_across + at.column / 64];
        (runs_before + (starts & first_columns(at.column % 64 + 1)).count_ones() - 1) as usize
    }

    fn join_to_above(&mut self, row: usize, word: usize, overlaps: u64) {
        let mut firsts = overlaps & !(overlaps >> 1);
        while firsts != 0 {
            let column = 64 * word + 63 - firsts.trailing_zeros() as usize;
            firsts &= firsts - 1;
            let [a, b] = [row - 1, row].map(|row| self.find(self.run_at(Position::new(row, column))));
            self.leaders[a.max(b)] = a.min(b) as u32;
        }
    }

    fn find(&mut self, mut run: usize) -> usize {
        while self.leaders[run] as usize != run {
            self.leaders[run] = self.leaders[self.leaders[run] as usize];
            run = self.leaders[run] as usize;
        }
        run
    }
}
