//! Where events go once their retries have run out.

use ninefold_syntax::Span;

/// A dead-letter queue or failure destination, as the setting that names it.
#[derive(Clone, Debug)]
pub struct Destination {
    /// With markers as in [`Text`](crate::Text).
    pub arn: String,
    pub span: Span,
}
