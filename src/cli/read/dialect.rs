//! How the lines of a table are cut into cells.

use super::cells::Value;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of white space.
    pub separator: char,
    /// The empty columns that a spreadsheet writes before and after a grid that does not fill it.
    pub margins: (usize, usize),
}

impl Dialect {
    /// Judged by one row. A comma yields to the others, as it may be decimal.
    pub fn of(row: &str) -> Self {
        let between_cells = [';', '\t', ',', ' '].into_iter().find(|&separator| row.trim().contains(separator));
        // Tabs around a lone cell are empty cells, not indentation.
        Self { separator: between_cells.unwrap_or(if row.contains('\t') { '\t' } else { ' ' }), margins: (0, 0) }
    }

    /// With the margins of `rows`.
    pub fn around<'a>(self, rows: impl Iterator<Item = &'a str>) -> Self {
        let mut margins = (usize::MAX, usize::MAX);
        for row in rows {
            let fields = self.split(row);
            margins.0 = margins.0.min(fields.iter().take_while(|field| field.is_empty()).count());
            margins.1 = margins.1.min(fields.iter().rev().take_while(|field| field.is_empty()).count());
            if margins == (0, 0) {
                break;
            }
        }
        Self { margins, ..self }
    }

    /// What lies between separators and within the margins, without quotes.
    pub fn fields(self, line: &str) -> Vec<&str> {
        let fields = self.split(line);
        fields.get(self.margins.0..fields.len().saturating_sub(self.margins.1)).unwrap_or_default().to_vec()
    }

    /// As [`Self::fields`], but digits that run together are a cell each.
    pub fn cells(self, line: &str) -> Vec<&str> {
        match *self.fields(line) {
            [only] if is_run_together(only) => only.split_inclusive(|_| true).collect(),
            ref fields => fields.to_vec(),
        }
    }

    fn split(self, line: &str) -> Vec<&str> {
        let mut is_quoted = false;
        let fields = line.split(|c: char| {
            is_quoted ^= c == '"';
            !is_quoted && (c == self.separator || (self.separator == ' ' && c.is_whitespace()))
        });
        let fields = fields.filter(|field| self.separator != ' ' || !field.is_empty());
        fields.map(|field| field.trim().trim_matches(['"', '\'']).trim()).collect()
    }
}

/// Mostly digits and walls, and not one number such as `1.0`. A stray character is then reported by its column.
pub fn is_run_together(field: &str) -> bool {
    let cells = field.chars().filter(|&c| c.is_ascii_digit() || c == '#').count();
    cells > 0 && (cells == field.len() || (2 * cells > field.len() && Value::parse(field).is_none()))
}
