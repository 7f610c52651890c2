//! Services that invoke a function and have few settings or none.

use std::mem::discriminant;

use foldhash::HashSet;
use ninefold_model::{Sender, Service};

use super::{Link, Linker};
use crate::arn::Arn;
use crate::context::invocation_type;
use crate::evaluate::{Property, Resource};

/// What a path may lead to.
#[derive(Clone, Copy)]
enum Holds {
    /// Only a function, so one that is not found is worth a remark.
    Function,
    /// A function among other things, such as a topic or an address.
    Anything,
}

/// The paths in a type of resource that lead to functions.
fn function_paths(kind: &str) -> &'static [(Service, Holds, &'static str)] {
    use Holds::{Anything, Function};
    use Service::*;
    match kind.strip_prefix("AWS::").unwrap_or(kind) {
        "AppSync::Api" => &[(
            AppSync,
            Function,
            "EventConfig.AuthProviders.*.LambdaAuthorizerConfig.AuthorizerUri",
        )],
        "AppSync::GraphQLApi" => &[
            (AppSync, Function, "LambdaAuthorizerConfig.AuthorizerUri"),
            (
                AppSync,
                Function,
                "AdditionalAuthenticationProviders.*.LambdaAuthorizerConfig.AuthorizerUri",
            ),
        ],
        "Serverless::GraphQLApi" => &[
            (AppSync, Function, "Auth.LambdaAuthorizer.AuthorizerUri"),
            (AppSync, Function, "Auth.Additional.*.LambdaAuthorizer.AuthorizerUri"),
        ],
        "Bedrock::Agent" => &[(Bedrock, Function, "ActionGroups.*.ActionGroupExecutor.Lambda")],
        "BedrockAgentCore::GatewayTarget" => {
            &[(Bedrock, Function, "TargetConfiguration.Mcp.Lambda.LambdaArn")]
        }
        "CloudFront::Distribution" => &[
            (
                Edge,
                Function,
                "DistributionConfig.DefaultCacheBehavior.\
                 LambdaFunctionAssociations.*.LambdaFunctionARN",
            ),
            (
                Edge,
                Function,
                "DistributionConfig.CacheBehaviors.*.\
                 LambdaFunctionAssociations.*.LambdaFunctionARN",
            ),
        ],
        "CloudWatch::Alarm" | "CloudWatch::CompositeAlarm" => &[
            (Alarm, Anything, "AlarmActions.*"),
            (Alarm, Anything, "OKActions.*"),
            (Alarm, Anything, "InsufficientDataActions.*"),
        ],
        "CodeCommit::Repository" => &[(CodeCommit, Anything, "Triggers.*.DestinationArn")],
        "CodePipeline::Pipeline" => {
            &[(CodePipeline, Function, "Stages.*.Actions.*.Configuration.FunctionName")]
        }
        "Cognito::UserPool" => &[
            (Cognito, Anything, "LambdaConfig.*"),
            (Cognito, Function, "LambdaConfig.PreTokenGenerationConfig.LambdaArn"),
            (CognitoSender, Function, "LambdaConfig.CustomEmailSender.LambdaArn"),
            (CognitoSender, Function, "LambdaConfig.CustomSMSSender.LambdaArn"),
        ],
        "Config::ConfigRule" => &[(Config, Anything, "Source.SourceIdentifier")],
        "Connect::IntegrationAssociation" => &[(Connect, Anything, "IntegrationArn")],
        "ElasticLoadBalancingV2::TargetGroup" => &[(LoadBalancer, Anything, "Targets.*.Id")],
        "IoTEvents::AlarmModel" => {
            &[(IotEvents, Function, "AlarmEventActions.AlarmActions.*.Lambda.FunctionArn")]
        }
        "Lex::BotAlias" => &[(
            Lex,
            Function,
            "BotAliasLocaleSettings.*.BotAliasLocaleSetting.\
             CodeHookSpecification.LambdaCodeHook.LambdaArn",
        )],
        "Logs::SubscriptionFilter" => &[(Logs, Function, "DestinationArn")],
        "S3::Bucket" => {
            &[(Bucket, Function, "NotificationConfiguration.LambdaConfigurations.*.Function")]
        }
        "SecretsManager::RotationSchedule" => &[(SecretsManager, Function, "RotationLambdaARN")],
        // The CDK sets a bucket's notifications through a custom resource.
        "Custom::S3BucketNotifications" => &[
            (CustomResource, Function, "ServiceToken"),
            (
                Bucket,
                Function,
                "NotificationConfiguration.LambdaFunctionConfigurations.*.LambdaFunctionArn",
            ),
        ],
        kind if kind == "CloudFormation::CustomResource" || kind.starts_with("Custom::") => {
            &[(CustomResource, Function, "ServiceToken")]
        }
        _ => &[],
    }
}

