//! The jobs of a stream that are not answered yet.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Sender;

use prost::Message;
use tonic::Code;

use super::error::Error;
use crate::grid::{Edit, LiveGrid, OutOfMemory};
use crate::proto::{SolveBatchRequest, SolveRequest, SolveResult, ask};

const MESSAGE_BYTES: usize = 64 << 10;
/// The bytes added to each request's size, so that a message holds a bounded number of small requests.
const REQUEST_OVERHEAD: usize = 8;
/// The most bytes that an edit takes on the wire.
const EDIT_BYTES: usize = 21;

/// Either edits, or some requests and who waits for their results.
#[derive(Default)]
pub struct Job {
    edits: Vec<Edit>,
    requests: Vec<SolveRequest>,
    results: Vec<SolveResult>,
    done: Option<Sender<Ended>>,
    is_abandoned: Arc<AtomicBool>,
}

/// The results so far, and the error that stopped the rest, if any.
pub type Ended = (Vec<SolveResult>, Option<Error>);

/// The jobs that are not wholly answered, in order. The first always has requests.
pub struct Pending {
    /// The shared grid, with the edits that come before the first job.
    grid: Option<LiveGrid>,
    /// Edits that come before the first job, but that the grid had no memory for.
    unapplied: Job,
    jobs: VecDeque<Job>,
}

impl Job {
    pub fn new(requests: Vec<SolveRequest>, done: Sender<Ended>, is_abandoned: Arc<AtomicBool>) -> Self {
        Self {
            edits: Vec::new(),
            results: Vec::with_capacity(requests.len()),
            requests,
            done: Some(done),
            is_abandoned,
        }
    }

    pub fn of_edits(edits: Vec<Edit>) -> Self {
        Self { edits, ..Self::default() }
    }

    /// The edits, and the requests that have no result yet. A large one has a message to itself, and so is blamed for its
    /// own size.
    pub fn messages(&self) -> Vec<SolveBatchRequest> {
        let with_edits = |edits: &[Edit]| SolveBatchRequest {
            edits: edits.iter().copied().map(ask::edit).collect(),
            ..Default::default()
        };
        let (mut messages, mut bytes): (Vec<_>, _) =
            (self.edits.chunks(MESSAGE_BYTES / EDIT_BYTES).map(with_edits).collect(), 0);
        for request in self.requests[self.results.len()..].iter().cloned() {
            let length = request.encoded_len() + REQUEST_OVERHEAD;
            bytes += length;
            match messages.last_mut() {
                Some(message) if bytes <= MESSAGE_BYTES => message.requests.push(request),
                _ => {
                    bytes = length;
                    messages.push(SolveBatchRequest { requests: vec![request], ..Default::default() });
                }
            }
        }
        messages
    }
}

impl Pending {
    pub fn new(grid: Option<LiveGrid>) -> Self {
        Self { grid, unapplied: Job::default(), jobs: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
        self.apply_edits();
    }

    /// All that a new stream must be sent.
    pub fn messages(&self) -> impl Iterator<Item = SolveBatchRequest> {
        let sharing =
            |grid: &LiveGrid| SolveBatchRequest { shared_grid: Some(ask::grid(grid.grid())), ..Default::default() };
        self.grid.iter().map(sharing).chain([&self.unapplied].into_iter().chain(&self.jobs).flat_map(Job::messages))
    }

    pub fn accept(&mut self, result: SolveResult) -> Result<(), Error> {
        let job =
            self.jobs.front_mut().ok_or_else(|| Error::new(Code::Internal, "there are more results than requests"))?;
        job.results.push(result);
        if job.results.len() == job.requests.len() {
            self.end_first(None);
        }
        Ok(())
    }

    pub fn end_first(&mut self, error: Option<Error>) {
        if let Some(Job { results, done: Some(done), .. }) = self.jobs.pop_front() {
            drop(done.send((results, error)));
        }
        self.apply_edits();
    }

    pub fn is_first_abandoned(&self) -> bool {
        self.jobs.front().is_some_and(|job| job.is_abandoned.load(Relaxed))
    }

    /// Call this only while no stream is open, since an open one would still answer these jobs.
    pub fn drop_abandoned(&mut self) {
        self.jobs.retain(|job| !job.is_abandoned.load(Relaxed));
        self.apply_edits();
    }

    fn apply_edits(&mut self) {
        while let Some(job) = self.jobs.pop_front_if(|job| job.requests.is_empty()) {
            let Some(grid) = &mut self.grid else { continue };
            let edits = &mut self.unapplied.edits;
            edits.extend(job.edits);
            if grid.prepare(grid.layers_to_add(edits.iter().copied()), |_| Ok::<_, OutOfMemory>(())).is_ok() {
                for edit in std::mem::take(edits) {
                    grid.set(edit);
                }
            }
        }
    }
}
