//! The AWS SDK for Go, versions 1 and 2. A configuration is a record, which each client copies.

mod config;

use ninefold_model::{SDK_DEFAULTS, Sdk, Symptom};

use self::config::{configure, merged, options};
use super::Helper;
use super::failures::Failure;
use super::typed::{Form, Sending, TypedClient, TypedSdk};
use crate::catalog;
use crate::ir::{Fails, Operator};
use crate::library::structs::{copy, is_a};
use crate::library::values::go::{CODE, STATUS, no_error, short_name, time_allowed};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Machine, OTHER_RESULTS, Shape, Value};

const V1_MODULE: &str = "github.com/aws/aws-sdk-go";
const V2_MODULE: &str = "github.com/aws/aws-sdk-go-v2";
/// Where a client's state holds its configuration.
const CONFIG: &str = "%config";

static V1: TypedSdk = TypedSdk {
    sdk: Sdk::GoV1,
    forms: &[
        Form::new("", "", None, 0),
        Form::new("", "WithContext", None, 1),
        Form::new("", "Request", None, 0),
        Form::new("", "Pages", Some(Helper::Other), 0),
        Form::new("", "PagesWithContext", Some(Helper::Other), 1),
        Form::new("WaitUntil", "", Some(Helper::Waiter), 0),
        Form::new("WaitUntil", "WithContext", Some(Helper::Waiter), 1),
    ],
    error,
};

static V2: TypedSdk = TypedSdk {
    sdk: Sdk::GoV2,
    forms: &[
        Form::new("", "", None, 1),
        Form::new("New", "Paginator", Some(Helper::Other), 1),
        Form::new("New", "Waiter", Some(Helper::Waiter), 1),
    ],
    error: |m, failure| {
        let error = error(m, failure);
        m.set_member(&error, "name", "OperationError".into());
        error
    },
};

/// A package's SDK, and its path inside that.
fn sdk_of(package: &str) -> Option<(&'static TypedSdk, &str)> {
    let inside = |module| package.strip_prefix(module)?.strip_prefix('/');
    inside(V2_MODULE).map(|path| (&V2, path)).or(inside(V1_MODULE).map(|path| (&V1, path)))
}

fn service_of(package: &str) -> Option<(&'static TypedSdk, &'static str)> {
    let (sdk, path) = sdk_of(package)?;
    Some((sdk, catalog::service_of_module(path.strip_prefix("service/")?)?))
}

pub(in crate::library) fn constant(package: &str, name: &str) -> Option<Value> {
    sdk_of(package)?;
    let plain = ["ErrCode", "InvocationType"]
        .iter()
        .find_map(|start| name.strip_prefix(start))
        .map(str::to_owned);
    let mode = || name.strip_prefix("RetryMode").map(str::to_lowercase);
    let status = || name.strip_prefix("SyncExecutionStatus").map(str::to_uppercase);
    plain.or_else(mode).or_else(status).filter(|it| !it.is_empty()).map(|it| it.as_str().into())
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, name, at) = (call.arguments.nth(0), call.name(), call.at);
    if short_name(call.package()) == "xray" && name.starts_with("AWS")
        || short_name(call.package()) == "ptr"
    {
        return Ok(Some(first));
    }
    let Some((_, path)) = sdk_of(call.package()) else { return Ok(None) };
    if let Some(result) = configure(m, call, short_name(path))? {
        return Ok(Some(result));
    }
    let calls: Vec<_> = call.chain.calls().collect();
    if matches!(short_name(path), "s3manager" | "manager" | "transfermanager") {
        return transfer(m, call);
    }
    let Some((sdk, service)) = service_of(call.package()) else {
        return Ok(path.ends_with("/types").then_some(first));
    };
    let using = |client: Value, method| Call {
        sdk,
        service,
        client,
        method,
        arguments: call.arguments.clone(),
    };
    match calls[..] {
        [("New" | "NewFromConfig", made)] => {
            let config = merged(m, call.arguments, at)?;
            m.heap.set(made.state, CONFIG, config);
            Ok(Some(call.chain.clone().into()))
        }
        [("New" | "NewFromConfig", _), _] => using(call.chain.before(1).into(), name).make(m, at),
        [(helper, made), ("NextPage" | "Wait" | "WaitForOutput", _)] => {
            let mut call = using(made.arguments.nth(0), helper);
            if name == "NextPage" {
                call.arguments
                    .positional
                    .insert(1.min(call.arguments.positional.len()), made.arguments.nth(1));
            }
            let results = call.make(m, at)?;
            Ok(results.map(|it| {
                if name == "Wait" {
                    m.items(&it).and_then(|mut it| it.pop()).unwrap_or(it)
                } else {
                    it
                }
            }))
        }
        [_, ("HasMorePages", _)] => Ok(Some(Value::unknown())),
        _ => Ok(Some(call.chain.clone().into())),
    }
}

