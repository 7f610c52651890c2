//! Alarms, and findings that a team has chosen to live with.

use ninefold_syntax::Span;

use crate::{Address, Identity};

#[derive(Clone, Debug)]
pub struct Alarm {
    pub identity: Identity,
    pub metrics: Vec<Metric>,
    /// Its metric math and Metrics Insights queries.
    pub expressions: Vec<String>,
    /// The topics and functions that it tells when it goes off.
    pub notifies: Vec<Address>,
}

/// Texts have markers as in [`Text`](crate::Text).
#[derive(Clone, Debug)]
pub struct Metric {
    pub namespace: String,
    pub name: String,
    pub dimensions: Vec<(String, String)>,
}

/// One entry under a resource's `Metadata.ninefold.ignore`.
#[derive(Clone, Debug)]
pub struct Suppression {
    pub resource: Identity,
    /// The resource's whole declaration.
    pub extent: Span,
    /// As written, so it may name no rule.
    pub rule: String,
    pub reason: Option<String>,
    pub span: Span,
}
