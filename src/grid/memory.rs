//! Allocations that fail with an error, where the standard ones would abort the process.

use std::collections::TryReserveError;

use bytes::Bytes;

#[derive(Debug)]
pub(crate) struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity)?;
    Ok(items)
}

pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut all = with_capacity(items.len())?;
    all.extend(items);
    Ok(all)
}

/// Its pages cost nothing until they are touched.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::try_zeroed_vec(length).map_err(|()| OutOfMemory)
}

pub(super) fn copy(bytes: &[u8]) -> Result<Bytes, OutOfMemory> {
    collect(bytes.iter().copied()).map(Bytes::from)
}
