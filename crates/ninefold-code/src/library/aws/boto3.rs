//! boto3 and botocore, and their asynchronous twins.

use std::rc::Rc;

use ninefold_model::Sdk;

use super::{Helper, Request, rethrow_as};
use crate::case::pascal_case;
use crate::catalog::{self, ResourceStep};
use crate::library::{Answer, Method, Use};
use crate::machine::{Arguments, At, Chain, Flow, Machine, Made, Value};

/// Methods that boto3 adds to S3's client and resources: the operation that carries the data, and
/// the position of the bucket among a client's arguments.
const TRANSFERS: [(&str, &str, usize); 5] = [
    ("upload_file", "PutObject", 1),
    ("upload_fileobj", "PutObject", 1),
    ("download_file", "GetObject", 0),
    ("download_fileobj", "GetObject", 0),
    ("copy", "CopyObject", 1),
];

/// Resource actions that return a resource, and its class.
const RETURNS_RESOURCE: [(&str, &str); 7] = [
    ("create_bucket", "Bucket"),
    ("create_instances", "Instance"),
    ("create_queue", "Queue"),
    ("create_table", "Table"),
    ("create_topic", "Topic"),
    ("get_queue_by_name", "Queue"),
    ("receive_messages", "Message"),
];

/// The parameters that a resource's identifiers stand for, in order.
const IDENTIFIERS: [(&str, &[&str]); 12] = [
    ("Bucket", &["Bucket"]),
    ("Instance", &["InstanceId"]),
    ("Object", &["Bucket", "Key"]),
    ("ObjectSummary", &["Bucket", "Key"]),
    ("Queue", &["QueueUrl"]),
    ("Role", &["RoleName"]),
    ("Stack", &["StackName"]),
    ("Table", &["TableName"]),
    ("Topic", &["TopicArn"]),
    ("User", &["UserName"]),
    ("Volume", &["VolumeId"]),
    ("Vpc", &["VpcId"]),
];

/// The step that stands for taking an item from a collection.
const ITEM: &str = "%item";

/// How far a chain has got.
#[derive(Clone)]
enum Stage {
    Client,
    /// `client.meta` or `resource.meta`.
    Meta,
    /// A resource of a class, or the service's own.
    Resource(Option<&'static str>),
    Collection {
        operation: &'static str,
        item: &'static str,
    },
    Paginator(Option<String>),
    Waiter(Option<String>),
    BatchWriter,
}

struct Walk {
    service: Value,
    config: Value,
    stage: Stage,
    /// The first identifier given to a resource: its table, bucket, queue or topic.
    resource: Option<Value>,
    /// The parameters that the resources on the way supply.
    identifiers: Vec<(&'static str, Value)>,
    built: Vec<Rc<Made>>,
}

pub(super) fn is_sdk(chain: &Chain) -> bool {
    matches!(&*chain.package, "boto3" | "botocore" | "aioboto3" | "aiobotocore")
        && chain.call_named(&["client", "resource", "create_client"]).is_some()
}

/// Follows a chain from its client or resource, leaving out its last steps.
fn walk(chain: &Chain, left_out: usize) -> Option<Walk> {
    let steps =
        &chain.steps[..chain.steps.len().checked_sub(left_out).filter(|_| is_sdk(chain))?];
    let is_start = |name: &str| matches!(name, "client" | "resource" | "create_client");
    let start = steps.iter().position(|step| step.call.is_some() && is_start(&step.name))?;
    let arguments = &steps[start].call.as_ref()?.arguments;
    let unset = if arguments.open { Value::unknown } else { Value::null };
    let mut walk = Walk {
        service: arguments.get(0, "service_name").cloned().into(),
        config: arguments.get(9, "config").cloned().unwrap_or_else(unset),
        stage: if &*steps[start].name == "resource" {
            Stage::Resource(None)
        } else {
            Stage::Client
        },
        resource: None,
        identifiers: Vec::new(),
        built: steps[..=start].iter().filter_map(|step| step.call.clone()).collect(),
    };
    for step in &steps[start + 1..] {
        let first = step.call.as_ref().and_then(|made| made.arguments.values().next());
        walk.stage = walk.next(&step.name, first)?;
        if matches!(walk.stage, Stage::Resource(_)) && walk.resource.is_none() {
            walk.resource = first.cloned();
        }
        walk.identify(&step.name, step.call.as_deref());
    }
    Some(walk)
}

impl Walk {
    /// Keeps the identifiers that a step gives a resource, or that a call returned for it.
    fn identify(&mut self, step: &str, made: Option<&Made>) {
        let Stage::Resource(Some(class)) = self.stage else { return };
        let mut given =
            made.filter(|_| step == class).into_iter().flat_map(|it| it.arguments.values());
        for &name in identifiers_of(class) {
            if self.identifiers.iter().all(|known| known.0 != name) {
                self.identifiers.push((name, given.next().cloned().into()));
            }
        }
    }

