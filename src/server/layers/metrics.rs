//! Counts each call of our own RPCs, with its code and its duration.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;
use tonic::{Code, Status};

use super::method::Method;
use crate::server::state::State;

/// An extension of the request. The call is counted when this is dropped, as cancelled if no status was reached.
pub struct CallRecord {
    state: &'static State,
    method: Method,
    began: Instant,
    pub code: OnceLock<Code>,
}

pub async fn record(
    extract::State(state): extract::State<&'static State>,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(method) = Method::of(&request) else { return next.run(request).await };
    let record = Arc::new(CallRecord { state, method, began: Instant::now(), code: OnceLock::new() });
    request.extensions_mut().insert(Arc::clone(&record));
    let response = next.run(request).await;
    if let Some(refusal) = response.extensions().get::<Status>() {
        record.code.get_or_init(|| refusal.code());
    } else if response.status().is_client_error() {
        // A gRPC client reads such a status this way.
        record.code.get_or_init(|| Code::Unknown);
    }
    response
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        let code = self.code.get().copied().unwrap_or(Code::Cancelled);
        self.state.metrics.count_call(self.method.name(), code, self.began.elapsed());
    }
}
