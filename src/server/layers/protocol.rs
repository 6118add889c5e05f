//! What gRPC and proxies expect of a server, and tonic leaves undone.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{self, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};

use crate::proto::API_HEADER;
use crate::server::error::Error;
use crate::server::state::State;
use crate::text::shown;

/// How long input is still discarded once a shutdown has ended the streams.
const LAST_DISCARD: Duration = Duration::from_millis(500);

pub async fn conform(extract::State(state): extract::State<&'static State>, request: Request, next: Next) -> Response {
    let request = request.map(|body| Body::new(ReadToEnd { body: Some(body), state }));
    if request.method() != http::Method::POST {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response();
    }
    let [content_type, encoding] =
        ["content-type", "grpc-encoding"].map(|name| request.headers().get(name).map(HeaderValue::as_bytes));
    let subtype = content_type.and_then(|value| value.strip_prefix(b"application/grpc"));
    if !matches!(subtype, Some([] | [b'+' | b';', ..])) {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    }
    let is_reflection = request.uri().path().starts_with("/grpc.reflection.");
    let unimplemented = |what| state.fail(&Error::Unimplemented(what)).into_http();
    let mut response = match encoding {
        None | Some(b"identity" | b"gzip") => next.run(request).await,
        Some(_) => unimplemented("the only compression that the server reads is gzip"),
    };
    // tonic's router gives no reason.
    if !response.headers().contains_key(Status::GRPC_MESSAGE)
        && response
            .headers()
            .get(Status::GRPC_STATUS)
            .is_some_and(|code| Code::from_bytes(code.as_bytes()) == Code::Unimplemented)
    {
        response = unimplemented("there is no such method");
    }
    response.headers_mut().insert("grpc-accept-encoding", HeaderValue::from_static("gzip"));
    response.headers_mut().insert(API_HEADER.0, HeaderValue::from_static(API_HEADER.1));
    if is_reflection { response.map(|body| Body::new(body.map_frame(with_message_escaped))) } else { response }
}

/// Reflection's "not found" quotes the name that the client sent.
fn with_message_escaped(mut frame: Frame<Bytes>) -> Frame<Bytes> {
    if let Some(trailers) = frame.trailers_mut()
        && let Some(status) = Status::from_header_map(trailers)
    {
        drop(Status::new(status.code(), format!("{:.300}", shown(status.message()))).add_header(trailers));
    }
    frame
}

/// A request's body that, if it is dropped early, is read on and discarded for a bounded time.
///
/// Dropping it would reset the stream, and a proxy then passes on that reset in place of our status. And a client
/// that writes everything before it reads would never get as far as the status.
struct ReadToEnd {
    /// Absent once it has ended.
    body: Option<Body>,
    state: &'static State,
}

impl HttpBody for ReadToEnd {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Some(body) = &mut self.body else { return Poll::Ready(None) };
        let frame = ready!(Pin::new(body).poll_frame(context));
        if !matches!(frame, Some(Ok(_))) {
            self.body = None;
        }
        Poll::Ready(frame)
    }
}

impl Drop for ReadToEnd {
    fn drop(&mut self) {
        let (Some(mut body), state) = (self.body.take(), self.state) else { return };
        tokio::spawn(timeout(state.config.stall_timeout, async move {
            tokio::select! {
                () = async { while let Some(Ok(_)) = body.frame().await {} } => {}
                () = async { state.shutdown.streams_ending.cancelled().await; sleep(LAST_DISCARD).await } => {}
            }
        }));
    }
}
