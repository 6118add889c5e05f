//! What each cell of a shared map is once all updates so far are made, and what damage lies under each wall.

use std::collections::HashMap;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use safewalk::{Edit, Grid, Position};

use crate::array::Array;
use crate::fault::Fault;
use crate::grids::{is_damage, read_row};
use crate::{memory, positions};

pub struct Cells {
    /// As the map was shared.
    first: Grid,
    /// The same without its layer of walls.
    underneath: Grid,
    /// By each cell's number, row after row.
    changed: HashMap<usize, Cell>,
    /// Kept once it has been asked for.
    walls: Option<Vec<bool>>,
}

#[derive(Clone, Copy)]
struct Cell {
    /// The last that it had, if it ever had any.
    damage: Option<f32>,
    is_wall: bool,
}

/// The arguments of `update`.
pub struct Update {
    positions: Vec<Position>,
    damage: Option<Values>,
    walls: Option<Values>,
}

/// One number for all positions or one for each, and 1 for each that is masked.
struct Values(Vec<f64>, Vec<u8>);

impl Update {
    /// For a grid of this `size`.
    pub fn read(
        positions: &Bound<'_, PyAny>,
        [damage, walls]: [Option<&Bound<'_, PyAny>>; 2],
        size: (usize, usize),
    ) -> PyResult<Self> {
        if damage.or(walls).is_none() {
            return Err(PyTypeError::new_err("found neither `damage` nor `walls`, expected at least one"));
        }
        let positions = positions::cells(positions, size)?;
        positions.iter().try_for_each(|&at| positions::check_inside("positions", at, size))?;
        let damage = damage.map(|given| Values::read("damage", given, positions.len())).transpose()?;
        let walls = walls.map(|given| Values::read("walls", given, positions.len())).transpose()?;
        Ok(Self { positions, damage, walls })
    }

    /// What the cell at `index` becomes.
    fn change(&self, index: usize, old: Cell) -> Result<Cell, Fault> {
        let Position { row, column } = self.positions[index];
        let bad = |name: &str, found: &dyn std::fmt::Debug, expected: &str| {
            Err(Fault::Value(format!("{name}: found {found:?} for row {row}, column {column}, {expected}")))
        };
        let damage = self.damage.as_ref().map(|values| values.get(index).unwrap_or(f64::INFINITY));
        let wall = self.walls.as_ref().map(|values| values.get(index).unwrap_or(1.0));
        let kept =
            damage.filter(|&damage| is_damage(damage) && damage.is_finite()).map(|damage| damage as f32).or(old.damage);
        match (damage, wall) {
            (_, Some(1.0)) | (Some(f64::INFINITY), None | Some(0.0)) => Ok(Cell { damage: kept, is_wall: true }),
            (_, Some(wall)) if wall != 0.0 => bad("walls", &wall, "expected 0 or 1"),
            (Some(damage), _) if !is_damage(damage) => {
                bad("damage", &damage, "expected a number from 0 to 3.4e38, or inf for a wall")
            }
            (Some(damage), None) if old.is_wall => bad(
                "damage",
                &damage,
                "which is a wall (leave walls out with `& ~shared.walls`, or add walls=False to open it, or walls=True to keep it)",
            ),
            _ if kept.is_none() => {
                bad("walls", &format_args!("False"), "which never had a damage (give one as `damage`)")
            }
            _ => Ok(Cell { damage: kept, is_wall: false }),
        }
    }
}

impl Values {
    fn read(name: &str, given: &Bound<'_, PyAny>, count: usize) -> PyResult<Self> {
        let (array, mut row) = (Array::of(given, name)?, Default::default());
        if array.dimensions > 1 || (array.dimensions == 1 && array.shape[2] != count) {
            let shape = array.shown_shape();
            let message =
                format!("{name}: found the shape {shape}, expected one value, or one for each of {count} positions");
            return Err(PyValueError::new_err(message));
        }
        read_row(&array, [0, 0], &mut row)?;
        Ok(Self(row.0, row.1))
    }

    /// `None` if it is masked.
    fn get(&self, index: usize) -> Option<f64> {
        let index = index.min(self.0.len() - 1);
        (self.1[index] == 0).then_some(self.0[index])
    }
}

impl Cells {
    pub fn new(first: Grid, underneath: Grid) -> Self {
        Self { first, underneath, changed: HashMap::new(), walls: None }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.first.rows(), self.first.columns())
    }

    /// Makes an update, and gives the edits that do the same to the map. If it fails, nothing has changed.
    pub fn update(&mut self, update: &Update) -> Result<Vec<Edit>, Fault> {
        let (count, columns) = (update.positions.len(), self.first.columns());
        let (mut cells, mut edits) = (memory::with_capacity(count)?, memory::with_capacity(count)?);
        for (index, &at) in update.positions.iter().enumerate() {
            let old = self.changed.get(&(at.row * columns + at.column)).copied();
            let cell = update.change(index, old.unwrap_or_else(|| self.at_first(at)))?;
            edits.push(Edit::new(at, cell.damage.filter(|_| !cell.is_wall).unwrap_or(f32::INFINITY)));
            cells.push((at.row * columns + at.column, cell));
        }
        self.changed.try_reserve(count)?;
        for (number, cell) in cells {
            self.changed.insert(number, cell);
            self.walls.iter_mut().for_each(|walls| walls[number] = cell.is_wall);
        }
        Ok(edits)
    }

    /// Row after row.
    pub fn walls(&mut self) -> Result<Vec<bool>, Fault> {
        let walls = self.walls.take().map_or_else(|| self.each(|cell| cell.is_wall), Ok)?;
        let walls = self.walls.insert(walls);
        let mut copy = memory::with_capacity(walls.len())?;
        copy.extend_from_slice(walls);
        Ok(copy)
    }

    /// Row after row, also under the walls. Infinity stands for none.
    pub fn damages(&self) -> Result<Vec<f32>, Fault> {
        self.each(|cell| cell.damage.unwrap_or(f32::INFINITY))
    }

    pub fn grid(&self) -> Result<Grid, Fault> {
        let ((rows, columns), walls) = (self.size(), self.each(|cell| u8::from(cell.is_wall))?);
        Ok(Grid::from_real_damage(rows, columns, &self.damages()?, Some(&walls))?)
    }

    fn each<T>(&self, value: impl Fn(Cell) -> T) -> Result<Vec<T>, Fault> {
        let (rows, columns) = self.size();
        let mut values = memory::with_capacity(rows * columns)?;
        (0..rows)
            .for_each(|row| values.extend((0..columns).map(|column| value(self.at_first(Position::new(row, column))))));
        self.changed.iter().for_each(|(&number, &cell)| values[number] = value(cell));
        Ok(values)
    }

    #[inline]
    fn at_first(&self, at: Position) -> Cell {
        Cell { damage: self.underneath.real_damage(at), is_wall: self.first.damage(at).is_none() }
    }
}
