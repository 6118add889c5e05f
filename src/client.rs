//! Solves problems on a server or in this process, through one interface.
//!
//! A [`Client`] of a server packs each grid into its smallest encoding, spreads its streams over the replicas, and
//! resumes a broken stream on any of them. Every call blocks, and any number of threads may call at once.
//!
//! ```
//! use safewalk::client::{Client, Problem};
//! use safewalk::{Edit, Position, Query};
//!
//! let client = Client::local(); // or Client::connect(&["host:50051"], Options::default())?
//! assert_eq!(client.solve(&Problem::new("01/00".parse()?, Query::new()))?.min_health(), Some(1));
//!
//! let map = client.share(&"011".parse()?)?;
//! let trips = [0, 2].map(|column| Problem::on_shared_grid(Query::new().goal(Position::new(0, column))));
//! let healths: Result<Vec<_>, _> = map.solve_all(&trips).into_iter().map(|trip| trip.map(|it| it.min_health())).collect();
//! assert_eq!(healths?, [Some(1), Some(3)]);
//!
//! map.edit(&[Edit::wall(Position::new(0, 1))])?;
//! assert_eq!(map.solve(&trips[1], &mut || true)?.min_health(), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod http_status;
mod job;
mod local;
mod options;
mod problem;
mod remote;
mod replicas;
mod stream;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use error::{Error, Hint};
pub use options::Options;
pub use problem::Problem;
pub use tonic::Code;

use crate::grid::{Edit, Grid};
use crate::solution::Solution;
use local::HeldGrid;
use remote::{Remote, RemoteSession};

/// The calls that keep a server busy across a slow link.
const REMOTE_THREADS: usize = 4;

/// Where problems are solved. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    remote: Option<Arc<Remote>>,
    is_closed: Arc<AtomicBool>,
}

/// One stream of problems, perhaps with a grid that they share. It ends when it is dropped.
pub struct Session {
    backend: Backend,
    shared_size: Option<(usize, usize)>,
    is_client_closed: Arc<AtomicBool>,
    is_closed: AtomicBool,
}

enum Backend {
    Local(Option<HeldGrid>),
    Remote(RemoteSession),
}

impl Client {
    /// A client that solves in this process, on the calling thread.
    #[must_use]
    pub fn local() -> Self {
        Self { remote: None, is_closed: Arc::default() }
    }

    /// A client of the replicas at `addresses`, such as `host:50051` or `https://host`. A name stands for all of its
    /// addresses. Nothing is sent until the first problem.
    ///
    /// # Errors
    ///
    /// If an address or an option is invalid, or a token would cross a network in the clear.
    #[allow(clippy::needless_pass_by_value, reason = "a caller has no further use for them")]
    pub fn connect(addresses: &[impl AsRef<str>], options: Options) -> Result<Self, Error> {
        let addresses: Vec<_> = addresses.iter().map(AsRef::as_ref).collect();
        Ok(Self { remote: Some(Arc::new(Remote::new(&addresses, &options)?)), is_closed: Arc::default() })
    }

    /// Answers one problem.
    ///
    /// # Errors
    ///
    /// If the problem has no answer, or the server refuses it or cannot be reached.
    pub fn solve(&self, problem: &Problem) -> Result<Solution, Error> {
        self.session().solve(problem, &mut || true)
    }

    /// A session for problems that each have a grid of their own.
    #[must_use]
    pub fn session(&self) -> Session {
        let remote = self.remote.as_ref().map(|remote| RemoteSession::new(remote, None));
        self.session_on(remote.map_or(Backend::Local(None), Backend::Remote), None)
    }

    /// A session that holds `grid`. A server gets it with the first problem, and again if the stream breaks.
    ///
    /// # Errors
    ///
    /// If this process has no memory for it.
    pub fn share(&self, grid: &Grid) -> Result<Session, Error> {
        let backend = match &self.remote {
            Some(remote) => Backend::Remote(RemoteSession::new(remote, Some(grid))),
            None => Backend::Local(Some(HeldGrid::new(grid)?)),
        };
        Ok(self.session_on(backend, Some((grid.rows(), grid.columns()))))
    }

