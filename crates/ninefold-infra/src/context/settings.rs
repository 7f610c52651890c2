//! Settings that several kinds of resource have.

use ninefold_model::{Destination, Given, Invocation};

use crate::evaluate::{Property, Resource};

/// The destination whose ARN a setting holds, if it is set.
pub(crate) fn destination(arn: &Property<'_>) -> Option<Destination> {
    Some(Destination { arn: arn.string().filter(|arn| !arn.is_empty())?, span: arn.span().clone() })
}

/// The alias that SAM points a function's events and settings at.
pub(crate) fn published_alias(function: Resource<'_>) -> Option<String> {
    let alias = function.get("AutoPublishAlias").text();
    alias.filter(|alias| !alias.is_empty()).map(|alias| alias.to_string())
}

/// Each service has its own words for whether the caller waits.
pub(crate) fn invocation_type(setting: &Property<'_>) -> Given<Invocation> {
    setting.given("an invocation type", |text| match text.trim_matches('\'') {
        "Event" | "EVENT" | "FIRE_AND_FORGET" => Some(Invocation::Asynchronous),
        "RequestResponse" | "REQUEST_RESPONSE" => Some(Invocation::Synchronous),
        _ => None,
    })
}
