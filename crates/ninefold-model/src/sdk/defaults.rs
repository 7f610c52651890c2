//! What each SDK does when nothing is set.

use std::time::Duration;

use crate::{Backoff, Jitter, Sdk, Version};

/// One SDK's behaviour under one set of rules.
#[derive(Debug)]
pub struct SdkDefaults {
    pub sdk: Sdk,
    pub rules: Rules,
    /// The releases and modes that the row covers, for the manual.
    pub applies_to: &'static str,
    pub attempts: u64,
    pub dynamodb_attempts: u64,
    pub transient: Backoff,
    pub dynamodb_transient: Backoff,
    /// `None` if throttles wait as other errors do.
    pub throttle: Option<Backoff>,
    pub read_timeout: Option<Duration>,
    pub obeys_environment: Obeys,
    pub source: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// The SDK's own rules from before the standard mode.
    Legacy,
    /// The standard and adaptive modes before the 2026 update.
    Standard,
    /// The standard and adaptive modes since.
    Of2026,
}

/// Whether `AWS_MAX_ATTEMPTS` has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obeys {
    Always,
    ExceptForDynamoDb,
    Never,
}

/// The releases from which `AWS_NEW_RETRIES_2026` works, and from which it is not needed.
pub(super) struct Switch {
    pub(super) flag_from: Version,
    pub(super) default_from: Version,
}

pub(super) const BOTOCORE_SWITCH: Switch =
    Switch { flag_from: Version(1, 43, 3), default_from: Version(1, 44, 0) };
pub(super) const JS_SWITCH: Switch =
    Switch { flag_from: Version(3, 1048, 0), default_from: Version(3, 1166, 0) };
/// The waits come from `@smithy/core`, and DynamoDB's attempts from the client.
pub(super) const SMITHY_CORE_2026: Version = Version(3, 40, 0);
/// From this release of `@smithy/node-http-handler`, `requestTimeout` alone only logs a warning.
pub(super) const HANDLER_ONLY_WARNS: Version = Version(4, 4, 0);
/// The first client whose range for that package allows it.
pub(super) const CLIENT_WITH_HANDLER_4: Version = Version(3, 723, 0);

const fn doubling(base_ms: u64, jitter: Jitter, cap_s: Option<u64>) -> Backoff {
    let mut backoff = Backoff::exponential(Duration::from_millis(base_ms), 2.0);
    backoff.jitter = jitter;
    if let Some(seconds) = cap_s {
        backoff.cap = Some(Duration::from_secs(seconds));
    }
    backoff
}

const fn standard(base_ms: u64) -> Backoff {
    doubling(base_ms, Jitter::FULL, Some(20))
}

const fn seconds(count: u64) -> Option<Duration> {
    Some(Duration::from_secs(count))
}

const fn of_2026(
    sdk: Sdk,
    applies_to: &'static str,
    read_timeout: Option<Duration>,
    source: &'static str,
) -> SdkDefaults {
    SdkDefaults {
        sdk,
        rules: Rules::Of2026,
        applies_to,
        attempts: 3,
        dynamodb_attempts: 4,
        transient: standard(50),
        dynamodb_transient: standard(25),
        throttle: Some(standard(1_000)),
        read_timeout,
        obeys_environment: Obeys::Always,
        source,
    }
}

