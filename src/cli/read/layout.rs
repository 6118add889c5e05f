//! Tells a table's rows from the title, size and labels around them.
//!
//! What cannot be cells is skipped. What could be either is an error, which `--labels` settles.

use std::collections::HashSet;

use anyhow::{Context, bail, ensure};

use super::row::{Row, SEPARATORS, is_run_together};
use super::rules::{Labels, Rules, plain};
use super::value::{Value, is_cell};
use crate::text::quoted;

/// Labels that count 0, 1 could as well be cells. From three numbers on they stand out.
const TELLING_LABELS: usize = 3;
/// What people and pandas call a column of row labels.
const CORNERS: [&str; 5] = ["", "id", "index", "row", "unnamed: 0"];

#[derive(Default)]
pub struct Layout {
    /// How many of the lines come before the first row.
    pub lines_above: usize,
    /// The empty columns that a spreadsheet writes before a grid that does not fill it.
    pub margin: usize,
    /// Whether digits run together, a cell each.
    pub is_run: bool,
    pub has_row_labels: bool,
    /// The first row label, if they are known only by their counting, which must then go on.
    pub first_count: Option<i64>,
    /// The number of rows that a skipped line gives.
    pub height: Option<usize>,
    pub notes: Vec<String>,
}

/// At least one row.
#[derive(Clone, Copy)]
struct Table<'a> {
    rows: &'a [Row],
    rules: &'a Rules,
    margin: usize,
    is_run: bool,
}

impl Layout {
    /// `lines` are the first that are not blank, or all if `is_whole`. `is_csv` is what the file's name says.
    pub fn of(lines: &[Row], is_whole: bool, is_csv: bool, rules: &Rules) -> anyhow::Result<Self> {
        let ends_in_cell = |row: &Row| row.fields(0).last().is_some_and(|last| is_cell(last) || is_run_together(last));
        let last = lines.iter().rposition(ends_in_cell).unwrap_or(lines.len().saturating_sub(1));
        let model = lines.get(last..=last).and_then(|last| Table::new(last, rules));
        let model = model.context("line 1: the file has only empty cells")?;
        rules.check_size(1, model.width().saturating_sub(1).max(1))?;

        let (mut titles, rows) = lines.split_at(lines.iter().take_while(|line| model.is_below_title(line)).count());
        let Some(mut table) = Table::new(rows, rules) else {
            bail!("line {}: found {} and no row of cells after it", lines[0].line.number, quoted(&lines[0].line.text));
        };
        let has_row_labels = matches!(rules.labels, Some(Labels::Rows | Labels::Both));
        let mut layout = Self { has_row_labels, ..Self::default() };
        let has_column_labels = matches!(rules.labels, Some(Labels::Columns | Labels::Both));
        if has_column_labels {
            // Labels that are words have passed for a title. The corner above row labels may be missing.
            let missing = titles.last().and_then(|title| table.width().checked_sub(table.fields(title).count()));
            if missing.is_some_and(|missing| missing <= has_row_labels.into()) && table.first_row().next() != Some("") {
                titles = &titles[..titles.len() - 1];
            } else {
                let number = rows[0].line.number;
                table = table.below().with_context(|| format!("line {number}: found no row below the labels"))?;
            }
        }
        layout.notes.extend(titles.iter().map(|title| skipped(title, "a title")));
        if !has_column_labels {
            layout.skip_size(&mut table, is_whole)?;
        }
        if rules.labels.is_none() {
            layout.skip_labels(&mut table, titles.last())?;
        }
        let is_run = table.is_run && !table.is_column(is_csv)?;
        Ok(Self { lines_above: lines.len() - table.rows.len(), margin: table.margin, is_run, ..layout })
    }

    /// A first line may give the number of rows below it, and of their columns.
    fn skip_size(&mut self, table: &mut Table<'_>, is_whole: bool) -> anyhow::Result<()> {
        let (first, Some(below)) = (&table.rows[0], table.below()) else { return Ok(()) };
        let numbers = first.line.text.trim_start_matches('#').split(SEPARATORS).filter(|part| !part.is_empty());
        let height = match numbers.take(3).map(|number| number.parse().ok()).collect::<Vec<_>>()[..] {
            [Some(height)] => height,
            [Some(height), Some(width)] | [Some(width), Some(height)] if width == below.width() => height,
            _ => return Ok(()),
        };
        if height < below.rows.len() || (is_whole && height > below.rows.len()) {
            return Ok(());
        }
        let is_plain = below.cells(first).all(|cell| plain(Value::of_token(cell)).is_some());
        if below.could_have(first) && (is_plain || !first.line.text.starts_with('#')) {
            // The size of a table longer than the sample is not known.
            ensure!(
                is_plain || !is_whole || table.rules.labels.is_some(),
                unclear(first, "line", "the size", "columns")
            );
        } else {
            self.notes.push(skipped(first, "the size"));
            (*table, self.height) = (below, Some(height));
        }
        Ok(())
    }

