//! The crate's own client, as a Rust program uses it.

use std::net::TcpListener;
use std::time::Duration;

use fastrand::Rng;
use safewalk::client::{Client, Code, Hint, Options, Problem};
use safewalk::{Edit, Position, Query};

use crate::support::oracle::{DamageMap, Question};
use crate::support::questions::{any_edits, any_map, any_question};
use crate::support::real::RealMap;
use crate::support::server::Server;

fn connect(servers: &[Server]) -> Client {
    Client::connect(&servers.iter().map(Server::url).collect::<Vec<_>>(), Options::default()).unwrap()
}

fn ask(question: &Question, map: Option<&DamageMap>) -> Problem {
    let (query, goals) = question.query();
    let problem = map.map_or(Problem::on_shared_grid(query), |map| Problem::new(map.grid(), query));
    goals.map_or(problem.clone(), |goals| problem.goals(goals))
}

#[test]
fn a_server_and_this_process_give_the_same_right_solutions() {
    let (servers, rng) = ([Server::start(&[])], &mut Rng::with_seed(1));
    let clients = [Client::local(), connect(&servers)];
    for side in 1..60 {
        let map = any_map(rng, side, 9);
        let question = any_question(rng, &map);
        let expected = clients[0].solve(&ask(&question, Some(&map))).unwrap();
        assert_eq!(map.check_solution(&question, &expected), Ok(()));
        assert_eq!(clients[1].solve(&ask(&question, Some(&map))).unwrap(), expected);
        for client in &clients {
            let outside = Problem::on_shared_grid(Query::new().goal(Position::new(side, 0)));
            let outcomes = client.share(&map.grid()).unwrap().solve_all(&[outside, ask(&question, None)]);
            assert_eq!(outcomes[0].as_ref().unwrap_err().code(), Code::InvalidArgument);
            assert_eq!(outcomes[1].as_ref().unwrap(), &expected);
        }
    }
}

#[test]
fn edits_questions_cancels_and_lost_replicas_mixed_give_what_a_fresh_upload_does() {
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        let (mut servers, mut map) = ([(); 4].map(|()| Some(Server::start(&[]))), any_map(rng, 12, 70));
        let urls = servers.each_ref().map(|server| server.as_ref().unwrap().url());
        let sessions = [Client::connect(&urls, Options::default()).unwrap(), Client::local()]
            .map(|client| client.share(&map.grid()).unwrap());
        for tick in 1..200 {
            let (edits, questions) = (any_edits(rng, &mut map), [(); 3].map(|()| any_question(rng, &map)));
            let problems = questions.each_ref().map(|question| ask(question, None));
            for session in &sessions {
                session.edit(&edits).unwrap();
            }
            if tick % 50 == 0 {
                let is_in_use =
                    |server: &&mut Option<Server>| server.as_ref().is_some_and(|it| it.metric("open_calls") > 0);
                servers.iter_mut().find(is_in_use).map(Option::take);
            }
            if tick % 40 == 0 {
                // This is abandoned once it has been sent.
                let mut turns = 0..1;
                drop(
                    sessions[0].solve_while(&vec![problems.as_slice(); 3000].concat(), &mut || turns.next().is_some()),
                );
            }
            for session in sessions.iter().filter(|_| tick % 7 > 1) {
                for (question, solution) in questions.iter().zip(session.solve_all(&problems)) {
                    assert_eq!(solution.unwrap(), Client::local().solve(&ask(question, Some(&map))).unwrap());
                }
            }
        }
        assert!(servers.iter().any(Option::is_none));
    }
}

#[test]
fn a_bad_edit_changes_nothing() {
    let servers = [Server::start(&[])];
    for client in [Client::local(), connect(&servers)] {
        let map = client.share(&"000".parse().unwrap()).unwrap();
        for bad in [Edit::wall(Position::new(1, 0)), Edit::new(Position::default(), -1.0)] {
            assert_eq!(map.edit(&[Edit::wall(Position::new(0, 1)), bad]).unwrap_err().code(), Code::InvalidArgument);
        }
        assert_eq!(map.solve(&Problem::on_shared_grid(Query::new()), &mut || true).unwrap().min_health(), Some(1));
    }
}

#[test]
fn a_shared_grid_moves_to_another_replica() {
    let mut servers = vec![Server::start(&[]), Server::start(&[])];
    let map = connect(&servers).share(&"011".parse().unwrap()).unwrap();
    let least = || map.solve(&Problem::on_shared_grid(Query::new()), &mut || true).unwrap().min_health();
    assert_eq!(least(), Some(3));
    servers.retain(|server| server.metric("problems_total") == 0);
    assert_eq!((least(), servers.len()), (Some(3), 1));
}