    /// A call's keywords, with the parameters that boto3 takes from elsewhere.
    fn input(&self, m: &mut Machine<'_>, call: &Use<'_>) -> Value {
        let arguments = call.arguments;
        let mut fields: Vec<(&str, Value)> = match self.stage {
            Stage::Client => Vec::new(),
            _ => self.identifiers.clone(),
        };
        let transfer = TRANSFERS.iter().find(|row| row.0 == call.name());
        let mut extra = None;
        if let Some(&(_, _, first)) = transfer {
            let missing = ["Bucket", "Key"].into_iter().skip(fields.len());
            fields.extend(missing.zip(arguments.positional.iter().skip(first).cloned()));
            extra = arguments.keyword("ExtraArgs");
        }
        fields.extend(arguments.keywords.iter().map(|(name, value)| (&**name, value.clone())));
        let input = m.heap.record(fields, arguments.open);
        extra.into_iter().for_each(|extra| m.copy_fields(&input, extra));
        input
    }

    fn next(&self, name: &str, argument: Option<&Value>) -> Option<Stage> {
        let service = self.service.text().unwrap_or_default();
        let named = |find: fn(&str, &str) -> Option<&'static str>| {
            find(service, argument?.text()?).map(str::to_owned)
        };
        Some(match (&self.stage, name) {
            (Stage::Client | Stage::Resource(_), "meta") => Stage::Meta,
            (Stage::Meta, "client") => Stage::Client,
            (Stage::Client, "get_paginator") => Stage::Paginator(named(catalog::operation)),
            (Stage::Client, "get_waiter") => Stage::Waiter(named(catalog::waiter_operation)),
            (Stage::Resource(Some("Table")), "batch_writer") => Stage::BatchWriter,
            (Stage::Collection { item, .. }, ITEM) => Stage::Resource(Some(item)),
            (Stage::Collection { .. }, "all" | "filter" | "limit" | "page_size") => {
                self.stage.clone()
            }
            (Stage::Resource(Some(_)), ITEM) => self.stage.clone(),
            (Stage::Resource(class), _) => match catalog::resource_step(service, *class, name)? {
                ResourceStep::SubResource(class) => Stage::Resource(Some(class)),
                ResourceStep::Collection { operation, item } => {
                    Stage::Collection { operation, item }
                }
                ResourceStep::Action { .. } => Stage::Resource(Some(returned_resource(name)?)),
            },
            _ => return None,
        })
    }

    /// The operation that a method makes, if it makes one. The inner `None` is an unknown one.
    fn operation(&self, service: Option<&str>, method: &str) -> Option<Option<String>> {
        let action = |class: Option<&str>| match catalog::resource_step(service?, class, method)? {
            ResourceStep::Action { operation } => Some(operation),
            _ => None,
        };
        let transfer = TRANSFERS.iter().find(|row| row.0 == method && service == Some("s3"));
        let operation = match (&self.stage, method) {
            (Stage::Paginator(operation), "paginate") | (Stage::Waiter(operation), "wait") => {
                return Some(operation.clone());
            }
            (Stage::Client | Stage::Resource(Some(_)), _) if transfer.is_some() => transfer?.1,
            (Stage::Client, "get_paginator" | "get_waiter" | "can_paginate" | "close") => {
                return None;
            }
            (Stage::Client, _) if method.starts_with("generate_presigned") => return None,
            (Stage::Client, _) => match service.filter(|it| catalog::is_service(it)) {
                Some(service) => catalog::operation(service, method)?,
                None => return Some(Some(pascal_case(method))),
            },
            (Stage::BatchWriter, "put_item" | "delete_item") => "BatchWriteItem",
            (Stage::Resource(class), _) => action(*class)?,
            (Stage::Collection { item, .. }, _) => action(Some(&format!("{item}[]")))?,
            _ => return None,
        };
        Some(Some(operation.to_owned()))
    }

