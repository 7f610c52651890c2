//! The AWS SDK for Ruby: its clients, resources and waiters.

use ninefold_model::Sdk;

use super::Helper;
use super::boto3::{identifiers_of, returned_resource};
use super::failures::Failure;
use super::typed::{Sending, TypedClient, TypedSdk};
use crate::case::pascal_case;
use crate::catalog::{self, ResourceStep};
use crate::library::values::ruby::{error, options_of, structure};
use crate::library::{Answer, Method, Use};
use crate::machine::{At, Flow, Jump, Machine, Marks, Object, ObjectId, Shape, Value};

/// The gem whose version decides how every client retries.
const CORE_GEM: &str = "aws-sdk-core";

static SDK: TypedSdk = TypedSdk { sdk: Sdk::Ruby, forms: &[], error: failure };

/// What is kept with each client and resource.
const OPTIONS: &str = "%options";
/// A resource's class, or empty for the service's own. A client has none.
const RESOURCE: &str = "%resource";
const IDENTIFIERS: &str = "%identifiers";
/// Marks a reply.
const REPLY: &str = "%reply";

/// The options that bear on retries. Some of the others are secrets.
const RELEVANT: [&str; 5] =
    ["defaults_mode", "http_read_timeout", "max_attempts", "retry_limit", "retry_mode"];

/// Members whose keys are the program's own, and keep their spelling. `true` if their values do too.
const MAPS: [(&str, bool); 9] = [
    ("exclusive_start_key", true),
    ("expression_attribute_names", true),
    ("expression_attribute_values", true),
    ("item", true),
    ("key", true),
    ("keys", true),
    ("message_attributes", false),
    ("metadata", true),
    ("request_items", false),
];

/// The methods that are added by hand to S3's resources, and the operation that each makes.
const TRANSFERS: [(&str, &str); 7] = [
    ("copy_from", "CopyObject"),
    ("copy_to", "CopyObject"),
    ("download_file", "GetObject"),
    ("download_stream", "GetObject"),
    ("move_to", "CopyObject"),
    ("upload_file", "PutObject"),
    ("upload_stream", "PutObject"),
];

/// Parameters that only the SDK's methods take.
const TELLING_KEYWORDS: [&str; 7] = [
    "function_name",
    "queue_url",
    "secret_id",
    "state_machine_arn",
    "stream_name",
    "table_name",
    "topic_arn",
];

/// A client or a resource.
struct Handle<'c> {
    /// Such as `DynamoDB`.
    module: &'c str,
    client: TypedClient,
    resource: Option<String>,
    identifiers: Value,
}

/// The modules are named as JavaScript's classes or packages are, all but one.
fn service_of(module: &str) -> Option<&'static str> {
    let module = if module == "States" { "StepFunctions" } else { module };
    let package = || format!("@aws-sdk/client-{}", module.to_lowercase());
    catalog::service_of_js_class(module).or_else(|| catalog::service_of_js_package(&package()))
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() != "Aws" {
        return Ok(None);
    }
    let names: Vec<&str> = call.chain.steps.iter().map(|step| &*step.name).collect();
    match names[..] {
        ["config"] => Ok(Some(shared_config(m))),
        ["Record", ..] | [_, "QueuePoller", ..] => {
            let name = if names[0] == "Record" { "Aws::Record" } else { "QueuePoller" };
            m.not_followed(call.at, format!("it uses `{name}`, whose calls are not counted"));
            Ok(None)
        }
        [module, class, "new"] if class != "Presigner" => Ok(construct(m, call, module, class)),
        _ => match handle(m, call) {
            Some(handle) if handle.resource.is_some() => of_resource(m, &handle, call),
            Some(handle) => of_client(m, &handle, call),
            None => Ok(None),
        },
    }
}

/// `Aws.config`, where an assignment to it would put it too.
fn shared_config(m: &mut Machine<'_>) -> Value {
    const KEY: &str = "Aws.config";
    if m.heap.field(ObjectId::PACKAGE_STATE, KEY).is_none() {
        let empty = m.heap.record([], false);
        m.heap.set(ObjectId::PACKAGE_STATE, KEY, empty);
    }
    m.heap.field(ObjectId::PACKAGE_STATE, KEY).cloned().into()
}

