//! A rectangle of the map as flat arrays, so that a short walk pays only for the map around it.

use std::ops::Range;

use crate::grid::{Position, Step};
use crate::query::{Metric, Moves, Pricing};
use crate::question::Question;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::{Meter, PIECE};

/// From one tile of the sweeps to the next.
pub const PITCH: usize = 31;

/// A rectangle of a map. Its cells are numbered row after row.
#[derive(Clone, Copy, Default)]
pub struct Area {
    pub origin: Position,
    pub rows: usize,
    pub columns: usize,
    map: (usize, usize),
}

#[derive(Default)]
pub struct Window {
    pub area: Area,
    /// Infinite on a wall.
    pub costs: Vec<f32>,
    pub moves: Moves,
    pub pricing: Pricing,
}

impl Area {
    pub fn whole(map: (usize, usize)) -> Self {
        Self { origin: Position::default(), rows: map.0, columns: map.1, map }
    }

    /// The rectangle that has these two `corners`, and at least a `margin` around it. That is made up so that a small
    /// rectangle lies in the middle of one tile.
    pub fn around([one, other]: [Position; 2], margin: usize, map: (usize, usize)) -> Self {
        let span = |one: usize, other: usize, lines: usize| {
            let within_tile = (PITCH - one.abs_diff(other) % PITCH) / 2;
            let margin = within_tile + margin.saturating_sub(within_tile).next_multiple_of(PITCH);
            one.min(other).saturating_sub(margin)..lines.min(one.max(other) + margin + 1)
        };
        let (rows, columns) = (span(one.row, other.row, map.0), span(one.column, other.column, map.1));
        Self { origin: Position::new(rows.start, columns.start), rows: rows.len(), columns: columns.len(), map }
    }

    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    pub fn contains(self, at: Position) -> bool {
        at.row.wrapping_sub(self.origin.row) < self.rows && at.column.wrapping_sub(self.origin.column) < self.columns
    }

    pub fn cell(self, at: Position) -> usize {
        (at.row - self.origin.row) * self.columns + at.column - self.origin.column
    }

    pub fn position(self, cell: usize) -> Position {
        Position::new(self.origin.row + cell / self.columns, self.origin.column + cell % self.columns)
    }

    /// A cell's row and column within this.
    #[inline(always)]
    pub fn place(self, cell: usize) -> (u32, u32) {
        (cell as u32 / self.columns as u32, cell as u32 % self.columns as u32)
    }

    #[inline(always)]
    pub fn beside(self, cell: usize, step: Step) -> usize {
        cell.wrapping_add_signed(step.offset().0 * self.columns as isize + step.offset().1)
    }

    /// The cells of one side, if the map goes on beyond it.
    pub fn rim(self, side: Step) -> impl Iterator<Item = usize> {
        let Self { origin, rows, columns, map } = self;
        let (is_inner, first, stride, length) = match side {
            Step::Up => (origin.row > 0, 0, 1, columns),
            Step::Down => (origin.row + rows < map.0, (rows - 1) * columns, 1, columns),
            Step::Left => (origin.column > 0, 0, columns, rows),
            _ => (origin.column + columns < map.1, columns - 1, columns, rows),
        };
        (first..).step_by(stride).take(if is_inner { length } else { 0 })
    }

    /// Each of the `sides`, by [`Step`], moves out by as far as it is from its opposite.
    pub fn grown(self, sides: [bool; 4]) -> Self {
        let grow = |first: usize, length: usize, most: usize, [before, after]: [bool; 2]| {
            (first.saturating_sub(usize::from(before) * length), most.min(first + length + usize::from(after) * length))
        };
        let (top, bottom) = grow(self.origin.row, self.rows, self.map.0, [sides[0], sides[1]]);
        let (left, right) = grow(self.origin.column, self.columns, self.map.1, [sides[2], sides[3]]);
        Self { origin: Position::new(top, left), rows: bottom - top, columns: right - left, ..self }
    }
}

impl Window {
    /// A `free` cell costs nothing, whatever it is.
    pub fn lay_out(
        &mut self,
        context: &mut Context<'_>,
        area: Area,
        question: &Question,
        free: Option<Position>,
    ) -> Result<(), Failure> {
        let (cpu, grid, meter) = (context.cpu, context.map.grid(), &mut context.meter);
        (self.area, self.moves, self.pricing) = (area, question.moves, question.pricing());
        self.costs.clear();
        meter.reserve(&mut self.costs, area.cells(), 0)?;
        let Position { row: top, column: left } = area.origin;
        for_each_piece(top..top + area.rows, left..left + area.columns, meter, |row, columns| {
            cpu.run_plain(
                #[inline(always)]
                || grid.append_costs(Position::new(row, columns.start), columns.len(), &mut self.costs),
            );
        })?;
        if let Some(free) = free.filter(|&free| area.contains(free)) {
            self.costs[area.cell(free)] = 0.0;
        }
        Ok(())
    }

    /// Turns each cell's level into the damage of a walk that ends there.
    pub fn add_costs_of_ending(&self, levels: &mut [f64], meter: &mut Meter<'_>) -> Result<(), Failure> {
        for (levels, costs) in
            levels.chunks_mut(PIECE).zip(self.costs.chunks(PIECE)).filter(|_| self.pricing.metric == Metric::Cells)
        {
            meter.pass(size_of_val(levels))?;
            levels.iter_mut().zip(costs).for_each(|(level, &cost)| *level += f64::from(cost));
        }
        Ok(())
    }

    /// The set of steps that may be taken from the cell at this place.
    #[inline(always)]
    pub fn steps_from(&self, (row, column): (u32, u32)) -> u8 {
        let (Area { rows, columns, .. }, at) = (self.area, Position::new(row as usize, column as usize));
        let open = |steps: &[Step]| {
            let is_open = |Position { row, column }| {
                row < rows && column < columns && self.costs[row * columns + column] < f32::INFINITY
            };
            steps.iter().fold(0, |set, &step| set | (u8::from(is_open(step.from(at))) * step.bit()))
        };
        let straight = open(&Step::STRAIGHT);
        match self.moves {
            Moves::Four => straight,
            Moves::Eight => (straight | open(&Step::ALL[4..])) & Step::past_corners(!straight),
            Moves::EightCutting => straight | open(&Step::ALL[4..]),
        }
    }
}

/// Calls `each` with every row and its columns, or with pieces of those if they are many.
pub fn for_each_piece(
    rows: Range<usize>,
    columns: Range<usize>,
    meter: &mut Meter<'_>,
    mut each: impl FnMut(usize, Range<usize>),
) -> Result<(), Failure> {
    for row in rows {
        for first in columns.clone().step_by(PIECE) {
            let piece = first..columns.end.min(first + PIECE);
            meter.pass(piece.len() * size_of::<f64>())?;
            each(row, piece);
        }
    }
    Ok(())
}
