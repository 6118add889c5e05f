//! Accepts connections up to a cap, and passes on those that promptly begin to speak HTTP/2.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_stream::Stream;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::either::Either;
use tonic::transport::server::Connected;

use crate::certificates::explained;
use crate::server::log_limit::LogLimit;
use crate::server::state::State;

const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const MAX_GREETING_TIME: Duration = Duration::from_secs(10);

pub struct Connection {
    /// What we have read of the stream and the transport has not.
    preface: &'static [u8],
    stream: Either<TcpStream, Box<TlsStream<TcpStream>>>,
    peer: SocketAddr,
    _slot: OwnedSemaphorePermit,
}

pub fn connections(state: &'static State, listener: TcpListener) -> impl Stream<Item = io::Result<Connection>> {
    let (greeted, connections) = mpsc::channel(1);
    let slots = Arc::new(Semaphore::new(state.config.max_connections.get() as usize));
    tokio::spawn(async move {
        // The port closes as a shutdown begins.
        while let Some((stream, peer)) = state.shutdown.begun.run_until_cancelled(accept(&listener)).await {
            let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
                static FULL: LogLimit = LogLimit::new();
                state.metrics.count_refusal("connections");
                if let Some(times) = FULL.admit() {
                    tracing::warn!(times, "closing new connections because --max-connections are open");
                }
                continue;
            };
            let (greeted, tls) = (greeted.clone(), state.credentials.acceptor());
            tokio::spawn(async move {
                match timeout(state.config.stall_timeout.min(MAX_GREETING_TIME), greet(stream, peer, tls, slot)).await {
                    Ok(Ok(connection)) => drop(greeted.send(Ok(connection)).await),
                    Ok(Err(error)) => report_bad_greeting(state, peer, &error),
                    Err(_) => state.metrics.count_refusal("handshake"),
                }
            });
        }
    });
    ReceiverStream::new(connections)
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

async fn greet(
    stream: TcpStream,
    peer: SocketAddr,
    tls: Option<TlsAcceptor>,
    slot: OwnedSemaphorePermit,
) -> io::Result<Connection> {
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
    Ok(Connection { preface: PREFACE, stream, peer, _slot: slot })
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

impl Connected for Connection {
    type ConnectInfo = SocketAddr;

    fn connect_info(&self) -> SocketAddr {
        self.peer
    }
}

impl AsyncRead for Connection {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { preface, stream, .. } = self.get_mut();
        if preface.is_empty() {
            Pin::new(stream).poll_read(context, buffer)
        } else {
            Pin::new(preface).poll_read(context, buffer)
        }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
