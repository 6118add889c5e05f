//! The submitted questions and the updates of a shared map, in the order in which they came.
//!
//! One thread answers the questions. It never runs Python, and no lock is held while anything else does, so any caller can
//! wait for it: a callback and a signal handler too. An update is made by whoever next needs it, once the questions
//! before it are answered.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use safewalk::client::{Code, Problem, Session};
use safewalk::{Edit, Solution};

use crate::fault::Fault;
use crate::spread::{GoOn, TRIP_CELLS, Workers, lock, part_size};
use crate::watch::BETWEEN_LOOKS;

/// An idle thread stays this long, so that a trickle of questions does not start one for each.
pub const LINGER: Duration = Duration::from_millis(100);
const MAX_WAITING: usize = 100_000;
const MAX_ROUND: usize = 4096;
/// Once so many edits wait, the thread makes them without a question.
const MAX_EDITS: usize = 1 << 16;

pub struct Backlog {
    pub session: Arc<Session>,
    workers: Workers,
    queue: Mutex<Queue>,
    has_work: Condvar,
    has_answers: Condvar,
    /// Held while an update is made.
    updating: Mutex<()>,
}

/// A submitted question.
pub struct Ticket {
    pub problem: Problem,
    pub deadline: Option<Instant>,
    /// Whoever no longer wants an answer sets a fault, and the search stops.
    pub outcome: OnceLock<Result<Solution, Fault>>,
}

#[derive(Default)]
struct Queue {
    questions: VecDeque<Arc<Ticket>>,
    /// The number of questions that have left the queue.
    answered: usize,
    /// Each with the number of questions that came before it.
    updates: VecDeque<(usize, Arc<Vec<Edit>>)>,
    /// The edits that are not made yet, of those that have come since the thread last looked.
    new_edits: usize,
    has_thread: bool,
}

/// Which of the submitted questions a caller waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum After {
    All,
    /// Only the questions that were submitted before the latest update.
    Updates,
}

impl Ticket {
    /// Whether it has an outcome. If its deadline has passed, this sets that as the outcome.
    pub fn has_outcome(&self) -> bool {
        if self.outcome.get().is_none() && self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            drop(self.outcome.set(Err(Fault::timed_out())));
        }
        self.outcome.get().is_some()
    }
}

impl Backlog {
    pub fn new(session: Session, workers: Workers) -> Self {
        let (queue, has_work, has_answers, updating) = Default::default();
        Self { session: Arc::new(session), workers, queue, has_work, has_answers, updating }
    }

    pub fn is_full(&self) -> bool {
        lock(&self.queue).questions.len() >= MAX_WAITING
    }

    pub fn submit(self: &Arc<Self>, ticket: Arc<Ticket>) -> Result<(), Fault> {
        let mut queue = lock(&self.queue);
        self.wake(&mut queue)?;
        queue.questions.push_back(ticket);
        Ok(())
    }

    pub fn update(self: &Arc<Self>, edits: Vec<Edit>) {
        let mut queue = lock(&self.queue);
        let submitted = queue.answered + queue.questions.len();
        queue.new_edits += 1 + edits.len();
        queue.updates.push_back((submitted, Arc::new(edits)));
        if queue.new_edits >= MAX_EDITS {
            // If the thread cannot start, the next question makes these edits.
            drop(self.wake(&mut queue));
        }
    }

    /// Whether a question could be asked of the session right now.
    pub fn is_caught_up(&self, after: After) -> bool {
        let queue = lock(&self.queue);
        queue.updates.is_empty() && (after == After::Updates || queue.questions.is_empty())
    }

    /// Waits for the earlier questions, and makes the updates so far, unless `go_on` stops that.
    pub fn catch_up(&self, after: After, go_on: GoOn<'_>) -> Result<(), Fault> {
        let queue = lock(&self.queue);
        let before_updates = queue.updates.back().map_or(0, |&(before, _)| before);
        let last = if after == After::All { queue.answered + queue.questions.len() } else { before_updates };
        drop(queue);
        while !self.wait(None, |queue| queue.answered >= last) {
            go_on().then_some(()).ok_or_else(Fault::timed_out)?;
        }
        self.make_updates()
    }

    pub fn answered(&self) -> usize {
        lock(&self.queue).answered
    }

    /// Waits a moment for a ticket's outcome, but not past a `deadline`.
    pub fn pause_for(&self, ticket: &Ticket, deadline: Option<Instant>) {
        self.wait(deadline, |_| ticket.has_outcome());
    }

    pub fn pause_for_more_than(&self, answered: usize) {
        self.wait(None, |queue| queue.answered > answered);
    }

