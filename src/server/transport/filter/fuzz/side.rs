//! One `h2` server with its calls, driven by hand. It grants no windows, since its calls release nothing.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use bytes::{Buf, Bytes};
use h2::Reason;
use h2::server::{Connection, SendResponse};
use http::{HeaderMap, header};
use tokio::io::{AsyncReadExt, Join};
use tokio_util::sync::CancellationToken;

use super::script::Step;
use super::wire::{Paced, Wire};
use crate::proto::CONNECTION_WINDOW;
use crate::server::transport::filter::STREAM_WINDOW;
use crate::server::transport::frame::{HEAD, HEADERS, Head, MAX_FRAME, RST_STREAM};
use crate::server::transport::peer::Peer;
use crate::server::transport::socket::{PREFACE, Socket};
use crate::server::transport::stream_header;

const GOAWAY: u8 = 7;

pub struct Side {
    pub peer: Arc<Peer>,
    pub requests: Vec<String>,
    pub calls: BTreeMap<u32, Call>,
    /// The first reason that the server gave for each stream.
    pub resets: BTreeMap<u32, Reason>,
    /// The streams that got a response, from their call or from `h2`.
    pub replies: Vec<u32>,
    pub goaway: Option<GoAway>,
    is_filtered: bool,
    wire: Wire,
    connection: Connection<Join<Paced, Wire>, Bytes>,
    woken: Arc<Woken>,
}

#[derive(Debug, PartialEq)]
pub struct GoAway {
    pub reason: Reason,
    pub detail: Bytes,
    last_stream: u32,
}

pub struct Call {
    pub body: Vec<u8>,
    /// The data that `h2` has seen, whether or not the call has read it.
    pub arrived: usize,
    pub trailers: Option<HeaderMap>,
    pub is_whole: bool,
    pub error: Option<Reason>,
    pub is_admitted: bool,
    pub was_admitted: bool,
    /// It has read all that it could, and nothing has arrived since.
    pub has_asked: bool,
    headers: HeaderMap,
    input: h2::RecvStream,
    output: SendResponse<Bytes>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Side {
    pub fn new(is_filtered: bool, max_streams: u32) -> Self {
        let (wire, peer) = (Wire::default(), Peer::new(([127, 0, 0, 1], 0).into()));
        let socket = if is_filtered {
            Paced::new(Socket::new(wire.clone(), Arc::clone(&peer), CancellationToken::new().drop_guard()))
        } else {
            Paced::new(AsyncReadExt::chain(&PREFACE[..], wire.clone()))
        };
        let handshake = h2::server::Builder::new()
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(MAX_FRAME)
            .max_concurrent_streams(max_streams)
            .max_header_list_size((16 << 10) + if is_filtered { stream_header::SIZE } else { 0 })
            // These would make the outcome depend on the clock, or on how many frames follow a reset.
            .reset_stream_duration(Duration::from_hours(1))
            .max_concurrent_reset_streams(usize::MAX)
            .max_pending_accept_reset_streams(usize::MAX)
            .max_local_error_reset_streams(None)
            .handshake(tokio::io::join(socket, wire.clone()));
        let Poll::Ready(Ok(connection)) = pin!(handshake).poll(&mut Context::from_waker(Waker::noop())) else {
            panic!("the preface is there")
        };
        let (requests, calls, resets, replies, goaway, woken) = Default::default();
        let mut side = Self { peer, requests, calls, resets, replies, goaway, is_filtered, wire, connection, woken };
        side.settle();
        side
    }

    pub fn play(&mut self, step: &Step) {
        match *step {
            Step::Arrive(ref bytes) => {
                self.wire.sent.lock().extend_from_slice(bytes);
                self.calls.values_mut().for_each(|call| call.has_asked = false);
            }
            Step::Admit(id) if let Some(call) = self.calls.get_mut(&id).filter(|call| !call.was_admitted) => {
                (call.is_admitted, call.was_admitted, call.has_asked) = (true, true, false);
                self.peer.filter.lock().admit(id, &call.headers);
            }
            Step::Leave(id) if let Some(call) = self.calls.get_mut(&id) => {
                call.is_admitted = false;
                self.peer.filter.lock().close(id);
            }
            Step::Respond(id) if let Some(call) = self.calls.get_mut(&id).filter(|call| call.has_asked) => {
                drop(call.output.send_response(http::Response::new(()), true));
            }
            Step::Read(id) => self.read(id),
            Step::ReadAll => self.calls.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.read(id)),
            _ => {}
        }
        self.settle();
    }

