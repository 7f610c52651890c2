//! What the readers of resources, hops and state machines share.

mod catalog;
mod connectors;
mod documents;
mod settings;

use ninefold_model::Identity;

pub(crate) use self::catalog::{Catalog, Named};
pub(crate) use self::connectors::connectors;
pub(crate) use self::documents::{Documents, parse_with_placeholders};
pub(crate) use self::settings::{destination, invocation_type, published_alias};
use crate::arn::Arn;
use crate::evaluate::{Property, Scope};
use crate::remarks::Remarks;

const OUTSIDE: &str = "is not in the audited files";

/// What every translator may consult.
pub(crate) struct Context<'a> {
    pub(crate) catalog: Catalog<'a>,
    pub(crate) documents: Documents<'a>,
    pub(crate) remarks: &'a Remarks,
}

/// Says that what `reference` names, such as a "function", was not found.
pub(crate) fn remark_outside(remarks: &Remarks, from: &Identity, noun: &str, reference: &Property) {
    let why = why_not_found(reference.scope, &reference.text().unwrap_or_default());
    let remedy = (why == OUTSIDE).then_some("audit the template that declares it in the same run");
    remarks.hop(from, format!("its {noun} {why}"), remedy);
}

/// Why a name or ARN leads nowhere, worded to follow a subject.
pub(crate) fn why_not_found(scope: Scope<'_>, reference: &str) -> String {
    // An ARN's region and account are unknown too, but only the name is searched for.
    let name = reference.rsplit("/functions/").next().unwrap_or(reference);
    let name = Arn::parse(name).map_or(name, |arn| arn.resource);
    scope.unsettled(name).map_or(OUTSIDE.to_owned(), |why| format!("is unknown: {why}"))
}
