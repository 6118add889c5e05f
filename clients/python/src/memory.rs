//! Allocations that raise `MemoryError`, where the usual ones would abort the interpreter.

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::fault::Fault;

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, Fault> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity)?;
    Ok(items)
}

pub fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>, Fault> {
    let mut items = with_capacity(length)?;
    items.resize(length, value);
    Ok(items)
}

/// An array of this `shape` with the first of `values`.
pub fn array<'py, T: Element>(
    py: Python<'py>,
    shape: &[usize],
    values: impl IntoIterator<Item = T>,
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    let array = py
        .import("numpy")?
        .call_method1("empty", (PyTuple::new(py, shape)?, T::get_dtype(py)))?
        .cast_into::<PyArrayDyn<T>>()?;
    array.readwrite().as_slice_mut()?.iter_mut().zip(values).for_each(|(item, value)| *item = value);
    Ok(array)
}
