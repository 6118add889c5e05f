//! The grid itself, and what stands in it.

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;

use super::error::{Fault, GridError};
use super::memory::{self, OutOfMemory};
use super::packing::Packing;
use super::plane::{Plane, first_columns};
use super::position::{Position, Step};

/// What stands at one place of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// Free to stand on.
    Safe,
    /// Costs health: 1, unless the grid gives it more [damage](Grid::damage).
    Unsafe,
    /// Cannot be stood on.
    Wall,
}

/// The damage of standing on a cell, or `None` for a wall.
impl From<Cell> for Option<u8> {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Safe => Some(0),
            Cell::Unsafe => Some(1),
            Cell::Wall => None,
        }
    }
}

/// A rectangle of cells, each a wall or with a damage of 0 or more. Clones share their storage.
///
/// [`str::parse`] reads a grid of 0s and 1s: a JSON array of rows, or one character a cell (`0`, `1`, or `#` for a
/// wall) with `/`, LF or CRLF between rows. It is displayed as characters too, or as numbers if any is no digit.
#[derive(Clone, Debug)]
pub struct Grid {
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// The cells whose damage is above 0.
    pub(super) hazards: Plane,
    pub(super) walls: Option<Plane>,
    /// A byte a cell, rounded up. Present if some cell that is no wall costs more than 1, or once did.
    pub(super) damage: Option<Bytes>,
    pub(super) is_binary: bool,
    /// A little-endian `f32` a cell. Present if the grid is real-valued, or once was.
    pub(super) real: Option<Bytes>,
    pub(super) is_real_valued: bool,
    /// It is found when a search first asks for it.
    pub(super) cost_range: OnceLock<CostRange>,
}

/// What the open cells of a grid cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CostRange {
    /// None costs less. After edits, all may cost more.
    pub cheapest: f32,
    /// Whether all cost exactly that, and that is above 0.
    pub is_even: bool,
}

impl Grid {
    /// The most cells that a grid can have.
    pub const MAX_CELLS: usize = 2_147_483_645;

    pub(super) fn new(
        rows: usize,
        columns: usize,
        hazards: Plane,
        walls: Option<Plane>,
        damage: Option<Bytes>,
    ) -> Self {
        let is_open = |row, column| walls.as_ref().is_none_or(|walls| !walls.is_set(Position::new(row, column)));
        let damage = damage.filter(|damage| {
            damage.chunks(columns).enumerate().any(|(row, cells)| {
                // The fold has no early exit, so it is vectorised.
                cells.iter().fold(0, |all, cell| all | cell) > 1
                    && cells.iter().enumerate().any(|(column, &cell)| cell > 1 && is_open(row, column))
            })
        });
        Self { is_binary: damage.is_none(), damage, ..Self::of_planes(rows, columns, hazards, walls) }
    }

    #[inline(always)]
    fn of_planes(rows: usize, columns: usize, hazards: Plane, walls: Option<Plane>) -> Self {
        let (damage, real, cost_range) = Default::default();
        Self { rows, columns, hazards, walls, damage, is_binary: true, real, is_real_valued: false, cost_range }
    }

    /// Reads one byte a cell, row after row. In `cells` 1 is unsafe, and in `walls` 1 is a wall.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, or a byte is neither 0 nor 1.
    pub fn from_cells(rows: usize, columns: usize, cells: &[u8], walls: Option<&[u8]>) -> Result<Self, GridError> {
        check_size(rows, columns, Self::MAX_CELLS)?;
        let pack = |field, bytes| Plane::from_cells(field, rows, columns, bytes);
        let hazards = pack("cells", cells)?;
        let walls = walls.map(|walls| pack("walls", walls)).transpose()?;
        Ok(Self::of_planes(rows, columns, hazards, walls))
    }

    /// Reads one bit a cell: the first column in the high bit, and each row padded to a byte with zeros.
    /// In `bits` 1 is unsafe, and in `walls` 1 is a wall.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, or a padding bit is set.
    pub fn from_bits(rows: usize, columns: usize, bits: &[u8], walls: Option<&[u8]>) -> Result<Self, GridError> {
        Self::over_bits(rows, columns, memory::copy(bits)?, walls.map(memory::copy).transpose()?)
    }

