//! Makes grids of an array of damage and its walls.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use safewalk::Grid;

use crate::array::Array;
use crate::fault::Fault;

/// The cells between two questions whether to go on.
const STRETCH: usize = 1 << 18;

/// One grid, or a stack of them.
pub struct Grids {
    damage: Array,
    walls: Option<Array>,
}

impl Grids {
    /// `dimensions` are those that `damage` may have.
    pub fn of(damage: &Bound<'_, PyAny>, walls: Option<&Bound<'_, PyAny>>, dimensions: &[usize]) -> PyResult<Self> {
        let name = if dimensions == [3] { "stack" } else { "grid" };
        let damage = Array::of(damage, name)?;
        if !dimensions.contains(&damage.dimensions) || damage.shape[1..].contains(&0) {
            let (found, expected) =
                (damage.shown_shape(), dimensions.iter().map(usize::to_string).collect::<Vec<_>>().join(" or "));
            let message =
                format!("{name}: found the shape {found}, expected {expected} dimensions and at least one cell");
            return Err(PyValueError::new_err(message));
        }
        let grids = Self { walls: walls.map(|walls| Array::of(walls, "walls")).transpose()?, damage };
        grids.walls.iter().try_for_each(|walls| check_fits(walls, "walls", grids.count(), grids.size()))?;
        Ok(grids)
    }

    /// Only a stack has one.
    pub fn count(&self) -> Option<usize> {
        (self.damage.dimensions == 3).then_some(self.damage.shape[0])
    }

    pub fn size(&self) -> (usize, usize) {
        (self.damage.shape[1], self.damage.shape[2])
    }

    pub fn get(&self, index: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Grid, Fault> {
        let (rows, columns) = self.size();
        if rows * columns > STRETCH {
            // The library's copies would abort if they failed.
            Vec::<u8>::new().try_reserve_exact(4 * (rows * columns).min(Grid::MAX_CELLS)).map_err(|_| Fault::Memory)?;
        }
        let too_large =
            || Fault::invalid(format!("grid: found {rows} x {columns} cells, over the limit of {}", Grid::MAX_CELLS));
        (rows * columns <= Grid::MAX_CELLS).then_some(()).ok_or_else(too_large)?;
        // Most arrays need no conversion.
        if let (Some(cells), Some(walls)) =
            (self.damage.bytes(index), self.walls.as_ref().map_or(Some(None), |walls| walls.bytes(index).map(Some)))
        {
            let make = if self.damage.is_bool() { Grid::from_cells } else { Grid::from_damage };
            if let Ok(grid) = make(rows, columns, cells, walls) {
                return Ok(grid);
            }
        }
        let (mut cells, mut walls, mut reals) = (vec![0; rows * columns], vec![0; rows * columns], Vec::new());
        let mut numbers = Vec::new();
        for (row, walls) in walls.chunks_mut(columns).enumerate() {
            if (row + 1) * columns % STRETCH < columns && !go_on() {
                return Err(Fault::timed_out());
            }
            self.walls.iter().try_for_each(|array| self.read_walls(array, index, row, walls))?;
            if reals.is_empty()
                && self.damage.mask.is_none()
                && self.damage.read_bytes(index, row, &mut cells[row * columns..][..columns])
            {
                continue;
            }
            if reals.is_empty() {
                // The library keeps a copy, and then the rounded costs.
                Vec::<u8>::new().try_reserve_exact(10 * rows * columns).map_err(|_| Fault::Memory)?;
                reals.reserve_exact(rows * columns);
                reals.extend(std::mem::take(&mut cells)[..row * columns].iter().copied().map(f32::from));
                numbers.resize(columns, 0.0);
            }
            self.read_reals([index, row], &mut numbers, walls)?;
            reals.extend(numbers.iter().map(|&number| number as f32));
        }
        let walls = walls.contains(&1).then_some(&walls[..]);
        let grid = if reals.is_empty() {
            Grid::from_damage(rows, columns, &cells, walls)
        } else {
            Grid::from_real_damage(rows, columns, &reals, walls)
        };
        grid.map_err(|error| Fault::invalid(error.to_string()))
    }

    fn read_walls(&self, array: &Array, index: usize, row: usize, walls: &mut [u8]) -> Result<(), Fault> {
        if array.read_bytes(index, row, walls)
            && array.mask.is_none()
            && walls.iter().fold(0, |all, wall| all | wall) <= 1
        {
            return Ok(());
        }
        for (column, (number, is_masked)) in numbers(array, index, row).enumerate() {
            walls[column] = u8::from(is_masked || number != 0.0);
            if !is_masked && ![0.0, 1.0].contains(&number) {
                return Err(self.bad_value("walls", number, [index, row, column], "0 or 1"));
            }
        }
        Ok(())
    }

    /// A cell that is masked or infinite is a wall. What lies under a wall does not matter.
    fn read_reals(&self, [index, row]: [usize; 2], reals: &mut [f64], walls: &mut [u8]) -> Result<(), Fault> {
        self.damage.read_numbers(index, row, reals);
        // The fold has no early exit, so it is vectorised.
        if self.damage.mask.is_none() && reals.iter().fold(true, |all, &number| all & is_damage(number)) {
            return Ok(());
        }
        for (column, (number, is_masked)) in numbers(&self.damage, index, row).enumerate() {
            walls[column] |= u8::from(is_masked);
            if walls[column] != 0 {
                reals[column] = 0.0;
            } else if !is_damage(number) {
                let expected = "a number from 0 to 3.4e38 (mark what cannot be entered in `walls`, or as inf)";
                return Err(self.bad_value("grid", number, [index, row, column], expected));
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

/// One layer may serve a whole stack of `count`.
pub fn check_fits(layer: &Array, name: &str, count: Option<usize>, (rows, columns): (usize, usize)) -> PyResult<()> {
    let has_count = layer.dimensions == 2 || (layer.dimensions == 3 && Some(layer.shape[0]) == count);
    if has_count && layer.shape[1..] == [rows, columns] {
        return Ok(());
    }
    let (found, count) = (layer.shown_shape(), count.map(|count| format!("{count}, ")).unwrap_or_default());
    Err(PyValueError::new_err(format!("{name}: found the shape {found}, expected ({count}{rows}, {columns})")))
}

/// Each number of a row, and whether it is masked.
pub fn numbers(array: &Array, index: usize, row: usize) -> impl Iterator<Item = (f64, bool)> + use<> {
    let (mut numbers, mut masked) = (vec![0.0; array.shape[2]], vec![0; array.shape[2]]);
    array.read_numbers(index, row, &mut numbers);
    array.mask.as_ref().map(|mask| mask.read_bytes(index, row, &mut masked));
    numbers.into_iter().zip(masked.into_iter().map(|masked| masked != 0))
}
