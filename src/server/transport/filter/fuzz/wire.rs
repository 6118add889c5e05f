//! A connection in memory.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::{Buf, BufMut, BytesMut};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_util::io::poll_read_buf;

use crate::server::transport::frame::{HEAD, Head, is_oversized};
use crate::server::transport::socket::PREFACE;

#[derive(Clone, Default)]
pub struct Wire {
    /// By the client, and not yet read.
    pub sent: Arc<Mutex<BytesMut>>,
    /// By the server.
    pub written: Arc<Mutex<BytesMut>>,
}

/// Pauses after each frame. What `h2` concludes also depends on when it gets to write, and this makes that the same on
/// both sides.
pub struct Paced {
    reader: Pin<Box<dyn AsyncRead>>,
    unread: BytesMut,
    left_of_frame: usize,
}

impl Paced {
    pub fn new(reader: impl AsyncRead + 'static) -> Self {
        Self { reader: Box::pin(reader), unread: BytesMut::new(), left_of_frame: PREFACE.len() }
    }
}

impl AsyncRead for Paced {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { reader, unread, left_of_frame } = self.get_mut();
        while poll_read_buf(reader.as_mut(), context, unread)?.is_ready() {}
        let length = (*left_of_frame).min(unread.len()).min(buffer.remaining());
        if length > 0 {
            buffer.put(unread.take(length));
            *left_of_frame -= length;
            return Poll::Ready(Ok(()));
        }
        let next = if is_oversized(unread) { Some(usize::MAX) } else { Head::read(unread).map(|it| HEAD + it.length) };
        if let (0, Some(next)) = (*left_of_frame, next) {
            *left_of_frame = next;
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

impl AsyncRead for Wire {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let sent = &mut *self.sent.lock();
        if sent.is_empty() {
            return Poll::Pending;
        }
        buffer.put(sent.take(buffer.remaining()));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.written.lock().extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
