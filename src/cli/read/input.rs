//! Opens a file or standard input.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::text::shown;

/// The longest signature of a format, which is that of `.npy`.
const SIGNATURE_BYTES: usize = 6;
/// A longer pipe is saved in a temporary file.
const SPOOL_BYTES: usize = 32 << 20;
/// A signature, its offset, what it shows, and a command that unpacks it.
const PACKED: [(&[u8], usize, &str, &str); 8] = [
    (b"\x1f\x8b", 0, "compressed with gzip", "gzip -dc"),
    (b"\x28\xb5\x2f\xfd", 0, "compressed with zstd", "zstd -dc"),
    (b"\xfd7zXZ", 0, "compressed with xz", "xz -dc"),
    (b"1AY&SY", 4, "compressed with bzip2", "bzip2 -dc"),
    (b"PK\x03\x04", 0, "a zip archive (or .npz, or a workbook to save as CSV)", "unzip -p"),
    (b"7z\xbc\xaf", 0, "a 7z archive", "7z e -so"),
    (b"ustar\0", 257, "a tar archive", "tar -xOf"),
    (b"ustar  \0", 257, "a tar archive", "tar -xOf"),
];

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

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
        if path == Path::new("-") {
            return Self::new("standard input", None, Box::new(io::stdin())).context("standard input");
        }
        let name = shown(path.display());
        let open = || {
            let file = File::open(path)?;
            Self::new(&name, file.metadata()?.is_file().then(|| file.try_clone()).transpose()?, Box::new(file))
        };
        open().with_context(|| name.clone())
    }

    pub fn new(name: &str, file: Option<File>, rest: Box<dyn Read + Send>) -> anyhow::Result<Self> {
        let mut input = Self { name: name.into(), head: Vec::new(), file, rest };
        // A first line may be shorter than a signature, and its writer may be waiting for the answer.
        while input.head.len() < SIGNATURE_BYTES && !input.head.ends_with(b"}\n") && input.peek_more()? {}
        for (signature, offset, what, command) in PACKED {
            if input.head.get(offset..).is_some_and(|bytes| bytes.starts_with(signature)) {
                bail!("the file is {what}; unpack it, or pipe it in: {command} FILE | safewalk … -");
            }
        }
        Ok(input)
    }

    /// Adds what is at hand to the head. Returns false at the end.
    pub fn peek_more(&mut self) -> io::Result<bool> {
        let mut piece = [0; 8192];
        let length = self.rest.read(&mut piece)?;
        self.head.extend_from_slice(&piece[..length]);
        Ok(length > 0)
    }

    pub fn into_reader(self) -> impl Read + Send + use<> {
        Cursor::new(self.head).chain(self.rest)
    }

    /// From the start. A pipe is saved first, up to `max_bytes` of it.
    pub fn into_seekable(mut self, max_bytes: u64) -> io::Result<Box<dyn Seekable>> {
        let mut seekable: Box<dyn Seekable> = if let Some(file) = self.file.take() {
            Box::new(file)
        } else {
            let mut copy = tempfile::spooled_tempfile(SPOOL_BYTES);
            io::copy(&mut self.into_reader().take(max_bytes), &mut copy)?;
            Box::new(copy)
        };
        seekable.seek(SeekFrom::Start(0))?;
        Ok(seekable)
    }

    /// UTF-16 shows in its byte order mark, or else in the zero half of its first characters.
    pub fn encoding(&self) -> &'static Encoding {
        match self.head[..] {
            [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
            [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
            _ => UTF_8,
        }
    }
}

/// `bytes` as UTF-8, without a byte order mark. Bytes that are not valid UTF-8 pass, to be one line's fault.
pub fn decoded<R: Read + Send>(bytes: R, encoding: &'static Encoding) -> impl Read + Send + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true).build(bytes)
}
