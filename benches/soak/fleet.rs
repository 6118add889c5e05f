//! Two replicas behind the example's `HAProxy`, which reaches them over TLS.
//! One stays up, to show any leak, and the other keeps being replaced.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

use rustix::process::Signal;

use crate::support::shared::pki::Pki;
use crate::support::shared::server::{Server, until};

/// Every version of the token file has this one.
pub const AUTHORIZATION: &str = "Bearer lasting";
const FLAGS: [&str; 6] = [
    "--workers=2",
    "--memory-budget=48MiB",
    "--max-message-size=8MiB",
    "--stall-timeout=3s",
    "--max-connection-age=45s",
    "--access-log",
];

pub struct Fleet {
    pub address: String,
    pub lasting: Server,
    passing: Server,
    passing_ports: [u16; 2],
    pub files: Pki,
    proxy: Child,
}

impl Fleet {
    pub async fn start() -> Self {
        // These are below the ports that outgoing connections get, so they stay free while a replica is down.
        let mut free = (20_000..30_000).filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok());
        let [front, lasting_ports @ .., port, metrics_port] = [(); 5].map(|()| free.next().unwrap());
        let (files, address, passing_ports) = (Pki::new(), format!("127.0.0.1:{front}"), [port, metrics_port]);
        files.write("tokens", "lasting");
        let (lasting, passing) = (replica(&files, lasting_ports), replica(&files, passing_ports));
        let with_tls = format!("default-server ssl alpn h2 ca-file {} proto h2", files.path("ca.pem"));
        let example = include_str!("../../examples/deploy/haproxy.cfg");
        files.write("haproxy.cfg", &example.replace("default-server proto h2", &with_tls));
        let proxy = Command::new("haproxy")
            .args(["-q", "-f", &files.path("haproxy.cfg")])
            .envs([
                ("SAFEWALK_FRONT", &address),
                ("SAFEWALK_FIRST", &lasting.address),
                ("SAFEWALK_SECOND", &passing.address),
            ])
            .env("SAFEWALK_FIRST_METRICS_PORT", lasting_ports[1].to_string())
            .env("SAFEWALK_SECOND_METRICS_PORT", metrics_port.to_string())
            .spawn()
            .expect("haproxy is on the path");
        until(|| TcpStream::connect(&address).is_ok()).await;
        Self { address, lasting, passing, passing_ports, files, proxy }
    }

    pub fn reload(&self, version: usize) {
        self.files.replace("tokens", format!("lasting\npassing-{version}\n"));
        self.lasting.signal(Signal::HUP);
        self.passing.signal(Signal::HUP);
    }

    /// Returns whether the old replica ended as it should.
    pub async fn replace_one(&mut self, is_drained: bool) -> bool {
        self.passing.signal(if is_drained { Signal::TERM } else { Signal::KILL });
        let status = self.passing.exit_status().await;
        self.passing = replica(&self.files, self.passing_ports);
        status.success() == is_drained
    }
}

fn replica(files: &Pki, [port, metrics_port]: [u16; 2]) -> Server {
    let own = [
        format!("--listen=127.0.0.1:{port}"),
        format!("--metrics-listen=127.0.0.1:{metrics_port}"),
        format!("--token-file={}", files.path("tokens")),
        format!("--tls-cert={}", files.path("server.pem")),
        format!("--tls-key={}", files.path("server.key")),
    ];
    Server::start(&[&FLAGS[..], &own.each_ref().map(String::as_str)].concat())
}

impl Drop for Fleet {
    fn drop(&mut self) {
        drop((self.proxy.kill(), self.proxy.wait()));
    }
}