    fn request(&self, service: Option<&str>, operation: Option<String>, input: Value) -> Request {
        Request {
            sdk: Sdk::Botocore,
            package: "botocore".to_owned(),
            service: service.map(str::to_owned),
            operation,
            options: vec![self.config.clone()],
            input,
            resource: self.resource.clone().filter(|_| !matches!(self.stage, Stage::Client)),
            signal: None,
            helper: match self.stage {
                Stage::Waiter(_) => Some(Helper::Waiter),
                Stage::Client | Stage::Resource(_) => None,
                _ => Some(Helper::Other),
            },
            built: self.built.clone(),
        }
    }
}

pub(super) fn identifiers_of(class: &str) -> &'static [&'static str] {
    IDENTIFIERS.iter().find(|row| row.0 == class).map_or(&[], |row| row.1)
}

pub(super) fn returned_resource(action: &str) -> Option<&'static str> {
    RETURNS_RESOURCE.iter().find(|row| row.0 == action).map(|row| row.1)
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let Some(walk) = walk(call.chain, 1) else { return Ok(None) };
    let Some(known) = walk.operation(walk.service.text(), call.name()) else {
        if matches!(walk.stage, Stage::Resource(_)) && walk.service.text().is_none() {
            m.not_followed(call.at, "a boto3 resource's service is chosen at run time");
        }
        return Ok(None);
    };
    let operation_in = |service: &Value| match walk.service.options() {
        [_] => Some(known.clone()),
        _ => walk.operation(service.text(), call.name()),
    };
    let result =
        m.for_each_option(&walk.service, call.at, &mut |m, service| match operation_in(service) {
            Some(operation) => {
                let request = walk.request(service.text(), operation, walk.input(m, call));
                send(m, &walk, request, call)
            }
            None => Ok(Value::unknown()),
        })?;
    Ok(Some(match walk.stage {
        Stage::Resource(_) if returned_resource(call.name()).is_some() => {
            m.note_escape(&result);
            Value::from(call.chain.clone()).descended(result.marks.lineage)
        }
        Stage::Paginator(_) => Value::unknown().descended(result.marks.lineage),
        _ => result,
    }))
}

fn send(m: &mut Machine<'_>, walk: &Walk, mut request: Request, call: &Use<'_>) -> Flow {
    if let Some(transfer) = TRANSFERS.iter().find(|row| row.0 == call.name()) {
        request.resource = request.resource.or(call.arguments.get(transfer.2, "Bucket").cloned());
    }
    let waits = matches!(walk.stage, Stage::Waiter(_)) || call.name().starts_with("wait_until");
    if waits {
        request.helper = Some(Helper::Waiter);
    }
    let flow = request.send(m, call.at);
    if matches!(walk.stage, Stage::Paginator(_)) {
        m.note_lazy(call.at, &flow);
    }
    // These two wrap a service's error, and let a timeout through.
    match m.symptom() {
        Some(ninefold_model::Symptom::Timeout) => flow,
        _ if waits => {
            rethrow_as(m, flow, &["WaiterError", "BotoCoreError", "Exception", "BaseException"])
        }
        _ if call.name() == "upload_file" => rethrow_as(
            m,
            flow,
            &["S3UploadFailedError", "Boto3Error", "Exception", "BaseException"],
        ),
        _ => flow,
    }
}

/// An item of a foreign value. Going through a collection of resources lists them.
pub(crate) fn item_of(m: &mut Machine<'_>, chain: &Chain, at: At) -> Flow {
    let Some(walk) = walk(chain, 0) else { return Ok(Value::unknown()) };
    if let Stage::Collection { operation, .. } = walk.stage {
        walk.request(walk.service.text(), Some(operation.to_owned()), Value::unknown())
            .send(m, at)?;
    }
    Ok(chain.member(ITEM).into())
}

/// Lists what looks like a client's method, on a value that was lost track of.
pub(in crate::library) fn call_on_unknown_client(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    if call.receiver.is_unknown() || call.receiver.is_null() {
        note_api_call(m, call.name, call.arguments, call.at);
    }
    Ok(None)
}

/// Lists a Python call whose keywords are spelled as only AWS's APIs spell them.
pub(in crate::library) fn note_api_call(
    m: &mut Machine<'_>,
    name: &str,
    arguments: &Arguments,
    at: At,
) {
    let is_api_name = |(name, _): &(crate::ir::Name, Value)| name.starts_with(char::is_uppercase);
    let keywords = &arguments.keywords;
    if arguments.positional.is_empty()
        && !keywords.is_empty()
        && keywords.iter().all(is_api_name)
        && name.starts_with(char::is_lowercase)
    {
        m.note_lost_client(at, name);
    }
}
