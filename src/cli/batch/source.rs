//! Cuts the input into chunks of problems, without parsing them.

use anyhow::{Context, ensure};
use indicatif::ProgressBar;

use super::item::{Content, Item};
use super::lines::{CHUNK_BYTES, Lines};
use crate::cli::read::stack::Stack;
use crate::cli::read::{Input, LayerRules};

pub enum Source {
    Lines(Lines),
    Stacks { grids: Box<Stack>, walls: Option<Box<Stack>>, next: usize, progress: ProgressBar },
}

impl Source {
    /// A stack takes the `walls` as its own.
    pub fn open(
        mut input: Input,
        walls: &mut Option<Input>,
        rules: &LayerRules,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        if Stack::is_in(&mut input).with_context(|| input.name.clone())? {
            Self::stacks(input, walls.take(), rules, progress)
        } else {
            Lines::open(input, &rules.grid, progress).map(Self::Lines)
        }
    }

    fn stacks(grids: Input, walls: Option<Input>, rules: &LayerRules, progress: &ProgressBar) -> anyhow::Result<Self> {
        let grids = Box::new(Stack::open(grids, &rules.grid)?);
        let walls = walls.map(|walls| Stack::open(walls, &rules.walls).map(Box::new)).transpose()?;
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
        Ok(Self::Stacks { grids, walls, next: 0, progress: progress.clone() })
    }

    /// Whether an array of bools is among the input.
    pub fn has_bools(&self) -> bool {
        matches!(self, Self::Stacks { grids, walls, .. } if walls.iter().chain([grids]).any(|stack| stack.is_bool()))
    }

    /// Empty at the end.
    pub fn next_chunk(&mut self, max_items: usize) -> anyhow::Result<Vec<Item>> {
        let (grids, walls, next, progress) = match self {
            Self::Lines(lines) => return lines.next_chunk(max_items),
            Self::Stacks { grids, walls, next, progress } => (grids, walls, next, progress),
        };
        let (mut items, mut bytes) = (Vec::new(), 0);
        while *next < grids.count && items.len() < max_items && bytes < CHUNK_BYTES {
            *next += 1;
            let (grid, walls) = (grids.next_grid()?, walls.as_mut().map(|walls| walls.next_grid()).transpose()?);
            let item = Item { line: *next, content: Content::Layers(Box::new((grid, walls))) };
            bytes += item.bytes();
            items.push(item);
        }
        progress.set_position(*next as u64);
        Ok(items)
    }
}
