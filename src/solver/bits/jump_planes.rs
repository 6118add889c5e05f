//! The cells at which a jump must stop, worked out for a tile of 64 x 64 when a search first comes to it.

use super::ends::{Ends, Floor};
use super::straighten::{Ground, Run};
use crate::grid::{Grid, Position, Span, Step};
use crate::query::Moves;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;
use crate::solver::simd::Cpu;
use crate::solver::tiling::{SIDE, Tiling, corner_of};

/// A word for each line, with its first cell in the high bit.
type Lines = [u64; SIDE];

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct JumpTile {
    /// By straight [`Step`], the cells that are not safe, or from which a walk that way may have to turn. For a step up or
    /// down, the lines are the columns.
    pub stops: [Lines; 4],
    /// The goal counts as safe.
    pub safe: Lines,
    /// The cells onto which a sweeping step is sure to be allowed, and where it need not stop.
    pub clear: Lines,
    /// The cells that the search has moved on from.
    pub closed: Lines,
}

#[derive(Default)]
pub struct JumpTiles {
    tiling: Tiling,
    /// The tiles by slot. Those of earlier searches are used again.
    tiles: Vec<JumpTile>,
}

/// The map as one search sees it. Its floor is called safe here.
pub struct JumpMap<'a, 'm> {
    pub tiles: &'a mut JumpTiles,
    pub meter: &'a mut Meter<'m>,
    pub cpu: Cpu,
    pub grid: &'a Grid,
    pub ends: Ends,
    pub moves: Moves,
}

/// A cell's neighbours, with a bit for each [`Step`].
#[derive(Clone, Copy)]
pub struct Around {
    pub safe: u8,
    /// Those whose corner a diagonal may pass.
    pub passable: u8,
    pub allowed: u8,
}

/// For nine cells, row after row with the first in the high bit, a bit for each step that leads from the middle to one.
static BY_STEP: [u8; 512] = {
    let (mut table, mut index) = ([0; 512], 0);
    while index < 512 * 8 {
        let (block, step) = (index / 8, index % 8);
        let (down, right) = Step::ALL[step].offset();
        table[block] |= ((block >> (4 - 3 * down - right) & 1) << step) as u8;
        index += 1;
    }
    table
};

/// A set of cells in a tile and in the ring around it: each row as seen one column to the left, in place, and one to
/// the right.
struct Ringed([[u64; SIDE + 2]; 3]);

#[inline(always)]
pub fn bit(at: Position) -> u64 {
    1 << (SIDE - 1 - at.column % SIDE)
}

#[inline(always)]
pub fn has(lines: &Lines, at: Position) -> bool {
    lines[at.row % SIDE] & bit(at) != 0
}

impl JumpMap<'_, '_> {
    pub fn reset(&mut self) -> Result<(), Failure> {
        self.tiles.tiling.reset(self.grid.size(), self.meter)
    }

    /// There is none outside the grid.
    #[inline(always)]
    pub fn tile(&mut self, at: Position) -> Result<Option<&mut JumpTile>, Failure> {
        if !self.tiles.tiling.contains(at) {
            return Ok(None);
        }
        let slot = if let Some(slot) = self.tiles.tiling.slot(at) { slot } else { self.add_tile(corner_of(at))? };
        Ok(Some(&mut self.tiles.tiles[slot]))
    }

    #[inline(always)]
    pub fn around(&self, at: Position) -> Around {
        let Span { open, safe } = self.grid.block_around(at);
        let mut safe = self.ends.floor.of(safe, open);
        let [down, right] = [(self.ends.goal.row, at.row), (self.ends.goal.column, at.column)]
            .map(|(goal, own)| (goal + 1).wrapping_sub(own));
        if down < 3 && right < 3 {
            safe |= 0b1_0000_0000 >> (3 * down + right);
        }
        let [safe, open] = [safe, open].map(|block| BY_STEP[block as usize % 512]);
        let passable = if self.moves == Moves::EightCutting { 0xFF } else { open };
        Around { safe, passable, allowed: safe & Step::past_corners(!passable) }
    }

    #[inline(never)]
    fn add_tile(&mut self, corner: Position) -> Result<usize, Failure> {
        let JumpTiles { tiling, tiles } = &mut *self.tiles;
        if tiles.len() == tiling.corners.len() {
            self.meter.reserve(tiles, 1, tiling.most())?;
            tiles.push(bytemuck::Zeroable::zeroed());
        }
        let slot = tiling.add(corner, self.meter)?;
        self.meter.step(SIDE)?;
        self.cpu.run_plain(
            #[inline(always)]
            || tiles[slot].fill_in(self.grid, self.ends, self.moves, corner),
        );
        Ok(slot)
    }
}

impl Ground for &JumpMap<'_, '_> {
    const SHORT: usize = 0;

    #[inline(always)]
    fn damage(&mut self, Run { from, step, length }: Run) -> Option<u32> {
        for count in 0..length {
            let at = step.times(count, from);
            // Most of a path runs where its search has been, and well clear of obstacles.
            let is_clear = self.tiles.get(step.from(at)).is_some_and(|tile| has(&tile.clear, step.from(at)));
            (is_clear || self.around(at).allowed & step.bit() != 0).then_some(())?;
        }
        Some(0)
    }
}

