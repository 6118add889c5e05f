//! The gRPC server. `docs/architecture.md` follows a request through it; the RPCs themselves are in `service.rs`.

mod batch;
mod call;
mod config;
mod credentials;
mod error;
#[cfg(test)]
mod faults;
mod front;
#[cfg(any(test, feature = "__fuzz"))]
pub mod fuzz;
mod gzip;
mod input;
mod job;
mod limits;
mod log_limit;
mod memory;
mod message;
mod metrics;
mod receive;
mod requests;
mod send;
mod service;
mod shared;
mod state;
#[cfg(test)]
mod tests;
mod transport;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::{Stream, StreamExt, stream};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic_health::ServingStatus;

use crate::proto::{CONNECTION_WINDOW, DESCRIPTORS, SERVICE_NAME};
use crate::text::shown;
pub use config::{Config, DEFAULT_MAX_CELLS, available_cpus, cell_count, duration};
use front::Front;
pub use log_limit::LogLimit;
pub use memory::Allocator;
pub use memory::allocator::configure as configure_allocator;
use service::Service;
use state::State;
use transport::filter::{STREAM_WINDOW, STREAMS_A_CONNECTION};
use transport::frame::MAX_FRAME;
use transport::peer::Peer;
use transport::socket::Socket;
use transport::{drain, listener, metrics_port, stream_header};

const MAX_HEADERS: u32 = 16 << 10;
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
    std::thread::Builder::new().name("memory".into()).spawn(|| memory::allocator::keep_giving_back(&state.budget))?;
    let config = &state.config;
    let listener = bind("--listen", &config.listen).await?;
    if let Some(address) = &config.metrics_listen {
        let listener = bind("--metrics-listen", address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tokio::spawn(metrics_port::serve(state, listener));
    }
    let address = listener.local_addr()?;
    if !address.ip().to_canonical().is_loopback() {
        if config.token_file.is_none() && config.tls_client_ca.is_none() {
            tracing::warn!("anyone who can reach this address can call; set --token-file or --tls-client-ca");
        } else if config.tls_cert.is_none() {
            tracing::warn!("tokens cross the network to this address in the clear; set --tls-cert and --tls-key");
        }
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
    let routes = Routes::new(Service)
        .add_service(health.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .add_service(reflection().build_v1()?.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .add_service(reflection().build_v1alpha()?.accept_compressed(Gzip).max_decoding_message_size(MAX_SIDE_MESSAGE))
        .prepare();
    let serve = move |socket, peer: Arc<Peer>, closing| {
        serve_connection(Front { state, peer, routes: routes.clone() }, socket, closing)
    };
    tokio::select! {
        () = listener::run(state, listener, serve) => {}
        () = async { stop.await; drain::run(state, reporter).await } => {}
    }
    Ok(())
}

/// tonic can close only all of a server's connections, so each has a server of its own.
async fn serve_connection(front: Front, socket: Socket, closing: CancellationToken) {
    let mut server = tonic::transport::Server::builder();
    if let Some(age) = front.state.config.max_connection_age {
        server = server.max_connection_age(age);
    }
    let only = stream::iter([io::Result::Ok(socket)]).chain(stream::pending());
    let serving = server
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME)
        .http2_max_header_list_size(MAX_HEADERS + stream_header::SIZE)
        .max_concurrent_streams(STREAMS_A_CONNECTION)
        .http2_max_pending_accept_reset_streams(Some(QUICK_CANCELS))
        .http2_keepalive_interval(Some(Duration::from_mins(1)))
        .http2_keepalive_timeout(Some(Duration::from_mins(1)))
        .serve_with_incoming_shutdown(front, only, closing.cancelled());
    drop(serving.await);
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
