//! New certificates and tokens, while the server runs.

use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::Signal;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;

use crate::assert_status;
use crate::security::{is_answered, tls_client, tls_server};
use crate::support::pki::{Pki, TOKENS};
use crate::support::server::Server;
use crate::support::wire::*;

const DAY: Duration = Duration::from_hours(24);

async fn reload(server: &Server, expected: &str) -> serde_json::Value {
    server.signal(Signal::HUP);
    server.logged(expected).await
}

fn bearing<T>(token: &str, message: T) -> tonic::Request<T> {
    let mut request = tonic::Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request
}

#[tokio::test]
async fn new_connections_get_the_certificate_behind_a_swapped_link_and_open_ones_go_on_while_they_are_trusted() {
    let (old, new, mount) = (Pki::new(), Pki::new(), Pki::new());
    // As Kubernetes mounts a secret: each file is a link through one link to a folder.
    symlink(old.path(""), mount.path("data")).unwrap();
    for name in ["server.pem", "server.key", "ca.pem"] {
        std::fs::remove_file(mount.path(name)).unwrap();
        symlink(format!("data/{name}"), mount.path(name)).unwrap();
    }
    let server = tls_server(&mount, &["--tls-client-ca", &mount.path("ca.pem")]);
    let (mut open, old_authority) = (tls_client(&server, &old, Some(&old)), old.read("ca.pem"));
    let (sender, messages) = mpsc::channel(1);
    let mut replies = open.solve_batch(ReceiverStream::new(messages)).await.unwrap().into_inner();
    old.replace("ca.pem", [old.read("ca.pem"), new.read("ca.pem")].concat());
    reload(&server, "reloaded the TLS files").await;
    sender.send(message([numbered(1)])).await.unwrap();
    assert!(replies.message().await.unwrap().is_some());

    old.replace("ca.pem", old_authority);
    symlink(new.path(""), mount.path("next")).unwrap();
    std::fs::rename(mount.path("next"), mount.path("data")).unwrap();
    reload(&server, "reloaded the TLS files").await;
    assert!(is_answered(&server, &new, Some(&new)).await);
    assert!(!is_answered(&server, &old, Some(&new)).await);
    assert!(!is_answered(&server, &new, Some(&old)).await);
    assert_status(&replies.message().await.unwrap_err(), Code::Unavailable, "no longer trusted");
    open.solve(numbered(1)).await.unwrap_err();
}

#[tokio::test]
async fn a_removed_token_is_refused_at_its_next_call_or_message_and_the_last_locks_everyone_out() {
    let pki = Pki::new();
    let server = Server::start(&["--token-file", &pki.path("tokens")]);
    let (mut client, (sender, messages)) = (server.client().await, mpsc::channel(1));
    let replies = client.solve_batch(bearing(TOKENS[0], ReceiverStream::new(messages))).await.unwrap();

    pki.replace("tokens", "third\n");
    reload(&server, "reloaded the tokens").await;
    assert_eq!(client.solve(bearing(TOKENS[0], numbered(1))).await.unwrap_err().code(), Code::Unauthenticated);
    client.solve(bearing("third", numbered(1))).await.unwrap();
    sender.send(message([numbered(7)])).await.unwrap();
    let (results, end) = read_to_end(replies.into_inner()).await;
    assert_eq!((results.len(), end.code()), (0, Code::Unauthenticated));

    pki.replace("tokens", "\n");
    reload(&server, "every call is refused").await;
    assert_eq!(client.solve(bearing("third", numbered(1))).await.unwrap_err().code(), Code::Unauthenticated);
}

#[tokio::test]
async fn a_bad_file_is_logged_and_what_was_in_force_stays() {
    let (pki, other) = (Pki::new(), Pki::new());
    let server = tls_server(&pki, &["--token-file", &pki.path("tokens")]);
    let faults = [
        ("tokens", Some(b"two words".to_vec()), "line 1"),
        ("tokens", None, "No such file"),
        ("server.pem", Some(Vec::new()), "no PEM certificate"),
        ("server.pem", Some(pki.read("server.pem")[..200].to_vec()), "cut short"),
        ("server.pem", Some(other.read("server.pem")), "does not go with"),
        ("server.key", None, "No such file"),
    ];
    for (name, content, cause) in faults {
        let good = pki.read(name);
        match content {
            Some(content) => pki.replace(name, content),
            None => std::fs::remove_file(pki.path(name)).unwrap(),
        }
        let line = reload(&server, "cannot reload").await;
        assert!(line["error"].as_str().is_some_and(|error| error.contains(name) && error.contains(cause)), "{line}");
        let mut client = tls_client(&server, &pki, None);
        client.solve(bearing(TOKENS[0], numbered(1))).await.unwrap();
        client.solve(numbered(1)).await.unwrap_err();
        pki.replace(name, good);
    }
}

#[tokio::test]
async fn reloads_under_load_fail_no_call() {
    let pki = Pki::new();
    let server = tls_server(&pki, &["--token-file", &pki.path("tokens")]);
    let identities =
        ["client", "server"].map(|holder| ["pem", "key"].map(|kind| pki.read(&format!("{holder}.{kind}"))));
    let calls = || async {
        for number in (1..100).cycle() {
            let reply = tls_client(&server, &pki, None).solve(bearing(TOKENS[0], numbered(number))).await;
            assert_eq!(reply.unwrap().into_inner().min_health, number as i32 + 1);
        }
    };
    let reloads = async {
        for [certificate, key] in identities.iter().cycle() {
            let answered = server.metric("problems_total");
            pki.replace("server.pem", certificate);
            pki.replace("server.key", key);
            pki.replace("tokens", format!("{}\nversion-{answered}\n", TOKENS[0]));
            reload(&server, "reloaded the tokens").await;
            if answered > 300 {
                break;
            }
        }
    };
    tokio::select! {
        _ = async { tokio::join!(calls(), calls(), calls(), calls()) } => unreachable!(),
        () = reloads => {}
    }
}

#[tokio::test]
async fn the_expiry_is_a_metric_and_within_two_weeks_a_warning() {
    let (far, near) = (SystemTime::now() + 15 * DAY, SystemTime::now() + 13 * DAY);
    let seconds = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap().as_secs() as usize;
    let (pki, renewed) = (Pki::expiring(far), Pki::expiring(near));
    let server = tls_server(&pki, &[]);
    assert_eq!(server.metric("tls_expiry_timestamp_seconds"), seconds(far));
    assert!(!server.log().concat().contains("WARN"));

    for name in ["server.pem", "server.key"] {
        pki.replace(name, renewed.read(name));
    }
    assert_eq!(reload(&server, "expires soon").await["expiry"], humantime::format_rfc3339_seconds(near).to_string());
    assert_eq!(server.metric("tls_expiry_timestamp_seconds"), seconds(near));
    assert!(tls_server(&Pki::expiring(SystemTime::now() - DAY), &[]).log().concat().contains("has expired"));
    assert!(!Server::start(&[]).get("/metrics").contains("tls_expiry"));
}
