//! The AWS SDK for JavaScript, versions 2 and 3.

use ninefold_model::Sdk;

use super::{Helper, Request};
use crate::case::pascal_case;
use crate::catalog;
use crate::library::language::call_back;
use crate::library::{Answer, Method, Use};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Machine, ObjectId, Value};

const V2: &str = "aws-sdk";
const DOCUMENTS: &str = "@aws-sdk/lib-dynamodb";
/// The keys under which `AWS.config` is kept, and a client's copy of it.
const GLOBAL_CONFIG: &str = "aws-sdk.config.";
const INHERITED: &str = "%inherited";

pub(super) fn is_sdk(chain: &Chain) -> bool {
    let is_v3 = chain.package.starts_with("@aws-sdk/client-") || &*chain.package == DOCUMENTS;
    is_v3 || &*chain.package == V2
}

pub(in crate::library) fn is_v2_class(name: &str) -> bool {
    service_of_v2(name).is_some()
}

/// The service of a class, or of its file in `aws-sdk/clients`, which has the name in lower case.
fn service_of_v2(name: &str) -> Option<&'static str> {
    const MIXED_CASE: [&str; 10] = [
        "ApiGatewayManagementApi",
        "CloudFormation",
        "CloudWatch",
        "CloudWatchEvents",
        "CloudWatchLogs",
        "CognitoIdentityServiceProvider",
        "DynamoDB",
        "EventBridge",
        "SecretsManager",
        "StepFunctions",
    ];
    let mixed = MIXED_CASE
        .iter()
        .find(|class| class.eq_ignore_ascii_case(name))
        .map(|class| (*class).to_owned());
    let spellings =
        [name.to_owned(), name.to_uppercase(), pascal_case(name)].into_iter().chain(mixed);
    spellings.into_iter().find_map(|class| catalog::service_of_js_class(&class))
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, name) = (call.arguments.nth(0), call.name());
    match call.package() {
        _ if is_tracing(name) => Ok(Some(first)),
        V2 => call_v2(m, call),
        _ if name == "send" && (is_sdk(call.chain) || has_command(m, &first)) => {
            send_command(m, &call.chain.before(1).into(), call.arguments, call.at).map(Some)
        }
        "@aws-sdk/lib-storage" if name == "done" => {
            let given = call.chain.call_named(&["Upload"]).map(|made| made.arguments.nth(0)).into();
            let (client, input) =
                (m.option(&given, "client").into(), m.option(&given, "params").into());
            send_v3(
                m,
                &client,
                Some("@aws-sdk/client-s3"),
                Some("PutObject"),
                None,
                Arguments::of([input]),
                call.at,
            )
            .map(Some)
        }
        package if is_sdk(call.chain) => {
            let service = service_of(package).unwrap_or_default();
            let waiter = name.strip_prefix("waitUntil").or(name.strip_prefix("waitFor"));
            let helper = waiter
                .and_then(|it| catalog::waiter_operation(service, it))
                .or(name.strip_prefix("paginate"));
            let (client, operation, arguments) = match (helper, call.chain.calls().count()) {
                (Some(operation), 1) => {
                    (m.option(&first, "client").into(), operation, call.arguments.after(1))
                }
                (None, 2) if operation_of(service, name).is_some() => {
                    (call.chain.before(1).into(), name, call.arguments.clone())
                }
                _ => return Ok(None),
            };
            let pages = name.starts_with("paginate");
            let helper = helper.map(|_| if pages { Helper::Other } else { Helper::Waiter });
            let result =
                send_v3(m, &client, Some(package), Some(operation), helper, arguments, call.at)?;
            Ok(Some(if pages {
                Value::promise(
                    m.settle(result).map(|page| Value::unknown().descended(page.marks.lineage)),
                )
            } else {
                result
            }))
        }
        _ => Ok(None),
    }
}

/// Handles what looks like a client's method, on a value that was lost track of.
pub(in crate::library) fn call_on_unknown_client(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if !receiver.is_unknown() && !receiver.is_null() {
        return Ok(None);
    }
    let first = arguments.nth(0);
    if is_tracing(name) {
        return Ok(Some(first));
    }
    if name == "send" && has_command(m, &first) {
        return send_command(m, &Value::unknown(), arguments, at).map(Some);
    }
    let on_client = || {
        m.span(at)
            .text()
            .split(".send")
            .next()
            .is_some_and(|it| it.to_lowercase().ends_with("client"))
    };
    if name == "promise" || (name == "send" && on_client()) {
        m.not_followed(at, format!("the client and operation of a `.{name}()` could not be found"));
    }
    Ok(None)
}

/// X-Ray's and Powertools' wrappers, which return the client or module that they are given.
fn is_tracing(name: &str) -> bool {
    name.starts_with("captureAWS") || name.starts_with("captureHTTPs")
}

fn service_of(package: &str) -> Option<&'static str> {
    if package == DOCUMENTS { Some("dynamodb") } else { catalog::service_of_js_package(package) }
}

/// The operation of a method or command. The document clients drop `Item` from theirs.
fn operation_of(service: &str, name: &str) -> Option<&'static str> {
    let suffixes: &[&str] = if service == "dynamodb" { &["", "Item", "Items"] } else { &[""] };
    suffixes.iter().find_map(|suffix| catalog::operation(service, &format!("{name}{suffix}")))
}

fn has_command(m: &Machine<'_>, value: &Value) -> bool {
    value.options().iter().any(|option| command(&m.foreign_part(option)).is_some())
}

/// A command's package, its name and its input.
fn command(value: &Value) -> Option<(&str, &str, Value)> {
    let chain = value.chain().filter(|chain| is_sdk(chain))?;
    Some((&chain.package, chain.name().strip_suffix("Command")?, chain.made()?.arguments.nth(0)))
}