    fn read(&mut self, id: u32) {
        let context = &mut Context::from_waker(Waker::noop());
        // The first time asks for what is held.
        for _ in 0..2 {
            let Some(call) = self.calls.get_mut(&id) else { return };
            while let Poll::Ready(next) = call.input.poll_data(context) {
                match next {
                    Some(Ok(data)) => {
                        call.body.extend_from_slice(&data);
                        continue;
                    }
                    Some(Err(error)) => call.error = error.reason(),
                    None => call.finish(context),
                }
                break;
            }
            call.has_asked = true;
            self.peer.filter.lock().ask(id);
            self.settle();
        }
    }

    /// Runs the connection until it has nothing more to do.
    fn settle(&mut self) {
        let waker = Waker::from(Arc::clone(&self.woken));
        while self.goaway.is_none() {
            match self.connection.poll_accept(&mut Context::from_waker(&waker)) {
                Poll::Ready(Some(Ok((request, output)))) => self.begin(request, output),
                Poll::Pending if self.woken.0.swap(false, Relaxed) => {}
                _ => break,
            }
        }
        self.calls.values_mut().for_each(|call| call.arrived = call.input.flow_control().used_capacity());
        self.read_replies();
    }

    fn begin(&mut self, request: http::Request<h2::RecvStream>, output: SendResponse<Bytes>) {
        let ((head, input), id) = (request.into_parts(), output.stream_id().as_u32());
        if self.is_filtered {
            let named = self.peer.filter.lock().stream_header.read(&head.headers);
            assert_eq!(named, head.headers.values().any(is_ours).then_some(id));
        }
        let headers = without_ours(&head.headers);
        self.requests.push(format!("{id} {} {} {headers:?}", head.method, head.uri));
        let (body, arrived, trailers, is_whole, error, is_admitted, was_admitted, has_asked) = Default::default();
        self.calls.insert(
            id,
            Call {
                body,
                arrived,
                trailers,
                is_whole,
                error,
                is_admitted,
                was_admitted,
                has_asked,
                headers,
                input,
                output,
            },
        );
    }

    fn read_replies(&mut self) {
        let written = &mut self.wire.written.lock();
        while let Some(head) = Head::read(written) {
            let mut payload = written.split_to(HEAD + head.length).split_off(HEAD).freeze();
            match head.kind {
                HEADERS => self.replies.push(head.stream),
                RST_STREAM => _ = self.resets.entry(head.stream).or_insert(payload.get_u32().into()),
                GOAWAY => {
                    let (last_stream, reason) = (payload.get_u32(), payload.get_u32().into());
                    self.goaway = Some(GoAway { reason, detail: payload, last_stream });
                }
                _ => {}
            }
        }
    }
}

impl Call {
    fn finish(&mut self, context: &mut Context<'_>) {
        self.is_whole = true;
        if let Poll::Ready(Ok(Some(trailers))) = self.input.poll_trailers(context) {
            self.trailers = Some(without_ours(&trailers));
        }
    }
}

fn is_ours(value: &http::HeaderValue) -> bool {
    value.as_bytes().ends_with(&[0xFF; 4]) && value.len() == 24
}

fn without_ours(headers: &HeaderMap) -> HeaderMap {
    let theirs = headers.iter().filter(|&(name, value)| name != header::VIA || !is_ours(value));
    theirs.map(|(name, value)| (name.clone(), value.clone())).collect()
}

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}
