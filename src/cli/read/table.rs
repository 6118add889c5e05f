//! Text and CSV: one row a line. The first lines show the layout, and the others are read as they come.

use anyhow::{Context, anyhow, bail, ensure};

use super::layer::LayerBuilder;
use super::layout::{Layout, whole_number};
use super::problem_input::ProblemInput;
use super::row::{Cutter, Row};
use super::rules::{Rules, Scale};
use super::text::{Spacing, Text};
use super::value::{Value, is_cell};
use crate::text::quoted;

/// The layout is judged by this many lines, or by as many as fill `SAMPLE_BYTES`.
const SAMPLE_LINES: usize = 10_000;
const SAMPLE_BYTES: usize = 4 << 20;
/// Enough for a title, labels and some rows, even where each is long.
const LEAST_SAMPLE_LINES: usize = 5;

pub fn read(mut text: Text, separator: char, is_csv: bool, rules: &Rules) -> anyhow::Result<ProblemInput> {
    let mut cutter = Cutter::new(separator, rules);
    let mut rows = std::iter::from_fn(|| text.next_line().transpose()).fuse().map(|line| Ok(cutter.cut(line?)?));
    let (sample, is_whole) = sample(&mut rows, rules)?;
    let layout = Layout::of(&sample, is_whole, is_csv, rules)?;
    let doubtful = doubtful_marks(&sample[layout.lines_above.min(sample.len())..], &layout, rules);
    let (mut layer, mut spacing, mut count) = (LayerBuilder::new(rules), Spacing::default(), 0);
    for row in sample.into_iter().skip(layout.lines_above).map(Ok).chain(rows) {
        let row = row?;
        if let Some(number) = row.line.empty_row_above.filter(|_| count > 0) {
            bail!("line {number}: found a row of empty cells (give every cell a value, or delete the line)");
        }
        spacing.check(row.line.number)?;
        let pushed = push(&mut layer, &row, count, &layout, &doubtful).map_err(|error| {
            let may_be_label = count == 0 && rules.labels.is_none() && !layout.is_run && !row.fields(0).all(is_cell);
            if may_be_label { anyhow!("{error}; if this is a title or a label, say so with --labels") } else { error }
        });
        pushed.with_context(|| format!("line {}", row.line.number))?;
        count += 1;
    }
    if let Some(height) = layout.height {
        ensure!(count == height, "found {count} rows, below a line that gives their number as {height}");
    }
    Ok(ProblemInput { notes: layout.notes, ..layer.finish()?.into() })
}

/// The first rows, and whether they are all.
fn sample(rows: impl Iterator<Item = anyhow::Result<Row>>, rules: &Rules) -> anyhow::Result<(Vec<Row>, bool)> {
    let (mut sample, mut bytes) = (Vec::new(), 0);
    for row in rows {
        let row = row?;
        bytes += row.line.text.len();
        sample.push(row);
        let max_bytes = if sample.len() < LEAST_SAMPLE_LINES { rules.max_held_bytes() / 4 } else { SAMPLE_BYTES };
        if sample.len() == SAMPLE_LINES || bytes > max_bytes {
            return Ok((sample, false));
        }
    }
    Ok((sample, true))
}

fn push(
    layer: &mut LayerBuilder<'_>,
    row: &Row,
    index: usize,
    layout: &Layout,
    doubtful: &[char],
) -> anyhow::Result<()> {
    let mut fields = row.fields(layout.margin);
    if layout.has_row_labels {
        let label = fields.next().and_then(whole_number);
        ensure!(
            layout.first_count.is_none_or(|first| label == Some(first + index as i64)),
            "the first column stops counting, so it may be labels or cells (say which with --labels)"
        );
    } else if layout.is_run {
        let run = fields.next().unwrap_or_default();
        ensure!(fields.next().is_none(), "found cells apart, below rows whose digits run together");
        // As on the wire, a slash ends a row.
        return run.split('/').try_for_each(|run| layer.push_characters(run).and_then(|()| layer.end_row()));
    } else if is_single_digits(&row.line.text, row.separator) {
        row.line.text.bytes().step_by(2).try_for_each(|digit| layer.push(Value::Number((digit - b'0').into())))?;
        return layer.end_row();
    }
    for cell in fields {
        if let Some(&mark) = doubtful.iter().find(|&&mark| may_group_thousands(cell, mark) == Some(true)) {
            let (cell, mark) = (quoted(cell), if mark == ',' { "comma" } else { "point" });
            bail!(
                "found {cell}, whose {mark} may be decimal or group thousands (save it with commas between cells, a decimal point and no grouping)"
            );
        }
        layer.push(Value::of_token(cell))?;
    }
    layer.end_row()
}

/// The marks that could group thousands, as no number in `rows` shows them to be decimal.
fn doubtful_marks(rows: &[Row], layout: &Layout, rules: &Rules) -> Vec<char> {
    let cells = || rows.iter().flat_map(|row| row.fields(layout.margin).skip(layout.has_row_labels.into()));
    let separator = rows.first().map_or(',', |row| row.separator);
    let is_plain = matches!(rules.scale, Scale::Binary(binary) if binary.threshold.is_none());
    let is_decimal = |mark| {
        rows.iter().any(|row| row.holds(mark)) && cells().any(|cell| may_group_thousands(cell, mark) == Some(false))
    };
    // A point groups only where commas are decimal, and a program that prints three decimals does so throughout.
    let may_group_by_points = (separator == ';' || is_decimal(','))
        && !cells().all(|cell| cell.contains('.') || !cell.contains(char::is_numeric));
    // Without a flag, only a decimal 0 or 1 gets through anyway.
    let is_harmless = is_plain && matches!(separator, ';' | '\t');
    let marks = [','].into_iter().chain(may_group_by_points.then_some('.'));
    marks.filter(|&mark| !is_harmless && !is_decimal(mark)).collect()
}

/// Gives `None` unless `cell` is a number with that `mark`.
fn may_group_thousands(cell: &str, mark: char) -> Option<bool> {
    let (whole, fraction) = cell.split_once(mark).filter(|_| is_cell(cell))?;
    Some(
        fraction.len() == 3
            && matches!(whole.trim_start_matches('-').as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3),
    )
}

/// The usual row, which needs no parsing.
fn is_single_digits(line: &str, separator: char) -> bool {
    let (pairs, last) = line.as_bytes().as_chunks();
    matches!(last, [b'0'..=b'9'])
        && pairs.iter().all(|&[digit, after]| digit.is_ascii_digit() && after == separator as u8)
}
