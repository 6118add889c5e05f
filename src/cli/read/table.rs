//! Text and CSV: one row a line.

use anyhow::{Context, bail};

use super::cells::{Layer, Value};
use super::{Notes, Rules};
use crate::Grid;
use crate::text::quoted;

/// Labels that count 0, 1 could as well be cells. From 0, 1, 2 on they cannot.
const TELLING_LABELS: usize = 3;

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

/// How the lines are cut into cells.
#[derive(Clone, Copy)]
struct Dialect {
    separator: char,
    /// The empty columns that a spreadsheet writes before and after a grid that does not fill it.
    margins: (usize, usize),
}

pub fn read(text: &str, rules: Rules, notes: &mut Notes) -> anyhow::Result<Grid> {
    if let Ok(grid) = Grid::from_text(text, rules.max_cells, &mut || true) {
        return Ok(rules.orient(grid));
    }
    let lines = text.lines().zip(1..).map(|(text, number)| Line { number, text: text.trim() });
    let lines: Vec<_> = lines.filter(|line| !line.text.trim_matches([',', ';', '\t', ' ', '"']).is_empty()).collect();
    let last = lines.iter().rfind(|line| !line.text.contains(|c: char| c.is_alphabetic() && c != 'e'));
    let last = last.or(lines.last()).context("line 1: the file has only empty cells")?;
    let mut dialect = Dialect::of(last.text);
    let width = dialect.cells(last.text).len();

    let titles = lines.iter().take_while(|line| dialect.is_title(line.text, width)).count();
    if titles == lines.len() {
        bail!("line {}: found {} and no row of cells after it", lines[0].number, quoted(lines[0].text));
    }
    let mut rows = &lines[titles..];
    notes.extend(lines[..titles].iter().map(|line| line.skipped("a title")));
    dialect.find_margins(rows);
    if dialect.is_size(rows[0].text, &rows[1..]) {
        notes.push(rows[0].skipped("the size"));
        rows = &rows[1..];
        dialect.find_margins(rows);
    }
    let mut has_corner = titles > 0 && dialect.heads_row_labels(lines[titles - 1].text, rows);
    if dialect.is_column_labels(rows[0].text, &rows[1..]) {
        notes.push(rows[0].skipped("column labels"));
        has_corner = dialect.heads_row_labels(rows[0].text, &rows[1..]);
        rows = &rows[1..];
    }
    let has_row_labels = has_corner || (rows.len() >= TELLING_LABELS && dialect.rows_count_up(rows));
    if has_row_labels {
        notes.push("skipped the first column as row labels".into());
    }

    if dialect.margins != (0, 0) {
        notes.push("skipped the columns at the side that are empty in every row".into());
    }

    let mut layer = Layer::new(rules);
    for line in rows {
        let cells = dialect.cells(line.text);
        let pushed = cells.iter().skip(usize::from(has_row_labels)).try_for_each(|cell| layer.push_token(cell));
        pushed.and_then(|()| layer.end_row()).with_context(|| format!("line {}", line.number))?;
    }
    layer.finish()
}

impl Line<'_> {
    fn skipped(&self, what: &str) -> String {
        format!("skipped line {} as {what}: {}", self.number, quoted(self.text))
    }
}

impl Dialect {
    /// Judged by a late line, since the first may be a title. A comma yields to the others, as it may be decimal.
    fn of(line: &str) -> Self {
        let separator = [';', '\t', ','].into_iter().find(|&separator| line.contains(separator));
        Self { separator: separator.unwrap_or(' '), margins: (0, 0) }
    }

    fn fields(self, line: &str) -> Vec<&str> {
        let mut is_quoted = false;
        let fields = line.split(|c: char| {
            is_quoted ^= c == '"';
            !is_quoted && (c == self.separator || (self.separator == ' ' && c.is_whitespace()))
        });
        fields.filter(|field| self.separator != ' ' || !field.is_empty()).map(unquote).collect()
    }

    fn cells(self, line: &str) -> Vec<&str> {
        let fields = self.fields(line);
        match *fields.get(self.margins.0..fields.len().saturating_sub(self.margins.1)).unwrap_or_default() {
            [only] if is_run_together(only) => only.split_inclusive(|_| true).collect(),
            ref cells => cells.to_vec(),
        }
    }

