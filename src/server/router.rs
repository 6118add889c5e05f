//! Checks a request's token and sends it to its service.

use std::convert::Infallible;
use std::task::{Context, Poll};

use tonic::body::Body;
use tonic::codegen::BoxFuture;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tower::util::BoxCloneSyncService;

use super::Service;
use super::call::{self, Method};
use super::failure::Failure;
use crate::proto::{DESCRIPTORS, SERVICE_NAME};

/// Health and reflection are outside the budget, so their requests have to be small.
const MAX_SIDE_MESSAGE: usize = 4 << 10;

type Request = http::Request<Body>;
type Response = http::Response<Body>;
type Route = BoxCloneSyncService<Request, Response, Infallible>;

#[derive(Clone)]
pub struct Router {
    service: &'static Service,
    health: Route,
    reflection: Route,
    older_reflection: Route,
}

impl Router {
    pub fn new(service: &'static Service, health: HealthReporter) -> anyhow::Result<Self> {
        let health = HealthServer::new(HealthService::from_health_reporter(health));
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        Ok(Self {
            service,
            health: Route::new(health.max_decoding_message_size(MAX_SIDE_MESSAGE)),
            reflection: Route::new(reflection().build_v1()?.max_decoding_message_size(MAX_SIDE_MESSAGE)),
            older_reflection: Route::new(reflection().build_v1alpha()?.max_decoding_message_size(MAX_SIDE_MESSAGE)),
        })
    }
}

impl tower::Service<Request> for Router {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let service = self.service;
        let is_let_in = service.tokens.as_ref().is_none_or(|tokens| tokens.admit(request.headers()));
        let refuse = |failure: Failure| -> Self::Future {
            service.metrics.count_failure(&failure);
            Box::pin(async move { Ok(failure.status().into_http()) })
        };
        let names = request.uri().path().strip_prefix('/').and_then(|path| path.split_once('/'));
        match names.unwrap_or_default() {
            ("grpc.health.v1.Health", _) => self.health.call(request),
            (SERVICE_NAME, "Solve") => call::begin(service, Method::Solve, is_let_in, request),
            (SERVICE_NAME, "SolveBatch") => call::begin(service, Method::SolveBatch, is_let_in, request),
            _ if !is_let_in => refuse(Failure::Unauthenticated),
            ("grpc.reflection.v1.ServerReflection", _) => self.reflection.call(request),
            ("grpc.reflection.v1alpha.ServerReflection", _) => self.older_reflection.call(request),
            _ => refuse(Failure::Unimplemented("there is no such method")),
        }
    }
}
