//! What is asked about a grid.

use crate::grid::{Grid, Position, Step};

/// The steps that a walk may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// Up, down, left and right.
    #[default]
    Four,
    /// Diagonals too, unless one of the two cells beside the step is a wall.
    Eight,
    /// Diagonals too, even between two walls.
    EightCutting,
}

/// What a walk pays for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Each cell that it stands on, the start and the goal included.
    #[default]
    Cells,
    /// Each step: its length, 1 or √2, times the mean damage of the two cells that it joins.
    Distance,
}

impl Metric {
    /// Whether damage on `grid` is summed in real numbers.
    #[inline]
    pub(crate) fn is_real_valued(self, grid: &Grid) -> bool {
        self == Self::Distance || grid.is_real_valued()
    }

    /// What a walk pays for a step, given the damages of the cell that it leaves and of the one that it enters.
    #[inline(always)]
    pub(crate) fn cost_of_step(self, step: Step, left: f64, entered: f64) -> f64 {
        if self == Self::Cells { left } else { step.half_length() * (left + entered) }
    }

    /// What it pays beside its steps, given the damage of its last cell.
    pub(crate) fn cost_of_ending(self, damage: f32) -> f64 {
        if self == Self::Cells { damage.into() } else { 0.0 }
    }
}

/// A walk to solve. By default it runs from the top left to the bottom right by four moves, and no path is traced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
#[allow(clippy::struct_excessive_bools, reason = "each is a question of its own")]
pub struct Query {
    pub(crate) start: Option<Position>,
    pub(crate) goal: Option<Position>,
    pub(crate) moves: Moves,
    pub(crate) metric: Metric,
    pub(crate) path: Option<Objective>,
    pub(crate) include_field: bool,
    pub(crate) include_damage_field: bool,
    pub(crate) closest: bool,
    pub(crate) free_start: bool,
    /// The health whose reach is asked for.
    pub(crate) reach: Option<u32>,
}

/// Which path is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Objective {
    LeastDamage,
    FewestSteps { health: Option<u32> },
}

impl Query {
    /// The walk from the top left to the bottom right.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts at `start` instead.
    pub fn start(self, start: Position) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Ends at `goal` instead. For several goals, see [`Solver::solve_nearest`](crate::Solver::solve_nearest).
    pub fn goal(self, goal: Position) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Takes these `moves` instead.
    pub fn moves(self, moves: Moves) -> Self {
        Self { moves, ..self }
    }

    /// Pays by this `metric` instead.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Asks for the path too, which takes a few times longer. Of those with the least damage, it is the shortest.
    pub fn with_path(self) -> Self {
        Self { path: self.path.or(Some(Objective::LeastDamage)), ..self }
    }

    /// Asks for another path: the one with the fewest steps that `health` survives, and of those one with the least
    /// damage. With no health, any damage is allowed. The least health is not changed by this. It takes whole
    /// damages and [`Metric::Cells`].
    pub fn with_fewest_steps(self, health: Option<u32>) -> Self {
        Self { path: Some(Objective::FewestSteps { health }), ..self }
    }

    /// Asks for the [field](crate::Field) too: the least health that it takes to reach a goal from each cell.
    pub fn with_field(self) -> Self {
        Self { include_field: true, ..self }
    }

    /// Asks for the [damage field](crate::DamageField) too: the least damage on the way to a goal from each cell.
    pub fn with_damage_field(self) -> Self {
        Self { include_damage_field: true, ..self }
    }

    /// With no route, lets the path lead to the reachable cell that is nearest to the goal in a straight line. Of several,
    /// it is one that takes the least damage. This does nothing unless a path is asked for.
    pub fn closest(self) -> Self {
        Self { closest: true, ..self }
    }

    /// Counts the start as a safe cell, even if it is a wall. A field is not changed by this.
    pub fn free_start(self) -> Self {
        Self { free_start: true, ..self }
    }

    /// Asks for the [reach](crate::Reach) too: where `health` can get to. With no goal given, the goal is then the start.
    pub fn with_reach(self, health: u32) -> Self {
        Self { reach: Some(health), ..self }
    }

    /// Checks the ends without solving.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside a grid of this size.
    pub fn check(self, rows: usize, columns: usize) -> Result<(), QueryError> {
        self.resolve(None, (rows, columns)).map(drop)
    }

    /// Fixes the ends on a grid of this size.
    pub(crate) fn resolve(
        self,
        goals: Option<&[Position]>,
        (rows, columns): (usize, usize),
    ) -> Result<ResolvedQuery<'_>, QueryError> {
        let inside = |field, found: Position| {
            let is_inside = found.row < rows && found.column < columns;
            if is_inside { Ok(found) } else { Err(QueryError(Fault::Outside { field, found, rows, columns })) }
        };
        if let (Some(Objective::FewestSteps { health }), Some(_)) = (self.path, self.reach)
            && health != self.reach
        {
            return Err(QueryError(Fault::TwoHealths));
        }
        let start = inside("start", self.start.unwrap_or_default())?;
        let goals = match (self.goal, goals) {
            (None, None) if self.reach.is_some() => Goals::One(start),
            (_, Some(_)) if self.closest => return Err(QueryError(Fault::ClosestAndGoals)),
            (goal, None) => Goals::One(inside("goal", goal.unwrap_or_else(|| Position::new(rows - 1, columns - 1)))?),
            (Some(_), Some(_)) => return Err(QueryError(Fault::GoalAndGoals)),
            (None, Some([])) => return Err(QueryError(Fault::NoGoals)),
            (None, Some(goals)) => {
                goals.iter().try_for_each(|&goal| inside("goals", goal).map(drop))?;
                Goals::List(goals)
            }
        };
        let Self { moves, metric, path, include_field, include_damage_field, closest, free_start, reach, .. } = self;
        Ok(ResolvedQuery {
            start,
            goals,
            moves,
            metric,
            path,
            include_field,
            include_damage_field,
            closest,
            free_start,
            reach,
        })
    }
}

