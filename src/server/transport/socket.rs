//! A connection as tonic sees it: what it reads has passed through the [`Filter`](super::filter::Filter).

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::io::{poll_read_buf, poll_write_buf};
use tokio_util::sync::DropGuard;
use tonic::transport::server::Connected;

use super::peer::Peer;

pub const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const READ_BYTES: usize = 64 << 10;
/// A smaller write first lets the connection's other calls add their replies.
const SMALL_WRITE: usize = 1 << 10;

pub type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub struct Socket<S = Stream> {
    stream: S,
    peer: Arc<Peer>,
    /// What we have read of the preface and tonic has not.
    preface: &'static [u8],
    /// What the filter has not taken yet.
    received: BytesMut,
    /// What is left to write of our own frames.
    outgoing: BytesMut,
    has_yielded: bool,
    _closed: DropGuard,
}

impl<S: AsyncWrite + Unpin> Socket<S> {
    /// The preface has been read from `stream`.
    pub fn new(stream: S, peer: Arc<Peer>, closed: DropGuard) -> Self {
        let (received, outgoing) = Default::default();
        Self { stream, peer, preface: PREFACE, received, outgoing, has_yielded: false, _closed: closed }
    }

    fn poll_outgoing(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.outgoing.is_empty() {
            ready!(poll_write_buf(Pin::new(&mut self.stream), context, &mut self.outgoing))?;
        }
        Poll::Ready(Ok(()))
    }
}

impl Connected for Socket {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl<S: AsyncRead + Unpin> AsyncRead for Socket<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { stream, peer, preface, received, .. } = self.get_mut();
        if !preface.is_empty() {
            return Pin::new(preface).poll_read(context, buffer);
        }
        peer.reader.register(context.waker());
        let room = buffer.remaining();
        loop {
            let mut filter = peer.filter.lock();
            filter.receive(received);
            filter.deliver(buffer);
            if buffer.remaining() < room || room == 0 {
                return Poll::Ready(Ok(()));
            }
            if filter.is_turn_over() {
                filter.end_turn();
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            drop(filter);
            if received.len() == received.capacity() || received.capacity() < READ_BYTES / 4 {
                received.reserve(READ_BYTES);
            }
            let read = poll_read_buf(Pin::new(&mut *stream), context, received);
            if read.is_pending() {
                peer.filter.lock().end_turn();
                if received.is_empty() {
                    // An idle connection keeps no buffer.
                    *received = BytesMut::new();
                }
            }
            if ready!(read)? == 0 {
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Socket<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_outgoing(context))?;
        let is_small = parts.iter().map(|part| part.len()).sum::<usize>() < SMALL_WRITE;
        self.has_yielded = !self.has_yielded && is_small && self.peer.open_calls.load(Relaxed) > 1;
        if self.has_yielded {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    /// Otherwise a frame's head and its data would each take a system call and a packet.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// `h2` flushes only between frames, so this is where ours can go.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let more = std::mem::take(&mut self.peer.filter.lock().outgoing);
        self.outgoing.unsplit(more);
        ready!(self.poll_outgoing(context))?;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
