//! `/metrics` and `/healthz`, over plain HTTP.

use std::sync::Arc;
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::listener;
use crate::server::state::State;

const MAX_CONNECTIONS: usize = 64;
/// Each connection gets one answer, within this time.
const MAX_CONNECTION_TIME: Duration = Duration::from_secs(5);

pub async fn serve(state: &'static State, listener: TcpListener) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
        let (stream, _) = listener::accept(&listener).await;
        tokio::spawn(async move {
            let answer =
                service_fn(|request: http::Request<_>| std::future::ready(answer(state, request.uri().path())));
            let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), answer);
            drop((timeout(MAX_CONNECTION_TIME, connection).await, slot));
        });
    }
}

fn answer(state: &State, path: &str) -> anyhow::Result<Response<String>> {
    let (status, body) = match path {
        "/metrics" => {
            if let Some(expiry) = state.credentials.expiry() {
                state.metrics.set_tls_expiry(expiry);
            }
            (StatusCode::OK, state.metrics.render(state.open_calls(), state.pool.busy_workers(), &state.budget)?)
        }
        "/healthz" if state.shutdown.begun.is_cancelled() => (StatusCode::SERVICE_UNAVAILABLE, "NOT_SERVING\n".into()),
        "/healthz" => (StatusCode::OK, "SERVING\n".into()),
        _ => (StatusCode::NOT_FOUND, "try /metrics or /healthz\n".into()),
    };
    Ok(Response::builder().status(status).header(header::CONTENT_TYPE, prometheus::TEXT_FORMAT).body(body)?)
}
