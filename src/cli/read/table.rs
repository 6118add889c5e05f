//! Text and CSV: one row a line. The first lines show the layout, and the others are read as they come.

use anyhow::{Context, ensure};

use super::layer::{Layer, LayerBuilder};
use super::layout::{self, Layout, whole_number};
use super::notes::Notes;
use super::rules::{Labels, Rules, Scale};
use super::text::{Head, Line, Text};
use super::value::{Value, is_cell};
use crate::text::quoted;

/// The layout is judged by this many lines, or by as many as fill `SAMPLE_BYTES`.
const SAMPLE_LINES: usize = 10_000;
const SAMPLE_BYTES: usize = 4 << 20;
/// Enough for a title, labels and some rows, even where each is long.
const LEAST_SAMPLE_LINES: usize = 5;

struct Rows<'a> {
    layout: Layout,
    layer: LayerBuilder<'a>,
    count: usize,
}

pub fn read(head: &Head, mut text: Text, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    if head.is_whole
        && matches!(rules.labels, None | Some(Labels::None))
        && let Some(Ok(layer)) = Layer::read_strictly(&head.text, rules, notes)
    {
        return Ok(layer);
    }
    let (sample, is_whole) = sample(&mut text, rules)?;
    let layout = layout::of(&sample, is_whole, rules, notes)?;
    let mut rows = Rows { layout, layer: LayerBuilder::new(rules), count: 0 };
    let rest = std::iter::from_fn(|| if is_whole { None } else { text.next_line().transpose() });
    for line in sample.into_iter().skip(layout.lines_above).map(Ok).chain(rest) {
        let line = line?;
        if let Some(gap) = line.gap_above.filter(|_| rows.count > 0) {
            gap.note(notes);
        }
        rows.push(&line.text).with_context(|| format!("line {}", line.number))?;
    }
    if let Some(height) = layout.height {
        ensure!(rows.count == height, "found {} rows, below a line that gives their number as {height}", rows.count);
    }
    rows.layer.finish(notes)
}

/// The first lines, and whether they are all.
fn sample(text: &mut Text, rules: &Rules) -> anyhow::Result<(Vec<Line>, bool)> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    while let Some(line) = text.next_line()? {
        bytes += line.text.len();
        lines.push(line);
        let max_bytes = if lines.len() < LEAST_SAMPLE_LINES { rules.max_held_bytes() / 2 } else { SAMPLE_BYTES };
        if lines.len() == SAMPLE_LINES || bytes > max_bytes {
            return Ok((lines, false));
        }
    }
    Ok((lines, true))
}

impl Rows<'_> {
    fn push(&mut self, line: &str) -> anyhow::Result<()> {
        let Layout { dialect, has_row_labels, first_count, .. } = self.layout;
        if let Some(first) = first_count {
            ensure!(
                dialect.fields(line).next().and_then(whole_number) == Some(first + self.count as i64),
                "the first column stops counting, so it may be labels or cells (say which with --labels)"
            );
        }
        self.count += 1;
        if has_row_labels {
            self.push_cells(dialect.cells(line).skip(1))?;
        } else if is_single_digits(line, dialect.separator) {
            line.bytes().step_by(2).try_for_each(|digit| self.layer.push(Value::Number((digit - b'0').into())))?;
        } else if let Some(run) = dialect.run(line) {
            // As on the wire, a slash ends a row.
            let (rows, last) = run.rsplit_once('/').map_or((None, run), |(rows, last)| (Some(rows), last));
            for row in rows.into_iter().flat_map(|rows| rows.split('/')) {
                self.layer.push_characters(row).and_then(|()| self.layer.end_row())?;
            }
            self.layer.push_characters(last)?;
        } else {
            self.push_cells(dialect.fields(line))?;
        }
        self.layer.end_row()
    }

    fn push_cells<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
        cells.try_for_each(|cell| {
            ensure!(self.is_clear(cell), "found {}, whose comma may be decimal or group thousands", quoted(cell));
            self.layer.push(Value::of_token(cell))
        })
    }

    /// False for a comma that may group thousands. Without a flag, only a decimal 0 or 1 gets through anyway.
    fn is_clear(&self, cell: &str) -> bool {
        let Some((whole, fraction)) = cell.split_once(',').filter(|_| is_cell(cell)) else { return true };
        let is_plain = matches!(self.layer.rules().scale, Scale::Binary(binary) if binary.threshold.is_none());
        let could_be_thousands = !is_plain && fraction.len() == 3 && whole != "0";
        matches!(self.layout.dialect.separator, ';' | '\t') && !could_be_thousands
    }
}

/// The usual row, which needs no splitting.
fn is_single_digits(line: &str, separator: char) -> bool {
    let (pairs, last) = line.as_bytes().as_chunks();
    matches!(last, [b'0'..=b'9'])
        && pairs.iter().all(|&[digit, after]| digit.is_ascii_digit() && after == separator as u8)
}