/// A client takes `Aws.config` as it is then, that hash's part for its service, and its own options.
fn construct(m: &mut Machine<'_>, call: &Use<'_>, module: &str, class: &str) -> Option<Value> {
    if service_of(module).is_none() {
        if class == "Client" {
            m.not_followed(call.at, format!("the service of `Aws::{module}` is not known"));
        }
        return None;
    }
    let names = identifiers_of(class);
    let given = options_of(m, call.arguments, names.len());
    let written = |m: &Machine<'_>, name: &str| m.heap.field(given.object()?, name).cloned();
    let (mut chain, mut options) = (call.chain.clone(), None);
    let lent = written(m, "client").and_then(|client| client.usable_options().pop());
    if let Some(client) = lent.as_ref().and_then(Value::chain) {
        options = client.made().and_then(|made| m.heap.field(made.state, OPTIONS)).cloned();
        chain = client.clone();
        chain.steps.extend(call.chain.steps.last().cloned());
    }
    let options = options.unwrap_or_else(|| {
        let config = shared_config(m);
        let of_service = config.object().and_then(|id| m.heap.field(id, &module.to_lowercase()));
        let layers = [Some(config.clone()), of_service.cloned(), Some(given.clone()), lent];
        let merged = m.heap.add(Object::default());
        layers.iter().flatten().for_each(|layer| m.copy_fields(&merged.into(), layer));
        m.heap.edit(merged).fields.retain(|name, _| RELEVANT.contains(&&**name));
        Value { origin: given.origin.or(Some(call.at)), ..merged.into() }
    });
    let keywords = ["bucket_name", "name", "url", "arn", "id", "key"];
    let named = keywords.iter().filter_map(|name| written(m, name));
    let by_position = call.arguments.positional.iter().filter(|it| it.object().is_none());
    let values: Vec<_> = by_position.cloned().chain(named).collect();
    let identifiers = m.heap.record(names.iter().copied().zip(values), false);
    let resource = match class {
        "Client" => None,
        "Resource" => Some(""),
        class => Some(class),
    };
    remember(m, call, options, resource, identifiers);
    Some(chain.into())
}

fn remember(
    m: &mut Machine<'_>,
    call: &Use<'_>,
    options: Value,
    resource: Option<&str>,
    identifiers: Value,
) {
    let Some(made) = call.chain.made() else { return };
    let fields = [(OPTIONS, options), (IDENTIFIERS, identifiers)];
    for (name, value) in fields.into_iter().chain(resource.map(|class| (RESOURCE, class.into()))) {
        m.heap.set(made.state, name, value);
    }
}

/// What a method is called on.
fn handle<'c>(m: &Machine<'_>, call: &Use<'c>) -> Option<Handle<'c>> {
    let chain = call.chain;
    let state = chain.steps.iter().rev().nth(1)?.call.as_ref()?.state;
    let module = &*chain.steps.first()?.name;
    let client = TypedClient {
        sdk: &SDK,
        service: service_of(module)?,
        package: CORE_GEM.to_owned(),
        options: vec![m.heap.field(state, OPTIONS)?.clone()],
        built: chain.calls().take(1).map(|(_, made)| made.clone()).collect(),
    };
    let resource = m.heap.field(state, RESOURCE).and_then(Value::text).map(str::to_owned);
    Some(Handle {
        module,
        client,
        resource,
        identifiers: m.heap.field(state, IDENTIFIERS)?.clone(),
    })
}

