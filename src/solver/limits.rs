//! How a caller limits a search's memory and stops it early.

/// The [`Limits`] ended the work, and know why.
#[derive(Debug)]
pub struct Stopped;

/// Stands for memory that was granted, until it is dropped.
pub type Receipt = Box<dyn Send + Sync>;

/// Lets the caller of [`Solver::solve_within`](crate::Solver::solve_within) stop a search, or bound its memory. The
/// defaults allow everything.
///
/// ```
/// use safewalk::{Limits, Map, Query, Solver, Stopped};
///
/// struct AtMost(usize);
///
/// impl Limits for AtMost {
///     fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
///         if bytes <= self.0 { Ok(()) } else { Err(Stopped) }
///     }
/// }
///
/// let grid = safewalk::Grid::from_fn(1000, 1000, |_| 7)?;
/// assert!(Solver::new().solve_within(Map::Plain(&grid), Query::new(), None, &mut AtMost(100_000)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[allow(clippy::missing_errors_doc, reason = "each fails to stop the search")]
pub trait Limits {
    /// Called at least every millisecond or so of work.
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before the solver's buffers change to a total of `bytes`.
    fn hold_buffers(&mut self, _bytes: usize) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before a path or a field of `bytes` is written out.
    fn hold_result(&mut self, _bytes: usize) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before a part of a shared grid's index is built. Without a receipt, the solver does without that part.
    fn hold_index(&mut self, _bytes: usize) -> Option<Receipt> {
        Some(Box::new(()))
    }
}

struct Unlimited;

impl Limits for Unlimited {}

/// Runs `work` to its end, with all the memory that it asks for.
pub fn unlimited<T>(work: impl FnOnce(&mut dyn Limits) -> Result<T, Stopped>) -> T {
    work(&mut Unlimited).expect("only limits stop work")
}

/// Replaces `buffer` by `length` items that are all `blank`.
pub fn reallocate<T: Clone>(
    buffer: &mut Vec<T>,
    length: usize,
    blank: T,
    limits: &mut dyn Limits,
) -> Result<(), Stopped> {
    *buffer = Vec::new();
    buffer.reserve_exact(length);
    fill_up(buffer, length, blank, limits)
}

/// Adds `blank` items until `buffer` has `length`, in pieces, since faulting in fresh pages is slow.
pub fn fill_up<T: Clone>(buffer: &mut Vec<T>, length: usize, blank: T, limits: &mut dyn Limits) -> Result<(), Stopped> {
    while buffer.len() < length {
        limits.checkpoint()?;
        buffer.resize(length.min(buffer.len() + (1 << 20) / size_of::<T>()), blank.clone());
    }
    Ok(())
}
