//! The path on the board: the least damage, then the fewest steps.
//!
//! The grid is turned so that the goal is below and to the right of the start. A walk then has as many steps as the
//! straight distance, plus two for each *detour*: a step up or to the left. A first search labels the levels, which
//! tells the steps that keep a walk among the safest. A second runs back over those, one detour at a time.

use super::board::{BoardPlane, BoardRegion, SIDE, around, slot, with_height};
use super::ends::Ends;
use crate::grid::{Grid, Position, Step};
use crate::solution::Path;
use crate::solver::simd::{Direction, Kernel, Rows, Vector};

/// Finds no path if there is no route.
pub struct BoardPath<'a> {
    pub grid: &'a Grid,
    pub ends: Ends,
}

/// One row in the second search.
#[derive(Clone, Copy, Default)]
struct Row {
    /// By [`Direction`], the cells from which a safest walk can be followed back that way.
    back: [u64; 4],
    found: u64,
    /// Cells that are one more detour from the goal, and have yet to be followed.
    waiting: u64,
    /// For each cell that is found, the low and the high bit of the [`Step`] that leads on from it.
    leads_on: [u64; 2],
}

impl Kernel for BoardPath<'_> {
    type Output = Option<Path>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        let Self { grid, ends } = self;
        // A walk costs the same both ways, so swapping the ends spares mirroring the columns.
        let is_reversed = ends.goal.column < ends.start.column;
        let [first, last] = if is_reversed { [ends.goal, ends.start] } else { [ends.start, ends.goal] };
        let is_flipped = last.row < first.row;
        let flip = |at: Position| Position { row: if is_flipped { grid.rows() - 1 - at.row } else { at.row }, ..at };
        let (turned, mut rows) = (Ends { start: flip(first), goal: flip(last), ..ends }, [Row::default(); SIDE]);

        let levels = with_height!(grid.rows(), W, find_safest_steps(grid, is_flipped, turned, &mut rows))?;
        let detours = search_back(&mut rows, turned);
        // Each of the two turns makes a step its opposite, on one axis or on both.
        let opposite =
            |step: Step| if is_reversed == (is_flipped && step <= Step::Down) { step } else { step.opposite() };
        let mut letters = trace(&rows, turned.start, first.steps_to(last) + 2 * detours, Step::STRAIGHT.map(opposite));
        if is_reversed {
            letters.reverse();
        }
        let (damage, letters) = (u32::from(grid.damage(first)?) + levels, String::from_utf8(letters).ok()?);
        Some(Path { start: ends.start, end: ends.goal, damage: damage.into(), letters })
    }
}

/// Fills in the steps back of each row, and returns the goal's level.
#[inline(always)]
fn find_safest_steps<W: Rows, const N: usize>(
    grid: &Grid,
    is_flipped: bool,
    ends: Ends,
    rows: &mut [Row; SIDE],
) -> Option<u32> {
    let [open, safe] = BoardPlane::of_grid::<W, N>(grid, is_flipped);
    let (start, goal) =
        (BoardPlane::of_cells::<W, N>(&[ends.start]).load::<W, N>(), BoardPlane::of_cells::<W, N>(&[ends.goal]));
    let (mut region, mut level) = (BoardRegion::new(start, safe.load()), 0);

    // Each finished level toggles its region in one of two planes in turn. That labels a cell with the levels between
    // it and the goal, modulo 4, in a Gray code.
    let (mut low, mut high) = ([W::empty(); N], [W::empty(); N]);
    loop {
        let is_last = region.flood(
            #[inline(always)]
            |region| goal.meets(&region.reached()),
        );
        // The goal's level need not be finished: any safe cell that the second search meets must belong to it.
        let whole = if is_last { region.passable } else { region.reached() };
        for index in 0..N {
            (low[index], high[index]) = (high[index] ^ whole[index], low[index]);
        }
        if is_last {
            break;
        }
        level += region.take_rim(&open, level).then_some(1)?;
    }

    let mut back = [BoardPlane::default(); 4];
    for index in 0..N {
        let (safe, labelled) = (safe.vector::<W>(index), region.passable[index]);
        // The label that the cell before must have: its own, or the next if it is unsafe.
        let wanted_low = low[index] & safe | labelled.without(high[index] | safe);
        let wanted_high = high[index] & safe | low[index].without(safe);
        let [lows, highs, labels] = [beside(&low, index), beside(&high, index), beside(&region.passable, index)];
        for (side, back) in back.iter_mut().enumerate() {
            let differs = lows[side] ^ wanted_low | highs[side] ^ wanted_high;
            (labelled & labels[side]).without(differs).store_rows(&mut back.0[index * W::LANES..]);
        }
    }
    for (number, row) in rows.iter_mut().enumerate().take(N * W::LANES) {
        row.back = back.each_ref().map(|plane| plane.0[slot::<W, N>(number)]);
    }
    Some(level)
}

