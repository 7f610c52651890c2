//! The AWS SDKs for Java and .NET: their clients, paginators and waiters.

mod classes;
mod facades;
mod failures;
mod settings;

use std::rc::Rc;

use ninefold_model::Sdk;

use self::classes::{ClientClass, Role};
use crate::catalog;
use crate::library::aws::Helper;
use crate::library::aws::typed::{Form, Sending, TypedClient, TypedSdk};
use crate::library::values::managed::{
    Act, GUESSED, append, kind_of, listed, part, part_with, recast,
};
use crate::library::{Answer, builders};
use crate::machine::{Arguments, At, Chain, Flow, Machine, Made, Value};

const CLIENT: &str = "AWS client";
const BUILDER: &str = "AWS client builder";
/// A client's `Paginators` in .NET, or its `waiters()` in Java v1.
const HELPERS: &str = "AWS helpers";
/// One of those waiters.
const WAITER: &str = "AWS waiter";

/// The field of a reply that names its operation, and so its class.
const REPLY_TO: &str = "%reply to";

const FORMS: &[Form] = &[
    // Lambda has an old operation that is called `InvokeAsync`.
    Form::new("", "Async", None, 0),
    Form::new("", "", None, 0),
    Form::new("", "Paginator", Some(Helper::Other), 0),
    Form::new("WaitUntil", "", Some(Helper::Waiter), 0),
    Form::new("", "AsBytes", None, 0),
    Form::new("", "AsString", None, 0),
];

const fn row(sdk: Sdk) -> TypedSdk {
    TypedSdk { sdk, forms: FORMS, error: failures::facts }
}

static SDKS: [TypedSdk; 4] =
    [row(Sdk::JavaV1), row(Sdk::JavaV2), row(Sdk::DotNetV3), row(Sdk::DotNetV4)];

/// What the methods of Java v1 and .NET take in place of a request, by service or operation.
const SHORT_FORMS: [(&str, &[&str]); 13] = [
    ("BatchWriteItem", &["RequestItems"]),
    ("CopyObject", &["SourceBucket", "SourceKey", "Bucket", "Key"]),
    ("DeleteItem", &["TableName", "Key"]),
    ("DeleteMessage", &["QueueUrl", "ReceiptHandle"]),
    ("GetItem", &["TableName", "Key"]),
    ("GetQueueUrl", &["QueueName"]),
    ("Publish", &["TopicArn", "Message", "Subject"]),
    ("PutItem", &["TableName", "Item"]),
    ("SendMessage", &["QueueUrl", "MessageBody"]),
    ("SendMessageBatch", &["QueueUrl", "Entries"]),
    ("dynamodb", &["TableName"]),
    ("s3", &["Bucket", "Key", "Body"]),
    ("sqs", &["QueueUrl"]),
];

/// Methods of S3's clients that are not named after their operations.
const S3_HELPERS: [(&str, &str); 5] = [
    ("DoesBucketExistV2", "GetBucketAcl"),
    ("DoesObjectExist", "HeadObject"),
    ("GetObjectMetadata", "HeadObject"),
    ("ListNextBatchOfObjects", "ListObjects"),
    ("UploadObjectFromStream", "PutObject"),
];

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    if let Some(result) = facades::function(m, act)?.or_else(|| settings::function(m, act)) {
        return Ok(Some(result));
    }
    let Some(class) = ClientClass::named(m, act.package, act.class) else {
        return Ok(made_by_library(m, act));
    };
    let builder = class.builder(m, act.at);
    Ok(Some(match (class.role, act.name) {
        (Role::Settings, "New") => part(m, settings::KIND, act.at),
        (Role::Client, "Builder" | "Standard" | "AsyncBuilder" | "CrtBuilder") => builder,
        (Role::Client, "Create" | "DefaultClient" | "New") => {
            let given = &act.arguments.positional;
            // Credentials and regions are the other things that a constructor takes.
            let is_settings = |it: &&Value| {
                it.options()
                    .iter()
                    .any(|it| kind_of(m, &m.foreign_part(it)) == Some(settings::KIND))
            };
            let may_be = |it: &&Value| {
                it.is_unknown() && m.span_of(it, act.at).text().to_lowercase().contains("config")
            };
            let configuration = given.iter().find(is_settings).or(given.last().filter(may_be));
            configuration
                .into_iter()
                .for_each(|it| m.set_member(&builder, "ClientConfiguration", it.clone()));
            append(m, &builder, "%given", given.iter().cloned());
            build(m, &builder, act.at)
        }
        _ => return Ok(None),
    }))
}

