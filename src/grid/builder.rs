//! Builds a grid cell by cell.

use super::cells::{Grid, check_size};
use super::error::{Fault, GridError};
use super::plane::Plane;
use super::position::Position;
use super::real::{is_whole, rounded_up};

/// Builds a [`Grid`] cell by cell, for input whose size is not known in advance.
///
/// ```
/// let mut builder = safewalk::GridBuilder::new(1000);
/// for row in [[Some(0), Some(7)], [None, Some(1)]] {
///     row.into_iter().try_for_each(|cell| builder.push(cell))?;
///     builder.end_row()?;
/// }
/// assert_eq!(builder.finish()?.to_string(), "07\n#1");
/// # Ok::<(), safewalk::GridError>(())
/// ```
#[derive(Clone, Debug)]
pub struct GridBuilder {
    hazards: Vec<u8>,
    walls: Vec<u8>,
    /// Empty until a cell costs more than 1.
    damage: Vec<u8>,
    /// Each cell whose damage is not a whole number to 255, and all before the last of them.
    real: Vec<[u8; 4]>,
    /// The cells of the byte being filled, the latest lowest: unsafe ones in the low half, walls in the high.
    partial: u16,
    at: Position,
    /// The length of the first row, once it has ended.
    columns: usize,
    cells: usize,
    max_cells: usize,
}

impl GridBuilder {
    /// A builder that refuses more than `max_cells`.
    #[must_use]
    pub fn new(max_cells: usize) -> Self {
        let (hazards, walls, damage, real, at) = Default::default();
        Self {
            hazards,
            walls,
            damage,
            real,
            partial: 0,
            at,
            columns: 0,
            cells: 0,
            max_cells: max_cells.min(Grid::MAX_CELLS),
        }
    }

    /// Where the next cell goes.
    #[must_use]
    pub fn position(&self) -> Position {
        self.at
    }

    /// Adds a cell to the row: a damage, `None` for a wall, or a [`Cell`](crate::Cell).
    ///
    /// # Errors
    ///
    /// If that is one cell too many, or there is no memory for it.
    #[inline]
    pub fn push(&mut self, cell: impl Into<Option<u8>>) -> Result<(), GridError> {
        if self.cells == self.max_cells {
            return Err(Fault::GrewTooLarge { max_cells: self.max_cells }.into());
        }
        let cell = cell.into();
        let damage = cell.unwrap_or(0);
        if damage > 1 || !self.damage.is_empty() {
            self.push_damage(damage)?;
        }
        self.cells += 1;
        self.partial = self.partial << 1 | u16::from(damage > 0) | u16::from(cell.is_none()) << 8;
        self.at.column += 1;
        if self.at.column.is_multiple_of(8) {
            self.flush(0)?;
        }
        Ok(())
    }

    /// Adds a cell whose damage is any number from 0 up, or infinity for a wall.
    ///
    /// # Errors
    ///
    /// As for [`Self::push`], and if `damage` is negative or NaN.
    #[inline]
    pub fn push_real(&mut self, damage: f32) -> Result<(), GridError> {
        if damage < 0.0 || damage.is_nan() {
            return Err(Fault::NoRealDamage { at: self.at, found: damage }.into());
        }
        self.push(damage.is_finite().then(|| rounded_up(damage)))?;
        if !is_whole(damage) {
            self.fill_real()?;
            self.real[self.cells - 1] = damage.to_le_bytes();
        }
        Ok(())
    }

    /// Ends the row.
    ///
    /// # Errors
    ///
    /// If it is not as long as the first.
    pub fn end_row(&mut self) -> Result<(), GridError> {
        let Position { row, column: found } = self.at;
        if row == 0 {
            self.columns = found;
        } else if found != self.columns {
            return Err(Fault::Ragged { row, found, expected: self.columns }.into());
        }
        if !found.is_multiple_of(8) {
            self.flush(8 - found % 8)?;
        }
        self.at = Position::new(row + 1, 0);
        Ok(())
    }

