//! Writes edited files: all of them or none, and only over the text that was read.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::NamedTempFile;

use crate::Source;
use crate::encoding::encode_like;

/// A file as it was read, and the text that it is to have.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub source: Source,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{0} has changed since it was read; no file was written")]
    Changed(String),
    #[error("{0} is reached by two paths that need different edits; no file was written")]
    Twice(String),
    #[error("cannot write {file}: {cause}; no file was written")]
    Io { file: String, cause: io::Error },
    #[error("cannot write {file}: {cause}; and {} could not be put back", .stuck.join(", "))]
    Torn { file: String, cause: io::Error, stuck: Vec<String> },
}

/// A file's new bytes, ready beside it.
struct Staged<'a> {
    rewrite: &'a Rewrite,
    /// With links followed, so that a link stays one.
    path: Utf8PathBuf,
    old: Vec<u8>,
}

/// Keeps each file's mode, encoding and byte order mark.
pub fn write_all(rewrites: &[Rewrite]) -> Result<(), WriteError> {
    let mut texts = BTreeMap::new();
    let mut staged = Vec::new();
    for rewrite in rewrites {
        let path = rewrite.source.path().canonicalize_utf8().map_err(|it| rewrite.failed(it))?;
        match texts.insert(path.clone(), &rewrite.text) {
            None => staged.push(stage(rewrite, path)?),
            Some(other) if *other == rewrite.text => {}
            Some(_) => return Err(WriteError::Twice(rewrite.name())),
        }
    }
    let mut done: Vec<Staged<'_>> = Vec::new();
    for (file, new) in staged {
        if let Err(failure) = new.persist(&file.path) {
            let restore = |it: &Staged<'_>| -> io::Result<()> {
                Ok(beside(&it.path, &it.old)?.persist(&it.path)?)
            };
            let stuck: Vec<_> =
                done.iter().filter(|it| restore(it).is_err()).map(|it| it.rewrite.name()).collect();
            return Err(match stuck.is_empty() {
                true => file.rewrite.failed(failure.error),
                false => {
                    WriteError::Torn { file: file.rewrite.name(), cause: failure.error, stuck }
                }
            });
        }
        done.push(file);
    }
    Ok(())
}

impl Rewrite {
    fn name(&self) -> String {
        self.source.shown_as().to_owned()
    }

    fn failed(&self, cause: io::Error) -> WriteError {
        WriteError::Io { file: self.name(), cause }
    }
}

fn stage(
    rewrite: &Rewrite,
    path: Utf8PathBuf,
) -> Result<(Staged<'_>, tempfile::TempPath), WriteError> {
    let failed = |cause| rewrite.failed(cause);
    let old = fs::read(&path).map_err(failed)?;
    if encode_like(&old, rewrite.source.text()) != old {
        return Err(WriteError::Changed(rewrite.name()));
    }
    // A rename would get round the file's own permissions.
    fs::OpenOptions::new().write(true).open(&path).map_err(failed)?;
    let new = beside(&path, &encode_like(&old, &rewrite.text)).map_err(failed)?;
    Ok((Staged { rewrite, path, old }, new))
}

/// A file in the same folder, and so on the same file system, that can take the other's place.
fn beside(path: &Utf8Path, bytes: &[u8]) -> io::Result<tempfile::TempPath> {
    let mut file = NamedTempFile::with_prefix_in(".ninefold-", path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    let metadata = fs::metadata(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only then would its owner otherwise lose it.
        _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}
