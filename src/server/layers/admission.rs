//! Holds the calls in progress to `--max-calls`.

use std::sync::Arc;

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;

use super::method::Method;
use crate::server::error::Error;
use crate::server::state::State;

pub async fn admit(
    extract::State(state): extract::State<&'static State>,
    mut request: Request,
    next: Next,
) -> Response {
    if Method::of(&request).is_some() {
        let Ok(permit) = state.calls.try_acquire() else { return state.fail(&Error::TooManyCalls).into_http() };
        // The `messages` layer keeps a request's extensions until the call has ended.
        request.extensions_mut().insert(Arc::new(permit));
    }
    next.run(request).await
}
