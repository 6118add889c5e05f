//! What goes wrong away from the interpreter, and the exception that it becomes.

use std::collections::TryReserveError;

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use safewalk::client::{self, Code, Hint};
use safewalk::{GridError, GridErrorKind};

mod python {
    pyo3::import_exception!(safewalk._errors, Error);
}

#[derive(Clone)]
pub enum Fault {
    /// An array holds what is no cell.
    Value(String),
    Memory,
    Client(client::Error),
}

impl From<client::Error> for Fault {
    fn from(error: client::Error) -> Self {
        Self::Client(error)
    }
}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        Self::Memory
    }
}

impl From<GridError> for Fault {
    fn from(error: GridError) -> Self {
        if error.kind() == GridErrorKind::OutOfMemory { Self::Memory } else { Self::Client(error.into()) }
    }
}

impl Fault {
    /// As a server would refuse it.
    pub fn invalid(message: String) -> Self {
        Self::of(Code::InvalidArgument, message)
    }

    pub fn of(code: Code, message: impl Into<String>) -> Self {
        client::Error::new(code, message).into()
    }

    pub fn timed_out() -> Self {
        Self::of(Code::DeadlineExceeded, "the timeout passed")
    }

    /// `index` is the problem's place among many.
    pub fn at(self, index: Option<usize>) -> PyErr {
        match self {
            Self::Value(message) => PyValueError::new_err(message),
            Self::Memory => PyMemoryError::new_err("this takes more memory than there is"),
            Self::Client(error) => python::Error::new_err((error.code() as i32, with_advice(&error), index)),
        }
    }
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        fault.at(None)
    }
}

/// Gives a `safewalk.Error` the place of its problem.
pub fn place(py: Python<'_>, error: PyErr, index: usize) -> PyErr {
    if error.is_instance_of::<python::Error>(py) {
        error.value(py).setattr("index", index).err().unwrap_or(error)
    } else {
        error
    }
}

pub fn with_advice(error: &client::Error) -> String {
    let advice = match error.hint() {
        Some(Hint::Token) => "give `connect` one from the server's --token-file, as `token`",
        Some(Hint::InsecureToken) => "use https:// or `tls_ca`, or else insecure_token=True",
        Some(Hint::Authority) => "give the server's authority as `tls_ca`",
        Some(Hint::Identity) => "check `tls_cert` and `tls_key`",
        Some(Hint::UseTls) => "if the server uses TLS, its address begins with https://",
        Some(Hint::CheckTls) => "check that the server uses TLS under this name, and whether it needs `tls_cert`",
        Some(Hint::Address) => "check the address, and that `safewalk serve` is running there",
        _ => return error.message().into(),
    };
    format!("{} ({advice})", error.message())
}
