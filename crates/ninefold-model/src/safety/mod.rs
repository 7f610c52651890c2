//! What a repeat of a request does.

mod observed;
pub(crate) mod operations;
pub(crate) mod updates;

use std::time::Duration;

use ninefold_syntax::Span;

pub use self::observed::{Observed, Sameness, token_parameter};
pub use self::operations::{
    is_write, lags_behind, only_observes, only_pushes, partial_failure_fields,
};
use crate::DuplicateGuard;

pub(crate) const USUAL_KEYS: [&str; 3] = ["Item.id", "Item.pk", "Item.sk"];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Safety {
    /// The text says why, as a clause: "it only reads".
    Safe(String),
    Unsafe(Box<Hazard>),
    #[default]
    Unknown,
}

/// What a repeat does, and what lets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Hazard {
    /// What happens again: "sends the message".
    pub effect: &'static str,
    pub cause: Cause,
    pub repeater: Repeater,
    /// The repeater's place in [`Chain::layers`](crate::Chain::layers).
    pub layer: Option<usize>,
    pub guard: Option<DuplicateGuard>,
    /// Why a repeat matters little, if it does.
    pub minor: Option<&'static str>,
    pub assumption: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// Nothing tells a repeat from a new request. The parameter, if there is one, could.
    NoToken(Option<&'static str>),
    /// An update builds on the value that is there.
    Accumulates(Span),
    /// A key or name is new on each repeat.
    FreshKey {
        parameter: String,
        made_at: Span,
    },
    FreshToken {
        parameter: &'static str,
        made_at: Span,
    },
    TokenExpires {
        parameter: &'static str,
        at: Span,
        window: Duration,
        last_retry: Duration,
    },
}

impl Safety {
    /// `safe`, `guarded`, `unsafe` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Safe(_) => "safe",
            Self::Unsafe(hazard) if hazard.assumption.is_some() => "unknown",
            Self::Unsafe(hazard) if hazard.guard.is_some() => "guarded",
            Self::Unsafe(_) => "unsafe",
            Self::Unknown => "unknown",
        }
    }

    /// Why, as a clause.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Safe(reason) => Some(reason.clone()),
            Self::Unsafe(hazard) => Some(format!("a repeat {} again", hazard.effect)),
            Self::Unknown => None,
        }
    }
}

/// The outermost layer that can repeat a call's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repeater {
    Nothing,
    /// Only the client, or a task's own retrier: after a reply that is lost or late.
    Client,
    /// The wrapper that is this far from the call, counted from 1.
    Wrapper(usize),
    /// The whole handler runs again.
    Rerun,
}
