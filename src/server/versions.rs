//! A stream's shared grid, as it stands after each message that has edits. Those states are its *versions*, from 0.
//!
//! A grid is edited in place once no request needs its version. While later requests have to wait for that, the stream
//! gets more copies of the grid, up to one for each worker. Each catches up with the edits by itself.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::RwLock;

use super::call::Call;
use super::error::Error;
use super::job::{self, LeasedGrid};
use super::memory::free;
use super::requests::edits;
use crate::pool::Lane;

/// An edit waits for the lock only while the grid is being copied, or a job has just been cancelled.
pub type Held = Arc<RwLock<LeasedGrid>>;

type Work<T> = BoxFuture<'static, Result<T, Error>>;

pub struct Versions {
    call: Arc<Call>,
    size: (usize, usize),
    /// Never empty. Of those with one version, the first to get there comes first, and only that has jobs.
    copies: Vec<GridCopy>,
    /// The messages whose edits some copy has yet to get. The last leads to the `latest` version.
    log: VecDeque<Bytes>,
    pub latest: usize,
    /// A new copy, which will have this version or a later one.
    copying: Option<(usize, Work<Option<LeasedGrid>>)>,
    /// A copy is made once the work that requests have waited behind would have paid for it.
    copy_time: Duration,
    waited: Duration,
}

struct GridCopy {
    grid: Held,
    /// The one that it has, or will have once `editing` ends.
    version: usize,
    editing: Option<Work<()>>,
}

impl Versions {
    pub fn new(call: Arc<Call>, grid: LeasedGrid) -> Self {
        // A byte takes about a nanosecond, fresh pages included.
        let (size, copy_time) = (grid.size(), Duration::from_nanos(grid.bytes() as u64));
        let (log, latest, copying, waited) = Default::default();
        Self { call, size, copies: vec![GridCopy::new(grid)], log, latest, copying, copy_time, waited }
    }

    /// Checks the edits of `message`, which lead to a new version.
    pub fn add(&mut self, message: Bytes) -> Result<(), Error> {
        edits(&message, self.size).try_for_each(|edit| edit.map(drop))?;
        self.log.push_back(message);
        self.latest += 1;
        Ok(())
    }

    /// The grid at `version`, if a copy is there now.
    pub fn get(&self, version: usize) -> Option<&Held> {
        self.copies.iter().find(|copy| copy.version == version && copy.editing.is_none()).map(|copy| &copy.grid)
    }

    /// No copy has a later version.
    pub fn newest(&self) -> usize {
        self.copies.iter().map(|copy| copy.version).max().unwrap_or(0)
    }

    /// Says that a job took this long, while later requests were waiting for their version.
    pub fn count_wait(&mut self, time: Duration) {
        self.waited += time;
    }

    /// Moves on the copies that no request needs. `next_needed` gives the first version from some one on that requests have.
    pub fn advance(&mut self, next_needed: impl Fn(usize) -> Option<usize>, lane: Lane) {
        for index in 0..self.copies.len() {
            let GridCopy { version, ref grid, ref editing } = self.copies[index];
            let is_needed = next_needed(version) == Some(version)
                && self.get(version).is_some_and(|first| Arc::ptr_eq(first, grid));
            if editing.is_none() && !is_needed && version < self.latest {
                let target = next_needed(self.newest() + 1).unwrap_or(self.latest);
                self.edit(index, target, lane);
            }
        }
        let oldest =
            self.copies.iter().map(|copy| copy.version).chain(self.copying.as_ref().map(|it| it.0)).min().unwrap_or(0);
        self.log.drain(..self.log.len() - (self.latest - oldest));

        let may_copy = self.copies.len() < self.call.state.config.workers.get() && self.copying.is_none();
        if may_copy
            && self.waited > self.copy_time
            && let Some(grid) = self.get(oldest).cloned()
        {
            let call = Arc::clone(&self.call);
            let copying =
                async move { job::run(&call, Lane::Long, move |worker| Ok(job::copy(worker, &grid.read()))).await };
            (self.copying, self.waited) = (Some((oldest, copying.boxed())), Duration::ZERO);
        }
    }

    /// Ready once a copy has moved on or been made. An error comes with the version that cannot be had.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<(), (usize, Error)>> {
        if let Some((_, copying)) = &mut self.copying
            && let Poll::Ready(copied) = copying.poll_unpin(context)
        {
            self.copies.extend(copied.ok().flatten().map(GridCopy::new));
            self.copying = None;
            return Poll::Ready(Ok(()));
        }
        for (index, copy) in self.copies.iter_mut().enumerate() {
            if let Some(Poll::Ready(edited)) = copy.editing.as_mut().map(|editing| editing.poll_unpin(context)) {
                // One that has failed never arrives.
                copy.editing = edited.is_err().then(|| std::future::pending().boxed());
                let moved = edited.map_err(|error| (copy.version, error));
                self.copies[index..].rotate_left(1);
                return Poll::Ready(moved);
            }
        }
        Poll::Pending
    }

    fn edit(&mut self, index: usize, target: usize, lane: Lane) {
        let (copy, first) = (&mut self.copies[index], self.latest - self.log.len());
        let messages: Arc<[Bytes]> = self.log.range(copy.version - first..target - first).cloned().collect();
        let lane = job::lane_for(messages.iter().map(Bytes::len).sum(), lane);
        let (call, grid) = (Arc::clone(&self.call), Arc::clone(&copy.grid));
        let editing =
            async move { job::run(&call, lane, move |worker| job::edit(worker, &mut grid.write(), &messages)).await };
        (copy.version, copy.editing) = (target, Some(editing.boxed()));
    }
}

impl Drop for Versions {
    fn drop(&mut self) {
        // A copy that is being edited is left to its worker.
        let bytes = self.copies.iter().filter_map(|copy| Some(copy.grid.try_read()?.bytes())).sum();
        free((self.copying.take(), std::mem::take(&mut self.copies)), bytes);
    }
}

impl GridCopy {
    fn new(grid: LeasedGrid) -> Self {
        Self { version: grid.version, grid: Arc::new(RwLock::new(grid)), editing: None }
    }
}
