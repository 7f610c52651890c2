//! How Go is run: Lambda's runtime, and the packages that are not read.

mod builtins;
mod contexts;
mod decoding;
mod errors;
mod standard;

use super::structs;
use super::{Answer, Method, Support, Use, aws, builders, executable, http, language, retry};
use crate::library::values::go::{no_error, short_name, succeeded};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Machine, Marks, Shape, Value};
use crate::project::is_major_version;

pub(super) static SUPPORT: Support = Support {
    models: &[
        builtins::call,
        logging,
        aws::go::call,
        http::go::call,
        retry::go::call,
        errors::call,
        contexts::call,
        decoding::call,
        standard::call,
        runtime,
        language::call,
        unmodelled,
    ],
    method,
    member,
    missing: promoted,
    package,
    start: executable::start,
    invoke,
    ..Support::BARE
};

const LOGGERS: [&str; 8] = ["glog", "klog", "log", "logr", "logrus", "slog", "zap", "zerolog"];

/// The last parts of the paths of packages that keep functions as routes.
const ROUTERS: [&str; 7] = ["chi", "echo", "fiber", "gin", "http", "httprouter", "mux"];

/// Packages that talk to a network, or retry, in ways that are not modelled.
const UNCOUNTED: [&str; 24] = [
    "database/sql",
    "github.com/IBM/sarama",
    "github.com/elastic/go-elasticsearch",
    "github.com/failsafe-go/",
    "github.com/go-redis/",
    "github.com/go-resty/resty",
    "github.com/google/go-github",
    "github.com/guregu/dynamo",
    "github.com/hashicorp/go-retryablehttp",
    "github.com/jackc/pgx",
    "github.com/jmoiron/sqlx",
    "github.com/opensearch-project/",
    "github.com/redis/",
    "github.com/segmentio/kafka-go",
    "github.com/sethvargo/go-retry",
    "github.com/shurcooL/githubv4",
    "github.com/shurcooL/graphql",
    "github.com/slack-go/",
    "github.com/stripe/",
    "github.com/valyala/fasthttp",
    "go.mongodb.org/",
    "google.golang.org/grpc",
    "gorm.io/",
    "net/smtp",
];

fn package(m: &mut Machine<'_>, path: &str) -> Value {
    let path = path.split('/').filter(|part| !is_major_version(part)).collect::<Vec<_>>().join("/");
    let is_plain =
        is_standard(&path) && !["database", "net", "os/exec"].iter().any(|it| path.starts_with(it));
    m.survey.uses_opaque_package |= !is_plain && !path.starts_with("github.com/aws/");
    Chain::package(&path).into()
}

fn is_standard(package: &str) -> bool {
    package.split('/').next().is_some_and(|host| !host.contains('.'))
}

fn member(_: &mut Machine<'_>, chain: &Chain, name: &str) -> Option<Value> {
    let package = chain.steps.is_empty().then_some(&*chain.package)?;
    standard::constant(package, name)
        .or_else(|| http::go::constant(package, name))
        .or_else(|| aws::go::constant(package, name))
}

fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    for method in
        [errors::method, contexts::method, aws::go::method, http::go::method, standard::method]
    {
        if let Some(result) = method(m, call)? {
            return Ok(Some(result));
        }
    }
    if is_fatal(call.name) {
        return m.exit().map(Some);
    }
    if builders::class_of(m, call.receiver).is_none() {
        return structs::call_by_name(m, call.receiver, call.name, call.arguments, call.at);
    }
    let sets = ["Set", "With"]
        .iter()
        .any(|verb| call.name.len() > verb.len() && call.name.starts_with(verb));
    if sets {
        return builders::method(m, call);
    }
    // A counter or a map of the standard library may keep news of a failure.
    if !matches!(call.name, "Done" | "Lock" | "Unlock") {
        m.note_outside_call(call.arguments);
    }
    Ok(None)
}

