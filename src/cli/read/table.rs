//! Text and CSV: one row a line, below whatever title, size and labels there are.

use anyhow::{Context, bail, ensure};

use super::cells::{Labels, Layer, Rules, Value};
use super::dialect::{Dialect, is_run_together};
use super::problem_input::Notes;
use crate::grid::Grid;
use crate::text::quoted;

/// Labels that count 0, 1 could as well be cells. From three numbers on they cannot.
const TELLING_LABELS: usize = 3;
/// What programs write for a gap in the data.
const GAPS: [&str; 6] = ["nan", "na", "n/a", "null", "none", "inf"];
/// What people and pandas call a column of row labels.
const INDEX_NAMES: [&str; 4] = ["id", "index", "row", "unnamed: 0"];

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

/// Lines that are not blank, at least one.
#[derive(Clone, Copy)]
struct Table<'a> {
    rows: &'a [Line<'a>],
    dialect: Dialect,
}

pub fn read(text: &str, rules: Rules, notes: &mut Notes) -> anyhow::Result<Grid> {
    if matches!(rules.labels, None | Some(Labels::None))
        && let Ok(grid) = rules.read_strictly(text)
    {
        return Ok(grid);
    }
    let lines = text.lines().zip(1..).map(|(text, number)| Line { number, text });
    let is_blank = |line: &Line<'_>| line.text.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"'));
    let (blanks, lines): (Vec<_>, Vec<_>) = lines.partition(is_blank);
    let (table, has_row_labels) = find_table(&lines, rules, notes)?;

    let inside = table.rows[0].number..table.rows[table.rows.len() - 1].number;
    let empty_rows = blanks.iter().filter(|line| inside.contains(&line.number) && line.text.contains([',', ';', '\t']));
    notes.extend(empty_rows.map(|line| format!("skipped line {}, whose cells are all empty", line.number)));
    if has_row_labels && rules.labels.is_none() {
        notes.push("skipped the first column as row labels (--labels says otherwise)".into());
    }
    if table.dialect.margins != (0, 0) {
        notes.push("skipped the columns at the side that are empty in every row".into());
    }

    let mut layer = Layer::new(rules);
    for line in table.rows {
        let cells = table.dialect.cells(line.text);
        let pushed = cells.iter().skip(usize::from(has_row_labels)).try_for_each(|cell| {
            ensure!(
                is_clear(cell, table.dialect, rules),
                "found {}, whose comma may be decimal or group thousands",
                quoted(cell)
            );
            layer.push_token(cell)
        });
        pushed.and_then(|()| layer.end_row()).with_context(|| format!("line {}", line.number))?;
    }
    layer.finish()
}

/// The lines that hold cells, and whether each begins with a label.
fn find_table<'a>(lines: &'a [Line<'a>], rules: Rules, notes: &mut Notes) -> anyhow::Result<(Table<'a>, bool)> {
    let ends_in_cell = |line: &&Line<'_>| {
        let cells = Dialect::of(line.text).cells(line.text);
        cells.into_iter().rfind(|cell| !cell.is_empty()).and_then(Value::parse).is_some()
    };
    // A late line, since the first may be a title.
    let model = lines.iter().rfind(ends_in_cell).or(lines.last()).context("line 1: the file has only empty cells")?;
    let dialect = Dialect::of(model.text);
    let model_width = dialect.around([model.text].into_iter()).cells(model.text).len();
    let (titles, rows) =
        lines.split_at(lines.iter().take_while(|line| is_title(line.text, dialect, model_width)).count());
    let Some(mut table) = Table::new(rows, dialect) else {
        bail!("line {}: found {} and no row of cells after it", lines[0].number, quoted(lines[0].text));
    };
    if let Some(labels @ (Labels::Columns | Labels::Both)) = rules.labels {
        // Labels that are words have passed for a title. The corner above row labels may be missing.
        let width = dialect.fields(rows[0].text).len();
        let is_header = |line: &Line<'_>| {
            let count = dialect.fields(line.text).len();
            count == width || (labels == Labels::Both && count + 1 == width)
        };
        let above = titles.split_last().filter(|(last, _)| is_header(last)).map(|(_, above)| above);
        notes.extend(above.unwrap_or(titles).iter().map(|line| line.skipped("a title")));
        if above.is_none() {
            table = table
                .split_first()
                .with_context(|| format!("line {}: found no row below the labels", rows[0].number))?
                .1;
        }
        return Ok((table, labels == Labels::Both));
    }
    notes.extend(titles.iter().map(|line| line.skipped("a title")));

    if let Some((first, below)) = table.split_first()
        && below.has_size(first.text)
    {
        if !below.could_have_row(first.text) {
            notes.push(first.skipped("the size"));
            table = below;
        } else if !below.is_plain(first.text) {
            notes.push(format!("read line {} as a row, though it could be the size", first.number));
        }
    }
    if let Some(labels) = rules.labels {
        return Ok((table, labels == Labels::Rows));
    }
    let is_unclear = |number: usize, what: &str| {
        format!("line {number}: the first {what} only counts, so it may be labels or damage (say which with --labels)")
    };
    let mut has_row_labels = titles.last().is_some_and(|header| table.has_row_labels_under(header.text));
    if let Some((first, below)) = table.split_first() {
        let labels: Vec<_> = table.dialect.fields(first.text);
        let heads_row_labels = below.has_row_labels_under(first.text);
        if heads_row_labels || (labels.len() >= TELLING_LABELS && counts_up(labels)) {
            ensure!(heads_row_labels || !rules.is_damage, is_unclear(first.number, "row"));
            notes.push(first.skipped("column labels") + " (--labels says otherwise)");
            (table, has_row_labels) = (below, heads_row_labels);
        }
    }
    let rows_count = table.rows.len() >= TELLING_LABELS && counts_up(table.first_column());
    ensure!(has_row_labels || !rows_count || !rules.is_damage, is_unclear(table.rows[0].number, "column"));
    Ok((table, has_row_labels || rows_count))
}

