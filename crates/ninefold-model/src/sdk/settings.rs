//! What a client's options and its function's environment mean to one release of an SDK.

use std::time::Duration;

use super::defaults::{self, Obeys, Rules, SdkDefaults};
use crate::backoff::scale;
use crate::{
    AwsClient, Backoff, Count, Function, Given, Jitter, Knob, Literal, Matcher, Origin,
    PackageVersion, Policy, Schedule, Sdk, Symptom, Valued, Version,
};

const IN_CODE: &str = "on the client";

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
        let row = defaults::row(self.client.sdk, self.rules());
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
        let default = defaults::row(self.client.sdk, self.rules()).read_timeout;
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
            _ => self.time("read_timeout", 1.0),
        };
        given.or_default(default)
    }

    pub(super) fn mode(&self) -> Given<&str> {
        let option = if self.client.sdk == Sdk::Botocore { "retries.mode" } else { "retryMode" };
        self.text(option).or(self.variable("AWS_RETRY_MODE"))
    }

    /// What `AWS_NEW_RETRIES_2026` asks for, if it is set.
    pub(super) fn wants_2026_rules(&self) -> Option<bool> {
        self.variable("AWS_NEW_RETRIES_2026").value().map(|flag| flag.eq_ignore_ascii_case("true"))
    }

    pub(super) fn has_2026_rules(&self) -> bool {
        let switch = match self.client.sdk {
            Sdk::Botocore => defaults::BOTOCORE_SWITCH,
            Sdk::JsV3 => defaults::JS_SWITCH,
            _ => return false,
        };
        self.version >= switch.default_from
            || (self.wants_2026_rules() == Some(true) && self.version >= switch.flag_from)
    }

    pub(super) fn rules(&self) -> Rules {
        let is_new = self.has_2026_rules();
        let standard = if is_new { Rules::Of2026 } else { Rules::Standard };
        match self.client.sdk {
            Sdk::Botocore => {}
            Sdk::JsV3 => return standard,
            _ => return Rules::Legacy,
        }
        let defaults_mode = self.text("defaults_mode").or(self.variable("AWS_DEFAULTS_MODE"));
        match self.mode().value().copied() {
            Some("legacy") => Rules::Legacy,
            None if !is_new && defaults_mode.value().is_none_or(|&mode| mode == "legacy") => {
                Rules::Legacy
            }
            _ => standard,
        }
    }

    /// Code beats the environment, which beats the default.
    fn attempts(&self, row: &SdkDefaults) -> (Valued<Count>, Knob) {
        let knobs = match self.client.sdk {
            Sdk::Botocore => {
                vec![
                    Knob::attempts("retries.total_max_attempts", IN_CODE),
                    Knob::retries("retries.max_attempts", IN_CODE),
                ]
            }
            Sdk::JsV3 => vec![
                Knob::attempts("retryStrategy.maxAttempts", IN_CODE),
                Knob::attempts("maxAttempts", IN_CODE),
            ],
            Sdk::JsV2 => vec![Knob::retries("maxRetries", IN_CODE)],
            Sdk::Ruby => vec![Knob::retries("retry_limit", IN_CODE)],
            Sdk::DotNetV4 => vec![Knob::retries("MaxErrorRetry", IN_CODE)],
            Sdk::JavaV2 | Sdk::GoV2 | Sdk::Unknown => vec![Knob::attempts("maxAttempts", IN_CODE)],
        };
        let is_dynamodb = self.is_dynamodb(row);
        let default = if is_dynamodb { row.dynamodb_attempts } else { row.attempts };
        let in_code = |knob: &Knob| {
            let given = self
                .number(&knob.name)
                .map(|count| (count as u64).saturating_add(knob.counts_retries.into()));
            (given, knob.clone())
        };
        let mut choices: Vec<_> = knobs.iter().map(in_code).collect();
        if row.obeys_environment == Obeys::Always
            || (row.obeys_environment == Obeys::ExceptForDynamoDb && !is_dynamodb)
        {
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
        }
        (attempts, knob)
    }

    fn unreadable_options(&self) -> Option<(&String, &ninefold_syntax::Span)> {
        ["", "retries", "retries.mode", "retryStrategy"].iter().find_map(|name| {
            match self.client.options.get(*name) {
                Some(Given::Unknown(reason, span)) => Some((reason, span)),
                _ => None,
            }
        })
    }

    fn backoffs(&self, row: &SdkDefaults) -> (Backoff, Backoff) {
        let has_new_core =
            self.pinned("@smithy/core").is_some_and(|core| core >= defaults::SMITHY_CORE_2026);
        let waits = if row.sdk == Sdk::JsV3 && has_new_core {
            defaults::row(Sdk::JsV3, Rules::Of2026)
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
        let throttle = waits.throttle.clone().unwrap_or_else(|| transient.clone());
        (transient, throttle)
    }

    fn is_dynamodb(&self, row: &SdkDefaults) -> bool {
        self.service == Some("dynamodb")
            || (self.service == Some("dynamodbstreams") && row.rules == Rules::Of2026)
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
