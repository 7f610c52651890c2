//! What a repeat of each operation does. From the API models, and from each operation's meaning.

use std::time::Duration;

use crate::SortedText;

const TOKENS: SortedText = SortedText(include_str!("../../data/tokens.txt"));

/// What a second, identical request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Read,
    /// It leaves the same state.
    Natural,
    /// It leaves the same state, or is refused, if this parameter is the same.
    Keyed(&'static str),
    /// It has its effect again, which the text words: "sends the message".
    Duplicates(&'static str, Harm),
    /// A queue's or topic's message, which only FIFO deduplicates.
    Message {
        body: &'static str,
        token: &'static str,
    },
    PutItem,
    UpdateItem,
    Transaction,
    StartExecution,
    /// An HTTP method that promises nothing.
    Post,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Harm {
    Real,
    /// Someone is told twice.
    Notice,
    /// A receiver that meets duplicates anyway gets one more.
    Relay,
    /// A second bill or count, which most teams live with.
    Slight,
}

const READ_VERBS: [&str; 27] = [
    "AdminGet",
    "AdminList",
    "Analyze",
    "AssumeRole",
    "BatchDetect",
    "BatchGet",
    "Check",
    "Compare",
    "Decrypt",
    "Describe",
    "Detect",
    "Encrypt",
    "Filter",
    "GenerateDataKey",
    "Get",
    "Head",
    "List",
    "Lookup",
    "Query",
    "Retrieve",
    "Scan",
    "Search",
    "Select",
    "TransactGet",
    "Translate",
    "Validate",
    "Verify",
];
const NATURAL_VERBS: [&str; 8] =
    ["Attach", "Delete", "Deregister", "Detach", "Stop", "Tag", "Terminate", "Untag"];

pub(crate) fn class(service: &str, operation: &str) -> Class {
    use Class::*;
    let real = |effect| Duplicates(effect, Harm::Real);
    let slight = |effect| Duplicates(effect, Harm::Slight);
    match (service, operation) {
        ("http", "GET" | "HEAD" | "OPTIONS") => Read,
        ("http", "PUT" | "DELETE") => Natural,
        ("http", "POST" | "PATCH") => Post,
        ("http", _) => Unknown,
        ("dynamodb", "PutItem") => PutItem,
        ("dynamodb", "UpdateItem") => UpdateItem,
        ("dynamodb", "TransactWriteItems") => Transaction,
        ("dynamodb", "BatchWriteItem")
        | ("ec2", "AssociateAddress" | "CreateTags" | "StartInstances")
        | (
            "s3",
            "AbortMultipartUpload" | "CompleteMultipartUpload" | "PutObjectTagging" | "UploadPart",
        )
        | ("sqs", "ChangeMessageVisibility" | "ChangeMessageVisibilityBatch")
        | ("stepfunctions", "SendTaskFailure" | "SendTaskHeartbeat" | "SendTaskSuccess") => Natural,
        ("s3", "PutObject" | "CopyObject") => Keyed("Key"),
        ("cloudformation", "CreateStack") => Keyed("StackName"),
        ("cognito-idp", "AdminCreateUser") => Keyed("Username"),
        ("dynamodb", "CreateTable") => Keyed("TableName"),
        ("iam", "CreateRole") => Keyed("RoleName"),
        ("sqs", "CreateQueue") => Keyed("QueueName"),
        ("scheduler", "CreateSchedule")
        | ("secretsmanager", "CreateSecret")
        | ("sns", "CreateTopic")
        | ("ssm", "PutParameter") => Keyed("Name"),
        ("sqs", "SendMessage") => Message { body: "MessageBody", token: "MessageDeduplicationId" },
        ("sqs", "SendMessageBatch") => {
            Message { body: "Entries.*.MessageBody", token: "Entries.*.MessageDeduplicationId" }
        }
        ("sns", "Publish") => Message { body: "Message", token: "MessageDeduplicationId" },
        ("sns", "PublishBatch") => Message {
            body: "PublishBatchRequestEntries.*.Message",
            token: "PublishBatchRequestEntries.*.MessageDeduplicationId",
        },
        ("stepfunctions", "StartExecution") => StartExecution,
        ("batch", "SubmitJob") | ("glue", "StartJobRun") | ("mediaconvert", "CreateJob") => {
            real("runs the job")
        }
        ("acm", "RequestCertificate") => real("requests a certificate"),
        ("codebuild", "StartBuild") => real("starts a build"),
        ("ec2", "RunInstances" | "CreateFleet") => real("launches the instances"),
        (
            "ec2",
            "AllocateAddress"
            | "CreateNatGateway"
            | "CreateNetworkInterface"
            | "CreateSnapshot"
            | "CreateVolume"
            | "CreateVpc",
        )
        | ("kms", "CreateKey")
        | ("route53", "CreateHostedZone") => real("creates the resource"),
        ("ecs", "RunTask" | "StartTask") => real("starts the task"),
        ("events", "PutEvents") => Duplicates("sends the events", Harm::Relay),
        ("firehose" | "kinesis", "PutRecord" | "PutRecordBatch" | "PutRecords") => {
            Duplicates("writes the records", Harm::Relay)
        }
        ("ses" | "sesv2", _) if operation.starts_with("Send") => {
            Duplicates("sends the email", Harm::Notice)
        }
        ("ssm", "SendCommand" | "StartAutomationExecution") => real("runs the command"),
        ("athena", "StartQueryExecution") => slight("runs and bills the query"),
        ("bedrock-runtime", _)
            if operation.starts_with("Converse") || operation.starts_with("Invoke") =>
        {
            slight("bills the tokens")
        }
        ("cloudfront", "CreateInvalidation") => slight("makes an invalidation"),
        ("cloudwatch", "PutMetricData") | ("logs", "PutLogEvents") => slight("records the data"),
        ("s3", "CreateMultipartUpload") => slight("opens an upload"),
        _ if READ_VERBS.iter().any(|verb| operation.starts_with(verb)) => Read,
        _ if NATURAL_VERBS.iter().any(|verb| operation.starts_with(verb)) => Natural,
        _ => Unknown,
    }
}

/// Whether a call surely leaves nothing behind but a metric or a log line.
pub fn only_observes(service: &str, operation: &str) -> bool {
    (service != "http" && class(service, operation) == Class::Read)
        || matches!(
            (service, operation),
            ("cloudwatch", "PutMetricData") | ("logs", "PutLogEvents")
        )
}

/// Whether a call only reaches those who are connected at that moment.
pub fn only_pushes(service: &str, operation: &str) -> bool {
    matches!(
        (service, operation),
        ("apigatewaymanagementapi", "PostToConnection") | ("iot-data", "Publish")
    )
}

/// A parameter that makes a repeat harmless while it stays the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) member: &'static str,
    /// The SDK fills it once for each call, which covers its own retries and no others.
    pub(crate) is_filled: bool,
    /// How long AWS remembers it, where that is documented.
    pub(crate) window: Option<Duration>,
}

pub(crate) const FIFO_WINDOW: Duration = Duration::from_secs(300);

pub(crate) fn token(service: &str, operation: &str) -> Option<Token> {
    let minutes = match (service, operation) {
        ("http", _) => {
            return Some(Token {
                member: "headers.idempotency-key",
                is_filled: false,
                window: None,
            });
        }
        ("cloudfront", "CreateInvalidation") => {
            return Some(Token {
                member: "InvalidationBatch.CallerReference",
                is_filled: false,
                window: None,
            });
        }
        ("mediaconvert", "CreateJob") => Some(1),
        ("codebuild", "StartBuild") => Some(5),
        ("dynamodb", "TransactWriteItems") => Some(10),
        ("stepfunctions", "RedriveExecution") => Some(15),
        ("acm", "RequestCertificate") => Some(60),
        ("ecs", "RunTask") => Some(24 * 60),
        ("cloudcontrol", "CreateResource") => Some(36 * 60),
        _ => None,
    };
    let (member, filler) = TOKENS.get(&format!("{service}:{operation}"))?.split_once(' ')?;
    Some(Token { member, is_filled: filler == "auto", window: minutes.map(Duration::from_mins) })
}

/// Whether an operation is known to change something that matters.
pub fn is_write(service: &str, operation: &str) -> bool {
    const WRITE_VERBS: [&str; 9] =
        ["BatchWrite", "Create", "Insert", "Publish", "Put", "Send", "Start", "Update", "Write"];
    match class(service, operation) {
        Class::Read | Class::Duplicates(_, Harm::Slight) => false,
        Class::Unknown => WRITE_VERBS.iter().any(|verb| operation.starts_with(verb)),
        _ => true,
    }
}

/// The fields of a batch operation's 200 that tell of failed items. The first is the one to check.
pub fn partial_failure_fields(service: &str, operation: &str) -> &'static [&'static str] {
    match (service, operation) {
        ("dynamodb", "BatchGetItem") => &["UnprocessedKeys"],
        ("dynamodb", "BatchWriteItem") => &["UnprocessedItems"],
        ("ecs", "RunTask") => &["failures", "tasks"],
        ("events", "PutEvents") => &["FailedEntryCount", "Entries"],
        ("firehose", "PutRecordBatch") => &["FailedPutCount", "RequestResponses"],
        ("kinesis", "PutRecords") => &["FailedRecordCount", "Records"],
        ("s3", "DeleteObjects") => &["Errors", "Deleted"],
        ("sns", "PublishBatch") | ("sqs", "SendMessageBatch") => &["Failed", "Successful"],
        _ => &[],
    }
}

/// Whether what an operation makes may not be visible to an immediate call on these services.
pub fn lags_behind(
    service: &str,
    operation: &str,
    later_service: &str,
    later_operation: &str,
) -> bool {
    match (service, operation) {
        ("ec2", _) if operation == "RunInstances" || operation.starts_with("Create") => {
            later_service == "ec2" && operation != "CreateTags"
        }
        // IAM reads its own writes. It is the services that assume the role that lag.
        ("iam", _)
            if ["Add", "Attach", "Create", "Put", "Update"]
                .iter()
                .any(|verb| operation.starts_with(verb)) =>
        {
            later_service != "iam"
        }
        ("dynamodb", "CreateTable") => later_service == "dynamodb",
        ("lambda", "CreateFunction") => {
            later_service == "lambda"
                && (later_operation == "Invoke"
                    || later_operation.starts_with("UpdateFunction")
                    || later_operation == "PublishVersion")
        }
        ("kms", "CreateGrant") => later_service == "kms",
        ("ecs", "RunTask") => later_operation == "DescribeTasks",
        ("stepfunctions", "CreateStateMachine") => later_operation == "DescribeStateMachine",
        _ => false,
    }
}