    /// [`Self::from_bits`] without the copy.
    #[inline(always)]
    pub(crate) fn over_bits(rows: usize, columns: usize, bits: Bytes, walls: Option<Bytes>) -> Result<Self, GridError> {
        check_size(rows, columns, Self::MAX_CELLS)?;
        let adopt = |field, bytes| Plane::from_bits(field, rows, columns, bytes);
        let hazards = adopt("bits", bits)?;
        let walls = walls.map(|walls| adopt("walls", walls)).transpose()?;
        Ok(Self::of_planes(rows, columns, hazards, walls))
    }

    /// Reads one byte a cell, row after row: its damage in `damage`, and 1 for a wall in `walls`.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, or a byte of `walls` is neither 0 nor 1.
    pub fn from_damage(rows: usize, columns: usize, damage: &[u8], walls: Option<&[u8]>) -> Result<Self, GridError> {
        Self::over_damage(rows, columns, memory::copy(damage)?, walls)
    }

    /// [`Self::from_damage`] without the copy.
    pub(crate) fn over_damage(
        rows: usize,
        columns: usize,
        damage: Bytes,
        walls: Option<&[u8]>,
    ) -> Result<Self, GridError> {
        check_size(rows, columns, Self::MAX_CELLS)?;
        let hazards = Plane::from_damage(rows, columns, &damage)?;
        let walls = walls.map(|walls| Plane::from_cells("walls", rows, columns, walls)).transpose()?;
        Ok(Self::new(rows, columns, hazards, walls, Some(damage)))
    }

    /// This grid, with a wall wherever `walls` is not safe.
    ///
    /// # Errors
    ///
    /// If the two differ in size.
    pub fn with_walls(&self, walls: &Self) -> Result<Self, GridError> {
        let (rows, columns) = (self.rows, self.columns);
        if (walls.rows, walls.columns) != (rows, columns) {
            return Err(Fault::OtherSize { grid: (rows, columns), walls: (walls.rows, walls.columns) }.into());
        }
        let mut all = memory::collect(walls.hazards.bytes().iter().copied())?;
        for more in walls.walls.iter().chain(&self.walls) {
            all.iter_mut().zip(more.bytes()).for_each(|(wall, more)| *wall |= more);
        }
        let whole = Self::new(rows, columns, self.hazards.clone(), Some(Plane::new(all, columns)), self.damage.clone());
        Ok(whole.with_real(self.real.clone()))
    }

