//! The services that a function's policies let it call, which stand in for code that can't be read.

use std::collections::BTreeSet;

use foldhash::HashMap;
use ninefold_model::Identity;

use crate::context::{Catalog, Named, connectors};
use crate::evaluate::{Declaration, Property, Resource};
use crate::services::botocore_name;

type Services = BTreeSet<String>;

/// A longer list says nothing about what the code calls, and each function gets a copy.
const MOST_SERVICES: usize = 64;

/// The starts of actions that Lambda itself needs: to log, trace, join a network, poll and decrypt.
const INCIDENTAL: &[&str] = &[
    "application-signals:",
    "dynamodb:DescribeStream",
    "dynamodb:GetRecords",
    "dynamodb:GetShardIterator",
    "dynamodb:ListStreams",
    "ec2:AssignPrivateIp",
    "ec2:AttachNetworkInterface",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterface",
    "ec2:DescribeSecurityGroups",
    "ec2:DescribeSubnets",
    "ec2:DescribeVpcs",
    "ec2:DetachNetworkInterface",
    "ec2:UnassignPrivateIp",
    "ecr:BatchCheck",
    "ecr:BatchGet",
    "ecr:Get",
    "elasticfilesystem:Client",
    "execute-api:Invoke",
    "iam:PassRole",
    "kafka-cluster:",
    "kafka:Describe",
    "kafka:GetBootstrap",
    "kafka:List",
    "kinesis:Describe",
    "kinesis:Get",
    "kinesis:List",
    "kinesis:Subscribe",
    "kms:Decrypt",
    "kms:DescribeKey",
    "kms:GenerateDataKey",
    "lambda:Checkpoint",
    "lambda:GetDurable",
    "logs:*",
    "logs:CreateLog",
    "logs:DescribeLog",
    "logs:PutLogEvents",
    "mq:Describe",
    "rds-db:",
    "sqs:ChangeMessageVisibility",
    "sqs:DeleteMessage",
    "sqs:GetQueue",
    "sqs:ReceiveMessage",
    "xray:",
];

/// How the names of SAM's policy templates and AWS's managed policies begin, after any `AWS` or
/// `Amazon`. The first match wins, and an empty service is for one that only a trigger needs.
const POLICY_NAMES: &[(&str, &str)] = &[
    ("DynamoDBStreamRead", ""),
    ("KinesisStreamRead", ""),
    ("SQSPoller", ""),
    ("AMIDescribe", "ec2"),
    ("Acm", "acm"),
    ("Athena", "athena"),
    ("Bedrock", "bedrock-runtime"),
    ("CloudFormation", "cloudformation"),
    ("CloudWatchDashboard", "cloudwatch"),
    ("CloudWatchDescribe", "cloudwatch"),
    ("CloudWatchPutMetric", "cloudwatch"),
    ("CodeCommit", "codecommit"),
    ("CodePipeline", "codepipeline"),
    ("Cognito", "cognito-idp"),
    ("Comprehend", "comprehend"),
    ("CostExplorer", "ce"),
    ("DynamoDB", "dynamodb"),
    ("EC2", "ec2"),
    ("EKS", "eks"),
    ("Ecs", "ecs"),
    ("ElasticMapReduce", "emr"),
    ("EventBridge", "events"),
    ("FilterLogEvents", "logs"),
    ("Firehose", "firehose"),
    ("KMSEncrypt", "kms"),
    ("KinesisFirehose", "firehose"),
    ("Kinesis", "kinesis"),
    ("LambdaInvoke", "lambda"),
    ("LambdaRole", "lambda"),
    ("Organizations", "organizations"),
    ("Pinpoint", "pinpoint"),
    ("Polly", "polly"),
    ("Rekognition", "rekognition"),
    ("Route53", "route53"),
    ("S3", "s3"),
    ("SES", "ses"),
    ("SNS", "sns"),
    ("SQS", "sqs"),
    ("SSM", "ssm"),
    ("SageMaker", "sagemaker"),
    ("SecretsManager", "secretsmanager"),
    ("ServerlessRepo", "serverlessrepo"),
    ("StepFunctions", "stepfunctions"),
    ("Textract", "textract"),
    ("Transcribe", "transcribe"),
];

/// What is granted to each role, and by connectors to each function.
#[derive(Default)]
pub(super) struct Grants(HashMap<Declaration, Services>);

