//! Cuts the input into chunks of problems, without parsing them.

use anyhow::{Context, ensure};
use indicatif::ProgressBar;

use super::item::{Content, Item};
use super::lines::{CHUNK_BYTES, Lines};
use crate::cli::read::stack::{Kind, NOT_A_STACK, Packed, Stack};
use crate::cli::read::{Input, LayerRules};

pub enum Source {
    Lines(Lines),
    Stacks { grids: Box<Stack>, walls: Option<Box<Stack>>, kind: Kind, next: usize, progress: ProgressBar },
}

impl Source {
    /// A stack of grids takes the `walls` as its own.
    pub fn open(
        mut input: Input,
        walls: &mut Option<Input>,
        rules: &LayerRules,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let Some(kind) = Kind::of(&mut input).with_context(|| input.name.clone())? else {
            return Lines::open(input, &rules.grid, progress).map(Self::Lines);
        };
        let open_walls = |mut input: Input| {
            let kind = Kind::of(&mut input)?.filter(|&kind| kind != Kind::JsonObjects);
            let kind = kind.with_context(|| format!("{}: {NOT_A_STACK}", input.name))?;
            Stack::open(input, kind, &rules.walls).map(Box::new)
        };
        let grids = Box::new(Stack::open(input, kind, &rules.grid)?);
        let walls = walls.take_if(|_| kind != Kind::JsonObjects).map(open_walls).transpose()?;
        if let Some(walls) = &walls {
            let (ours, theirs) = (grids.shape(), walls.shape());
            ensure!(
                ours.iter().zip(&theirs).all(|(ours, theirs)| ours == theirs),
                "the stacks differ in shape: {} is {ours:?} and {} is {theirs:?}",
                grids.name,
                walls.name
            );
        }
        progress.set_length(grids.count as u64);
        Ok(Self::Stacks { grids, walls, kind, next: 0, progress: progress.clone() })
    }

    /// Whether an array of bools is among the input.
    pub fn has_bools(&self) -> bool {
        matches!(self, Self::Stacks { grids, walls, .. } if walls.iter().chain([grids]).any(|stack| stack.is_bool()))
    }

    /// Empty at the end.
    pub fn next_chunk(&mut self, max_items: usize) -> anyhow::Result<Vec<Item>> {
        let (grids, walls, kind, next, progress) = match self {
            Self::Lines(lines) => return lines.next_chunk(max_items),
            Self::Stacks { grids, walls, kind, next, progress } => (grids, walls, *kind, next, progress),
        };
        let (mut items, mut bytes) = (Vec::new(), 0);
        while *next < grids.count && items.len() < max_items && bytes < CHUNK_BYTES {
            *next += 1;
            let content = match (grids.next_item()?, walls.as_mut().map(|walls| walls.next_item()).transpose()?) {
                (Packed::Json(text, _), _) if kind == Kind::JsonObjects => Content::Json(text.into()),
                layers => Content::Layers(Box::new(layers)),
            };
            let item = Item { line: *next, content };
            bytes += item.bytes();
            items.push(item);
        }
        progress.set_position(*next as u64);
        Ok(items)
    }
}
