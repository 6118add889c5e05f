//! All that is asked about a grid. The wire, the command line and Python each parse into this, and the solver answers it.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::grid::{Grid, Position};
use crate::query::{Fault, Metric, Number, Pricing, Query, QueryError};
use crate::solution::Solution;

/// A query, its goals and its health. It is not part of the library's API.
#[derive(Clone, Debug, Default, Hash)]
pub struct Question {
    /// Its fields can be read and set as the question's own.
    pub query: Query,
    /// In place of the query's one goal. An answer says where its path ends only for a list, even a list of one.
    pub goal_list: Option<Arc<Vec<Position>>>,
    /// A whole number, of any size.
    pub health: Option<Number>,
}

#[allow(missing_docs, clippy::missing_errors_doc, clippy::must_use_candidate, reason = "it is not part of the API")]
impl Question {
    #[inline]
    pub fn new(query: Query, goals: Option<Vec<Position>>) -> Self {
        let health = query.healths[0].or(query.healths[1]).map(|health| f64::from(health).into());
        Self { query, goal_list: goals.map(Arc::new), health }
    }

    /// Checks it against a grid of this size, and fills in the goal if it has none.
    #[inline]
    pub fn resolve(&mut self, (rows, columns): (usize, usize)) -> Result<(), QueryError> {
        self.check_parts().map_err(QueryError)?;
        if self.goals().is_empty() {
            self.goal = Some(if self.include_reach { self.start() } else { Position::new(rows - 1, columns - 1) });
        }
        let check = |field, found: Position| {
            let is_inside = found.row < rows && found.column < columns;
            if is_inside { Ok(()) } else { Err(QueryError(Fault::Outside { field, found, rows, columns })) }
        };
        check("start", self.start())?;
        self.goals().iter().try_for_each(|&goal| check(if self.goal.is_some() { "goal" } else { "goals" }, goal))
    }

    /// For a field or a flow alone. The rest of the answer is then about a start on a goal, and so cannot fail.
    pub fn ignore_start(&mut self, (rows, columns): (usize, usize)) {
        let goal = self.goals().first().filter(|goal| goal.row < rows && goal.column < columns);
        self.start = Some(goal.copied().unwrap_or(Position::new(rows - 1, columns - 1)));
        self.free_start = false;
    }

    #[inline]
    pub fn start(&self) -> Position {
        self.start.unwrap_or_default()
    }

    /// However they were given. Once it is resolved, there is at least one.
    #[inline]
    pub fn goals(&self) -> &[Position] {
        self.goal_list.as_deref().map_or(self.query.goal.as_slice(), Vec::as_slice)
    }

    pub fn health(&self) -> Option<f64> {
        self.health.map(Number::get)
    }

    /// Whether the health is enough, if there is one.
    pub fn is_survivable(&self, solution: &Solution) -> Option<bool> {
        self.health().map(|health| solution.whole_damage().is_some_and(|damage| health > damage))
    }

    /// Whether damage on `grid` is summed in real numbers.
    #[inline]
    pub(crate) fn is_real_valued(&self, grid: &Grid) -> bool {
        self.metric == Metric::Distance || grid.is_real_valued()
    }

    pub(crate) fn pricing(&self) -> Pricing {
        Pricing::new(self.metric, self.cell_size.map_or([1.0; 2], |size| size.map(Number::get)))
    }

    /// The cell that counts as safe, whatever it is.
    pub(crate) fn free_cell(&self) -> Option<Position> {
        self.free_start.then_some(self.start())
    }

    /// What it costs this walk to stand at `position`, rounded up, or `None` on a wall.
    #[inline]
    pub(crate) fn damage_at(&self, grid: &Grid, position: Position) -> Option<u32> {
        if self.free_cell() == Some(position) { Some(0) } else { grid.damage(position).map(u32::from) }
    }

    /// That cost with its fraction.
    pub(crate) fn real_damage_at(&self, grid: &Grid, position: Position) -> Option<f32> {
        if self.free_cell() == Some(position) { Some(0.0) } else { grid.real_damage(position) }
    }

    #[inline]
    fn check_parts(&self) -> Result<(), Fault> {
        let is_length = |length: &Number| (1e-9..=1e9).contains(&length.get());
        let is_damage = |damage: Number| damage.get() >= 0.0;
        Err(match (&self.goal_list, self.max_damage, self.cell_size) {
            _ if self.fewest_steps && self.healths[1].is_some() && self.healths[0] != self.healths[1] => {
                Fault::TwoHealths
            }
            (Some(_), ..) if self.closest => Fault::ClosestAndGoals,
            (Some(_), ..) if self.goal.is_some() => Fault::GoalAndGoals,
            (Some(goals), ..) if goals.is_empty() => Fault::NoGoals,
            (_, None, _) if self.include_reach && self.health.is_none() => Fault::UnboundedReach,
            (_, Some(most), _) if !is_damage(most) => Fault::BadMaxDamage(most.get()),
            (_, Some(_), _) if !self.include_reach => Fault::MaxDamageAlone,
            (.., Some(size)) if !size.iter().all(is_length) => Fault::BadCellSize(size.map(Number::get)),
            (.., Some(_)) if self.metric == Metric::Cells => Fault::CellSizeByCells,
            _ => return Ok(()),
        })
    }
}

impl Deref for Question {
    type Target = Query;

    #[inline(always)]
    fn deref(&self) -> &Query {
        &self.query
    }
}

impl DerefMut for Question {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Query {
        &mut self.query
    }
}

impl Query {
    /// Checks the query without solving it.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside a grid of this size, or the query is faulty on any grid.
    pub fn check(self, rows: usize, columns: usize) -> Result<(), QueryError> {
        Question::new(self, None).resolve((rows, columns))
    }
}
