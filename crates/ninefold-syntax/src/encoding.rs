//! Bytes to text, and edited text back to bytes of the same form.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::ReadError;

/// Text in UTF-8, or in the encoding that its byte order mark names. Its lines end in LF or CRLF.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, ReadError> {
    let text = UTF_8.decode(bytes).0;
    match text.as_bytes() {
        // This is how UTF-32 comes out, and UTF-16 with no mark.
        [0, b'\t'..=b'~', 0, ..] | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] => {
            Err(ReadError::Encoding)
        }
        _ if has_bare_returns(&text) => Ok(text.replace('\r', "\n")),
        _ => Ok(text.into_owned()),
    }
}

fn has_bare_returns(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}

pub(crate) fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(old).unwrap_or((UTF_8, 0));
    let text = &if has_bare_returns(&UTF_8.decode(old).0) {
        text.replace('\n', "\r")
    } else {
        text.to_owned()
    };
    let mut bytes = old[..mark].to_vec();
    // encoding_rs writes no UTF-16.
    if encoding == UTF_8 {
        bytes.extend(text.as_bytes());
    } else {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        bytes.extend(text.encode_utf16().flat_map(order));
    }
    bytes
}
