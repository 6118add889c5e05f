//! Bearer tokens.

use std::path::Path;

use anyhow::{Context, ensure};
use http::HeaderValue;
use subtle::{Choice, ConstantTimeEq};

use crate::text::shown;

/// It has no `Debug`, so that it cannot end up in a log.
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
            anyhow::Ok(Self(tokens))
        };
        read().with_context(|| format!("--token-file {}", shown(path.display())))
    }

    /// As [`Self::read`], but a file without a token is an error.
    pub fn read_some(path: &Path) -> anyhow::Result<Self> {
        let tokens = Self::read(path)?;
        ensure!(tokens.first().is_some(), "--token-file {}: the file holds no token", shown(path.display()));
        Ok(tokens)
    }

    pub fn first(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The time taken depends on the lengths of the tokens alone, not on their content or on which one matches.
    pub fn admit(&self, authorization: &HeaderValue) -> bool {
        let Some((scheme, offered)) = authorization.to_str().ok().and_then(|value| value.split_once(' ')) else {
            return false;
        };
        let offered = offered.trim().as_bytes();
        let is_known = self.0.iter().fold(Choice::from(0), |any, token| any | token.as_bytes().ct_eq(offered));
        scheme.eq_ignore_ascii_case("bearer") && bool::from(is_known)
    }
}
