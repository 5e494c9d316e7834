//! The files that figures and tables both have.

use std::path::{Path, PathBuf};

use super::escape;
use crate::Result;
use crate::base::files;

pub fn csv_file(rows: Vec<impl IntoIterator<Item = String>>) -> Vec<u8> {
    let mut file = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        file.write_record(row.into_iter().map(|c| escape::csv(&c)))
            .expect("memory takes any write");
    }
    file.into_inner().expect("memory takes any write")
}

/// Writes each content under its ending, and the caption both as plain text and for LaTeX.
pub fn save_all(
    stem: &Path,
    mut contents: Vec<(&str, Vec<u8>)>,
    caption: &str,
) -> Result<Vec<PathBuf>> {
    contents.push(("caption.txt", format!("{caption}\n").into()));
    contents.push(("caption.tex", format!("\\caption{{{}}}%\n", escape::latex(caption)).into()));
    let write = |(ending, bytes)| {
        // `with_extension` would cut a stem such as `tiger.95` short.
        let path = stem.with_added_extension(ending);
        files::write(&path, bytes).map(|()| path)
    };
    contents.into_iter().map(write).collect()
}
