//! Makes grids of an array of damage and its walls.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use safewalk::Grid;

use crate::array::Array;
use crate::fault::Fault;
use crate::memory;
use crate::spread::GoOn;

/// The cells read between two calls of `go_on`.
const BETWEEN_CHECKS: usize = 1 << 18;

/// One grid, or a stack of them.
pub struct Grids {
    damage: Array,
    walls: Option<Array>,
}

/// A row's numbers, and 1 for each that is masked.
type Row = (Vec<f64>, Vec<u8>);

impl Grids {
    /// `dimensions` are those that `damage` may have, once it is broadcast against `walls`.
    pub fn of(damage: &Bound<'_, PyAny>, walls: Option<&Bound<'_, PyAny>>, dimensions: &[usize]) -> PyResult<Self> {
        let name = if dimensions == [3] { "stack" } else { "grid" };
        let (mut damage, walls) = (Array::of(damage, name)?, walls.map(|walls| Array::of(walls, "walls")).transpose()?);
        if let Some(walls) = &walls {
            if dimensions.last() < Some(&walls.dimensions) {
                let message = format!("walls: found the shape {}, expected one grid, not a stack", walls.shown_shape());
                return Err(PyValueError::new_err(message));
            }
            damage.broadcast(walls);
        }
        if !dimensions.contains(&damage.dimensions) || damage.shape[1..].contains(&0) {
            let (found, expected) =
                (damage.shown_shape(), dimensions.iter().map(usize::to_string).collect::<Vec<_>>().join(" or "));
            let message =
                format!("{name}: found the shape {found}, expected {expected} dimensions and at least one cell");
            return Err(PyValueError::new_err(message));
        }
        let grids = Self { damage, walls };
        grids.walls.iter().try_for_each(|walls| walls.check_fits("walls", grids.count(), grids.size()))?;
        Ok(grids)
    }

    /// Only a stack has one.
    pub fn count(&self) -> Option<usize> {
        (self.damage.dimensions == 3).then_some(self.damage.shape[0])
    }

    pub fn size(&self) -> (usize, usize) {
        (self.damage.shape[1], self.damage.shape[2])
    }

    pub fn get(&self, index: usize, go_on: GoOn<'_>) -> Result<Grid, Fault> {
        // Most arrays need no conversion.
        if let (Some(cells), Some(walls)) =
            (self.damage.bytes(index), self.walls.as_ref().map_or(Some(None), |walls| walls.bytes(index).map(Some)))
        {
            let make = if self.damage.is_bool() { Grid::from_cells } else { Grid::from_damage };
            if let Ok(grid) = make(self.size().0, self.size().1, cells, walls) {
                return Ok(grid);
            }
        }
        self.convert(index, true, go_on)
    }

    /// The first grid without its layer of walls. Its own walls are the cells that have no valid damage.
    pub fn without_walls(&self, go_on: GoOn<'_>) -> Result<Grid, Fault> {
        self.convert(0, false, go_on)
    }

    pub fn has_walls(&self) -> bool {
        self.walls.is_some()
    }

    fn convert(&self, index: usize, keeps_walls: bool, go_on: GoOn<'_>) -> Result<Grid, Fault> {
        let (rows, columns) = self.size();
        if rows.saturating_mul(columns) > Grid::MAX_CELLS {
            let limit = Grid::MAX_CELLS;
            return Err(Fault::invalid(format!("grid: found {rows} x {columns} cells, over the limit of {limit}")));
        }
        let (mut cells, mut walls) = (memory::filled(rows * columns, 0)?, memory::filled(rows * columns, 0)?);
        let (mut reals, mut numbers) = (Vec::new(), Row::default());
        for (row, walls) in walls.chunks_mut(columns).enumerate() {
            if (row + 1) * columns % BETWEEN_CHECKS < columns && !go_on() {
                return Err(Fault::timed_out());
            }
            if let Some(array) = self.walls.as_ref().filter(|_| keeps_walls) {
                self.read_walls(array, [index, row], walls, &mut numbers)?;
            }
            if reals.is_empty()
                && self.damage.mask.is_none()
                && self.damage.read_bytes(index, row, &mut cells[row * columns..][..columns])
            {
                continue;
            }
            if reals.is_empty() {
                reals = memory::with_capacity(rows * columns)?;
                reals.extend(std::mem::take(&mut cells)[..row * columns].iter().copied().map(f32::from));
            }
            self.read_reals([index, row], &mut numbers, walls, keeps_walls)?;
            reals.extend(numbers.0.iter().map(|&number| number as f32));
        }
        let walls = walls.contains(&1).then_some(&walls[..]);
        Ok(if reals.is_empty() {
            Grid::from_damage(rows, columns, &cells, walls)?
        } else {
            Grid::from_real_damage(rows, columns, &reals, walls)?
        })
    }

