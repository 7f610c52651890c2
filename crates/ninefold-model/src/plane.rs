//! Which operations change resources through a control plane.
//!
//! The API models have no such flag. The split follows AWS Fault Isolation Boundaries and the
//! services' quota pages, and an operation of any other service is left unjudged.

/// Services with both planes, and how the names of their data-plane operations begin.
const MIXED: [(&str, &str); 15] = [
    ("cloudwatch", "PutMetricData"),
    ("dynamodb", "PutItem UpdateItem"),
    ("events", "PutEvents PutPartnerEvents"),
    ("firehose", "PutRecord"),
    ("kinesis", "PutRecord"),
    ("kms", ""),
    ("lambda", ""),
    ("logs", "PutLogEvents CreateLogStream CreateLogGroup StartQuery StartLiveTail"),
    ("s3", "PutObject CopyObject CreateMultipartUpload CreateSession RestoreObject"),
    ("secretsmanager", ""),
    ("ses", ""),
    ("sns", ""),
    ("sqs", "ChangeMessageVisibility StartMessageMoveTask"),
    ("ssm", "CreateOpsItem UpdateOpsItem"),
    ("stepfunctions", "StartExecution StartSyncExecution"),
];

/// Services that are control plane throughout, as is any whose name ends in `-control`.
const CONTROL: &str = "account apigateway apigatewayv2 application-autoscaling autoscaling \
    cloudcontrol cloudformation cloudfront ec2 ecs elb elbv2 iam networkmanager organizations rds \
    route53 route53-recovery-control-config";

/// Control planes that live in one Region, whichever Region calls them.
const HOMES: [(&str, &str); 7] = [
    ("account", "us-east-1"),
    ("cloudfront", "us-east-1"),
    ("iam", "us-east-1"),
    ("networkmanager", "us-west-2"),
    ("organizations", "us-east-1"),
    ("route53", "us-east-1"),
    ("route53-recovery-control-config", "us-west-2"),
];

/// Verbs that make or alter something. Stopping and deleting bring nothing back, so no recovery waits on them.
const VERBS: &str = "Add Allocate Assign Associate Attach Authorize Change Copy Create Enable \
    Failover Increase Modify Promote Put Reboot Register Replace Request Restore Run Set Start \
    Switchover Update";

/// Whether an operation creates or changes a resource through a control plane. Tags don't count.
pub fn changes_resources(service: &str, operation: &str) -> bool {
    let starts_with_any =
        |starts: &str| starts.split_whitespace().any(|start| operation.starts_with(start));
    let is_control = match MIXED.iter().find(|(name, _)| *name == service) {
        Some((_, data_plane)) => !starts_with_any(data_plane),
        None => service.ends_with("-control") || CONTROL.split(' ').any(|name| name == service),
    };
    is_control && starts_with_any(VERBS) && !operation.contains("Tag")
}

/// The one Region that a service's control plane is in, if it is global.
pub fn control_plane_region(service: &str) -> Option<&'static str> {
    HOMES.iter().find(|(name, _)| *name == service).map(|(_, region)| *region)
}