/// A field or method that a struct has through one that it embeds.
fn promoted(m: &mut Machine<'_>, value: &Value, name: &str, at: At) -> Answer {
    let class = m.heap.shaped(value, Shape::Instance).and_then(|it| it.parent);
    let names = class.and_then(|it| m.items(m.heap.field(it, "%embedded")?)).unwrap_or_default();
    let mut embedded: Vec<_> =
        names.iter().filter_map(|it| m.field_of(value, it.text()?)).collect();
    // A package's value seems to have any member.
    embedded.sort_by_key(|it| it.chain().is_some());
    for inner in embedded {
        let found = m.nested(|m| m.member(&inner, name, at))?;
        if !found.is_null() {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn is_fatal(name: &str) -> bool {
    name.starts_with("Fatal") || name.starts_with("Panic")
}

fn logging(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (package, name) = (short_name(call.package()), call.name());
    let prints = package == "fmt" && (name.starts_with("Print") || name.starts_with("Fprint"));
    if !(prints || LOGGERS.contains(&package)) || (call.function().is_some() && !m.invoked) {
        return Ok(None);
    }
    if is_fatal(name) {
        return m.exit().map(Some);
    }
    let is_short = call.chain.steps.len() < 3;
    Ok(Some(if is_short { call.chain.clone() } else { call.callee.before(1) }.into()))
}

/// Lambda's runtime, and the routers and adapters that stand between it and the program.
fn runtime(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, name, at) = (call.arguments.nth(0), call.name(), call.at);
    let is_adapter = ["aws-lambda-go-api-proxy", "algnhsa", "apex/gateway"]
        .iter()
        .any(|it| call.package().contains(it));
    Ok(Some(match (call.package().strip_prefix("github.com/aws/aws-lambda-go/"), name) {
        (Some("lambda"), _) if name.starts_with("Start") => {
            let handler = call.arguments.nth(usize::from(name.ends_with("WithContext")));
            let handler = if handler.object().is_some() {
                m.member(&handler, "Invoke", at)?
            } else {
                handler
            };
            executable::set_handler(m, handler);
            Value::null()
        }
        (Some("lambda"), "NewHandler" | "NewHandlerWithOptions") => first,
        // It answers CloudFormation with the error.
        (Some("cfn"), "LambdaWrap" | "LambdaWrapSNS") => Value::native(move |m, arguments, _| {
            let results = m.call(&first, arguments, at)?;
            if m.thrown_from_results(results).is_err() {
                m.note_caught(at);
                m.note_outside_call(&Arguments::of([Value::unknown().marked(Marks::FAILED)]));
            }
            Ok(no_error())
        }),
        _ if is_adapter && name.starts_with("Proxy") && m.invoked => {
            let response = executable::run_routes(m, at)?;
            succeeded(m, response)
        }
        _ if !m.invoked && (is_adapter || ROUTERS.contains(&short_name(call.package()))) => {
            return add_routes(m, call);
        }
        _ => return Ok(None),
    }))
}

fn add_routes(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let last = call.arguments.positional.last().cloned().into();
    let serves = m.heap.shaped(&last, Shape::Instance).is_some();
    let route = if serves { m.member(&last, "ServeHTTP", call.at)? } else { last };
    let router = call.callee.before(1).into();
    match call.name() {
        _ if !route.is_function() => return Ok(None),
        "HandlerFunc" | "WrapF" | "WrapH" => return Ok(Some(route)),
        "Use" | "With" => {}
        "Route" | "Group" => _ = m.call(&route, Arguments::of([Value::clone(&router)]), call.at)?,
        _ => executable::add_route(m, route),
    }
    Ok(Some(router))
}

fn unmodelled(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if is_fatal(call.name()) {
        return m.exit().map(Some);
    }
    if UNCOUNTED.iter().any(|start| call.package().starts_with(start)) {
        m.note_uncounted(call.at, call.package());
    } else if call.package() == "reflect" {
        if call.name() == "Call" {
            m.not_followed(call.at, "a function is chosen at run time, through `reflect`");
        }
        return Ok(Some(Chain::package("reflect").into()));
    } else if is_standard(call.package())
        && call.function().is_none()
        && short_name(call.package()) != "http"
    {
        return Ok(Some(executable::computed(m, call.arguments.values())));
    }
    Ok(None)
}

fn invoke(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let arguments = executable::arguments_for(handler, contexts::background(m, at));
    let results = m.call(handler, arguments, at)?;
    let result = m.thrown_from_results(results).map_err(|jump| match jump {
        Jump::Throw(error) if error.chain().is_some() => {
            Jump::Throw(error.derive(Value::unknown()))
        }
        other => other,
    })?;
    structs::as_json(m, &result, 4, at)
}
