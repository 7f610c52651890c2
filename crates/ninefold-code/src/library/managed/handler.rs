//! What the runtime does with a handler's class, and the web frameworks that stand in for one.

use crate::ir::CONSTRUCTOR;
use crate::ir::types::{Method, TOP_LEVEL};
use crate::library::context::{deadline, function_name};
use crate::library::values::managed::{Act, part, state};
use crate::library::{Answer, builders};
use crate::machine::{
    Arguments, At, Candidate, Flow, Jump, Machine, Marks, ObjectId, Shape, Source, Value,
};
use crate::project::{CONTROLLERS, Declaration, FUNCTION_BEAN, PROGRAM};

/// Where the function that a program gives to the runtime is kept.
const STARTED: &str = "%handler";
const PROXY: &str = "web application";

pub(super) fn start(m: &mut Machine<'_>, module: Value, at: At) -> Flow {
    if let Some(sources) = m.sources() {
        m.note_unread(&sources.unread(), at);
    }
    let export = &m.project.export;
    let names: Vec<_> = export.iter().map(String::as_str).collect();
    match names[..] {
        [CONTROLLERS] => controllers(m, at),
        [FUNCTION_BEAN] => function_bean(m, at),
        [PROGRAM] => program(m, &module, at),
        [PROGRAM, method] if m.field_of(&module, PROGRAM).is_none() => {
            let is_it = |it: &Method| &*it.name == method && it.has_annotation(&["LambdaFunction"]);
            let classes = classes_where(m, &|_| true, at)?;
            let class = classes
                .into_iter()
                .find(|it| it.object().is_some_and(|id| !m.own_methods(id, &is_it).is_empty()));
            of_class(m, &class.into(), method, at)
        }
        [first, ref nested @ .., method] => {
            let outermost =
                module.object().map(|scope| m.type_named(first, scope, at)).transpose()?;
            let class =
                nested.iter().fold(outermost, |class, name| m.nested_type(class?.object()?, name));
            of_class(m, &class.into(), method, at)
        }
        _ => Ok(Value::unknown()),
    }
}

fn classes_where(
    m: &mut Machine<'_>,
    test: &dyn Fn(&Declaration) -> bool,
    at: At,
) -> Result<Vec<Value>, Jump> {
    let Some(sources) = m.sources() else { return Ok(Vec::new()) };
    sources.nearest(test).into_iter().map(|it| m.declared_class(it, at)).collect()
}

fn of_class(m: &mut Machine<'_>, class: &Value, name: &str, at: At) -> Flow {
    let Some((id, definition)) = class.object().zip(m.definition_of(class)) else {
        return Ok(Value::unknown());
    };
    let base = definition.bases.first().map_or("", |it| it.simple());
    let name = if base == "MicronautRequestHandler" { "execute" } else { name };
    let takes_context = |it: &Candidate| {
        it.method()
            .takes
            .last()
            .is_some_and(|it| it.as_ref().is_some_and(|it| it.path.ends_with("Context")))
    };
    let named = m.methods(id, &|it| &*it.name == name);
    let Some(found) =
        named.into_iter().rev().max_by_key(|it| (takes_context(it), it.method().takes.len()))
    else {
        let is_web = base.ends_with("ProxyFunction") || base == "ApplicationLoadBalancerFunction";
        return if is_web {
            configure_services(m, at).and_then(|()| controllers(m, at))
        } else {
            m.survey.inherits_handler = definition.extends;
            Ok(Value::unknown())
        };
    };
    if found.method().has_annotation(&["LambdaFunction"]) {
        configure_services(m, at)?;
    }
    let this = match found.method().is_static {
        true => Value::null(),
        // The runtime knows only of a constructor with no parameters.
        false
            if m.own_methods(id, &|it| &*it.name == CONSTRUCTOR && it.takes.is_empty())
                .is_empty() =>
        {
            m.assemble(class, &[], at)?
        }
        false => m.construct(class, Arguments::default(), at)?,
    };
    Ok(entry_point(found, this))
}