/// A query whose ends are known to lie in the grid.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::struct_excessive_bools, reason = "as above")]
pub(crate) struct ResolvedQuery<'a> {
    pub start: Position,
    goals: Goals<'a>,
    pub moves: Moves,
    pub metric: Metric,
    pub path: Option<Objective>,
    pub include_field: bool,
    pub include_damage_field: bool,
    pub closest: bool,
    pub free_start: bool,
    pub reach: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Goals<'a> {
    One(Position),
    List(&'a [Position]),
}

impl ResolvedQuery<'_> {
    /// The same, with other `goals`.
    pub fn with_goals<'g>(&self, goals: &'g [Position]) -> ResolvedQuery<'g> {
        let Self {
            start, moves, metric, path, include_field, include_damage_field, closest, free_start, reach, ..
        } = *self;
        ResolvedQuery {
            start,
            goals: Goals::List(goals),
            moves,
            metric,
            path,
            include_field,
            include_damage_field,
            closest,
            free_start,
            reach,
        }
    }

    /// The cell that counts as safe, whatever it is.
    pub fn free_cell(&self) -> Option<Position> {
        self.free_start.then_some(self.start)
    }

    /// What it costs this walk to stand at `position`, or `None` on a wall.
    #[inline]
    pub fn damage_at(&self, grid: &Grid, position: Position) -> Option<u32> {
        if self.free_cell() == Some(position) { Some(0) } else { grid.damage(position).map(u32::from) }
    }

    /// What a walk pays for ending at `position`, beside its steps, or `None` on a wall.
    pub fn cost_of_ending(&self, grid: &Grid, position: Position) -> Option<f64> {
        let damage = if self.free_cell() == Some(position) { 0.0 } else { grid.real_damage(position)? };
        Some(self.metric.cost_of_ending(damage))
    }

    /// At least one.
    pub fn goals(&self) -> &[Position] {
        match &self.goals {
            Goals::One(goal) => std::slice::from_ref(goal),
            Goals::List(goals) => goals,
        }
    }
}

/// A query that has no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct QueryError(Fault);

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QueryErrorKind {
    /// The start or a goal is outside the grid.
    OutsideGrid,
    /// The list of goals is empty, or the query has a goal of its own beside it, or asks for the closest cell.
    BadGoals,
    /// A least health in the answer would be over 2,147,483,646.
    TooMuchDamage,
    /// The search for the fewest steps had too many walks to compare.
    TooHard,
    /// Two parts of the query do not go together, or the fewest steps do not go with the grid.
    Conflict,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Fault {
    #[error(
        "{field}: found row {}, column {}, expected a row below {rows} and a column below {columns}{}",
        found.row, found.column, usual_cause(*found, *rows, *columns)
    )]
    Outside { field: &'static str, found: Position, rows: usize, columns: usize },
    #[error("goals: found none, expected at least one")]
    NoGoals,
    #[error("goals: found beside goal, expected only one of the two")]
    GoalAndGoals,
    #[error("closest: found beside goals, expected it only with one goal")]
    ClosestAndGoals,
    #[error("health: found one for the reach and another for the fewest steps, expected the same")]
    TwoHealths,
    #[error("the fewest steps need whole damages from 0 to 255 and the metric of cells: ask for the least damage")]
    FewestStepsOfReal,
    #[error("the walk takes a health of over 2147483646, the most that an answer can hold: scale the damage down")]
    TooMuchDamage,
    #[error("there are too many walks to find the fewest steps that this health survives: ask for the least damage")]
    TooHard,
}

impl QueryError {
    pub(crate) const TOO_MUCH_DAMAGE: Self = Self(Fault::TooMuchDamage);
    pub(crate) const FEWEST_STEPS_OF_REAL: Self = Self(Fault::FewestStepsOfReal);
    pub(crate) const TOO_HARD: Self = Self(Fault::TooHard);

    /// Why there is no answer.
    #[must_use]
    pub fn kind(&self) -> QueryErrorKind {
        match self.0 {
            Fault::Outside { .. } => QueryErrorKind::OutsideGrid,
            Fault::NoGoals | Fault::GoalAndGoals | Fault::ClosestAndGoals => QueryErrorKind::BadGoals,
            Fault::TooMuchDamage => QueryErrorKind::TooMuchDamage,
            Fault::TwoHealths | Fault::FewestStepsOfReal => QueryErrorKind::Conflict,
            Fault::TooHard => QueryErrorKind::TooHard,
        }
    }
}

fn usual_cause(Position { row, column }: Position, rows: usize, columns: usize) -> &'static str {
    if row <= rows && column <= columns {
        " (positions count from 0)"
    } else if column < rows && row < columns {
        " (the row comes first: it is y, and the column is x)"
    } else {
        ""
    }
}
