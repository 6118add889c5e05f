//! Either kind of field.

use crate::solution::{DamageField, Field};

#[derive(Clone, Copy)]
pub enum Surface<'a> {
    Healths(&'a Field),
    Damages(&'a DamageField),
}

impl Surface<'_> {
    /// The number at a cell, counted row after row, unless there is no route.
    pub fn get(self, cell: usize) -> Option<f64> {
        match self {
            Self::Healths(field) => Some(field.values()[cell]).filter(|&it| it != Field::NO_ROUTE).map(f64::from),
            Self::Damages(field) => Some(field.values()[cell]).filter(|damage| damage.is_finite()),
        }
    }

    pub fn values(self) -> impl Iterator<Item = Option<f64>> {
        let cells = match self {
            Self::Healths(field) => field.values().len(),
            Self::Damages(field) => field.values().len(),
        };
        (0..cells).map(move |cell| self.get(cell))
    }

    pub fn name(self) -> &'static str {
        if let Self::Healths(_) = self { "least health" } else { "least damage" }
    }
}

/// A number for people to read, to about seven digits.
pub fn short(number: f64) -> String {
    if number.fract() == 0.0 && number < 1e10 { number.to_string() } else { format!("{:?}", number as f32) }
}
