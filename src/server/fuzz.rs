//! The scan of a message's fields, against prost's decoding of the whole.

use bytes::Bytes;
use prost::Message;

use super::error::Error;
use super::requests::{Requests, shared_grid_parts};
pub use super::transport::filter::fuzz::frames;
use crate::proto::convert::{BYTES_A_GOAL, bytes_for_goals};
use crate::proto::decode::{self, Fault};
use crate::proto::{SolveBatchRequest, SolveRequest};

/// Our decoding gives what prost's does, unless it finds a field that prost passes over. The goals are counted right.
pub fn fields(bytes: &[u8]) {
    let message = Bytes::copy_from_slice(bytes);
    // A number may be NaN, which equals nothing.
    let encoded = |found: Option<SolveBatchRequest>| found.map(|found| found.encode_to_vec());
    match (in_pieces(&message), SolveBatchRequest::decode(bytes)) {
        // What prost encodes has only known fields.
        (Err(Error::Invalid(_)), Ok(theirs)) => {
            assert_eq!(encoded(in_pieces(&theirs.encode_to_vec().into()).ok()), encoded(Some(theirs)));
        }
        (ours, theirs) => assert_eq!(encoded(ours.ok()), encoded(theirs.ok())),
    }
    let mut ours = SolveRequest::default();
    match decode::request(&message, &message, &mut ours) {
        Err(Fault::Unknown { .. }) => {}
        Err(Fault::Malformed(_)) => assert!(SolveRequest::decode(bytes).is_err()),
        Ok(()) => {
            assert_eq!(bytes_for_goals(bytes), Ok(ours.goals.len() * BYTES_A_GOAL));
            assert_eq!(SolveRequest::decode(bytes).map(|theirs| theirs.encode_to_vec()), Ok(ours.encode_to_vec()));
        }
    }
}

fn in_pieces(message: &Bytes) -> Result<SolveBatchRequest, Error> {
    let (mut rest, mut found) = (Requests::scan(message.clone(), true)?.0, SolveBatchRequest::default());
    while !rest.is_empty() {
        for request in rest.split_to(3, 40).iter() {
            decode::request(request.message, request.bytes, found.requests.push_mut(SolveRequest::default()))?;
        }
    }
    for field in crate::proto::fields::fields(message).flatten().filter(|field| field.number == 3) {
        found.edits.push(decode::edit(&message[field.content])?);
    }
    for part in shared_grid_parts(message) {
        decode::grid(&part, &part, found.shared_grid.get_or_insert_default())?;
    }
    Ok(found)
}
