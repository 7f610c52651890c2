//! The paths that are audited, and the edge outside which nothing is read.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Files, Source};

use crate::Error;

/// All paths are canonical.
pub(crate) struct Scope {
    pub(crate) files: Files,
    pub(crate) paths: Vec<Utf8PathBuf>,
    pub(crate) working_directory: Utf8PathBuf,
    /// The edge of the first path.
    pub(crate) root: Utf8PathBuf,
}

impl Scope {
    pub(crate) fn new(paths: &[Utf8PathBuf], working_directory: &Utf8Path) -> Result<Self, Error> {
        let working_directory = canonical(working_directory, Utf8Path::new("."))?;
        let paths = paths.iter().map(|path| resolve(&working_directory, path));
        let paths = paths.collect::<Result<Vec<_>, _>>()?;
        let roots: Vec<_> =
            paths.iter().map(|path| edge(path, &working_directory).to_owned()).collect();
        let root = roots.first().unwrap_or(&working_directory).clone();
        let files = Files::new(roots, working_directory.clone());
        Ok(Self { files, paths, working_directory, root })
    }

    /// Whether a path is at or below one that is audited.
    pub(crate) fn covers(&self, path: &Utf8Path) -> bool {
        self.paths.iter().any(|audited| path.starts_with(audited))
    }

    /// Reads a file that the command line names, which may be outside the repository.
    pub(crate) fn read_argument(&self, path: &Utf8Path) -> Result<Source, Error> {
        Files::read_argument(path, &self.working_directory)
            .map_err(|cause| Error::Read { path: path.to_owned(), cause })
    }
}

/// A path that is read more than once, or that other paths start from, so that a pipe won't do.
pub(crate) fn resolve(from: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    match from.join(path).metadata() {
        Ok(it) if !it.is_file() && !it.is_dir() => Err(Error::Pipe(path.to_owned())),
        _ => canonical(from, path),
    }
}

pub(crate) fn canonical(from: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    from.join(path)
        .canonicalize_utf8()
        .map_err(|cause| Error::Path { path: path.to_owned(), cause })
}

/// The repository, or else the widest folder that the user chose.
fn edge<'a>(path: &'a Utf8Path, working_directory: &'a Utf8Path) -> &'a Utf8Path {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let is_inside = folder.starts_with(working_directory) && working_directory.parent().is_some();
    repository(folder).unwrap_or(if is_inside { working_directory } else { folder })
}

pub(crate) fn repository(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}
