//! One tile, copied out of the window and relaxed a whole line at a time.
//!
//! A sweep down gives each cell the best that the three cells above it offer, and a sweep up the reverse. The steps
//! sideways are the same two sweeps on the transposed tile.

use bytemuck::Zeroable;

use super::window::{PITCH, Window};
use crate::grid::{Position, Step};
use crate::query::{Metric, Moves};
use crate::solver::aim::Aim;
use crate::solver::failure::Failure;
use crate::solver::simd::{Kernel, Rows, Vector};

pub const SIDE: usize = PITCH + 1;
/// A vector's worth of walls before each line, so that a line can be read one cell to either side.
const PAD: usize = 8;
/// What a transposition costs, in lines.
const TURN: usize = 40;

type Line = [f64; SIDE];

#[derive(Zeroable)]
#[repr(align(64))]
struct Plane([f64; SIDE * (PAD + SIDE) + PAD]);

/// The tile one way round.
#[derive(Zeroable)]
struct View {
    levels: Plane,
    costs: Plane,
    lines: usize,
    /// The set of lines that fell in a sweep up, and have not been passed on downward since.
    pending: u32,
    /// Half the length of a step from one line to the next, and of a diagonal.
    half_lengths: [f64; 2],
}

#[derive(Zeroable)]
pub struct Tile {
    /// By rows, and by columns.
    views: [View; 2],
    has_walls: bool,
}

/// Relaxes the tile at `corner`. It gives the work in lines. For each side, it gives the estimates of those cells
/// that fell: of the first, the least, and of the last.
pub struct Visit<'a> {
    pub tile: &'a mut Tile,
    pub window: &'a Window,
    pub levels: &'a mut [f64],
    pub corner: Position,
    pub aim: &'a Aim,
}

impl Kernel for Visit<'_> {
    type Output = (usize, [[f64; 3]; 4]);

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        let Self { tile, window, levels, corner, aim } = self;
        tile.load::<W>(window, levels, corner);
        let (before, work) = (tile.edges(), tile.relax::<W>(window));
        tile.store(window, levels, corner);
        let (after, mut fallen) = (tile.edges(), [[0.0; 3]; 4]);
        for (side, fallen) in fallen.iter_mut().enumerate() {
            let (depth, mut estimates) = ((side % 2 * (SIDE - 1)) as f64, [0.0; SIDE]);
            for (cell, estimate) in estimates.iter_mut().enumerate() {
                let (down, across) = if side < 2 { (depth, cell as f64) } else { (cell as f64, depth) };
                let rest = aim.rest(corner.row as f64 + down, corner.column as f64 + across);
                *estimate =
                    if after[side][cell] < before[side][cell] { after[side][cell] + rest } else { f64::INFINITY };
            }
            // Numbers from 0 up are in the same order as their bits, whose minimum is vectorised.
            let least = estimates.iter().fold(u64::MAX, |least, estimate| least.min(estimate.to_bits()));
            *fallen = [estimates[0], f64::from_bits(least), estimates[SIDE - 1]];
        }
        (work, fallen)
    }
}

impl Tile {
    /// It is never on the stack, which cannot grow once memory has run out.
    pub fn new() -> Result<Box<Self>, Failure> {
        let mut tile: Box<Self> = bytemuck::try_zeroed_box().map_err(|()| Failure::OutOfMemory)?;
        for view in &mut tile.views {
            view.levels.0.fill(f64::INFINITY);
            view.costs.0.fill(f64::INFINITY);
        }
        Ok(tile)
    }

    /// What lies beyond the window is a wall.
    #[inline(always)]
    fn load<W: Rows>(&mut self, window: &Window, levels: &[f64], corner: Position) {
        let [rows, columns] = &mut self.views;
        rows.lines = SIDE.min(window.area.rows - corner.row);
        columns.lines = SIDE.min(window.area.columns - corner.column);
        rows.half_lengths = [Step::Down, Step::DownLeft].map(|step| window.pricing.half_length(step));
        columns.half_lengths = [Step::Left, Step::DownLeft].map(|step| window.pricing.half_length(step));
        let mut walls = 0;
        for row in 0..SIDE {
            let (first, costs) = ((corner.row + row) * window.area.columns + corner.column, rows.costs.line_mut(row));
            let (from_costs, from_levels) = if row < rows.lines {
                (&window.costs[first..][..columns.lines], &levels[first..][..columns.lines])
            } else {
                Default::default()
            };
            copy(from_costs, costs);
            copy(from_levels, rows.levels.line_mut(row));
            walls += costs.iter().map(|&cost| usize::from(cost == f64::INFINITY)).sum::<usize>();
        }
        self.has_walls = walls > 0;
        columns.costs.transpose::<W>(&rows.costs);
    }