    fn find_margins(&mut self, rows: &[Line<'_>]) {
        let mut margins = (usize::MAX, usize::MAX);
        for row in rows {
            let fields = self.fields(row.text);
            margins.0 = margins.0.min(fields.iter().take_while(|field| field.is_empty()).count());
            margins.1 = margins.1.min(fields.iter().rev().take_while(|field| field.is_empty()).count());
            if margins == (0, 0) {
                break;
            }
        }
        self.margins = margins;
    }

    /// A line with words or with no cell at all, unless it looks like a row with a slip in it.
    fn is_title(self, line: &str, width: usize) -> bool {
        let not_words = ["true", "false", "nan", "na", "null", "none", "inf"];
        let is_word = |run: &str| run.len() > 1 && !not_words.contains(&&*run.to_lowercase());
        let cells = self.cells(line);
        let values = cells.iter().filter(|cell| Value::parse(cell).is_some()).count();
        let is_nearly_a_row = cells.len() == width && 3 * values > 2 * width;
        !is_nearly_a_row && (values == 0 || line.split(|c: char| !c.is_alphabetic()).any(is_word))
    }

    /// One or two numbers that give the size of `rows`, and that cannot be a row like them.
    fn is_size(self, line: &str, rows: &[Line<'_>]) -> bool {
        let Some(first) = rows.first() else { return false };
        let mut below = self;
        below.find_margins(rows);
        let (height, width) = (rows.len(), below.cells(first.text).len());
        let numbers = line.split([',', ';', '\t', ' ', '"']).filter(|part| !part.is_empty());
        let Ok(numbers) = numbers.map(str::parse).collect::<Result<Vec<usize>, _>>() else { return false };
        let is_plain = |line| self.cells(line).iter().all(|cell| Value::parse(cell).and_then(Value::plain).is_some());
        let can_be_row = || {
            let cells = self.cells(line);
            cells.len() == width
                && !cells.contains(&"")
                && (is_plain(line) || !rows.iter().all(|row| is_plain(row.text)))
        };
        (numbers == [height, width] || numbers == [width, height] || numbers == [height]) && !can_be_row()
    }

    fn is_column_labels(self, line: &str, rows: &[Line<'_>]) -> bool {
        let fields = self.fields(line);
        let labels = fields.iter().copied().filter(|label| !label.is_empty());
        !rows.is_empty()
            && counts_up(labels.clone())
            && (labels.count() >= TELLING_LABELS || self.heads_row_labels(line, rows))
    }

    /// Whether `line` has a label for each column but the first, as pandas and R write it, and that column has labels.
    fn heads_row_labels(self, line: &str, rows: &[Line<'_>]) -> bool {
        let (head, first) = (self.cells(line), self.fields(rows[0].text));
        let labels = head.strip_prefix(&[""]).unwrap_or(&head);
        let is_name = |field: &str| !field.is_empty() && Value::parse(field).is_none();
        let names_rows = || rows.iter().all(|row| self.fields(row.text).first().is_some_and(|field| is_name(field)));
        // Without the empty corner, a one-word title over two columns would pass for labels.
        let has_corner = head.first() == Some(&"");
        let are_numbered = counts_up(labels.iter().copied());
        // Under such a header the row labels may be anything, as in a data frame that was filtered.
        let is_telling = labels.iter().all(|label| is_name(label)) || (are_numbered && labels.len() >= TELLING_LABELS);
        let rows_agree = || names_rows() || (self.rows_count_up(rows) && labels.first() == first.first());
        labels.len() + 1 == first.len() && ((has_corner && is_telling) || (are_numbered && rows_agree()))
    }

    fn rows_count_up(self, rows: &[Line<'_>]) -> bool {
        counts_up(rows.iter().map(|row| match self.fields(row.text).get(self.margins.0..) {
            Some(&[first, _, ..]) => first,
            _ => "",
        }))
    }
}

fn unquote(field: &str) -> &str {
    field.trim().trim_matches(['"', '\'']).trim()
}

/// Mostly digits and walls, and not one number such as `1.0`. A stray character is then reported by its column.
fn is_run_together(field: &str) -> bool {
    let cells = field.chars().filter(|&c| c.is_ascii_digit() || c == '#').count();
    cells == field.len() || (2 * cells > field.len() && Value::parse(field).is_none())
}

/// Whether `labels` are 0, 1, 2 and so on, or 1, 2, 3.
fn counts_up<'a>(labels: impl Iterator<Item = &'a str>) -> bool {
    let mut labels = labels
        .map(|label| label.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as isize));
    labels
        .next()
        .flatten()
        .is_some_and(|first| matches!(first, 0 | 1) && labels.zip(first + 1..).all(|(label, next)| label == Some(next)))
}
