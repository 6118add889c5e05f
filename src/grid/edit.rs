//! Changes a grid in place, a cell at a time.

use bytes::{Bytes, BytesMut};

use super::cells::Grid;
use super::census::Census;
use super::error::{Fault, GridError};
use super::memory::{self, OutOfMemory};
use super::packing::Packing;
use super::plane::Plane;
use super::position::Position;
use super::real::{is_whole, rounded_up};

/// The cells that are read at a time.
const PIECE: usize = 1 << 12;

/// A change to one cell of a [`SharedGrid`](crate::SharedGrid).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub(crate) position: Position,
    pub(crate) damage: f32,
}

/// A grid that can be edited. It keeps each layer that an edit has needed, so only the first such edit touches all cells.
pub(crate) struct LiveGrid {
    grid: Grid,
    /// The census is taken at the first edit.
    census: Option<Census>,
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
        Self { grid, census: None }
    }

    #[inline(always)]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn layers_to_add(&self, edits: impl IntoIterator<Item = Edit>) -> NewLayers {
        let mut layers = NewLayers::default();
        for edit in edits {
            layers.walls |= edit.is_wall() && self.grid.walls.is_none();
            layers.damage |= edit.damage > 1.0 && !edit.is_wall() && self.grid.damage.is_none();
            layers.real |= !is_whole(edit.damage) && self.grid.real.is_none();
        }
        layers
    }

    /// Adds `layers`, and takes the census if no edit has yet. It tells `progress` of the bytes that it reads. If it
    /// fails, nothing has changed.
    pub fn prepare<E: From<OutOfMemory>>(
        &mut self,
        layers: NewLayers,
        mut progress: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let (grid, (rows, columns)) = (&self.grid, self.grid.size());
        let census = self.census.map_or_else(|| take_census(grid, &mut progress), Ok)?;
        let room = |is_new: bool, length| usize::from(is_new) * length;
        let walls = memory::zeroed::<u8>(room(layers.walls, Packing::Bits.length(rows, columns)))?;
        let mut damage = memory::with_capacity(room(layers.damage, rows * columns))?;
        let mut real = memory::with_capacity(room(layers.real, rows * columns))?;
        if layers.damage || layers.real {
            for_each_piece(grid, progress, |costs| {
                damage.extend(costs[..room(layers.damage, costs.len())].iter().copied().map(rounded_up));
                real.extend(costs[..room(layers.real, costs.len())].iter().map(|cost| cost.to_le_bytes()));
            })?;
        }
        if layers.walls {
            self.grid.walls = Some(Plane::new(walls, columns));
        }
        if layers.damage {
            self.grid.damage = Some(damage.into());
        }
        if layers.real {
            self.grid.real = Some(real.into_flattened().into());
        }
        self.census = Some(census);
        Ok(())
    }

    /// Applies an edit that has been checked and prepared for. Returns whether it changed anything.
    pub fn set(&mut self, edit: Edit) -> bool {
        let (grid, at) = (&mut self.grid, edit.position);
        let old = Edit::new(at, grid.real_damage(at).unwrap_or(f32::INFINITY));
        if old == edit {
            return false;
        }
        let census = self.census.as_mut().expect("the grid is prepared");
        census.count(old.damage, -1);
        census.count(edit.damage, 1);
        (grid.is_binary, grid.is_real_valued) = (census.is_binary(), census.is_real_valued());
        grid.cost_range = census.range().into();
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

fn take_census<E>(grid: &Grid, mut progress: impl FnMut(usize) -> Result<(), E>) -> Result<Census, E> {
    let mut census = Census::EMPTY;
    if grid.is_binary && !grid.is_real_valued {
        for span in grid.spans() {
            progress(size_of_val(&span))?;
            census.count(0.0, span.safe.count_ones().into());
            census.count(1.0, (span.open ^ span.safe).count_ones().into());
        }
    } else {
        for_each_piece(grid, progress, |costs| costs.iter().for_each(|&cost| census.count(cost, 1)))?;
    }
    Ok(census)
}

/// Calls `each` with the costs of all cells, in order.
fn for_each_piece<E>(
    grid: &Grid,
    mut progress: impl FnMut(usize) -> Result<(), E>,
    mut each: impl FnMut(&[f32]),
) -> Result<(), E> {
    let mut costs = Vec::new();
    for first in (0..grid.rows).flat_map(|row| (0..grid.columns).step_by(PIECE).map(move |at| Position::new(row, at))) {
        costs.clear();
        grid.append_costs(first, PIECE.min(grid.columns - first.column), &mut costs);
        progress(size_of_val(&costs[..]))?;
        each(&costs);
    }
    Ok(())
}

/// This copies `bytes` only if something else refers to them.
fn change(bytes: &mut Bytes, change: impl FnOnce(&mut [u8])) {
    let mut own = BytesMut::from(std::mem::take(bytes));
    change(&mut own);
    *bytes = own.freeze();
}
