//! A numpy array of any layout and numeric type, which any thread can read without the interpreter.
#![allow(unsafe_code)]

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub struct Array {
    /// Keeps the data alive.
    _owner: Py<PyUntypedArray>,
    data: *const u8,
    pub dimensions: usize,
    /// Grids, rows and columns. Fewer dimensions count from the end, and the missing ones repeat.
    pub shape: [usize; 3],
    strides: [isize; 3],
    /// numpy's letter for the type, and its bytes.
    kind: (u8, usize),
    pub mask: Option<Box<Array>>,
}

// SAFETY: the data is only read. A caller who changes an array during a call gets a mixture, as with numpy itself.
unsafe impl Send for Array {}
// SAFETY: likewise.
unsafe impl Sync for Array {}

/// Runs `$work` with `$read` as the function from an item's bytes to its value.
macro_rules! by_type {
    ($kind:expr, $read:ident => $work:expr) => {
        by_type!(@ $kind, $read => $work,
            (b'b', 1) |[byte]: [u8; 1]| u8::from(byte != 0), (b'f', 2) |bytes| half::f16::from_ne_bytes(bytes).to_f32(),
            (b'u', 1) u8::from_ne_bytes, (b'u', 2) u16::from_ne_bytes, (b'u', 4) u32::from_ne_bytes,
            (b'u', 8) u64::from_ne_bytes, (b'i', 1) i8::from_ne_bytes, (b'i', 2) i16::from_ne_bytes,
            (b'i', 4) i32::from_ne_bytes, (b'i', 8) i64::from_ne_bytes, (b'f', 4) f32::from_ne_bytes,
            (b'f', 8) f64::from_ne_bytes)
    };
    (@ $kind:expr, $read:ident => $work:expr, $(($letter:literal, $size:literal) $reader:expr),*) => {
        match $kind {
            $(($letter, $size) => { let $read = $reader; $work })*
            _ => unreachable!("the type was checked"),
        }
    };
}

impl Array {
    /// Takes anything that numpy makes an array of. `name` is the argument's.
    pub fn of(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        if let Some(array) = value.cast_exact().ok().and_then(Self::of_plain) {
            return Ok(array);
        }
        let parts = value.py().import("safewalk._arrays")?.call_method1("plain", (value, name))?;
        let (array, mask): (Bound<'_, PyUntypedArray>, Option<Bound<'_, PyUntypedArray>>) = parts.extract()?;
        let unexpected =
            || PyValueError::new_err(format!("{name}: found {} dimensions, expected at most 3", array.ndim()));
        let mask = mask.as_ref().and_then(Self::of_plain).map(Box::new);
        Ok(Self { mask, ..Self::of_plain(&array).ok_or_else(unexpected)? })
    }

    fn of_plain(array: &Bound<'_, PyUntypedArray>) -> Option<Self> {
        let (dtype, dimensions) = (array.dtype(), array.ndim());
        let kind = (dtype.kind(), dtype.itemsize());
        let is_known = matches!(kind, (b'b', 1) | (b'u' | b'i', 1 | 2 | 4 | 8) | (b'f', 2 | 4 | 8));
        (is_known && dtype.is_native_byteorder() != Some(false) && dimensions <= 3).then_some(())?;
        let (mut shape, mut strides) = ([1; 3], [0; 3]);
        shape[3 - dimensions..].copy_from_slice(array.shape());
        strides[3 - dimensions..].copy_from_slice(array.strides());
        // SAFETY: this is a live array object, and the interpreter is attached.
        let data = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.cast_const().cast();
        Some(Self { _owner: array.clone().unbind(), data, dimensions, shape, strides, kind, mask: None })
    }

    /// Repeats this along each axis that it lacks, or of which it has just 1, to match `other`, as numpy does.
    pub fn broadcast(&mut self, other: &Self) {
        for axis in (3 - other.dimensions..3).filter(|&axis| other.shape[axis] != 1) {
            if self.shape[axis] == 1 {
                (self.shape[axis], self.strides[axis]) = (other.shape[axis], 0);
            }
        }
        self.dimensions = self.dimensions.max(other.dimensions);
        self.mask.iter_mut().for_each(|mask| mask.broadcast(other));
    }

