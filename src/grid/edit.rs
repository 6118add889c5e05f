//! Changes a grid in place, a cell at a time.

use bytes::{Bytes, BytesMut};

use super::cells::Grid;
use super::error::{Fault, GridError};
use super::packing::Packing;
use super::plane::Plane;
use super::position::Position;
use super::real::{is_whole, rounded_up};

/// The cells that are read at a time, and between two checkpoints.
const PIECE: usize = 1 << 14;

/// A change to one cell of a [`SharedGrid`](crate::SharedGrid).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub(crate) position: Position,
    pub(crate) damage: f32,
}

/// A grid that can be edited. It keeps each layer that an edit has needed, so only the first such edit touches all cells.
pub(crate) struct LiveGrid {
    grid: Grid,
    /// The open cells that cost more than 1, and those that make it real-valued. They are counted at the first edit.
    counts: Option<[usize; 2]>,
}

/// The layers that some edits need and a grid lacks.
#[derive(Clone, Copy, Default)]
pub(crate) struct NewLayers {
    walls: bool,
    damage: bool,
    real: bool,
}

impl Edit {
    /// Gives a cell this `damage`: 0 or more, or infinity for a wall.
    #[must_use]
    pub fn new(position: Position, damage: f32) -> Self {
        Self { position, damage }
    }

    /// Makes a cell a wall.
    #[must_use]
    pub fn wall(position: Position) -> Self {
        Self::new(position, f32::INFINITY)
    }

    pub(crate) fn check(self, (rows, columns): (usize, usize)) -> Result<(), GridError> {
        let Self { position: at, damage } = self;
        if at.row >= rows || at.column >= columns {
            Err(Fault::Outside { at, rows, columns }.in_field("edits"))
        } else if damage >= 0.0 {
            Ok(())
        } else {
            Err(Fault::NoRealDamage { at, found: damage }.in_field("edits"))
        }
    }

    pub(crate) fn is_wall(self) -> bool {
        self.damage == f32::INFINITY
    }

    /// Whether it needs a byte for each cell, and whether a real number.
    fn needs(self) -> [bool; 2] {
        [self.damage > 1.0 && !self.is_wall(), !is_whole(self.damage)]
    }
}

impl NewLayers {
    /// The memory that they take in a grid of this size.
    pub fn bytes(self, (rows, columns): (usize, usize)) -> usize {
        let layers = [(self.walls, Packing::Bits), (self.damage, Packing::Cells), (self.real, Packing::Reals)];
        layers.into_iter().filter(|&(is_new, _)| is_new).map(|(_, packing)| packing.length(rows, columns)).sum()
    }
}

impl LiveGrid {
    pub fn new(grid: Grid) -> Self {
        Self { grid, counts: None }
    }

    #[inline(always)]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn layers_to_add(&self, edits: impl IntoIterator<Item = Edit>) -> NewLayers {
        let mut layers = NewLayers::default();
        for edit in edits {
            let [needs_damage, needs_real] = edit.needs();
            layers.walls |= edit.is_wall() && self.grid.walls.is_none();
            layers.damage |= needs_damage && self.grid.damage.is_none();
            layers.real |= needs_real && self.grid.real.is_none();
        }
        layers
    }

    /// Adds `layers`, and counts the cells if no edit has yet. If `checkpoint` fails, nothing has changed.
    pub fn prepare<E>(&mut self, layers: NewLayers, mut checkpoint: impl FnMut() -> Result<(), E>) -> Result<(), E> {
        let (grid, (rows, columns)) = (&self.grid, self.grid.size());
        let must_count = self.counts.is_none() && (!grid.is_binary || grid.is_real_valued);
        let mut counts = self.counts.unwrap_or_default();
        if must_count || layers.damage || layers.real {
            let room = |is_new| if is_new { rows * columns } else { 0 };
            let (mut damage, mut real) =
                (Vec::with_capacity(room(layers.damage)), Vec::with_capacity(room(layers.real)));
            let pieces = (0..rows).flat_map(|row| (0..columns).step_by(PIECE).map(move |at| Position::new(row, at)));
            let mut costs = Vec::new();
            for first in pieces {
                grid.append_costs(first, PIECE.min(columns - first.column), &mut costs);
                if costs.len() < PIECE && first.row + 1 < rows {
                    continue;
                }
                checkpoint()?;
                if must_count {
                    let count =
                        |kind: usize| costs.iter().filter(|&&cost| Edit::new(first, cost).needs()[kind]).count();
                    counts = [counts[0] + count(0), counts[1] + count(1)];
                }
                if layers.damage {
                    damage.extend(costs.iter().copied().map(rounded_up));
                }
                if layers.real {
                    real.extend(costs.iter().map(|cost| cost.to_le_bytes()));
                }
                costs.clear();
            }
            if layers.damage {
                self.grid.damage = Some(damage.into());
            }
            if layers.real {
                self.grid.real = Some(real.into_flattened().into());
            }
        }
        if layers.walls {
            self.grid.walls = Some(Plane::new(vec![0; Packing::Bits.length(rows, columns)], columns));
        }
        self.counts = Some(counts);
        Ok(())
    }

    /// Applies an edit that has been checked and prepared for. Returns whether it changed anything.
    pub fn set(&mut self, edit: Edit) -> bool {
        let (grid, at) = (&mut self.grid, edit.position);
        let old = Edit::new(at, grid.real_damage(at).unwrap_or(f32::INFINITY));
        if old == edit {
            return false;
        }
        let counts = self.counts.as_mut().expect("the grid is prepared");
        *counts = [0, 1].map(|kind| counts[kind] + usize::from(edit.needs()[kind]) - usize::from(old.needs()[kind]));
        (grid.is_binary, grid.is_real_valued) = (counts[0] == 0, counts[1] > 0);
        let (cell, new) = (at.row * grid.columns + at.column, (!edit.is_wall()).then(|| rounded_up(edit.damage)));
        for (plane, is_set) in [(Some(&mut grid.hazards), new > Some(0)), (grid.walls.as_mut(), new.is_none())] {
            if let Some(plane) = plane {
                let (index, bit) = plane.locate(at);
                change(&mut plane.bytes, |bytes| bytes[index] = bytes[index] & !bit | (u8::from(is_set) * bit));
            }
        }
        if let Some(damage) = &mut grid.damage {
            change(damage, |bytes| bytes[cell] = new.unwrap_or(0));
        }
        if let Some(real) = &mut grid.real {
            change(real, |bytes| bytes.as_chunks_mut().0[cell] = edit.damage.to_le_bytes());
        }
        true
    }
}

/// This copies `bytes` only if something else refers to them.
fn change(bytes: &mut Bytes, change: impl FnOnce(&mut [u8])) {
    let mut own = BytesMut::from(std::mem::take(bytes));
    change(&mut own);
    *bytes = own.freeze();
}
