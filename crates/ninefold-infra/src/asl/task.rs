//! Task states: which API one calls, on what, and how long it waits.

use ninefold_model::{GapKind, Given, Pattern, Task};

use super::{Definition, at_run_time};
use crate::arn::Arn;
use crate::context::{Named, invocation_type, why_not_found};
use crate::evaluate::{Member, Property};
use crate::remarks::gap;
use crate::services::{botocore_name, upper_first};

impl<'a> Definition<'a> {
    pub(super) fn task(&self, member: &Member<'a>) -> Task {
        let state = &member.value;
        let mut task = Task {
            parameters: Default::default(),
            service: None,
            operation: None,
            resource: None,
            pattern: Pattern::RequestResponse,
            invocation: Given::Unset,
            timeout: self.seconds(state, "TimeoutSeconds", &["TimeoutSecondsPath"]),
            heartbeat: self.seconds(state, "HeartbeatSeconds", &["HeartbeatSecondsPath"]),
        };
        let resource = self.field(state, "Resource");
        let text = resource.text().unwrap_or_default();
        match Arn::parse(&text) {
            Some(Arn { service: "lambda", .. }) => {
                task.service = Some("lambda".to_owned());
                task.operation = Some("Invoke".to_owned());
                task.resource = Some(text.to_string());
            }
            Some(Arn { service: "states", resource, .. }) if resource.starts_with("activity:") => {
                task.pattern = Pattern::Callback;
                self.remark(member, "is an activity, whose worker is not read");
            }
            Some(Arn { service: "states", resource, .. }) => {
                self.integrate(&mut task, resource, state);
            }
            _ => {
                let why = resource.doubt().unwrap_or_else(|| "it is not an ARN".into());
                self.remark(member, &format!("has an unknown resource: {why}"));
            }
        }
        self.check_callee(member, &task);
        task
    }

    fn check_callee(&self, member: &Member<'a>, task: &Task) {
        let (kind, noun) = match (task.service.as_deref(), task.operation.as_deref()) {
            (Some("lambda"), Some("Invoke")) => (Named::Function, "function"),
            (Some("stepfunctions"), Some("StartExecution" | "StartSyncExecution")) => {
                (Named::Workflow, "state machine")
            }
            _ => return,
        };
        let why = match &task.resource {
            Some(name) if self.context.catalog.position(kind, name, self.owner).is_some() => return,
            Some(name) => why_not_found(member.value.scope, name),
            None => "is chosen at run time".to_owned(),
        };
        self.remark(member, &format!("runs a {noun} that {why}"));
    }

    /// `integration` is such as `lambda:invoke` or `aws-sdk:sfn:startExecution.waitForTaskToken`.
    fn integrate(&self, task: &mut Task, integration: &str, state: &Property<'a>) {
        let (api, suffix) = integration.split_once('.').unwrap_or((integration, ""));
        task.pattern = match suffix {
            "waitForTaskToken" => Pattern::Callback,
            "sync" | "sync:2" => Pattern::RunToCompletion,
            _ => Pattern::RequestResponse,
        };
        let Some((service, action)) = api.trim_start_matches("aws-sdk:").split_once(':') else {
            return;
        };
        let arguments = state.get("Parameters").or(|| state.get("Arguments"));
        let argument = |key| self.constant(&arguments, key).map(|text| text.to_string());
        let (service, operation) = match (service, action) {
            ("http" | "apigateway", "invoke") => ("http".to_owned(), argument("Method")),
            ("bedrock", "invokeModel") => ("bedrock-runtime".to_owned(), Some(upper_first(action))),
            _ => (botocore_name(service), Some(upper_first(action))),
        };
        task.resource = match (service.as_str(), action) {
            ("lambda", "invoke") => {
                task.invocation = at_run_time(&arguments, &["InvocationType.$"])
                    .or(invocation_type(&self.field(&arguments, "InvocationType")));
                argument("FunctionName").map(|function| match argument("Qualifier") {
                    Some(qualifier) => format!("{function}:{qualifier}"),
                    None => function,
                })
            }
            ("stepfunctions", "startExecution" | "startSyncExecution") => {
                argument("StateMachineArn")
            }
            ("batch", "submitJob") => argument("JobDefinition"),
            ("glue", "startJobRun") => argument("JobName"),
            _ => None,
        };
        // A function's payload is for its code, and can be long.
        if (service.as_str(), action) != ("lambda", "invoke") {
            task.parameters = self.parameters(&arguments, service == "http");
        }
        task.service = Some(service);
        task.operation = operation;
    }

    fn remark(&self, state: &Member<'a>, predicate: &str) {
        let reason = format!("its state \"{}\" {predicate}", state.key);
        let subject = self.owner.label();
        self.context.remarks.add_gap(gap(GapKind::Hop, subject, reason, None, &state.key_span));
    }
}