    /// Refuses a layer that is not of this size. One grid may serve a whole stack of `count`.
    pub fn check_fits(&self, name: &str, count: Option<usize>, (rows, columns): (usize, usize)) -> PyResult<()> {
        let has_count = self.dimensions == 2 || (self.dimensions == 3 && Some(self.shape[0]) == count);
        if has_count && self.shape[1..] == [rows, columns] {
            return Ok(());
        }
        let (found, count) = (self.shown_shape(), count.map(|count| format!("{count}, ")).unwrap_or_default());
        Err(PyValueError::new_err(format!("{name}: found the shape {found}, expected ({count}{rows}, {columns})")))
    }

    /// As Python prints it.
    pub fn shown_shape(&self) -> String {
        let sizes: Vec<_> = self.shape[3 - self.dimensions..].iter().map(usize::to_string).collect();
        format!("({}{})", sizes.join(", "), if self.dimensions == 1 { "," } else { "" })
    }

    pub fn is_bool(&self) -> bool {
        self.kind.0 == b'b'
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind.0, b'u' | b'i')
    }

    /// A grid's own memory, if that is a byte a cell, row after row, with no mask.
    pub fn bytes(&self, grid: usize) -> Option<&[u8]> {
        let [_, rows, columns] = self.shape;
        let is_dense =
            matches!(self.kind, (b'b' | b'u', 1)) && self.strides[1..] == [columns as isize, 1] && rows * columns > 0;
        // SAFETY: by the strides, these are the grid's items.
        (is_dense && self.mask.is_none())
            .then(|| unsafe { std::slice::from_raw_parts(self.row(grid, 0), rows * columns) })
    }

    /// Fills `cells` with a row. Returns false if that holds anything but whole numbers from 0 to 255.
    #[allow(clippy::float_cmp, clippy::cast_lossless, clippy::unnecessary_cast, reason = "one body serves every type")]
    pub fn read_bytes(&self, grid: usize, row: usize, cells: &mut [u8]) -> bool {
        let mut is_exact = true;
        by_type!(self.kind, read => self.for_each_item(grid, row, cells, |cell, item| {
            let value = read(item);
            *cell = value as u8;
            is_exact &= value as f64 == f64::from(*cell);
        }));
        is_exact
    }

    /// Fills `masked` with 1 for each masked item of a row. With no mask, it is left as it is.
    pub fn read_mask(&self, grid: usize, row: usize, masked: &mut [u8]) {
        self.mask.iter().for_each(|mask| _ = mask.read_bytes(grid, row, masked));
    }

    #[allow(clippy::cast_lossless, clippy::unnecessary_cast, reason = "one body serves every type")]
    pub fn read_numbers(&self, grid: usize, row: usize, numbers: &mut [f64]) {
        by_type!(self.kind, read => self.for_each_item(grid, row, numbers, |number, item| *number = read(item) as f64));
    }

    fn for_each_item<T, const SIZE: usize>(
        &self,
        grid: usize,
        row: usize,
        out: &mut [T],
        mut each: impl FnMut(&mut T, [u8; SIZE]),
    ) {
        assert!(out.len() == self.shape[2] && SIZE == self.kind.1);
        let (first, stride) = (self.row(grid, row), self.strides[2]);
        // SAFETY: the column is inside the row, and bytes need no alignment.
        let item =
            |column: usize, stride| unsafe { first.offset(column as isize * stride).cast::<[u8; SIZE]>().read() };
        // With a constant stride, the loop is vectorised.
        if stride == SIZE as isize {
            out.iter_mut().enumerate().for_each(|(column, out)| each(out, item(column, SIZE as isize)));
        } else {
            out.iter_mut().enumerate().for_each(|(column, out)| each(out, item(column, stride)));
        }
    }

    fn row(&self, grid: usize, row: usize) -> *const u8 {
        assert!((grid < self.shape[0] || self.dimensions < 3) && row < self.shape[1]);
        self.data.wrapping_offset(grid as isize * self.strides[0] + row as isize * self.strides[1])
    }
}
