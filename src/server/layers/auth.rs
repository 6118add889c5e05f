//! Asks every service but health for a token, before any of the body is used.

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;

use crate::server::error::Error;
use crate::server::state::State;

pub async fn check_token(
    extract::State(state): extract::State<&'static State>,
    request: Request,
    next: Next,
) -> Response {
    let is_health = request.uri().path().starts_with("/grpc.health.v1.Health/");
    if is_health || state.tokens.as_ref().is_none_or(|tokens| tokens.admit(request.headers())) {
        next.run(request).await
    } else {
        state.fail(&Error::Unauthenticated).into_http()
    }
}
