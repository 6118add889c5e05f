//! A question as the oracles take it, and the query that asks it.

use safewalk::{Map, Metric, Moves, Position, Query, Solution, Solver};

/// A row and a column.
pub type Place = (usize, usize);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wanted {
    #[default]
    NoPath,
    LeastDamage,
    FewestSteps {
        health: Option<u32>,
    },
}

#[derive(Clone, Debug, Default)]
#[allow(clippy::struct_excessive_bools)]
pub struct Question {
    pub start: Place,
    pub goals: Vec<Place>,
    pub moves: Moves,
    pub path: Wanted,
    /// A map of whole damages knows only that of cells.
    pub metric: Metric,
    pub cell_size: Option<(f64, f64)>,
    pub include_flow: bool,
    pub include_field: bool,
    pub include_damage_field: bool,
    pub closest: bool,
    pub free_start: bool,
    /// The health whose reach is asked for.
    pub reach: Option<u32>,
    /// Asks for the reach within this damage instead.
    pub max_damage: Option<f64>,
}

/// The least health for `damage`, as a field has it.
pub fn health(damage: f64) -> u32 {
    let counts_as_next = damage.ceil() - damage <= (1e-7 * damage.ceil()).min(0.001);
    if damage.is_finite() {
        (if counts_as_next { damage.ceil() } else { damage } + 1.0) as u32
    } else {
        i32::MAX as u32
    }
}

pub fn position((row, column): Place) -> Position {
    Position::new(row, column)
}

impl Question {
    pub fn between(start: Place, goal: Place) -> Self {
        Self { start, goals: vec![goal], ..Self::default() }
    }

    /// The query, and the goals to go with it. `closest` allows no list.
    pub fn query(&self) -> (Query, Option<Vec<Position>>) {
        let mut query = Query::new().start(position(self.start)).moves(self.moves).metric(self.metric);
        query = match self.path {
            Wanted::NoPath => query,
            Wanted::LeastDamage => query.with_path(),
            Wanted::FewestSteps { health } => query.with_fewest_steps(health),
        };
        query = if self.include_field { query.with_field() } else { query };
        query = if self.include_damage_field { query.with_damage_field() } else { query };
        query = if self.free_start { query.free_start() } else { query };
        query = self.reach.map_or(query, |health| query.with_reach(health));
        query = self.max_damage.map_or(query, |most| query.with_reach_within(most));
        query = self.cell_size.map_or(query, |(height, width)| query.cell_size(height, width));
        query = if self.include_flow { query.with_flow() } else { query };
        let goals = self.goals.iter().copied().map(position).collect::<Vec<_>>();
        if self.closest { (query.closest().goal(goals[0]), None) } else { (query, Some(goals)) }
    }

    /// Whether a cell with this least `damage` is in reach.
    pub fn reaches(&self, damage: f64) -> bool {
        let is_within = |most: f64| damage - most <= (1e-7 * most).min(0.001);
        self.max_damage.map_or(Some(health(damage)) <= self.reach, is_within) && damage.is_finite()
    }

    pub fn solve(&self, solver: &mut Solver, map: Map<'_>) -> Solution {
        struct NoLimits;
        impl safewalk::Limits for NoLimits {}

        let (query, goals) = self.query();
        solver.solve_within(map, query, goals.as_deref(), &mut NoLimits).unwrap().unwrap()
    }
}

#[allow(clippy::needless_pass_by_value)]
pub fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    (found == expected).then_some(()).ok_or_else(|| format!("{what}: found {found:?}, expected {expected:?}"))
}
