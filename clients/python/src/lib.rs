//! `safewalk._native`: numpy's arrays and Python's keywords in, the library's client in between, and answers out.
//!
//! The names, types and docstrings that users see are in `python/safewalk`.

mod answer;
mod array;
mod client;
mod fault;
mod grids;
mod keywords;
mod memory;
mod path;
mod positions;
mod rounds;
mod shared;
mod spread;
mod stacks;
mod watch;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: safewalk::__Allocator = safewalk::__Allocator;

// A shared map counts on the interpreter's lock.
#[pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{answer::Answer, client::Client, path::follow, rounds::Rounds, shared::Submission};

    /// Runs the `safewalk` command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| safewalk::__main(arguments))
    }
}
