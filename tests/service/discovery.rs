//! Health and reflection.

use prost::Message;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::assert_status;
use crate::support::server::Server;

#[tokio::test]
async fn health_knows_the_server_and_the_service() {
    let server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    for service in ["", "safewalk.v1.SafeWalkService"] {
        let reply = health.check(HealthCheckRequest { service: service.into() }).await.unwrap();
        assert_eq!(reply.into_inner().status(), ServingStatus::Serving);
    }
    assert_eq!(health.check(HealthCheckRequest { service: "other".into() }).await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn reflection_does_not_echo_control_characters() {
    use tonic_reflection::pb::v1::ServerReflectionRequest;
    use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
    use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

    let server = Server::start(&[]);
    for unknown in [MessageRequest::FileContainingSymbol, MessageRequest::FileByFilename] {
        let message_request = Some(unknown("odd\n\u{1b}[2J".into()));
        let request = tokio_stream::once(ServerReflectionRequest { host: String::new(), message_request });
        let replies = ServerReflectionClient::new(server.channel().await).server_reflection_info(request).await;
        let status = replies.unwrap().into_inner().message().await.unwrap_err();
        assert_status(&status, Code::NotFound, "odd");
        assert!(!status.message().contains(char::is_control), "{status:?}");
    }
}

/// The two versions differ only in their package, so one body serves both.
macro_rules! reflection_test {
    ($name:ident, $version:ident) => {
        #[tokio::test]
        async fn $name() {
            use tonic_reflection::pb::$version::ServerReflectionRequest;
            use tonic_reflection::pb::$version::server_reflection_client::ServerReflectionClient;
            use tonic_reflection::pb::$version::server_reflection_request::MessageRequest;

            let server = Server::start(&[]);
            let mut client = ServerReflectionClient::new(server.channel().await);
            let symbols = [("safewalk.v1.SafeWalkService", "Solves one problem."), ("grpc.health.v1.Health", "Watch")];
            for (symbol, expected) in symbols {
                let message_request = Some(MessageRequest::FileContainingSymbol(symbol.into()));
                let request = tokio_stream::once(ServerReflectionRequest { host: String::new(), message_request });
                let reply = client.server_reflection_info(request).await.unwrap().into_inner().message().await;
                assert!(String::from_utf8_lossy(&reply.unwrap().unwrap().encode_to_vec()).contains(expected));
            }
        }
    };
}
reflection_test!(reflection_describes_both_services_with_comments, v1);
reflection_test!(older_reflection_does_too, v1alpha);
