//! Wrong usage that clap cannot see.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::save::destination;

#[derive(Debug, thiserror::Error)]
#[error("{0} (see --help)")]
pub struct WrongUsage(pub String);

/// What tells two names of one file from two files.
#[derive(PartialEq)]
enum Identity {
    File(Handle),
    /// Where a file that cannot be opened yet will be.
    Place(PathBuf),
}

/// Refuses to read standard input twice, or to write over an input or another output. Each output has its flag.
pub fn check_files<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: &[(&str, Option<&Path>)],
) -> Result<(), WrongUsage> {
    let (piped, named): (Vec<_>, Vec<_>) = inputs.partition(|&path| path == Path::new("-"));
    if piped.len() > 1 {
        return Err(WrongUsage("only one file can be standard input".into()));
    }
    let inputs = named.into_iter().filter(|path| path.exists()).map(|path| Identity::of_path(path));
    let inputs = inputs.chain(piped.first().map(|_| Identity::of_stream(Handle::stdin())));
    let mut taken: Vec<_> = inputs.flatten().map(|input| ("an input", input)).collect();
    let outputs = outputs.iter().map(|&(flag, path)| (flag, path.and_then(Identity::of_path)));
    for (name, output) in outputs.chain([("standard output", Identity::of_stream(Handle::stdout()))]) {
        let Some(output) = output else { continue };
        if let Some((other, _)) = taken.iter().find(|(_, identity)| *identity == output) {
            return Err(WrongUsage(format!("{name} names a file that is also {other}")));
        }
        taken.push((name, output));
    }
    Ok(())
}

/// Only a regular file has one: opening a pipe may block, and a device can be shared.
impl Identity {
    fn of_path(path: &Path) -> Option<Self> {
        path.metadata().map_or(true, |metadata| metadata.is_file()).then_some(())?;
        Handle::from_path(path).map(Self::File).or_else(|_| destination(path).map(Self::Place)).ok()
    }

    fn of_stream(stream: std::io::Result<Handle>) -> Option<Self> {
        stream
            .ok()
            .filter(|stream| stream.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
            .map(Self::File)
    }
}
