//! Calls through the AWS SDKs.

pub(super) mod boto3;
pub(super) mod failures;
pub(super) mod go;
pub(super) mod javascript;
mod options;
pub(super) mod parameters;
pub(super) mod ruby;
pub(super) mod rust;
pub(super) mod typed;

use std::rc::Rc;

use ninefold_model::{AwsClient, Call, Client, Conduct, Given, Invocation, Reply, Sdk};

pub(crate) use boto3::item_of;
pub(super) use javascript::is_v2_class;

use super::sent;
use crate::machine::{
    At, CallSet, Chain, EventBucket, Fault, Flow, Jump, Machine, Made, Source, Value,
};

/// The members of an input that name its resource, the most telling first.
const RESOURCE_MEMBERS: [&str; 20] = [
    "FunctionName",
    "stateMachineArn",
    "TableName",
    "QueueUrl",
    "TopicArn",
    "TargetArn",
    "Bucket",
    "StreamName",
    "StreamARN",
    "DeliveryStreamName",
    "EventBusName",
    "QueueName",
    "SecretId",
    "jobDefinition",
    "JobName",
    "modelId",
    // As typed languages spell them.
    "StateMachineArn",
    "StreamArn",
    "JobDefinition",
    "ModelId",
];

/// One call of an SDK.
#[derive(Clone)]
struct Request {
    sdk: Sdk,
    package: String,
    service: Option<String>,
    operation: Option<String>,
    /// The objects that configure the client. Later ones win.
    options: Vec<Value>,
    input: Value,
    /// The resource, where something other than the input names it.
    resource: Option<Value>,
    /// An abort signal.
    signal: Option<Value>,
    helper: Option<Helper>,
    /// The calls that built the client, its own last.
    built: Vec<Rc<Made>>,
}

/// A part of an SDK that makes calls for the program, and reads their replies itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Helper {
    Waiter,
    /// It keeps a reply for later runs.
    Cache,
    Other,
}

pub(super) fn is_sdk(chain: &Chain) -> bool {
    boto3::is_sdk(chain) || javascript::is_sdk(chain)
}

impl Request {
    /// Makes the call, and returns its response or throws.
    fn send(&self, m: &mut Machine<'_>, at: At) -> Flow {
        self.send_as(m, at, &|m, fault| failures::outcome(m, self, fault))
    }

    fn send_as(
        &self,
        m: &mut Machine<'_>,
        at: At,
        outcome: &dyn Fn(&mut Machine<'_>, Option<Fault>) -> Flow,
    ) -> Flow {
        let resource = self.resource(m);
        // One call for each function or workflow that may be meant, so that each is linked.
        let links = matches!(self.service.as_deref(), Some("lambda" | "stepfunctions"));
        let resource =
            if links || resource.options().len() == 1 { resource } else { Value::unknown() };
        m.for_each_option(&resource, at, &mut |m, resource| {
            let fault = m.request(at, &self.input, |m| self.describe(m, resource, at));
            outcome(m, fault).map(|reply| m.as_reply(reply))
        })
    }

    fn resource(&self, m: &Machine<'_>) -> Value {
        let first_entry =
            m.option(&self.input, "Entries").and_then(|list| m.items(&list)?.into_iter().next());
        let inputs = self.input.options().iter().chain(&first_entry).filter_map(Value::object);
        let member = |input| RESOURCE_MEMBERS.iter().find_map(|name| m.heap.field(input, name));
        self.resource.clone().unwrap_or_else(|| Value::any_of(inputs.filter_map(member).cloned()))
    }

    fn describe(&self, m: &mut Machine<'_>, resource: &Value, at: At) -> Call {
        let uses_event_bucket =
            resource.is_unknown() && resource.marks.lineage.bucket == EventBucket::Name;
        let mut resource = sent::named_resource(resource);
        let qualifier = self.input.object().and_then(|input| m.heap.field(input, "Qualifier"));
        if let Some((name, qualifier)) = resource.as_mut().zip(qualifier.and_then(Value::wording)) {
            *name = format!("{name}:{qualifier}");
        }
        let options = options::flatten(m, &self.options, at);
        let client = AwsClient { sdk: self.sdk, package: self.package.clone(), options };
        let deadline = self.signal.as_ref().map(|signal| super::http::abort_time(m, signal, at));
        let is_followed = self.helper.is_none() && m.survey.found.len() < CallSet::MOST;
        self.note_client(m);
        let conduct = Conduct {
            client_built: self.built.last().map(|made| m.span(made.at)),
            is_waiter: self.helper == Some(Helper::Waiter),
            is_cached: self.helper == Some(Helper::Cache),
            reply: if is_followed { Reply::Read(Vec::new()) } else { Reply::Escapes },
            uses_event_bucket,
            ..Conduct::default()
        };
        Call {
            conduct,
            parameters: sent::parameters(m, &self.input, at),
            service: self.service.clone(),
            operation: self.operation.clone(),
            resource,
            invocation: self.invocation(m, at),
            deadline: deadline.unwrap_or_default(),
            ..Call::new(Client::Aws(client), m.span(at))
        }
    }

    /// Notes where the client is built, unless its region or credentials are known only to each run.
    fn note_client(&self, m: &mut Machine<'_>) {
        let varies = |value: &Value| {
            let lineage = m.whole_lineage(value);
            lineage.source == Source::Event || !lineage.replies.is_empty()
        };
        let is_fixed = !self.built.iter().flat_map(|made| made.arguments.values()).any(varies);
        if let Some(made) = self.built.last().filter(|_| is_fixed) {
            m.survey.clients.push((m.survey.found.len(), made.state, made.at));
        }
    }

    fn invocation(&self, m: &Machine<'_>, at: At) -> Given<Invocation> {
        let is_invoke = self.service.as_deref() == Some("lambda")
            && self.operation.as_deref() == Some("Invoke");
        let Some(given) = m.option(&self.input, "InvocationType").filter(|_| is_invoke) else {
            return Given::Unset;
        };
        let span = m.span_of(&given, at);
        // Version 3 has the values as constants: `InvocationType.Event`.
        match given.text().or(given.chain().filter(|it| it.has("InvocationType")).map(Chain::name))
        {
            Some("RequestResponse") => Given::Set(Invocation::Synchronous, span),
            Some("Event" | "DryRun") => Given::Set(Invocation::Asynchronous, span),
            _ => Given::Unknown("`InvocationType` is known only at run time".to_owned(), span),
        }
    }
}

/// Replaces a failure with the error that a helper throws in its place.
fn rethrow_as(m: &mut Machine<'_>, flow: Flow, classes: &[&str]) -> Flow {
    flow.map_err(|jump| match jump {
        Jump::Throw(cause) => {
            let message = m.concatenate(std::slice::from_ref(&cause));
            let error = m.error(classes, message, [("cause", cause.clone())]);
            Jump::Throw(cause.derive(error))
        }
        other => other,
    })
}
