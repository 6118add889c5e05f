//! A rectangle of the map as flat arrays, so that a short walk pays only for the map around it.

use std::ops::Range;

use crate::grid::{Position, Step};
use crate::query::{Metric, Moves, ResolvedQuery};
use crate::solver::context::Context;
use crate::solver::limits::{Limits, Stopped, fill_up};
use crate::solver::meter::Meter;

/// The cells that a plain loop does between checkpoints.
pub const PIECE: usize = 1 << 13;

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
    pub metric: Metric,
}

impl Area {
    pub fn whole(map: (usize, usize)) -> Self {
        Self::around(Position::default(), usize::MAX, map)
    }

    pub fn around(centre: Position, margin: usize, map: (usize, usize)) -> Self {
        let origin = Position::new(centre.row.saturating_sub(margin), centre.column.saturating_sub(margin));
        let end = |line: usize, lines: usize| line.saturating_add(margin).min(lines - 1) + 1;
        let (rows, columns) = (end(centre.row, map.0) - origin.row, end(centre.column, map.1) - origin.column);
        Self { origin, rows, columns, map }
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
        query: &ResolvedQuery<'_>,
        free: Option<Position>,
    ) -> Result<(), Stopped> {
        let (grid, meter) = (context.map.grid(), &mut context.meter);
        (self.area, self.moves, self.metric) = (area, query.moves, query.metric);
        self.costs.clear();
        meter.reserve(&mut self.costs, area.cells(), 0)?;
        let Position { row: top, column: left } = area.origin;
        for_each_piece(top..top + area.rows, left..left + area.columns, meter.limits, |row, columns| {
            grid.append_costs(Position::new(row, columns.start), columns.len(), &mut self.costs);
        })?;
        if let Some(free) = free.filter(|&free| area.contains(free)) {
            self.costs[area.cell(free)] = 0.0;
        }
        Ok(())
    }

    /// Turns each cell's level into the damage of a walk that ends there.
    pub fn add_costs_of_ending(&self, levels: &mut [f64], limits: &mut dyn Limits) -> Result<(), Stopped> {
        for (levels, costs) in
            levels.chunks_mut(PIECE).zip(self.costs.chunks(PIECE)).filter(|_| self.metric == Metric::Cells)
        {
            limits.checkpoint()?;
            levels.iter_mut().zip(costs).for_each(|(level, &cost)| *level += f64::from(cost));
        }
        Ok(())
    }

    /// Calls `each` with every step that may be taken from `cell`, and the cell that it leads to.
    #[inline(always)]
    pub fn for_each_step(&self, cell: usize, mut each: impl FnMut(Step, usize)) {
        let Area { rows, columns, .. } = self.area;
        let at = Position::new((cell as u32 / columns as u32) as usize, (cell as u32 % columns as u32) as usize);
        let mut walls = 0;
        for step in Step::ALL {
            let Position { row, column } = step.from(at);
            let is_allowed = match self.moves {
                _ if !step.is_diagonal() => true,
                Moves::Four => return,
                Moves::Eight => Step::past_corners(walls) & step.bit() != 0,
                Moves::EightCutting => true,
            };
            if is_allowed && row < rows && column < columns && self.costs[row * columns + column] < f32::INFINITY {
                each(step, row * columns + column);
            } else {
                walls |= step.bit();
            }
        }
    }
}

/// Calls `each` with every row and its columns, or with pieces of those if they are many.
pub fn for_each_piece(
    rows: Range<usize>,
    columns: Range<usize>,
    limits: &mut dyn Limits,
    mut each: impl FnMut(usize, Range<usize>),
) -> Result<(), Stopped> {
    let mut unchecked = 0;
    for row in rows {
        for first in columns.clone().step_by(PIECE) {
            let piece = first..columns.end.min(first + PIECE);
            unchecked += piece.len();
            each(row, piece);
            if unchecked >= PIECE {
                limits.checkpoint()?;
                unchecked = 0;
            }
        }
    }
    Ok(())
}

/// Makes `buffer` hold `length` items that are all `blank`.
pub fn refill<T: Clone>(buffer: &mut Vec<T>, length: usize, blank: T, meter: &mut Meter<'_>) -> Result<(), Stopped> {
    buffer.clear();
    meter.reserve(buffer, length, 0)?;
    fill_up(buffer, length, blank, meter.limits)
}
