//! Ends a call at its client's deadline, or when a shutdown runs out of time.

use std::time::Duration;

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::future::OptionFuture;
use http::HeaderMap;
use tokio::time::{Instant, sleep_until};

use crate::server::error::Error;
use crate::server::state::State;

/// An extension of the request.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

/// Must be the outermost layer. tonic runs a timer of its own, which ends a call with the wrong code, and only a
/// deadline taken before any future is polled comes before that.
pub fn stamp<B>(mut request: http::Request<B>) -> http::Request<B> {
    let deadline = grpc_timeout(request.headers()).and_then(|timeout| Instant::now().checked_add(timeout));
    request.extensions_mut().insert(Deadline(deadline));
    request
}

/// Covers a call until its response begins. From there on, the sender of its replies does.
pub async fn enforce(extract::State(state): extract::State<&'static State>, request: Request, next: Next) -> Response {
    let deadline: Deadline = request.extensions().get().copied().unwrap_or_default();
    tokio::select! {
        biased;
        error = deadline.passed(state) => state.fail(&error).into_http(),
        response = next.run(request) => response,
    }
}

impl Deadline {
    pub async fn passed(self, state: &State) -> Error {
        tokio::select! {
            biased;
            Some(()) = OptionFuture::from(self.0.map(sleep_until)) => Error::DeadlineExceeded,
            () = state.shutdown.time_up.cancelled() => Error::ShuttingDown,
        }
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
