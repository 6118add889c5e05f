//! Cuts the input into chunks of problems, without parsing them.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use crate::cli::read::npy::{Packed, Stack};
use crate::cli::read::{Input, LayerRules, encoding_of};

const CHUNK_BYTES: usize = 1 << 20;

pub struct Item {
    /// Counts from 1, blank lines included.
    pub line: usize,
    pub content: Content,
}

pub enum Content {
    Json(Vec<u8>),
    Layers { grid: Packed, walls: Option<Packed> },
}

pub enum Source {
    Lines { name: String, reader: BufReader<Box<dyn Read + Send>>, lines_read: usize },
    Stacks { grids: Stack, walls: Option<Stack>, next: usize, progress: ProgressBar },
}

impl Source {
    pub fn lines(input: Input, progress: &ProgressBar) -> anyhow::Result<Self> {
        if let Some(file) = &input.file {
            progress.set_length(file.metadata()?.len());
        }
        let (name, encoding) = (input.name.clone(), encoding_of(&input.head));
        // Bytes that are not UTF-8 pass, to be one line's fault.
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
        let reader = Box::new(decoder.build(progress.wrap_read(input.into_reader())));
        Ok(Self::Lines { name, reader: BufReader::with_capacity(CHUNK_BYTES, reader), lines_read: 0 })
    }

    pub fn stacks(
        grids: Input,
        walls: Option<Input>,
        rules: LayerRules,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let grids = Stack::open(grids, rules.grid)?;
        let walls = walls.map(|walls| Stack::open(walls, rules.walls)).transpose()?;
        if let Some(walls) = &walls {
            let (ours, theirs) = (grids.shape(), walls.shape());
            ensure!(
                ours == theirs,
                "the stacks differ in shape: {} is {ours:?} and {} is {theirs:?}",
                grids.name,
                walls.name
            );
        }
        progress.set_length(grids.count as u64);
        Ok(Self::Stacks { grids, walls, next: 0, progress: progress.clone() })
    }

    pub fn next_chunk(&mut self, max_items: usize) -> anyhow::Result<Option<Vec<Item>>> {
        let items = match self {
            Self::Lines { name, reader, lines_read } => {
                next_lines(reader, lines_read, max_items).context(name.clone())?
            }
            Self::Stacks { grids, walls, next, progress } => {
                let range = *next..grids.count.min(*next + (CHUNK_BYTES / grids.grid_bytes()).clamp(1, max_items));
                *next = range.end;
                progress.set_position(range.end as u64);
                let read = |stack: &mut Stack| stack.read(range.clone()).with_context(|| stack.name.clone());
                let mut walls = walls.as_mut().map(read).transpose()?.unwrap_or_default().into_iter();
                let layers = read(grids)?.into_iter().map(|grid| Content::Layers { grid, walls: walls.next() });
                layers.zip(range.start + 1..).map(|(content, line)| Item { line, content }).collect()
            }
        };
        Ok((!items.is_empty()).then_some(items))
    }
}

fn next_lines(
    reader: &mut BufReader<impl Read>,
    lines_read: &mut usize,
    max_items: usize,
) -> std::io::Result<Vec<Item>> {
    let mut items = Vec::new();
    // A chunk ends with the lines at hand, so that whoever feeds a pipe gets answers without sending more.
    while items.is_empty() || (items.len() < max_items && reader.buffer().contains(&b'\n')) {
        let mut text = Vec::new();
        if reader.read_until(b'\n', &mut text)? == 0 {
            break;
        }
        *lines_read += 1;
        if !text.trim_ascii().is_empty() {
            items.push(Item { line: *lines_read, content: Content::Json(text) });
        }
    }
    Ok(items)
}