    /// The grid. A row that has begun is ended first.
    ///
    /// # Errors
    ///
    /// If there is no cell, or that row is not as long as the first.
    pub fn finish(mut self) -> Result<Grid, GridError> {
        if self.at.column > 0 {
            self.end_row()?;
        }
        if self.cells == 0 {
            return Err(Fault::Empty.into());
        }
        if !self.real.is_empty() {
            self.fill_real()?;
        }
        let real = (!self.real.is_empty()).then(|| self.real.into_flattened().into_boxed_slice().into());
        let plane = |bytes: Vec<u8>| Plane::new(bytes.into_boxed_slice(), self.columns);
        let walls = self.walls.iter().any(|&byte| byte != 0).then(|| plane(self.walls));
        let damage = (!self.damage.is_empty()).then(|| self.damage.into_boxed_slice().into());
        Ok(Grid::new(self.at.row, self.columns, plane(self.hazards), walls, damage).with_real(real))
    }

    fn push_damage(&mut self, damage: u8) -> Result<(), GridError> {
        self.begin_damage()?;
        push_byte(&mut self.damage, damage)
    }

    /// Unpacks the cells so far, if they are all in the bits.
    fn begin_damage(&mut self) -> Result<(), GridError> {
        if self.damage.is_empty() {
            self.damage.try_reserve(self.cells + 16).map_err(|_| Fault::OutOfMemory)?;
            let columns = self.columns.max(self.at.column).max(1);
            let partial = (self.partial << (8 - self.at.column % 8)) as u8;
            for (index, &byte) in self.hazards.iter().chain([&partial]).enumerate() {
                let cells = (columns - index % columns.div_ceil(8) * 8).min(8);
                self.damage.extend((0..cells).map(|bit| byte << bit >> 7));
            }
            // The extra cells of a row that is too long are missing here, but that row is refused at its end.
            self.damage.resize(self.cells, 0);
        }
        Ok(())
    }

    /// Brings the real numbers up to the latest cell.
    fn fill_real(&mut self) -> Result<(), GridError> {
        self.begin_damage()?;
        let whole = &self.damage[self.real.len()..];
        self.real.try_reserve(whole.len()).map_err(|_| Fault::OutOfMemory)?;
        self.real.extend(whole.iter().map(|&damage| f32::from(damage).to_le_bytes()));
        Ok(())
    }

    #[inline]
    fn flush(&mut self, padding: usize) -> Result<(), GridError> {
        let [walls, hazards] = (self.partial << padding).to_be_bytes();
        self.partial = 0;
        push_byte(&mut self.hazards, hazards)?;
        push_byte(&mut self.walls, walls)
    }
}

#[inline]
fn push_byte(bytes: &mut Vec<u8>, byte: u8) -> Result<(), GridError> {
    bytes.try_reserve(1).map_err(|_| Fault::OutOfMemory)?;
    bytes.push(byte);
    Ok(())
}

impl Grid {
    /// Reads nested vectors, arrays or slices of each cell's damage.
    ///
    /// ```
    /// let grid = safewalk::Grid::from_rows(&vec![vec![0, 1], vec![9, 0]])?;
    /// assert_eq!(grid.to_string(), "01\n90");
    /// # Ok::<(), safewalk::GridError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the grid is empty, too large or ragged, or a value is not from 0 to 255.
    pub fn from_rows<T: Copy + TryInto<u8>>(rows: &[impl AsRef<[T]>]) -> Result<Self, GridError> {
        let mut builder = GridBuilder::new(Self::MAX_CELLS);
        for row in rows {
            for &cell in row.as_ref() {
                builder.push(cell.try_into().map_err(|_| Fault::NoDamage { at: builder.at })?)?;
            }
            builder.end_row()?;
        }
        builder.finish()
    }

    /// Asks `cell` about each position, row after row. It gives a damage, `None` for a wall, or a
    /// [`Cell`](crate::Cell).
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large.
    pub fn from_fn<T: Into<Option<u8>>>(
        rows: usize,
        columns: usize,
        mut cell: impl FnMut(Position) -> T,
    ) -> Result<Self, GridError> {
        check_size(rows, columns, Self::MAX_CELLS)?;
        let mut builder = GridBuilder::new(Self::MAX_CELLS);
        for _ in 0..rows {
            (0..columns).try_for_each(|_| builder.push(cell(builder.at)))?;
            builder.end_row()?;
        }
        builder.finish()
    }
}
