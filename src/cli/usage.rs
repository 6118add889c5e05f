//! Wrong usage that clap cannot see.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("{0} (see --help)")]
pub struct WrongUsage(pub String);

/// Refuses to read standard input twice, or to write the file of `output_flag` over an input.
pub fn check_files(inputs: &[&Option<PathBuf>], output_flag: &str, output: Option<&Path>) -> Result<(), WrongUsage> {
    let mut inputs = inputs.iter().copied().flatten();
    if inputs.clone().filter(|&path| path == Path::new("-")).count() > 1 {
        return Err(WrongUsage("only one file can be standard input".into()));
    }
    match output.and_then(|output| output.canonicalize().ok()) {
        Some(output) if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output)) => {
            Err(WrongUsage(format!("{output_flag} names a file that is also an input")))
        }
        _ => Ok(()),
    }
}
