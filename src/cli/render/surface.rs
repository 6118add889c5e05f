//! A number for each cell: either kind of field, or the goals of a flow.

use crate::solution::{DamageField, Field, Flow};

#[derive(Clone, Copy)]
pub enum Surface<'a> {
    Healths(&'a Field),
    Damages(&'a DamageField),
    Goals(&'a Flow),
}

impl Surface<'_> {
    /// The number at a cell, counted row after row, unless there is no route.
    pub fn get(self, cell: usize) -> Option<f64> {
        match self {
            Self::Healths(field) => Some(field.values()[cell]).filter(|&it| it != Field::NO_ROUTE).map(f64::from),
            Self::Damages(field) => Some(field.values()[cell]).filter(|damage| damage.is_finite()),
            Self::Goals(flow) => Some(flow.goal_of(cell)).filter(|&goal| goal >= 0).map(f64::from),
        }
    }

    pub fn values(self) -> impl Iterator<Item = Option<f64>> {
        let cells = match self {
            Self::Healths(field) => field.values().len(),
            Self::Damages(field) => field.values().len(),
            Self::Goals(flow) => flow.next_steps().len(),
        };
        (0..cells).map(move |cell| self.get(cell))
    }

    pub fn name(self) -> &'static str {
        if let Self::Healths(_) = self { "least health" } else { "least damage" }
    }
}

/// A number for people to read: a whole one in full, and any other to about seven digits.
pub fn short(number: f64) -> String {
    if number.fract() == 0.0 && number < 1e16 { number.to_string() } else { format!("{:?}", number as f32) }
}
