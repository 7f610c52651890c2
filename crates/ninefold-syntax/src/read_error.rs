//! Why a file could not be read.

use std::io;

use crate::limits;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it does not exist")]
    Missing,
    #[error("it is a link that leads nowhere")]
    BrokenLink,
    #[error("it is outside the repository")]
    Outside,
    #[error("it is not a file")]
    NotAFile,
    #[error("it is larger than the limit of {} MiB a file", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("it is neither UTF-8 nor UTF-16 with a byte order mark")]
    Encoding,
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Io(error),
        }
    }
}
