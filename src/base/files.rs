//! Writing a file whole or not at all, and naming the files that were written.

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writes `path` through a temporary file beside it, making its folder if need be.
pub fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let attempt = || {
        std::fs::create_dir_all(folder)?;
        // `make_in` gives the file the user's usual permissions; `tempfile_in` would make it private.
        let file = tempfile::Builder::new().make_in(folder, |p| std::fs::File::create_new(p))?;
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    attempt().map_err(Error::io(path))
}

/// Writes `bytes` to `path`, whole or not at all.
#[cfg(feature = "plot")]
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(bytes.as_ref()))
}

/// The paths, with those that differ only in their endings joined: `figure.{pdf,svg}`.
pub fn abridged<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<String> {
    let mut endings = indexmap::IndexMap::<_, Vec<_>>::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.rsplit_once('.').map(|(stem, _)| stem.trim_end_matches(".caption"));
        let (stem, ending) = name.split_at(stem.map_or(name.len(), str::len));
        endings.entry(path.with_file_name(stem)).or_default().push(ending.to_owned());
    }
    let join = |(stem, endings): (std::path::PathBuf, Vec<String>)| match &endings[..] {
        [only] => format!("{}{only}", stem.display()),
        _ => {
            let bare: Vec<_> =
                endings.iter().map(|ending| ending.trim_start_matches('.')).collect();
            format!("{}.{{{}}}", stem.display(), bare.join(","))
        }
    };
    endings.into_iter().map(join).collect()
}