/// A call on a client that was lost track of, which its request's type tells of; and sessions' methods.
pub(in crate::library) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    if is_a(m, call.receiver, "Config") && call.name == "Copy" {
        let given = [call.receiver].into_iter().chain(&call.arguments.positional).cloned();
        return merged(m, &Arguments::of(given), call.at).map(Some);
    }
    let of_request = |value: &Value| {
        let (package, class) = builders::class_of(m, value)?.rsplit_once('.')?;
        service_of(package).filter(|_| class.ends_with("Input"))
    };
    let is_lost = m.heap.shaped(call.receiver, Shape::Instance).is_none();
    let Some((sdk, service)) = call.arguments.values().find_map(of_request).filter(|_| is_lost)
    else {
        return Ok(None);
    };
    Call {
        sdk,
        service,
        client: Value::unknown(),
        method: call.name,
        arguments: call.arguments.clone(),
    }
    .make(m, call.at)
}

/// A call of a client's method, or of a helper's that is named after its operation.
struct Call<'c> {
    sdk: &'static TypedSdk,
    service: &'static str,
    client: Value,
    method: &'c str,
    arguments: Arguments,
}

impl Call<'_> {
    fn make(self, m: &mut Machine<'_>, at: At) -> Answer {
        let Some((operation, form)) = self.sdk.operation(self.service, self.method) else {
            return Ok(None);
        };
        if form.suffix == "Request" {
            let (sdk, service, client, arguments) =
                (self.sdk, self.service, self.client, self.arguments);
            let send = Value::native(move |m, _, at| {
                let call = Call {
                    sdk,
                    service,
                    client: client.clone(),
                    method: operation,
                    arguments: arguments.clone(),
                };
                let flow = call.send(m, operation, &V1.forms[0], at);
                m.as_results(Fails::InLastOf(1), flow, false)
            });
            let request = m.heap.record([("Send", send)], true);
            return Ok(Some(m.heap.list(vec![request, Value::unknown()], false)));
        }
        let mut flow = self.send(m, operation, form, at);
        let gives_reply = self.sdk.sdk == Sdk::GoV2 || form.helper.is_none();
        if let (Ok(page), false) = (&flow, gives_reply) {
            let each_page = self.arguments.nth(form.input + 1);
            if each_page.is_function() {
                m.call(&each_page, Arguments::starting([page.clone()]), at)?;
            }
            flow = Ok(no_error());
        }
        // Version 1 returns an empty reply with its error.
        if let (Err(Jump::Throw(error)), Sdk::GoV1) = (&flow, self.sdk.sdk) {
            let empty = m.heap.record([], false);
            m.set_member(error, OTHER_RESULTS, empty);
        }
        m.as_results(Fails::InLastOf(1 + usize::from(gives_reply)), flow, false).map(Some)
    }

    /// The highest of the values that version 1's `MaxRetries` may have, unless its default is.
    fn highest_limit(&self, m: &Machine<'_>, config: &Value) -> Option<Value> {
        let limit = m.field_of(config, "MaxRetries").filter(|it| it.options().len() > 1)?;
        let row = SDK_DEFAULTS.iter().find(|it| it.sdk == Sdk::GoV1)?;
        let attempts =
            if self.service == "dynamodb" { row.dynamodb_attempts } else { row.attempts };
        let mut ranked = Vec::new();
        for option in limit.options() {
            let written = if option.is_null() { None } else { Some(option.number()?) };
            let written = written.filter(|it| *it >= 0.0).map(|it| it as u64);
            ranked.push((written.unwrap_or(attempts - 1), written.is_some(), option));
        }
        let (_, is_written, highest) = ranked.into_iter().max_by_key(|it| (it.0, it.1))?;
        is_written.then(|| highest.clone())
    }

    fn send(&self, m: &mut Machine<'_>, operation: &'static str, form: &Form, at: At) -> Flow {
        let input = copy(m, &self.arguments.nth(form.input));
        // An environment variable that is not set reads as empty, and names nothing.
        for (name, _) in input
            .object()
            .iter()
            .flat_map(|&id| m.heap.get(id).fields.clone())
            .filter(|it| it.1.text() == Some(""))
            .collect::<Vec<_>>()
        {
            m.set_member(&input, &name, Value::unknown());
        }
        let allowed = time_allowed(m, &self.arguments.nth(0)).filter(|_| form.input > 0);
        let deadline = allowed.map(|it| m.binary(Operator::Divide, &it, &1e6.into(), at));
        m.for_each_option(&self.client, at, &mut |m, client| {
            let made =
                client.chain().and_then(|it| it.call_named(&["New", "NewFromConfig"])).cloned();
            let mut config =
                made.as_ref().and_then(|made| m.heap.field(made.state, CONFIG)).cloned().into();
            let changes = self.arguments.after(2).positional;
            if self.sdk.sdk == Sdk::GoV2 && form.helper.is_none() && !changes.is_empty() {
                config = merged(m, &Arguments::of([config].into_iter().chain(changes)), at)?;
            }
            if let Some(limit) = self.highest_limit(m, &config) {
                config = copy(m, &config);
                m.set_member(&config, "MaxRetries", limit);
            }
            let package = if self.sdk.sdk == Sdk::GoV1 { V1_MODULE } else { V2_MODULE }.to_owned();
            let (options, built) = (vec![options(m, &config, at)?], Vec::from_iter(made));
            let sending = Sending {
                operation,
                input: input.clone(),
                helper: form.helper,
                deadline: deadline.clone(),
            };
            TypedClient { sdk: self.sdk, service: self.service, package, options, built }
                .send(m, sending, at)
        })
    }
}

