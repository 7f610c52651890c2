//! What a client's settings come to: its mode, and the settings that govern nothing.

use ninefold_syntax::Span;

use super::knobs::Arrival;
use super::settings::Settings;
use super::{RetryQuota, Rules, releases};
use crate::{AwsClient, Function, Given, Literal, PackageVersion, Sdk, Version};

/// One client, over all the releases that it may run on.
#[derive(Debug)]
pub struct ClientReview {
    /// The rules on its oldest and its newest release.
    pub rules: [Rules; 2],
    /// The retry quota on its newest release.
    pub quota: RetryQuota,
    /// Where `retries.mode`, `retryMode` or `AWS_RETRY_MODE` is set, and to what.
    pub mode: Option<(String, Span)>,
    pub pinned: Option<(Version, Span)>,
    pub settings: Vec<ClientSetting>,
}

/// A retry or timeout option of the client, or such a variable of its function.
#[derive(Debug)]
pub struct ClientSetting {
    pub name: String,
    pub span: Span,
    pub ignored: Option<Ignored>,
}

#[derive(Clone, Debug)]
pub struct Ignored {
    /// As a clause.
    pub reason: &'static str,
    pub instead: String,
    /// It is obeyed on some of the releases that the client may run on.
    pub depends_on_release: bool,
    /// It is a timeout that the function's own would always come before.
    pub would_never_fire: bool,
}

const VARIABLES: [&str; 3] = ["AWS_MAX_ATTEMPTS", "AWS_RETRY_MODE", "AWS_NEW_RETRIES_2026"];

impl ClientReview {
    pub fn of(client: &AwsClient, service: Option<&str>, function: &Function) -> Self {
        let [oldest, newest] = releases(client, function).map(|version| Settings {
            client,
            function,
            service,
            version,
        });
        let options =
            client.options.iter().filter_map(|(name, given)| Some((name.as_str(), given.span()?)));
        let variables = VARIABLES
            .iter()
            .filter_map(|&name| Some((name, &function.program.environment.get(name)?.span)));
        let setting = |(name, span): (&str, &Span)| {
            let ignored = why_ignored(&newest, name, span).map(|(reason, instead)| Ignored {
                reason,
                instead,
                depends_on_release: why_ignored(&oldest, name, span).is_none(),
                would_never_fire: outlasts(function, client, name),
            });
            ClientSetting { name: name.to_owned(), span: span.clone(), ignored }
        };
        Self {
            rules: [oldest.rules(), newest.rules()],
            quota: newest.row().quota,
            mode: match newest.mode() {
                Given::Set(mode, span) => Some((mode.to_owned(), span)),
                _ => None,
            },
            pinned: match function.packages.get(&client.package) {
                Some(PackageVersion::Pinned(version, span)) => Some((*version, span.clone())),
                _ => None,
            },
            settings: options.chain(variables).map(setting).collect(),
        }
    }
}

/// The timeouts that an SDK can ignore are JavaScript's, in milliseconds.
fn outlasts(function: &Function, client: &AwsClient, name: &str) -> bool {
    let limit = function.timeout_or_default();
    let given = client.options.get(name).and_then(Given::value);
    name.to_ascii_lowercase().ends_with("timeout")
        && limit.origin.assumption().is_none()
        && matches!(given, Some(&Literal::Number(ms)) if ms >= limit.value.as_secs_f64() * 1e3)
}

