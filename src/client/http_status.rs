//! Reads a proxy's HTTP error as gRPC's specification says. tonic would first take its page for messages.

use http::{Response, StatusCode, header};
use tonic::{Code, Status};

/// Gives a response that is not gRPC's the status that it stands for.
pub fn with_grpc_status<B>(mut response: Response<B>) -> Response<B> {
    let (status, headers) = (response.status(), response.headers_mut());
    let is_grpc = headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"));
    if !(headers.contains_key(Status::GRPC_STATUS) || status == StatusCode::OK && is_grpc) {
        let (code, cause) = match status.as_u16() {
            400 => (Code::Internal, "a proxy did not understand the call"),
            401 => (Code::Unauthenticated, "a proxy asks for credentials"),
            403 => (Code::PermissionDenied, "a proxy forbids the call"),
            404 => (Code::Unimplemented, "nothing at this address leads to safewalk"),
            429 | 502..=504 => (Code::Unavailable, "a proxy has no replica that can answer"),
            _ => (Code::Unknown, "this is no gRPC server"),
        };
        drop(Status::new(code, format!("found the HTTP status {status}: {cause}")).add_header(headers));
    }
    response
}
