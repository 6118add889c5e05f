//! Many problems in one array: a 3-D `.npy`, or a JSON array of grids or of objects.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::input::{Input, Seekable, decoded};
use super::items::Items;
use super::layer::{Layer, Threshold};
use super::npy::{self, Format};
use super::object::Object;
use super::rules::{Rules, Scale};
use super::{array, held};

/// How far into a file a line of JSON Lines is looked for.
const PEEK_BYTES: usize = 1 << 20;
/// A larger grid is read as it comes, and not held for a worker.
const MAX_PACKED_BYTES: usize = 64 << 20;
pub const NOT_A_STACK: &str = "FILE and --walls must both be 3-D stacks (`safewalk solve` takes single grids)";

pub struct Stack {
    pub name: String,
    pub count: usize,
    rules: Arc<Rules>,
    grids: Grids<'static>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Npy,
    JsonGrids,
    JsonObjects,
}

enum Grids<'a> {
    Npy(Format, Box<dyn Read + Send + 'a>),
    Json(Items<Box<dyn BufRead + Send + 'a>>),
}

/// One item, to be unpacked by a worker.
pub enum Packed {
    Npy(Format, Vec<u8>, Arc<Rules>),
    Json(String, Arc<Rules>),
    Unpacked(Box<anyhow::Result<Layer>>),
}

impl Kind {
    pub fn of(input: &mut Input) -> io::Result<Option<Self>> {
        let opening = |text: &str| text.chars().filter(|c| !c.is_whitespace()).take(3).collect::<String>();
        // Only what may still be an array is waited for, as whoever feeds a pipe may be waiting too.
        while matches!(
            &*opening(&input.head_as_text()?),
            "" | "[" | "[]" | "[[" | "[[[" | "[[\"" | "[{" | "[{\"" | "[{}"
        ) && input.head.len() < PEEK_BYTES
            && input.peek_more()?
        {}
        // An array on a line above JSON Lines is only a bad line.
        let text = input.head_as_text()?;
        let has_object_line = || text.lines().any(|line| Object::of_line(line.as_bytes()).is_ok());
        let is_closed_at_once = text.trim_start().lines().next().is_some_and(|line| line.trim_end().ends_with(']'));
        Ok(match &*opening(&text) {
            _ if input.head.starts_with(npy::MAGIC) => Some(Self::Npy),
            "[[[" | "[[\"" if !has_object_line() => Some(Self::JsonGrids),
            "[]" | "[{\"" | "[{}" if !(is_closed_at_once && has_object_line()) => Some(Self::JsonObjects),
            _ => None,
        })
    }
}

impl Stack {
    /// A first pass finds a broken file before anything is written.
    pub fn open(mut input: Input, kind: Kind, rules: &Rules) -> anyhow::Result<Self> {
        let name = input.name.clone();
        let open = || {
            let format = (kind == Kind::Npy).then(|| Format::of(&mut input, rules)).transpose()?;
            let mut rules = Arc::new(format.map_or_else(|| rules.clone(), |format| format.rules(rules)));
            let (count, mut file) = if let Some(format) = format {
                (format.count.with_context(|| format!("found one grid, but {NOT_A_STACK}"))?, format.whole_file(input)?)
            } else {
                let mut file = input.into_seekable(u64::MAX)?;
                (count_items(&mut file, &rules)?, file)
            };
            if rules.is_walls && rules.threshold().is_some() {
                let (mut grids, mut is_needed) = (Grids::open(format, &mut file, &rules)?, false);
                for _ in 0..count {
                    let is_cut = |layer: Layer| matches!(layer.threshold, Threshold::Needed);
                    is_needed = is_needed || grids.next(&rules)?.unpack().is_ok_and(is_cut);
                }
                if let Scale::Binary(binary) = &mut Arc::make_mut(&mut rules).scale {
                    binary.is_always_cut = is_needed;
                }
            }
            anyhow::Ok(Self { name: name.clone(), count, grids: Grids::open(format, file, &rules)?, rules })
        };
        open().with_context(|| name.clone())
    }

    /// The number of grids, and their rows and columns if the file fixes those.
    pub fn shape(&self) -> Vec<usize> {
        match self.grids {
            Grids::Npy(format, _) => vec![self.count, format.rows, format.columns],
            Grids::Json(_) => vec![self.count],
        }
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.grids, Grids::Npy(format, _) if format.is_bool)
    }

    pub fn next_item(&mut self) -> anyhow::Result<Packed> {
        self.grids.next(&self.rules).with_context(|| self.name.clone())
    }
}

fn count_items(file: &mut dyn Seekable, rules: &Rules) -> anyhow::Result<usize> {
    let (mut reader, mut count) = (BufReader::new(decoded(file)), 0);
    let mut items = Items::open(&mut reader, rules.max_held_bytes())?;
    while items.next_item().with_context(|| format!("item {count}"))?.is_some() {
        count += 1;
    }
    let find_more = |rest: &[u8]| (!rest.trim_ascii().is_empty()).then_some(0);
    let is_more = held::read_until(&mut reader, &mut Vec::new(), rules.max_held_bytes(), find_more)?;
    ensure!(!is_more, "found more after the array (for JSON Lines, write each as {{\"grid\":[[0,1]]}})");
    Ok(count)
}

impl<'a> Grids<'a> {
    fn open(format: Option<Format>, mut file: impl Seekable + 'a, rules: &Rules) -> anyhow::Result<Self> {
        file.rewind()?;
        Ok(match format {
            Some(format) => Self::Npy(format, Box::new(BufReader::new(format.in_rows(file)?))),
            None => Self::Json(Items::open(Box::new(BufReader::new(decoded(file))) as _, rules.max_held_bytes())?),
        })
    }

    fn next(&mut self, rules: &Arc<Rules>) -> anyhow::Result<Packed> {
        Ok(match self {
            Self::Json(items) => Packed::Json(items.next_item()?.context("the file has changed")?, Arc::clone(rules)),
            Self::Npy(format, cells) if format.grid_bytes() > MAX_PACKED_BYTES => {
                let mut cells = cells.take(format.grid_bytes() as u64);
                let layer = format.read_cells(&mut cells, rules);
                io::copy(&mut cells, &mut io::sink())?;
                Packed::Unpacked(Box::new(layer))
            }
            Self::Npy(format, cells) => {
                let mut bytes = held::zeroed(format.grid_bytes())?;
                cells.read_exact(&mut bytes)?;
                Packed::Npy(*format, bytes, Arc::clone(rules))
            }
        })
    }
}

impl Packed {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Npy(_, bytes, _) => bytes.len(),
            Self::Json(text, _) => text.len(),
            Self::Unpacked(layer) => layer.as_ref().as_ref().map_or(0, |layer| layer.grid.bytes()),
        }
    }

    pub fn unpack(self) -> anyhow::Result<Layer> {
        match self {
            Self::Npy(format, bytes, rules) => format.read_cells(&bytes[..], &rules),
            Self::Json(text, rules) => array::read_json(&text, &mut 0, &rules),
            Self::Unpacked(layer) => *layer,
        }
    }
}
