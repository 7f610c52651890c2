//! The rate and concurrency quotas that a call or a run can use up.

mod table;

use std::collections::BTreeMap;
use std::fmt;

pub use self::table::{LAMBDA_CONCURRENCY, QUOTAS};
use crate::Count;

/// One quota, as an account has it until someone asks for more.
#[derive(Debug)]
pub struct Quota {
    /// Names it in a finding's topic, and gives it an applied value where AWS has no code for it.
    pub id: &'static str,
    /// As reports name it: `Parameter Store reads`.
    pub name: &'static str,
    pub used_by: UsedBy,
    pub scope: Scope,
    /// In the quota's own unit, which is a rate for all but concurrency.
    pub default: Allowance,
    /// The least of that unit that one request takes.
    pub cost: f64,
    /// What a token bucket holds when it is full.
    pub burst: Option<u64>,
    pub adjustable: Adjustable,
    /// Its code in Service Quotas.
    pub code: Option<&'static str>,
    /// What must be so for it to bind, and no file shows, as a clause.
    pub assumes: Option<&'static str>,
    /// Its `Service` and `Resource` in `AWS/Usage`. With no resource, each operation is one.
    pub usage_metric: Option<(&'static str, Option<&'static str>)>,
    /// The service's own namespace, and the metrics there that show the quota filling.
    pub own_metrics: Option<(&'static str, &'static [&'static str])>,
    pub source: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsedBy {
    /// In `operations`, `*` stands for any ending, and a leading `!` leaves out names that hold the rest.
    Calls { service: &'static str, operations: &'static [&'static str], when: Option<Circumstance> },
    /// A function, for as long as it runs.
    Runs,
    /// Each attempt of a Standard workflow's state.
    Transitions,
    /// Each request that API Gateway passes to a function.
    GatewayRequests,
    /// Each event that an EventBridge rule passes to a function.
    RuleTargets,
}

/// What sets some calls of an operation apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Circumstance {
    /// It is sent with no parameters.
    Unfiltered,
    /// It always names the same item or partition key.
    FixedKey,
    /// It waits for the function's result.
    Synchronous,
    FifoQueue,
    ExpressWorkflow,
}

/// What has an allowance of its own, within one account and Region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of the quota's operations together.
    Account,
    Action,
    Table,
    /// One partition of a table.
    Partition,
    /// One partitioned prefix of an S3 bucket.
    Prefix,
    /// One action on one queue.
    Queue,
    Shard,
}

impl Scope {
    /// For the manual.
    pub fn name(self) -> &'static str {
        match self {
            Self::Account => "account",
            Self::Action => "action",
            Self::Table => "table",
            Self::Partition => "partition",
            Self::Prefix => "prefix",
            Self::Queue => "queue and action",
            Self::Shard => "shard",
        }
    }

    pub fn is_per_action(self) -> bool {
        matches!(self, Self::Action | Self::Queue)
    }

    pub fn is_per_resource(self) -> bool {
        !matches!(self, Self::Account | Self::Action)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Everywhere(f64),
    ByRegion {
        least: f64,
        most: f64,
    },
    /// No figure could be confirmed, so only an applied value is used.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjustable {
    /// On request, through Service Quotas.
    Yes,
    BySupportCase,
    /// By something that the team does itself, as an order: "add shards".
    By(&'static str),
    /// AWS raises it gradually as traffic grows.
    Grows,
    No,
    Unknown,
}

impl Adjustable {
    pub fn can_be_raised(self) -> bool {
        matches!(self, Self::Yes | Self::BySupportCase | Self::By(_))
    }
}

impl Quota {
    /// The quotas that a call uses: one of the account's, and any of its resource's.
    pub fn used_by_call(
        service: &str,
        operation: &str,
        holds: impl Fn(Circumstance) -> bool,
    ) -> Vec<&'static Self> {
        let used = QUOTAS.iter().filter(|quota| match quota.used_by {
            UsedBy::Calls { service: own, operations, when } => {
                own == service && lists(operations, operation) && when.is_none_or(&holds)
            }
            _ => false,
        });
        let of_account = used.clone().find(|quota| !quota.scope.is_per_resource());
        of_account.into_iter().chain(used.filter(|quota| quota.scope.is_per_resource())).collect()
    }

    /// The account's own value, given under the quota's code or its id.
    pub fn applied(&self, values: &BTreeMap<String, f64>) -> Option<f64> {
        self.code.into_iter().chain([self.id]).find_map(|key| values.get(key)).copied()
    }
}

fn lists(patterns: &[&str], operation: &str) -> bool {
    let matches = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(start) => operation.starts_with(start),
        None => *pattern == operation,
    };
    let mut left_out = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
    patterns.iter().any(matches) && !left_out.any(|part| operation.contains(part))
}

/// Displays an amount as exactly as its size deserves: `1,800`, `12.5`, `0.017`.
pub struct Amount(pub f64);

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = match self.0 {
            100.0.. => return Count::Finite(self.0.round() as u64).fmt(f),
            1.0.. => 1e2,
            0.01.. => 1e3,
            _ => 1e6,
        };
        ((self.0 * scale).round() / scale).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_finds_its_quotas() {
        for (service, operation, circumstance, ids) in [
            ("ec2", "DescribeInstances", None, "ec2-reads"),
            ("ec2", "DescribeInstances", Some(Circumstance::Unfiltered), "ec2-unfiltered-reads"),
            ("ec2", "DescribeVpcs", Some(Circumstance::Unfiltered), "ec2-reads"),
            ("ec2", "RunInstances", None, "ec2-launches"),
            ("ec2", "ModifyVolume", None, "ec2-changes"),
            ("lambda", "GetFunction", None, "lambda-get-function"),
            ("lambda", "GetFunctionConfiguration", None, "lambda-control-plane"),
            ("lambda", "Invoke", None, ""),
            ("lambda", "Invoke", Some(Circumstance::Synchronous), "lambda-invokes"),
            ("lambda", "CheckpointDurableExecution", None, ""),
            ("dynamodb", "PutItem", None, "dynamodb-table-writes dynamodb-new-table-writes"),
            ("sqs", "SendMessage", None, ""),
            ("sqs", "SendMessage", Some(Circumstance::FifoQueue), "sqs-fifo"),
        ] {
            let used = Quota::used_by_call(service, operation, |it| Some(it) == circumstance);
            assert_eq!(used.iter().map(|quota| quota.id).collect::<Vec<_>>().join(" "), ids);
        }
    }

    #[test]
    fn ids_are_distinct() {
        assert_eq!(crate::fold(QUOTAS, |quota| quota.id).len(), QUOTAS.len());
    }

    #[test]
    fn amounts_keep_the_digits_that_matter() {
        let shown = [1_800.4, 40.0, 12.5, 0.3, 1.0 / 60.0, 0.0].map(|it| Amount(it).to_string());
        assert_eq!(shown, ["1,800", "40", "12.5", "0.3", "0.017", "0"]);
    }
}
