//! `--server`.

use std::io::Write;

use crate::files::mixed_lines;
use crate::support::pki::Pki;
use crate::support::raw::frame;
use crate::support::server::{Server, until};
use crate::support::wire;
use crate::{Folder, Ran};

#[test]
fn the_output_is_the_same_through_a_server_with_mutual_tls_and_a_token() {
    let (pki, folder) = (Pki::new(), Folder::new());
    let [ca, tokens] = ["ca.pem", "tokens"].map(|name| pki.path(name));
    let identity = |holder| format!("--tls-cert {0}.pem --tls-key {0}.key", pki.path(holder));
    let flags = format!("{} --tls-client-ca {ca} --token-file {tokens}", identity("server"));
    let server = Server::start(&flags.split(' ').collect::<Vec<_>>());
    let without_token = format!("--server https://{} --tls-ca {ca} {}", server.address, identity("client"));

    folder.write("in", mixed_lines(3000)).write("grid", "01#").write("long", "1".repeat(5_000_000));
    for arguments in ["batch in --grid grid --path", "batch in --invert --health 3", "solve long --path --health 9"] {
        assert!(folder.run(&format!("{arguments} {without_token} --token-file {tokens}")) == folder.run(arguments));
    }
    assert!(server.metric("problems_total") > 4000);
    assert_eq!(server.metric("calls_total"), server.metric("calls_total{code=\"OK\""));
    folder.run(&format!("solve grid {without_token}")).assert_fails(1, "Unauthenticated");
}

#[test]
fn a_server_that_does_not_let_us_in_is_reported_with_the_flag_to_check() {
    let pki = Pki::new();
    let [ca, cert, key, tokens] = ["ca.pem", "server.pem", "server.key", "tokens"].map(|name| pki.path(name));
    let mutual = Server::start(&["--tls-cert", &cert, "--tls-key", &key, "--tls-client-ca", &ca]);
    let plain = Server::start(&["--token-file", &tokens]);
    let cases = [
        (format!("http://{}", mutual.address), "begins with https://"),
        (format!("https://{} --tls-ca {ca}", mutual.address), "whether it needs --tls-cert"),
        (format!("https://{}", mutual.address), "with --tls-ca"),
        (format!("https://{} --tls-ca {ca}", plain.address), "check that the server uses TLS"),
        (plain.url(), "with --token-file"),
    ];
    for (server, advice) in cases {
        Folder::new().pipe("0", &format!("solve - --retry-for 1ms --server {server}")).assert_fails(1, advice);
    }
}

#[tokio::test]
async fn a_broken_stream_is_resumed() {
    let (folder, lines) = (Folder::new(), mixed_lines(3000));
    let expected = folder.write("grid", "01#").pipe(&lines, "batch - --grid grid --path");
    let mut server = Server::start(&[]);
    let mut process =
        folder.command(&format!("batch - --grid grid --path --output out --server {}", server.url())).spawn().unwrap();
    let mut input = process.stdin.take().unwrap();
    let mut thirds = lines.as_bytes().chunks(lines.len().div_ceil(3));
    for is_killed in [true, false] {
        input.write_all(thirds.next().unwrap()).unwrap();
        until(|| server.metric("problems_total") > 0).await;
        if is_killed {
            server.kill().await;
        } else {
            server.shut_down().await;
        }
        server = Server::start(&["--listen", &server.address]);
    }
    input.write_all(thirds.next().unwrap()).unwrap();
    drop(input);
    let ran = Ran::from(process.wait_with_output().unwrap());
    assert!(Ran { out: String::from_utf8(folder.read("out")).unwrap(), ..ran } == expected);
}

#[tokio::test]
async fn it_gives_up_on_a_server_that_stays_away() {
    let (folder, mut server) = (Folder::new(), Server::start(&[]));
    let arguments = format!("batch - --output out --resume --retry-for 300ms --server {}", server.url());
    let mut process = folder.command(&arguments).spawn().unwrap();
    let mut input = process.stdin.take().unwrap();
    input.write_all(b"{\"grid\":\"0\"}\n").unwrap();
    until(|| !folder.read("out").is_empty()).await;
    server.kill().await;
    input.write_all(b"{\"grid\":\"0\"}\n").unwrap();
    Ran::from(process.wait_with_output().unwrap()).assert_fails(1, "stopped at line 2");
}

#[test]
fn a_problem_that_the_server_refuses_ends_the_run_after_the_lines_before_it() {
    let server = Server::start(&["--max-cells=2"]);
    let ran = Folder::new().pipe(
        "{\"grid\":\"1\"}\n{\"grid\":\"000\"}\n{\"grid\":\"0\"}",
        &format!("batch - --server {}", server.address),
    );
    ran.assert_fails(1, "over the limit of 2");
    assert_eq!(ran.out, "{\"min_health\":2,\"no_route\":false}\n");
}

#[test]
fn a_shared_map_is_sent_once() {
    let (folder, server) = (Folder::new(), Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB"]));
    folder.write("map", [&b"P4 2400 2400\n"[..], &vec![0; 2400 * 2400 / 8]].concat());
    let ran = folder.pipe("{\"goal\":[9,9]}\n".repeat(600), &format!("batch - --grid map --server {}", server.url()));
    assert_eq!(ran.quiet(), "{\"min_health\":1,\"no_route\":false}\n".repeat(600));
    assert_eq!(server.metric("call_duration_seconds_count"), 1);
}

/// Gives each stream one answer, as a server of an earlier API.
async fn old_server(listener: tokio::net::TcpListener) {
    let answer = wire::solve_result::Outcome::Response(wire::SolveResponse { min_health: 1, ..Default::default() });
    let reply = frame(&wire::SolveBatchResponse { results: vec![wire::SolveResult { outcome: Some(answer) }] });
    while let Ok((socket, _)) = listener.accept().await {
        let (mut connection, mut open) = (h2::server::handshake(socket).await.unwrap(), Vec::new());
        while let Some(Ok((request, mut respond))) = connection.accept().await {
            let head = http::Response::builder()
                .header("content-type", "application/grpc")
                .header("safewalk-api", 2)
                .body(())
                .unwrap();
            let mut body = respond.send_response(head, false).unwrap();
            body.send_data(bytes::Bytes::from(reply.clone()), false).unwrap();
            open.push((request, body));
        }
    }
}

#[test]
fn an_old_servers_answer_is_refused() {
    let (folder, runtime) = (Folder::new(), tokio::runtime::Runtime::new().unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let solve = format!("solve - --server {}", listener.local_addr().unwrap());
    runtime.spawn(old_server(listener));
    folder.pipe("00", &solve).assert_fails(1, "the server is too old");
}

#[test]
fn a_token_is_not_sent_in_the_clear_beyond_loopback() {
    let pki = Pki::new();
    let server = Server::start(&["--token-file", &pki.path("tokens")]);
    let solve = |host: &str, flags: &str| {
        let url = server.url().replace("127.0.0.1", host);
        Folder::new().pipe("0", &format!("solve - --server {url} --token-file {} {flags}", pki.path("tokens")))
    };
    // This is resolved as any name is, so it counts as another machine, though it leads here.
    solve("127.1", "").assert_fails(1, "--insecure-token");
    for (host, flags) in [("127.1", "--insecure-token"), ("127.0.0.1", ""), ("localhost", "")] {
        solve(host, flags).quiet();
    }
    assert_eq!(server.metric("problems_total"), 3);
}
