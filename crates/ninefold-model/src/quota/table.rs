//! AWS's default quotas. Of the rows for a whole account, the first that matches a call is its own.

use super::Adjustable::{self, By, BySupportCase, Grows, No, Yes};
use super::Allowance::{self, ByRegion, Everywhere};
use super::{Circumstance, Quota, Scope, UsedBy};

/// What the rows of one service have in common.
struct Service {
    /// botocore's name.
    name: &'static str,
    /// Its name in `AWS/Usage`.
    usage: &'static str,
    adjustable: Adjustable,
    source: &'static str,
}

const fn service(
    name: &'static str,
    usage: &'static str,
    adjustable: Adjustable,
    source: &'static str,
) -> Service {
    Service { name, usage, adjustable, source }
}

impl Service {
    const fn quota(
        &self,
        id: &'static str,
        name: &'static str,
        default: Allowance,
        used_by: UsedBy,
    ) -> Quota {
        Quota {
            id,
            name,
            used_by,
            scope: Scope::Account,
            default,
            cost: 1.0,
            burst: None,
            adjustable: self.adjustable,
            code: None,
            assumes: None,
            usage_metric: None,
            own_metrics: None,
            source: self.source,
        }
    }

    const fn calls(
        &self,
        id: &'static str,
        name: &'static str,
        default: Allowance,
        operations: &'static [&'static str],
    ) -> Quota {
        let used_by = UsedBy::Calls { service: self.name, operations, when: None };
        Quota { usage_metric: Some((self.usage, None)), ..self.quota(id, name, default, used_by) }
    }

    /// A token bucket for each action.
    const fn buckets(
        &self,
        id: &'static str,
        name: &'static str,
        burst: u64,
        refill: f64,
        operations: &'static [&'static str],
    ) -> Quota {
        self.calls(id, name, Everywhere(refill), operations).per(Scope::Action).holding(burst)
    }
}