    #[inline(always)]
    fn store(&self, window: &Window, levels: &mut [f64], corner: Position) {
        let [rows, columns] = &self.views;
        for row in 0..rows.lines {
            let first = (corner.row + row) * window.area.columns + corner.column;
            match &mut levels[first..][..columns.lines] {
                whole if whole.len() == SIDE => whole.copy_from_slice(rows.levels.line(row)),
                part => part.copy_from_slice(&rows.levels.line(row)[..part.len()]),
            }
        }
    }

    /// The levels along each side, by [`Step`].
    #[inline(always)]
    fn edges(&self) -> [Line; 4] {
        let levels = &self.views[0].levels;
        let [left, right] = [0, SIDE - 1].map(|column| std::array::from_fn(|row| levels.line(row)[column]));
        [*levels.line(0), *levels.line(SIDE - 1), left, right]
    }

    /// Sweeps until nothing changes. Returns the work, in lines.
    #[inline(always)]
    fn relax<W: Rows>(&mut self, window: &Window) -> usize {
        let [mut one, mut other] = self.views.each_mut();
        let (mut unswept, mut work) = (u32::MAX, 0);
        for turn in 0.. {
            let has_changed = match (window.pricing.metric, window.moves) {
                (Metric::Cells, Moves::Four) => one.sweep_both::<W, false, false, false>(unswept, &mut work),
                (Metric::Distance, Moves::Four) => one.sweep_both::<W, true, false, false>(unswept, &mut work),
                (Metric::Cells, Moves::Eight) if self.has_walls => {
                    one.sweep_both::<W, false, true, true>(unswept, &mut work)
                }
                (Metric::Distance, Moves::Eight) if self.has_walls => {
                    one.sweep_both::<W, true, true, true>(unswept, &mut work)
                }
                (Metric::Cells, _) => one.sweep_both::<W, false, true, false>(unswept, &mut work),
                (Metric::Distance, _) => one.sweep_both::<W, true, true, false>(unswept, &mut work),
            };
            if !has_changed && turn > 0 && other.pending == 0 {
                break;
            }
            unswept = other.levels.transpose::<W>(&one.levels) | if turn == 0 { u32::MAX } else { 0 };
            work += TURN;
            (one, other) = (other, one);
        }
        work
    }
}

impl View {
    /// Sweeps down and then up, to pass on the `unswept` lines and all that they lower. More rounds would only creep
    /// sideways by diagonals, which the other view does in one.
    #[inline(always)]
    fn sweep_both<W: Rows, const DISTANCE: bool, const DIAGONALS: bool, const CORNERS: bool>(
        &mut self,
        unswept: u32,
        work: &mut usize,
    ) -> bool {
        let (all, mut has_changed) = (u32::MAX >> (SIDE - self.lines), false);
        let (mut down, mut up) = ((unswept | self.pending) & all >> 1, unswept & all & !1);
        while down != 0 {
            let from = down.trailing_zeros() as usize;
            down &= down - 1;
            if self.pass_on::<W, DISTANCE, DIAGONALS, CORNERS>(from, from + 1) {
                (down, up, has_changed) = (down | 2 << from & all >> 1, up | 2 << from, true);
            }
            *work += 1;
        }
        while up != 0 {
            let from = up.ilog2() as usize;
            up ^= 1 << from;
            if self.pass_on::<W, DISTANCE, DIAGONALS, CORNERS>(from, from - 1) {
                (down, up, has_changed) = (down | 1 << from >> 1, up | 1 << from >> 1 & !1, true);
            }
            *work += 1;
        }
        self.pending = down;
        has_changed
    }

