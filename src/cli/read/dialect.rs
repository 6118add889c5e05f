//! How the lines of a table are cut into cells.

use super::value::is_cell;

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
    pub fn around<'a>(self, rows: impl DoubleEndedIterator<Item = &'a str> + Clone) -> Self {
        let before = |row| self.split(row).take_while(|field| field.is_empty()).count();
        let after = |row| self.without_empty_ends(row).count() - 1;
        let mut others = rows.clone();
        // Tiled ends every row but the last with a comma.
        let last = others.next_back().map(after).filter(|&after| after > 0);
        let margins = (rows.map(before).min().unwrap_or(0), others.map(after).chain(last).min().unwrap_or(0));
        Self { margins, ..self }
    }

    /// What lies between separators, without quotes. Only empty fields are taken for margins.
    pub fn fields(self, line: &str) -> impl Iterator<Item = &str> + Clone {
        let line = self.without_empty_ends(line).take(self.margins.1 + 1).last().unwrap_or(line);
        self.split(line).skip(self.split(line).take(self.margins.0).take_while(|field| field.is_empty()).count())
    }

    /// The line's one field, if it is digits that run together.
    pub fn run(self, line: &str) -> Option<&str> {
        let mut fields = self.fields(line);
        fields.next().filter(|only| fields.next().is_none() && is_run_together(only))
    }

    /// As [`Self::fields`], but digits that run together are a cell each.
    pub fn cells(self, line: &str) -> impl Iterator<Item = &str> + Clone {
        let run = self.run(line);
        run.unwrap_or_default().split_inclusive(|_| true).chain(self.fields(line).skip(run.is_some().into()))
    }

    /// `line`, and then `line` with one more empty field cut from its end each time.
    fn without_empty_ends(self, line: &str) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(line), move |line| {
            let line = if self.separator == ' ' { line.trim_end() } else { line };
            line.rsplit_once(self.separator).filter(|(_, last)| unquoted(last).is_empty()).map(|(rest, _)| rest)
        })
    }

    fn split(self, line: &str) -> impl Iterator<Item = &str> + Clone {
        let (separator, mut is_quoted) = (self.separator, false);
        let fields = line.split(move |c: char| {
            is_quoted ^= c == '"';
            !is_quoted && (c == separator || (separator == ' ' && c.is_whitespace()))
        });
        fields.filter(move |field| separator != ' ' || !field.is_empty()).map(unquoted)
    }
}

fn unquoted(field: &str) -> &str {
    field.trim().trim_matches(['"', '\'']).trim()
}

/// Mostly digits and walls, and not one number such as `1.0`. A stray character is then reported by its column.
pub fn is_run_together(field: &str) -> bool {
    let cells = field.bytes().filter(|&byte| byte.is_ascii_digit() || byte == b'#').count();
    cells > 0 && (cells == field.len() || (2 * cells > field.len() && !is_cell(field)))
}