/// Every row. The first for an SDK is the one used when nothing is known of its version.
pub static SDK_DEFAULTS: [SdkDefaults; 11] = [
    SdkDefaults {
        sdk: Sdk::Botocore,
        rules: Rules::Legacy,
        applies_to: "before 1.44, or `legacy` mode",
        attempts: 5,
        dynamodb_attempts: 10,
        transient: doubling(1_000, Jitter::FULL, None),
        dynamodb_transient: doubling(50, Jitter::None, None),
        throttle: None,
        read_timeout: seconds(60),
        obeys_environment: Obeys::Always,
        source: "botocore `data/_retry.json`",
    },
    SdkDefaults {
        sdk: Sdk::Botocore,
        rules: Rules::Standard,
        applies_to: "before 1.44, `standard` or `adaptive` mode",
        attempts: 3,
        dynamodb_attempts: 3,
        transient: standard(1_000),
        dynamodb_transient: standard(1_000),
        throttle: None,
        read_timeout: seconds(60),
        obeys_environment: Obeys::Always,
        source: "botocore `retries/standard.py`",
    },
    of_2026(Sdk::Botocore, "from 1.44", seconds(60), "botocore `retries/standard.py`"),
    SdkDefaults {
        sdk: Sdk::JsV3,
        rules: Rules::Standard,
        applies_to: "before 3.1166",
        attempts: 3,
        dynamodb_attempts: 3,
        transient: standard(100),
        dynamodb_transient: standard(100),
        throttle: Some(standard(500)),
        read_timeout: None,
        obeys_environment: Obeys::Always,
        source: "`@smithy/util-retry`",
    },
    of_2026(Sdk::JsV3, "from 3.1166", None, "`@smithy/core` 3.40"),
    SdkDefaults {
        sdk: Sdk::JsV2,
        rules: Rules::Legacy,
        applies_to: "all",
        attempts: 4,
        dynamodb_attempts: 11,
        transient: doubling(100, Jitter::FULL, None),
        dynamodb_transient: doubling(50, Jitter::FULL, None),
        throttle: None,
        read_timeout: seconds(120),
        obeys_environment: Obeys::Never,
        source: "`aws-sdk` `lib/service.js`, `lib/services/dynamodb.js`",
    },
    SdkDefaults {
        sdk: Sdk::JavaV2,
        rules: Rules::Legacy,
        applies_to: "default mode",
        attempts: 4,
        dynamodb_attempts: 9,
        transient: standard(100),
        dynamodb_transient: standard(25),
        throttle: Some(doubling(500, Jitter::Scaled { least: 0.5, most: 1.0 }, Some(20))),
        read_timeout: seconds(30),
        obeys_environment: Obeys::ExceptForDynamoDb,
        source: "`SdkDefaultRetrySetting.java`, `DynamoDbRetryPolicy.java`",
    },
    of_2026(Sdk::GoV2, "from 1.48", None, "`aws/retry/standard.go`"),
    SdkDefaults {
        sdk: Sdk::DotNetV4,
        rules: Rules::Standard,
        applies_to: "before 4.0.103",
        attempts: 3,
        dynamodb_attempts: 11,
        transient: standard(1_000),
        dynamodb_transient: standard(1_000),
        throttle: None,
        read_timeout: seconds(100),
        obeys_environment: Obeys::ExceptForDynamoDb,
        source: "`StandardRetryPolicy.cs`, `DynamoDBRetryPolicy.cs`",
    },
    SdkDefaults {
        sdk: Sdk::Ruby,
        rules: Rules::Legacy,
        applies_to: "before 3.267",
        attempts: 4,
        dynamodb_attempts: 11,
        transient: doubling(300, Jitter::None, None),
        dynamodb_transient: doubling(25, Jitter::FULL, None),
        throttle: None,
        read_timeout: seconds(60),
        obeys_environment: Obeys::Never,
        source: "`plugins/retry_errors.rb`, `plugins/extended_retries.rb`",
    },
    SdkDefaults {
        dynamodb_attempts: 3,
        sdk: Sdk::Unknown,
        rules: Rules::Standard,
        applies_to: "a container or a custom runtime",
        attempts: 3,
        transient: standard(50),
        dynamodb_transient: standard(25),
        throttle: Some(standard(1_000)),
        read_timeout: None,
        obeys_environment: Obeys::Always,
        source: "assumed",
    },
];

/// The row for these rules, or else the SDK's first.
pub(super) fn row(sdk: Sdk, rules: Rules) -> &'static SdkDefaults {
    let mut rows = SDK_DEFAULTS.iter().filter(|row| row.sdk == sdk);
    let exact = rows.clone().find(|row| row.rules == rules);
    exact.or_else(|| rows.next()).unwrap_or(&SDK_DEFAULTS[SDK_DEFAULTS.len() - 1])
}

impl Sdk {
    /// As reports name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Botocore => "botocore",
            Self::JsV2 => "JS SDK v2",
            Self::JsV3 => "JS SDK v3",
            Self::JavaV2 => "Java SDK v2",
            Self::GoV2 => "Go SDK v2",
            Self::DotNetV4 => ".NET SDK v4",
            Self::Ruby => "Ruby SDK",
            Self::Unknown => "an AWS SDK",
        }
    }

    /// The SDK that code on a Lambda runtime most often uses.
    pub(crate) fn usual_for(runtime: Option<&str>) -> Self {
        let runtime = runtime.unwrap_or_default();
        let (language, release) =
            runtime.split_at(runtime.find(|c: char| c.is_ascii_digit()).unwrap_or(runtime.len()));
        let major = release.split('.').next().and_then(|major| major.parse::<u32>().ok());
        match language {
            "python" => Self::Botocore,
            "nodejs" if major.is_some_and(|major| major < 18) => Self::JsV2,
            "nodejs" => Self::JsV3,
            "java" => Self::JavaV2,
            "go" => Self::GoV2,
            "dotnet" | "dotnetcore" => Self::DotNetV4,
            "ruby" => Self::Ruby,
            _ => Self::Unknown,
        }
    }
}