/// The client, or its builder, that an unread library's `defaultS3Client()` or the like gives.
fn made_by_library(m: &mut Machine<'_>, act: &Act<'_>) -> Option<Value> {
    let class =
        ["Create", "Default", "Get", "New"].iter().find_map(|it| act.name.strip_prefix(it))?;
    let class = Some(class)
        .filter(|it| it.ends_with("Client") && m.is_java() && !act.package.contains("amazon"))?;
    stand_in(
        m,
        &Chain::package(&format!("{} software.amazon.awssdk.services", GUESSED)).member(class),
        act.at,
    )
}

fn build(m: &mut Machine<'_>, builder: &Value, at: At) -> Value {
    let client = recast(m, builder, CLIENT);
    let layers = settings::layers(m, builder, 0);
    append(m, &client, "%options", layers);
    m.set_member(&client, "%built", Value::from(true).written_at(at));
    client
}

/// A client or a facade of one, with no settings.
pub(super) fn by_default(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    let named =
        ClientClass::named(m, &class.package, class.name()).filter(|it| it.role == Role::Client)?;
    let builder = named.builder(m, at);
    Some(recast(m, &builder, CLIENT))
}

/// A client or a facade of one, whose settings are not known.
pub(super) fn stand_in(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    let Some(client) = by_default(m, class, at) else { return facades::stand_in(m, class, at) };
    append(m, &client, "%options", [Value::unknown().written_at(at)]);
    Some(client)
}

/// Notes that an unread library's class is built round a client, and so makes calls with it.
pub(super) fn note_lent_client(m: &mut Machine<'_>, act: &Act<'_>) {
    let mut given = act.arguments.values().flat_map(Value::options);
    if given.any(|it| kind_of(m, it) == Some(CLIENT)) && !super::is_transparent(act.package) {
        let reason =
            format!("it gives an AWS client to `{}`, whose calls are not counted", act.class);
        m.not_followed(act.at, reason);
    }
}

/// The name of a client's class.
pub(super) fn class_name(m: &Machine<'_>, value: &Value) -> Option<String> {
    Some(m.field_of(value, "%class")?.text()?.to_owned())
}

pub(super) fn is_a(m: &Machine<'_>, value: &Value, class: &str) -> bool {
    let operation = class.strip_suffix("Response").or(class.strip_suffix("Result"));
    m.field_of(value, "%stem").is_some_and(|stem| stem.text().is_some_and(|it| class.contains(it)))
        || m.field_of(value, REPLY_TO).is_some_and(|it| it.text() == operation)
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, at) = (act.receiver, act.at);
    let (name, helper) = match (act.class, act.name) {
        (BUILDER, "Build") => {
            return Ok(Some(
                m.field_of(receiver, "Client").unwrap_or_else(|| build(m, receiver, at)),
            ));
        }
        (BUILDER | settings::KIND, _) => return settings::method(m, act).map(Some),
        (CLIENT, "Waiter" | "Build") => return Ok(Some(receiver.clone())),
        (CLIENT, "Waiters") => return Ok(Some(recast(m, receiver, HELPERS))),
        (HELPERS, _) if m.is_java() => {
            let waiter = recast(m, receiver, WAITER);
            m.set_member(&waiter, "%waits", act.name.into());
            return Ok(Some(waiter));
        }
        (HELPERS, name) => (name.to_owned(), Some(Helper::Other)),
        (WAITER, _) => (
            format!(
                "WaitUntil{}",
                m.field_of(receiver, "%waits").and_then(|it| it.key()).unwrap_or_default()
            ),
            None,
        ),
        (CLIENT, _) => (
            S3_HELPERS.iter().find(|it| it.0 == act.verb()).map_or(act.name, |it| it.1).to_owned(),
            None,
        ),
        _ => return facades::method(m, act),
    };
    let Some(client) = typed(m, receiver, at) else { return Ok(None) };
    let Some((operation, form)) = client.sdk.operation(client.service, &name) else {
        return Ok(Some(Value::unknown()));
    };
    let input = input(m, act, operation, client.service)?;
    let deadline = act.arguments.values().find_map(|it| m.field_of(it, "%after"));
    let helper = helper.or(form.helper);
    let mut flow = send(m, receiver, Sending { operation, input, helper, deadline }, at);
    if helper == Some(Helper::Other) {
        flow = flow.map(|page| Value::unknown().descended(page.marks.lineage));
        m.note_lazy(at, &flow);
    } else if operation == "HeadObject" && act.name.starts_with("Does") {
        flow = flow.map(|reply| reply.derive(Value::unknown()));
    }
    let is_async = act.name.ends_with("Async") || m.field_of(receiver, "%async").is_some();
    if is_async { m.promise_of(flow) } else { flow }.map(Some)
}