impl Line<'_> {
    fn skipped(&self, what: &str) -> String {
        format!("skipped line {} as {what}: {}", self.number, quoted(self.text.trim()))
    }
}

impl<'a> Table<'a> {
    fn new(rows: &'a [Line<'a>], dialect: Dialect) -> Option<Self> {
        (!rows.is_empty()).then(|| Self { rows, dialect: dialect.around(rows.iter().map(|row| row.text)) })
    }

    fn split_first(self) -> Option<(Line<'a>, Self)> {
        Some((self.rows[0], Self::new(&self.rows[1..], self.dialect)?))
    }

    fn width(self) -> usize {
        self.dialect.cells(self.rows[0].text).len()
    }

    /// Empty where a row has only one field.
    fn first_column(self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(move |row| if let [first, _, ..] = *self.dialect.fields(row.text) { first } else { "" })
    }

    /// Whether `line` is this table's height, or its height and width in either order.
    fn has_size(self, line: &str) -> bool {
        let numbers = line.trim_start_matches('#').split([',', ';', '\t', ' ', '"']).filter(|part| !part.is_empty());
        let Ok(numbers) = numbers.map(str::parse).collect::<Result<Vec<usize>, _>>() else { return false };
        let (height, width) = (self.rows.len(), self.width());
        numbers == [height, width] || numbers == [width, height] || numbers == [height]
    }

    fn is_plain(self, line: &str) -> bool {
        self.dialect.cells(line).into_iter().all(|cell| Value::parse(cell).and_then(Value::plain).is_some())
    }

    fn could_have_row(self, line: &str) -> bool {
        let cells = self.dialect.cells(line);
        let has_other_values = || !line.starts_with('#') && !self.rows.iter().all(|row| self.is_plain(row.text));
        cells.len() == self.width() && !cells.contains(&"") && (self.is_plain(line) || has_other_values())
    }

    /// Whether `header` labels every column but the first, as pandas and R write it.
    fn has_row_labels_under(self, header: &str) -> bool {
        let mut fields = self.dialect.fields(header);
        let width = self.dialect.fields(self.rows[0].text).len();
        // Where spaces align the columns, indentation is all that shows of the empty corner.
        if self.dialect.separator == ' ' && header.starts_with(' ') && fields.len() + 1 == width {
            fields.insert(0, "");
        }
        let [corner, labels @ ..] = &fields[..] else { return false };
        let is_corner = corner.is_empty() || INDEX_NAMES.contains(&&*corner.to_lowercase());
        if !is_corner || labels.is_empty() || fields.len() != width {
            return false;
        }
        let numbers: Option<Vec<_>> = labels.iter().map(|label| whole_number(label)).collect();
        match numbers {
            None => labels.iter().all(|label| is_name(label)),
            Some(numbers) if numbers.len() >= TELLING_LABELS => numbers.is_sorted_by(|a, b| a < b),
            // So few numbers could be a row that lacks its first cell, unless the rows are labelled alike.
            Some(_) => {
                let rows_count_alike = self.first_column().next() == Some(labels[0]) && counts_up(self.first_column());
                counts_up(labels.iter().copied()) && (rows_count_alike || self.first_column().all(is_name))
            }
        }
    }
}

/// A line of words, unless it looks like a row with a slip, a gap or a remark in it.
fn is_title(line: &str, dialect: Dialect, width: usize) -> bool {
    let cells = dialect.around([line].into_iter()).cells(line);
    let values = cells.iter().filter(|cell| !cell.is_empty() && !is_name(cell)).count();
    let starts_with_row = cells.get(..width).is_some_and(|start| !start.iter().any(|cell| is_name(cell)))
        || (width > 1 && cells.first().is_some_and(|first| first.len() == width && is_run_together(first)));
    if starts_with_row || (cells.len() == width && 3 * values >= 2 * width) {
        return false;
    }
    let has_word =
        cells.iter().any(|cell| is_name(cell) && cell.split(|c: char| !c.is_alphabetic()).any(|run| run.len() > 1));
    let has_no_cell = values == 0 && (cells.len() > 1 || !line.contains(['0', '1', '#']));
    has_word || has_no_cell
}

/// False for a comma that may group thousands. Without a threshold, only a decimal 0 or 1 gets through anyway.
fn is_clear(cell: &str, dialect: Dialect, rules: Rules) -> bool {
    let Some((whole, fraction)) = cell.split_once(',').filter(|_| Value::parse(cell).is_some()) else { return true };
    let could_be_thousands = rules.threshold.is_some() && fraction.len() == 3 && whole != "0";
    matches!(dialect.separator, ';' | '\t') && !could_be_thousands
}

fn is_name(field: &str) -> bool {
    !field.is_empty() && Value::parse(field).is_none() && !GAPS.contains(&&*field.to_lowercase())
}

fn whole_number(field: &str) -> Option<i64> {
    field.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

/// Whether `labels` are 0, 1, 2 and so on, or 1, 2, 3.
fn counts_up<'a>(labels: impl IntoIterator<Item = &'a str>) -> bool {
    let mut numbers = labels.into_iter().map(whole_number);
    let first = numbers.next().flatten().filter(|first| matches!(first, 0 | 1));
    first.is_some_and(|first| numbers.zip(first + 1..).all(|(number, next)| number == Some(next)))
}
