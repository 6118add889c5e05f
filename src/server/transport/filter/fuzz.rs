//! Plays a script to `h2` alone and to `h2` behind the filter, and compares what they conclude.

mod script;
mod side;
mod wire;

use super::STREAM_WINDOW;
use script::{Script, Step};
use side::Side;

/// What happened in one script, so that a test can tell that its scripts reach every part of the rule.
#[derive(Default)]
#[cfg_attr(not(test), allow(dead_code))]
pub struct Seen {
    pub most_held: usize,
    pub whole_bodies: usize,
    pub resets: Vec<h2::Reason>,
    pub goaway: Option<h2::Reason>,
}

/// For any frames, cut anywhere, `h2` sees the same requests, bodies and errors, and no more is held than the rule allows.
pub fn frames(bytes: &[u8]) {
    play(bytes);
}

pub fn play(bytes: &[u8]) -> Seen {
    let Script { steps, max_streams } = Script::new(bytes);
    let (mut alone, mut filtered) = (Side::new(false, max_streams), Side::new(true, max_streams));
    let mut most_held = 0;
    for step in steps.iter().chain([&Step::ReadAll]) {
        alone.play(step);
        filtered.play(step);
        if alone.goaway.is_some() || filtered.goaway.is_some() {
            break;
        }
        let is_in_headers = filtered.peer.filter.lock().output.after_headers.is_some();
        for (id, call) in filtered.calls.iter().filter(|(id, _)| !alone.resets.contains_key(id)) {
            // Until a block of headers ends, `h2` can be given nothing else.
            let may_wait = call.is_admitted && !call.has_asked || call.was_admitted && is_in_headers;
            let held = alone.calls[id].arrived - call.arrived;
            assert!(held <= if may_wait { STREAM_WINDOW as usize } else { 0 }, "stream {id} has {held} bytes held");
            most_held = most_held.max(held);
        }
        for stream in filtered.peer.filter.lock().streams.values().filter(|stream| !stream.held.is_empty()) {
            assert!(stream.reader == super::Reader::Busy && stream.unread <= STREAM_WINDOW as usize);
        }
    }
    compare(&alone, &filtered);
    let whole_bodies = filtered.calls.values().filter(|call| call.is_whole && !call.body.is_empty()).count();
    let goaway = filtered.goaway.as_ref().map(|goaway| goaway.reason);
    Seen { most_held, whole_bodies, resets: filtered.resets.into_values().collect(), goaway }
}

fn compare(alone: &Side, filtered: &Side) {
    // The filter may spare `h2` its limit on small frames, and the connection then goes on.
    if alone.goaway.as_ref().is_some_and(|goaway| goaway.detail == "too_many_data_frames") {
        return assert!(filtered.requests.starts_with(&alone.requests));
    }
    assert_eq!((&alone.requests, &alone.goaway), (&filtered.requests, &filtered.goaway));
    assert_eq!((&alone.resets, &alone.replies), (&filtered.resets, &filtered.replies));
    let is_cut_short = alone.goaway.is_some() || filtered.peer.filter.lock().output.after_headers.is_some();
    for ((id, theirs), ours) in alone.calls.iter().zip(filtered.calls.values()) {
        assert!(theirs.body.starts_with(&ours.body), "the bodies of stream {id} differ");
        if !is_cut_short && !alone.resets.contains_key(id) {
            assert_eq!((theirs.body.len(), theirs.is_whole), (ours.body.len(), ours.is_whole));
            assert_eq!((&theirs.trailers, theirs.error), (&ours.trailers, ours.error));
        }
    }
}
