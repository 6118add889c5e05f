//! The access log, and the log's reader.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::{Value, json};

use crate::support::pki::Pki;
use crate::support::raw::{Connection, frame};
use crate::support::server::{BINARY, Server, until};
use crate::support::wire::*;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

async fn next_call(server: &Server) -> Value {
    server.logged(r#""message":"call""#).await
}

#[tokio::test]
async fn each_call_gets_one_line_as_it_ends() {
    let server = Server::start(&["--access-log"]);
    let (mut client, connection) = (server.client().await, Connection::open(&server).await);
    let expect = async |expected: Value| {
        let line = next_call(&server).await;
        assert_eq!(json!([line["method"], line["code"], line["problems"]]), expected);
        assert!(line["duration_ms"].is_number() && line["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
    };
    client.solve(numbered(1)).await.unwrap();
    expect(json!(["Solve", "OK", 1])).await;
    client.solve(request(text("?"))).await.unwrap_err();
    expect(json!(["Solve", "INVALID_ARGUMENT", 1])).await;
    batch(&mut client, [message([numbered(1), request(text("?"))]), message([numbered(2)])]).await;
    expect(json!(["SolveBatch", "OK", 3])).await;
    connection.call("Other", &[]).await.end().await;
    expect(json!(["/safewalk.v1.SafeWalkService/Other", "UNIMPLEMENTED", 0])).await;
    connection.call("SolveBatch", &[("grpc-timeout", "1m")]).await.end().await;
    expect(json!(["SolveBatch", "DEADLINE_EXCEEDED", 0])).await;
    let mut cancelled = connection.call("SolveBatch", &[]).await;
    until(|| server.metric("open_calls") == 1).await;
    cancelled.input.send_reset(h2::Reason::CANCEL);
    expect(json!(["SolveBatch", "CANCELLED", 0])).await;
}

#[tokio::test]
async fn the_environment_turns_it_on() {
    for value in ["1", "true"] {
        let server = Server::spawn(Command::new(BINARY).arg("serve").env("SAFEWALK_ACCESS_LOG", value));
        server.client().await.solve(numbered(1)).await.unwrap();
        assert_eq!(next_call(&server).await["code"], "OK");
    }
}

#[tokio::test]
async fn a_refused_call_is_logged_without_its_token() {
    let pki = Pki::new();
    let server = Server::start(&["--access-log", "--token-file", &pki.path("tokens")]);
    Connection::open(&server).await.call("Solve", &[("authorization", "Bearer guess")]).await.end().await;
    let lines = [server.logged("token").await, next_call(&server).await];
    assert_eq!(lines[1]["code"], "UNAUTHENTICATED");
    assert!(!format!("{lines:?}").contains("guess"));
}

#[tokio::test]
async fn only_a_valid_traceparent_gives_a_trace_id() {
    let server = Server::start(&["--access-log"]);
    let (connection, parent) = (Connection::open(&server).await, "b7ad6b7169203331");
    let headers = [
        (format!("00-{TRACE}-{parent}-01"), true),
        (format!("01-{TRACE}-{parent}-01-more"), true),
        (format!("00-{TRACE}-{parent}-01-more"), false),
        (format!("ff-{TRACE}-{parent}-01"), false),
        (format!("00-{}-{parent}-01", TRACE.to_uppercase()), false),
        (format!("00-{:032}-{parent}-01", 0), false),
        (format!("00-{TRACE}-{:016}-01", 0), false),
        (format!("00-{TRACE}"), false),
        ("\" code=OK".into(), false),
    ];
    for (header, is_valid) in headers {
        connection.call("Solve", &[("traceparent", &header)]).await.send(frame(&numbered(1))).close();
        assert_eq!(next_call(&server).await["trace_id"].as_str(), is_valid.then_some(TRACE), "{header}");
    }
}

/// A server whose text log is read only on demand.
struct Unread {
    process: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl Unread {
    async fn start() -> (Self, Connection) {
        let flags = ["serve", "--listen=127.0.0.1:0", "--access-log"];
        let mut process = Command::new(BINARY).args(flags).stderr(Stdio::piped()).spawn().unwrap();
        let mut server = Self { log: BufReader::new(process.stderr.take().unwrap()).lines(), process };
        let line = server.line_with("listening");
        let address = line.split(' ').find_map(|field| field.strip_prefix("address=")).unwrap();
        (server, Connection::with_window(address, 65_535).await)
    }

    fn line_with(&mut self, part: &str) -> String {
        self.log.by_ref().map(Result::unwrap).find(|line| line.contains(part)).unwrap()
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_client_sent_stays_one_field_of_the_text_log() {
    let (mut server, connection) = Unread::start().await;
    connection.call("x\"code=\"OK\u{85}\u{2028}", &[]).await.end().await;
    let line = server.line_with("call");
    assert!(line.is_ascii() && line.contains(r#"/x\"code=\"OK"#) && line.contains(r#"" code="UNIMPL"#), "{line}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_log_that_nobody_reads_holds_up_no_call_and_its_losses_are_reported() {
    let (mut server, connection) = Unread::start().await;
    // More lines than the pipe and the queue hold together.
    for _ in 0..180 {
        let calls = (0..100).map(|_| async {
            let mut call = connection.call("Solve", &[]).await;
            call.send(frame(&numbered(1))).close();
            assert_eq!(call.end().await.1.code(), tonic::Code::Ok);
        });
        futures_util::future::join_all(calls).await;
    }
    assert!(server.line_with("dropped lines").contains("total="));
}
