//! Files that a template names by a relative path.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::Problem;
use ninefold_syntax::{Files, Node, ReadError, Source, normalize, parse_document};

use crate::remarks::{read_problem, syntax_problem};

#[derive(Clone)]
pub(crate) enum Unreadable {
    /// It is not there to read. The text follows a subject: "flow.json does not exist".
    Absent(String),
    Broken(Problem),
}

/// `None` for a URL.
pub(crate) fn local_path(folder: &Utf8Path, location: &str) -> Option<Utf8PathBuf> {
    let location = location.trim();
    let location = location.strip_prefix("file://").unwrap_or(location);
    (!location.contains("://")).then(|| normalize(&folder.join(location.replace('\\', "/"))))
}

pub(crate) fn read_source(files: &Files, path: &Utf8Path) -> Result<Source, Unreadable> {
    files.read(path).map_err(|error| {
        let file = files.show(path);
        match error {
            ReadError::Missing | ReadError::BrokenLink => {
                Unreadable::Absent(format!("{file} does not exist"))
            }
            ReadError::NotAFile => Unreadable::Absent(format!("{file} is not a file")),
            ReadError::Outside => Unreadable::Absent("is outside the repository".to_owned()),
            ReadError::TooLarge | ReadError::Encoding | ReadError::Io(_) => {
                Unreadable::Broken(read_problem(files, path, &error))
            }
        }
    })
}

pub(crate) fn read_document(files: &Files, path: &Utf8Path) -> Result<Node, Unreadable> {
    parse_document(&read_source(files, path)?)
        .map_err(|error| Unreadable::Broken(syntax_problem(error)))
}
