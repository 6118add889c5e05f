//! The gRPC server: its start, its transport settings and its shutdown.
//!
//! Bytes go one way. `listener` and `router` admit a call, `inbox` reads its messages within the `budget`,
//! `pipeline` hands them to the pool as `job`s and puts the answers in order, and `outbox` sends those.

mod auth;
mod budget;
mod call;
mod config;
mod crew;
mod failure;
mod inbox;
mod intake;
mod job;
mod listener;
mod metrics;
mod monitor;
mod outbox;
mod overseer;
mod pipeline;
mod requests;
mod router;
#[cfg(test)]
mod tests;
mod throttle;
mod tls;
mod wire;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::pool::Pool;
use crate::proto::SERVICE_NAME;
use crate::text::shown;
pub use auth::Tokens;
use budget::Budget;
pub use config::{Config, DEFAULT_MAX_CELLS, available_cpus, cell_count, duration};
use metrics::Metrics;
use router::Router;
pub use throttle::Throttle;

/// What HTTP/2 may buffer for a stream before we have read any of it.
const STREAM_WINDOW: u32 = 256 << 10;
/// `h2` closes a connection whose unread tiny frames outweigh half of this window. Streams are bounded by their own.
pub const CONNECTION_WINDOW: u32 = 1 << 30;
const STREAMS_A_CONNECTION: u32 = 256;
/// By default `h2` closes a connection after 20 quick cancels, which any client with short deadlines makes.
const QUICK_CANCELS: usize = 4096;
const HEALTH_NAMES: [&str; 2] = ["", SERVICE_NAME];

/// What all calls share. It lives as long as the process.
struct Service {
    config: Config,
    tokens: Option<Tokens>,
    pool: Pool,
    budget: Budget,
    metrics: Metrics,
    /// One permit for each call in progress.
    calls: Semaphore,
    /// From here on no work is accepted.
    draining: CancellationToken,
    /// The time to finish accepted work is up.
    aborting: CancellationToken,
}

/// A server whose settings are sound and whose ports are open.
pub struct Server {
    service: &'static Service,
    tls: Option<TlsAcceptor>,
    listener: TcpListener,
    monitor: Option<TcpListener>,
}

impl Server {
    pub async fn bind(config: Config) -> anyhow::Result<Self> {
        config.check()?;
        let tls = tls::acceptor(&config)?;
        let tokens = config.token_file.as_deref().map(Tokens::read).transpose()?;
        let listener = bind("--listen", &config.listen).await?;
        let monitor = match &config.metrics_listen {
            Some(address) => Some(bind("--metrics-listen", address).await?),
            None => None,
        };
        let service = Box::leak(Box::new(Service {
            tokens,
            pool: Pool::new(config.workers.get()).with_context(|| format!("--workers {}", config.workers))?,
            budget: Budget::new(config.memory_budget),
            metrics: Metrics::new()?,
            calls: Semaphore::new(config.max_calls.get() as usize),
            draining: CancellationToken::new(),
            aborting: CancellationToken::new(),
            config,
        }));
        Ok(Self { service, tls, listener, monitor })
    }

    fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until `stop`, then drains.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let address = self.address()?;
        let Self { service, tls, listener, monitor } = self;
        let config = &service.config;
        let mut health = HealthReporter::new();
        set_health(&health, ServingStatus::Serving).await;
        let router = Router::new(service, health.clone())?;

        if !address.ip().to_canonical().is_loopback() && service.tokens.is_none() && config.tls_client_ca.is_none() {
            tracing::warn!("anyone who can reach this address can call; set --token-file or --tls-client-ca");
        }
        if let Some(monitor) = monitor {
            tracing::info!(address = %monitor.local_addr()?, "serving metrics");
            tokio::spawn(monitor::serve(service, monitor));
        }
        let version = env!("CARGO_PKG_VERSION");
        tracing::info!(%address, workers = config.workers, tls = tls.is_some(), version, "listening");

        let closing = CancellationToken::new();
        let connections = listener::connections(service, listener, tls);
        let transport =
            transport().serve_with_incoming_shutdown(router, connections, closing.clone().cancelled_owned());
        let mut transport = tokio::spawn(transport);
        tokio::select! {
            () = stop => {}
            ended = &mut transport => return Ok(ended??),
        }

        let deadline = Instant::now() + config.drain_timeout;
        tracing::info!(calls = service.open_calls(), "shutting down");
        service.draining.cancel();
        set_health(&health, ServingStatus::NotServing).await;
        service.finish_calls(deadline).await;
        for name in HEALTH_NAMES {
            // This is what ends a `Watch`.
            health.clear_service_status(name).await;
        }
        closing.cancel();
        // A peer that never answers our goodbye is not waited for, and exiting takes a moment too.
        drop(timeout_at(deadline - config.drain_timeout.min(Duration::from_secs(2)) / 10, transport).await);
        tracing::info!("stopped");
        Ok(())
    }
}

impl Service {
    fn open_calls(&self) -> usize {
        self.config.max_calls.get() as usize - self.calls.available_permits()
    }

    /// Waits for all calls to end, and ends those that are left while there is still time to tell their clients.
    async fn finish_calls(&self, deadline: Instant) {
        let last_moment = deadline - self.config.drain_timeout.min(Duration::from_secs(2)) / 4;
        if timeout_at(last_moment, self.calls.acquire_many(self.config.max_calls.get())).await.is_err() {
            tracing::warn!(calls = self.open_calls(), "cancelling calls that outlast --drain-timeout");
            self.aborting.cancel();
        }
    }
}

fn transport() -> tonic::transport::Server {
    tonic::transport::Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(STREAM_WINDOW / 2)
        .max_concurrent_streams(STREAMS_A_CONNECTION)
        .http2_max_pending_accept_reset_streams(Some(QUICK_CANCELS))
        .http2_keepalive_interval(Some(Duration::from_mins(1)))
        .http2_keepalive_timeout(Some(Duration::from_mins(1)))
}

async fn bind(flag: &str, address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("{flag} {}", shown(address)))
}

async fn set_health(health: &HealthReporter, status: ServingStatus) {
    for name in HEALTH_NAMES {
        health.set_service_status(name, status).await;
    }
}
