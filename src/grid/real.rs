//! Grids whose costs are not all whole numbers from 0 to 255.

use bytes::Bytes;

use super::cells::{Cell, Grid, check_size};
use super::error::{Fault, GridError};
use super::memory;
use super::packing::Packing;
use super::plane::check_length;
use super::position::Position;

/// Whether `damage` is a whole number from 0 to 255, or a wall.
#[inline(always)]
#[allow(clippy::float_cmp, clippy::needless_bitwise_bool, reason = "exactly these, and without a branch")]
pub(super) fn is_whole(damage: f32) -> bool {
    (f32::from(rounded_up(damage)) == damage) | (damage == f32::INFINITY)
}

/// As a whole number, and at most 255. With no cast that saturates, this is vectorised.
#[inline(always)]
pub(super) fn rounded_up(damage: f32) -> u8 {
    // Adding this leaves no room for a fraction, so the low bits are the nearest whole number.
    const SHIFT: f32 = 8_388_608.0;
    let damage = if damage < 255.0 { damage } else { 255.0 };
    ((damage + SHIFT).to_bits() + u32::from(damage + SHIFT - SHIFT < damage)) as u8
}

pub(super) fn read(bytes: [u8; 4]) -> f32 {
    // Minus zero is zero.
    f32::from_le_bytes(bytes).abs()
}

impl Grid {
    /// Reads each cell's damage, row after row: 0 or more, or infinity for a wall. In `walls` 1 is a wall too.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, a damage is negative or NaN, or a byte of `walls` is
    /// neither 0 nor 1.
    pub fn from_real_damage(
        rows: usize,
        columns: usize,
        damage: &[f32],
        walls: Option<&[u8]>,
    ) -> Result<Self, GridError> {
        let bytes = memory::collect(damage.iter().map(|damage| damage.to_le_bytes()))?;
        Self::over_real_damage(rows, columns, bytes.into_flattened().into(), walls)
    }

    /// [`Self::from_real_damage`] on little-endian bytes, without the copy.
    pub(crate) fn over_real_damage(
        rows: usize,
        columns: usize,
        real: Bytes,
        walls: Option<&[u8]>,
    ) -> Result<Self, GridError> {
        check_size(rows, columns, Self::MAX_CELLS)?;
        check_length(Packing::Reals, rows, columns, real.len()).map_err(|fault| fault.in_field("real_damage"))?;
        let cells = || real.as_chunks().0.iter().copied().map(f32::from_le_bytes);
        // The fold has no early exit, so it is vectorised; the search runs only for the message.
        let (are_valid, has_walls) = cells()
            .fold((true, false), |(valid, walls), cell| (valid && (cell >= 0.0), walls || (cell == f32::INFINITY)));
        if !are_valid && let Some((index, found)) = cells().enumerate().find(|&(_, cell)| cell < 0.0 || cell.is_nan()) {
            let at = Position::new(index / columns, index % columns);
            return Err(Fault::NoRealDamage { at, found }.in_field("real_damage"));
        }
        let mut grid = Self::over_damage(rows, columns, memory::collect(cells().map(rounded_up))?.into(), walls)?;
        if has_walls {
            let infinite = memory::collect(cells().map(|cell| u8::from(cell == f32::INFINITY)))?;
            grid = grid.with_walls(&Self::from_cells(rows, columns, &infinite, None)?)?;
        }
        Ok(grid.with_real(Some(real)))
    }

    /// Whether a cell that is no wall has a damage other than a whole number from 0 to 255.
    #[must_use]
    pub fn is_real_valued(&self) -> bool {
        self.is_real_valued
    }

    /// What exactly it costs to stand at `position`, or `None` on a wall and outside the grid.
    #[must_use]
    pub fn real_damage(&self, position: Position) -> Option<f32> {
        match (self.get(position)?, &self.real) {
            (Cell::Unsafe, Some(real)) => Some(read(real.as_chunks().0[position.row * self.columns + position.column])),
            _ => self.damage(position).map(f32::from),
        }
    }

    /// Each cell's damage as the wire has it, if the grid is real-valued.
    pub(crate) fn real_bytes(&self) -> Option<&Bytes> {
        self.real.as_ref().filter(|_| self.is_real_valued)
    }

    /// Adds the damage of `count` cells of one row, from `first` on, with infinity for a wall.
    #[inline(always)]
    pub(crate) fn append_costs(&self, first: Position, count: usize, costs: &mut Vec<f32>) {
        let (start, cell) = (costs.len(), first.row * self.columns + first.column);
        match (&self.real, &self.damage) {
            (Some(real), _) => costs.extend(real.as_chunks().0[cell..][..count].iter().copied().map(read)),
            (_, Some(damage)) => costs.extend(damage[cell..][..count].iter().copied().map(f32::from)),
            _ => {
                costs.resize(start + count, 0.0);
                self.hazards.mark(first, &mut costs[start..], 1.0);
            }
        }
        if let Some(walls) = &self.walls {
            walls.mark(first, &mut costs[start..], f32::INFINITY);
        }
    }

    /// Adds the exact damages, which round up to this grid's, unless they are the same.
    pub(super) fn with_real(mut self, real: Option<Bytes>) -> Self {
        self.real = real;
        let is_real_valued = self.has_real_cell();
        Self { real: self.real.filter(|_| is_real_valued), is_real_valued, ..self }
    }

    /// Whether some open cell makes the grid real-valued.
    fn has_real_cell(&self) -> bool {
        let rows = self.real.iter().flat_map(|real| real.as_chunks().0.chunks(self.columns)).enumerate();
        // The fold has no early exit, so it is vectorised.
        let mut rows = rows.filter(|(_, cells)| !cells.iter().fold(true, |all, &cell| all & is_whole(read(cell))));
        rows.any(|(row, cells)| {
            let is_open = move |column| self.get(Position::new(row, column)) != Some(Cell::Wall);
            (0..cells.len()).any(|column| !is_whole(read(cells[column])) && is_open(column))
        })
    }
}
