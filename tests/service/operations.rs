//! Settings and metrics.

use std::process::Command;

use crate::support::pki::Pki;
use crate::support::server::{BINARY, Server};
use crate::support::wire::*;

#[test]
fn a_bad_setting_stops_the_start_with_one_line_that_names_it() {
    let (pki, taken) = (Pki::new(), Server::start(&[]));
    let (cert, key, blank) = (pki.path("server.pem"), pki.path("server.key"), pki.write("blank", "\r\n \n"));
    let cases: [(&[&str], &str); 14] = [
        (&["--listen", &taken.address], "--listen 127.0.0.1:"),
        (&["--metrics-listen", &taken.address], "--metrics-listen 127.0.0.1:"),
        (&["--tls-cert", &cert], "--tls-key"),
        (&["--tls-cert", &cert, "--tls-key", &pki.path("missing")], "missing: No such file"),
        (&["--tls-cert", &cert, "--tls-key", &pki.path("client.key")], "client.key does not go with --tls-cert"),
        (&["--tls-cert", &key, "--tls-key", &key], "no PEM certificate"),
        (&["--tls-cert", &cert, "--tls-key", &key, "--tls-client-ca", &blank], "--tls-client-ca"),
        (&["--token-file", &blank], "blank: the file holds no token"),
        (&["--workers=0"], "--workers"),
        (&["--max-cells=2147483646"], "--max-cells"),
        (&["--memory-budget=100MiB"], "--memory-budget 100.0 MiB is too small for one message"),
        (&["--stall-timeout=0s"], "--stall-timeout"),
        (&["--max-connection-age=0s"], "--max-connection-age"),
        (&["--drain-timeout=20"], "--drain-timeout"),
    ];
    for (flags, expected) in cases {
        let output =
            Command::new(BINARY).arg("serve").args(flags).env("SAFEWALK_LISTEN", "127.0.0.1:0").output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && error.contains(expected) && error.lines().count() == 1,
            "{flags:?}: {error}"
        );
    }
}

#[test]
fn every_flag_is_an_environment_variable() {
    let help = String::from_utf8(Command::new(BINARY).args(["serve", "--help"]).output().unwrap().stdout).unwrap();
    let flags: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()).collect();
    assert!(flags.len() > 10);
    for flag in flags {
        assert!(help.contains(&format!("SAFEWALK_{}=", flag.to_uppercase().replace('-', "_"))), "{flag}");
    }
}

#[tokio::test]
async fn metrics_count_what_happened_and_the_log_stays_quiet() {
    let mut server = Server::start(&["--max-message-size=1KiB", "--workers=3"]);
    let mut client = server.client().await;
    batch(&mut client, [message([numbered(1), numbered(2), request(text("#")), request(text("?"))])]).await;
    client.solve(numbered(2000)).await.unwrap_err();
    server.until_idle().await;
    let expected = [
        (r#"problems_total{outcome="route"}"#, 2),
        (r#"problems_total{outcome="no_route"}"#, 1),
        (r#"problems_total{outcome="error"}"#, 1),
        (r#"calls_total{code="OK",method="SolveBatch"}"#, 1),
        (r#"calls_total{code="RESOURCE_EXHAUSTED",method="Solve"}"#, 1),
        (r#"refusals_total{reason="message_size"}"#, 1),
        ("refusals_total", 1),
        ("call_duration_seconds_count", 2),
        ("workers", 3),
        ("memory_budget_bytes", 1 << 30),
    ];
    for (name, value) in expected {
        assert_eq!(server.metric(name), value, "{name}");
    }
    assert!(server.metric("queue_wait_seconds_count") > 0);

    server.shut_down().await;
    let message_of = |line: &String| serde_json::from_str::<serde_json::Value>(line).unwrap()["message"].take();
    let messages: Vec<_> = server.log().iter().map(message_of).collect();
    assert_eq!(messages, ["serving metrics", "listening", "shutting down", "stopped"]);
}
