//! A grid of up to 64 x 64, held whole in registers, and how a region grows on it.
//!
//! With `N` vectors, lane `j` of vector `i` is row `j * N + i`. So the rows above and below are simply the vectors
//! before and after, and only the first and the last need a shift.

use crate::grid::{Grid, Position};
use crate::solver::simd::{Direction, Rows};

pub const SIDE: usize = 64;

pub fn holds(grid: &Grid) -> bool {
    grid.rows() <= SIDE && grid.columns() <= SIDE
}

/// A bit for each cell, as it lies in memory. See [`slot`] for the order of the rows.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct BoardPlane(pub [u64; SIDE]);

impl Default for BoardPlane {
    fn default() -> Self {
        Self([0; SIDE])
    }
}

/// Where `row` is in a [`BoardPlane`].
#[inline(always)]
pub fn slot<W: Rows, const N: usize>(row: usize) -> usize {
    let slots = &const {
        let (mut slots, mut row) = ([0; SIDE], 0);
        while row < N * W::LANES && row < SIDE {
            slots[row] = (row % N * W::LANES + row / N) as u8;
            row += 1;
        }
        slots
    };
    usize::from(slots[row % SIDE]) % SIDE
}

/// Calls `$search::<$vector, N>` with the fewest vectors that hold `$rows`, out of a few counts.
macro_rules! with_height {
    ($rows:expr, $vector:ident, $search:ident($($argument:expr),*)) => {
        match $rows.div_ceil($vector::LANES) {
            ..=2 => $search::<$vector, 2>($($argument),*),
            3..=4 => $search::<$vector, 4>($($argument),*),
            5..=7 => $search::<$vector, 7>($($argument),*),
            height if height == 8 || $vector::LANES == 8 => $search::<$vector, 8>($($argument),*),
            9..=13 => $search::<$vector, 13>($($argument),*),
            _ => $search::<$vector, 16>($($argument),*),
        }
    };
}
pub(crate) use with_height;

impl BoardPlane {
    #[inline(always)]
    pub fn vector<W: Rows>(&self, index: usize) -> W {
        W::load_rows(&self.0[index * W::LANES..])
    }

    #[inline(always)]
    pub fn load<W: Rows, const N: usize>(&self) -> [W; N] {
        let mut vectors = [W::empty(); N];
        vectors.iter_mut().enumerate().for_each(
            #[inline(always)]
            |(index, vector)| *vector = self.vector(index),
        );
        vectors
    }

    #[inline(always)]
    pub fn store<W: Rows, const N: usize>(&mut self, vectors: &[W; N]) {
        for (vector, rows) in vectors.iter().zip(self.0.chunks_exact_mut(W::LANES)) {
            vector.store_rows(rows);
        }
    }

    #[inline(always)]
    pub fn of_cells<W: Rows, const N: usize>(cells: &[Position]) -> Self {
        let mut plane = Self::default();
        for cell in cells {
            plane.0[slot::<W, N>(cell.row)] |= 1 << (SIDE - 1 - cell.column);
        }
        plane
    }

    #[inline(always)]
    pub fn meets<W: Rows, const N: usize>(&self, cells: &[W; N]) -> bool {
        let mut common = W::empty();
        for (index, &cells) in cells.iter().enumerate() {
            common = common | cells & self.vector(index);
        }
        !common.is_empty()
    }

    /// The open and the safe cells of `grid`, perhaps `upside_down`.
    #[inline(always)]
    pub fn of_grid<W: Rows, const N: usize>(grid: &Grid, upside_down: bool) -> [Self; 2] {
        let [mut open, mut safe] = [Self::default(); 2];
        let slot = |row| slot::<W, N>(if upside_down { grid.rows() - 1 - row } else { row });
        grid.for_each_span(
            0..grid.rows(),
            0,
            #[inline(always)]
            |row, span| (open.0[slot(row)], safe.0[slot(row)]) = (span.open, span.safe),
        );
        [open, safe]
    }
}

pub struct BoardRegion<W, const N: usize> {
    /// The cells that are reached, and those beside them.
    pub rim: [W; N],
    /// The cells that are reached, and the safe ones that may yet be.
    pub passable: [W; N],
    /// With no safe cells, a level is just the rim of the one before.
    has_safe_cells: bool,
}

impl<W: Rows, const N: usize> BoardRegion<W, N> {
    #[inline(always)]
    pub fn new(origins: [W; N], safe: [W; N]) -> Self {
        let (mut passable, mut any_safe) = (origins, W::empty());
        for (passable, safe) in passable.iter_mut().zip(safe) {
            (*passable, any_safe) = (*passable | safe, any_safe | safe);
        }
        Self { rim: origins, passable, has_safe_cells: !any_safe.is_empty() }
    }

    /// Floods until the level is complete, or the region `has_arrived`. Returns whether it has.
    #[inline(always)]
    pub fn flood(&mut self, has_arrived: impl Fn(&Self) -> bool) -> bool {
        if !self.has_safe_cells {
            self.rim = self.passable;
            self.find_rim();
            return has_arrived(self);
        }
        let mut rounds = 0_u32;
        while self.round() {
            rounds += 1;
            if rounds > 1 && has_arrived(self) {
                return true;
            }
            if rounds >= 6 && rounds.is_multiple_of(2) {
                self.follow_corridors();
            }
        }
        has_arrived(self)
    }