impl Grants {
    pub(super) fn collect(resources: &[Resource<'_>], catalog: &Catalog<'_>) -> Self {
        let mut grants = Self::default();
        for &resource in resources {
            match resource.kind {
                "AWS::IAM::Policy" | "AWS::IAM::ManagedPolicy" | "AWS::IAM::RolePolicy" => {
                    grants.attach_policy(catalog, resource);
                }
                _ => grants.connect(resource),
            }
        }
        let mut used = vec![false; catalog.all(Named::Role).len()];
        for &function in catalog.all(Named::Function) {
            let position = role_of(catalog, function, &function.identity());
            if let Some(at) = position.filter(|&at| !std::mem::replace(&mut used[at], true)) {
                grants.add_role(catalog, catalog.all(Named::Role)[at]);
            }
        }
        grants
    }

    fn extend(&mut self, holder: Resource<'_>, services: impl IntoIterator<Item = String>) {
        let granted = self.0.entry(holder.declaration()).or_default();
        let room = MOST_SERVICES - granted.len();
        granted.extend(services.into_iter().take(room));
    }

    fn connect(&mut self, resource: Resource<'_>) {
        for connector in connectors(resource) {
            let services = connector.destinations.iter().filter_map(|end| end.service());
            connector.source.declared.into_iter().for_each(|it| self.extend(it, services.clone()));
        }
    }

    fn attach_policy(&mut self, catalog: &Catalog<'_>, policy: Resource<'_>) {
        let identity = policy.identity();
        let services = allowed(&policy.get("PolicyDocument"));
        for name in policy.get("Roles").or(|| policy.get("RoleName")).items() {
            let role = name.text().and_then(|name| catalog.find(Named::Role, &name, &identity));
            role.into_iter().for_each(|role| self.extend(role, services.iter().cloned()));
        }
    }

    fn add_role(&mut self, catalog: &Catalog<'_>, role: Resource<'_>) {
        let mut policies = role.select("Policies.*.PolicyDocument");
        policies.extend(role.get("ManagedPolicyArns").items());
        let identity = role.identity();
        self.extend(
            role,
            policies.iter().flat_map(|it| in_policy(catalog, it, &identity)).collect::<Services>(),
        );
    }

    pub(super) fn of_function(
        &self,
        catalog: &Catalog<'_>,
        function: Resource<'_>,
        identity: &Identity,
    ) -> Vec<String> {
        let role = role_of(catalog, function, identity).map(|at| catalog.all(Named::Role)[at]);
        let holders = role.into_iter().chain([function]);
        let mut services: Services =
            holders.filter_map(|it| self.0.get(&it.declaration())).flatten().cloned().collect();
        // SAM ignores `Policies` when the function brings its own role.
        if !function.get("Role").may_be_set() {
            let policies = function.get("Policies").items();
            services.extend(policies.iter().flat_map(|it| in_policy(catalog, it, identity)));
        }
        services.into_iter().collect()
    }
}

fn role_of(catalog: &Catalog<'_>, function: Resource<'_>, identity: &Identity) -> Option<usize> {
    let role = function.get("Role").or(|| function.get("ContainerProperties").get("JobRoleArn"));
    catalog.position(Named::Role, &role.text()?, identity)
}

/// A policy is a document, one of SAM's templates, or a managed policy's name or ARN.
fn in_policy(catalog: &Catalog<'_>, policy: &Property<'_>, from: &Identity) -> Services {
    let by_name = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name);
        let name = name.trim_start_matches("AWS").trim_start_matches("Amazon");
        let (_, service) = POLICY_NAMES.iter().find(|(start, _)| name.starts_with(start))?;
        (!service.is_empty()).then(|| (*service).to_owned())
    };
    if policy.json().get("Statement").items().iter().any(Property::is_map) {
        return allowed(policy);
    }
    if policy.is_map() {
        return policy.members().iter().filter_map(|template| by_name(&template.key)).collect();
    }
    let name = policy.text().unwrap_or_default();
    match catalog.find(Named::Policy, &name, from) {
        Some(managed) => allowed(&managed.get("PolicyDocument")),
        None => by_name(&name).into_iter().collect(),
    }
}

fn allowed(document: &Property<'_>) -> Services {
    let statements = document.json().get("Statement").items();
    let allowing = statements.iter().filter(|statement| statement.get("Effect").is("Allow"));
    let actions = allowing.flat_map(|statement| statement.get("Action").items());
    actions.filter_map(|action| service_of(&action.settled()?)).collect()
}

fn service_of(action: &str) -> Option<String> {
    if INCIDENTAL.iter().any(|start| action.starts_with(start)) {
        return None;
    }
    Some(match action.split_once(':')? {
        ("bedrock", action) if action.starts_with("InvokeModel") => "bedrock-runtime".to_owned(),
        ("execute-api", _) => "apigatewaymanagementapi".to_owned(),
        ("iot", "Publish") => "iot-data".to_owned(),
        (service, _) => botocore_name(service),
    })
}