    /// How many threads must call at once to get the most from this client.
    #[must_use]
    pub fn threads(&self) -> usize {
        if self.remote.is_some() { REMOTE_THREADS } else { std::thread::available_parallelism().map_or(1, Into::into) }
    }

    /// Whether this is a client of a server.
    #[must_use]
    pub fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// Whether it has been [closed](Self::close).
    #[must_use]
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// Ends every session, and fails what is unanswered. Idle streams get a moment to end in good order.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.remote.iter().for_each(|remote| remote.close());
    }

    fn session_on(&self, backend: Backend, shared_size: Option<(usize, usize)>) -> Session {
        Session { backend, shared_size, is_client_closed: Arc::clone(&self.is_closed), is_closed: false.into() }
    }
}

impl Session {
    /// Answers one problem, as [`Self::solve_while`] does.
    ///
    /// # Errors
    ///
    /// If the problem has no answer, the server refuses it or cannot be reached, or `go_on` gives false.
    pub fn solve(&self, problem: &Problem, go_on: &mut dyn FnMut() -> bool) -> Result<Solution, Error> {
        self.solve_while(std::slice::from_ref(problem), go_on).pop().unwrap_or_else(|| Err(Error::closed()))
    }

    /// An outcome for each of `problems`, in order. Many in one call cost far less than a call each.
    #[must_use]
    pub fn solve_all(&self, problems: &[Problem]) -> Vec<Result<Solution, Error>> {
        self.solve_while(problems, &mut || true)
    }

    /// As [`Self::solve_all`], but it asks `go_on` at least every 20 ms. Once that gives false the work stops, and what
    /// is unanswered fails as [`Code::Cancelled`].
    pub fn solve_while(&self, problems: &[Problem], go_on: &mut dyn FnMut() -> bool) -> Vec<Result<Solution, Error>> {
        let go_on = &mut || !self.is_closed.load(Relaxed) && !self.is_client_closed.load(Relaxed) && go_on();
        match &self.backend {
            Backend::Local(shared) => local::solve(problems, shared.as_ref().map(HeldGrid::get).as_deref(), go_on),
            Backend::Remote(session) => session.solve(problems, self.shared_size, go_on),
        }
    }

    /// Changes the shared grid, for every problem that is asked once this has returned. It does not wait for a server, and
    /// no edit is lost if the stream breaks. In this process, it waits up to 100 ms for the searches that are under way, and
    /// then leaves them a copy.
    ///
    /// # Errors
    ///
    /// If the session has no grid or is closed, or an edit is outside the grid or has a bad damage. Then none is applied.
    pub fn edit(&self, edits: &[Edit]) -> Result<(), Error> {
        let size = self.shared_size.ok_or_else(problem::no_grid)?;
        edits.iter().try_for_each(|edit| edit.check(size))?;
        match &self.backend {
            _ if self.is_closed.load(Relaxed) || self.is_client_closed.load(Relaxed) => Err(Error::closed()),
            Backend::Local(shared) => shared.iter().try_for_each(|grid| grid.edit(edits)),
            Backend::Remote(session) => session.edit(edits),
        }
    }

    /// Whether a server answers.
    #[must_use]
    pub fn is_remote(&self) -> bool {
        matches!(self.backend, Backend::Remote(_))
    }

    /// The rows and the columns of the shared grid.
    #[must_use]
    pub fn shared_size(&self) -> Option<(usize, usize)> {
        self.shared_size
    }

    /// Ends the session though others still refer to it, and fails what is unanswered.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        if let Backend::Remote(session) = &self.backend {
            session.close();
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").field("is_remote", &self.is_remote()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("shared_size", &self.shared_size).finish_non_exhaustive()
    }
}
