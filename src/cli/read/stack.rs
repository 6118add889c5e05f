//! Many grids in one file: a 3-D `.npy`, or a JSON array of grids.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};

use super::input::{Input, Seekable, decoded};
use super::items::Items;
use super::layer::Layer;
use super::notes::Notes;
use super::npy::{self, Format};
use super::object::Object;
use super::rules::{Rules, Scale};
use super::{held, json_layer};

/// How far into a file a line of JSON Lines is looked for.
const PEEK_BYTES: usize = 1 << 20;
/// A larger grid is read as it comes, and not held for a worker.
const MAX_PACKED_BYTES: usize = 64 << 20;
const NOT_A_STACK: &str = "FILE and --walls must both be 3-D stacks (`safewalk solve` takes single grids)";

pub struct Stack {
    pub name: String,
    pub count: usize,
    rules: Arc<Rules>,
    grids: Grids,
}

enum Grids {
    Npy(Format, Box<dyn Read + Send>),
    Json(Items<Box<dyn BufRead + Send>>),
}

/// One grid, to be unpacked by a worker.
pub enum Packed {
    Npy(Format, Vec<u8>, Arc<Rules>),
    Json(String, Arc<Rules>),
    Unpacked(Box<(anyhow::Result<Layer>, Notes)>),
}

impl Stack {
    pub fn is_in(input: &mut Input) -> anyhow::Result<bool> {
        let text = |input: &Input| input.encoding().decode(&input.head).0.into_owned();
        let opening = |input: &Input| text(input).chars().filter(|c| !c.is_whitespace()).take(3).collect::<String>();
        // Only what may still be an array is waited for, as whoever feeds a pipe may be waiting too.
        while matches!(&*opening(input), "" | "[" | "[[" | "[[[" | "[[\"" | "[{" | "[{\"")
            && input.head.len() < PEEK_BYTES
            && input.peek_more()?
        {}
        // One such line above JSON Lines is only a bad line.
        let has_object_line = || text(input).lines().any(|line| Object::of_line(line.as_bytes()).is_ok());
        match &*opening(input) {
            _ if input.head.starts_with(npy::MAGIC) => Ok(true),
            "[[[" | "[[\"" => Ok(!has_object_line()),
            "[{\"" if !has_object_line() || !text(input).lines().any(|line| line.trim_end().ends_with("}]")) => {
                bail!("found an array of objects (put one on each line: jq -c '.[]' FILE | safewalk batch -)")
            }
            _ => Ok(false),
        }
    }

    pub fn open(mut input: Input, rules: &Rules) -> anyhow::Result<Self> {
        let name = input.name.clone();
        let open = || {
            ensure!(Self::is_in(&mut input)?, NOT_A_STACK);
            if input.head.starts_with(npy::MAGIC) { Self::npy(input, rules) } else { Self::json(input, rules) }
        };
        open().context(name)
    }

    fn npy(mut input: Input, rules: &Rules) -> anyhow::Result<Self> {
        let (name, format) = (input.name.clone(), Format::of(&mut input, rules)?);
        let count = format.count.with_context(|| format!("found one grid, but {NOT_A_STACK}"))?;
        let mut file = format.whole_file(input)?;
        let is_cut = rules.threshold().is_some() && format.has_other_values(&mut file)?;
        let grids = Grids::Npy(format, Box::new(BufReader::new(format.in_rows(file)?)));
        Ok(Self { name, count, rules: for_all(rules.rounded(format.round), is_cut), grids })
    }

    fn json(input: Input, rules: &Rules) -> anyhow::Result<Self> {
        let (name, encoding, max_bytes) = (input.name.clone(), input.encoding(), rules.max_held_bytes());
        let mut file: Box<dyn Seekable> = input.into_seekable(u64::MAX)?;
        // A first pass finds a broken file before anything is written.
        let (mut count, mut is_cut) = (0, false);
        let mut reader = BufReader::new(decoded(&mut file, encoding));
        let mut items = Items::open(&mut reader, max_bytes)?;
        while let Some(item) = items.next_item().with_context(|| format!("grid {count}"))? {
            let read = || json_layer::read(&String::from_utf8_lossy(item), &mut 0, rules, &mut Notes::default());
            is_cut = is_cut || (rules.threshold().is_some() && read().is_ok_and(|layer| layer.is_cut));
            count += 1;
        }
        let is_more = held::read_until(&mut reader, &mut Vec::new(), max_bytes, |rest| {
            (!rest.trim_ascii().is_empty()).then_some(0)
        })?;
        ensure!(!is_more, "found more after the array of grids (for JSON Lines, write each as {{\"grid\":[[0,1]]}})");
        drop(reader);
        file.rewind()?;
        let reader: Box<dyn BufRead + Send> = Box::new(BufReader::new(decoded(file, encoding)));
        let grids = Grids::Json(Items::open(reader, max_bytes)?);
        Ok(Self { name, count, rules: for_all(rules.clone(), is_cut), grids })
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

    pub fn next_grid(&mut self) -> anyhow::Result<Packed> {
        let rules = Arc::clone(&self.rules);
        let next = || match &mut self.grids {
            Grids::Json(items) => {
                let item = items.next_item()?.context("the file has changed")?;
                Ok(Packed::Json(String::from_utf8_lossy(item).into_owned(), rules))
            }
            Grids::Npy(format, cells) if format.grid_bytes() > MAX_PACKED_BYTES => {
                let (mut cells, mut notes) = (cells.take(format.grid_bytes() as u64), Notes::default());
                let layer = format.read_cells(&mut cells, &rules, &mut notes);
                io::copy(&mut cells, &mut io::sink())?;
                Ok(Packed::Unpacked(Box::new((layer, notes))))
            }
            Grids::Npy(format, cells) => {
                let mut bytes = vec![0; format.grid_bytes()];
                cells.read_exact(&mut bytes)?;
                anyhow::Ok(Packed::Npy(*format, bytes, rules))
            }
        };
        next().with_context(|| self.name.clone())
    }
}

/// The threshold applies to every grid of a stack, or to none.
fn for_all(mut rules: Rules, is_cut: bool) -> Arc<Rules> {
    if let Scale::Binary(binary) = &mut rules.scale {
        binary.is_always_cut = is_cut;
    }
    Arc::new(rules)
}

impl Packed {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Npy(_, bytes, _) => bytes.len(),
            Self::Json(text, _) => text.len(),
            Self::Unpacked(unpacked) => unpacked.0.as_ref().map_or(0, |layer| layer.grid.rows() * layer.grid.columns()),
        }
    }

    pub fn unpack(self, notes: &mut Notes) -> anyhow::Result<Layer> {
        match self {
            Self::Npy(format, bytes, rules) => format.read_cells(&bytes[..], &rules, notes),
            Self::Json(text, rules) => json_layer::read(&text, &mut 0, &rules, notes),
            Self::Unpacked(unpacked) => {
                unpacked.1.kept.into_iter().for_each(|note| notes.push_on(&note.topic, note.text));
                unpacked.0
            }
        }
    }
}
