//! Model files (YAML, `.pomdp` and POMDPX, each perhaps gzipped) and policy files.

mod mistake;
mod pomdp;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::model::{Pomdp, limits};
use crate::{Error, Result};
use mistake::Located;

/// The most bytes in a file, so that a place in it fits 32 bits however it is encoded.
const LONGEST: usize = 1_400_000_000;
/// The most bytes that a gzipped file may unpack to.
const LONGEST_UNPACKED: usize = 500_000_000;

/// A format of model files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// This crate's own: `.yaml` or `.yml`. JSON is YAML too, so `.json` is read as well.
    Yaml,
    /// Cassandra's `.pomdp`.
    Pomdp,
    /// APPL's factored `.pomdpx`.
    Pomdpx,
}

/// What a model file's name says.
struct FileName {
    stem: String,
    format: Format,
    gzipped: bool,
}

impl FileName {
    fn of(path: &Path) -> Result<Self> {
        let extension = |path: &Path| path.extension().map(|e| e.to_string_lossy().to_lowercase());
        let gzipped = extension(path).as_deref() == Some("gz");
        let inner = if gzipped { path.with_extension("") } else { path.to_owned() };
        let format = match extension(&inner).as_deref() {
            Some("yaml" | "yml" | "json") => Format::Yaml,
            Some("pomdp") => Format::Pomdp,
            Some("pomdpx") => Format::Pomdpx,
            _ => {
                return Err(Error::input(format!(
                    "{}: a model file's name ends in .yaml, .yml, .json, .pomdp or .pomdpx, \
                     and then perhaps .gz",
                    path.display()
                )));
            }
        };
        let stem = inner.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { stem, format, gzipped })
    }
}

/// Reads a model file, in the format that its extension names.
pub fn read(path: impl AsRef<Path>) -> Result<Pomdp> {
    let path = path.as_ref();
    let file = File::open(path).map_err(Error::io(path))?;
    let FileName { stem, format, gzipped } = FileName::of(path)?;
    let label = path.display().to_string();
    let within = |size: u64, most: usize, what: &str| {
        limits::check(size as f64, most, what)
            .map_err(|why| Error::Model(format!("{label}: {why}")))
    };
    let size = within(file.metadata().map_err(Error::io(path))?.len(), LONGEST, "bytes")?;
    let (source, most): (Box<dyn Read>, _) = match gzipped {
        true => (Box::new(flate2::read::MultiGzDecoder::new(file)), LONGEST_UNPACKED),
        false => (Box::new(file), LONGEST),
    };
    let mut bytes = Vec::with_capacity(size + 1);
    source.take(most as u64 + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    within(bytes.len() as u64, most, "or more unpacked bytes")?;
    parse_as(&encoding_rs::UTF_8.decode(&bytes).0, format, &stem, &label)
}

/// Reads a model from text. `name` names it unless the text does, and stands for the file in errors.
///
/// ```
/// use beliefq::format::{Format, parse};
///
/// let text = "states: 2 actions: wait observations: 1  T: wait identity  O: * uniform";
/// assert_eq!(parse(text, Format::Pomdp, "still")?.states().len(), 2);
/// # Ok::<(), beliefq::Error>(())
/// ```
pub fn parse(text: &str, format: Format, name: &str) -> Result<Pomdp> {
    limits::check(text.len() as f64, LONGEST, "bytes").map_err(Error::Model)?;
    parse_as(text.trim_start_matches('\u{feff}'), format, name, name)
}

fn parse_as(text: &str, format: Format, name: &str, file: &str) -> Result<Pomdp> {
    let mut text = Cow::Borrowed(text);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let model = match format {
        _ if text.contains('\0') => {
            let at = text.find('\0').unwrap_or(0);
            (at..at).fail(
                "this is not text: save the file as UTF-8, or end its name in .gz if it is gzipped",
            )
        }
        _ if text.trim().is_empty() => (0..0).fail("the file is empty"),
        Format::Pomdp => pomdp::read(&text, name),
        _ => (0..0).fail("this format is not read yet"),
    };
    model.map_err(|mistake| mistake.show(file, &text))
}
