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
            // SAFETY: our caller owns the block, and no longer needs its content.
            unsafe { give_back_pages(block, layout.size()) };
        }
        // SAFETY: our caller promises what `System` asks.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Gives back each aligned piece that lies wholly in a block of at least [`LARGE`] bytes. Those then read as zeros.
///
/// # Safety
///
/// The caller must own the `size` bytes at `block`.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
unsafe fn give_back_pages(block: *mut u8, size: usize) {
    for start in (block.align_offset(PIECE)..=size - PIECE).step_by(PIECE) {
        // SAFETY: these pages lie wholly in the block.
        unsafe { libc::madvise(block.add(start).cast(), PIECE, libc::MADV_DONTNEED) };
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

    /// Checks the pages beside the block too, which a piece that overshoots would blank.
    #[test]
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    fn only_whole_pieces_inside_a_block_are_given_back() {
        let mut memory = vec![1_u8; LARGE + 4 * PIECE];
        let aligned = memory.as_ptr().align_offset(PIECE);
        for (offset, size, pieces) in [(0, LARGE, 0..8), (1, LARGE, 1..8), (16, LARGE + 2 * PIECE - 16, 1..10)] {
            memory.fill(1);
            // SAFETY: the block lies in `memory`, and zeros are valid bytes.
            unsafe { give_back_pages(memory.as_mut_ptr().add(aligned + offset), size) };
            let mut expected = vec![1; memory.len()];
            expected[aligned + pieces.start * PIECE..aligned + pieces.end * PIECE].fill(0);
            assert!(memory == expected, "a block of {size} bytes at {offset}");
        }
    }

    #[test]
    #[allow(unsafe_code)]
    fn a_block_keeps_its_content_as_it_grows_large_and_can_then_be_freed() {
        let (small, large) = (Layout::array::<u8>(100).unwrap(), Layout::array::<u8>(LARGE + 1).unwrap());
        // SAFETY: each block is checked for null, used within its size, and freed once with its layout.
        unsafe {
            let block = Allocator.alloc_zeroed(small);
            assert!(!block.is_null());
            block.write(7);
            let block = Allocator.realloc(block, small, large.size());
            assert!(!block.is_null());
            assert_eq!((block.read(), block.add(99).read()), (7, 0));
            Allocator.dealloc(block, large);
        }
    }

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