    fn skip_labels(&mut self, table: &mut Table<'_>, title: Option<&Row>) -> anyhow::Result<()> {
        let first = &table.rows[0];
        self.has_row_labels = title.map_or(Ok(false), |title| table.has_row_labels_under(title))?;
        if let Some(below) = table.below().filter(|_| !self.has_row_labels) {
            self.has_row_labels = below.has_row_labels_under(first)?;
            let is_telling = !table.is_run && table.width() == below.width() && table.width() >= TELLING_LABELS;
            let counts = is_telling && counts_from(table.first_row()).is_some();
            let has_word = table.first_row().any(|field| matches!(Value::of_token(field), Value::Word(_)));
            let has_names = !table.is_run && (has_word || table.are_names(table.first_row()));
            ensure!(!((counts || has_names) && below.could_have(first)), unclear(first, "row", "labels", "columns"));
            if self.has_row_labels || counts {
                self.notes.push(skipped(first, "column labels"));
                (*table, self.height) = (below, None);
            }
        }
        if !self.has_row_labels && table.width() > 1 && table.rows.len() > 1 && !table.is_run {
            // R heads the rows 1, 2 with one label too few.
            let is_from_r = title.is_some_and(|title| table.fields(title).count() + 1 == table.width());
            let is_telling = |&first: &i64| table.rows.len() >= TELLING_LABELS || (is_from_r && first == 1);
            self.first_count = counts_from(table.first_column()).filter(is_telling);
            self.has_row_labels = self.first_count.is_some();
            let could_be_cells = table.first_column().all(|label| table.rules.could_be_cell(label));
            let could_be_labels = self.has_row_labels || table.are_names(table.first_column());
            ensure!(!(could_be_cells && could_be_labels), unclear(&table.rows[0], "column", "labels", "rows"));
        }
        self.notes.extend(self.has_row_labels.then(|| "skipped the first column as row labels".into()));
        Ok(())
    }
}

fn skipped(row: &Row, what: &str) -> String {
    format!("skipped line {} as {what}: {}", row.line.number, quoted(row.line.text.trim()))
}

fn unclear(row: &Row, part: &str, other: &str, labels: &str) -> String {
    let number = row.line.number;
    format!("line {number}: the first {part} may be {other} or cells (say which with --labels {labels}, both or none)")
}

impl<'a> Table<'a> {
    fn new(rows: &'a [Row], rules: &'a Rules) -> Option<Self> {
        let margin = rows.iter().map(|row| row.fields(0).take_while(|field| field.is_empty()).count()).min()?;
        let table = Self { rows, rules, margin, is_run: false };
        let is_run = rows.iter().all(|row| table.fields(row).nth(1).is_none())
            && table.first_column().any(|field| field.len() > 1 && is_run_together(field))
            && table.first_column().all(|field| is_run_together(field) || !is_cell(field));
        Some(Self { is_run, ..table })
    }

    fn below(self) -> Option<Self> {
        Self::new(&self.rows[1..], self.rules)
    }

    fn fields(self, row: &Row) -> impl Iterator<Item = &str> + Clone {
        row.fields(self.margin)
    }

    fn cells(self, row: &Row) -> impl Iterator<Item = &str> + Clone {
        self.fields(row).flat_map(move |field| {
            let characters = if self.is_run { field } else { "" }.split_inclusive(|_| true);
            characters.chain((!self.is_run).then_some(field))
        })
    }