fn send_command(m: &mut Machine<'_>, client: &Value, arguments: &Arguments, at: At) -> Flow {
    m.for_each_option(&arguments.nth(0), at, &mut |m, option| {
        let option = m.foreign_part(option);
        let found = command(&option);
        if found.is_none() {
            m.not_followed(at, "the command of a `.send()` could not be found");
        }
        let mut given = arguments.clone();
        given.positional.splice(
            ..given.positional.len().min(1),
            [found.as_ref().map(|it| it.2.clone()).into()],
        );
        let (package, name) = found.map(|(package, name, _)| (package, name)).unzip();
        send_v3(m, client, package, name, None, given, at)
    })
}

/// Sends an operation. `arguments` are its input, then options or a callback.
fn send_v3(
    m: &mut Machine<'_>,
    client: &Value,
    package: Option<&str>,
    name: Option<&str>,
    helper: Option<Helper>,
    arguments: Arguments,
    at: At,
) -> Flow {
    let client = m.foreign_part(client);
    let first_argument =
        |chain: &Chain| chain.calls().next().map(|(_, made)| made.arguments.nth(0));
    let chain = client.chain().filter(|chain| is_sdk(chain));
    let wrapped =
        chain.filter(|chain| &*chain.package == DOCUMENTS).map(|it| first_argument(it).into());
    if let Some(inner) = wrapped.or(Some(client.clone()).filter(|it| it.options().len() > 1)) {
        return m.for_each_option(&inner, at, &mut |m, inner| {
            let inner = if inner.options().len() > 1 { &Value::unknown() } else { inner };
            m.nested(|m| {
                send_v3(m, inner, package.or(Some(DOCUMENTS)), name, helper, arguments.clone(), at)
            })
        });
    }
    let package =
        package.or(chain.map(|chain| &*chain.package)).unwrap_or("@aws-sdk/client-unknown");
    let service = service_of(package);
    let request = Request {
        sdk: Sdk::JsV3,
        package: if package == DOCUMENTS { "@aws-sdk/client-dynamodb" } else { package }.to_owned(),
        service: service.map(str::to_owned),
        operation: name
            .map(|name| operation_of(service.unwrap_or_default(), name).unwrap_or(name).to_owned()),
        options: vec![chain.and_then(first_argument).into()],
        input: arguments.nth(0),
        resource: None,
        signal: arguments.nth(1).object().and_then(|it| m.heap.field(it, "abortSignal")).cloned(),
        helper,
        built: chain
            .and_then(|it| it.calls().next())
            .map(|(_, made)| made.clone())
            .into_iter()
            .collect(),
    };
    finish(m, &request, &arguments, at)
}

/// Sends a request, and gives the result to the callback if there is one, or else as a promise.
fn finish(m: &mut Machine<'_>, request: &Request, arguments: &Arguments, at: At) -> Flow {
    let flow = request.send(m, at);
    let result = m.settled(flow)?;
    match arguments.positional.last().filter(|last| last.is_function()) {
        Some(callback) => call_back(m, callback, result, at),
        None => m.promise_of(result.map_err(Jump::Throw)),
    }
}

fn call_v2(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let calls: Vec<_> = call.chain.calls().collect();
    let (method, made) = match calls[..] {
        [("update", _)] if call.chain.has("config") => {
            let given = call.arguments.nth(0).object().map(|id| m.heap.get(id).fields.clone());
            for (name, value) in given.unwrap_or_default() {
                m.heap.set(ObjectId::PACKAGE_STATE, format!("{GLOBAL_CONFIG}{name}"), value);
            }
            return Ok(Some(Value::null()));
        }
        // A client copies the global configuration when it is made.
        [(_, made)] => {
            let state = m.heap.get(ObjectId::PACKAGE_STATE).fields.clone();
            let global = state
                .iter()
                .filter_map(|(key, it)| Some((key.strip_prefix(GLOBAL_CONFIG)?, it.clone())));
            let inherited = m.heap.record(global, false);
            m.heap.set(made.state, INHERITED, inherited);
            return Ok(None);
        }
        [_, method] if call.function().is_some() => method,
        [_, method, .., ("promise" | "send" | "createReadStream" | "eachPage", _)] => method,
        _ => return Ok(None),
    };
    let mut names = call.chain.steps.iter().map(|step| &*step.name);
    let Some(service) = names.by_ref().take_while(|&name| name != method).find_map(service_of_v2)
    else {
        m.not_followed(
            call.at,
            format!("the service that `{method}` is called on could not be found"),
        );
        return Ok(None);
    };
    let (operation, input) = match method {
        "upload" => (Some("PutObject"), 0),
        "waitFor" => {
            (made.arguments.nth(0).text().and_then(|it| catalog::waiter_operation(service, it)), 1)
        }
        _ => (operation_of(service, method), 0),
    };
    let Some(operation) = operation else { return Ok(None) };
    let own = calls[0].1.arguments.nth(0);
    let wrapped = own.object().and_then(|id| m.heap.field(id, "service")).and_then(Value::chain);
    let client = wrapped.and_then(Chain::made).unwrap_or(calls[0].1);
    let inherited = m.heap.field(client.state, INHERITED).cloned();
    let request = Request {
        sdk: Sdk::JsV2,
        package: V2.to_owned(),
        service: Some(service.to_owned()),
        operation: Some(operation.to_owned()),
        options: inherited.into_iter().chain([client.arguments.nth(0)]).collect(),
        input: made.arguments.nth(input),
        resource: None,
        signal: None,
        helper: (method == "waitFor").then_some(Helper::Waiter),
        built: vec![client.clone()],
    };
    finish(m, &request, call.arguments, call.at).map(Some)
}
