//! Carries the messages of our own RPCs, within the memory budget and the stall timeout.
//!
//! tonic would buffer a message as soon as it was announced, inflate it on an I/O thread, and leave a reply that is
//! never read in memory. So this layer reads and writes the bodies, and hands messages over as `codec.rs` describes.

mod gzip;
mod receive;
mod send;

use std::sync::Arc;

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;
use tonic::Status;

use super::method::Method;
use super::record::CallRecord;
use crate::server::codec::{HANDOFF, Handoff};
use crate::server::state::State;

pub async fn carry(extract::State(state): extract::State<&'static State>, request: Request, next: Next) -> Response {
    let Some(method) = Method::of(&request) else { return next.run(request).await };
    let (handoff, (mut head, body)) = (Arc::new(Handoff::default()), request.into_parts());
    // What the outer layers have put here must last as long as the call.
    let extensions = std::mem::take(&mut head.extensions);
    if let Some(record) = extensions.get::<Arc<CallRecord>>() {
        head.extensions.insert(record.problems.clone());
    }
    let is_gzip = head.headers.remove("grpc-encoding").is_some_and(|encoding| encoding == "gzip");
    let body = receive::body(state, method, is_gzip, body, Arc::clone(&handoff));
    let response = HANDOFF.scope(Arc::clone(&handoff), next.run(Request::from_parts(head, body))).await;
    // A refusal has a status and no body, which is the only kind that a client's retry policy acts on.
    if response.extensions().get::<Status>().is_some() {
        return response;
    }
    response.map(|body| send::body(state, body, handoff, extensions))
}
