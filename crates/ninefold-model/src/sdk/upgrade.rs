//! A function's SDKs as they are on either side of the 2026 retry rules.

use std::collections::BTreeMap;

use super::defaults::{BOTOCORE_SWITCH, JS_SWITCH, Rules, Switch};
use super::settings::Settings;
use crate::{AwsClient, Client, Function, Given, Literal, PackageVersion, Sdk, Version};

/// Stands for whichever v3 clients replace the one v2 package.
const V3_CLIENT: &str = "@aws-sdk/client";

/// How a client comes by the 2026 rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// By a deployment, from this release or from a range that ends below the new rules.
    Release(Option<Version>),
    /// With the next build, as its range allows releases on both sides.
    NextBuild,
    /// When AWS updates the runtime, with no deployment.
    Runtime,
    /// JavaScript v2 never does, and has to become v3.
    Rewrite,
    /// It asks for `legacy` mode, which keeps the old rules in any release.
    Legacy,
    /// It has them.
    Done,
}

fn switch(sdk: Sdk) -> Option<Switch> {
    match sdk {
        Sdk::Botocore => Some(BOTOCORE_SWITCH),
        Sdk::JsV2 | Sdk::JsV3 => Some(JS_SWITCH),
        _ => None,
    }
}

/// How a client moves, and the first release that has the rules. `None` if that is not known of its SDK.
pub(crate) fn next_move(client: &AwsClient, function: &Function) -> Option<(Move, Version)> {
    let target = switch(client.sdk)?.default_from;
    let rules_on = |version| Settings { client, function, service: None, version }.rules();
    let step = match function.packages.get(&client.package) {
        _ if client.sdk == Sdk::JsV2 => Move::Rewrite,
        _ if rules_on(target) == Rules::Legacy => Move::Legacy,
        None => Move::Runtime,
        Some(PackageVersion::Pinned(lowest, _) | PackageVersion::Range { lowest, .. })
            if rules_on(*lowest) == Rules::Of2026 =>
        {
            Move::Done
        }
        Some(PackageVersion::Pinned(version, _)) => Move::Release(Some(*version)),
        Some(PackageVersion::Range { highest, .. }) if *highest < target => Move::Release(None),
        Some(PackageVersion::Range { .. }) => Move::NextBuild,
    };
    Some((step, target))
}

/// Settles each SDK that may have either set of rules on the old ones.
pub(crate) fn hold_back(function: &mut Function) {
    for (client, step, Version(major, minor, _)) in moves(function) {
        if matches!(step, Move::Runtime | Move::NextBuild) {
            // The last old release, in which `AWS_NEW_RETRIES_2026` already works.
            pin(function, &client.package, Version(major, minor - 1, u64::MAX));
        }
    }
}

/// Moves each SDK to the first release that has the 2026 rules.
pub(crate) fn move_on(function: &mut Function) {
    for (client, step, target) in moves(function) {
        if matches!(step, Move::Done | Move::Legacy) {
            continue;
        }
        pin(function, if step == Move::Rewrite { V3_CLIENT } else { &client.package }, target);
        if client.sdk != Sdk::Botocore {
            // A client brings the Smithy packages of its own day.
            function.packages.retain(|name, _| !name.starts_with("@smithy/"));
        }
    }
    for call in function.calls.iter_mut().flatten() {
        if let Client::Aws(client @ AwsClient { sdk: Sdk::JsV2, .. }) = &mut call.client {
            *client = in_v3(client);
        }
    }
}

fn moves(function: &Function) -> Vec<(AwsClient, Move, Version)> {
    let clients = function.calls.iter().flatten().filter_map(|call| match &call.client {
        Client::Aws(client) => Some(client),
        Client::Http { .. } => None,
    });
    let planned = |client: &AwsClient| {
        next_move(client, function).map(|(step, target)| (client.clone(), step, target))
    };
    clients.filter_map(planned).collect()
}

fn pin(function: &mut Function, package: &str, version: Version) {
    let pinned = PackageVersion::Pinned(version, function.identity.span.clone());
    function.packages.insert(package.to_owned(), pinned);
}

/// A v2 client as someone would port it, keeping its attempts and its timeout.
fn in_v3(client: &AwsClient) -> AwsClient {
    let with_first = |retries: Literal| match super::settings::as_number(&retries) {
        Some(retries) => Literal::Number(retries + 1.0),
        None => retries,
    };
    let port = |(name, value): (&String, &Given<Literal>)| match name.as_str() {
        "" => Some((String::new(), value.clone())),
        "maxRetries" => Some(("maxAttempts".to_owned(), value.clone().map(with_first))),
        "httpOptions.timeout" => Some(("requestHandler.socketTimeout".to_owned(), value.clone())),
        _ => None,
    };
    let options: BTreeMap<_, _> = client.options.iter().filter_map(port).collect();
    AwsClient { sdk: Sdk::JsV3, package: V3_CLIENT.to_owned(), options }
}
