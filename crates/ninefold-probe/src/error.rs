//! Why a probe can't be carried out.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Files, ReadError, Source};

/// A request that can't be carried out. Code that can't be measured is part of the result instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot isolate the network, as {0}; --allow-network runs the code without isolation, where it can reach whatever this machine can"
    )]
    NotIsolated(String),
    #[error("cannot read {path}: {cause}")]
    Read { path: Utf8PathBuf, cause: ReadError },
    #[error("{0}")]
    Usage(String),
    #[error("cannot set up the probe: {0}")]
    Setup(#[from] io::Error),
}

/// Reads a file that the command line names, which may be anywhere.
pub(crate) fn read_argument(path: &Utf8Path) -> Result<Source, Error> {
    let read = || Files::read_argument(path, &Utf8Path::new(".").canonicalize_utf8()?);
    read().map_err(|cause| Error::Read { path: path.to_owned(), cause })
}