    /// Lowers the line `to` by the steps from the line beside it. Returns whether any cell fell.
    #[inline(always)]
    fn pass_on<W: Rows, const DISTANCE: bool, const DIAGONALS: bool, const CORNERS: bool>(
        &mut self,
        from: usize,
        to: usize,
    ) -> bool {
        let (mut lowered, mut changes) = ([W::empty(); PAD], W::empty());
        for (index, lowered) in lowered.iter_mut().enumerate().take(SIDE / W::LANES) {
            let cell = index * W::LANES;
            let (entered, old) = (self.costs.read::<W>(to, cell, 0), self.levels.read::<W>(to, cell, 0));
            let mut best = self.offer::<W, DISTANCE>(from, cell, 0, entered);
            for shift in if DIAGONALS { &[-1, 1][..] } else { &[] }.iter().copied() {
                let mut offer = self.offer::<W, DISTANCE>(from, cell, shift, entered);
                if CORNERS {
                    offer =
                        unless_wall(offer, self.costs.read::<W>(from, cell, 0).plus(self.costs.read(to, cell, shift)));
                }
                best = offer.lesser(best);
            }
            *lowered = if DISTANCE { best } else { unless_wall(best, entered) }.lesser(old);
            changes = changes | *lowered ^ old;
        }
        for (index, lowered) in lowered.iter().enumerate().take(SIDE / W::LANES) {
            lowered.store_reals(&mut self.levels.line_mut(to)[index * W::LANES..]);
        }
        !changes.is_empty()
    }

    /// The levels that steps from a line lead to. It sums as `Pricing::cost_of_step` does.
    #[inline(always)]
    fn offer<W: Rows, const DISTANCE: bool>(&self, from: usize, cell: usize, shift: isize, entered: W) -> W {
        let half_length = W::load_reals(&[self.half_lengths[usize::from(shift != 0)]; PAD]);
        let left = self.costs.read::<W>(from, cell, shift);
        self.levels.read::<W>(from, cell, shift).plus(if DISTANCE {
            half_length.times(left.plus(entered))
        } else {
            left
        })
    }
}

/// Adds `cost` times 0. For a wall that is NaN, which lowers nothing; for any other cell it is 0.
#[inline(always)]
fn unless_wall<W: Rows>(level: W, cost: W) -> W {
    level.plus(cost.times(W::empty()))
}

impl Plane {
    /// A vector of a line's cells, from `shift` beside `cell` on.
    #[inline(always)]
    fn read<W: Rows>(&self, line: usize, cell: usize, shift: isize) -> W {
        W::load_reals(&self.0[(line % SIDE * (PAD + SIDE) + PAD + cell).wrapping_add_signed(shift)..])
    }

    #[inline(always)]
    fn line(&self, line: usize) -> &Line {
        self.0[line % SIDE * (PAD + SIDE) + PAD..].first_chunk().expect("a line is in the plane")
    }

    #[inline(always)]
    fn line_mut(&mut self, line: usize) -> &mut Line {
        self.0[line % SIDE * (PAD + SIDE) + PAD..].first_chunk_mut().expect("a line is in the plane")
    }

    /// Becomes the transpose of `other`. Returns the set of lines that this changed.
    #[inline(always)]
    fn transpose<W: Rows>(&mut self, other: &Self) -> u32 {
        let mut lines = 0;
        for top in (0..SIDE).step_by(W::LANES) {
            let mut changes = [W::empty(); PAD];
            for left in (0..SIDE).step_by(W::LANES) {
                let mut square = [W::empty(); PAD];
                for (line, cells) in square.iter_mut().enumerate().take(W::LANES) {
                    *cells = other.read(left + line, top, 0);
                }
                // So many perfect shuffles transpose a square.
                for _ in 0..W::LANES.ilog2() {
                    let before = square;
                    for line in 0..W::LANES / 2 {
                        [square[2 * line], square[2 * line + 1]] =
                            before[line].interleave_lanes(before[line + W::LANES / 2]);
                    }
                }
                for line in 0..W::LANES {
                    let cells = &mut self.line_mut(top + line)[left..];
                    changes[line] = changes[line] | square[line] ^ W::load_reals(cells);
                    square[line].store_reals(cells);
                }
            }
            for (line, changes) in changes.iter().enumerate().take(W::LANES) {
                lines |= u32::from(!changes.is_empty()) << (top + line);
            }
        }
        lines
    }
}

/// The rest of the line becomes infinite.
#[inline(always)]
fn copy<T: Copy + Into<f64>>(values: &[T], line: &mut Line) {
    // With a constant length, the loop compiles to a few vector instructions.
    if let Some(&values) = values.first_chunk::<SIDE>() {
        for (cell, value) in line.iter_mut().zip(values) {
            *cell = value.into();
        }
    } else {
        *line = [f64::INFINITY; SIDE];
        line.iter_mut().zip(values).for_each(|(cell, &value)| *cell = value.into());
    }
}