    fn read_walls(
        &self,
        array: &Array,
        [index, row]: [usize; 2],
        walls: &mut [u8],
        numbers: &mut Row,
    ) -> Result<(), Fault> {
        if array.read_bytes(index, row, walls)
            && array.mask.is_none()
            && walls.iter().fold(0, |all, wall| all | wall) <= 1
        {
            return Ok(());
        }
        read_row(array, [index, row], numbers)?;
        for (column, (&number, &masked)) in numbers.0.iter().zip(&numbers.1).enumerate() {
            walls[column] = masked | u8::from(number != 0.0);
            if masked == 0 && ![0.0, 1.0].contains(&number) {
                return Err(self.bad_value("walls", number, [index, row, column], "0 or 1"));
            }
        }
        Ok(())
    }

    /// A cell that is masked or infinite is a wall. A number that is no damage must lie under a wall, or if this `is_strict`
    /// is false becomes one.
    fn read_reals(
        &self,
        [index, row]: [usize; 2],
        numbers: &mut Row,
        walls: &mut [u8],
        is_strict: bool,
    ) -> Result<(), Fault> {
        read_row(&self.damage, [index, row], numbers)?;
        // The fold has no early exit, so it is vectorised.
        if self.damage.mask.is_none() && numbers.0.iter().fold(true, |all, &number| all & is_damage(number)) {
            return Ok(());
        }
        for (column, (number, &masked)) in numbers.0.iter_mut().zip(&numbers.1).enumerate() {
            walls[column] |= masked | u8::from(!is_strict && !is_damage(*number));
            if walls[column] != 0 {
                *number = 0.0;
            } else if !is_damage(*number) {
                let expected = "a number from 0 to 3.4e38 (mark what cannot be entered in `walls`, or as inf)";
                return Err(self.bad_value("grid", *number, [index, row, column], expected));
            }
        }
        Ok(())
    }

    fn bad_value(&self, name: &str, number: f64, [index, row, column]: [usize; 3], expected: &str) -> Fault {
        let grid = self.count().map(|_| format!("grid {index}, ")).unwrap_or_default();
        let number = format!("{number:?}").to_lowercase();
        Fault::Value(format!(
            "{name}: found {} at {grid}row {row}, column {column}, expected {expected}",
            number.trim_end_matches(".0")
        ))
    }
}

/// Infinity is one, for a wall, but a number that only overflows a float32 is not.
#[allow(clippy::needless_bitwise_bool, reason = "without a branch, a row of them is vectorised")]
pub fn is_damage(number: f64) -> bool {
    (number >= 0.0) & ((number as f32).is_finite() | (number == f64::INFINITY))
}

pub fn read_row(array: &Array, [index, row]: [usize; 2], (numbers, masked): &mut Row) -> Result<(), Fault> {
    if numbers.is_empty() {
        (*numbers, *masked) = (memory::filled(array.shape[2], 0.0)?, memory::filled(array.shape[2], 0)?);
    }
    array.read_numbers(index, row, numbers);
    masked.fill(0);
    array.read_mask(index, row, masked);
    Ok(())
}
