use std::collections::HashSet;

use fastrand::Rng;

use super::super::frame::PADDED;
use super::*;

const WINDOW: usize = STREAM_WINDOW as usize;

/// A filter whose stream 1 is admitted and busy.
fn filter() -> Filter {
    let mut filter = Filter::default();
    pass(&mut filter, &[frame(SETTINGS, ACK, 0, &[]), request(1)].concat());
    filter.admit(1, &HeaderMap::new());
    filter
}

fn request(id: u32) -> Bytes {
    frame(HEADERS, END_HEADERS, id, &[&[0x83]])
}

/// What `h2` sees once `bytes` have arrived.
fn pass(filter: &mut Filter, bytes: &[u8]) -> Vec<u8> {
    let (mut received, mut seen) = (BytesMut::from(bytes), Vec::new());
    loop {
        filter.end_turn();
        filter.receive(&mut received);
        filter.deliver(&mut seen);
        if !filter.is_turn_over() {
            return seen;
        }
    }
}

#[test]
fn h2_concludes_the_same_behind_the_filter() {
    let (mut most_held, mut whole_bodies, mut resets, mut goaways) = (0, 0, HashSet::new(), HashSet::new());
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let choices: Vec<_> = (0..rng.usize(20..300)).map(|_| rng.u8(..)).collect();
        let seen = std::panic::catch_unwind(|| fuzz::play(&choices)).unwrap_or_else(|_| panic!("seed {seed}"));
        (most_held, whole_bodies) = (most_held.max(seen.most_held), whole_bodies + seen.whole_bodies);
        resets.extend(seen.resets.into_iter().map(u32::from));
        goaways.extend(seen.goaway.map(u32::from));
    }
    assert!(most_held > WINDOW / 10 * 9 && whole_bodies > 200, "{most_held}, {whole_bodies}");
    for reason in [Reason::PROTOCOL_ERROR, Reason::FLOW_CONTROL_ERROR, Reason::REFUSED_STREAM] {
        assert!(resets.contains(&reason.into()), "{reason:?}");
    }
    assert!(goaways.contains(&Reason::FRAME_SIZE_ERROR.into()) && goaways.contains(&Reason::PROTOCOL_ERROR.into()));
}

#[test]
fn tiny_frames_are_merged_with_their_padding() {
    let mut filter = filter();
    assert!(pass(&mut filter, &frame(DATA, PADDED, 1, &[&[1, b'x', 0]]).repeat(257)).is_empty());
    filter.ask(1);
    let full = frame(DATA, PADDED, 1, &[&[255], &[b'x'; 128], &[0; 255]]);
    assert_eq!(pass(&mut filter, &[]), [&full[..], &full, &frame(DATA, PADDED, 1, &[&[1, b'x', 0]])].concat());
}

#[test]
fn what_h2_has_and_what_is_held_make_at_most_one_window() {
    let (mut filter, data) = (filter(), frame(DATA, 0, 1, &[&[0; WINDOW / 64]]));
    assert!(pass(&mut filter, &data.repeat(64)).is_empty());
    filter.ask(1);
    assert_eq!(pass(&mut filter, &[]), data.repeat(64));
    filter.count_read(1, WINDOW / 4);
    assert!(pass(&mut filter, &data.repeat(16)).is_empty());
    assert_eq!(pass(&mut filter, &data), data.repeat(17));
}

#[test]
fn a_large_frame_is_held_in_the_buffer_that_it_was_read_into() {
    let (mut filter, large) = (filter(), frame(DATA, 0, 1, &[&vec![7; 2 * LARGE]]));
    let mut received = BytesMut::from(&large[..100]);
    filter.receive(&mut received);
    let data = received[HEAD..].as_ptr();
    received.extend_from_slice(&large[100..]);
    filter.receive(&mut received);
    filter.ask(1);
    assert_eq!(filter.output.ready.back().unwrap().as_ptr(), data);
}

#[test]
fn a_turn_ends_before_unmerged_frames_pile_up() {
    let (mut filter, crumb) = (filter(), frame(DATA, 0, 3, &[b"x"]));
    pass(&mut filter, &request(3));
    filter.end_turn();
    let mut received = BytesMut::from(&crumb.repeat(FRAMES_A_TURN + 5)[..]);
    filter.receive(&mut received);
    assert!(filter.is_turn_over() && received == crumb.repeat(5));
}

#[test]
fn streams_without_a_call_are_forgotten_but_can_still_be_admitted() {
    let mut filter = filter();
    pass(&mut filter, &(1..5000).flat_map(|count| request(1 + 2 * count)).collect::<Vec<_>>());
    assert!(filter.streams.len() <= MAX_TRACKED);
    filter.admit(3, &HeaderMap::new());
    assert!(pass(&mut filter, &[1, 3].map(|id| frame(DATA, 0, id, &[b"x"])).concat()).is_empty());
}

#[test]
fn our_reset_waits_for_the_end_of_a_block_of_headers() {
    let (mut filter, begun) = (filter(), frame(HEADERS, 0, 3, &[&[0x83]]));
    assert_eq!(pass(&mut filter, &begun), begun);
    filter.reset(1, Reason::ENHANCE_YOUR_CALM);
    assert!(pass(&mut filter, &[]).is_empty());
    let seen = pass(&mut filter, &frame(CONTINUATION, END_HEADERS, 3, &[&[0x84]]));
    assert!(seen[3] == CONTINUATION && seen.ends_with(&frame(RST_STREAM, 0, 1, &[&[0, 0, 0, 8]])));
}

#[test]
fn a_client_cannot_name_a_stream_itself() {
    let value = HeaderValue::from_bytes(b"00000000000000000001\xFF\xFF\xFF\xFF").unwrap();
    let headers = HeaderMap::from_iter([(header::VIA, value)]);
    assert_eq!(Filter::default().stream_header.read(&headers), None);
}
