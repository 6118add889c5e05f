//! The timetable of a shutdown.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::proto::SERVICE_NAME;
use crate::server::state::State;

const HEALTH_NAMES: [&str; 2] = ["", SERVICE_NAME];

/// Ends when the process must. The transport ends sooner, as soon as its last connection has closed.
pub async fn run(state: &State, mut health: HealthReporter) {
    let (began, timeout, shutdown) = (Instant::now(), state.config.drain_timeout, &state.shutdown);
    let margin = timeout.min(Duration::from_secs(2));
    tracing::info!(calls = state.open_calls(), "shutting down");
    for name in HEALTH_NAMES {
        health.set_service_status(name, ServingStatus::NotServing).await;
    }
    // This closes the port and sends GOAWAY, so that clients take their next calls to another replica.
    shutdown.begun.cancel();

    // Short streams finish meanwhile, as do those that were opened before their client heard.
    sleep_until(began + margin / 2).await;
    shutdown.streams_ending.cancel();
    for name in HEALTH_NAMES {
        // This ends the health service's `Watch` streams.
        health.clear_service_status(name).await;
    }

    // There must still be time to tell the clients.
    sleep_until(began + timeout - margin / 4).await;
    if state.open_calls() > 0 {
        tracing::warn!(calls = state.open_calls(), "cancelling calls that outlast --drain-timeout");
    }
    shutdown.time_up.cancel();

    // A peer that never answers our goodbye is not waited for, and exiting takes a moment too.
    sleep_until(began + timeout - margin / 10).await;
}
