//! The one layer. It checks each call, admits it, and races the service against the call's end.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{HeaderValue, Request, Response, StatusCode, header};
use tonic::body::Body;
use tonic::service::Routes;
use tonic::{Code, Status};
use tower::Service;

use super::call::{Call, Route};
use super::error::Error;
use super::input::Input;
use super::log_limit::LogLimit;
use super::send;
use super::state::State;
use super::transport::peer::Peer;
use crate::proto::API_HEADER;

/// There is one for each connection.
#[derive(Clone)]
pub struct Front {
    pub state: &'static State,
    pub peer: Arc<Peer>,
    pub routes: Routes,
}

impl Service<Request<Body>> for Front {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        // tonic starts a timer of its own after this returns, which would end the call with the wrong code.
        let mut call = Call::begin(self.state, Arc::clone(&self.peer), &request);
        let mut request = request.map(|body| Input::new(self.state, Arc::clone(&self.peer), call.stream, body));
        if let Some(refusal) = refuse_if_not_grpc(&request) {
            // The code that a gRPC client derives from such an HTTP status.
            call.end_with(Code::Unknown);
            return Box::pin(std::future::ready(Ok(refusal)));
        }
        let admitted = admit(&mut call, &mut request);
        let call = Arc::new(call);
        let serving = admitted.map(|()| {
            request.extensions_mut().insert(Arc::clone(&call));
            self.routes.call(request.map(Body::new))
        });
        Box::pin(async move {
            let response = tokio::select! {
                biased;
                error = call.time_up() => Err(error),
                response = async { serving?.await.map_err(|_| Error::Bug) } => response,
            };
            let mut response = respond(call, response);
            response.headers_mut().insert("grpc-accept-encoding", HeaderValue::from_static("gzip"));
            response.headers_mut().insert(API_HEADER.0, HeaderValue::from_static(API_HEADER.1));
            Ok(response)
        })
    }
}

fn refuse_if_not_grpc(request: &Request<Input>) -> Option<Response<Body>> {
    let content_type = request.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let response = match content_type.and_then(|value| value.strip_prefix(b"application/grpc")) {
        _ if request.method() != http::Method::POST => {
            Response::builder().status(StatusCode::METHOD_NOT_ALLOWED).header(header::ALLOW, "POST")
        }
        Some([] | [b'+' | b';', ..]) => return None,
        _ => Response::builder().status(StatusCode::UNSUPPORTED_MEDIA_TYPE),
    };
    response.body(Body::empty()).ok()
}

/// None of the body has been read yet.
fn admit(call: &mut Call, request: &mut Request<Input>) -> Result<(), Error> {
    static REFUSALS: LogLimit = LogLimit::new();
    if request.headers().get("grpc-encoding").is_some_and(|encoding| encoding != "identity" && encoding != "gzip") {
        return Err(Error::Unimplemented("the only compression that the server reads is gzip"));
    }
    if call.stream == 0 {
        return Err(Error::Invalid("the request's headers are too large".into()));
    }
    if call.peer.revoked.is_cancelled() {
        return Err(Error::Revoked);
    }
    if call.route != Route::Health {
        let token = request.headers_mut().remove(header::AUTHORIZATION);
        if !call.state.credentials.admit(token.as_ref()) {
            if let Some(times) = REFUSALS.admit() {
                tracing::warn!(times, peer = %call.peer.address, "refused a call whose token is missing or wrong");
            }
            return Err(Error::Unauthenticated);
        }
        request.body_mut().token = token;
    }
    call.take_permit()?;
    call.peer.filter.lock().admit(call.stream, request.headers());
    Ok(())
}

fn respond(call: Arc<Call>, response: Result<Response<Body>, Error>) -> Response<Body> {
    // A refusal has a status and no body, which is the only kind that a client's retry policy acts on.
    let status = match response.map(|response| (Status::from_header_map(response.headers()), response)) {
        Ok((None, response)) => return response.map(|body| send::body(call, body)),
        // tonic's router sends no message with this status, so we add one.
        Ok((Some(status), _)) if status.code() == Code::Unimplemented && status.message().is_empty() => {
            call.state.fail(&Error::Unimplemented("there is no such method"))
        }
        Ok((Some(status), _)) => Status::new(status.code(), status.message()),
        Err(error) => call.state.fail(&error),
    };
    call.end_with(status.code());
    status.into_http()
}
