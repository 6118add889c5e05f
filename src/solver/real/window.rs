//! A rectangle of the map as flat arrays, so that a short walk pays only for the map around it.

use crate::grid::{Position, Step};
use crate::query::{Metric, Moves, ResolvedQuery};
use crate::solver::context::Context;
use crate::solver::limits::{Limits, Stopped};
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

    /// The cells beyond which the map goes on.
    pub fn rim(self) -> impl Iterator<Item = usize> {
        let Self { origin, rows, columns, map } = self;
        let sides = [
            (origin.row > 0, 0, 1, columns),
            (origin.row + rows < map.0, (rows - 1) * columns, 1, columns),
            (origin.column > 0, 0, columns, rows),
            (origin.column + columns < map.1, columns - 1, columns, rows),
        ];
        let sides = sides.into_iter().filter(|&(is_inner, ..)| is_inner);
        sides.flat_map(|(_, first, stride, length)| (first..).step_by(stride).take(length))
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
        while self.costs.len() < area.cells() {
            meter.limits.checkpoint()?;
            let end = area.cells().min(self.costs.len() + PIECE);
            while self.costs.len() < end {
                let count = (area.columns - self.costs.len() % area.columns).min(PIECE);
                grid.append_costs(area.position(self.costs.len()), count, &mut self.costs);
            }
        }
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

/// Makes `buffer` hold `length` items that are all `blank`.
pub fn refill<T: Clone>(buffer: &mut Vec<T>, length: usize, blank: T, meter: &mut Meter<'_>) -> Result<(), Stopped> {
    buffer.clear();
    meter.reserve(buffer, length, 0)?;
    while buffer.len() < length {
        meter.limits.checkpoint()?;
        buffer.resize(length.min(buffer.len() + PIECE), blank.clone());
    }
    Ok(())
}