fn of_client(m: &mut Machine<'_>, handle: &Handle<'_>, call: &Use<'_>) -> Answer {
    let service = handle.client.service;
    let (operation, helper) = match call.name() {
        "wait_until" => {
            let waiter = call.arguments.nth(0);
            (
                waiter.text().and_then(|it| catalog::waiter_operation(service, it)),
                Some(Helper::Waiter),
            )
        }
        "send" | "public_send" => (None, None),
        name => match catalog::operation(service, name) {
            Some(operation) => (Some(operation), None),
            None => return Ok(None),
        },
    };
    let Some(operation) = operation else {
        m.not_followed(call.at, "an AWS SDK's client or method is chosen at run time");
        return Ok(None);
    };
    let given = call.arguments.positional.get(usize::from(helper.is_some())).cloned();
    let given = given.unwrap_or_else(|| options_of(m, call.arguments, usize::MAX));
    handle.send(m, operation, &given, helper, call.at).map(Some)
}

fn of_resource(m: &mut Machine<'_>, handle: &Handle<'_>, call: &Use<'_>) -> Answer {
    let (service, name, at) = (handle.client.service, call.name(), call.at);
    let class = handle.resource.as_deref().filter(|class| !class.is_empty());
    let transfer = TRANSFERS.iter().find(|(own, _)| *own == name && service == "s3");
    let given = options_of(m, call.arguments, usize::from(transfer.is_some()));
    let action = if name == "exists?" { "wait_until_exists" } else { name };
    let step = transfer.map(|&(_, operation)| ResourceStep::Action { operation });
    Ok(Some(match step.or_else(|| catalog::resource_step(service, class, action)) {
        Some(ResourceStep::SubResource(class)) => {
            handle.narrowed(m, call, Some(class), &call.arguments.positional)
        }
        Some(ResourceStep::Collection { operation, item }) => {
            handle.send(m, operation, &given, Some(Helper::Other), at)?;
            let item = handle.narrowed(m, call, Some(item), &[]);
            m.heap.list(vec![item], true)
        }
        Some(ResourceStep::Action { operation }) => {
            let helper = name.starts_with("wait_until").then_some(Helper::Waiter);
            let reply = handle.send(m, operation, &given, helper, at)?;
            match returned_resource(name) {
                Some(class) => {
                    m.note_escape(&reply);
                    let made =
                        handle.narrowed(m, call, Some(class), &[]).descended(reply.marks.lineage);
                    if name.ends_with('s') { m.heap.list(vec![made], true) } else { made }
                }
                None if name == "exists?" => reply.derive(Value::unknown()),
                None => reply,
            }
        }
        None if name == "client" => handle.narrowed(m, call, None, &[]),
        None => return Ok(None),
    }))
}

impl Handle<'_> {
    /// The resource, or the client, that a call gives.
    fn narrowed(
        &self,
        m: &mut Machine<'_>,
        call: &Use<'_>,
        class: Option<&str>,
        given: &[Value],
    ) -> Value {
        let mut given = given.iter().cloned();
        let known = |name: &str| m.heap.field(self.identifiers.object()?, name).cloned();
        let names = class.map(identifiers_of).unwrap_or_default().iter();
        let values: Vec<_> =
            names.map(|&name| (name, known(name).or_else(|| given.next()).into())).collect();
        let identifiers = m.heap.record(values, false);
        remember(m, call, self.client.options.first().cloned().into(), class, identifiers);
        call.chain.clone().into()
    }

    fn send(
        &self,
        m: &mut Machine<'_>,
        operation: &'static str,
        given: &Value,
        helper: Option<Helper>,
        at: At,
    ) -> Flow {
        let (input, respelled) = (m.heap.record([], false), respelled(m, given, false, 0));
        m.copy_fields(&input, &self.identifiers);
        m.copy_fields(&input, &respelled);
        match self.client.send(m, Sending { operation, input, helper, deadline: None }, at) {
            Ok(reply) => {
                for id in reply.options().iter().filter_map(Value::object) {
                    m.heap.edit(id).shape = Shape::Instance;
                    m.heap.set(id, REPLY, Value::null());
                }
                Ok(reply)
            }
            Err(Jump::Throw(failure)) => {
                Err(Jump::Throw(failure.derive(self.error(m, &failure, helper))))
            }
            other => other,
        }
    }

    /// Each service has classes of its own, and a timeout is of none of them.
    fn error(&self, m: &mut Machine<'_>, failure: &Value, helper: Option<Helper>) -> Value {
        let field = |name| Value::from(m.option(failure, name));
        let (code, message, status) =
            (field("code"), field("message"), m.option(failure, "status"));
        if helper == Some(Helper::Waiter) {
            let classes =
                ["Aws::Waiters::Errors::UnexpectedError", "Aws::Waiters::Errors::WaiterFailed"];
            return error(m, &classes, Value::unknown(), []);
        }
        let Some(status) = status else {
            return error(m, &["Seahorse::Client::NetworkingError"], "Net::ReadTimeout".into(), []);
        };
        let class = |name: &str| format!("Aws::{}::Errors::{name}", self.module);
        let (own, base) = (class(code.text().unwrap_or_default()), class("ServiceError"));
        let response = structure(m, [("status_code", status)]);
        let context = structure(m, [("http_response", response)]);
        let classes = [&own, &base, "Aws::Errors::ServiceError", "RuntimeError"];
        error(m, &classes, message, [("code", code), ("context", context)])
    }
}

