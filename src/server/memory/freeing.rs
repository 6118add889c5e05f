//! Frees large things without holding up the connections. A gibibyte takes over 100 ms.

use std::alloc::{GlobalAlloc, Layout, System};

use tokio::runtime::{Handle, RuntimeFlavor};

const LARGE: usize = 32 << 20;
/// A multiple of every page size.
#[cfg(target_os = "linux")]
const PIECE: usize = 4 << 20;

/// The system's allocator, but a large block's pages go back a piece at a time. While Linux unmaps pages, no other
/// thread can map any.
pub struct Allocator;

// SAFETY: every block comes from `System` and goes back to it.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller promises what `System` asks.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller promises what `System` asks.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller promises what `System` asks.
        unsafe { System.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        #[cfg(target_os = "linux")]
        if layout.size() >= LARGE {
            for start in (block.align_offset(PIECE)..=layout.size() - PIECE).step_by(PIECE) {
                // SAFETY: these pages lie wholly in the block, whose content is no longer needed.
                unsafe { libc::madvise(block.add(start).cast(), PIECE, libc::MADV_DONTNEED) };
            }
        }
        // SAFETY: our caller promises what `System` asks.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Drops a `value` of so many `bytes`, while another thread takes over this one's tasks.
pub fn free<T>(value: T, bytes: usize) {
    if bytes >= LARGE && Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread) {
        tokio::task::block_in_place(|| drop(value));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn other_tasks_run_while_something_large_is_freed() {
        let slow = scopeguard::guard((), |()| {
            let (sender, receiver) = mpsc::channel();
            tokio::spawn(async move { sender.send(()) });
            receiver.recv_timeout(Duration::from_mins(1)).unwrap();
        });
        tokio::spawn(async { free(slow, LARGE) }).await.unwrap();
    }
}
