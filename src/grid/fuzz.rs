//! The text encodings, against serde's reading of JSON and a plain split of characters.

use super::cells::Grid;

/// Both encodings accept exactly what is a grid, and read it right.
pub fn text(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    for (most, found) in [(1, text.parse::<Grid>()), (255, Grid::from_damage_text(text))] {
        let expected = rows_in(text.trim_ascii()).filter(|rows| {
            let is_sound =
                |row: &Vec<Option<u8>>| row.len() == rows[0].len() && row.iter().all(|&cell| cell <= Some(most));
            rows.first().is_some_and(|first| !first.is_empty()) && rows.iter().all(is_sound)
        });
        let found = found.inspect_err(|error| assert!(!error.to_string().contains(char::is_control)));
        let found = found
            .ok()
            .map(|grid| (grid.rows(), grid.cells().map(|cell| cell.map(|damage| damage as u8)).collect::<Vec<_>>()));
        assert_eq!(found, expected.map(|rows| (rows.len(), rows.concat())));
    }
}

fn rows_in(text: &str) -> Option<Vec<Vec<Option<u8>>>> {
    if text.starts_with('[') {
        let rows: Vec<Vec<u8>> = serde_json::from_str(text).ok()?;
        return Some(rows.into_iter().map(|row| row.into_iter().map(Some).collect()).collect());
    }
    let cell = |character: char| if character == '#' { Some(None) } else { Some(Some(character.to_digit(10)? as u8)) };
    text.replace("\r\n", "\n").split(['/', '\n']).map(|row| row.chars().map(cell).collect()).collect()
}
