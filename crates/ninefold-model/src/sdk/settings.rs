//! What a client's options and its function's environment mean to one release of an SDK.

use std::time::Duration;

use super::defaults::{self, Obeys, Rules, SdkDefaults};
use super::knobs::{Arrival, BEHAVIOR_VERSION, CountOption, FLAG, USES_AWS_CONFIG};
use crate::backoff::scale;
use crate::{
    AwsClient, Backoff, Count, Function, Given, Jitter, Knob, Literal, Matcher, Origin,
    PackageVersion, Policy, Schedule, Sdk, Symptom, Valued, Version,
};

const IN_CODE: &str = "on the client";
/// An option that is there if the code gives the client its own waits after an error.
const OWN_BACKOFF: &str = "backoffStrategy";

/// A client, on one release of its package.
pub(super) struct Settings<'a> {
    pub(super) client: &'a AwsClient,
    pub(super) function: &'a Function,
    pub(super) service: Option<&'a str>,
    pub(super) version: Version,
}

impl Settings<'_> {
    /// How it retries other errors, and throttles.
    pub(super) fn policies(&self) -> Vec<Policy> {
        let row = self.row();
        let (attempts, knob) = self.attempts(row);
        let (transient, throttle) = self.backoffs(row);
        let policy = |symptoms: &[Symptom], backoff| {
            Policy::new(Matcher::symptoms(symptoms), attempts.clone(), backoff).set_by(knob.clone())
        };
        vec![
            policy(&[Symptom::Error, Symptom::Timeout], transient),
            policy(&[Symptom::Throttle], throttle),
        ]
    }

    pub(super) fn read_timeout(&self) -> Valued<Option<Duration>> {
        let own = self.service.and_then(|it| defaults::own_read_timeout(self.client.sdk, it));
        let default = own.unwrap_or(self.row().read_timeout);
        let default = default.filter(|_| self.behaves_as_of("v2026_11_17"));
        let given = match self.client.sdk {
            Sdk::JsV2 => self.time("httpOptions.timeout", 0.001),
            Sdk::JsV3 => {
                let socket = self.time("requestHandler.socketTimeout", 0.001);
                let request = self.time("requestHandler.requestTimeout", 0.001);
                match (socket.value(), request.value()) {
                    _ if !self.request_timeout_aborts() => socket,
                    (Some(Some(idle)), Some(Some(whole))) if whole < idle => request,
                    _ => socket.or(request),
                }
            }
            _ => self.shortest_timeout(default),
        };
        given.or_default(default)
    }

    fn shortest_timeout(&self, default: Option<Duration>) -> Given<Option<Duration>> {
        let knobs = self.client.sdk.knobs();
        let read = |name: &&str| self.time(name, 1.0);
        let socket = knobs.timeouts.iter().map(read).fold(Given::Unset, Given::or);
        let attempt = knobs.attempt_timeout.as_ref().map_or(Given::Unset, read);
        let limit = socket.value().copied().unwrap_or(default);
        match attempt.value() {
            Some(whole) if whole.is_some_and(|it| limit.is_none_or(|limit| it < limit)) => attempt,
            Some(_) => socket,
            None => attempt.or(socket),
        }
    }

    pub(super) fn row(&self) -> &'static SdkDefaults {
        defaults::row(self.client.sdk, self.rules(), self.version)
    }

    pub(super) fn mode(&self) -> Given<&str> {
        let Some(option) = self.client.sdk.knobs().mode else { return Given::Unset };
        self.text(option).or(self.variable("AWS_RETRY_MODE"))
    }

    /// What `AWS_NEW_RETRIES_2026` asks for, if it is set.
    pub(super) fn wants_2026_rules(&self) -> Option<bool> {
        self.variable(FLAG).value().map(|flag| flag.eq_ignore_ascii_case("true"))
    }

    pub(super) fn has_2026_rules(&self) -> bool {
        let is_asked = |from| self.wants_2026_rules() == Some(true) && self.version >= from;
        match self.client.sdk.knobs().arrival {
            Arrival::Release { flag_from, default_from } => {
                (self.version >= default_from || is_asked(flag_from))
                    && self.behaves_as_of("v2026_11_10")
            }
            Arrival::Successor(..) | Arrival::Unknown => false,
        }
    }

    /// Whether Rust's `BehaviorVersion` is this one or later. Their names sort by date.
    fn behaves_as_of(&self, date: &str) -> bool {
        self.text(BEHAVIOR_VERSION).value().is_none_or(|&it| it == "latest" || it >= date)
    }

    pub(super) fn rules(&self) -> Rules {
        let is_new = self.has_2026_rules();
        let standard = if is_new { Rules::Of2026 } else { Rules::Standard };
        match self.client.sdk {
            Sdk::Botocore | Sdk::JavaV1 | Sdk::JavaV2 | Sdk::DotNetV3 | Sdk::Ruby => {}
            Sdk::JsV3 | Sdk::GoV2 | Sdk::DotNetV4 | Sdk::Rust => return standard,
            Sdk::JsV2 | Sdk::GoV1 | Sdk::Unknown => return Rules::Legacy,
        }
        let defaults_mode = match self.client.sdk {
            Sdk::JavaV1 => Given::Unset,
            _ => self.text("defaults_mode").or(self.variable("AWS_DEFAULTS_MODE")),
        };
        let is_legacy = |mode: &&str| mode.eq_ignore_ascii_case("legacy");
        match self.mode().value() {
            Some(mode) if is_legacy(mode) => Rules::Legacy,
            None if !is_new && defaults_mode.value().is_none_or(is_legacy) => Rules::Legacy,
            _ => standard,
        }
    }

    /// The options that limit attempts in the client's mode, the strongest first.
    pub(super) fn count_options(&self) -> impl Iterator<Item = &'static CountOption> {
        let by_mode = (self.client.sdk == Sdk::Ruby).then(|| self.rules() == Rules::Legacy);
        let options = self.client.sdk.knobs().counts.iter();
        options.filter(move |it| by_mode.is_none_or(|is_legacy| it.counts_retries == is_legacy))
    }

    fn has_own_strategy(&self) -> bool {
        self.client.sdk.knobs().strategy.is_some_and(|it| self.client.options.contains_key(it))
    }

    fn is_built_by_hand(&self) -> bool {
        let given = self.client.options.get(USES_AWS_CONFIG);
        given.and_then(Given::value) == Some(&Literal::Bool(false))
    }

    /// Why `AWS_MAX_ATTEMPTS` does not reach this client, as a clause.
    pub(super) fn why_deaf(&self) -> Option<&'static str> {
        let row = self.row();
        let obeys = match (row.sdk, row.sdk.knobs().arrival) {
            // The flag changes DynamoDB's count, but does not let the variable set it.
            (Sdk::JavaV2 | Sdk::DotNetV4, Arrival::Release { default_from, .. })
                if self.version < default_from =>
            {
                Obeys::ExceptForDynamoDb
            }
            _ => row.obeys_environment,
        };
        match (obeys, row.sdk) {
            (Obeys::Never, Sdk::Ruby) => Some("the Ruby SDK does not read it in legacy mode"),
            (Obeys::Never, Sdk::GoV1) => Some("Go SDK v1 does not read it"),
            (Obeys::Never, _) => Some("JS SDK v2 does not read it"),
            (Obeys::ExceptForDynamoDb, _) if self.is_dynamodb(row) => {
                Some("the SDK's DynamoDB client sets its own attempts")
            }
            (_, Sdk::GoV2 | Sdk::Rust) if self.has_own_strategy() => {
                Some("the retry settings in the code take its place")
            }
            _ if self.is_built_by_hand() => {
                Some("only `aws-config` reads it, which this client does not use")
            }
            _ => None,
        }
    }

    /// Code beats the environment, which beats the default.
    fn attempts(&self, row: &SdkDefaults) -> (Valued<Count>, Knob) {
        let is_dynamodb = self.is_dynamodb(row);
        let default = match is_dynamodb {
            _ if self.is_built_by_hand()
                && !self.has_own_strategy()
                && !self.behaves_as_of("v2026_01_12") =>
            {
                1
            }
            true => row.dynamodb_attempts,
            false => row.attempts,
        };
        let in_code = |option: &CountOption| {
            let knob = match option.counts_retries {
                true => Knob::retries(option.name, IN_CODE),
                false => Knob::attempts(option.name, IN_CODE),
            };
            let given = match self.number(option.name) {
                Given::Set(count, _) if self.asks_for_default(count) => Given::Unset,
                given => given,
            };
            (given.map(|count| (count as u64).saturating_add(option.counts_retries.into())), knob)
        };
        let mut choices: Vec<_> = self.count_options().map(in_code).collect();
        if self.why_deaf().is_none() {
            let given = match self.variable("AWS_MAX_ATTEMPTS") {
                Given::Set(text, span) => match text.trim().parse() {
                    Ok(count) => Given::Set(count, span),
                    Err(_) if text.is_empty() => Given::Unset,
                    Err(_) => Given::Unknown("AWS_MAX_ATTEMPTS is not a number".to_owned(), span),
                },
                other => other.map(|_| default),
            };
            let place = match self.function.host.is_lambda() {
                true => "in the function's environment",
                false => "in the job's environment",
            };
            choices.push((given, Knob::attempts("AWS_MAX_ATTEMPTS", place)));
        }
        // What is known beats what may be hidden in options that can't be read.
        let chosen = choices
            .iter()
            .position(|(given, _)| *given != Given::Unset)
            .unwrap_or(choices.len() - 1);
        let (given, knob) = choices.swap_remove(chosen);
        let mut attempts = given.or_default(default).map(|count| Count::Finite(count.max(1)));
        if let Origin::Default(_) = attempts.origin {
            if let Some((reason, span)) = self.unreadable_options() {
                attempts.origin =
                    Origin::Assumed { reason: reason.clone(), at: Some(span.clone()) };
            } else if is_dynamodb && row.dynamodb_attempts != row.attempts {
                attempts.origin = Origin::Default("default for DynamoDB".into());
            }
        } else if is_dynamodb
            && row.sdk == Sdk::DotNetV4
            && knob.name == "AWS_MAX_ATTEMPTS"
            && let Origin::Set(span) = &attempts.origin
        {
            let reason = "the .NET SDK's DynamoDB client is taken to read AWS_MAX_ATTEMPTS, which \
                          it did not before 4.0.103; set `MaxErrorRetry` to be sure";
            attempts.origin = Origin::Assumed { reason: reason.to_owned(), at: Some(span.clone()) };
        }
        (attempts, knob)
    }

    fn asks_for_default(&self, count: f64) -> bool {
        match self.client.sdk {
            Sdk::GoV2 => count == 0.0,
            Sdk::GoV1 | Sdk::JavaV1 => count < 0.0,
            _ => false,
        }
    }

    fn unreadable_options(&self) -> Option<(&String, &ninefold_syntax::Span)> {
        let names = ["", "retries", "retries.mode", "retryStrategy"].into_iter();
        names.chain(self.client.sdk.knobs().strategy).find_map(|name| {
            match self.client.options.get(name) {
                Some(Given::Unknown(reason, span)) => Some((reason, span)),
                _ => None,
            }
        })
    }

    fn backoffs(&self, row: &SdkDefaults) -> (Backoff, Backoff) {
        let has_new_core =
            self.pinned("@smithy/core").is_some_and(|core| core >= defaults::SMITHY_CORE_2026);
        let waits = if row.sdk == Sdk::JsV3 && has_new_core {
            defaults::row(Sdk::JsV3, Rules::Of2026, self.version)
        } else {
            row
        };
        let has_own_base = self.is_dynamodb(row) && waits.rules == row.rules;
        let mut transient =
            if has_own_base { waits.dynamodb_transient.clone() } else { waits.transient.clone() };
        if row.sdk == Sdk::JsV2 {
            if self.client.options.contains_key("retryDelayOptions.customBackoff") {
                transient = Backoff::UNKNOWN;
            } else if let Some(&base) = self.number("retryDelayOptions.base").value() {
                transient.schedule = Schedule::Exponential {
                    first: scale(Duration::from_millis(1), base),
                    factor: 2.0,
                };
                transient.jitter = Jitter::FULL;
            }
        }
        if self.client.options.contains_key(OWN_BACKOFF) {
            transient = Backoff::UNKNOWN;
        }
        let throttle = waits.throttle.clone().unwrap_or_else(|| transient.clone());
        (transient, throttle)
    }

    /// Whether the client has the defaults that its SDK keeps for DynamoDB.
    fn is_dynamodb(&self, row: &SdkDefaults) -> bool {
        let covers_streams = row.rules == Rules::Of2026
            || matches!(row.sdk, Sdk::JavaV2 | Sdk::DotNetV3 | Sdk::DotNetV4);
        let is_service = self.service == Some("dynamodb")
            || (self.service == Some("dynamodbstreams") && covers_streams);
        is_service && !self.has_own_strategy()
    }

    fn request_timeout_aborts(&self) -> bool {
        let throws = self.client.options.get("requestHandler.throwOnRequestTimeout");
        throws.is_some_and(|throws| throws.value() != Some(&Literal::Bool(false)))
            || match self.pinned("@smithy/node-http-handler") {
                Some(handler) => handler < defaults::HANDLER_ONLY_WARNS,
                None => self.version < defaults::CLIENT_WITH_HANDLER_4,
            }
    }

    fn pinned(&self, package: &str) -> Option<Version> {
        match self.function.packages.get(package)? {
            PackageVersion::Pinned(version, _) => Some(*version),
            PackageVersion::Range { .. } => None,
        }
    }

    fn variable(&self, name: &str) -> Given<&str> {
        match self.function.program.environment.get(name) {
            None => Given::Unset,
            Some(value) => match &value.unsettled {
                Some(reason) => Given::Unknown(reason.clone(), value.span.clone()),
                None => Given::Set(&value.text, value.span.clone()),
            },
        }
    }

    fn option<'s, T>(
        &'s self,
        name: &str,
        read: impl FnOnce(&'s Literal) -> Option<T>,
    ) -> Given<T> {
        match self.client.options.get(name) {
            Some(Given::Set(literal, span)) => {
                read(literal).map_or(Given::Unset, |value| Given::Set(value, span.clone()))
            }
            Some(Given::Unknown(reason, span)) => Given::Unknown(reason.clone(), span.clone()),
            _ => Given::Unset,
        }
    }

    fn text(&self, name: &str) -> Given<&str> {
        self.option(name, |literal| match literal {
            Literal::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    fn number(&self, name: &str) -> Given<f64> {
        self.option(name, as_number)
    }

    /// Zero, and Python's `None`, turn a timeout off.
    fn time(&self, name: &str, seconds_per_unit: f64) -> Given<Option<Duration>> {
        self.option(name, |literal| match literal {
            Literal::Null => (self.client.sdk == Sdk::Botocore).then_some(None),
            _ => as_number(literal).map(|count| {
                Some(scale(Duration::from_secs(1), count * seconds_per_unit))
                    .filter(|time| !time.is_zero())
            }),
        })
    }
}

pub(super) fn as_number(literal: &Literal) -> Option<f64> {
    match literal {
        Literal::Number(number) => Some(*number),
        Literal::Text(text) => text.trim().parse().ok(),
        Literal::Null | Literal::Bool(_) => None,
    }
    .filter(|number: &f64| !number.is_nan())
}
