//! Writes a file whole, or says that it could not.

use std::fs::File;
use std::io::{BufWriter, IntoInnerError, Write};
use std::path::Path;

use anyhow::Context;
use image::RgbImage;
use image::codecs::png::PngEncoder;

use crate::text::shown;

/// Has `write` fill the file that `flag` names. A regular file that was cut short is removed.
pub fn save(flag: &str, path: &Path, write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let name = || format!("{flag} {}", shown(path.display()));
    let mut out = BufWriter::new(File::create(path).with_context(name)?);
    let written = write(&mut out).and_then(|()| Ok(out.into_inner().map_err(IntoInnerError::into_error)?));
    if written.is_err() && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
        drop(std::fs::remove_file(path));
    }
    written.map(drop).with_context(name)
}

pub fn write_png(out: &mut dyn Write, image: &RgbImage) -> anyhow::Result<()> {
    // The encoder writes its last bytes as it is dropped, where an error would be lost.
    let mut png = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut png))?;
    Ok(out.write_all(&png)?)
}
