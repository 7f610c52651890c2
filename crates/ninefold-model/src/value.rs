//! Values that know where they came from.

use std::borrow::Cow;

use ninefold_syntax::Span;

/// A setting as a reader found it. Readers never apply defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Given<T> {
    #[default]
    Unset,
    Set(T, Span),
    /// Set to something that can't be evaluated. The text says why: "parameter Retries has no value".
    Unknown(String, Span),
}

impl<T> Given<T> {
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Unset => None,
            Self::Set(_, span) | Self::Unknown(_, span) => Some(span),
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Given<U> {
        match self {
            Self::Unset => Given::Unset,
            Self::Set(value, span) => Given::Set(convert(value), span),
            Self::Unknown(reason, span) => Given::Unknown(reason, span),
        }
    }

    /// This setting, or `other` if this one is unset.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if matches!(self, Self::Unset) { other } else { self }
    }

    /// Applies a documented default. An unknown value takes it too, as an assumption.
    pub fn or_default(self, default: T) -> Valued<T> {
        match self {
            Self::Unset => Valued::by_default(default),
            Self::Set(value, span) => Valued::set(value, span),
            Self::Unknown(reason, span) => Valued::assumed(default, reason, Some(span)),
        }
    }
}

/// Where a value that counting uses came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Set(Span),
    /// A documented default, as reports word it: "default", "default for DynamoDB".
    Default(Cow<'static, str>),
    Assumed {
        reason: String,
        at: Option<Span>,
    },
}

impl Origin {
    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Set(span) => Some(span),
            Self::Default(_) => None,
            Self::Assumed { at, .. } => at.as_ref(),
        }
    }

    pub fn assumption(&self) -> Option<&str> {
        match self {
            Self::Assumed { reason, .. } => Some(reason),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Valued<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Valued<T> {
    pub fn set(value: T, span: Span) -> Self {
        Self { value, origin: Origin::Set(span) }
    }

    pub fn by_default(value: T) -> Self {
        Self { value, origin: Origin::Default("default".into()) }
    }

    pub fn assumed(value: T, reason: impl Into<String>, at: Option<Span>) -> Self {
        Self { value, origin: Origin::Assumed { reason: reason.into(), at } }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Valued<U> {
        Valued { value: convert(self.value), origin: self.origin }
    }
}

/// A string from the infrastructure, parts of which may be settled only at deployment.
///
/// Such a part stands in `text` as a marker, `${...}`, with no `:` or `/` inside. The same part
/// always gives the same marker, so a name built from it still matches the resource that has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub text: String,
    /// Why `text` is not the deployed value, if it is not.
    pub unsettled: Option<String>,
    pub span: Span,
}
