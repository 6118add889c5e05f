//! What the calls of one connection share with each other and with its socket.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use futures_util::task::AtomicWaker;
use h2::Reason;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::filter::Filter;
use crate::server::memory::Holdings;

pub struct Peer {
    pub address: SocketAddr,
    pub filter: Mutex<Filter>,
    /// Wakes the connection's task, for it to deliver frames.
    pub reader: AtomicWaker,
    pub open_calls: AtomicUsize,
    pub holdings: Arc<Holdings>,
    /// Each connection may make one health call beyond the limit, so that a probe always gets through.
    pub health_permit: Arc<Semaphore>,
    /// The authority that signed the client's certificate is no longer trusted.
    pub revoked: CancellationToken,
    /// The streams whose calls have ended with replies still unsent, and since when.
    pub unread: Mutex<HashMap<u32, Instant>>,
}

impl Peer {
    pub fn new(address: SocketAddr) -> Arc<Self> {
        let (filter, reader, open_calls, holdings, revoked, unread) = Default::default();
        let health_permit = Arc::new(Semaphore::new(1));
        Arc::new(Self { address, filter, reader, open_calls, holdings, health_permit, revoked, unread })
    }

    /// Runs `change`, and wakes the connection if that leaves frames to deliver.
    pub fn change_filter(&self, change: impl FnOnce(&mut Filter)) {
        let mut filter = self.filter.lock();
        change(&mut filter);
        if filter.has_frames_ready() {
            drop(filter);
            self.reader.wake();
        }
    }

    /// Resets the streams whose last replies have been unread for `timeout`, and counts them.
    pub fn reset_unread(&self, timeout: Duration) -> usize {
        let overdue: Vec<_> = self.unread.lock().extract_if(|_, since| since.elapsed() >= timeout).collect();
        self.change_filter(|filter| {
            for &(id, _) in &overdue {
                // Clients read this as RESOURCE_EXHAUSTED.
                filter.reset(id, Reason::ENHANCE_YOUR_CALM);
            }
        });
        overdue.len()
    }
}
