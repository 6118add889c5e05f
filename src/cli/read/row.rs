//! A line of a table, cut into its fields.

use std::borrow::Cow;
use std::io;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::held;
use super::rules::Rules;
use super::text::Line;
use super::value::is_cell;

/// The characters that may be cells, or only stand between them.
pub const SEPARATORS: [char; 5] = [' ', '\t', ',', ';', '"'];

pub struct Cutter {
    csv: Reader,
    /// A space stands for any run of white space.
    separator: char,
}

pub struct Row {
    pub line: Line,
    pub separator: char,
    /// With a line feed between each two.
    fields: String,
}

impl Cutter {
    pub fn new(separator: char, rules: &Rules) -> Self {
        let has_quotes = rules.legend().is_none_or(|legend| !legend.lists_as_cell('"'));
        Self { csv: ReaderBuilder::new().delimiter(separator as u8).quoting(has_quotes).build(), separator }
    }

    pub fn cut(&mut self, line: Line) -> io::Result<Row> {
        let mut text = Cow::from(&line.text);
        if self.separator == ' ' && (!text.is_ascii() || text.contains('\t')) {
            held::check_room(3 * text.len())?;
            text = text.replace(char::is_whitespace, " ").into();
        }
        if !text.contains('"') {
            held::check_room(text.len())?;
            return Ok(Row { separator: self.separator, fields: text.replace(self.separator, "\n"), line });
        }
        let (mut rest, mut fields, mut length) = (text.as_bytes(), held::zeroed(text.len() + 1)?, 0);
        self.csv.reset();
        loop {
            let (result, read, written) = self.csv.read_field(rest, &mut fields[length..]);
            (rest, length) = (&rest[read..], length + written);
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { record_end: false } => (fields[length], length) = (b'\n', length + 1),
                _ => break,
            }
        }
        fields.truncate(length);
        Ok(Row { separator: self.separator, fields: held::into_text(fields)?, line })
    }
}

impl Row {
    /// Whether some field has `character` in it.
    pub fn holds(&self, character: char) -> bool {
        self.fields.contains(character)
    }

    /// Without the empty ones at the end, which spreadsheets and Tiled write, or the first `margin` if they are empty.
    pub fn fields(&self, margin: usize) -> impl Iterator<Item = &str> + Clone {
        let is_spaced = self.separator == ' ';
        let all =
            self.fields.trim_end().split('\n').map(unquoted).filter(move |field| !(is_spaced && field.is_empty()));
        all.clone().skip(all.take(margin).take_while(|field| field.is_empty()).count())
    }
}

/// People put spaces before quotes, and Python prints single ones.
fn unquoted(field: &str) -> &str {
    let field = field.trim();
    let inside = |quote| field.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).map_or(field, str::trim)
}

/// Mostly digits and walls, and not one number such as `1.0`. A stray character is then reported by its column.
pub fn is_run_together(field: &str) -> bool {
    let cells = field.bytes().filter(|&byte| byte.is_ascii_digit() || byte == b'#').count();
    cells > 0 && (cells == field.len() || (2 * cells > field.len() && !is_cell(field)))
}