/// A function of the event and the context, which gives a method what each parameter asks for.
fn entry_point(found: Candidate, this: Value) -> Value {
    Value::native(move |m, given, at| {
        let mut values = Vec::new();
        for wanted in &found.method().takes {
            let name = wanted.as_ref().map_or("", |it| it.simple());
            let is_service = !m.is_java()
                && name.strip_prefix('I').is_some_and(|it| it.starts_with(char::is_uppercase));
            values.push(match name {
                "Context" | "ILambdaContext" => given.nth(1),
                "OutputStream" | "CancellationToken" => Value::unknown(),
                _ if is_service && wanted.as_ref().is_some_and(|it| it.arguments.is_empty()) => {
                    m.provide_declared(found.hint(m, wanted.as_ref()), at)?
                }
                _ => given.nth(0),
            });
        }
        m.call_candidate(&found, Some(&this), Arguments::of(values), at)
    })
}

/// Runs the `ConfigureServices` of ASP.NET's or Lambda Annotations' startup class.
fn configure_services(m: &mut Machine<'_>, at: At) -> Result<(), Jump> {
    let is_startup = |it: &Declaration| {
        it.name == "Startup" || it.annotations.iter().any(|it| it == "LambdaStartup")
    };
    for class in classes_where(m, &is_startup, at)? {
        let startup = m.provide(&class, at)?;
        m.call_named(&startup, "ConfigureServices", Arguments::of([Value::unknown()]), at)?;
        m.call_named(&startup, "ConfigureHostBuilder", Arguments::default(), at)?;
    }
    Ok(())
}

fn program(m: &mut Machine<'_>, module: &Value, at: At) -> Flow {
    let classes: Vec<_> = module
        .object()
        .into_iter()
        .flat_map(|id| m.heap.get(id).fields.values())
        .filter_map(Value::object)
        .collect();
    let main =
        classes.into_iter().flat_map(|it| m.own_methods(it, &|it| &*it.name == PROGRAM)).next();
    match (m.field_of(module, TOP_LEVEL), main) {
        (Some(statements), _) => m.call(&statements, Arguments::default(), at)?,
        (None, Some(main)) => m.call_candidate(&main, None, Arguments::default(), at)?,
        (None, None) => return Ok(Value::unknown()),
    };
    m.field_of(&state(), STARTED).map_or_else(|| controllers(m, at), Ok)
}

fn function_bean(m: &mut Machine<'_>, at: At) -> Flow {
    const KINDS: [&str; 3] = ["Function", "Consumer", "Supplier"];
    let wanted = m
        .function
        .program
        .environment
        .get("SPRING_CLOUD_FUNCTION_DEFINITION")
        .map(|it| it.text.as_str());
    let is_named = |name: &str| wanted.is_none_or(|it| it.eq_ignore_ascii_case(name));
    for kind in KINDS {
        let is_it = |it: &Method| {
            is_named(&it.name) && it.returns.as_ref().is_some_and(|it| it.simple() == kind)
        };
        if let Some(bean) = m.by_factory_method(&is_it, kind, at)? {
            return Ok(given_only_event(m, &bean));
        }
    }
    let classes = classes_where(
        m,
        &|it| is_named(&it.name) && it.bases.iter().any(|it| KINDS.contains(&it.as_str())),
        at,
    )?;
    let bean = m.provide(&classes.into_iter().next().into(), at)?;
    Ok(given_only_event(m, &bean))
}

fn given_only_event(m: &mut Machine<'_>, bean: &Value) -> Value {
    let function = m.callable(bean);
    if !function.is_function() {
        return Value::unknown();
    }
    Value::native(move |m, given, at| m.call(&function, Arguments::starting([given.nth(0)]), at))
}

