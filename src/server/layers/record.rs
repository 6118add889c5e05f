//! Records each call as it ends: our own RPCs in the metrics, and with `--access-log` every call in the log.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::body::Body;
use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;
use http::HeaderMap;
use http_body_util::BodyExt;
use tonic::{Code, Status};

use super::method::Method;
use crate::server::metrics::code_name;
use crate::server::state::State;
use crate::text::shown;

/// An extension of the request. The call is recorded when this is dropped, as cancelled if no status was reached.
pub struct CallRecord {
    state: &'static State,
    method: Option<Method>,
    began: Instant,
    caller: Option<Caller>,
    pub problems: ProblemCount,
    pub code: OnceLock<Code>,
}

/// The problems of a call that have a result.
#[derive(Clone, Default)]
pub struct ProblemCount(Arc<AtomicUsize>);

/// What only the access log needs.
struct Caller {
    method: String,
    peer: Option<SocketAddr>,
    trace_id: Option<String>,
}

pub async fn record(
    extract::State(state): extract::State<&'static State>,
    mut request: Request,
    next: Next,
) -> Response {
    let method = Method::of(&request);
    let caller = state.config.access_log.then(|| Caller {
        method: method.map_or_else(|| format!("{:.200}", shown(request.uri().path())), |method| method.name().into()),
        peer: request.extensions().get().copied(),
        trace_id: trace_id(request.headers()).map(str::to_owned),
    });
    let (began, problems) = (Instant::now(), ProblemCount::default());
    let record = Arc::new(CallRecord { state, method, began, caller, problems, code: OnceLock::new() });
    request.extensions_mut().insert(Arc::clone(&record));
    let response = next.run(request).await;
    if let Some(refusal) = response.extensions().get::<Status>() {
        record.code.get_or_init(|| refusal.code());
    } else if response.status().is_client_error() {
        // A gRPC client reads such a status this way.
        record.code.get_or_init(|| Code::Unknown);
    } else if method.is_none() {
        // For our own RPCs, the sender of their replies does this.
        return response.map(|body| {
            Body::new(body.inspect_frame(move |frame| {
                if let Some(status) = frame.trailers_ref().and_then(Status::from_header_map) {
                    record.code.get_or_init(|| status.code());
                }
            }))
        });
    }
    response
}

impl ProblemCount {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count, Relaxed);
    }
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        let (code, took) = (self.code.get().copied().unwrap_or(Code::Cancelled), self.began.elapsed());
        if let Some(method) = self.method {
            self.state.metrics.count_call(method.name(), code, took);
        }
        if let Some(Caller { method, peer, trace_id }) = &self.caller {
            let (duration_ms, problems) = (took.as_micros() as f64 / 1000.0, self.problems.0.load(Relaxed));
            let peer = peer.map(tracing::field::display);
            tracing::info!(method, code = code_name(code), duration_ms, peer, problems, trace_id, "call");
        }
    }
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