/// Why a setting does nothing for a client, and what to write in its place.
fn why_ignored(settings: &Settings<'_>, name: &str, span: &Span) -> Option<(&'static str, String)> {
    const NOT_IN_V3: &str = "JS SDK v3 has no such option";
    const NOT_IN_V2: &str = "JS SDK v2 has no such option";
    let options = &settings.client.options;
    let number = options.get(name).and_then(Given::value).and_then(|literal| match literal {
        Literal::Number(number) => Some(*number),
        _ => None,
    });
    let written = |offset: f64| {
        number.map_or("N".to_owned(), |number| (number + offset).max(0.0).to_string())
    };
    let is_used_in_code = || options.values().any(|given| given.span() == Some(span));
    let (reason, instead) = match (settings.client.sdk, name) {
        (Sdk::JsV3, "maxRetries") => (NOT_IN_V3, format!("write `maxAttempts: {}`", written(1.0))),
        (Sdk::JsV3, "timeout" | "requestTimeout" | "socketTimeout" | "httpOptions.timeout") => (
            NOT_IN_V3,
            format!(
                "write `requestHandler: {{ requestTimeout: {}, throwOnRequestTimeout: true }}`",
                written(0.0)
            ),
        ),
        (Sdk::JsV3, "connectTimeout" | "connectionTimeout" | "httpOptions.connectTimeout") => (
            NOT_IN_V3,
            format!("write `requestHandler: {{ connectionTimeout: {} }}`", written(0.0)),
        ),
        (Sdk::JsV3, "retryDelayOptions.base" | "retryDelayOptions.customBackoff") => (
            NOT_IN_V3,
            "give the delays to a `ConfiguredRetryStrategy`, as `retryStrategy`".to_owned(),
        ),
        (Sdk::JsV3, "requestHandler.requestTimeout")
            if settings.read_timeout().value.is_none() && number.is_some_and(|ms| ms > 0.0) =>
        {
            (
                "on its own it only logs a warning, and the request waits on",
                "add `throwOnRequestTimeout: true` beside it".to_owned(),
            )
        }
        (Sdk::JsV3, "maxAttempts")
            if options
                .get("retryStrategy.maxAttempts")
                .is_some_and(|own| own.value() != options[name].value()) =>
        {
            (
                "the client's `retryStrategy` decides alone",
                "remove it, or give the count to the strategy".to_owned(),
            )
        }
        (Sdk::JsV3, "retryMode" | "AWS_RETRY_MODE")
            if settings.mode().span() == Some(span)
                && settings.mode().value() == Some(&"legacy") =>
        {
            ("JS SDK v3 treats `legacy` as `standard`", "remove it".to_owned())
        }
        (Sdk::JsV2, "maxAttempts") => (NOT_IN_V2, format!("write `maxRetries: {}`", written(-1.0))),
        (Sdk::JsV2, "retryMode") => (NOT_IN_V2, "remove it, or move to v3".to_owned()),
        (
            Sdk::JsV2,
            "timeout"
            | "requestTimeout"
            | "requestHandler.requestTimeout"
            | "requestHandler.socketTimeout",
        ) => (NOT_IN_V2, format!("write `httpOptions: {{ timeout: {} }}`", written(0.0))),
        (Sdk::Botocore, "retries.max_attempts")
            if options.contains_key("retries.total_max_attempts") =>
        {
            ("`total_max_attempts` beats it", "remove it".to_owned())
        }
        (Sdk::Ruby, "max_attempts") if settings.rules() == Rules::Legacy => (
            "the Ruby SDK does not read it in legacy mode",
            "add `retry_mode: \"standard\"`".to_owned(),
        ),
        (Sdk::Ruby, "retry_limit") if settings.rules() != Rules::Legacy => (
            "the Ruby SDK reads it only in legacy mode",
            format!("write `max_attempts: {}`", written(1.0)),
        ),
        _ if !VARIABLES.contains(&name) || is_used_in_code() => return None,
        (sdk, "AWS_MAX_ATTEMPTS") if settings.why_deaf().is_some() => {
            let option = settings.count_options().last()?;
            let instead = match (sdk, option.counts_retries) {
                (Sdk::Ruby, _) => "set `AWS_RETRY_MODE` to `standard` as well".to_owned(),
                (_, true) => format!("set `{}` on the client, to one less", option.name),
                (_, false) => format!("set `{}` on the client", option.name),
            };
            (settings.why_deaf()?, instead)
        }
        (Sdk::JsV2, _) => ("JS SDK v2 does not read it", "remove it, or move to v3".to_owned()),
        (Sdk::GoV1, _) => ("Go SDK v1 does not read it", "remove it, or move to v2".to_owned()),
        (Sdk::Rust, "AWS_RETRY_MODE") if settings.mode().value() == Some(&"legacy") => (
            "the Rust SDK has no such mode, and panics as it loads its configuration",
            "remove it".to_owned(),
        ),
        (_, "AWS_MAX_ATTEMPTS")
            if settings.policies()[0].knob.as_ref().is_some_and(|knob| knob.name != name) =>
        {
            (
                "the code sets the attempts of every client",
                "remove it, or remove the count from the code".to_owned(),
            )
        }
        (_, "AWS_RETRY_MODE") if settings.mode().span() != Some(span) => (
            "the code sets the mode of every client",
            "remove it, or remove the mode from the code".to_owned(),
        ),
        (sdk, "AWS_NEW_RETRIES_2026") => {
            let arrival = sdk.knobs().arrival;
            match (settings.wants_2026_rules()?, settings.has_2026_rules()) {
                (true, false) if matches!(arrival, Arrival::Successor(..)) => (
                    "this major version of the SDK does not read it",
                    "remove it, or move to the next major version".to_owned(),
                ),
                // Some of their releases had the flag, and which is not published.
                (true, false) if matches!(sdk, Sdk::GoV2 | Sdk::Rust) => return None,
                (true, false) => {
                    ("this release of the SDK is older than the flag", "upgrade the SDK".to_owned())
                }
                (false, true) => (
                    "this release has the 2026 rules, and no flag turns them off",
                    "set the attempts that you want, and remove it".to_owned(),
                ),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((reason, instead))
}
