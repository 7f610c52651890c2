//! What each SDK does when nothing is set.

use std::sync::LazyLock;
use std::time::Duration;

use crate::{Backoff, Jitter, Schedule, Sdk, Version};

/// One SDK's behaviour under one set of rules.
#[derive(Debug)]
pub struct SdkDefaults {
    pub sdk: Sdk,
    pub rules: Rules,
    /// The release from which it replaces an earlier row for the same rules.
    pub from: Version,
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
    pub quota: RetryQuota,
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

/// Whether a client stops retrying once many of its calls have failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetryQuota {
    Full,
    NotForThrottles,
    None,
}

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
        from: Version::OLDEST,
        applies_to,
        attempts: 3,
        dynamodb_attempts: 4,
        transient: standard(50),
        dynamodb_transient: standard(25),
        throttle: Some(standard(1_000)),
        read_timeout,
        obeys_environment: Obeys::Always,
        quota: RetryQuota::Full,
        source,
    }
}

/// The standard mode before the 2026 update, as most SDKs had it.
const fn old_standard(
    sdk: Sdk,
    applies_to: &'static str,
    read_timeout: Option<Duration>,
    source: &'static str,
) -> SdkDefaults {
    SdkDefaults {
        sdk,
        rules: Rules::Standard,
        from: Version::OLDEST,
        applies_to,
        attempts: 3,
        dynamodb_attempts: 3,
        transient: standard(1_000),
        dynamodb_transient: standard(1_000),
        throttle: None,
        read_timeout,
        obeys_environment: Obeys::Always,
        quota: RetryQuota::Full,
        source,
    }
}

/// Every row. The first for an SDK is the one used when nothing is known of its version.
pub static SDK_DEFAULTS: LazyLock<Vec<SdkDefaults>> = LazyLock::new(|| {
    [python_and_javascript(), java(), go(), dotnet(), rust_and_ruby()]
        .into_iter()
        .flatten()
        .collect()
});

fn python_and_javascript() -> Vec<SdkDefaults> {
    vec![
        SdkDefaults {
            sdk: Sdk::Botocore,
            rules: Rules::Legacy,
            from: Version::OLDEST,
            applies_to: "before 1.44, or `legacy` mode",
            attempts: 5,
            dynamodb_attempts: 10,
            transient: doubling(1_000, Jitter::FULL, None),
            dynamodb_transient: doubling(50, Jitter::None, None),
            throttle: None,
            read_timeout: seconds(60),
            obeys_environment: Obeys::Always,
            quota: RetryQuota::None,
            source: "botocore `data/_retry.json`",
        },
        old_standard(
            Sdk::Botocore,
            "before 1.44, `standard` or `adaptive` mode",
            seconds(60),
            "botocore `retries/standard.py`",
        ),
        of_2026(Sdk::Botocore, "from 1.44", seconds(60), "botocore `retries/standard.py`"),
        SdkDefaults {
            sdk: Sdk::JsV3,
            rules: Rules::Standard,
            from: Version::OLDEST,
            applies_to: "before 3.1166",
            attempts: 3,
            dynamodb_attempts: 3,
            transient: standard(100),
            dynamodb_transient: standard(100),
            throttle: Some(standard(500)),
            read_timeout: None,
            obeys_environment: Obeys::Always,
            quota: RetryQuota::Full,
            source: "`@smithy/util-retry`",
        },
        of_2026(Sdk::JsV3, "from 3.1166", None, "`@smithy/core` 3.40"),
        SdkDefaults {
            sdk: Sdk::JsV2,
            rules: Rules::Legacy,
            from: Version::OLDEST,
            applies_to: "all",
            attempts: 4,
            dynamodb_attempts: 11,
            transient: doubling(100, Jitter::FULL, None),
            dynamodb_transient: doubling(50, Jitter::FULL, None),
            throttle: None,
            read_timeout: seconds(120),
            obeys_environment: Obeys::Never,
            quota: RetryQuota::None,
            source: "`aws-sdk` `lib/service.js`, `lib/services/dynamodb.js`",
        },
    ]
}

fn java() -> Vec<SdkDefaults> {
    const V1: &str = "`PredefinedRetryPolicies.java`, `RetryPolicyAdapter.java`";
    const V2: &str = "`SdkDefaultRetrySetting.java`, `DynamoDbRetryPolicy.java`";
    let standard_mode = |sdk, applies_to, wait, source| SdkDefaults {
        transient: standard(100),
        dynamodb_transient: standard(25),
        throttle: Some(standard(1_000)),
        ..old_standard(sdk, applies_to, seconds(wait), source)
    };
    let half_jitter = Some(doubling(500, Jitter::Scaled { least: 0.5, most: 1.0 }, Some(20)));
    let v1 = |applies_to| SdkDefaults {
        dynamodb_attempts: 11,
        throttle: half_jitter.clone(),
        ..standard_mode(Sdk::JavaV1, applies_to, 50, V1)
    };
    let v2 = |applies_to| SdkDefaults {
        dynamodb_attempts: 9,
        obeys_environment: Obeys::ExceptForDynamoDb,
        ..standard_mode(Sdk::JavaV2, applies_to, 30, V2)
    };
    let legacy = |row| SdkDefaults {
        rules: Rules::Legacy,
        attempts: 4,
        throttle: half_jitter.clone(),
        quota: RetryQuota::NotForThrottles,
        ..row
    };
    vec![
        legacy(v1("default mode")),
        v1("`standard` or `adaptive` mode"),
        legacy(v2("before 2.58, or `legacy` mode")),
        v2("before 2.58, `standard` or `adaptive` mode"),
        of_2026(Sdk::JavaV2, "from 2.58", seconds(30), V2),
    ]
}