/// A function that runs any of the routes, and turns an error into a response. Unknown if there are none.
fn controllers(m: &mut Machine<'_>, at: At) -> Flow {
    let is_controller = |it: &Declaration| {
        let mut marks = it.annotations.iter().chain(&it.bases);
        !it.is_abstract
            && marks.any(|it| it.ends_with("Controller") || it == "ControllerBase" || it == "Path")
    };
    let is_route = |it: &Method| {
        let is_verb = |name: &str| {
            ["get", "post", "put", "patch", "delete", "request"]
                .contains(&name.to_lowercase().as_str())
        };
        it.annotations
            .iter()
            .any(|it| is_verb(it.name.trim_start_matches("Http").trim_end_matches("Mapping")))
    };
    let mut routes = m.heap.get(ObjectId::ROUTES).items.clone();
    for class in classes_where(m, &is_controller, at)? {
        let controller = m.provide(&class, at)?;
        let methods = class.object().map(|it| m.methods(it, &is_route)).unwrap_or_default();
        routes.extend(methods.into_iter().map(|it| entry_point(it, controller.clone())));
    }
    if routes.is_empty() {
        return Ok(Value::unknown());
    }
    Ok(Value::native(move |m, _, at| {
        m.dispatch(at, routes.len(), &mut |m, way| {
            let request = Arguments::starting([Value::from_source(Source::Event)]);
            let flow = m.in_case(way, |m| m.call(&routes[way], request, at));
            match m.settled(flow)? {
                Ok(response) => {
                    m.note_escape(&response);
                    Ok(Value::unknown())
                }
                Err(error) => {
                    m.handling_error(error, at, |_| Ok(Value::unknown().marked(Marks::FAILED)))
                }
            }
        })
    }))
}

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    Ok(Some(match act.class {
        "LambdaBootstrapBuilder" | "HandlerWrapper" | "LambdaBootstrap"
            if let Some(handler) = act.function(m) =>
        {
            m.set_member(&state(), STARTED, handler);
            Value::unknown()
        }
        class
            if class.ends_with("LambdaContainerHandler")
                || class.ends_with("ProxyHandlerBuilder") =>
        {
            let (proxy, routes) = (part(m, PROXY, act.at), controllers(m, act.at)?);
            m.set_member(&proxy, STARTED, routes);
            proxy
        }
        _ => return Ok(None),
    }))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    Ok(Some(match (act.class, act.name) {
        (PROXY, "Proxy" | "ProxyStream") => {
            m.call(&m.field_of(act.receiver, STARTED).into(), Arguments::default(), act.at)?
        }
        (PROXY, _) => act.receiver.clone(),
        (_, "MapGet" | "MapPost" | "MapPut" | "MapPatch" | "MapDelete")
            if let Some(route) = act.function(m) =>
        {
            // Its parameters are services as often as they are parts of the request.
            let route = Value::native(move |m, _, at| m.call(&route, Arguments::starting([]), at));
            m.heap.edit(ObjectId::ROUTES).push(route);
            Value::unknown()
        }
        _ => return Ok(None),
    }))
}

pub(super) fn invoke(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let remaining = deadline(m, 1000.0);
    let own_name = function_name(m);
    let context = [
        ("AwsRequestId", Value::from_source(Source::RequestId)),
        ("FunctionName", own_name.clone()),
        ("InvokedFunctionArn", own_name),
        ("RemainingTime", remaining.clone()),
        ("RemainingTimeInMillis", remaining),
    ];
    let context = m.heap.record(context, true);
    let returned =
        m.call(handler, Arguments::of([Value::from_source(Source::Event), context]), at)?;
    let result = m.settle(returned).map_err(Jump::Throw)?;
    let serialized: Vec<_> = result.options().iter().map(|it| serialized(m, it)).collect();
    Ok(result.derive(Value::any_of(serialized)))
}

/// A result, with its list of failed items under the name that a serializer gives it.
fn serialized(m: &mut Machine<'_>, result: &Value) -> Value {
    const LIST: &str = "batchItemFailures";
    let is_typed =
        builders::class_of(m, result).is_some() || m.heap.shaped(result, Shape::Instance).is_some();
    let Some(list) = m.field_of(result, "BatchItemFailures").filter(|_| is_typed) else {
        return result.clone();
    };
    let lists = list.options().iter().filter_map(|it| m.heap.shaped(it, Shape::List));
    let items = lists
        .flat_map(|it| it.items.iter().chain(it.unusual_item.as_deref()))
        .flat_map(Value::options);
    let built: Vec<_> = items.filter(|it| builders::class_of(m, it).is_some()).cloned().collect();
    built.iter().for_each(|item| m.set_member(item, "itemIdentifier", Value::unknown()));
    result.derive(m.heap.record([(LIST, list)], false))
}
