//! The AWS provider's resources that bear on retries, and what CloudFormation calls their parts.
//!
//! Only what `translate` and `hops` read is listed, so nothing else is ever evaluated.

mod invokers;

use std::sync::LazyLock;

use foldhash::HashMap;

use self::invokers::INVOKERS;
pub(crate) use self::invokers::{IOT_ACTION, RULE};
use crate::services::upper_first;

pub(crate) struct Row {
    /// Without `aws_`.
    terraform: &'static str,
    /// CloudFormation's type. Empty if it is only a part of other resources.
    pub(crate) kind: &'static str,
    /// The argument that names it. Empty if AWS makes up what it is known by.
    pub(crate) name: &'static str,
    pub(crate) properties: &'static [Property],
}

#[derive(Clone, Copy)]
pub(crate) struct Property {
    /// Empty if it is `from` in Pascal case.
    pub(crate) to: &'static str,
    /// Empty for an object, or a list of one, that is made of further arguments of the same block.
    pub(crate) from: &'static str,
    pub(crate) form: Form,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Plain,
    /// A number that the provider does not send if it is 0.
    NonZero,
    /// A number that the provider sends as 0 if it is left out of its block.
    OrZero,
    /// Text that holds JSON.
    Json,
    /// A map, as a list of objects with a `Name` and a `Value`.
    Pairs,
    Block(&'static [Property]),
    Blocks(&'static [Property]),
}

pub(crate) const fn same(from: &'static str) -> Property {
    renamed("", from)
}

pub(crate) const fn renamed(to: &'static str, from: &'static str) -> Property {
    Property { to, from, form: Form::Plain }
}

pub(crate) const fn json(to: &'static str, from: &'static str) -> Property {
    Property { to, from, form: Form::Json }
}

pub(crate) const fn block(from: &'static str, inner: &'static [Property]) -> Property {
    Property { to: "", from, form: Form::Block(inner) }
}

pub(crate) const fn blocks(
    to: &'static str,
    from: &'static str,
    inner: &'static [Property],
) -> Property {
    Property { to, from, form: Form::Blocks(inner) }
}

pub(crate) const fn group(to: &'static str, inner: &'static [Property]) -> Property {
    Property { to, from: "", form: Form::Block(inner) }
}

impl Property {
    pub(crate) fn name(&self) -> String {
        match self.to {
            "" => self.from.split('_').map(upper_first).collect(),
            to => to.to_owned(),
        }
    }

    pub(crate) const fn as_a(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub(crate) const fn called(self, to: &'static str) -> Self {
        Self { to, ..self }
    }
}

pub(crate) const fn row(
    terraform: &'static str,
    kind: &'static str,
    name: &'static str,
    properties: &'static [Property],
) -> Row {
    Row { terraform, kind, name, properties }
}

/// The row of a resource, or of the data source that looks one up.
pub(crate) fn find(kind: &str) -> Option<&'static Row> {
    static BY_TYPE: LazyLock<HashMap<&str, &Row>> = LazyLock::new(|| {
        RESOURCES.iter().chain(INVOKERS).map(|row| (row.terraform, row)).collect()
    });
    BY_TYPE.get(kind.strip_prefix("aws_")?).copied()
}

/// Whether an argument is among these.
pub(crate) fn reads(properties: &[Property], argument: &str) -> bool {
    properties.iter().any(|property| match property.form {
        Form::Block(inner) | Form::Blocks(inner) if property.from.is_empty() => {
            reads(inner, argument)
        }
        _ => property.from == argument,
    })
}

pub(crate) const POLICY: Property = json("PolicyDocument", "policy");
const DIMENSIONS: Property = same("dimensions").as_a(Form::Pairs);
const DESTINATION: &[Property] = &[same("destination")];

/// What runs code, holds messages or grants access.
#[rustfmt::skip]
const RESOURCES: &[Row] = &[
    row("lambda_function", "AWS::Lambda::Function", "function_name", &[
        same("runtime"), same("handler"), same("role"), same("timeout"), same("memory_size"),
        same("layers"), same("package_type"), same("reserved_concurrent_executions"),
        block("environment", &[same("variables")]),
        block("dead_letter_config", &[same("target_arn")]),
        block("durable_config", &[same("execution_timeout")]),
    ]),
    row("lambda_function_event_invoke_config", "AWS::Lambda::EventInvokeConfig", "", &[
        same("function_name"), same("qualifier"),
        same("maximum_retry_attempts"), same("maximum_event_age_in_seconds"),
        block("destination_config", &[
            block("on_failure", DESTINATION), block("on_success", DESTINATION),
        ]),
    ]),
    row("lambda_layer_version", "AWS::Lambda::LayerVersion", "", &[]),
    row("batch_job_definition", "AWS::Batch::JobDefinition", "name", &[
        block("retry_strategy", &[same("attempts")]),
        block("timeout", &[same("attempt_duration_seconds")]),
    ]),
    row("batch_job_queue", "AWS::Batch::JobQueue", "name", &[]),
    row("glue_job", "AWS::Glue::Job", "name", &[
        same("max_retries"), same("timeout"), renamed("Role", "role_arn"),
        block("command", &[same("script_location")]),
    ]),
    row("ecs_task_definition", "AWS::ECS::TaskDefinition", "family", &[]),
    row("apprunner_service", "AWS::AppRunner::Service", "service_name", &[]),
    row("sfn_state_machine", "AWS::StepFunctions::StateMachine", "name", &[
        json("", "definition"), renamed("StateMachineType", "type"),
    ]),
    row("sfn_activity", "AWS::StepFunctions::Activity", "name", &[]),
    row("sqs_queue", "AWS::SQS::Queue", "name", &[
        renamed("VisibilityTimeout", "visibility_timeout_seconds"),
        renamed("MessageRetentionPeriod", "message_retention_seconds"),
        same("fifo_queue"), same("content_based_deduplication"), same("kms_master_key_id"),
        json("", "redrive_policy"), json("", "redrive_allow_policy"),
    ]),
    row("sns_topic", "AWS::SNS::Topic", "name", &[
        same("fifo_topic"), same("content_based_deduplication"), same("kms_master_key_id"),
        json("", "delivery_policy"),
    ]),
    row("cloudwatch_event_bus", "AWS::Events::EventBus", "name", &[]),
    row("cloudwatch_log_group", "AWS::Logs::LogGroup", "name", &[]),
    row("kinesis_stream", "AWS::Kinesis::Stream", "name", &[
        renamed("RetentionPeriodHours", "retention_period"), same("shard_count"),
    ]),
    row("dynamodb_table", "AWS::DynamoDB::Table", "name", &[]),
    row("s3_bucket", "AWS::S3::Bucket", "bucket", &[]),
    row("mq_broker", "AWS::AmazonMQ::Broker", "broker_name", &[]),
    row("msk_cluster", "AWS::MSK::Cluster", "cluster_name", &[]),
    row("msk_serverless_cluster", "AWS::MSK::ServerlessCluster", "cluster_name", &[]),
    row("docdb_cluster", "AWS::DocDB::DBCluster", "cluster_identifier", &[]),
    row("ssm_parameter", "AWS::SSM::Parameter", "name", &[]),
    row("cloudwatch_metric_alarm", "AWS::CloudWatch::Alarm", "alarm_name", &[
        same("namespace"), same("metric_name"), DIMENSIONS, same("alarm_actions"),
        renamed("OKActions", "ok_actions"), same("insufficient_data_actions"),
        blocks("Metrics", "metric_query", &[
            same("expression"),
            group("MetricStat", &[
                block("metric", &[same("namespace"), same("metric_name"), DIMENSIONS]),
            ]),
        ]),
    ]),
    row("cloudwatch_composite_alarm", "AWS::CloudWatch::CompositeAlarm", "alarm_name", &[
        same("alarm_actions"), renamed("OKActions", "ok_actions"),
        same("insufficient_data_actions"),
    ]),
    row("iam_role", "AWS::IAM::Role", "name", &[
        same("managed_policy_arns"), blocks("Policies", "inline_policy", &[POLICY]),
    ]),
    row("iam_policy", "AWS::IAM::ManagedPolicy", "name", &[POLICY]),
    row("iam_role_policy", "AWS::IAM::RolePolicy", "", &[renamed("RoleName", "role"), POLICY]),
    row("sqs_queue_policy", "AWS::SQS::QueueInlinePolicy", "", &[
        renamed("Queue", "queue_url"), POLICY,
    ]),
    row("sns_topic_policy", "AWS::SNS::TopicInlinePolicy", "", &[
        renamed("TopicArn", "arn"), POLICY,
    ]),
    row("s3_bucket_policy", "AWS::S3::BucketPolicy", "", &[same("bucket"), POLICY]),
    row("kms_key", "AWS::KMS::Key", "", &[json("KeyPolicy", "policy")]),
    row("kms_alias", "AWS::KMS::Alias", "name", &[same("target_key_id")]),
];
