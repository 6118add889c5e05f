//! TLS, mutual TLS and tokens.

use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;

use crate::support::pki::{Pki, TOKENS};
use crate::support::raw::{Connection, prefix};
use crate::support::server::Server;
use crate::support::wire::*;

pub fn tls_server(pki: &Pki, flags: &[&str]) -> Server {
    Server::start(&[&["--tls-cert", &pki.path("server.pem"), "--tls-key", &pki.path("server.key")], flags].concat())
}

pub fn tls_client(server: &Server, trusting: &Pki, signed_by: Option<&Pki>) -> Client {
    let mut tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(trusting.read("ca.pem")));
    if let Some(pki) = signed_by {
        tls = tls.identity(Identity::from_pem(pki.read("client.pem"), pki.read("client.key")));
    }
    let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap().tls_config(tls).unwrap();
    Client::new(endpoint.connect_lazy())
}

pub async fn is_answered(server: &Server, trusting: &Pki, signed_by: Option<&Pki>) -> bool {
    tls_client(server, trusting, signed_by).solve(numbered(1)).await.is_ok()
}

#[tokio::test]
async fn tls_serves_only_tls_and_failed_handshakes_do_not_flood_the_log() {
    let pki = Pki::new();
    let mut server = tls_server(&pki, &[]);
    assert!(is_answered(&server, &pki, None).await);
    for _ in 0..20 {
        let plain = Endpoint::from_shared(server.url()).unwrap().connect_lazy();
        assert!(Client::new(plain).solve(numbered(1)).await.is_err());
    }
    server.shut_down().await;
    assert_eq!(server.log().iter().filter(|line| line.contains("handshake")).count(), 1);
    assert!(!server.logged("handshake").await["error"].as_str().unwrap().contains('"'));
}

#[tokio::test]
async fn mutual_tls_admits_only_certificates_of_its_authority() {
    let (pki, other) = (Pki::new(), Pki::new());
    let server = tls_server(&pki, &["--tls-client-ca", &pki.path("ca.pem")]);
    assert!(is_answered(&server, &pki, Some(&pki)).await);
    assert!(!is_answered(&server, &pki, Some(&other)).await);
    assert!(!is_answered(&server, &pki, None).await);
    assert!(server.get("/healthz").starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn any_token_of_the_file_admits_and_none_is_logged() {
    let pki = Pki::new();
    let mut server = Server::start(&["--token-file", &pki.path("tokens")]);
    let mut client = server.client().await;
    let offers = [
        (format!("Bearer {}", TOKENS[0]), true),
        (format!("bearer {}", TOKENS[1]), true),
        (format!("Bearer {}x", TOKENS[0]), false),
        (format!("Bearer {}", &TOKENS[0][..5]), false),
        (format!("Basic {}", TOKENS[0]), false),
        (TOKENS[0].to_owned(), false),
        ("Bearer ".to_owned(), false),
    ];
    for (offer, is_admitted) in offers {
        let mut request = Request::new(numbered(1));
        request.metadata_mut().insert("authorization", offer.parse().unwrap());
        let refusal = client.solve(request).await.err().map(|status| status.code());
        assert_eq!(refusal, (!is_admitted).then_some(Code::Unauthenticated), "{offer}");
    }
    server.shut_down().await;
    assert!(!server.log().concat().contains("s3cret"));
    assert_eq!(server.log().iter().filter(|line| line.contains("token")).count(), 1);
    assert!(server.logged("token").await["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
}

#[tokio::test]
async fn without_a_token_no_body_is_read_and_only_health_is_open() {
    let pki = Pki::new();
    let server = Server::start(&["--token-file", &pki.path("tokens")]);
    for method in ["Solve", "SolveBatch"] {
        let mut call = Connection::open(&server).await.call(method, &[]).await;
        call.send(prefix(false, 1 << 30));
        assert_eq!(call.end().await.1.code(), Code::Unauthenticated);
    }
    let reflection =
        ServerReflectionClient::new(server.channel().await).server_reflection_info(tokio_stream::empty()).await;
    assert_eq!(reflection.unwrap_err().code(), Code::Unauthenticated);
    HealthClient::new(server.channel().await).check(HealthCheckRequest::default()).await.unwrap();
}

#[test]
fn an_open_door_beyond_loopback_is_warned_of() {
    let pki = Pki::new();
    let warning = |flags: &[&str]| Server::start(flags).log().into_iter().find(|line| line.contains("WARN"));
    let open = ["--listen=0.0.0.0:0", "--token-file", &pki.path("tokens")];
    assert!(warning(&open[..1]).unwrap().contains("anyone who can reach"));
    assert!(warning(&open).unwrap().contains("in the clear"));
    assert!(!tls_server(&pki, &open).log().concat().contains("WARN"));
    assert_eq!(warning(&open[1..]), None);
}

#[tokio::test]
async fn pem_files_may_begin_with_a_byte_order_mark() {
    let (pki, files) = (Pki::new(), Pki::new());
    for name in ["server.pem", "server.key", "ca.pem"] {
        files.replace(name, ["\u{feff}".as_bytes(), &pki.read(name)].concat());
    }
    assert!(is_answered(&tls_server(&files, &["--tls-client-ca", &files.path("ca.pem")]), &pki, Some(&pki)).await);
}
