//! Tells our own RPCs from health and reflection, which most layers let pass.

use axum::extract::Request;

use crate::proto::SERVICE_NAME;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Solve,
    SolveBatch,
}

impl Method {
    pub fn of(request: &Request) -> Option<Self> {
        let name = request.uri().path().strip_prefix('/')?.strip_prefix(SERVICE_NAME)?.strip_prefix('/')?;
        [Self::Solve, Self::SolveBatch].into_iter().find(|method| method.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::SolveBatch => "SolveBatch",
        }
    }
}
