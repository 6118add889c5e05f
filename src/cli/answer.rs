//! The JSON that `solve --json` and `batch` print.
//!
//! `batch --resume` reads it back and compares it byte for byte, so what an answer's line looks like must not change.

use std::fmt::Write;

use crate::query::Solution;

/// `id` is JSON already.
pub fn line(id: Option<&str>, solution: &Solution, health: Option<u32>, include_path: bool) -> String {
    let mut line = opening(id);
    if let Some(health) = health {
        let _ = write!(line, "\"survivable\":{},", solution.is_survivable(health));
    }
    let _ = match solution.min_health() {
        Some(min_health) => write!(line, "\"min_health\":{min_health},\"no_route\":false"),
        None => write!(line, "\"min_health\":null,\"no_route\":true"),
    };
    match solution.path() {
        _ if !include_path => {}
        Some(path) => line.extend([",\"path\":\"", path, "\""]),
        None => line.push_str(",\"path\":null"),
    }
    line + "}\n"
}

/// The start of an error's line. The message after it is free to differ between releases.
pub fn error_opening(id: Option<&str>, line_number: usize) -> String {
    format!("{}\"error\":{{\"line\":{line_number},\"message\":", opening(id))
}

pub fn error_line(id: Option<&str>, line_number: usize, message: &str) -> String {
    format!("{}{}}}}}\n", error_opening(id, line_number), serde_json::Value::from(message))
}

/// The solution in a line that [`line`] wrote.
pub fn solution_in(line: &[u8]) -> Option<Solution> {
    let mut fields: std::collections::HashMap<&str, &serde_json::value::RawValue> =
        serde_json::from_slice(line).ok()?;
    let min_health: Option<std::num::NonZeroU32> = serde_json::from_str(fields.remove("min_health")?.get()).ok()?;
    let path = fields.remove("path").map_or(Ok(None), |path| serde_json::from_str(path.get())).ok()?;
    Some(Solution { damage: min_health.map(|least| least.get() - 1), path })
}

fn opening(id: Option<&str>) -> String {
    id.map_or_else(|| "{".into(), |id| format!("{{\"id\":{id},"))
}
