//! How a caller limits a search's memory and stops it early.

/// The supervisor ended the work, and knows why.
#[derive(Debug)]
pub(crate) struct Stopped;

/// Stands for memory that was granted, until it is dropped.
pub(crate) type Receipt = Box<dyn Send + Sync>;

/// The defaults allow everything.
pub(crate) trait Supervisor {
    /// Called at least every millisecond or so of work.
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before the solver's buffers change to a total of `bytes`.
    fn hold_scratch(&mut self, _bytes: usize) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before a path of `steps` is written out.
    fn hold_path(&mut self, _steps: usize) -> Result<(), Stopped> {
        Ok(())
    }

    /// Called before a part of a shared grid's index is built. Without a receipt, the solver does without that part.
    fn lease_index(&mut self, _bytes: usize) -> Option<Receipt> {
        Some(Box::new(()))
    }
}

struct Lenient;

impl Supervisor for Lenient {}

/// Runs `work` to its end, with all the memory that it asks for.
pub(crate) fn unsupervised<T>(work: impl FnOnce(&mut dyn Supervisor) -> Result<T, Stopped>) -> T {
    work(&mut Lenient).expect("only a supervisor stops work")
}

/// Replaces `buffer` by `length` blank items, in pieces, since faulting in fresh pages is slow.
pub(super) fn reallocate<T: Clone + Default>(
    buffer: &mut Vec<T>,
    length: usize,
    supervisor: &mut dyn Supervisor,
) -> Result<(), Stopped> {
    *buffer = Vec::new();
    buffer.reserve_exact(length);
    while buffer.len() < length {
        supervisor.checkpoint()?;
        buffer.resize(length.min(buffer.len() + (1 << 20) / size_of::<T>()), T::default());
    }
    Ok(())
}
