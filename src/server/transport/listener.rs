//! Accepts connections up to a cap, and has those served that promptly begin to speak HTTP/2.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::peer::Peer;
use super::socket::{PREFACE, Socket, Stream};
use crate::certificates::explained;
use crate::server::log_limit::LogLimit;
use crate::server::state::State;

const MAX_GREETING_TIME: Duration = Duration::from_secs(10);

/// Ends once a shutdown has closed the port, and the last connection has closed too.
///
/// `serve` is to close its connection gracefully when the token is cancelled, and to end once it has closed.
pub async fn run<F: Future<Output = ()> + Send>(
    state: &'static State,
    listener: TcpListener,
    serve: impl Fn(Socket, Arc<Peer>, CancellationToken) -> F + Clone + Send + 'static,
) {
    let (slots, tasks) = (Arc::new(Semaphore::new(state.config.max_connections.get() as usize)), TaskTracker::new());
    while let Some((stream, address)) = state.shutdown.begun.run_until_cancelled(accept(&listener)).await {
        let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
            static FULL: LogLimit = LogLimit::new();
            state.metrics.count_refusal("connections");
            if let Some(times) = FULL.admit() {
                tracing::warn!(times, "closing new connections because --max-connections are open");
            }
            continue;
        };
        let (serve, closing) = (serve.clone(), state.shutdown.begun.child_token());
        tasks.spawn(async move {
            let (_slot, changes) = (slot, state.credentials.tls_changes.subscribe());
            let greeting = Box::pin(greet(stream, state.credentials.acceptor()));
            let greeting = timeout(state.config.stall_timeout.min(MAX_GREETING_TIME), greeting);
            let (stream, chain) = match closing.run_until_cancelled(greeting).await {
                Some(Ok(Ok(greeted))) => greeted,
                Some(Ok(Err(error))) => return report_bad_greeting(state, address, &error),
                Some(Err(_)) => return state.metrics.count_refusal("handshake"),
                None => return,
            };
            let peer = Peer::new(address);
            let socket = Socket::new(stream, Arc::clone(&peer), closing.clone().drop_guard());
            tokio::select! {
                () = serve(socket, Arc::clone(&peer), closing.clone()) => {}
                () = watch(state, &peer, &chain, changes, &closing) => {}
            }
        });
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

/// Frees the replies that nobody reads, and begins `closing` if the client's `chain` is no longer trusted.
async fn watch(
    state: &State,
    peer: &Peer,
    chain: &[CertificateDer<'_>],
    mut changes: tokio::sync::watch::Receiver<()>,
    closing: &CancellationToken,
) {
    let timeout = state.config.stall_timeout;
    loop {
        tokio::select! {
            () = sleep(timeout / 4) => (0..peer.reset_unread(timeout)).for_each(|_| state.metrics.count_refusal("stall")),
            Ok(()) = changes.changed() => if !state.credentials.trust(chain) {
                peer.revoked.cancel();
                closing.cancel();
            }
        }
    }
}

/// The next connection, however many attempts it takes.
pub async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    static FAILURES: LogLimit = LogLimit::new();
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                if let Some(times) = FAILURES.admit() {
                    tracing::warn!(
                        times,
                        error = error.to_string(),
                        "cannot accept connections; check the limit on open files"
                    );
                }
                // Out of file descriptors, the next attempt would fail at once too.
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

/// Gives the client's certificates too.
async fn greet(stream: TcpStream, tls: Option<TlsAcceptor>) -> io::Result<(Stream, Vec<CertificateDer<'static>>)> {
    stream.set_nodelay(true)?;
    let mut stream = match tls {
        Some(tls) => Either::Right(Box::new(tls.accept(stream).await?)),
        None => Either::Left(stream),
    };
    let mut preface = [0; PREFACE.len()];
    stream.read_exact(&mut preface).await?;
    if &preface != PREFACE {
        let cause = "not HTTP/2; is one side using TLS and the other not?";
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    let chain = if let Either::Right(tls) = &stream { tls.get_ref().1.peer_certificates() } else { None };
    let chain = chain.unwrap_or_default().to_vec();
    Ok((stream, chain))
}

fn report_bad_greeting(state: &State, peer: SocketAddr, error: &io::Error) {
    static FAILURES: LogLimit = LogLimit::new();
    // Any other error is a peer that just left, as a TCP probe does.
    if error.kind() == io::ErrorKind::InvalidData {
        state.metrics.count_refusal("handshake");
        if let Some(times) = FAILURES.admit() {
            tracing::warn!(times, %peer, error = explained(error), "a handshake failed");
        }
    }
}
