//! One call: its deadline, its permit, and the record that is written as it ends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::OptionFuture;
use http::{HeaderMap, Request};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};
use tonic::Code;

use super::error::Error;
use super::memory::Account;
use super::metrics::{METHODS, code_name};
use super::state::State;
use super::transport::peer::Peer;
use crate::proto::SERVICE_NAME;
use crate::text::shown;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Solve,
    SolveBatch,
    Health,
    /// Reflection, or no method at all.
    Other,
}

/// It is recorded when it is dropped, as cancelled if no status was reached.
pub struct Call {
    pub state: &'static State,
    pub peer: Arc<Peer>,
    /// The HTTP/2 stream's number, or 0 if the request's headers left no room to name it.
    pub stream: u32,
    pub route: Route,
    pub account: Arc<Account>,
    /// Absent unless the call was admitted.
    pub permit: Option<Arc<Permit>>,
    began: Instant,
    deadline: Option<Instant>,
    /// The method and the trace id, for the access log.
    logged: Option<(String, Option<String>)>,
    /// The problems that have a result.
    problems: AtomicUsize,
    code: OnceLock<Code>,
}

/// Counts a call as in progress until its last reply has left.
pub struct Permit {
    peer: Arc<Peer>,
    stream: u32,
    _slot: OwnedSemaphorePermit,
}

impl Route {
    pub fn of(path: &str) -> Self {
        match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
            Some((SERVICE_NAME, "Solve")) => Self::Solve,
            Some((SERVICE_NAME, "SolveBatch")) => Self::SolveBatch,
            Some(("grpc.health.v1.Health", _)) => Self::Health,
            _ => Self::Other,
        }
    }

    /// The method's name. Only our own RPCs have one.
    fn name(self) -> Option<&'static str> {
        METHODS.get(self as usize).copied()
    }
}

impl Call {
    pub fn begin<B>(state: &'static State, peer: Arc<Peer>, request: &Request<B>) -> Self {
        let (began, path, headers) = (Instant::now(), request.uri().path(), request.headers());
        let route = Route::of(path);
        let stream = peer.filter.lock().stream_header.read(headers);
        let logged = state.config.access_log.then(|| {
            let method = route.name().map_or_else(|| format!("{:.200}", shown(path)), str::to_owned);
            (method, trace_id(headers).map(str::to_owned))
        });
        let account = Account::new(&state.budget, Arc::clone(&peer.holdings), route == Route::Solve);
        let deadline = grpc_timeout(headers).and_then(|timeout| began.checked_add(timeout));
        let (permit, problems, code) = Default::default();
        Self {
            state,
            peer,
            stream: stream.unwrap_or(0),
            route,
            account,
            permit,
            began,
            deadline,
            logged,
            problems,
            code,
        }
    }

    pub fn take_permit(&mut self) -> Result<(), Error> {
        let permits = &self.state.permits;
        let choices: &[&Arc<Semaphore>] = match self.route {
            Route::Solve | Route::SolveBatch => &[&permits.calls],
            Route::Health => &[&self.peer.health_permit, &permits.health],
            Route::Other => &[&permits.reflection, &permits.calls],
        };
        let permit = choices.iter().find_map(|&permits| Arc::clone(permits).try_acquire_owned().ok());
        let (peer, stream) = (Arc::clone(&self.peer), self.stream);
        self.permit = Some(Arc::new(Permit { peer, stream, _slot: permit.ok_or(Error::TooManyCalls)? }));
        self.open_counts().for_each(|count| _ = count.fetch_add(1, Relaxed));
        Ok(())
    }

    /// Ends at the client's deadline, or when a shutdown runs out of time.
    pub async fn time_up(&self) -> Error {
        tokio::select! {
            biased;
            Some(()) = OptionFuture::from(self.deadline.map(sleep_until)) => Error::DeadlineExceeded,
            () = self.state.shutdown.time_up.cancelled() => Error::ShuttingDown,
        }
    }

    pub fn count_problems(&self, count: usize) {
        self.problems.fetch_add(count, Relaxed);
    }

    pub fn end_with(&self, code: Code) {
        self.code.get_or_init(|| code);
    }

    fn open_counts(&self) -> impl Iterator<Item = &AtomicUsize> {
        [&self.state.open_calls, &self.peer.open_calls].into_iter().filter(|_| self.route.name().is_some())
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let (code, took) = (self.code.get().copied().unwrap_or(Code::Cancelled), self.began.elapsed());
        if let Some(method) = self.route.name() {
            self.state.metrics.count_call(method, code, took);
        }
        if let Some((method, trace_id)) = &self.logged {
            let (duration_ms, problems) = (took.as_micros() as f64 / 1000.0, self.problems.load(Relaxed));
            let peer = self.peer.address;
            tracing::info!(method, code = code_name(code), duration_ms, %peer, problems, trace_id, "call");
        }
        if self.permit.is_some() {
            self.peer.unread.lock().insert(self.stream, (self.began + took).into_std());
            self.open_counts().for_each(|count| _ = count.fetch_sub(1, Relaxed));
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.peer.unread.lock().remove(&self.stream);
    }
}

fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

/// From a header that is valid by W3C Trace Context.
fn trace_id(headers: &HeaderMap) -> Option<&str> {
    let mut values = headers.get_all("traceparent").iter();
    let mut parts = values.next().filter(|_| values.next().is_none())?.to_str().ok()?.split('-');
    let is_hex = |part: &str| part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let mut hex = |digits| parts.next().filter(|part| part.len() == digits && is_hex(part));
    let (version, trace, parent, _flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
    let are_set = [trace, parent].iter().all(|id| id.bytes().any(|digit| digit != b'0'));
    // A later version may add parts.
    (are_set && version != "ff" && (version != "00" || parts.next().is_none())).then_some(trace)
}
