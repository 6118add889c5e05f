//! Takes a call's messages into memory: leased, decompressed, and for a stream only a little ahead of need.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use tokio::sync::{mpsc, watch};

use super::budget::{Lease, SMALL_MESSAGE, Use};
use super::crew::{Crew, lane_for};
use super::failure::Failure;
use super::inbox::{Inbox, Prefix};
use super::job::{self, Resident};
use super::overseer::{Halt, Overseer};
use super::requests::Requests;

/// A stream may always hold this much. Beyond it, it reads only enough to keep the workers busy.
const READ_AHEAD: usize = 1 << 20;
/// What it takes to keep track of a message. Without it, empty ones would be free.
const MESSAGE_OVERHEAD: usize = 192;
const INFLATE_STEP: u64 = 256 << 10;

/// What a stream's reader passes on.
pub enum Input {
    Shared(Arc<Resident>),
    Requests(Requests),
    /// How the stream is to end once all before this is answered.
    End(Result<(), Failure>),
}

/// A message's bytes, which give their lease back when the last slice of them is dropped.
struct Message {
    content: Vec<u8>,
    _lease: Lease,
    /// The stream that this message counts against.
    stream: Option<watch::Sender<Held>>,
}

#[derive(Clone, Copy, Default)]
struct Held {
    messages: usize,
    bytes: usize,
}

/// Reads the one message of a unary call, which is refused rather than kept waiting.
pub async fn read_only_message(crew: &Crew, inbox: &mut Inbox) -> Result<Bytes, Failure> {
    let not_one = Failure::Unimplemented("Solve takes exactly one request; SolveBatch takes a stream");
    if !inbox.has_more_promptly().await? {
        return Err(not_one);
    }
    let (prefix, mut content) = read_beginning(inbox).await?;
    let lease = crew.service.budget.admit_now(prefix.length).ok_or(Failure::NoMemory)?;
    inbox.fill_to(&mut content, prefix.length).await?;
    let message = Message { content, _lease: lease, stream: None };
    if inbox.has_more_promptly().await? {
        return Err(not_one);
    }
    Ok(Bytes::from_owner(if prefix.is_compressed { inflate(crew, message).await? } else { message }))
}

/// Reads a stream to its end, or until the server drains.
pub async fn read_stream(crew: &Crew, inbox: &mut Inbox, inputs: mpsc::UnboundedSender<Input>) {
    let (held, mut is_first) = (watch::Sender::default(), true);
    let all = async {
        let mut draining = std::pin::pin!(crew.service.draining.cancelled());
        loop {
            let next = tokio::select! {
                biased;
                () = &mut draining => return Err(Failure::ShuttingDown),
                next = read_next(crew, inbox, &held) => next?,
            };
            let Some(message) = next else { return Ok(()) };
            let (requests, has_shared_grid) = Requests::scan(message)?;
            if has_shared_grid && !is_first {
                return Err(Failure::Invalid(
                    "shared_grid: found in a later message, expected only in the first".into(),
                ));
            }
            if has_shared_grid {
                let message = requests.clone();
                let shared =
                    crew.run(lane_for(message.bytes()), move |overseer| job::share(overseer, &message)).await?;
                drop(inputs.send(Input::Shared(Arc::new(shared))));
            }
            drop(inputs.send(Input::Requests(requests)));
            is_first = false;
            // Thousands of tiny messages may be ready at once, and other calls share this thread.
            tokio::task::coop::consume_budget().await;
        }
    };
    let end = all.await;
    drop(inputs.send(Input::End(end)));
}

