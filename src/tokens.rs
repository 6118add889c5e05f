//! Bearer tokens.

use std::path::Path;

use anyhow::{Context, ensure};
use http::HeaderMap;
use subtle::{Choice, ConstantTimeEq};

use crate::text::shown;

/// Never empty. It has no `Debug`, so that it cannot end up in a log.
#[derive(PartialEq)]
pub struct Tokens(Vec<String>);

impl Tokens {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let mut tokens = Vec::new();
            for (index, line) in std::fs::read_to_string(path)?.trim_start_matches('\u{feff}').lines().enumerate() {
                let token = line.trim();
                let is_sendable = token.bytes().all(|byte| byte.is_ascii_graphic());
                ensure!(is_sendable, "line {} has a space or a character that no header can carry", index + 1);
                tokens.extend((!token.is_empty()).then(|| token.to_owned()));
            }
            ensure!(!tokens.is_empty(), "the file holds no token");
            Ok(Self(tokens))
        };
        read().with_context(|| format!("--token-file {}", shown(path.display())))
    }

    pub fn first(&self) -> &str {
        &self.0[0]
    }

    /// The time taken depends on the lengths of the tokens alone, not on their content or on which one matches.
    pub fn admit(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(http::header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let Some((scheme, offered)) = value.and_then(|value| value.split_once(' ')) else { return false };
        let offered = offered.trim().as_bytes();
        let is_known = self.0.iter().fold(Choice::from(0), |any, token| any | token.as_bytes().ct_eq(offered));
        scheme.eq_ignore_ascii_case("bearer") && bool::from(is_known)
    }
}
