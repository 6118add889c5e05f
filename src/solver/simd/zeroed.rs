//! A slice of zeros whose pages cost nothing until they are touched, so that a short trip is cheap on a huge map.
//!
//! A `Vec` gets such pages only for types that need no more alignment than the allocator's own.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;

use crate::grid::{OutOfMemory, memory};

pub struct Zeroed<T> {
    items: NonNull<[T]>,
    /// Owns what `items` points into, and is never read or changed.
    _bytes: Vec<u8>,
}

// SAFETY: it owns its items, as a `Vec` does.
unsafe impl<T: Send> Send for Zeroed<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Zeroed<T> {}

impl<T: Zeroable + Copy> Zeroed<T> {
    pub fn new(length: usize) -> Result<Self, OutOfMemory> {
        let size = length.checked_mul(size_of::<T>()).and_then(|size| size.checked_add(align_of::<T>()));
        let mut bytes = memory::zeroed::<u8>(size.ok_or(OutOfMemory)?)?;
        let first = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(align_of::<T>()));
        let first = NonNull::new(first.cast()).expect("a vector's address is not null");
        Ok(Self { items: NonNull::slice_from_raw_parts(first, length), _bytes: bytes })
    }
}

impl<T> Default for Zeroed<T> {
    fn default() -> Self {
        Self { items: NonNull::slice_from_raw_parts(NonNull::dangling(), 0), _bytes: Vec::new() }
    }
}

impl<T> Deref for Zeroed<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the items are aligned, lie inside `_bytes`, and began as zeros, which are valid for them.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for Zeroed<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else points to them.
        unsafe { self.items.as_mut() }
    }
}
