//! One text for each JSON value, and its hash.
//!
//! Stored records hold these hashes, so the text must never change. It is written here since
//! `serde_json`'s order of keys follows its features, and its floats follow its version.

use std::fmt::Write;

#[cfg(feature = "dynamodb")]
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Number, Value};
use sha2::{Digest, Sha256};

use crate::store::Dialect;

const USUAL_LENGTH: usize = 128;

fn half_sha256(bytes: &[u8]) -> [u8; 16] {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|index| digest[index])
}

/// The first half of a SHA-256, in hexadecimal.
pub(crate) fn short_hash(bytes: &[u8]) -> String {
    const_hex::encode(half_sha256(bytes))
}

/// A JSON text in one dialect's spelling.
pub(crate) struct Canonical {
    dialect: Dialect,
    text: String,
}

impl Canonical {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self { dialect, text: String::with_capacity(USUAL_LENGTH) }
    }

    /// The text's hash after these parts, written over the text to spare an allocation.
    pub(crate) fn into_hash(mut self, prefix: &[&str]) -> String {
        let bytes = self.text.as_bytes();
        let digest = match self.dialect {
            Dialect::Native => half_sha256(bytes),
            #[cfg(feature = "dynamodb")]
            Dialect::PowertoolsPython | Dialect::PowertoolsTypeScript => md5::Md5::digest(bytes).0,
        };
        self.text.clear();
        self.text.extend(prefix.iter().copied());
        match self.dialect {
            #[cfg(feature = "dynamodb")]
            Dialect::PowertoolsTypeScript => BASE64_STANDARD.encode_string(digest, &mut self.text),
            _ => self.text.push_str(const_hex::Buffer::<16>::new().format(&digest)),
        }
        // A large payload's text must not stay in memory while the work runs.
        self.text.shrink_to(USUAL_LENGTH);
        self.text
    }

    pub(crate) fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.text.push_str("null"),
            Value::Bool(truth) => self.text.push_str(if *truth { "true" } else { "false" }),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.string(text),
            Value::Array(items) => self.list(items, Self::value),
            Value::Object(members) => self.object(members),
        }
    }

    pub(crate) fn list<T>(&mut self, items: impl IntoIterator<Item = T>, write: fn(&mut Self, T)) {
        self.enclosed(['[', ']'], items, write);
    }

    fn enclosed<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl IntoIterator<Item = T>,
        write: fn(&mut Self, T),
    ) {
        self.text.push(open);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.separator(',');
            }
            write(self, item);
        }
        self.text.push(close);
    }

    fn separator(&mut self, mark: char) {
        self.text.push(mark);
        if self.dialect.is_python() {
            self.text.push(' ');
        }
    }

    fn object(&mut self, members: &Map<String, Value>) {
        let write: fn(&mut Self, (&String, &Value)) = |this, (name, value)| {
            this.string(name);
            this.separator(':');
            this.value(value);
        };
        if !self.dialect.is_typescript() && members.keys().is_sorted() {
            return self.enclosed(['{', '}'], members, write);
        }
        let mut members: Vec<_> = members.iter().collect();
        members.sort_unstable_by_key(|(name, _)| *name);
        if self.dialect.is_typescript() {
            members.sort_by_cached_key(|(name, _)| javascript_order(name));
        }
        self.enclosed(['{', '}'], members, write);
    }

    pub(crate) fn string(&mut self, text: &str) {
        let is_plain = |byte| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
        self.text.push('"');
        // With no early exit, this is checked many bytes at a time.
        if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
            self.text.push_str(text);
        } else {
            self.escaped(text);
        }
        self.text.push('"');
    }

    fn escaped(&mut self, text: &str) {
        let only_ascii = self.dialect.is_python();
        for character in text.chars() {
            match character {
                '"' => self.text.push_str("\\\""),
                '\\' => self.text.push_str("\\\\"),
                ' '..='~' => self.text.push(character),
                '\u{8}' => self.text.push_str("\\b"),
                '\t' => self.text.push_str("\\t"),
                '\n' => self.text.push_str("\\n"),
                '\u{c}' => self.text.push_str("\\f"),
                '\r' => self.text.push_str("\\r"),
                _ if character < ' ' || only_ascii => {
                    for unit in character.encode_utf16(&mut [0; 2]) {
                        _ = write!(self.text, "\\u{unit:04x}");
                    }
                }
                _ => self.text.push(character),
            }
        }
    }

    fn number(&mut self, number: &Number) {
        // JavaScript has only floats, so it rounds large whole numbers.
        match number.as_f64().filter(|_| number.is_f64() || self.dialect.is_typescript()) {
            Some(float) => self.float(float),
            None if let Some(whole) = number.as_i64() => {
                self.text.push_str(itoa::Buffer::new().format(whole));
            }
            None => _ = write!(self.text, "{number}"),
        }
    }

    /// As Python's `repr` spells it, or else as JavaScript does.
    fn float(&mut self, float: f64) {
        let is_python = self.dialect.is_python();
        let (plain, exponent_digits) = if is_python { (1e-4..1e16, 2) } else { (1e-6..1e21, 1) };
        if float == 0.0 && !is_python {
            self.text.push('0');
        } else if float == 0.0 || plain.contains(&float.abs()) {
            let point = if is_python && float.fract() == 0.0 { ".0" } else { "" };
            _ = write!(self.text, "{float}{point}");
        } else if let Some((mantissa, exponent)) = format!("{float:e}").split_once('e') {
            let (sign, digits) = exponent.strip_prefix('-').map_or(('+', exponent), |it| ('-', it));
            _ = write!(self.text, "{mantissa}e{sign}{digits:0>exponent_digits$}");
        }
    }
}

/// Powertools sorts names in lower case, and then JavaScript moves array indices to the front.
fn javascript_order(name: &str) -> (u32, Vec<u16>) {
    let index = name.parse::<u32>().ok().filter(|index| index.to_string() == name);
    (index.unwrap_or(u32::MAX), name.to_lowercase().encode_utf16().collect())
}
