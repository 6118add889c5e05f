//! The fractions of the memory budget, in bytes.

#[derive(Clone, Copy, Default)]
pub struct Shares {
    pub total: usize,
    /// For messages, shared grids and indexes together, so that searches always have room.
    pub input: usize,
    /// For shared grids and indexes, which may stay for ever, so that messages always have room.
    pub kept: usize,
    pub indexes: usize,
    /// A connection gets no more messages while it has this much of them.
    pub connection_messages: usize,
    /// Likewise for its searches and unsent results.
    pub connection_work: usize,
    /// What one stream may read ahead.
    pub read_ahead: usize,
    /// What one stream may have answered and unsent.
    pub unsent: usize,
    /// The allowance beside the budget for quick jobs.
    pub quick_jobs: usize,
    /// Stalled clients lose their calls only if together they hold this much.
    pub stalled: usize,
    /// A stalled call that holds no more than this is left alone.
    pub harmless: usize,
    /// Above this use, the allocator is asked to give free pages back.
    pub heavy_use: usize,
}

impl Shares {
    pub fn of(total: usize) -> Self {
        let (half, quarter, eighth, sixteenth) = (total / 2, total / 4, total / 8, total / 16);
        Self {
            total,
            input: half,
            kept: 3 * eighth,
            indexes: eighth,
            connection_messages: quarter,
            connection_work: half,
            read_ahead: eighth,
            unsent: sixteenth,
            quick_jobs: sixteenth,
            stalled: eighth,
            harmless: sixteenth,
            heavy_use: eighth,
        }
    }
}
