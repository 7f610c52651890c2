//! Lambda functions, and the Batch and Glue jobs that retry as they do.

use std::time::Duration;

use ninefold_model::{App, AsyncSettings, Destination, Function, FunctionName, Given, Host};
use ninefold_syntax::Span;

use super::grants::Grants;
use super::programs;
use crate::context::{Context, Named, destination, published_alias, remark_outside};
use crate::evaluate::{Property, Resource};

pub(super) fn function(context: &Context<'_>, grants: &Grants, resource: Resource<'_>) -> Function {
    let identity = resource.identity();
    let (host, timeout) = host_and_timeout(resource);
    let dead_letter = resource.get("DeadLetterQueue").or(|| resource.get("DeadLetterConfig"));
    let config = resource.get("EventInvokeConfig");
    let recursion = resource.get("RecursiveLoop");
    let is_sam = resource.kind == "AWS::Serverless::Function";
    let own_settings = (is_sam && config.may_be_set()).then(|| {
        async_settings(&config, published_alias(resource).as_deref(), config.span().clone())
    });
    let program = programs::program(context, resource, &host, &identity);
    Function {
        is_frameworks_own: crate::cdk::is_helper(&identity),
        timeout,
        reserved_concurrency: resource.get("ReservedConcurrentExecutions").count(),
        megabytes: resource.get("MemorySize").count(),
        allows_recursion: recursion.is("Allow").then(|| recursion.span().clone()),
        async_settings: own_settings.into_iter().collect(),
        dead_letter: destination(&dead_letter.get("TargetArn")),
        granted_services: grants.of_function(&context.catalog, resource, &identity),
        ..Function::new(identity, resource.deployed_name().to_string(), host, program)
    }
}

fn host_and_timeout(resource: Resource<'_>) -> (Host, Given<Duration>) {
    let timeout = resource.get("Timeout");
    match resource.kind {
        "AWS::Batch::JobDefinition" => (
            Host::BatchJob {
                attempts: resource.get("RetryStrategy").get("Attempts").count_in(1..=10),
            },
            timeout.get("AttemptDurationSeconds").timeout(),
        ),
        "AWS::Glue::Job" => (
            Host::GlueJob { retries: resource.get("MaxRetries").count() },
            timeout.count().map(Duration::from_mins),
        ),
        _ => {
            let durable = resource.get("DurableConfig");
            let execution_timeout = durable.get("ExecutionTimeout").timeout();
            let host = match durable.is_map() {
                true => Host::DurableLambda { execution_timeout },
                false => Host::Lambda,
            };
            (host, timeout.timeout())
        }
    }
}

fn async_settings(config: &Property<'_>, qualifier: Option<&str>, span: Span) -> AsyncSettings {
    AsyncSettings {
        qualifier: qualifier.filter(|&qualifier| qualifier != "$LATEST").map(str::to_owned),
        retries: config.get("MaximumRetryAttempts").count_in(0..=2),
        max_event_age: config.get("MaximumEventAgeInSeconds").seconds(),
        on_failure: on_failure(&config.get("DestinationConfig").get("OnFailure")),
        span,
    }
}

/// SAM makes the queue or topic if only its `Type` is given.
fn on_failure(setting: &Property<'_>) -> Option<Destination> {
    let made = || Destination { arn: String::new(), span: setting.span().clone() };
    destination(&setting.get("Destination")).or_else(|| setting.get("Type").may_be_set().then(made))
}

/// Gives an `AWS::Lambda::EventInvokeConfig` to its function.
pub(super) fn attach_async_settings(context: &Context<'_>, config: Resource<'_>, app: &mut App) {
    let identity = config.identity();
    let function = config.get("FunctionName");
    let reference = function.text().unwrap_or_default();
    let Some(id) = context.catalog.function(&reference, &identity) else {
        return remark_outside(context.remarks, &identity, "function", &function);
    };
    let qualifier = config.get("Qualifier").text();
    let qualifier = qualifier.as_deref().or(FunctionName::parse(&reference).qualifier);
    let mut settings = async_settings(&config.properties(), qualifier, identity.span);
    if let Some(reason) = config.doubt_beside(context.catalog.all(Named::Function)[id.0]) {
        settings.retries = cast_doubt(settings.retries, &reason);
        settings.max_event_age = cast_doubt(settings.max_event_age, &reason);
    }
    app.functions[id.0].async_settings.push(settings);
}

fn cast_doubt<T>(setting: Given<T>, reason: &str) -> Given<T> {
    match setting {
        Given::Set(_, span) => Given::Unknown(reason.to_owned(), span),
        other => other,
    }
}
