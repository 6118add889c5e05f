//! The parts of a question that both the flags and a file can give.

use std::sync::Arc;

use crate::grid::Position;
use crate::query::{Metric, Moves};
use crate::question::Question;

/// What one source says. Each setting overrides what was applied before it.
#[derive(Default)]
pub struct Settings(Vec<Setting>);

type Setting = Box<dyn Fn(&mut Question) + Send + Sync>;

/// The answer says where the path ends only for a list, even a list of one.
#[derive(Clone)]
pub enum Goal {
    One(Position),
    List(Arc<Vec<Position>>),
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

impl Settings {
    /// If a `value` is given, `set` will put it into the question.
    pub fn add<T: Clone + Send + Sync + 'static>(&mut self, value: Option<T>, set: fn(&mut Question, T)) {
        self.0.extend(value.map(|value| Box::new(move |question: &mut _| set(question, value.clone())) as Setting));
    }

    /// These settings, overridden by those that `later` has.
    pub fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    pub fn apply(&self, mut question: Question) -> Question {
        self.0.iter().for_each(|set| set(&mut question));
        question.include_path |= question.closest;
        question
    }
}

impl Goal {
    /// For goals that are given one by one.
    pub fn of(goals: Vec<Position>) -> Option<Self> {
        match goals[..] {
            [] => None,
            [goal] => Some(Self::One(goal)),
            _ => Some(Self::List(goals.into())),
        }
    }

    pub fn set(question: &mut Question, goal: Self) {
        (question.query.goal, question.goal_list) = match goal {
            Self::One(goal) => (Some(goal), None),
            Self::List(goals) => (None, Some(goals)),
        };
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
