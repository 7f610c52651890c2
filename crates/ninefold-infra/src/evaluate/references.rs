//! `Ref` and `Fn::GetAtt`: the names, ARNs and URLs that resources will have once deployed.

use std::sync::Arc;

use ninefold_model::{Format, FunctionName};

use super::value::Value;
use super::{Question, Resource, Scope, is_pseudo_parameter};
use crate::template::DEPLOYED_NAME;

/// How a type of resource is named.
pub(crate) struct Naming {
    /// The property that overrides the generated name. Empty if a name does not identify it.
    property: &'static str,
    pub(crate) service: &'static str,
    /// What comes before the name in its ARN.
    pub(crate) prefix: &'static str,
    ref_is_arn: bool,
}

pub(crate) fn naming(kind: &str) -> Option<Naming> {
    let (property, service, prefix, ref_is_arn) = match kind.strip_prefix("AWS::")? {
        "AmazonMQ::Broker" => ("BrokerName", "mq", "broker:", false),
        "Batch::JobDefinition" => ("JobDefinitionName", "batch", "job-definition/", true),
        "Batch::JobQueue" => ("JobQueueName", "batch", "job-queue/", true),
        "DocDB::DBCluster" => ("DBClusterIdentifier", "rds", "cluster:", false),
        "DynamoDB::Table" | "DynamoDB::GlobalTable" | "Serverless::SimpleTable" => {
            ("TableName", "dynamodb", "table/", false)
        }
        "Events::ApiDestination" => ("Name", "events", "api-destination/", false),
        "Events::EventBus" => ("Name", "events", "event-bus/", false),
        "EventsV2::EventBus" => ("Name", "events", "event-busv2/", true),
        "Glue::Job" => ("Name", "glue", "job/", false),
        "IAM::ManagedPolicy" => ("ManagedPolicyName", "iam", "policy/", true),
        "IAM::Role" => ("RoleName", "iam", "role/", false),
        "KMS::Alias" => ("AliasName", "kms", "", false),
        "KMS::Key" => ("", "kms", "key/", false),
        "Kinesis::Stream" => ("Name", "kinesis", "stream/", false),
        "KinesisFirehose::DeliveryStream" => {
            ("DeliveryStreamName", "firehose", "deliverystream/", false)
        }
        "Lambda::Function" | "Serverless::Function" => {
            ("FunctionName", "lambda", "function:", false)
        }
        "Lambda::LayerVersion" | "Serverless::LayerVersion" => ("", "lambda", "layer:", true),
        "Logs::LogGroup" => ("LogGroupName", "logs", "log-group:", false),
        "MSK::Cluster" | "MSK::ServerlessCluster" => ("ClusterName", "kafka", "cluster/", true),
        "S3::Bucket" => ("BucketName", "s3", "", false),
        "SNS::Topic" => ("TopicName", "sns", "", true),
        "SQS::Queue" => ("QueueName", "sqs", "", false),
        "SSM::Parameter" => ("Name", "ssm", "parameter/", false),
        "Serverless::StateMachine" => ("Name", "states", "stateMachine:", true),
        "StepFunctions::Activity" => ("Name", "states", "activity:", true),
        "StepFunctions::StateMachine" => ("StateMachineName", "states", "stateMachine:", true),
        _ => return None,
    };
    Some(Naming { property, service, prefix, ref_is_arn })
}

impl Scope<'_> {
    /// `name` is a parameter, a logical id, or a logical id with a dot and an attribute.
    pub(super) fn reference(self, name: &str) -> Value {
        if name == "AWS::NoValue" {
            return Value::ABSENT;
        }
        self.remember(Question::Reference, name, || {
            if is_pseudo_parameter(name) {
                return Value::text(self.pseudo_parameter(&name["AWS::".len()..]));
            }
            if let Some(declaration) = self.template().parameters.find(name) {
                return self.parameter(declaration);
            }
            let (id, attribute) = name.split_once('.').unwrap_or((name, ""));
            let value = match self.resource(id) {
                Some(resource) => resource.attribute(attribute),
                None => self.made_by_sam(id, attribute),
            };
            value.unwrap_or_else(|| Value::text(self.generated(name)))
        })
    }

    /// Resources that SAM adds under logical ids that templates may refer to.
    fn made_by_sam(self, id: &str, attribute: &str) -> Option<Value> {
        if attribute == "FunctionUrl" {
            return Some(Value::text(self.function_url(id)));
        }
        let (owner, _) = id.rsplit_once("Alias")?;
        self.resource(owner)?.attribute("Alias")
    }

    pub(crate) fn arn(self, service: &str, resource: &str) -> String {
        let [partition, region, account] = ["AWS::Partition", "AWS::Region", "AWS::AccountId"]
            .map(|name| self.flatten(&self.reference(name)).unwrap_or_default());
        crate::arn::compose([&partition, &region, &account], service, resource)
    }

    fn function_url(self, id: &str) -> String {
        let region = self.pseudo_parameter("Region");
        format!("https://{}.lambda-url.{region}.on.aws/", self.generated(id))
    }
}

