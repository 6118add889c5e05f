//! Opens a file or standard input.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::Context;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::text::shown;

/// The longest signature of a format, which is that of `.npy`.
const HEAD_LENGTH: usize = 6;

/// A file or standard input, with its first bytes at hand.
pub struct Input {
    pub name: String,
    pub head: Vec<u8>,
    /// Only a regular file has one.
    pub file: Option<File>,
    rest: Box<dyn Read + Send>,
}

impl Input {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let is_standard = path == Path::new("-");
        let name = if is_standard { "standard input".into() } else { shown(path.display()) };
        let open = || {
            let (file, mut rest): (_, Box<dyn Read + Send>) = if is_standard {
                (None, Box::new(io::stdin()))
            } else {
                let file = File::open(path)?;
                (file.metadata()?.is_file().then(|| file.try_clone()).transpose()?, Box::new(file))
            };
            let mut head = Vec::new();
            // A first line may be shorter than the longest signature, and its writer may be waiting for the answer.
            while head.len() < HEAD_LENGTH && !head.ends_with(b"}\n") {
                if rest.by_ref().take(1).read_to_end(&mut head)? == 0 {
                    break;
                }
            }
            io::Result::Ok(Self { name: name.clone(), head, file, rest })
        };
        open().with_context(|| name.clone())
    }

    pub fn into_reader(self) -> impl Read + Send + use<> {
        Cursor::new(self.head).chain(self.rest)
    }
}

/// UTF-16 shows in its byte order mark, or else in the zero half of its first characters.
pub fn encoding_of(head: &[u8]) -> &'static Encoding {
    match head {
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    }
}
