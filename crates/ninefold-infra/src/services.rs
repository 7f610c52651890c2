//! botocore's names for services, which IAM, ARNs and Step Functions each spell in their own way.

/// Spellings that differ from botocore's by more than hyphens.
const RENAMED: &[(&str, &str)] = &[
    ("applicationdiscovery", "discovery"),
    ("cloudwatchevents", "events"),
    ("cloudwatchlogs", "logs"),
    ("cognitoidentityprovider", "cognito-idp"),
    ("costandusagereport", "cur"),
    ("costexplorer", "ce"),
    ("databasemigration", "dms"),
    ("directory", "ds"),
    ("elasticfilesystem", "efs"),
    ("elasticloadbalancing", "elb"),
    ("elasticloadbalancingv2", "elbv2"),
    ("elasticmapreduce", "emr"),
    ("elasticsearch", "es"),
    ("email", "ses"),
    ("eventbridge", "events"),
    ("iotdataplane", "iot-data"),
    ("iotjobsdataplane", "iot-jobs-data"),
    ("lexmodelbuilding", "lex-models"),
    ("lexmodelsv2", "lexv2-models"),
    ("lexruntimev2", "lexv2-runtime"),
    ("marketplacemetering", "meteringmarketplace"),
    ("migrationhub", "mgh"),
    ("mobiletargeting", "pinpoint"),
    ("monitoring", "cloudwatch"),
    ("serverlessapplicationrepository", "serverlessrepo"),
    ("sfn", "stepfunctions"),
    ("states", "stepfunctions"),
];

/// botocore's names that `aws-sdk:` integrations write without the hyphens.
#[rustfmt::skip]
const HYPHENATED: &[&str] = &[
    "acm-pca", "application-autoscaling", "application-insights", "arc-zonal-shift",
    "autoscaling-plans", "backup-gateway", "bedrock-agent", "bedrock-agent-runtime",
    "bedrock-agentcore", "bedrock-agentcore-control", "bedrock-data-automation",
    "bedrock-data-automation-runtime", "bedrock-runtime", "cloudtrail-data", "codestar-connections",
    "codestar-notifications", "cognito-identity", "cognito-sync", "compute-optimizer",
    "connect-contact-lens", "customer-profiles", "devops-guru", "docdb-elastic",
    "ec2-instance-connect", "ecr-public", "emr-containers", "emr-serverless", "lex-runtime",
    "license-manager", "marketplace-catalog", "medical-imaging", "neptune-graph",
    "network-firewall", "personalize-events", "personalize-runtime", "pinpoint-email",
    "pinpoint-sms-voice-v2", "rds-data", "redshift-data", "redshift-serverless",
    "resource-explorer-2", "resource-groups", "route53-recovery-cluster",
    "route53-recovery-control-config", "route53-recovery-readiness", "sagemaker-a2i-runtime",
    "sagemaker-featurestore-runtime", "sagemaker-runtime", "service-quotas",
    "servicecatalog-appregistry", "ssm-contacts", "ssm-incidents", "sso-admin", "sso-oidc",
    "timestream-influxdb", "timestream-query", "timestream-write", "vpc-lattice", "waf-regional",
];

pub(crate) fn botocore_name(spelling: &str) -> String {
    let spelling = spelling.to_ascii_lowercase();
    let renamed = RENAMED.iter().find(|(other, _)| *other == spelling).map(|(_, name)| *name);
    let hyphenated = || {
        let letters = |name: &'static str| name.bytes().filter(|&byte| byte != b'-');
        HYPHENATED.iter().copied().find(|name| letters(name).eq(spelling.bytes()))
    };
    renamed.or_else(hyphenated).map_or(spelling.clone(), str::to_owned)
}

/// `PutItem` for `putItem`.
pub(crate) fn upper_first(action: &str) -> String {
    let mut letters = action.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// The operation that hands a message to a queue, topic, bus or stream, by the service in its ARN.
pub(crate) fn delivery_operation(service: &str) -> Option<&'static str> {
    Some(match service {
        "sqs" => "SendMessage",
        "sns" => "Publish",
        "events" => "PutEvents",
        "kinesis" | "firehose" => "PutRecord",
        "logs" => "PutLogEvents",
        _ => return None,
    })
}