async fn read_next(crew: &Crew, inbox: &mut Inbox, held: &watch::Sender<Held>) -> Result<Option<Bytes>, Failure> {
    if !inbox.has_more().await? {
        return Ok(None);
    }
    let (prefix, mut content) = read_beginning(inbox).await?;
    let (workers, budget) = (crew.service.config.workers.get(), &crew.service.budget);
    let may_read = |held: &Held| {
        held.bytes < READ_AHEAD.min(budget.total() / 16)
            || (held.messages <= workers && held.bytes + prefix.length <= budget.total() / 8)
    };
    if !may_read(&held.borrow()) {
        drop(held.subscribe().wait_for(may_read).await);
    }
    let lease = budget.admit((prefix.length + MESSAGE_OVERHEAD).min(crew.service.config.max_message_size)).await?;
    inbox.fill_to(&mut content, prefix.length).await?;
    let mut message = Message { content, _lease: lease, stream: None };
    if prefix.is_compressed {
        message = inflate(crew, message).await?;
    }
    held.send_modify(|held| *held = Held { messages: held.messages + 1, bytes: held.bytes + message.weight() });
    message.stream = Some(held.clone());
    Ok(Some(Bytes::from_owner(message)))
}

/// A little of a message comes before its lease, so that merely announcing one holds nobody up.
async fn read_beginning(inbox: &mut Inbox) -> Result<(Prefix, Vec<u8>), Failure> {
    let (prefix, mut content) = (inbox.prefix().await?, Vec::new());
    inbox.fill_to(&mut content, prefix.length.min(SMALL_MESSAGE)).await?;
    Ok((prefix, content))
}

async fn inflate(crew: &Crew, message: Message) -> Result<Message, Failure> {
    let compressed = Bytes::from_owner(message);
    // The length that the last gzip member claims. It is a good guess, but only a guess.
    let claimed = compressed.last_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    let lane = lane_for(claimed.max(compressed.len()));
    crew.run(lane, move |overseer| inflate_on_worker(&overseer, &compressed, claimed)).await
}

fn inflate_on_worker(overseer: &Overseer, compressed: &[u8], claimed: usize) -> Result<Message, Halt> {
    let (budget, limit) = (&overseer.service.budget, overseer.service.config.max_message_size);
    let room = budget.ceiling(Use::Inflated);
    let mut capacity = if claimed <= limit && compressed.len() + claimed <= room { claimed } else { 0 };
    loop {
        let lease = budget.lease(Use::Inflated, capacity + MESSAGE_OVERHEAD)?;
        let mut decoder = MultiGzDecoder::new(WhileWanted { rest: compressed, overseer });
        let (mut content, mut length) = (Vec::with_capacity(capacity), 0);
        loop {
            // What does not fit is only counted, so a bomb takes no memory.
            let step = match capacity.saturating_sub(length) as u64 {
                0 => io::copy(&mut (&mut decoder).take(INFLATE_STEP), &mut io::sink()).map(|count| count as usize),
                free => (&mut decoder).take(free.min(INFLATE_STEP)).read_to_end(&mut content),
            };
            overseer.check()?;
            match step.map_err(|error| Failure::undecodable(format_args!("bad gzip: {error}")))? {
                0 => break,
                count if length + count > limit => return Err(Failure::MessageTooLarge { limit }.into()),
                count => length += count,
            }
        }
        if length <= capacity {
            content.shrink_to_fit();
            return Ok(Message { content, _lease: lease, stream: None });
        }
        if compressed.len() + length > room {
            return Err(Failure::NeverFits { needed: compressed.len() + length, limit: room }.into());
        }
        capacity = length;
    }
}

/// Input that ends when its call does. The decoder can read any amount of it without giving a byte back.
struct WhileWanted<'a> {
    rest: &'a [u8],
    overseer: &'a Overseer,
}

impl Read for WhileWanted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.overseer.check().map_err(io::Error::other)?;
        self.rest.read(buffer)
    }
}

impl Message {
    fn weight(&self) -> usize {
        self.content.len() + MESSAGE_OVERHEAD
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.content
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        if let Some(stream) = &self.stream {
            stream.send_modify(|held| *held = Held { messages: held.messages - 1, bytes: held.bytes - self.weight() });
        }
    }
}