    fn first_row(self) -> impl Iterator<Item = &'a str> + Clone {
        self.fields(&self.rows[0])
    }

    fn first_column(self) -> impl Iterator<Item = &'a str> + Clone {
        self.rows.iter().map(move |row| self.fields(row).next().unwrap_or_default())
    }

    fn width(self) -> usize {
        self.cells(&self.rows[0]).count()
    }

    fn could_have(self, row: &Row) -> bool {
        (!self.is_run || self.fields(row).nth(1).is_none())
            && self.cells(row).count() == self.width()
            && self.cells(row).all(|cell| self.rules.could_be_cell(cell))
    }

    /// Whether `field` is a cell by itself, and not only by the legend's `else`.
    fn is_cell(self, field: &str) -> bool {
        is_cell(field) || self.rules.legend().is_some_and(|legend| legend.listed(Value::of_token(field)).is_some())
    }

    fn are_names<'b>(self, fields: impl Iterator<Item = &'b str> + Clone) -> bool {
        fields.clone().all(|field| !field.is_empty() && !self.is_cell(field)) && are_distinct(fields)
    }

    /// Whether `line` can be neither a row, nor a row with a label, a slip or a gap in it.
    fn is_below_title(self, line: &Row) -> bool {
        let is_remark = line.separator == ' ' && line.line.text.starts_with("# ");
        let fields = self.fields(line).skip(is_remark.into());
        let filled = fields.clone().filter(|field| !field.is_empty());
        let is_cell_like = |field: &str| {
            let is_numeric = field.contains(char::is_numeric) && !field.contains(char::is_alphabetic);
            self.is_cell(field) || is_run_together(field) || is_numeric
        };
        let (count, width) = (fields.clone().count(), self.width());
        let begins_with_row = self.cells(line).take_while(|cell| self.is_cell(cell)).count() >= width && !is_remark;
        if self.could_have(line) || begins_with_row || count == 0 {
            false
        } else if self.is_run && self.cells(line).count() == width && self.fields(line).count() == 1 {
            // Only a word as people write one: `Maze`, but not `SxxG` or `WWWW`.
            let mut letters = line.line.text.trim().chars();
            letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase)
        } else if !self.is_run && count == width {
            !filled.clone().any(is_cell_like) && are_distinct(filled)
        } else {
            let is_word = |field: &&str| field.matches(char::is_alphabetic).count() > 1 && !is_cell_like(field);
            let is_prose = line.separator == ' ' && 2 * filled.clone().filter(is_word).count() >= count;
            is_prose || !filled.clone().any(is_cell_like)
        }
    }

    /// Whether `header` labels every column but the first, as pandas and R write it.
    fn has_row_labels_under(self, header: &Row) -> anyhow::Result<bool> {
        let (mut labels, width, text) = (self.fields(header), self.width(), &header.line.text);
        let count = labels.clone().count();
        // Where spaces align the columns, indentation is all that shows of the empty corner.
        let is_indented = header.separator == ' ' && text.starts_with(' ');
        let is_corner = |corner: &str| CORNERS.iter().any(|name| name.eq_ignore_ascii_case(corner));
        let has_corner =
            if count + 1 == width { is_indented } else { count == width && labels.next().is_some_and(is_corner) };
        let has_empty_column = header.separator != ' '
            && !self.fields(header).any(is_cell)
            && self.rows[0].line.text.matches(header.separator).count() + 1 == self.margin + count;
        ensure!(
            count <= width || !has_empty_column,
            "line {}: found labels for {count} columns, but cells in only {width} (fill the rest, or delete them)",
            header.line.number
        );
        if self.is_run || width == 1 {
            return Ok(false);
        }
        let has_named_rows = self.are_names(self.first_column());
        if !has_corner {
            // R writes no corner, and puts quotes around labels but not around cells.
            let row = &self.rows[0].line.text;
            let is_from_r = text.starts_with('"') && row.starts_with('"') && !row.ends_with('"');
            return Ok(count + 1 == width && self.are_names(labels) && (is_from_r || has_named_rows));
        }
        if self.are_names(labels.clone()) {
            let is_index = are_distinct(self.first_column());
            // A centred title is indented too.
            ensure!(is_index || is_indented, unclear(&self.rows[0], "column", "labels", "columns"));
            return Ok(is_index);
        }
        // Numbers could also be a row that lacks its first cell.
        let is_telling = labels.clone().count() >= TELLING_LABELS;
        if let Some(first) = counts_from(labels.clone()) {
            return Ok(is_telling || has_named_rows || counts_from(self.first_column()) == Some(first));
        }
        let is_rising = labels.clone().map(whole_number).is_sorted_by(|a, b| a.is_some() && a < b);
        Ok(is_telling && is_rising && !labels.all(|label| self.rules.could_be_cell(label)))
    }

    /// Whether lone numbers such as 25 are a cell each, and not digits that run together.
    fn is_column(self, is_csv: bool) -> anyhow::Result<bool> {
        let (mut fields, first) = (self.first_column(), &self.rows[0]);
        if !fields
            .all(|field| (field == "0" || !field.starts_with('0')) && self.rules.could_be_cell(field) && is_cell(field))
        {
            return Ok(false);
        }
        let is_ragged = self.first_column().any(|field| field.len() != self.width());
        let is_column = first.line.text.trim_end().ends_with([',', ';']) || (is_csv && is_ragged);
        ensure!(
            is_column || !is_csv,
            "line {}: found {}, which may be one number in a column of them, or a cell for each digit (for a column, \
             end each line with a comma; for digits, name the file .txt)",
            first.line.number,
            quoted(first.line.text.trim())
        );
        Ok(is_column)
    }
}

/// Judged by the first ones, which bounds the memory.
fn are_distinct<'a>(fields: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    fields.take(1000).all(|field| seen.insert(field))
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
