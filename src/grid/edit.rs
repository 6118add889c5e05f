//! Changes a grid in place, a cell at a time.

use bytes::{Bytes, BytesMut};

use super::cells::Grid;
use super::error::{Fault, GridError};
use super::packing::Packing;
use super::plane::Plane;
use super::position::Position;

/// A change to one cell of a [`SharedGrid`](crate::SharedGrid).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub(crate) position: Position,
    pub(crate) damage: f32,
}

/// A grid that can be edited. It keeps what an edit has needed, so only the first wall or costly cell touches all cells.
pub(crate) struct LiveGrid {
    grid: Grid,
    /// The open cells that cost more than 1. They are counted at the first edit.
    costly: Option<usize>,
}

impl Edit {
    /// Gives a cell this `damage`: a whole number from 0 to 255, or infinity for a wall.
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
        } else if self.is_wall() || f32::from(damage as u8).eq(&damage) {
            Ok(())
        } else {
            Err(Fault::NoDamage { at }.in_field("edits"))
        }
    }

    pub(crate) fn is_wall(self) -> bool {
        self.damage == f32::INFINITY
    }

    fn is_costly(self) -> bool {
        self.damage > 1.0 && !self.is_wall()
    }
}

impl LiveGrid {
    pub fn new(grid: Grid) -> Self {
        Self { grid, costly: None }
    }

    pub fn detached(&self) -> Self {
        Self { grid: self.grid.detached(), ..*self }
    }

    #[inline(always)]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The memory that `edits` would add.
    pub fn bytes_to_add(&self, edits: impl IntoIterator<Item = Edit>) -> usize {
        let Grid { rows, columns, ref walls, ref damage, .. } = self.grid;
        let (mut needs_walls, mut needs_damage) = (false, false);
        for edit in edits {
            (needs_walls, needs_damage) = (needs_walls | edit.is_wall(), needs_damage | edit.is_costly());
        }
        usize::from(needs_walls && walls.is_none()) * Packing::Bits.length(rows, columns)
            + usize::from(needs_damage && damage.is_none()) * rows * columns
    }

    /// Applies an edit that has been checked. Returns whether it changed anything.
    pub fn set(&mut self, edit: Edit) -> bool {
        let (grid, at) = (&mut self.grid, edit.position);
        let (old, new) = (grid.damage(at), (!edit.is_wall()).then_some(edit.damage as u8));
        if old == new {
            return false;
        }
        let costly = self.costly.get_or_insert_with(|| grid.count_costly());
        *costly = *costly + usize::from(edit.is_costly()) - usize::from(old > Some(1));
        if edit.is_costly() && grid.damage.is_none() {
            grid.damage = Some(grid.hazards.unpack(grid.columns).into());
        }
        if edit.is_wall() && grid.walls.is_none() {
            grid.walls = Some(Plane::new(vec![0; Packing::Bits.length(grid.rows, grid.columns)], grid.columns));
        }
        grid.is_binary = *costly == 0;
        for (plane, is_set) in [(Some(&mut grid.hazards), new > Some(0)), (grid.walls.as_mut(), new.is_none())] {
            if let Some(plane) = plane {
                let (index, bit) = plane.locate(at);
                change(&mut plane.bytes, |bytes| bytes[index] = bytes[index] & !bit | (u8::from(is_set) * bit));
            }
        }
        if let Some(damage) = &mut grid.damage {
            change(damage, |bytes| bytes[at.row * grid.columns + at.column] = new.unwrap_or(0));
        }
        true
    }
}

impl Grid {
    fn count_costly(&self) -> usize {
        let Some(damage) = self.damage_bytes() else { return 0 };
        let all = damage.chunks(255).map(|cells| usize::from(cells.iter().map(|&cell| u8::from(cell > 1)).sum::<u8>()));
        let walls = self.walls.iter().flat_map(Plane::positions);
        all.sum::<usize>() - walls.filter(|at| damage[at.row * self.columns + at.column] > 1).count()
    }
}

/// This copies `bytes` only if something else refers to them.
fn change(bytes: &mut Bytes, change: impl FnOnce(&mut [u8])) {
    let mut own = BytesMut::from(std::mem::take(bytes));
    change(&mut own);
    *bytes = own.freeze();
}
