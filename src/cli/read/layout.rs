//! Tells a table's rows from the title, size and labels around them.

use anyhow::{Context, bail, ensure};

use super::dialect::{Dialect, is_run_together};
use super::layer::plain;
use super::notes::Notes;
use super::rules::{Labels, Rules};
use super::text::Line;
use super::value::{Value, is_cell};
use crate::text::quoted;

/// Labels that count 0, 1 could as well be cells. From three numbers on they cannot.
const TELLING_LABELS: usize = 3;
/// What programs write for a gap in the data.
const GAPS: [&str; 7] = ["nan", "na", "n/a", "null", "none", "inf", "infinity"];
/// What people and pandas call a column of row labels.
const INDEX_NAMES: [&str; 4] = ["id", "index", "row", "unnamed: 0"];

#[derive(Clone, Copy)]
pub struct Layout {
    pub dialect: Dialect,
    /// How many of the lines come before the first row.
    pub lines_above: usize,
    pub has_row_labels: bool,
    /// The first row label, if they are known only by their counting, which must then go on.
    pub first_count: Option<i64>,
    /// The number of rows that a skipped line gives.
    pub height: Option<usize>,
}

/// At least one line.
#[derive(Clone, Copy)]
struct Table<'a> {
    rows: &'a [Line],
    dialect: Dialect,
}