/// What [`Handle::error`] makes the error of.
fn failure(m: &mut Machine<'_>, failure: &Failure<'_>) -> Value {
    let Failure { fault, status, message, .. } = failure;
    let fields =
        [("code", fault.code.into()), ("status", status.clone()), ("message", (*message).into())];
    m.heap.record(fields, false).marked(Marks::FAILED)
}

/// A request with the API's names in place of Ruby's, except for its own keys if it `keeps_keys`.
fn respelled(m: &mut Machine<'_>, value: &Value, keeps_keys: bool, depth: usize) -> Value {
    const DEEPEST: usize = 6;
    if value.options().len() > 1 {
        let options = value.options().iter().map(|it| respelled(m, it, keeps_keys, depth + 1));
        return Value::any_of(options.collect::<Vec<_>>()).marked(value.marks);
    }
    let object =
        value.object().map(|id| m.heap.get(id)).filter(|_| depth < DEEPEST && m.steps_left > 0);
    let Some(mut copy) =
        object.filter(|it| matches!(it.shape, Shape::Record | Shape::List)).cloned()
    else {
        return value.clone();
    };
    m.spend(1 + copy.items.len() + copy.fields.len());
    copy.items = copy.items.iter().map(|item| respelled(m, item, false, depth + 1)).collect();
    let fields = copy.fields.iter().map(|(name, inner)| {
        let inner = match MAPS.iter().find(|(map, _)| **map == **name && !keeps_keys) {
            Some((_, true)) => inner.clone(),
            map => respelled(m, inner, map.is_some(), depth + 1),
        };
        (if keeps_keys { name.clone() } else { pascal_case(name).into() }, inner)
    });
    copy.fields = fields.collect();
    value.derive(m.heap.add(copy))
}

/// A member of a reply, read as a method or by `[]`.
pub(in crate::library) fn reply_field(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if receiver.object().is_none_or(|id| m.heap.field(id, REPLY).is_none()) {
        return Ok(None);
    }
    let key = arguments.nth(0);
    let name = match (name, key.text()) {
        ("data" | "to_h", _) => return Ok(Some(receiver.clone())),
        ("[]" | "dig", Some(key)) => key,
        ("each" | "each_page" | "inspect" | "nil?" | "to_json" | "to_s", _) => return Ok(None),
        _ if arguments.values().next().is_some() => return Ok(None),
        _ => name,
    };
    m.member(receiver, &pascal_case(name), at).map(Some)
}

pub(in crate::library) fn note_lost_client(m: &mut Machine<'_>, call: &Method<'_>) {
    let has = |keyword: &&str| call.arguments.keyword(keyword).is_some();
    let is_sdk_call = TELLING_KEYWORDS.iter().any(has) || ["bucket", "key"].iter().all(has);
    if is_sdk_call && (call.receiver.is_unknown() || call.receiver.is_null()) {
        m.note_lost_client(call.at, call.name);
    }
}