impl Quota {
    const fn per(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    const fn holding(self, tokens: u64) -> Self {
        Self { burst: Some(tokens), ..self }
    }

    const fn costing(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    const fn coded(self, code: &'static str) -> Self {
        Self { code: Some(code), adjustable: Yes, ..self }
    }

    const fn raised(self, adjustable: Adjustable) -> Self {
        Self { adjustable, ..self }
    }

    const fn assuming(self, clause: &'static str) -> Self {
        Self { assumes: Some(clause), ..self }
    }

    const fn only(mut self, circumstance: Circumstance) -> Self {
        if let UsedBy::Calls { when, .. } = &mut self.used_by {
            *when = Some(circumstance);
        }
        self
    }

    const fn shown_by(self, namespace: &'static str, metrics: &'static [&'static str]) -> Self {
        Self { own_metrics: Some((namespace, metrics)), ..self }
    }

    const fn counted_as(self, service: &'static str, resource: &'static str) -> Self {
        Self { usage_metric: Some((service, Some(resource))), ..self }
    }

    const fn read_in(self, source: &'static str) -> Self {
        Self { source, ..self }
    }
}

const EC2: Service = service("ec2", "EC2", BySupportCase, "EC2 guide, API throttling");
const S3: Service = service("s3", "S3", Grows, "S3 guide, optimizing performance");
const DYNAMODB: Service = service("dynamodb", "DynamoDB", No, "DynamoDB guide, quotas");
const LAMBDA: Service = service("lambda", "Lambda", No, "Lambda guide, quotas");
const GATEWAY: Service = service("apigateway", "API Gateway", No, "API Gateway guide, quotas");
const STATES: Service =
    service("stepfunctions", "Step Functions", Yes, "Step Functions guide, quotas");
const SQS: Service = service(
    "sqs",
    "SQS",
    By("turn on the queue's high-throughput mode"),
    "SQS guide, message quotas",
);
const KINESIS: Service = service("kinesis", "Kinesis", By("add shards"), "Kinesis API model");
const STS: Service = service("sts", "STS", BySupportCase, "IAM guide, quotas");
const KMS: Service = service("kms", "KMS", Yes, "KMS guide, request quotas");
const SECRETS: Service =
    service("secretsmanager", "Secrets Manager", No, "Secrets Manager guide, quotas");
const SSM: Service = service(
    "ssm",
    "SSM",
    By("turn on Parameter Store's paid high-throughput setting"),
    "third-party reports",
);
const EVENTS: Service = service("events", "EventBridge", Yes, "none; it varies by Region");
const SNS: Service = service("sns", "SNS", Yes, "none; it varies by Region");

const ITEM_READS: &[&str] = &["GetItem", "BatchGetItem", "TransactGetItems", "Query", "Scan"];
const ITEM_WRITES: &[&str] =
    &["PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems"];
/// An eventually consistent read of a small item takes half a read unit.
const LEAST_READ: f64 = 0.5;
const NEW_TABLE: &str = "the table is new and on demand";
const ONE_PREFIX: &str = "the keys share one partitioned prefix";
const CONCURRENCY_METRICS: &[&str] =
    &["ConcurrentExecutions", "UnreservedConcurrentExecutions", "ClaimedAccountConcurrency"];

pub const LAMBDA_CONCURRENCY: Quota = LAMBDA
    .quota("lambda-concurrency", "Lambda concurrency", Everywhere(1_000.0), UsedBy::Runs)
    .coded("L-B99A9384")
    .counted_as("Lambda", "ConcurrentExecutions")
    .shown_by("AWS/Lambda", CONCURRENCY_METRICS);

#[rustfmt::skip]
pub static QUOTAS: &[Quota] = &[
    EC2.buckets("ec2-unfiltered-reads", "EC2 reads with no filter or paging", 50, 10.0, &[
        "DescribeInstances", "DescribeInstanceStatus", "DescribeNetworkInterfaces", "DescribeSecurityGroups",
        "DescribeSnapshots", "DescribeSpotInstanceRequests", "DescribeVolumes",
    ]).only(Circumstance::Unfiltered),
    EC2.buckets("ec2-reads", "EC2 reads", 100, 20.0, &["Describe*", "List*", "Search*", "Get*"]),
    EC2.buckets("ec2-launches", "EC2 launches", 5, 2.0, &["RunInstances", "StartInstances"]),
    EC2.buckets("ec2-lifecycle", "EC2 terminations, volumes, snapshots and interfaces", 100, 5.0, &[
        "TerminateInstances", "CreateVolume", "DeleteVolume", "CreateSnapshot", "DeleteSnapshot",
        "CreateNetworkInterface", "DeleteNetworkInterface",
    ]),
    EC2.buckets("ec2-tags", "EC2 tagging", 100, 10.0, &["CreateTags", "DeleteTags"]),
    EC2.buckets("ec2-nat-gateways", "EC2 NAT gateway changes", 10, 1.0, &["CreateNatGateway", "DeleteNatGateway"]),
    EC2.buckets("ec2-endpoints", "EC2 VPC endpoint changes", 4, 0.3, &[
        "CreateVpcEndpoint", "ModifyVpcEndpoint", "DeleteVpcEndpoints",
    ]),
    EC2.buckets("ec2-changes", "EC2 changes", 50, 5.0, &["*"]),

    S3.calls("s3-reads", "S3 reads of one prefix", Everywhere(5_500.0), &["GetObject", "HeadObject"])
        .per(Scope::Prefix).assuming(ONE_PREFIX),
    S3.calls("s3-writes", "S3 writes to one prefix", Everywhere(3_500.0), &[
        "PutObject", "CopyObject", "DeleteObject", "DeleteObjects", "UploadPart*", "CreateMultipartUpload",
        "CompleteMultipartUpload",
    ]).per(Scope::Prefix).assuming(ONE_PREFIX),

    DYNAMODB.calls("dynamodb-table-reads", "DynamoDB reads of one table", Everywhere(40_000.0), ITEM_READS)
        .per(Scope::Table).costing(LEAST_READ).coded("L-CF0CBE56")
        .shown_by("AWS/DynamoDB", &["ConsumedReadCapacityUnits", "MaxProvisionedTableReadCapacityUtilization"]),
    DYNAMODB.calls("dynamodb-table-writes", "DynamoDB writes to one table", Everywhere(40_000.0), ITEM_WRITES)
        .per(Scope::Table).coded("L-AB614373")
        .shown_by("AWS/DynamoDB", &["ConsumedWriteCapacityUnits", "MaxProvisionedTableWriteCapacityUtilization"]),
    DYNAMODB.calls("dynamodb-new-table-reads", "DynamoDB reads of a new table", Everywhere(12_000.0), ITEM_READS)
        .per(Scope::Table).costing(LEAST_READ).raised(Grows).assuming(NEW_TABLE).read_in("DynamoDB guide, on-demand mode"),
    DYNAMODB.calls("dynamodb-new-table-writes", "DynamoDB writes to a new table", Everywhere(4_000.0), ITEM_WRITES)
        .per(Scope::Table).raised(Grows).assuming(NEW_TABLE).read_in("DynamoDB guide, on-demand mode"),
    DYNAMODB.calls("dynamodb-partition-reads", "DynamoDB reads of one partition", Everywhere(3_000.0), &["GetItem"])
        .per(Scope::Partition).costing(LEAST_READ).only(Circumstance::FixedKey).read_in("DynamoDB guide, partition keys"),
    DYNAMODB.calls("dynamodb-partition-writes", "DynamoDB writes to one partition", Everywhere(1_000.0), &[
        "UpdateItem", "DeleteItem",
    ]).per(Scope::Partition).only(Circumstance::FixedKey).read_in("DynamoDB guide, partition keys"),
    DYNAMODB.calls("dynamodb-control-reads", "DynamoDB control-plane reads", Everywhere(2_500.0), &["Describe*", "List*"])
        .raised(Adjustable::Unknown),
    DYNAMODB.calls("dynamodb-control-changes", "DynamoDB control-plane changes", Everywhere(2_500.0), &[
        "CreateTable", "UpdateTable", "DeleteTable", "UpdateTimeToLive", "PutResourcePolicy", "DeleteResourcePolicy",
    ]).raised(Adjustable::Unknown),

    LAMBDA_CONCURRENCY,
    // Ten a second for each unit of concurrency.
    LAMBDA.calls("lambda-invokes", "Lambda synchronous invokes", LAMBDA_CONCURRENCY.default, &["Invoke", "InvokeWithResponseStream"])
        .only(Circumstance::Synchronous).costing(0.1).coded("L-B99A9384").shown_by("AWS/Lambda", &["Invocations"]),
    LAMBDA.calls("lambda-get-function", "Lambda GetFunction", Everywhere(100.0), &["GetFunction"]),
    LAMBDA.calls("lambda-get-policy", "Lambda GetPolicy", Everywhere(15.0), &["GetPolicy"]),
    LAMBDA.calls("lambda-control-plane", "Lambda's control plane", Everywhere(15.0), &["*", "!Invoke", "!Durable"]),

    GATEWAY.quota("gateway-requests", "API Gateway requests", ByRegion { least: 2_500.0, most: 10_000.0 }, UsedBy::GatewayRequests)
        .coded("L-8A5B8E43").shown_by("AWS/ApiGateway", &["Count"]),
    GATEWAY.calls("gateway-deployments", "API Gateway deployments", Everywhere(0.2), &["CreateDeployment"]),
    GATEWAY.calls("gateway-control-plane", "API Gateway's control plane", Everywhere(10.0), &["*"]).holding(40),

    STATES.calls("states-express-starts", "Express workflow starts", Everywhere(6_000.0), &["StartExecution"])
        .only(Circumstance::ExpressWorkflow).holding(6_000).shown_by("AWS/States", &["ExecutionsStarted"]),
    STATES.calls("states-standard-starts", "Standard workflow starts", ByRegion { least: 150.0, most: 300.0 }, &["StartExecution"])
        .coded("L-1B55A735").shown_by("AWS/States", &["ConsumedCapacity", "ExecutionsStarted"]),
    STATES.quota("states-transitions", "Standard workflow transitions", ByRegion { least: 800.0, most: 5_000.0 }, UsedBy::Transitions)
        .coded("L-AD9B4E93").counted_as("Step Functions", "StateTransition")
        .shown_by("AWS/States", &["ConsumedCapacity"]),

    SQS.calls("sqs-fifo", "calls to one SQS FIFO queue", Everywhere(300.0), &["SendMessage*", "ReceiveMessage", "DeleteMessage*"])
        .per(Scope::Queue).only(Circumstance::FifoQueue).assuming("the queue is not in high-throughput mode")
        .shown_by("AWS/SQS", &["NumberOfMessagesSent", "NumberOfMessagesReceived", "NumberOfMessagesDeleted"]),
    KINESIS.calls("kinesis-shard-writes", "Kinesis writes to one shard", Everywhere(1_000.0), &["PutRecord", "PutRecords"])
        .per(Scope::Shard).assuming("the records all go to one shard")
        .shown_by("AWS/Kinesis", &["IncomingRecords", "IncomingBytes", "WriteProvisionedThroughputExceeded"]),

    STS.calls("sts-requests", "STS requests", Everywhere(600.0), &[
        "AssumeRole", "DecodeAuthorizationMessage", "GetAccessKeyInfo", "GetCallerIdentity", "GetFederationToken",
        "GetSessionToken",
    ]),

    KMS.calls("kms-symmetric", "KMS symmetric operations", ByRegion { least: 10_000.0, most: 100_000.0 }, &[
        "Encrypt", "Decrypt", "ReEncrypt", "GenerateDataKey", "GenerateDataKeyWithoutPlaintext", "GenerateMac", "VerifyMac",
        "GenerateRandom",
    ]).coded("L-6E3AF000").counted_as("KMS", "CryptographicOperationsSymmetric"),
    KMS.calls("kms-rsa", "KMS RSA operations", Everywhere(1_000.0), &["Sign", "Verify"])
        .coded("L-2AC98190").counted_as("KMS", "CryptographicOperationsRsa")
        .assuming("the keys are RSA; ECC keys have the same default, under L-DC14942D"),
    KMS.calls("kms-create-grant", "KMS CreateGrant", Everywhere(50.0), &["CreateGrant"]).coded("L-0428A42E"),
    KMS.calls("kms-create-key", "KMS CreateKey", Everywhere(5.0), &["CreateKey"]),

    SECRETS.calls("secrets-get", "Secrets Manager GetSecretValue", Everywhere(10_000.0), &["GetSecretValue"]),
    SECRETS.calls("secrets-describe", "Secrets Manager DescribeSecret", Everywhere(40_000.0), &["DescribeSecret"]),
    SECRETS.calls("secrets-lists", "Secrets Manager lists", Everywhere(100.0), &["BatchGetSecretValue", "ListSecrets"])
        .per(Scope::Action),
    SECRETS.calls("secrets-writes", "Secrets Manager writes", Everywhere(50.0), &[
        "CreateSecret", "PutSecretValue", "UpdateSecret*", "DeleteSecret", "RotateSecret",
    ]).per(Scope::Action),

    SSM.calls("ssm-reads", "Parameter Store reads", Everywhere(40.0), &["GetParameter", "GetParameters", "GetParametersByPath"]),
    SSM.calls("ssm-writes", "Parameter Store writes", Allowance::Unknown, &["PutParameter"]).read_in("none confirmed"),

    EVENTS.calls("events-put", "EventBridge PutEvents", Allowance::Unknown, &["PutEvents"]).coded("L-9B653E91"),
    EVENTS.quota("events-invocations", "EventBridge target invocations", Allowance::Unknown, UsedBy::RuleTargets)
        .coded("L-5540C5E3").shown_by("AWS/Events", &["Invocations", "ThrottledRules"]),
    SNS.calls("sns-publishes", "SNS publishes", Allowance::Unknown, &["Publish", "PublishBatch"])
        .coded("L-F8E2BA85").shown_by("AWS/SNS", &["NumberOfMessagesPublished"]),
];