    /// Makes the moves at which a round is slow: from lane to lane, down to the left, up to the right, and far to the right.
    #[inline(always)]
    fn follow_corridors(&mut self) {
        // Otherwise the compiler would prepare for this at every level, though few need it.
        let (reached, passable) = (&mut self.rim, &std::hint::black_box(self.passable));
        loop {
            let mut above = (reached[N - 1] & passable[N - 1]).shift_lanes(Direction::Down);
            let mut below = (reached[0] & passable[0]).shift_lanes(Direction::Up);
            let before = [reached[0] & passable[0], reached[N - 1] & passable[N - 1]];
            for (down, up) in (0..N).zip((0..N).rev()) {
                above = (above | reached[down]) & passable[down];
                reached[down] = above;
                below = (below | reached[up]) & passable[up];
                reached[up] = below;
            }
            if (below.without(before[0]) | above.without(before[1])).is_empty() {
                break;
            }
        }
        let mut above = W::empty();
        for (reached, &passable) in reached.iter_mut().zip(passable) {
            above = (above | *reached) & passable;
            above = above | above.shift_lanes(Direction::Left) & passable;
            *reached = above;
        }
        let mut below = reached[0].shift_lanes(Direction::Up);
        for (reached, &passable) in reached.iter_mut().zip(passable).rev() {
            below = (below | *reached) & passable;
            below = below | below.shift_lanes(Direction::Right) & passable;
            // Each turn doubles the runs that can be crossed at once.
            let (mut cells, mut runs) = (below, passable);
            for doubling in 0..4 {
                cells = cells | cells.shift_right(1 << doubling) & runs;
                runs = runs & runs.shift_right(1 << doubling);
            }
            *reached = cells;
        }
    }

    /// Returns false once a round proves the level complete.
    #[inline(always)]
    fn round(&mut self) -> bool {
        let (reached, passable) = (&mut self.rim, &self.passable);
        let mut above = (reached[N - 1] & passable[N - 1]).shift_lanes(Direction::Down);
        let mut below = (reached[0] & passable[0]).shift_lanes(Direction::Up);
        // Each step of a sweep waits for the one before, so the two sweeps take turns.
        for (down, up) in (0..N).zip((0..N).rev()) {
            // Down, and a little to the right.
            above = above.with_within(reached[down], passable[down]);
            reached[down] = above.with_within(above.shift_lanes(Direction::Right), passable[down]);
            // Up, a little to the right, and all the way left: adding a cell to its run clears the run from there.
            below = below.with_within(reached[up], passable[up]);
            let leftward = passable[up].without(passable[up].add_lanes(below));
            reached[up] = (below | leftward).with_within(below.shift_lanes(Direction::Right), passable[up]);
            // Taking the sideways steps along saves rounds, but with many vectors the wait costs more.
            if N <= 8 {
                (above, below) = (reached[down], reached[up]);
            }
        }
        // Only the rim proves a level complete. A sweep that gains nothing does not.
        self.find_rim()
    }

    /// Adds the cells beside the reached ones, which `rim` holds. Returns whether any of them is passable.
    #[inline(always)]
    fn find_rim(&mut self) -> bool {
        let (reached, passable, mut unflooded) = (self.rim, &self.passable, W::empty());
        for index in 0..N {
            let (here, [above, below]) = (reached[index], around(&reached, index));
            let sideways = here.with_both(here.shift_lanes(Direction::Left), here.shift_lanes(Direction::Right));
            self.rim[index] = sideways.with_both(above, below);
            unflooded = unflooded | self.rim[index].within_without(passable[index], here);
        }
        !unflooded.is_empty()
    }

    /// Pays 1 health to step onto the whole rim from `level`. Returns false, within a few levels, if there is none.
    #[inline(always)]
    pub fn take_rim(&mut self, open: &BoardPlane, level: u32) -> bool {
        if level % 16 == 15 {
            let mut beyond = self.rim;
            beyond.iter_mut().zip(&self.passable).for_each(
                #[inline(always)]
                |(rim, &passable)| *rim = rim.without(passable),
            );
            if !open.meets(&beyond) {
                return false;
            }
        }
        for (index, (&rim, passable)) in self.rim.iter().zip(&mut self.passable).enumerate() {
            *passable = *passable | rim & open.vector(index);
        }
        true
    }

    #[inline(always)]
    pub fn reached(&self) -> [W; N] {
        let mut reached = self.rim;
        reached.iter_mut().zip(&self.passable).for_each(
            #[inline(always)]
            |(rim, &passable)| *rim = *rim & passable,
        );
        reached
    }
}

/// The rows above and below those of vector `index`.
#[inline(always)]
pub fn around<W: Rows, const N: usize>(plane: &[W; N], index: usize) -> [W; 2] {
    [
        if index == 0 { plane[N - 1].shift_lanes(Direction::Down) } else { plane[index - 1] },
        if index == N - 1 { plane[0].shift_lanes(Direction::Up) } else { plane[index + 1] },
    ]
}