impl JumpTiles {
    #[inline(always)]
    fn get(&self, at: Position) -> Option<&JumpTile> {
        self.tiling.contains(at).then(|| Some(&self.tiles[self.tiling.slot(at)?]))?
    }
}

impl JumpTile {
    #[inline(always)]
    fn fill_in(&mut self, grid: &Grid, ends: Ends, moves: Moves, corner: Position) {
        let [mut safe, mut open] = Ringed::of_grid(grid, ends.floor, corner);
        safe.insert(ends.goal, corner);
        if moves == Moves::EightCutting {
            open.0 = [[u64::MAX; SIDE + 2]; 3];
        }
        self.closed = [0; SIDE];
        self.safe.copy_from_slice(&safe.0[1][1..=SIDE]);
        for (row, clear) in self.clear.iter_mut().enumerate() {
            *clear = safe.get(row, (0, 0))
                & safe.get(row, (-1, 0))
                & safe.get(row, (1, 0))
                & safe.get(row, (0, -1))
                & safe.get(row, (0, 1));
        }
        self.find_stops(&safe, &open, Step::Up);
        self.find_stops(&safe, &open, Step::Down);
        self.find_stops(&safe, &open, Step::Left);
        self.find_stops(&safe, &open, Step::Right);
        if corner_of(ends.goal) == corner {
            self.stops.iter_mut().for_each(|stops| stops[ends.goal.row % SIDE] |= bit(ends.goal));
            self.clear[ends.goal.row % SIDE] &= !bit(ends.goal);
        }
        transpose(&mut self.stops[Step::Up as usize]);
        transpose(&mut self.stops[Step::Down as usize]);
    }

    /// These are the forced turns of `jump_points`, for a row at a time.
    #[inline(always)]
    fn find_stops(&mut self, safe: &Ringed, passable: &Ringed, step: Step) {
        let (down, right) = step.offset();
        for (row, stops) in self.stops[step as usize].iter_mut().enumerate() {
            *stops = !safe.get(row, (0, 0));
            for (across, aside) in [(right, down), (-right, -down)] {
                let beside = safe.get(row, (across, aside));
                *stops |= beside & !passable.get(row, (across - down, aside - right));
                let corners = passable.get(row, (across, aside)) & passable.get(row, (down, right));
                *stops |= !beside & corners & safe.get(row, (across + down, aside + right));
            }
        }
    }
}

impl Ringed {
    /// The safe cells, and the open ones.
    #[inline(always)]
    fn of_grid(grid: &Grid, floor: Floor, corner: Position) -> [Self; 2] {
        let ([mut safe, mut open], word) = ([const { Self([[0; SIDE + 2]; 3]) }; 2], corner.column / SIDE);
        let rows = corner.row.saturating_sub(1)..grid.rows().min(corner.row + SIDE + 1);
        for side in (0..3).filter(|side| (1..=grid.columns().div_ceil(SIDE)).contains(&(word + side))) {
            grid.for_each_span(
                rows.clone(),
                word + side - 1,
                #[inline(always)]
                |row, span: Span| {
                    let line = (row + 1 - corner.row).min(SIDE + 1);
                    (safe.0[side][line], open.0[side][line]) = (floor.of(span.safe, span.open), span.open);
                },
            );
        }
        for Self([before, own, after]) in [&mut safe, &mut open] {
            for ((before, own), after) in before.iter_mut().zip(own).zip(after) {
                (*before, *after) = (*own >> 1 | *before << 63, *own << 1 | *after >> 63);
            }
        }
        [safe, open]
    }

    #[inline(always)]
    fn insert(&mut self, at: Position, corner: Position) {
        for (side, lines) in self.0.iter_mut().enumerate() {
            let column = (at.column + 1).wrapping_sub(corner.column + side);
            if let Some(line) = lines.get_mut((at.row + 1).wrapping_sub(corner.row)).filter(|_| column < SIDE) {
                *line |= 1 << (SIDE - 1 - column);
            }
        }
    }

    /// For each cell of `row`, whether the one that is so far down and to the right is in the set.
    #[inline(always)]
    fn get(&self, row: usize, (down, right): (isize, isize)) -> u64 {
        self.0[(1 + right) as usize][(row + 1).wrapping_add_signed(down)]
    }
}

/// Swaps the two quarters beside the diagonal, and then does so within each quarter.
#[inline(always)]
fn transpose(lines: &mut Lines) {
    #[inline(always)]
    fn swap<const WIDTH: usize>(lines: &mut Lines) {
        let right_halves = u64::MAX / ((1 << WIDTH) + 1);
        for pair in lines.chunks_exact_mut(2 * WIDTH) {
            let (upper, lower) = pair.split_at_mut(WIDTH);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differ = (*upper ^ *lower >> WIDTH) & right_halves;
                (*upper, *lower) = (*upper ^ differ, *lower ^ differ << WIDTH);
            }
        }
    }
    swap::<32>(lines);
    swap::<16>(lines);
    swap::<8>(lines);
    swap::<4>(lines);
    swap::<2>(lines);
    swap::<1>(lines);
}
