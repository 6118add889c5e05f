//! Has the allocator give freed memory back to the system. Left alone, glibc keeps each thread's largest use for good.

use std::thread;
use std::time::Duration;

use super::budget::Budget;

const BETWEEN_TRIMS: Duration = Duration::from_millis(250);
/// After this many ticks without work, the server is at rest.
const TRIMS_TO_REST: u32 = 12;

/// Never returns.
pub fn keep_giving_back(budget: &Budget) {
    let mut idle = 0_u32;
    loop {
        thread::sleep(BETWEEN_TRIMS);
        let peak = budget.take_peak();
        idle = if peak > 0 { 0 } else { idle % TRIMS_TO_REST + 1 };
        if idle == TRIMS_TO_REST {
            budget.drop_spares();
        }
        // Skip this after light work: it would free little, and the same pages would be faulted in again.
        if idle == TRIMS_TO_REST || peak > budget.shares.heavy_use {
            trim();
        }
    }
}

/// Must come before any thread starts, as each picks its arena once.
#[allow(unsafe_code, unused_variables)]
pub fn configure(budget: usize) {
    // Large blocks go back as they are freed, though faulting a field's pages in again costs as much as finding it. The
    // rest shares a few arenas, each of which keeps a little at its top.
    let large = (budget / 100).clamp(2 << 20, 16 << 20) as i32;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in
        [(libc::M_MMAP_THRESHOLD, large), (libc::M_ARENA_MAX, 4), (libc::M_TRIM_THRESHOLD, 2 * large)]
    {
        // SAFETY: it takes two numbers, and locks what it changes.
        unsafe { libc::mallopt(setting, value) };
    }
}

#[allow(unsafe_code)]
fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only free memory, under the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