/// S3's uploader and downloader, as the one operation that carries the data.
fn transfer(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (Some((sdk, _)), Some((maker, made))) = (sdk_of(call.package()), call.chain.calls().next())
    else {
        return Ok(None);
    };
    let method = match call.name().trim_end_matches("WithContext") {
        "Upload" | "UploadObject" => "PutObject",
        "Download" | "DownloadObject" => "GetObject",
        _ => return Ok(Some(call.chain.clone().into())),
    };
    let mut client = made.arguments.nth(0);
    if sdk.sdk == Sdk::GoV1 && !maker.ends_with("WithClient") {
        let new = Chain::package(&format!("{V1_MODULE}/service/s3")).member("New");
        client = Chain::called(
            &new,
            crate::machine::Made {
                arguments: made.arguments.clone(),
                at: made.at,
                state: made.state,
            },
        )
        .into();
        m.heap.set(made.state, CONFIG, made.arguments.nth(0));
    }
    let is_request =
        |it: &&Value| builders::class_of(m, it).is_some_and(|class| class.ends_with("Input"));
    let input = call.arguments.values().find(is_request).cloned().into();
    let arguments = Arguments::of([call.arguments.nth(0), input]);
    let form = Form::new("", "", Some(Helper::Other), 1);
    let flow =
        Call { sdk, service: "s3", client, method, arguments }.send(m, method, &form, call.at);
    m.as_results(Fails::InLastOf(2), flow, false).map(Some)
}

fn error(m: &mut Machine<'_>, failure: &Failure<'_>) -> Value {
    let (code, classes) = match failure.fault.symptom {
        Symptom::Timeout => ("RequestError", vec!["DeadlineExceeded"]),
        _ => (
            failure.fault.code,
            vec![failure.fault.code, "APIError", "RequestFailure", "ResponseError"],
        ),
    };
    let message = format!("{} {}, {code}: {}", failure.service, failure.operation, failure.message);
    let fields =
        [(CODE, code.into()), (STATUS, failure.status.clone()), ("name", Value::unknown())];
    m.error(&[classes, vec!["OperationError", "Error"]].concat(), message.as_str().into(), fields)
}
