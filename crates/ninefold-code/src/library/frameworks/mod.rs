//! What stands between Lambda and the program's functions: routers, middleware and batch processors.

mod middy;

use self::middy::middy;
use super::{Answer, Use, batch_reply};
use crate::machine::{Arguments, Jump, Machine, Marks, ObjectId, Source, Value};

/// Packages that keep the functions they are given as routes, or run such routes for an event. All
/// of them turn an error into a response.
const ROUTERS: [&str; 24] = [
    "@aws-lambda-powertools/event-handler",
    "@codegenie/serverless-express",
    "@fastify/aws-lambda",
    "@koa/router",
    "@slack/bolt",
    "@vendia/serverless-express",
    "apig_wsgi",
    "aws-lambda-fastify",
    "aws-serverless-express",
    "awsgi",
    "cfn_custom_resource",
    "chalice",
    "crhelper",
    "express",
    "fastapi",
    "fastify",
    "flask",
    "hono",
    "koa",
    "koa-router",
    "lambda-api",
    "mangum",
    "serverless-http",
    "serverless_wsgi",
];

/// The methods that run the routes. So does calling an application or an adapter itself.
const DISPATCHERS: [&str; 7] =
    ["resolve", "async_resolve", "run", "response", "handle_request", "lambda_handler", "proxy"];

/// Powertools' errors that its resolvers answer with a status.
const HTTP_ERRORS: [&str; 7] = [
    "BadRequestError",
    "ForbiddenError",
    "InternalServerError",
    "NotFoundError",
    "ServiceError",
    "ServiceUnavailableError",
    "UnauthorizedError",
];

/// Where the classes that `exception_handler` was given are kept.
const HANDLED: &str = "%handled";

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let is_powertools = call.package() == "aws_lambda_powertools";
    match call.package() {
        "@middy/core" => Ok(Some(middy(m, call.arguments.nth(0)))),
        "@middy/http-router" | "@middy/ws-router" => {
            let routes = m.items(&call.arguments.nth(0)).unwrap_or_default();
            Ok(Some(Value::any_of(routes.iter().filter_map(|route| m.option(route, "handler")))))
        }
        "@aws-lambda-powertools/batch" => batch(m, call),
        _ if is_powertools && call.chain.has("batch") => batch(m, call),
        _ if is_powertools && call.name() == "lambda_handler_decorator" => {
            Ok(call.function().cloned().map(middleware_factory))
        }
        _ if is_powertools && call.chain.has("event_handler") => router(m, call, false),
        package if ROUTERS.contains(&package) => router(m, call, true),
        _ => Ok(None),
    }
}

fn router(m: &mut Machine<'_>, call: &Use<'_>, catches_all: bool) -> Answer {
    let is_function = |value: &Value| value.is_function();
    let given = call.arguments.values().flat_map(|it| m.one_or_many(it));
    let routes: Vec<_> = given.filter(is_function).collect();
    if call.name() == "exception_handler" && routes.is_empty() {
        let earlier = m.heap.field(ObjectId::PACKAGE_STATE, HANDLED).and_then(|it| m.items(it));
        let mut classes = earlier.unwrap_or_default();
        classes.extend(m.one_or_many(&call.arguments.nth(0)));
        let classes = m.heap.list(classes, false);
        m.heap.set(ObjectId::PACKAGE_STATE, HANDLED, classes);
    }
    let is_called_itself = call.name().is_empty() && call.chain.calls().count() > 1;
    let dispatches = m.invoked
        && !call.arguments.nth(0).is_function()
        && (is_called_itself || DISPATCHERS.contains(&call.name()));
    if !routes.is_empty() && !dispatches {
        routes.iter().for_each(|route| m.heap.edit(ObjectId::ROUTES).push(route.clone()));
        let is_decorator = call.arguments.decorates;
        return Ok(Some(if is_decorator { routes[0].clone() } else { call.chain.clone().into() }));
    }
    if !dispatches {
        return Ok(None);
    }
    let routes = m.heap.get(ObjectId::ROUTES).items.clone();
    let flow = m.dispatch(call.at, routes.len(), &mut |m, way| {
        let flow = m.in_case(way, |m| m.call(&routes[way], Arguments::starting([]), call.at));
        let error = match m.settled(flow)? {
            Ok(response) => {
                m.note_escape(&response);
                return Ok(Value::unknown());
            }
            Err(error) => error,
        };
        let classes = m.heap.field(ObjectId::PACKAGE_STATE, HANDLED);
        let handled = classes.is_some_and(|classes| m.is_instance(&error, classes) == Some(true));
        let is_http = m.error_types(&error).iter().any(|name| HTTP_ERRORS.contains(&name.as_str()))
            && m.option(&error, "response").is_none();
        if error.marks.failed && !(catches_all || handled || is_http) {
            return Err(Jump::Throw(error));
        }
        m.handling_error(error, call.at, |_| Ok(Value::unknown().marked(Marks::FAILED)))
    });
    flow.map(Some)
}

/// Powertools' batch processors, which report each record whose handler throws.
fn batch(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let at = call.at;
    let Some(handler) = call.function().cloned() else {
        return Ok((call.name() == "response").then(|| batch_reply::sound(m, at)));
    };
    let process = move |m: &mut Machine<'_>| {
        let flow = m.call(&handler, Arguments::starting([Value::from_source(Source::Event)]), at);
        match m.settled(flow)? {
            Ok(result) => m.note_escape(&result),
            Err(error) if error.marks.failed => m.note_reported(at),
            Err(_) => {}
        }
        Ok(Value::unknown())
    };
    if !call.name().ends_with("batch_processor") {
        let result = process(m)?;
        let responds = call.name().replace('_', "").to_lowercase().contains("partialresponse");
        return Ok(Some(if responds { batch_reply::sound(m, at) } else { result }));
    }
    Ok(Some(Value::native(move |_, decorated, _| {
        let process = process.clone();
        Ok(Value::native(move |m, arguments, at| {
            process(m)?;
            m.call(&decorated.nth(0), arguments, at)
        }))
    })))
}

/// `lambda_handler_decorator`, which makes a decorator of `middleware(handler, event, context)`.
fn middleware_factory(middleware: Value) -> Value {
    fn decorator(middleware: Value, options: Arguments) -> Value {
        Value::native(move |_, given, _| {
            let (middleware, options) = (middleware.clone(), options.clone());
            let Some(handler) = given.positional.first().cloned() else {
                return Ok(decorator(middleware, given));
            };
            Ok(Value::native(move |m, arguments, at| {
                let positional = vec![handler.clone(), arguments.nth(0), arguments.nth(1)];
                m.call(&middleware, Arguments { positional, ..options.clone() }, at)
            }))
        })
    }
    decorator(middleware, Arguments::default())
}
