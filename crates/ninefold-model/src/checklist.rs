//! Seven things to know about each function's retries.

use crate::Identity;

#[derive(Clone, Debug)]
pub struct Checklist {
    pub function: Identity,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub struct Point {
    /// For programs: `timeouts`.
    pub id: &'static str,
    /// For people: `explicit timeouts that fit`.
    pub title: &'static str,
    /// The worst first.
    pub evidence: Vec<Evidence>,
}

impl Point {
    pub fn status(&self) -> Status {
        self.evidence.iter().map(|evidence| evidence.status).max().unwrap_or(Status::Unknown)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Evidence {
    pub status: Status,
    pub text: String,
    pub span: Option<ninefold_syntax::Span>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Met,
    Unknown,
    NotMet,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::Unknown => "unknown",
            Self::NotMet => "not met",
        }
    }
}
