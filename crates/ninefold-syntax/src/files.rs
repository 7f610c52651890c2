//! The one way in to the disk, so that limits and the repository's edge hold for every reader.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::encoding::decode;
use crate::{Node, ReadError, Rewrite, Source, limits, parse_json};

/// What opens a comment that is addressed to the audit.
pub const DIRECTIVE_MARK: &str = "ninefold:";

/// Most files are no larger, and so take one read.
const FIRST_READ: u64 = 64 * 1024;

/// Reads files below a set of roots. All paths given to it are absolute.
#[derive(Debug)]
pub struct Files {
    roots: Vec<Utf8PathBuf>,
    working_directory: Utf8PathBuf,
    marked: Mutex<BTreeMap<Utf8PathBuf, Source>>,
    /// Folders whose links have been followed, and that are still inside.
    inner_folders: Mutex<BTreeSet<String>>,
    /// Edited texts that are read in place of what the disk holds.
    overlay: BTreeMap<Utf8PathBuf, String>,
}

impl Files {
    /// `roots` and `working_directory` are canonical. Paths are shown relative to the latter.
    pub fn new(roots: Vec<Utf8PathBuf>, working_directory: Utf8PathBuf) -> Self {
        Self {
            roots,
            working_directory,
            marked: Mutex::default(),
            inner_folders: Mutex::default(),
            overlay: BTreeMap::new(),
        }
    }

    /// Reads these files as if they had been rewritten.
    #[must_use]
    pub fn with_overlay(self, rewrites: &[Rewrite]) -> Self {
        let texts = rewrites.iter().map(|it| (it.source.path().to_owned(), it.text.clone()));
        Self { overlay: texts.collect(), ..self }
    }

    /// Reads below one folder, and shows paths relative to it.
    pub fn below(folder: &Utf8Path) -> io::Result<Self> {
        let root = folder.canonicalize_utf8()?;
        Ok(Self::new(vec![root.clone()], root))
    }

    /// Reads text in UTF-8, or in the encoding that its byte order mark names.
    pub fn read(&self, path: &Utf8Path) -> Result<Source, ReadError> {
        let metadata = self.metadata(path)?;
        if !metadata.is_file() {
            return Err(ReadError::NotAFile);
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        let (given, path) = (path, normalize(path));
        let text = match self.overlay.get(&path) {
            Some(edited) => edited.clone(),
            None => decode(&first_bytes(given, metadata.len())?)?,
        };
        let shown_as = self.show(&path);
        let source = Source::new(path, shown_as, text);
        if memchr::memmem::find(source.text().as_bytes(), DIRECTIVE_MARK.as_bytes()).is_some() {
            let mut marked = self.marked.lock().unwrap_or_else(PoisonError::into_inner);
            marked.insert(source.path().to_owned(), source.clone());
        }
        Ok(source)
    }

    /// Reads a file that the command line names, which may be anywhere, and may be a pipe.
    pub fn read_argument(
        path: &Utf8Path,
        working_directory: &Utf8Path,
    ) -> Result<Source, ReadError> {
        let given = working_directory.join(path);
        if given.is_dir() {
            return Err(ReadError::NotAFile);
        }
        let bytes = first_bytes(&given, limits::FILE_BYTES + 1)?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        // A pipe has no real path.
        let real = given.canonicalize_utf8().unwrap_or(given);
        let shown_as = relative(&real, working_directory);
        Ok(Source::new(real, shown_as, decode(&bytes)?))
    }

    /// A tool's own JSON file, such as a manifest, if it is there and parses.
    pub fn json(&self, path: &Utf8Path) -> Option<Node> {
        parse_json(&self.read(path).ok()?).ok()
    }

    /// The files read so far that hold [`DIRECTIVE_MARK`], sorted.
    pub fn marked(&self) -> Vec<Source> {
        self.marked.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// The first 64 KiB of a file, to tell what one that is too large to read holds.
    pub fn opening(&self, path: &Utf8Path) -> Result<String, ReadError> {
        if !self.metadata(path)?.is_file() {
            return Err(ReadError::NotAFile);
        }
        decode(&first_bytes(path, 64 * 1024)?)
    }

    pub fn is_file(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_file())
    }

    pub fn is_folder(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_dir())
    }

    /// What a folder holds, sorted. Empty if it can't be listed.
    pub fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        let entries = self.metadata(folder).ok().and_then(|_| folder.read_dir_utf8().ok());
        let mut paths: Vec<_> =
            entries.into_iter().flatten().flatten().map(|entry| entry.into_path()).collect();
        paths.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
        paths
    }

    /// `folder` and each folder above it, as far as the edge of the repository.
    pub fn ancestors<'a>(&'a self, folder: &'a Utf8Path) -> impl Iterator<Item = &'a Utf8Path> {
        folder.ancestors().take_while(|ancestor| self.holds(ancestor))
    }

    /// A path as reports print it.
    pub fn show(&self, path: &Utf8Path) -> String {
        relative(path, &self.working_directory)
    }

    /// Whether a path with no `..` is inside the repository, without asking the disk.
    pub fn holds(&self, path: &Utf8Path) -> bool {
        // A CI job's checkout keeps its token in Git's own folder.
        let is_tracked = |inside: &str| {
            let mut names = inside.as_bytes().split(|byte| matches!(byte, b'/' | b'\\'));
            !names.any(|name| name.eq_ignore_ascii_case(b".git"))
        };
        self.roots.iter().any(|root| below(path, root).is_some_and(is_tracked))
    }

    fn metadata(&self, path: &Utf8Path) -> Result<fs::Metadata, ReadError> {
        // The first test keeps a template from learning what exists outside; the second follows links.
        if !self.holds(&normalize(path)) {
            return Err(ReadError::Outside);
        }
        let own = fs::symlink_metadata(path)?;
        if !own.is_symlink()
            && path.file_name().and(path.parent()).is_some_and(|folder| self.is_inner(folder))
        {
            return Ok(own);
        }
        let real = path.canonicalize_utf8().map_err(|error| match error.into() {
            ReadError::Missing => ReadError::BrokenLink,
            other => other,
        })?;
        if self.holds(&real) { Ok(fs::metadata(real)?) } else { Err(ReadError::Outside) }
    }

    /// Following a path's links costs a system call for each part, so a folder's are followed once.
    fn is_inner(&self, folder: &Utf8Path) -> bool {
        let known = || self.inner_folders.lock().unwrap_or_else(PoisonError::into_inner);
        if known().contains(folder.as_str()) {
            return true;
        }
        let is_inside = folder.canonicalize_utf8().is_ok_and(|real| self.holds(&real));
        if is_inside {
            known().insert(folder.to_string());
        }
        is_inside
    }
}

/// The rest of a path after a folder. Comparing text first is many times faster than comparing parts.
fn below<'p>(path: &'p Utf8Path, folder: &Utf8Path) -> Option<&'p str> {
    let as_text = path.as_str().strip_prefix(folder.as_str()).and_then(|it| it.strip_prefix('/'));
    as_text.or_else(|| Some(path.strip_prefix(folder).ok()?.as_str()))
}

fn relative(path: &Utf8Path, folder: &Utf8Path) -> String {
    match below(path, folder) {
        Some("") => ".".to_owned(),
        Some(relative) => relative.replace(std::path::MAIN_SEPARATOR, "/"),
        None => path.to_string(),
    }
}

fn first_bytes(path: &Utf8Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most.min(FIRST_READ) as usize);
    fs::File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Removes `.` and `..` from an absolute path without asking the disk.
pub fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut normal = Utf8PathBuf::with_capacity(path.as_str().len());
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
