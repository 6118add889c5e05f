//! The real binary, serving on a free loopback port.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tonic::transport::{Channel, Endpoint};

use super::wire::Client;

pub const BINARY: &str = env!("CARGO_BIN_EXE_safewalk");

/// Killed when dropped.
pub struct Server {
    process: Child,
    pub address: String,
    monitor: String,
    log: Arc<Mutex<Vec<String>>>,
    log_reader: Option<std::thread::JoinHandle<()>>,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        // A benchmark can be pointed at another build, to compare the two.
        let binary = std::env::var_os("SAFEWALK_BINARY").unwrap_or_else(|| BINARY.into());
        Self::spawn(Command::new(binary).arg("serve").args(flags))
    }

    /// Runs a command that ends in `safewalk serve`. Flags override the addresses and the log format set here.
    pub fn spawn(command: &mut Command) -> Self {
        let addresses = ["SAFEWALK_LISTEN", "SAFEWALK_METRICS_LISTEN"].map(|name| (name, "127.0.0.1:0"));
        command.envs(addresses).envs([("SAFEWALK_LOG_FORMAT", "json"), ("SAFEWALK_STOP_WITH_STDIN", "true")]);
        let mut process = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut log = Vec::new();
        let mut address_after = |message: &str| loop {
            log.push(lines.next().unwrap_or_else(|| panic!("the server did not start: {log:?}")));
            let line: serde_json::Value = serde_json::from_str(log.last().unwrap()).unwrap_or_default();
            if line["message"] == message {
                break line["address"].as_str().unwrap().to_owned();
            }
        };
        let (monitor, address) = (address_after("serving metrics"), address_after("listening"));
        let log = Arc::new(Mutex::new(log));
        let sink = Arc::clone(&log);
        let log_reader = Some(std::thread::spawn(move || lines.for_each(|line| sink.lock().unwrap().push(line))));
        Self { process, address, monitor, log, log_reader }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn channel(&self) -> Channel {
        Endpoint::from_shared(self.url()).unwrap().initial_connection_window_size(1 << 30).connect().await.unwrap()
    }

    /// A client with a connection of its own.
    pub async fn client(&self) -> Client {
        Client::new(self.channel().await).max_decoding_message_size(usize::MAX)
    }

    /// The whole HTTP response from the metrics port.
    pub fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(&self.monitor).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// The sum of the series that start with `safewalk_{name}`, of which there must be one.
    pub fn metric(&self, name: &str) -> usize {
        let page = self.get("/metrics");
        let series = page.lines().filter_map(|line| line.strip_prefix("safewalk_")?.strip_prefix(name));
        let values = series.map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap());
        values.reduce(|sum, value| sum + value).unwrap_or_else(|| panic!("there is no metric {name}"))
    }

    pub fn refusals(&self, reason: &str) -> usize {
        self.metric(&format!("refusals_total{{reason=\"{reason}\""))
    }

    /// The part of the budget that is held for `purpose`.
    pub fn memory(&self, purpose: &str) -> usize {
        self.metric(&format!("memory_used_bytes{{use=\"{purpose}\""))
    }

    /// Waits until no call is open, no worker is busy and nothing but spare search buffers is held.
    pub async fn until_idle(&self) {
        let is_idle = || self.metric("open_calls") + self.metric("busy_workers") == 0;
        until(|| is_idle() && self.metric("memory_used_bytes") == self.metric("memory_spare_bytes")).await;
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process), signal).unwrap();
    }

    pub async fn kill(&mut self) {
        self.process.kill().unwrap();
        self.exit_status().await;
    }

    /// Ends it as an operator would, so that its log is whole.
    pub async fn shut_down(&mut self) {
        drop(self.process.stdin.take());
        assert!(self.exit_status().await.success());
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        until(|| self.process.try_wait().unwrap().is_some()).await;
        self.log_reader.take().map(std::thread::JoinHandle::join);
        self.process.wait().unwrap()
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// The lines since this was last called.
    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    /// Waits for a line with `part` in it, and takes the log up to that.
    pub async fn logged(&self, part: &str) -> serde_json::Value {
        let find = || self.log.lock().unwrap().iter().position(|line| line.contains(part));
        until(|| find().is_some()).await;
        let index = find().unwrap();
        serde_json::from_str(&self.log.lock().unwrap().drain(..=index).next_back().unwrap()).unwrap()
    }

    /// Linux only.
    pub fn open_files(&self) -> usize {
        std::fs::read_dir(format!("/proc/{}/fd", self.process.id())).unwrap().count()
    }

    /// The CPU time of all threads so far, the kernel's share included. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap();
        threads.map(|thread| cpu_time_of(&thread.unwrap().path())).sum()
    }

    /// `VmHWM` (the peak) or `VmRSS`, in MiB. Linux only.
    pub fn mebibytes(&self, field: &str) -> f64 {
        mebibytes_of(self.process.id(), field)
    }
}

pub fn mebibytes_of(process: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

impl Drop for Server {
    fn drop(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }
}

fn cpu_time_of(thread: &std::path::Path) -> Duration {
    let figures = std::fs::read_to_string(thread.join("schedstat")).unwrap();
    Duration::from_nanos(figures.split(' ').next().unwrap().parse().unwrap())
}

/// Waits for `condition`. The limit is only there so that a broken test ends.
pub async fn until(mut condition: impl FnMut() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(45), waiting).await.expect("the condition never came true");
}