impl<'a> Linker<'a> {
    /// One resource that invokes a function for several reasons is still one trigger.
    pub(super) fn service_links(&mut self, resource: Resource<'a>) {
        let mut linked = HashSet::default();
        for &(service, holds, path) in function_paths(resource.kind) {
            let link = Link::new(&resource.identity(), Sender::Service(service));
            for function in resource.select(path).iter().filter(|it| !it.is_map()) {
                let text = function.text().unwrap_or_default();
                let is_function = match (Arn::parse(&text), holds) {
                    (Some(arn), _) => arn.service == "lambda",
                    (None, Holds::Function) => !text.is_empty(),
                    (None, Holds::Anything) => false,
                };
                if is_function && linked.insert((discriminant(&service), text)) {
                    self.add_function(&link, function);
                }
            }
        }
        match resource.kind {
            "AWS::S3::Bucket" | "Custom::S3BucketNotifications" => {
                self.bucket_notifications(resource)
            }
            "AWS::SES::ReceiptRule" => self.receipt_rule(resource),
            "AWS::Serverless::GraphQLApi" => self.graphql_data_sources(resource),
            _ => {}
        }
    }

    fn receipt_rule(&mut self, rule: Resource<'a>) {
        for action in rule.select("Rule.Actions.*.LambdaAction") {
            let link = Link::new(&rule.identity(), Sender::Service(Service::Ses))
                .invoking(invocation_type(&action.get("InvocationType")));
            self.add_function(&link, &action.get("FunctionArn"));
        }
    }

    pub(super) fn function_url(&mut self, url: Resource<'a>) {
        let link = Link::new(&url.identity(), Sender::Service(Service::FunctionUrl));
        let link = Link { served_by: Some(url.deployed_name()), ..link };
        let alias = url.get("Qualifier").text();
        self.add_qualified_function(&link, &url.get("TargetFunctionArn"), alias.as_deref());
    }

    /// The functions that an `EventInvokeConfig` sends its results to.
    pub(super) fn destinations(&mut self, owner: Resource<'a>, config: &Property<'_>) {
        for outcome in config.get("DestinationConfig").members() {
            for destination in outcome.value.select("Destination") {
                let text = destination.text().unwrap_or_default();
                if Arn::parse(&text).is_some_and(|arn| arn.service == "lambda") {
                    let link = Link::new(&owner.identity(), Sender::Service(Service::Destination));
                    self.add_function(&link, &destination);
                }
            }
        }
    }

    pub(super) fn firehose(&mut self, stream: Resource<'a>) {
        for processing in stream.select("*.ProcessingConfiguration") {
            for processor in processing.select("Processors.*") {
                let parameters = processor.get("Parameters").items();
                let parameter = |name| {
                    let found = parameters.iter().find(|it| it.get("ParameterName").is(name));
                    found.map(|parameter| parameter.get("ParameterValue"))
                };
                let Some(function) = parameter("LambdaArn") else { continue };
                let retries = parameter("NumberOfRetries").map(|it| it.count()).unwrap_or_default();
                let link = Link::new(&stream.identity(), Sender::Firehose { retries })
                    .disabled_if(processing.has_literal("Enabled", "false"));
                self.add_function(&link, &function);
            }
        }
    }
}