fn input(m: &mut Machine<'_>, act: &Act<'_>, operation: &str, service: &str) -> Flow {
    let first = act.arguments.get(0, "request").cloned().unwrap_or_else(Value::null);
    let first = first
        .chain()
        .and_then(Chain::made)
        .filter(|_| act.class == WAITER)
        .map_or(first.clone(), |it| it.arguments.nth(0));
    let is_modern = m.is_java() && m.field_of(act.receiver, "%v1").is_none();
    let given: Vec<_> =
        act.arguments.positional.iter().filter(|it| kind_of(m, it).is_none()).cloned().collect();
    let is_request = |it: &Value| builders::class_of(m, it).is_some() || it.is_function();
    if is_modern
        || first.options().iter().any(is_request)
        || (given.len() == 1 && first.is_unknown())
    {
        let request = builders::built(m, first, act.at)?;
        // S3's older SDKs have a name of their own for this.
        if let Some(bucket) = m.field_of(&request, "BucketName").filter(|_| service == "s3") {
            m.set_member(&request, "Bucket", bucket);
        }
        return Ok(request);
    }
    let names =
        [operation, service].into_iter().find_map(|it| SHORT_FORMS.iter().find(|row| row.0 == it));
    let is_open = names.is_none_or(|it| it.0 != operation) && service != "s3" && !given.is_empty();
    Ok(m.heap.record(names.into_iter().flat_map(|it| it.1).copied().zip(given), is_open))
}

fn typed(m: &mut Machine<'_>, client: &Value, at: At) -> Option<TypedClient> {
    let service = catalog::service_of_module(m.field_of(client, "%service")?.text()?)?;
    let (sdk, package) = match m.field_of(client, "%v1") {
        Some(_) => (Sdk::JavaV1, "com.amazonaws:aws-java-sdk"),
        None if m.is_java() => (Sdk::JavaV2, "software.amazon.awssdk"),
        None => (classes::dotnet_sdk(m, at), classes::DOTNET_CORE),
    };
    let built = m.field_of(client, "%built").and_then(|it| it.origin).zip(client.object());
    let made = |(at, state)| {
        Rc::new(Made { arguments: Arguments::of(listed(m, client, "%given")), at, state })
    };
    Some(TypedClient {
        sdk: SDKS.iter().find(|it| it.sdk == sdk)?,
        service,
        package: package.to_owned(),
        options: listed(m, client, "%options"),
        built: built.map(made).into_iter().collect(),
    })
}

/// Makes a call, and returns its reply or throws.
fn send(m: &mut Machine<'_>, client: &Value, mut sending: Sending, at: At) -> Flow {
    let Some(typed) = typed(m, client, at) else { return Ok(Value::unknown()) };
    let for_request = m
        .field_of(&sending.input, "OverrideConfiguration")
        .and_then(|it| m.field_of(&it, "ApiCallTimeout"));
    sending.deadline =
        sending.deadline.or(for_request).or_else(|| settings::deadline(m, &typed.options, at));
    let operation = sending.operation;
    let flow = typed.send(m, sending, at);
    if let Some(reply) = flow.as_ref().ok().and_then(Value::object) {
        m.heap.set(reply, REPLY_TO, operation.into());
    }
    failures::thrown(m, client, flow)
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let written = |text: &str| Value::from(text).written_at(act.at);
    Ok(Some(match (act.class, act.name) {
        (CLIENT, "Paginators") => recast(m, act.receiver, HELPERS),
        ("InvocationType", "EVENT" | "Event" | "DRY_RUN" | "DryRun") => written("Event"),
        ("InvocationType", "REQUEST_RESPONSE" | "RequestResponse") => written("RequestResponse"),
        ("SyncExecutionStatus", name) => written(name),
        ("RetryMode" | "RequestRetryMode" | "DefaultsMode", name) => {
            written(name.trim_end_matches("_V2").to_lowercase().as_str())
        }
        ("PredefinedRetryPolicies", name) => {
            let none = (name == "NO_RETRY_POLICY").then(|| ("MaxErrorRetry", written("0")));
            part_with(m, settings::KIND, none, act.at)
        }
        _ => return Ok(facades::property(m, act)),
    }))
}
