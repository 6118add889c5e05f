//! One problem, read and checked.

use std::sync::Arc;

use crate::grid::{Grid, Position};
use crate::query::{Metric, Moves, Query, QueryError};

pub struct Problem {
    /// Absent if the problem is on the run's shared grid.
    pub grid: Option<Grid>,
    /// The rows and the columns.
    pub size: (usize, usize),
    pub question: Question,
}

/// The part of a question that both the flags and a file can give.
#[derive(Clone, Default)]
pub struct Asked {
    pub health: Option<u32>,
    pub start: Option<Position>,
    pub goal: Option<Goal>,
    pub moves: Option<Moves>,
    pub metric: Option<Metric>,
    pub closest: Option<bool>,
    pub free_start: Option<bool>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum MovesFlag {
    /// Up, down, left and right
    #[value(name = "4")]
    Four,
    /// Diagonals too, but not past the corner of a wall
    #[value(name = "8")]
    Eight,
    /// Diagonals too, even between two walls
    #[value(name = "8-cutting")]
    EightCutting,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum MetricFlag {
    /// Each cell on the walk costs its damage
    Cells,
    /// Each step costs its length times the mean damage of its two cells
    Distance,
}

/// All that is asked about a grid.
#[derive(Clone, Default, Hash)]
pub struct Question {
    pub health: Option<u32>,
    pub start: Option<Position>,
    pub goal: Option<Goal>,
    pub moves: Moves,
    pub metric: Metric,
    pub closest: bool,
    pub free_start: bool,
    pub include_path: bool,
    pub is_fewest_steps: bool,
    pub include_field: bool,
    pub include_damage_field: bool,
    pub include_reach: bool,
}

/// The answer says where the path ends only for a list, even a list of one.
#[derive(Clone, Hash)]
pub enum Goal {
    One(Position),
    List(Arc<[Position]>),
}

impl Problem {
    pub fn new(grid: Option<Grid>, size: (usize, usize), question: Question) -> Result<Self, QueryError> {
        let query = question.query();
        query.check(size.0, size.1)?;
        question.goals().unwrap_or_default().iter().try_for_each(|&goal| query.goal(goal).check(size.0, size.1))?;
        query.resolve(question.goals(), size)?;
        Ok(Self { grid, size, question })
    }

    /// The goals, however they were given.
    pub fn all_goals(&self) -> Vec<Position> {
        match &self.question.goal {
            None if self.question.include_reach => Vec::new(),
            None => vec![Position::new(self.size.0 - 1, self.size.1 - 1)],
            Some(Goal::One(goal)) => vec![*goal],
            Some(Goal::List(goals)) => goals.to_vec(),
        }
    }
}

impl Asked {
    /// This, and `other` where this is silent.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            health: self.health.or(other.health),
            start: self.start.or(other.start),
            goal: self.goal.as_ref().or(other.goal.as_ref()).cloned(),
            moves: self.moves.or(other.moves),
            metric: self.metric.or(other.metric),
            closest: self.closest.or(other.closest),
            free_start: self.free_start.or(other.free_start),
        }
    }

    /// This, and `defaults` where this is silent.
    pub fn over(&self, defaults: &Question) -> Question {
        let goal = self.goal.as_ref().or(defaults.goal.as_ref()).cloned();
        let (health, start) = (self.health.or(defaults.health), self.start.or(defaults.start));
        let (moves, free_start) =
            (self.moves.unwrap_or(defaults.moves), self.free_start.unwrap_or(defaults.free_start));
        let closest = self.closest.unwrap_or(defaults.closest);
        Question {
            health,
            start,
            goal,
            moves,
            closest,
            free_start,
            metric: self.metric.unwrap_or(defaults.metric),
            include_path: defaults.include_path || closest,
            ..*defaults
        }
    }
}

impl From<MovesFlag> for Moves {
    fn from(flag: MovesFlag) -> Self {
        match flag {
            MovesFlag::Four => Self::Four,
            MovesFlag::Eight => Self::Eight,
            MovesFlag::EightCutting => Self::EightCutting,
        }
    }
}

impl From<MetricFlag> for Metric {
    fn from(flag: MetricFlag) -> Self {
        match flag {
            MetricFlag::Cells => Self::Cells,
            MetricFlag::Distance => Self::Distance,
        }
    }
}

impl Question {
    /// All but a list of goals.
    pub fn query(&self) -> Query {
        let mut query = Query::new().start(self.start.unwrap_or_default()).moves(self.moves);
        if let Some(Goal::One(goal)) = self.goal {
            query = query.goal(goal);
        }
        if self.is_fewest_steps {
            query = query.with_fewest_steps(self.health);
        } else if self.include_path {
            query = query.with_path();
        }
        let Self { metric, closest, free_start, include_field, include_damage_field, .. } = *self;
        let reach = self.health.filter(|_| self.include_reach);
        Query { metric, include_field, include_damage_field, closest, free_start, reach, ..query }
    }

    pub fn goals(&self) -> Option<&[Position]> {
        if let Some(Goal::List(goals)) = &self.goal { Some(goals) } else { None }
    }
}

impl Goal {
    /// For goals that are given one by one.
    pub fn of(goals: &[Position]) -> Option<Self> {
        match goals {
            [] => None,
            &[goal] => Some(Self::One(goal)),
            _ => Some(Self::List(goals.into())),
        }
    }
}