    pub fn pause_while_full(&self) {
        self.wait(None, |queue| queue.questions.len() < MAX_WAITING);
    }

    /// Returns whether the wait `is_over`. Otherwise it is time to look for signals.
    fn wait(&self, deadline: Option<Instant>, is_over: impl Fn(&Queue) -> bool) -> bool {
        let moment = deadline.map_or(BETWEEN_LOOKS, |deadline| BETWEEN_LOOKS.min(deadline - Instant::now()));
        let waited = self.has_answers.wait_timeout_while(lock(&self.queue), moment, |queue| !is_over(queue));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn wake(self: &Arc<Self>, queue: &mut Queue) -> Result<(), Fault> {
        if !queue.has_thread {
            let backlog = Arc::clone(self);
            let thread = std::thread::Builder::new().name("safewalk".into()).spawn(move || backlog.work());
            thread.map_err(|error| Fault::of(Code::ResourceExhausted, format!("cannot start a thread: {error}")))?;
            queue.has_thread = true;
        } else if queue.questions.is_empty() {
            self.has_work.notify_one();
        }
        Ok(())
    }

    /// Makes those that no unanswered question came before. One that fails stays, and fails the next question too unless
    /// it succeeds then.
    fn make_updates(&self) -> Result<(), Fault> {
        let _alone = lock(&self.updating);
        let mut queue = lock(&self.queue);
        for _ in 0..queue.updates.len() {
            let Some((_, edits)) = queue.updates.front().filter(|&&(before, _)| before <= queue.answered).cloned()
            else {
                break;
            };
            drop(queue);
            self.session.edit(&edits)?;
            queue = lock(&self.queue);
            queue.updates.pop_front();
            queue.new_edits = queue.new_edits.saturating_sub(1 + edits.len());
        }
        Ok(())
    }

    fn work(&self) {
        loop {
            let is_idle = |queue: &mut Queue| queue.questions.is_empty() && queue.new_edits < MAX_EDITS;
            let waited = self.has_work.wait_timeout_while(lock(&self.queue), LINGER, is_idle);
            let (mut queue, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() {
                queue.has_thread = false;
                return;
            }
            // A round is the questions up to the next update that is not due yet.
            let next_update = queue.updates.iter().map(|&(before, _)| before).find(|&before| before > queue.answered);
            let count = next_update.map_or(MAX_ROUND, |before| MAX_ROUND.min(before - queue.answered));
            let round: Vec<_> = queue.questions.iter().take(count).cloned().collect();
            queue.new_edits = 0;
            drop(queue);

            let answered = catch_unwind(AssertUnwindSafe(|| self.make_updates().map(|()| self.answer(&round))));
            if let Err(fault) = answered.unwrap_or_else(|_| Err(Fault::of(Code::Internal, "this question hit a bug"))) {
                for ticket in &round {
                    drop(ticket.outcome.set(Err(fault.clone())));
                }
            }
            let mut queue = lock(&self.queue);
            queue.questions.drain(..round.len());
            queue.answered += round.len();
            self.has_answers.notify_all();
        }
    }

    fn answer(&self, round: &[Arc<Ticket>]) {
        let has_paths = round.iter().any(|ticket| ticket.problem.question.include_path);
        let parts = round.chunks(part_size(&self.session, round.len(), trip_cells(&self.session, has_paths)));
        let work = |tickets: &[Arc<Ticket>], go_on: GoOn<'_>| {
            let is_wanted = |ticket: &&Arc<Ticket>| !ticket.has_outcome();
            let wanted: Vec<_> = tickets.iter().filter(is_wanted).collect();
            let problems: Vec<_> = wanted.iter().map(|ticket| ticket.problem.clone()).collect();
            let outcomes = self.session.solve_while(&problems, &mut || go_on() && wanted.iter().any(is_wanted));
            wanted
                .iter()
                .zip(outcomes)
                .for_each(|(ticket, outcome)| drop(ticket.outcome.set(outcome.map_err(Fault::from))));
            // Take the lock first, so that no thread misses this between checking its ticket and waiting.
            let _queue = lock(&self.queue);
            self.has_answers.notify_all();
            Some(tickets.len())
        };
        self.workers.spread(parts, work, |_| true);
    }
}

/// What a question about the shared grid counts as, in cells.
pub fn trip_cells(session: &Session, has_path: bool) -> usize {
    // A path can have a step for each cell, though most have a small fraction of that.
    let (rows, columns) = session.shared_size().filter(|_| has_path).unwrap_or_default();
    TRIP_CELLS.max(rows * columns / 32)
}
