//! What the gRPC specification asks of any server.

use http::{Method, StatusCode};
use tonic::codec::CompressionEncoding::Gzip;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use crate::support::server::Server;
use crate::support::wire::*;

#[tokio::test]
async fn what_is_not_grpc_gets_an_http_error() {
    let server = Server::start(&[]);
    let (mut sender, driver) =
        h2::client::handshake(tokio::net::TcpStream::connect(&server.address).await.unwrap()).await.unwrap();
    tokio::spawn(driver);
    let cases = [
        (Method::GET, "application/grpc", StatusCode::METHOD_NOT_ALLOWED),
        (Method::POST, "application/json", StatusCode::UNSUPPORTED_MEDIA_TYPE),
        (Method::POST, "application/grpc-web", StatusCode::UNSUPPORTED_MEDIA_TYPE),
        (Method::POST, "application/grpc+proto", StatusCode::OK),
    ];
    for path in ["safewalk.v1.SafeWalkService/Solve", "grpc.health.v1.Health/Check", ""] {
        for (method, content_type, expected) in cases.clone() {
            let request = http::Request::builder().method(method).uri(format!("http://test/{path}"));
            let request = request.header("content-type", content_type).body(()).unwrap();
            assert_eq!(sender.send_request(request, true).unwrap().0.await.unwrap().status(), expected);
        }
    }
}

#[tokio::test]
async fn health_and_reflection_take_gzip() {
    let server = Server::start(&[]);
    let channel = server.channel().await;
    HealthClient::new(channel.clone()).send_compressed(Gzip).check(HealthCheckRequest::default()).await.unwrap();
    let message_request = Some(MessageRequest::ListServices(String::new()));
    let request = tokio_stream::once(ServerReflectionRequest { host: String::new(), message_request });
    let replies = ServerReflectionClient::new(channel).send_compressed(Gzip).server_reflection_info(request).await;
    assert!(replies.unwrap().into_inner().message().await.unwrap().is_some());
}

#[tokio::test]
async fn both_rpcs_say_which_compression_they_take() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    let answered = client.solve(numbered(1)).await.unwrap().metadata().clone();
    let refused = client.solve(SolveRequest::default()).await.unwrap_err().metadata().clone();
    let streamed = client.solve_batch(tokio_stream::empty()).await.unwrap().metadata().clone();
    for headers in [answered, refused, streamed] {
        assert_eq!(headers.get("grpc-accept-encoding").unwrap(), "gzip");
    }
}