impl Resource<'_> {
    /// The name that it is given, or else the one that CloudFormation makes up.
    pub(crate) fn deployed_name(self) -> Arc<str> {
        let scope = self.scope;
        let name = scope.remember(Question::DeployedName, self.id(), || {
            let given = match scope.template().format {
                Format::Terraform => self.section(DEPLOYED_NAME).text(),
                _ => naming(self.kind).and_then(|naming| self.get(naming.property).text()),
            };
            let given = given.filter(|name| !name.is_empty());
            Value::text(given.unwrap_or_else(|| scope.generated(self.id()).into()))
        });
        scope.flatten(&name).unwrap_or_default()
    }

    pub(crate) fn arn(self) -> String {
        match naming(self.kind) {
            Some(Naming { service, prefix, .. }) => {
                self.scope.arn(service, &format!("{prefix}{}", self.deployed_name()))
            }
            None => {
                let service = self.kind.split("::").nth(1).unwrap_or_default();
                self.scope.arn(&service.to_ascii_lowercase(), &self.deployed_name())
            }
        }
    }

    /// An empty `attribute` is `Ref`. `None` if nothing can be said of the value.
    fn attribute(self, attribute: &str) -> Option<Value> {
        let scope = self.scope;
        let version = || scope.generated(&format!("{}.Version", self.id()));
        let text = match (self.kind.strip_prefix("AWS::")?, attribute) {
            ("CloudFormation::Stack" | "Serverless::Application", _) => {
                let child = *self.nested_stack()?.as_ref().ok()?;
                return scope.evaluator.scope(child).output(attribute.strip_prefix("Outputs.")?);
            }
            ("KMS::Key", "KeyId") => self.deployed_name().to_string(),
            ("SSM::Parameter", "Value") => return Some(self.stored_value()),
            ("CloudFormation::CustomResource", _) => return None,
            ("SQS::Queue", "" | "QueueUrl") => {
                let [region, account] =
                    ["Region", "AccountId"].map(|it| scope.pseudo_parameter(it));
                format!("https://sqs.{region}.amazonaws.com/{account}/{}", self.deployed_name())
            }
            ("Serverless::Function" | "Serverless::StateMachine", "Alias" | "Alias.AliasArn") => {
                format!("{}:{}", self.arn(), self.get("AutoPublishAlias").text()?)
            }
            ("Serverless::Function", "Version" | "Version.FunctionArn") => {
                format!("{}:{}", self.arn(), version())
            }
            ("Serverless::Function", "DestinationTopic") => scope.arn("sns", &version()),
            ("Lambda::Version", "Version") => version(),
            ("Lambda::Version", "" | "FunctionArn") => self.qualified_function(&version())?,
            ("Lambda::Alias", "" | "AliasArn") => {
                self.qualified_function(&self.get("Name").text()?)?
            }
            ("Lambda::Url", "FunctionUrl") => scope.function_url(self.id()),
            ("StepFunctions::StateMachineVersion", "" | "Arn") => {
                format!("{}:{}", self.get("StateMachineArn").text()?, version())
            }
            ("StepFunctions::StateMachineAlias", "" | "Arn") => self.aliased_state_machine()?,
            ("Kinesis::StreamConsumer", "" | "ConsumerARN") => {
                format!("{}/consumer/{}", self.get("StreamARN").text()?, self.deployed_name())
            }
            ("DynamoDB::Table" | "DynamoDB::GlobalTable", "StreamArn") => {
                format!("{}/stream/{}", self.arn(), version())
            }
            (_, "ApiEndpoint") => {
                let region = scope.pseudo_parameter("Region");
                format!("https://{}.execute-api.{region}.amazonaws.com", self.deployed_name())
            }
            ("Events::ApiDestination", "ArnForPolicy") | (_, "Arn" | "ARN") => self.arn(),
            _ => return self.name_or_arn(attribute),
        };
        Some(Value::text(text))
    }

    /// An SSM parameter's value. As a map it could hold itself, and no walk through it would end.
    pub(super) fn stored_value(self) -> Value {
        self.scope.portable(self.get("Value").value)
    }

    fn name_or_arn(self, attribute: &str) -> Option<Value> {
        let Some(naming) = naming(self.kind) else {
            // Many attributes repeat a property, and `ApiId` or `Id` repeats the reference.
            return match attribute {
                "ApiId" | "RestApiId" | "IntegrationId" => Some(Value::text(self.deployed_name())),
                "Name" => self.get("Name").text().map(Value::text),
                _ => None,
            };
        };
        if attribute.ends_with("Arn") || attribute.is_empty() && naming.ref_is_arn {
            return Some(Value::text(self.arn()));
        }
        ["", "Name", naming.property]
            .contains(&attribute)
            .then(|| Value::text(self.deployed_name()))
    }

    fn qualified_function(self, qualifier: &str) -> Option<String> {
        let function = self.get("FunctionName").text()?;
        let name = FunctionName::parse(&function).name;
        Some(self.scope.arn("lambda", &format!("function:{name}:{qualifier}")))
    }

    fn aliased_state_machine(self) -> Option<String> {
        let mut versions = self.select("RoutingConfiguration.*.StateMachineVersionArn");
        versions.extend(self.select("DeploymentPreference.StateMachineVersionArn"));
        let version = versions.first()?.text()?;
        let name = self.get("Name").text().unwrap_or_else(|| self.deployed_name());
        Some(format!("{}:{name}", version.rsplit_once(':')?.0))
    }
}
