//! Reads gRPC messages from a request body. Unlike tonic's decoder, it shows a message's length before it
//! buffers any of it, which is when the server decides whether to take it.

use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use http::HeaderMap;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};
use tonic::body::Body;

use super::failure::Failure;

pub const PREFIX_LENGTH: usize = 5;

/// What precedes each message.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub is_compressed: bool,
    pub length: usize,
}

pub struct Inbox {
    body: Body,
    /// What is left of the latest HTTP/2 frame.
    unread: Bytes,
    is_gzip: bool,
    max_length: usize,
    stall_timeout: Duration,
    /// How much longer the current message may keep us waiting.
    time_left: Duration,
}

impl Inbox {
    pub fn new(headers: &HeaderMap, body: Body, max_length: usize, stall_timeout: Duration) -> Result<Self, Failure> {
        let is_gzip = match headers.get("grpc-encoding").map(http::HeaderValue::as_bytes) {
            None | Some(b"identity") => false,
            Some(b"gzip") => true,
            Some(_) => return Err(Failure::Unimplemented("the only compression that the server reads is gzip")),
        };
        Ok(Self { body, unread: Bytes::new(), is_gzip, max_length, stall_timeout, time_left: stall_timeout })
    }

    /// Waits, for as long as it takes, until another message begins or the input ends.
    pub async fn has_more(&mut self) -> Result<bool, Failure> {
        self.time_left = self.stall_timeout;
        self.fill().await
    }

    /// As [`Self::has_more`], but the wait counts as part of the current message.
    pub async fn has_more_promptly(&mut self) -> Result<bool, Failure> {
        if !self.unread.is_empty() {
            return Ok(true);
        }
        let began = Instant::now();
        let has_more = timeout(self.time_left, self.fill()).await.map_err(|_| Failure::StalledSending)?;
        // A message that trickles in may never leave the timer waiting long enough to fire.
        self.time_left = self.time_left.checked_sub(began.elapsed()).ok_or(Failure::StalledSending)?;
        has_more
    }

    pub async fn prefix(&mut self) -> Result<Prefix, Failure> {
        let mut bytes = [0; PREFIX_LENGTH];
        self.read(&mut bytes[..], PREFIX_LENGTH).await?;
        let [flag, length @ ..] = bytes;
        let length = u32::from_be_bytes(length) as usize;
        match flag {
            _ if length > self.max_length => Err(Failure::MessageTooLarge { limit: self.max_length }),
            1 if !self.is_gzip => {
                Err(Failure::undecodable("it is marked as compressed, but grpc-encoding is not gzip"))
            }
            0 | 1 => Ok(Prefix { is_compressed: flag == 1, length }),
            _ => Err(Failure::undecodable("its compression flag is neither 0 nor 1")),
        }
    }

    /// Reads on until `content` has `length` bytes.
    pub async fn fill_to(&mut self, content: &mut Vec<u8>, length: usize) -> Result<(), Failure> {
        let missing = length - content.len();
        content.reserve_exact(missing);
        self.read(content, missing).await
    }

    /// Reads and drops all further input, for a bounded time.
    pub async fn discard_rest(mut self) {
        let all = async { while let Some(Ok(_)) = self.body.frame().await {} };
        drop(timeout(self.stall_timeout, all).await);
    }

    async fn read(&mut self, mut into: impl BufMut, mut count: usize) -> Result<(), Failure> {
        while count > 0 {
            if !self.has_more_promptly().await? {
                return Err(Failure::undecodable("the input ends in the middle of it"));
            }
            let available = count.min(self.unread.len());
            into.put_slice(&self.unread[..available]);
            self.unread.advance(available);
            count -= available;
        }
        Ok(())
    }

    async fn fill(&mut self) -> Result<bool, Failure> {
        while self.unread.is_empty() {
            let Some(frame) = self.body.frame().await else { return Ok(false) };
            self.unread = frame.map_err(|_| Failure::Cancelled)?.into_data().unwrap_or_default();
        }
        Ok(true)
    }
}
