//! A stream's shared grid, with the edits that wait for the earlier requests and the requests that wait for those.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::RwLock;

use super::call::Call;
use super::error::Error;
use super::job::{self, LeasedGrid};
use super::memory::free;
use super::requests::{Requests, edits};
use crate::pool::Lane;

pub struct Shared {
    /// The grid's lock. An edit finds it taken only while a cancelled job is still stopping.
    pub grid: Arc<RwLock<LeasedGrid>>,
    size: (usize, usize),
    ticks: VecDeque<Tick>,
    /// The job that applies the first tick's edits.
    editing: Option<BoxFuture<'static, Result<(), Error>>>,
}

/// Messages with edits, and the requests that come after them and before the next edits.
struct Tick {
    edits: Vec<Bytes>,
    requests: Requests,
}

impl Shared {
    pub fn new(grid: LeasedGrid) -> Self {
        Self { size: grid.size(), grid: Arc::new(RwLock::new(grid)), ticks: VecDeque::new(), editing: None }
    }

    /// Checks the edits of `message`, and queues them.
    pub fn add_edits(&mut self, message: Bytes) -> Result<(), Error> {
        edits(&message, self.size).try_for_each(|edit| edit.map(drop))?;
        match self.ticks.back_mut() {
            // Once a tick's job has started, the job owns its edits, and no more can be added.
            Some(last) if last.requests.is_empty() && !last.edits.is_empty() => last.edits.push(message),
            _ => self.ticks.push_back(Tick { edits: vec![message], requests: Requests::default() }),
        }
        Ok(())
    }

    /// The requests that wait for the last edits, unless all edits are applied.
    pub fn waiting_requests(&mut self) -> Option<&mut Requests> {
        self.ticks.back_mut().map(|tick| &mut tick.requests)
    }

    pub fn has_edits(&self) -> bool {
        !self.ticks.is_empty()
    }

    /// Applies the next edits, and gives the requests that waited for them. All earlier requests must be answered.
    pub fn poll_edits(
        &mut self,
        call: &Arc<Call>,
        quick: Lane,
        context: &mut Context<'_>,
    ) -> Poll<Result<Requests, Error>> {
        let Some(tick) = self.ticks.front_mut() else { return Poll::Pending };
        let editing = self.editing.get_or_insert_with(|| {
            let (call, grid) = (Arc::clone(call), Arc::clone(&self.grid));
            let messages: Arc<[Bytes]> = std::mem::take(&mut tick.edits).into();
            let lane = job::lane_for(messages.iter().map(Bytes::len).sum(), quick);
            async move { job::run(&call, lane, move |worker| job::edit(worker, &mut grid.write(), &messages)).await }
                .boxed()
        });
        let edited = ready!(editing.poll_unpin(context)).map(|()| std::mem::take(&mut tick.requests));
        self.ticks.pop_front();
        self.editing = None;
        Poll::Ready(edited)
    }

    /// Drops the edits, and the requests that wait for them.
    pub fn cancel_edits(&mut self) {
        self.ticks.clear();
        self.editing = None;
    }

    /// Drops the grid without holding up other calls. If a job still uses it, that job's worker drops it.
    pub fn free(self) {
        let bytes = self.grid.try_read().map_or(0, |grid| grid.bytes());
        free(self, bytes);
    }
}
