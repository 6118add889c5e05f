//! The gRPC server. `docs/architecture.md` follows a request through it; the RPCs themselves are in `service.rs`.

mod batch;
mod codec;
mod config;
mod credentials;
mod error;
#[cfg(test)]
mod faults;
#[cfg(any(test, feature = "__fuzz"))]
pub mod fuzz;
mod job;
mod layers;
mod limits;
mod log_limit;
mod memory;
mod metrics;
mod requests;
mod service;
mod state;
#[cfg(test)]
mod tests;
mod transport;

use std::time::Duration;

use anyhow::Context;
use axum::middleware::from_fn_with_state;
use futures_util::{Stream, StreamExt};
use tokio::net::TcpListener;
use tonic::codec::CompressionEncoding::Gzip;
use tonic_health::ServingStatus;
use tower::ServiceBuilder;

use crate::proto::{CONNECTION_WINDOW, DESCRIPTORS, SERVICE_NAME};
use crate::text::shown;
pub use config::{Config, DEFAULT_MAX_CELLS, available_cpus, cell_count, duration};
pub use log_limit::LogLimit;
use service::{SafeWalkServiceServer, Service};
use state::State;
use transport::{drain, listener, metrics_port};

/// What HTTP/2 may buffer for a stream before we have read any of it.
const STREAM_WINDOW: u32 = 1 << 20;
/// Each connection may keep a buffer of this size.
const MAX_FRAME: u32 = 128 << 10;
const STREAMS_A_CONNECTION: u32 = 256;
/// By default `h2` closes a connection after 20 quick cancels, which any client with short deadlines makes.
const QUICK_CANCELS: usize = 4096;
/// Health and reflection are outside the budget, so their requests have to be small.
const MAX_SIDE_MESSAGE: usize = 4 << 10;
const BETWEEN_RELOADS: Duration = Duration::from_mins(1);

/// Opens the ports that `config` names, serves until `stop`, and drains. Each of `reloads` has it read its files again.
pub async fn run(
    config: Config,
    stop: impl Future<Output = ()>,
    reloads: impl Stream<Item = ()> + Send + Unpin + 'static,
) -> anyhow::Result<()> {
    config.check()?;
    let state = State::new(config)?;
    tokio::spawn(keep_reloading(state, reloads));
    let config = &state.config;
    let listener = bind("--listen", &config.listen).await?;
    if let Some(address) = &config.metrics_listen {
        let listener = bind("--metrics-listen", address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tokio::spawn(metrics_port::serve(state, listener));
    }
    let address = listener.local_addr()?;
    if !address.ip().to_canonical().is_loopback() && config.token_file.is_none() && config.tls_client_ca.is_none() {
        tracing::warn!("anyone who can reach this address can call; set --token-file or --tls-client-ca");
    }
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(%address, workers = config.workers, cpu = config.cpu.name(), tls = config.tls_cert.is_some(), version, "listening");
    serve(state, listener, stop).await?;
    tracing::info!("stopped");
    Ok(())
}

async fn serve(state: &'static State, listener: TcpListener, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    // From the outside in.
    let layers = ServiceBuilder::new()
        .map_request(|request: http::Request<tonic::body::Body>| request.map(axum::body::Body::new))
        .map_request(layers::deadline::stamp)
        .layer(from_fn_with_state(state, layers::record::record))
        .layer(from_fn_with_state(state, layers::protocol::conform))
        .layer(from_fn_with_state(state, layers::auth::check_token))
        .layer(from_fn_with_state(state, layers::admission::admit))
        .layer(from_fn_with_state(state, layers::deadline::enforce))
        .layer(from_fn_with_state(state, layers::messages::carry));

    let mut server = tonic::transport::Server::builder();
    if let Some(age) = state.config.max_connection_age {
        server = server.max_connection_age(age);
    }
    let serving = server
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME)
        .max_concurrent_streams(STREAMS_A_CONNECTION)
        .http2_max_pending_accept_reset_streams(Some(QUICK_CANCELS))
        .http2_keepalive_interval(Some(Duration::from_mins(1)))
        .http2_keepalive_timeout(Some(Duration::from_mins(1)))
        .layer(layers)
        .add_service(SafeWalkServiceServer::new(Service(state)))
        .add_service(health.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .add_service(reflection().build_v1()?.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .add_service(reflection().build_v1alpha()?.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .serve_with_incoming_shutdown(listener::connections(state, listener), state.shutdown.begun.cancelled());

    tokio::select! {
        ended = serving => Ok(ended?),
        () = async { stop.await; drain::run(state, reporter).await } => Ok(()),
    }
}

async fn keep_reloading(state: &'static State, mut reloads: impl Stream<Item = ()> + Unpin) {
    loop {
        let has_asked = tokio::select! {
            Some(()) = reloads.next() => true,
            () = tokio::time::sleep(BETWEEN_RELOADS) => false,
        };
        drop(tokio::task::spawn_blocking(move || state.credentials.reload(&state.config, has_asked)).await);
    }
}

async fn bind(flag: &str, address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("{flag} {}", shown(address)))
}
