//! The two RPCs.
//!
//! Their messages stay bytes here, since decoding and encoding are the workers' job. `docs/architecture.md` says why
//! this is not the service that tonic generates.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http::{HeaderValue, Request, Response, header};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;

use super::call::{Call, Route};
use super::error::Error;
use super::receive::Receiver;
use super::send::trailers;
use super::{batch, job};
use crate::proto::SERVICE_NAME;

#[derive(Clone)]
pub struct Service;

impl NamedService for Service {
    const NAME: &str = SERVICE_NAME;
}

impl tower::Service<Request<Body>> for Service {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let call: Arc<Call> = request.extensions_mut().remove().expect("the front has made a call");
        let receiver = Receiver::new(&call, request);
        Box::pin(async move {
            let (state, grpc) = (call.state, HeaderValue::from_static("application/grpc"));
            let body = match call.route {
                Route::Solve => solve(&call, receiver).await,
                Route::SolveBatch => Ok(solve_batch(call, receiver)),
                _ => Err(Error::Unimplemented("there is no such method")),
            };
            let mut response = body.map_or_else(|error| state.fail(&error).into_http(), Response::new);
            response.headers_mut().insert(header::CONTENT_TYPE, grpc);
            Ok(response)
        })
    }
}

async fn solve(call: &Call, receiver: Receiver) -> Result<Body, Error> {
    let reply = job::run_first(call, receiver.only_message().await?, job::solve).await;
    call.count_problems(reply.as_ref().err().is_none_or(Error::is_about_one_request).into());
    let ok = std::future::ready(Some(Ok(trailers(&Status::ok("")))));
    Ok(Body::new(Full::new(reply?).with_trailers(ok)))
}

fn solve_batch(call: Arc<Call>, receiver: Receiver) -> Body {
    let (state, (sender, replies)) = (call.state, mpsc::channel(1));
    // In a task of its own, the batch goes on while its client is not reading.
    let batch = AbortOnDropHandle::new(tokio::spawn(batch::run(call, receiver.messages(), sender)));
    // The status is the task's, so a stream whose task died cannot end OK.
    let end = stream::once(async move {
        let end = batch.await.unwrap_or(Err(Error::Bug));
        Frame::trailers(trailers(&end.map_or_else(|error| state.fail(&error), |()| Status::ok(""))))
    });
    Body::new(StreamBody::new(ReceiverStream::new(replies).map(Frame::data).chain(end).map(Ok::<_, Infallible>)))
}