    /// The number of rows.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The rows and the columns.
    #[inline]
    pub(crate) fn size(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// The cell at `position`, or `None` outside the grid.
    #[must_use]
    #[inline]
    pub fn get(&self, position: Position) -> Option<Cell> {
        if position.row >= self.rows || position.column >= self.columns {
            None
        } else if self.walls.as_ref().is_some_and(|walls| walls.is_set(position)) {
            Some(Cell::Wall)
        } else if self.hazards.is_set(position) {
            Some(Cell::Unsafe)
        } else {
            Some(Cell::Safe)
        }
    }

    /// What it costs to stand at `position`, or `None` on a wall and outside the grid. A
    /// [real damage](Self::real_damage) is rounded up, to at most 255.
    #[must_use]
    #[inline]
    pub fn damage(&self, position: Position) -> Option<u8> {
        match (self.get(position)?, &self.damage) {
            (Cell::Unsafe, Some(damage)) => Some(damage[position.row * self.columns + position.column]),
            (cell, _) => cell.into(),
        }
    }

    /// Each cell's damage, row after row, unless the grid is one of 0s and 1s.
    pub(crate) fn damage_bytes(&self) -> Option<&Bytes> {
        self.damage.as_ref().filter(|_| !self.is_binary)
    }

    /// A byte a cell, if there are walls.
    pub(crate) fn wall_bytes(&self) -> Option<Vec<u8>> {
        self.walls.as_ref().map(|walls| walls.unpack(self.columns))
    }

    /// The wire's `bits` and `walls`.
    pub(crate) fn to_bits(&self) -> (Bytes, Option<Bytes>) {
        (self.hazards.bytes().clone(), self.walls.as_ref().map(|walls| walls.bytes().clone()))
    }

    /// Whether no cell costs more than 1.
    pub(crate) fn is_binary(&self) -> bool {
        self.is_binary
    }

    pub(crate) fn has_walls(&self) -> bool {
        self.walls.is_some()
    }

    /// The memory that the cells take.
    pub(crate) fn bytes(&self) -> usize {
        Packing::Bits.length(self.rows, self.columns) * (1 + usize::from(self.has_walls()))
            + self.damage.iter().chain(&self.real).map(Bytes::len).sum::<usize>()
    }

    /// A copy that does not keep alive the buffer from which this grid was read.
    pub(crate) fn detached(&self) -> Result<Self, OutOfMemory> {
        Ok(Self {
            hazards: self.hazards.detached()?,
            walls: self.walls.as_ref().map(Plane::detached).transpose()?,
            damage: self.damage.as_deref().map(memory::copy).transpose()?,
            real: self.real.as_deref().map(memory::copy).transpose()?,
            cost_range: self.cost_range.clone(),
            ..*self
        })
    }

    /// Each cell's [damage](Self::real_damage), row after row.
    pub(crate) fn cells(&self) -> impl Iterator<Item = Option<f32>> {
        let row = move |row| (0..self.columns).map(move |column| self.real_damage(Position::new(row, column)));
        (0..self.rows).flat_map(row)
    }

    /// Columns `64 * word..` of `row`, the first in the high bit. Columns past the edge are closed.
    #[inline(always)]
    pub(crate) fn span(&self, row: usize, word: usize) -> Span {
        let inside = first_columns(self.columns.saturating_sub(64 * word));
        let open = match &self.walls {
            Some(walls) => inside & !walls.word(row, word),
            None => inside,
        };
        Span { open, safe: open & !self.hazard_word(row, word) }
    }

    /// Calls `each` with the number and the [`Self::span`] of each of `rows`.
    #[inline(always)]
    pub(crate) fn for_each_span(&self, rows: Range<usize>, word: usize, mut each: impl FnMut(usize, Span)) {
        let (inside, hazards) = (first_columns(self.columns - 64 * word), self.hazards.words(word));
        match self.walls.as_ref().map(|walls| walls.words(word)) {
            None => {
                for row in rows {
                    each(row, Span { open: inside, safe: inside & !hazards(row) });
                }
            }
            Some(walls) => {
                for row in rows {
                    let open = inside & !walls(row);
                    each(row, Span { open, safe: open & !hazards(row) });
                }
            }
        }
    }

    /// Every [`Self::span`], row after row.
    pub(super) fn spans(&self) -> impl Iterator<Item = Span> {
        (0..self.rows).flat_map(move |row| (0..self.columns.div_ceil(64)).map(move |word| self.span(row, word)))
    }

    /// The nine cells around `at`, in the low bits: row after row, with the first highest.
    #[inline(always)]
    pub(crate) fn block_around(&self, at: Position) -> Span {
        if (1..self.rows - 1).contains(&at.row) && (1..self.columns - 1).contains(&at.column) {
            let open = 0b1_1111_1111 & !if let Some(walls) = &self.walls { walls.block_around(at) } else { 0 };
            return Span { open, safe: open & !self.hazards.block_around(at) };
        }
        self.block_at_edge(at)
    }

    #[cold]
    fn block_at_edge(&self, at: Position) -> Span {
        let cell = |index: usize| self.get(Step::UpLeft.from(Position::new(at.row + index / 3, at.column + index % 3)));
        (0..9).map(cell).fold(Span::default(), |Span { open, safe }, cell| Span {
            open: open << 1 | u64::from(cell.is_some_and(|cell| cell != Cell::Wall)),
            safe: safe << 1 | u64::from(cell == Some(Cell::Safe)),
        })
    }

    /// The unsafe cells of a [`Self::span`], with any bits where it is not open.
    #[inline(always)]
    pub(crate) fn hazard_word(&self, row: usize, word: usize) -> u64 {
        self.hazards.word(row, word)
    }

    /// Whether it is plain without looking that the first `rows` and `columns` can all be stood on.
    #[inline(always)]
    pub(crate) fn is_all_open(&self, rows: usize, columns: usize) -> bool {
        self.walls.is_none() && rows <= self.rows && columns <= self.columns
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns && self.cells().eq(other.cells())
    }
}

impl Eq for Grid {}

/// 64 cells of one row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    /// The cells that can be stood on.
    pub open: u64,
    /// The open cells that cost nothing.
    pub safe: u64,
}

/// Refuses a size before anything is allocated for it.
#[inline]
pub(crate) fn check_size(rows: usize, columns: usize, max_cells: usize) -> Result<(), GridError> {
    for (field, count) in [("row_count", rows), ("column_count", columns)] {
        if count == 0 {
            return Err(Fault::ZeroCount.in_field(field));
        }
    }
    if rows.saturating_mul(columns) > max_cells {
        return Err(Fault::TooLarge { rows, columns, max_cells }.in_field("row_count"));
    }
    Ok(())
}
