//! Asks every service but health for a token, before any of the body is used.

use std::net::SocketAddr;

use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::Response;

use crate::server::error::Error;
use crate::server::log_limit::LogLimit;
use crate::server::state::State;

pub async fn check_token(
    extract::State(state): extract::State<&'static State>,
    request: Request,
    next: Next,
) -> Response {
    static REFUSALS: LogLimit = LogLimit::new();
    let is_health = request.uri().path().starts_with("/grpc.health.v1.Health/");
    if is_health || state.credentials.admit(request.headers()) {
        return next.run(request).await;
    }
    if let Some(times) = REFUSALS.admit() {
        let peer = request.extensions().get::<SocketAddr>().map(tracing::field::display);
        tracing::warn!(times, peer, "refused a call whose token is missing or wrong");
    }
    state.fail(&Error::Unauthenticated).into_http()
}
