//! Writes a file whole, or leaves the earlier one as it was.

use std::fs::File;
use std::io::{self, BufWriter, IntoInnerError, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use image::RgbImage;
use image::codecs::png::PngEncoder;

use crate::text::shown;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Has `write` fill the file that `flag` names.
pub fn save(flag: &str, path: &Path, write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let write_to = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        anyhow::Ok(out.into_inner().map(drop).map_err(IntoInnerError::into_error)?)
    };
    let save = || {
        // Opening it shows whether it may be written.
        let earlier = match File::options().write(true).open(path) {
            Ok(device) if !device.metadata()?.is_file() => return write_to(&device),
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let path = destination(path)?;
        let new = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
        earlier.map_or(Ok(()), |permissions| new.as_file().set_permissions(permissions))?;
        write_to(new.as_file())?;
        new.as_file().sync_data()?;
        Ok(new.persist(path).map(drop).map_err(io::Error::from)?)
    };
    save().with_context(|| format!("{flag} {}", shown(path.display())))
}

/// The one absolute name of the place that `path` leads to, whether or not a file is there.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let path =
        std::iter::successors(Some(std::path::absolute(path)?), follow).take(MAX_LINKS).last().unwrap_or_default();
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
    Ok(folder.canonicalize()?.join(name))
}

pub fn write_png(out: &mut dyn Write, image: &RgbImage) -> anyhow::Result<()> {
    // The encoder writes its last bytes as it is dropped, where an error would be lost.
    let mut png = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut png))?;
    Ok(out.write_all(&png)?)
}