#[test]
fn no_call_goes_to_an_address_that_has_never_answered() {
    let (server, silent) = (Server::start(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let client =
        Client::connect(&[silent.local_addr().unwrap().to_string(), server.url()], Options::default()).unwrap();
    let problem = Problem::new("0".repeat(9999).replace('0', "0\n").parse().unwrap(), Query::new());
    for _ in 0..20 {
        assert_eq!(client.solve(&problem).unwrap().min_health(), Some(1));
    }
    drop(client);
    silent.set_nonblocking(true).unwrap();
    let sent = |mut socket: std::net::TcpStream| std::io::copy(&mut socket, &mut std::io::sink()).unwrap();
    let sent: Vec<_> = silent.incoming().map_while(Result::ok).map(sent).collect();
    assert!(!sent.is_empty() && sent.iter().all(|&bytes| bytes < 1000), "{sent:?}");
}

#[test]
fn a_silent_server_that_was_never_reached_gets_one_try() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::connect(&[silent.local_addr().unwrap().to_string()], Options::default()).unwrap();
    let error = client.solve(&Problem::new("0".parse().unwrap(), Query::new())).unwrap_err();
    silent.set_nonblocking(true).unwrap();
    assert_eq!((error.code(), silent.incoming().map_while(Result::ok).count()), (Code::Unavailable, 1));
}

#[tokio::test]
async fn an_http_error_has_the_code_that_grpc_gives_it() {
    let statuses = [
        (200, Code::Unknown),
        (400, Code::Internal),
        (401, Code::Unauthenticated),
        (403, Code::PermissionDenied),
        (404, Code::Unimplemented),
        (429, Code::Unavailable),
        (500, Code::Unknown),
        (502, Code::Unavailable),
        (503, Code::Unavailable),
        (504, Code::Unavailable),
    ];
    for (status, code) in statuses {
        let proxy = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut options = Options::default();
        options.retry_for = Some(Duration::ZERO);
        let client = Client::connect(&[proxy.local_addr().unwrap().to_string()], options).unwrap();
        tokio::spawn(async move {
            let mut connection = h2::server::handshake(proxy.accept().await.unwrap().0).await.unwrap();
            while let Some(Ok((_, mut reply))) = connection.accept().await {
                let head = http::Response::builder().status(status).header("content-type", "text/html").body(());
                reply.send_response(head.unwrap(), false).unwrap().send_data("<html>".into(), true).unwrap();
            }
        });
        let problem = Problem::new("0".parse().unwrap(), Query::new());
        let error = tokio::task::spawn_blocking(move || client.solve(&problem)).await.unwrap().unwrap_err();
        assert!(error.code() == code && error.message().contains(&status.to_string()), "{status}: {error}");
    }
}

#[test]
fn options_do_not_show_their_secrets() {
    let mut options = Options::default();
    (options.token, options.tls_identity) = (Some("secret".into()), Some((vec![77], vec![88])));
    let shown = format!("{options:?}");
    assert!(shown.contains("token: Some(<hidden>)") && !shown.contains("secret") && !shown.contains("88"), "{shown}");
}

#[test]
fn a_token_is_not_sent_across_a_network_in_the_clear() {
    let mut options = Options::default();
    options.token = Some("secret".into());
    let error = Client::connect(&["localhost:1", "safewalk.invalid:1"], options).unwrap_err();
    assert_eq!(error.hint(), Some(Hint::InsecureToken));
}

#[test]
fn real_costs_and_their_edits_come_back_from_a_server_as_they_are_here() {
    let (servers, rng) = ([Server::start(&[])], &mut Rng::with_seed(4));
    let remote = connect(&servers);
    for side in 1..40 {
        let mut map = RealMap::any(rng, side, 5);
        let sessions = [&Client::local(), &remote].map(|client| client.share(&map.grid()).unwrap());
        for _ in 0..8 {
            let (edit, question) = (map.any_edit(rng), map.any_question(rng));
            let [here, there] = sessions.each_ref().map(|session| {
                session.edit(&[edit]).unwrap();
                session.solve_all(&[ask(&question, None)]).remove(0).unwrap()
            });
            assert_eq!((map.check_solution(&question, &here), there), (Ok(()), here));
        }
    }
}
