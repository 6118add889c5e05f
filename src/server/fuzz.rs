//! The scan of a message's fields, against prost's decoding of the whole.

use bytes::Bytes;
use prost::Message;

use super::requests::{Requests, shared_grid_parts};
use crate::proto::convert::{BYTES_A_GOAL, bytes_for_goals};
use crate::proto::{Grid, SolveBatchRequest, SolveRequest};

/// Decoding piece by piece gives what decoding at once does, and the goals are counted right.
pub fn fields(bytes: &[u8]) {
    let message = Bytes::copy_from_slice(bytes);
    assert_eq!(in_pieces(&message), SolveBatchRequest::decode(bytes).ok());
    if let Ok(request) = SolveRequest::decode(bytes) {
        assert_eq!(bytes_for_goals(bytes), Ok(request.goals.len() * BYTES_A_GOAL));
    }
}

fn in_pieces(message: &Bytes) -> Option<SolveBatchRequest> {
    let (mut rest, mut found) = (Requests::scan(message.clone(), true).ok()?, SolveBatchRequest::default());
    while !rest.is_empty() {
        for request in rest.split_to(3, 40).iter() {
            found.requests.push(SolveRequest::decode(request.bytes).ok()?);
        }
    }
    for part in shared_grid_parts(message) {
        found.shared_grid.get_or_insert_with(Grid::default).merge(part).ok()?;
    }
    Some(found)
}