fn go() -> Vec<SdkDefaults> {
    const V2: &str = "`aws/retry/standard.go`, `aws/retry/jitter_backoff.go`";
    let up_to_double = |base| doubling(base, Jitter::Scaled { least: 1.0, most: 2.0 }, Some(150));
    vec![
        SdkDefaults {
            sdk: Sdk::GoV1,
            rules: Rules::Legacy,
            from: Version::OLDEST,
            applies_to: "all",
            attempts: 4,
            dynamodb_attempts: 11,
            transient: up_to_double(30),
            dynamodb_transient: up_to_double(50),
            throttle: Some(up_to_double(500)),
            read_timeout: None,
            obeys_environment: Obeys::Never,
            quota: RetryQuota::None,
            source: "`aws/client/default_retryer.go`, `service/dynamodb/customizations.go`",
        },
        SdkDefaults {
            transient: standard(2_000),
            dynamodb_transient: standard(2_000),
            ..old_standard(Sdk::GoV2, "before 1.48", None, V2)
        },
        of_2026(Sdk::GoV2, "from 1.48", None, V2),
    ]
}

fn dotnet() -> Vec<SdkDefaults> {
    const SOURCE: &str = "`StandardRetryPolicy.cs`, `DynamoDBRetryPolicy.cs`";
    let standard_mode = |sdk, applies_to| SdkDefaults {
        dynamodb_attempts: 11,
        obeys_environment: Obeys::ExceptForDynamoDb,
        ..old_standard(sdk, applies_to, seconds(100), SOURCE)
    };
    vec![
        SdkDefaults {
            rules: Rules::Legacy,
            attempts: 5,
            transient: Backoff::exponential(Duration::from_millis(400), 4.0).with_cap(seconds(30)),
            dynamodb_transient: doubling(50, Jitter::None, Some(30)),
            source: "`DefaultRetryPolicy.cs`, `DynamoDBRetryPolicy.cs`",
            ..standard_mode(Sdk::DotNetV3, "default mode")
        },
        standard_mode(Sdk::DotNetV3, "`standard` or `adaptive` mode"),
        standard_mode(Sdk::DotNetV4, "before 4.0.103"),
        of_2026(Sdk::DotNetV4, "from 4.0.103", seconds(100), SOURCE),
    ]
}

fn rust_and_ruby() -> Vec<SdkDefaults> {
    const RUST: &str = "`aws-smithy-runtime` `client/defaults.rs`, `client/retries/`";
    const RUBY: &str = "`plugins/retry_errors.rb`, `plugins/extended_retries.rb`";
    // The first two retries are made at once.
    let waits = (0..16).map(|retry| Duration::from_millis(if retry < 2 { 0 } else { 25 << retry }));
    vec![
        old_standard(
            Sdk::Rust,
            "`aws-config` before 1.13.2, or a `BehaviorVersion` before `v2026_11_10`",
            None,
            RUST,
        ),
        of_2026(Sdk::Rust, "later ones", seconds(300), RUST),
        SdkDefaults {
            sdk: Sdk::Ruby,
            rules: Rules::Legacy,
            from: Version::OLDEST,
            applies_to: "before 3.267, or `legacy` mode",
            attempts: 4,
            dynamodb_attempts: 11,
            transient: doubling(300, Jitter::None, None),
            dynamodb_transient: Backoff::new(Schedule::Listed(waits.collect())),
            throttle: None,
            read_timeout: seconds(60),
            obeys_environment: Obeys::Never,
            quota: RetryQuota::None,
            source: RUBY,
        },
        old_standard(Sdk::Ruby, "before 3.267, `standard` or `adaptive` mode", seconds(60), RUBY),
        of_2026(Sdk::Ruby, "from 3.267", seconds(60), RUBY),
        SdkDefaults {
            rules: Rules::Standard,
            dynamodb_attempts: 3,
            ..of_2026(Sdk::Unknown, "a container or a custom runtime", None, "assumed")
        },
    ]
}

/// The row for these rules, or else the SDK's first.
pub(super) fn row(sdk: Sdk, rules: Rules, version: Version) -> &'static SdkDefaults {
    row_among(&SDK_DEFAULTS, sdk, rules, version).unwrap_or(&SDK_DEFAULTS[SDK_DEFAULTS.len() - 1])
}

fn row_among(
    rows: &[SdkDefaults],
    sdk: Sdk,
    rules: Rules,
    version: Version,
) -> Option<&SdkDefaults> {
    let mut rows = rows.iter().filter(|row| row.sdk == sdk);
    let released = rows.clone().filter(|row| row.rules == rules && row.from <= version);
    released.max_by_key(|row| row.from).or_else(|| rows.next())
}

/// How long a service's client waits for a reply, where that is not what its SDK's row says.
pub(super) fn own_read_timeout(sdk: Sdk, service: &str) -> Option<Option<Duration>> {
    match (sdk, service) {
        (Sdk::DotNetV3 | Sdk::DotNetV4 | Sdk::Rust, "s3") | (Sdk::Rust, "lambda") => Some(None),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_row_takes_over_from_its_release() {
        let first = || of_2026(Sdk::Botocore, "", None, "");
        let rows = [first(), SdkDefaults { from: Version(2, 0, 0), attempts: 2, ..first() }];
        let attempts =
            |version| row_among(&rows, Sdk::Botocore, Rules::Of2026, version).map(|it| it.attempts);
        assert_eq!([Version(1, 99, 9), Version(2, 0, 0)].map(attempts), [Some(3), Some(2)]);
    }
}
