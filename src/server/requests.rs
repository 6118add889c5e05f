//! Finds the requests and the edits in a `SolveBatchRequest` without decoding them.
//!
//! Decoding is the workers' job. It must also wait until the requests are counted, because a few bytes of
//! empty ones decode into a hundred times their size.

use std::collections::VecDeque;
use std::ops::Range;

use bytes::Bytes;

use super::error::Error;
use crate::grid::Edit;
use crate::proto::convert;
use crate::proto::decode::{self, Fault};
use crate::proto::fields::{Field, fields};

const NAME: &str = "SolveBatchRequest";
const MAX_REQUESTS: usize = 100_000;
const REQUESTS_FIELD: usize = 1;
const SHARED_GRID_FIELD: usize = 2;
const EDITS_FIELD: usize = 3;

/// Consecutive requests, from any number of messages.
#[derive(Clone, Default)]
pub struct Requests(VecDeque<Run>);

/// Whole fields of one message, with at least one request among them.
#[derive(Clone)]
struct Run {
    message: Bytes,
    fields: Range<usize>,
    requests: usize,
}

/// One undecoded `SolveRequest`.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// All of it stays in memory for as long as any part does.
    pub message: &'a Bytes,
    pub bytes: &'a [u8],
}

impl Requests {
    /// Also tells whether the message has edits.
    pub fn scan(message: Bytes, is_first: bool) -> Result<(Self, bool), Error> {
        let mut counts = [0; 3];
        for field in fields(&message) {
            let field = field.filter(|field| field.is_delimited || field.number > EDITS_FIELD);
            let (count, what) = match field.ok_or(Fault::Malformed(NAME))?.number {
                REQUESTS_FIELD => (&mut counts[0], "requests"),
                SHARED_GRID_FIELD => (&mut counts[1], "parts of a shared_grid"),
                EDITS_FIELD => (&mut counts[2], "edits"),
                number => return Err(Fault::Unknown { message: NAME, number }.into()),
            };
            *count += 1;
            if *count > MAX_REQUESTS {
                return Err(Error::TooMany { limit: MAX_REQUESTS, what });
            }
        }
        let (requests, has_shared_grid) = (counts[0], counts[1] > 0);
        if has_shared_grid && !is_first {
            return Err(Error::Invalid("shared_grid: found in a later message, expected only in the first".into()));
        }
        let run = Run { fields: 0..message.len(), message, requests };
        Ok((Self((requests > 0).then_some(run).into_iter().collect()), counts[2] > 0))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|run| run.fields.len()).sum()
    }

    pub fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = Request<'_>> {
        self.0.iter().flat_map(|Run { message, fields, .. }| {
            let fields = &message[fields.clone()];
            numbered(fields, REQUESTS_FIELD).map(move |field| Request { message, bytes: &fields[field.content] })
        })
    }

    /// Splits off the first requests, until there are `count` or they have `bytes`.
    pub fn split_to(&mut self, mut count: usize, mut bytes: usize) -> Self {
        let mut taken = VecDeque::new();
        while count > 0
            && bytes > 0
            && let Some(mut run) = self.0.pop_front()
        {
            if run.requests > count || run.fields.len() > bytes {
                let ends = numbered(&run.message[run.fields.clone()], REQUESTS_FIELD).map(|field| field.content.end);
                let last = ends.zip(1..).find(|&(end, number)| number == count || end >= bytes);
                if let Some((end, requests)) = last.filter(|&(_, requests)| requests < run.requests) {
                    let cut = run.fields.start + end;
                    self.0.push_front(Run {
                        fields: cut..run.fields.end,
                        requests: run.requests - requests,
                        ..run.clone()
                    });
                    (run.fields.end, run.requests) = (cut, requests);
                }
            }
            (count, bytes) = (count - run.requests, bytes.saturating_sub(run.fields.len()));
            taken.push_back(run);
        }
        Self(taken)
    }
}

/// Protobuf lets a message come in parts that are to be merged.
pub fn shared_grid_parts(message: &Bytes) -> impl Iterator<Item = Bytes> {
    numbered(message, SHARED_GRID_FIELD).map(|field| message.slice(field.content))
}

/// The edits of a message that has been scanned, for a grid of this `size`.
pub fn edits(message: &[u8], size: (usize, usize)) -> impl Iterator<Item = Result<Edit, Error>> {
    let read = move |field: Field| convert::edit(decode::edit(&message[field.content])?, size).map_err(Error::Invalid);
    numbered(message, EDITS_FIELD).map(read)
}

fn numbered(message: &[u8], number: usize) -> impl Iterator<Item = Field> {
    fields(message).flatten().filter(move |field| field.number == number)
}
