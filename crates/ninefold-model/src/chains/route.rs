//! The way from a trigger to a caller.

use std::fmt;
use std::sync::Arc;

use ninefold_syntax::Span;

use crate::Layer;

/// One hop on the way to a caller, such as `schedule "Tick"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub kind: &'static str,
    pub name: String,
    /// The names of other triggers of this kind that behave alike.
    pub also: Vec<String>,
    pub span: Span,
}

impl Link {
    pub(super) fn new(kind: &'static str, name: &str, span: &Span) -> Self {
        Self { kind, name: name.to_owned(), also: Vec::new(), span: span.clone() }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind)?;
        if !self.name.is_empty() {
            write!(f, " \"{}\"", self.name)?;
        }
        if !self.also.is_empty() {
            write!(f, " and {} more", self.also.len())?;
        }
        Ok(())
    }
}

/// From a trigger to the edge of one node.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Innermost first.
    pub layers: Vec<Arc<Layer>>,
    /// Nearest first.
    pub links: Vec<Link>,
    pub(super) assumptions: Vec<String>,
    pub(super) behind_queue: bool,
}

impl From<Link> for Route {
    fn from(link: Link) -> Self {
        Self { links: vec![link], ..Self::default() }
    }
}

impl Route {
    pub(super) fn behaves_like(&self, other: &Self) -> bool {
        let same_layer = |(a, b): (&Arc<Layer>, &Arc<Layer>)| a.behaviour == b.behaviour;
        let has_own_cause = self.behind_queue
            || self.layers.iter().any(|layer| layer.policies().iter().any(|p| p.is_endless()));
        matches!((&self.links[..], &other.links[..]), ([a], [b]) if a.kind == b.kind)
            && !has_own_cause
            && self.assumptions == other.assumptions
            && self.layers.len() == other.layers.len()
            && self.layers.iter().zip(&other.layers).all(same_layer)
    }
}
