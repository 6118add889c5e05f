//! How a caller limits a search's memory and stops it early.

/// The [`Limits`] ended the work, and know why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the search was stopped by its limits")]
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

pub struct Unlimited;

impl Limits for Unlimited {}
