//! The crate's own client, as a Rust program uses it.

use fastrand::Rng;
use safewalk::client::{Client, Code, Hint, Options, Problem};
use safewalk::{Position, Query};

use crate::support::questions::{any_map, any_question};
use crate::support::server::Server;

fn connect(servers: &[Server]) -> Client {
    Client::connect(&servers.iter().map(Server::url).collect::<Vec<_>>(), Options::default()).unwrap()
}

#[test]
fn a_server_and_this_process_give_the_same_right_solutions() {
    let (servers, rng) = ([Server::start(&[])], &mut Rng::with_seed(1));
    let clients = [Client::local(), connect(&servers)];
    for side in 1..60 {
        let map = any_map(rng, side, 9);
        let question = any_question(rng, &map);
        let (query, goals) = question.query();
        let expected = clients[0].solve(&Problem::new(map.grid(), query).goals(&*goals)).unwrap();
        assert_eq!(map.check_solution(&question, &expected), Ok(()));
        assert_eq!(clients[1].solve(&Problem::new(map.grid(), query).goals(&*goals)).unwrap(), expected);
        for client in &clients {
            let problems = [Query::new().goal(Position::new(side, 0)), query].map(Problem::on_shared_grid);
            let [outside, inside] = problems;
            let outcomes = client.share(&map.grid()).unwrap().solve_all(&[outside, inside.goals(&*goals)]);
            assert_eq!(outcomes[0].as_ref().unwrap_err().code(), Code::InvalidArgument);
            assert_eq!(outcomes[1].as_ref().unwrap(), &expected);
        }
    }
}

#[test]
fn a_shared_grid_moves_to_another_replica() {
    let mut servers = vec![Server::start(&[]), Server::start(&[])];
    let map = connect(&servers).share(&"011".parse().unwrap()).unwrap();
    let least = || map.solve(&Problem::on_shared_grid(Query::new()), &mut || true).unwrap().min_health();
    assert_eq!(least(), Some(3));
    servers.retain(|server| server.metric("open_calls") == 0);
    assert_eq!((least(), servers.len()), (Some(3), 1));
}

#[test]
fn a_token_is_not_sent_across_a_network_in_the_clear() {
    let mut options = Options::default();
    options.token = Some("secret".into());
    let error = Client::connect(&["localhost:1", "safewalk.invalid:1"], options).unwrap_err();
    assert_eq!(error.hint(), Some(Hint::InsecureToken));
}