/// `lines` are the first that are not blank, or all if `is_whole`.
pub fn of(lines: &[Line], is_whole: bool, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layout> {
    let labels = rules.labels.or(rules.legend().map(|_| Labels::None));
    let has_row_labels = matches!(labels, Some(Labels::Rows | Labels::Both));
    let (dialect, width) = model(lines)?;
    rules.check_size(1, width.saturating_sub(1).max(1))?;
    let is_skipped = |line: &&Line| rules.legend().is_none() && is_title(&line.text, dialect, width, has_row_labels);
    let (mut titles, rows) = lines.split_at(lines.iter().take_while(is_skipped).count());
    let Some(mut table) = Table::new(rows, dialect) else {
        bail!("line {}: found {} and no row of cells after it", lines[0].number, quoted(&lines[0].text));
    };
    let mut layout = Layout { dialect, lines_above: 0, has_row_labels, first_count: None, height: None };

    if matches!(labels, Some(Labels::Columns | Labels::Both)) {
        // Labels that are words have passed for a title. The corner above row labels may be missing.
        let [above, width] =
            [titles.last(), rows.first()].map(|line| line.map(|line| dialect.fields(&line.text).count()));
        if above == width || (has_row_labels && above.map(|count| count + 1) == width) {
            titles = &titles[..titles.len() - 1];
        } else {
            table = table.below().with_context(|| format!("line {}: found no row below the labels", rows[0].number))?;
        }
    }
    notes.extend(titles.iter().map(|line| skipped(line, "a title", "with --legend, no line is skipped")));
    if rules.legend().is_none() && matches!(labels, None | Some(Labels::None | Labels::Rows)) {
        layout.height = table.skip_size(is_whole, rules, notes);
    }
    if labels.is_none() {
        table.guess_labels(titles.last(), &mut layout, rules, notes)?;
    }
    table.note_word(layout.has_row_labels, rules, notes);
    if table.dialect.margins != (0, 0) {
        notes.push("skipped the columns at the side that are empty in every row".into());
    }
    Ok(Layout { dialect: table.dialect, lines_above: lines.len() - table.rows.len(), ..layout })
}

/// The dialect and the width of a late line, since the first may be a title.
fn model(lines: &[Line]) -> anyhow::Result<(Dialect, usize)> {
    let cells = |line| Dialect::of(line).cells(line).filter(|cell| !cell.is_empty());
    let last = lines.iter().rposition(|line| cells(&line.text).last().is_some_and(is_cell));
    let last = last.or(lines.len().checked_sub(1)).context("line 1: the file has only empty cells")?;
    let (above, last) = (lines[..last].last(), &*lines[last].text);
    let width = Dialect::of(last).around([last].into_iter()).cells(last).count();
    // A row that was cut short may have lost every separator.
    let whole_row = above.filter(|above| width == 1 && last.trim() == last && cells(&above.text).all(is_cell));
    let shows_separator = Dialect::of(last).separator != ' ';
    Ok((Dialect::of(whole_row.filter(|_| !shows_separator).map_or(last, |row| &row.text)), width))
}

fn skipped(line: &Line, what: &str, advice: &str) -> String {
    format!("skipped line {} as {what}: {} ({advice})", line.number, quoted(line.text.trim()))
}

impl<'a> Table<'a> {
    fn new(rows: &'a [Line], dialect: Dialect) -> Option<Self> {
        (!rows.is_empty()).then(|| Self { rows, dialect: dialect.around(rows.iter().map(|row| &*row.text)) })
    }

    fn below(self) -> Option<Self> {
        Self::new(&self.rows[1..], self.dialect)
    }

    /// Drops a first line that gives the size of the rest and cannot be a row of it. Returns the height.
    fn skip_size(&mut self, is_whole: bool, rules: &Rules, notes: &mut Notes) -> Option<usize> {
        let (first, below) = (&self.rows[0], self.below()?);
        let numbers =
            first.text.trim_start_matches('#').split([',', ';', '\t', ' ', '"']).filter(|part| !part.is_empty());
        let numbers: Vec<usize> = numbers.take(3).map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let height = match numbers[..] {
            [height] => height,
            [height, width] | [width, height] if width == below.width() => height,
            _ => return None,
        };
        if height < below.rows.len() || (is_whole && height > below.rows.len()) {
            return None;
        }
        if !below.could_have_row(&first.text, rules) {
            notes.push(skipped(first, "the size", "with --legend, no line is skipped"));
            *self = below;
            return Some(height);
        }
        if is_whole && !below.is_plain(&first.text) {
            let number = first.number;
            notes.push(format!("read line {number} as a row, though it could be the size (--labels columns skips it)"));
        }
        None
    }

    /// Drops a first line of labels, and tells `layout` of a first column of them.
    fn guess_labels(
        &mut self,
        title: Option<&Line>,
        layout: &mut Layout,
        rules: &Rules,
        notes: &mut Notes,
    ) -> anyhow::Result<()> {
        let is_unclear = |line: &Line, what: &str| {
            let number = line.number;
            format!(
                "line {number}: the first {what} only counts, so it may be labels or damage (say which with --labels)"
            )
        };
        layout.has_row_labels = title.is_some_and(|title| self.has_row_labels_under(&title.text));
        if let Some(below) = self.below() {
            let (first, labels) = (&self.rows[0], self.dialect.fields(&self.rows[0].text));
            let heads_row_labels = below.has_row_labels_under(&first.text);
            if heads_row_labels || (labels.clone().nth(TELLING_LABELS - 1).is_some() && counts_from(labels).is_some()) {
                ensure!(heads_row_labels || !rules.is_damage(), is_unclear(first, "row"));
                notes.push(skipped(first, "column labels", "--labels says otherwise"));
                (*self, layout.has_row_labels) = (below, heads_row_labels);
                layout.height = None;
            }
        }
        if !layout.has_row_labels && self.rows.len() >= TELLING_LABELS {
            layout.first_count = counts_from(self.first_column());
            layout.has_row_labels = layout.first_count.is_some();
            ensure!(!layout.has_row_labels || !rules.is_damage(), is_unclear(&self.rows[0], "column"));
        }
        if layout.has_row_labels {
            notes.push("skipped the first column as row labels (--labels says otherwise)".into());
        }
        Ok(())
    }

    /// A title or a label that is taken for cells is refused, or else passes as the legend's `else`.
    fn note_word(self, has_row_labels: bool, rules: &Rules, notes: &mut Notes) {
        let Line { number, text, .. } = &self.rows[0];
        let mut cells = self.dialect.cells(text).skip(has_row_labels.into());
        let (word, advice) = match rules.legend() {
            Some(_) => (cells.find(|cell| is_name(cell)), "delete a title, and name labels with --labels"),
            None if has_row_labels || !self.first_column().all(is_name) => return,
            None => (cells.next(), "if the first column has labels, say so with --labels"),
        };
        notes.extend(word.map(|word| format!("took {} on line {number} for a cell ({advice})", quoted(word))));
    }

    fn width(self) -> usize {
        self.dialect.cells(&self.rows[0].text).count()
    }

    /// Empty where a row has only one field.
    fn first_column(self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(move |row| {
            let mut fields = self.dialect.fields(&row.text);
            fields.next().filter(|_| fields.next().is_some()).unwrap_or_default()
        })
    }

    fn is_plain(self, line: &str) -> bool {
        self.dialect.cells(line).all(|cell| plain(Value::of_token(cell)).is_some())
    }

    fn could_have_row(self, line: &str, rules: &Rules) -> bool {
        let mut cells = self.dialect.cells(line);
        let has_other_values = || rules.is_damage() || !self.rows.iter().all(|row| self.is_plain(&row.text));
        cells.clone().count() == self.width()
            && cells.all(|cell| !cell.is_empty())
            && (self.is_plain(line) || (!line.starts_with('#') && has_other_values()))
    }

    /// Whether `header` labels every column but the first, as pandas and R write it.
    fn has_row_labels_under(self, header: &str) -> bool {
        let (mut labels, first_row) = (self.dialect.fields(header), &self.rows[0].text);
        let (count, width) = (labels.clone().count(), self.dialect.fields(first_row).count());
        // Where spaces align the columns, indentation is all that shows of the empty corner.
        let is_indented = self.dialect.separator == ' ' && header.starts_with(' ') && count + 1 == width;
        if count + 1 == width && !is_indented {
            // R writes no corner, and puts quotes around labels but not around cells.
            let is_from_r = header.starts_with('"') && first_row.starts_with('"') && !first_row.ends_with('"');
            return labels.all(is_name) && (is_from_r || self.first_column().all(is_name));
        }
        let is_corner =
            |corner: &str| corner.is_empty() || INDEX_NAMES.iter().any(|name| name.eq_ignore_ascii_case(corner));
        // Columns that are empty in every row may still have labels.
        let is_as_wide = (width..=width + self.dialect.margins.1).contains(&count);
        if !(is_indented || (is_as_wide && labels.next().is_some_and(is_corner))) || width == 1 {
            return false;
        }
        if !labels.clone().all(|label| whole_number(label).is_some()) {
            labels.all(is_name)
        } else if width > TELLING_LABELS {
            labels.map(whole_number).is_sorted_by(|a, b| a < b)
        } else {
            // So few numbers could be a row that lacks its first cell, unless the rows are labelled alike.
            let is_alike =
                self.first_column().next() == labels.clone().next() && counts_from(self.first_column()).is_some();
            counts_from(labels).is_some() && (is_alike || self.first_column().all(is_name))
        }
    }
}

/// A line of words, unless it looks like a row with a label, a slip, a gap or a remark in it.
fn is_title(line: &str, dialect: Dialect, width: usize, has_row_labels: bool) -> bool {
    let mut cells = dialect.around([line].into_iter()).cells(line);
    let (count, labels) = (cells.clone().count(), usize::from(has_row_labels && width > 1));
    let is_run = |first: &str| width > 1 && first.len() == width && is_run_together(first);
    if (count >= width && !cells.clone().take(width).skip(labels).any(is_name))
        || cells.clone().next().is_some_and(is_run)
    {
        return false;
    }
    let values = cells.clone().filter(|cell| !cell.is_empty() && !is_name(cell)).count();
    if count == width && 3 * values >= 2 * width {
        return false;
    }
    let has_no_cell = values == 0 && (count > 1 || !line.contains(['0', '1', '#']));
    has_no_cell || cells.any(|cell| is_name(cell) && cell.split(|c: char| !c.is_alphabetic()).any(|run| run.len() > 1))
}

fn is_name(field: &str) -> bool {
    !field.is_empty() && !is_cell(field) && !GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(field))
}

pub fn whole_number(field: &str) -> Option<i64> {
    field.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

/// The first of `labels`, if they are 0, 1, 2 and so on, or 1, 2, 3.
fn counts_from<'a>(labels: impl Iterator<Item = &'a str>) -> Option<i64> {
    let mut numbers = labels.map(whole_number);
    let first = numbers.next()?.filter(|first| matches!(first, 0 | 1))?;
    numbers.zip(first + 1..).all(|(number, next)| number == Some(next)).then_some(first)
}
