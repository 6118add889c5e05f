//! Opens a file or standard input, and refuses what must be unpacked or converted first.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::held;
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
const TIFF: &str = "a TIFF; convert it: gdal_translate -of AAIGrid FILE map.asc, or save it as PNG";
pub const POINTS: &str = "a list of x, y and z; make it a raster: gdal_translate -of AAIGrid FILE map.asc \
                          (if it is a grid, name it .txt and give --labels)";
pub const TILED_MAP: &str = "a Tiled map (.tmx); export its layer: tiled --export-map csv FILE map.csv";
pub const ROS_MAP: &str = "YAML, such as describes a ROS map; give the picture that its `image:` line names, with \
                           --legend '254..=0,205=1,0=wall'";

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A file or standard input, with its first bytes at hand.
pub struct Input {
    pub name: String,
    /// In lower case, and empty if there is none.
    pub extension: String,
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
        let extension = name.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default();
        let mut input = Self { name: name.into(), extension, head: Vec::new(), file, rest };
        // A first line may be shorter than a signature, and its writer may be waiting for the answer.
        while input.head.len() < SIGNATURE_BYTES && !input.head.ends_with(b"}\n") && input.peek_more()? {}
        for (signature, offset, what, command) in PACKED {
            if input.head.get(offset..).is_some_and(|bytes| bytes.starts_with(signature)) {
                bail!("the file is {what}; unpack it, or pipe it in: {command} FILE | safewalk … -");
            }
        }
        match (&*input.extension, &input.head[..]) {
            ("tif" | "tiff", _) | (_, [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..]) => {
                bail!("the file is {TIFF}")
            }
            ("xyz", _) => bail!("the file is {POINTS}"),
            ("tmx", _) => bail!("the file is {TILED_MAP}"),
            ("yaml" | "yml", _) => bail!("the file is {ROS_MAP}"),
            _ => Ok(input),
        }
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

    pub fn head_as_text(&self) -> io::Result<String> {
        let mut bytes = Vec::new();
        decoded(&self.head[..]).read_to_end(&mut bytes)?;
        held::into_text(bytes)
    }
}

/// `bytes` as UTF-8, by their byte order mark. Bytes that are not valid UTF-8 pass, to be one line's fault.
pub fn decoded<R: Read + Send>(bytes: R) -> impl Read + Send + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
