//! Idempotency tokens.

use std::fmt;
use std::sync::Arc;

/// What tells a server that a request is a repeat. Cloning is cheap.
///
/// A token covers only the layers inside the place where it is made. Where the platform can run
/// your code again, as Lambda can, make it from the event's id and not at random.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token(Arc<str>);

impl Token {
    /// A random UUID, from the operating system's generator.
    pub fn random() -> Self {
        Self::from(uuid::Uuid::new_v4().to_string())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Token {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Token {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<Token> for String {
    fn from(token: Token) -> Self {
        token.as_str().to_owned()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
