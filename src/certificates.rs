//! Plain words for the faults that home-made certificates often have.

use crate::text::shown;

/// The TLS library's name for a fault, which is all that reaches us of it, and its cause.
const CAUSES: [(&str, &str); 2] = [
    ("UnsupportedCertVersion", "the certificate is X.509 v1; issue a v3 one, by giving it a subjectAltName"),
    ("CaUsedAsEndEntity", "the peer presents a CA certificate as its own; issue it one with basicConstraints=CA:FALSE"),
];

/// The cause of a TLS `error`, if it is one of the above.
pub fn cause_of(error: &impl std::fmt::Display) -> Option<&'static str> {
    let text = format!("{error:#}");
    CAUSES.into_iter().find(|(name, _)| text.contains(name)).map(|(_, cause)| cause)
}

pub fn explained(error: impl std::fmt::Display) -> String {
    cause_of(&error).map_or_else(|| shown(error), str::to_owned)
}
