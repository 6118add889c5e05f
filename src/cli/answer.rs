//! The JSON that `solve --json` and `batch` print.
//!
//! `batch --resume` reads it back and compares it byte for byte, so what an answer's line looks like must not change.

use std::fmt::Write;

use serde::Deserialize;

use crate::grid::Grid;
use crate::question::Question;
use crate::solution::Solution;

/// From here on, a float64 holds only even numbers.
const ONLY_EVEN: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What a line says of a solution.
#[derive(Deserialize)]
pub struct Answer<'a> {
    /// Only the answer to a real-valued problem has `damage`, and it has no `path_damage`.
    #[serde(skip)]
    pub is_real_valued: bool,
    /// One less than the line's `min_health`.
    #[serde(rename = "min_health")]
    pub whole_damage: Option<f64>,
    pub damage: Option<f64>,
    pub path: Option<&'a str>,
    pub path_damage: Option<u32>,
    pub path_end: Option<[usize; 2]>,
}

/// The least health for a `whole_damage`, with all of its digits.
pub fn min_health(whole_damage: f64) -> String {
    if whole_damage < ONLY_EVEN {
        return (whole_damage as u64 + 1).to_string();
    }
    let mut digits = format!("{whole_damage:.0}");
    let last = digits.pop().map(|even| char::from(even as u8 + 1));
    digits.extend(last);
    digits
}

impl<'a> Answer<'a> {
    pub fn of(solution: &'a Solution, question: &Question, grid: &Grid) -> Self {
        let is_real_valued = question.is_real_valued(grid);
        Self {
            is_real_valued,
            whole_damage: solution.whole_damage(),
            damage: solution.real_damage().or(solution.real_path_damage()).filter(|_| is_real_valued),
            path: solution.path(),
            path_damage: solution.path_damage(),
            path_end: solution.path_end().map(|end| [end.row, end.column]),
        }
    }

    /// The answer in a line that [`Self::line`] could have written for `question`.
    pub fn in_line(line: &'a [u8], id: Option<&str>, question: &Question, is_real_valued: bool) -> Option<Self> {
        let read: Self = serde_json::from_slice(line).ok()?;
        let whole_damage =
            read.whole_damage.and_then(|least| if least < ONLY_EVEN { Some(least - 1.0) } else { read.damage });
        let answer = Self { is_real_valued, whole_damage, ..read };
        let health = question.health().filter(|_| question.fewest_steps).unwrap_or(f64::INFINITY);
        let has_path = question.include_path && whole_damage.is_some_and(|damage| health > damage);
        let may_be_close = question.closest && whole_damage.is_none();
        ((answer.path.is_some() == has_path || may_be_close) && answer.line(id, question).as_bytes() == line)
            .then_some(answer)
    }

    /// `id` is JSON already.
    pub fn line(&self, id: Option<&str>, question: &Question) -> String {
        let mut line = opening(id);
        if let Some(health) = question.health() {
            let _ = write!(line, "\"survivable\":{},", self.whole_damage.is_some_and(|damage| health > damage));
        }
        let _ = match self.whole_damage.map(min_health) {
            Some(min_health) => write!(line, "\"min_health\":{min_health},\"no_route\":false"),
            None => write!(line, "\"min_health\":null,\"no_route\":true"),
        };
        if self.is_real_valued {
            let _ = write!(line, ",\"damage\":{}", serde_json::Value::from(self.damage));
        }
        match self.path {
            _ if !question.include_path => {}
            None => line.push_str(",\"path\":null"),
            Some(path) => {
                line.extend([",\"path\":\"", path, "\""]);
                if (question.fewest_steps || self.whole_damage.is_none()) && !self.is_real_valued {
                    let _ = write!(line, ",\"path_damage\":{}", self.path_damage.unwrap_or_default());
                }
                if question.goal_list.is_some() || self.whole_damage.is_none() {
                    let [row, column] = self.path_end.unwrap_or_default();
                    let _ = write!(line, ",\"path_end\":[{row},{column}]");
                }
            }
        }
        line + "}\n"
    }
}

/// The start of an error's line. The message after it is free to differ between releases.
pub fn error_opening(id: Option<&str>, line_number: usize) -> String {
    format!("{}\"error\":{{\"line\":{line_number},\"message\":", opening(id))
}

/// Whether `line` is an error's, with any id.
pub fn is_error_for(line: &[u8], line_number: usize) -> bool {
    serde_json::from_slice::<serde_json::Value>(line).is_ok_and(|line| line["error"]["line"] == line_number)
}

pub fn error_line(id: Option<&str>, line_number: usize, message: &str) -> String {
    format!("{}{}}}}}\n", error_opening(id, line_number), serde_json::Value::from(message))
}

fn opening(id: Option<&str>) -> String {
    id.map_or_else(|| "{".into(), |id| format!("{{\"id\":{id},"))
}