/// By [`Direction`], what each cell of vector `index` has beside it.
#[inline(always)]
fn beside<W: Rows, const N: usize>(plane: &[W; N], index: usize) -> [W; 4] {
    let [above, below] = around(plane, index);
    [above, below, plane[index].shift_lanes(Direction::Right), plane[index].shift_lanes(Direction::Left)]
}

/// Finds cells from the goal until the start is among them. Returns the detours that this took.
#[inline(always)]
fn search_back(rows: &mut [Row; SIDE], Ends { start, goal, .. }: Ends) -> usize {
    rows[goal.row].waiting = 1 << (SIDE - 1 - goal.column);
    // A bit for each row that has cells waiting.
    let mut due = 1_u64 << goal.row;
    let mut detours = 0;
    loop {
        assert_ne!(due, 0, "the labels lead back to the start");
        let (mut next_due, mut from_below) = (0, 0);
        while due != 0 {
            let number = due.ilog2() as usize;
            let row = &mut rows[number];
            let [up, down, left, right] = row.back;
            let entered = (std::mem::take(&mut row.waiting) | from_below) & !row.found;
            // Adding a cell to its run of steps to the left carries it to the end of that run.
            let new = (entered | (entered & left).wrapping_add(left) ^ left) & !row.found;
            row.found |= new;
            row.set_step(new & from_below, Step::Down);
            row.set_step(new & !entered, Step::Right);
            let to_the_right = (new & right) >> 1 & !row.found;
            row.set_step(to_the_right, Step::Left);
            row.waiting = to_the_right;
            from_below = new & up;
            // The row below is done with for this count of detours.
            let below = &mut rows[(number + 1) % SIDE];
            let downward = new & down & !below.found;
            below.set_step(downward, Step::Up);
            below.waiting |= downward;
            next_due |= (u64::from(to_the_right != 0) | u64::from(downward != 0) << 1) << number;
            due = (due ^ 1 << number) | u64::from(from_below != 0) << number >> 1;
        }
        if rows[start.row].found << start.column >> (SIDE - 1) != 0 {
            return detours;
        }
        (due, detours) = (next_due, detours + 1);
    }
}

impl Row {
    #[inline(always)]
    fn set_step(&mut self, cells: u64, step: Step) {
        for (bit, plane) in self.leads_on.iter_mut().enumerate() {
            *plane = if step as usize >> bit & 1 == 1 { *plane | cells } else { *plane & !cells };
        }
    }
}

/// Follows the steps from `start`, and writes each as its entry in `as_steps`.
#[inline(always)]
fn trace(rows: &[Row; SIDE], start: Position, steps: usize, as_steps: [Step; 4]) -> Vec<u8> {
    let (letters, mut cell) = (as_steps.map(|step| step.letter() as u8), start.row * SIDE + SIDE - 1 - start.column);
    let next_letter = |_| {
        let [low, high] = rows[cell / SIDE % SIDE].leads_on.map(|plane| plane >> (cell % SIDE) & 1);
        let step = (low + 2 * high) as usize;
        // A byte for each step, which is quicker than a table in memory.
        cell = cell.wrapping_add_signed(((0xFF01_40C0_u32 >> (8 * step)) as i8).into());
        letters[step]
    };
    (0..steps).map(next_letter).collect()
}
