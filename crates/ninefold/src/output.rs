//! Standard output, and the exit statuses besides success.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Context;

pub(crate) const FINDINGS: u8 = 1;
pub(crate) const TROUBLE: u8 = 2;

pub(crate) fn print(
    write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has had enough, and the exit status still holds.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write the output"),
    }
}

/// Writes text that has styles, keeping them only if standard output should have colour.
pub(crate) fn write_styled(
    out: &mut impl Write,
    write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let mut styled = Vec::new();
    write(&mut styled)?;
    // Stripping styles piece by piece would make a system call of each piece.
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            out.write_all(&anstream::adapter::strip_bytes(&styled).into_vec())
        }
        _ => anstream::stdout().write_all(&styled),
    }
}
