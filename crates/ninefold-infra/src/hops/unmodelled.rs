//! Resources that name a function or a workflow in a way that no other module reads.

use std::collections::BTreeSet;

use ninefold_model::{FunctionId, Identity, Target, WorkflowId};

use super::Linker;
use super::permissions::Principal;
use crate::arn::embedded_names;
use crate::evaluate::Resource;

/// The starts of types that grant, watch, describe or hold a function, and never invoke it.
#[rustfmt::skip]
const NOT_HOPS: &[&str] = &[
    "ApiGateway::", "ApiGatewayV2::", "AppSync::", "ApplicationAutoScaling::",
    "ApplicationInsights::", "AutoScaling::", "Batch::", "CloudFormation::Stack", "CloudTrail::",
    "CloudWatch::", "CodeBuild::", "CodeDeploy::", "DynamoDB::", "EC2::", "ECS::", "Events::",
    "Glue::Job", "IAM::", "KMS::", "Lambda::", "Logs::", "Oam::", "RAM::", "ResourceGroups::",
    "Route53::", "S3::Bucket", "SNS::", "SQS::", "SSM::Parameter", "SecretsManager::Secret",
    "SecretsManager::ResourcePolicy", "Serverless::", "StepFunctions::", "XRay::",
    "Custom::LogRetention", "Custom::CrossRegionExport", "CDK::Metadata",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mentioned {
    Function(FunctionId),
    Workflow(WorkflowId),
}

impl<'a> Linker<'a> {
    /// The triggers from `first_trigger` on are those that the resource has just been given.
    pub(super) fn remark_on_mentions(&mut self, resource: Resource<'a>, first_trigger: usize) {
        let kind = resource.kind.strip_prefix("AWS::").unwrap_or(resource.kind);
        if NOT_HOPS.iter().any(|start| kind.starts_with(start)) {
            return;
        }
        let identity = resource.identity();
        let mut mentions = self.mentions(resource, &identity);
        for trigger in &self.app.triggers[first_trigger..] {
            if let Target::Function { id, .. } = trigger.target {
                mentions.remove(&Mentioned::Function(id));
            }
        }
        for mentioned in mentions {
            let name = match mentioned {
                Mentioned::Function(id) => {
                    // This explains the service's permission, which then shows no trigger.
                    let service = kind.split("::").next().unwrap_or(kind).to_ascii_lowercase();
                    self.reached.insert((id, Principal::named(&service)));
                    self.app.functions[id.0].identity.label()
                }
                Mentioned::Workflow(id) => self.app.workflows[id.0].identity.label(),
            };
            let reason = format!("how {} uses {name} is not modelled", resource.kind);
            self.context.remarks.hop(&identity, reason, None);
        }
    }

    fn mentions(&self, resource: Resource<'a>, from: &Identity) -> BTreeSet<Mentioned> {
        let catalog = &self.context.catalog;
        let mut mentions = BTreeSet::new();
        resource.properties().visit_texts("", &mut |key, text| {
            let bare_name = (key.contains("Function") || key.contains("Lambda")).then_some(text);
            let functions = embedded_names(text, ":function:").chain(bare_name);
            let workflows = embedded_names(text, ":stateMachine:");
            mentions.extend(
                functions.filter_map(|it| catalog.function(it, from)).map(Mentioned::Function),
            );
            mentions.extend(
                workflows.filter_map(|it| catalog.workflow(it, from)).map(Mentioned::Workflow),
            );
        });
        mentions
    }
}
