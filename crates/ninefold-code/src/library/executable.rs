//! Programs whose `main` hands Lambda its handler, and what Go's and Rust's libraries share.

use crate::ir::CONTEXT_PARAMETER;
use crate::machine::{
    Arguments, At, Flow, Jump, Kind, Machine, Marks, ObjectId, RUN_TIME_PART, Source, Value,
};

const HANDLER: &str = "%handler";
/// What a web framework hands every route.
pub(super) const ROUTE_STATE: &str = "%route state";

/// Runs `main`, and returns the handler that it starts. A worker's handler is named instead.
pub(super) fn start(m: &mut Machine<'_>, module: Value, at: At) -> Flow {
    let path = m.project.export.join("::");
    let main =
        module.object().map_or(Ok(Value::unknown()), |scope| m.path_from(scope, &path, at))?;
    if m.project.export != ["main"] {
        return Ok(main);
    }
    let flow = m.call(&main, Arguments::default(), at);
    if let Some(error) = m.settled(flow)?.err().filter(|error| error.marks.failed) {
        return Err(Jump::Throw(error));
    }
    match kept(m, HANDLER).filter(|it| it.is_function() || it.object().is_some()) {
        Some(handler) => Ok(handler),
        None if m.failures() > 0 => m.exit(),
        None if m.heap.get(ObjectId::ROUTES).items.is_empty() => Ok(Value::unknown()),
        // The response comes with no error.
        None => Ok(Value::native(|m, _, at| {
            run_routes(m, at).map(|it| m.heap.list(vec![it, Value::null()], false))
        })),
    }
}

pub(super) fn set_handler(m: &mut Machine<'_>, handler: Value) {
    m.heap.set(ObjectId::PACKAGE_STATE, HANDLER, handler);
}

/// Something that a model has kept for the whole program.
pub(super) fn kept(m: &Machine<'_>, name: &str) -> Option<Value> {
    m.field_of(&ObjectId::PACKAGE_STATE.into(), name)
}

/// Runs something while the program has a value under a name.
pub(super) fn keeping<'a, T>(
    m: &mut Machine<'a>,
    name: &str,
    value: Value,
    run: impl FnOnce(&mut Machine<'a>) -> T,
) -> T {
    let outer = kept(m, name).unwrap_or_else(Value::null);
    m.heap.set(ObjectId::PACKAGE_STATE, name, value);
    let result = run(m);
    m.heap.set(ObjectId::PACKAGE_STATE, name, outer);
    result
}

pub(super) fn add_route(m: &mut Machine<'_>, route: Value) {
    m.heap.edit(ObjectId::ROUTES).push(route);
}

/// Runs whichever route the event picks. Its failure becomes a response.
pub(super) fn run_routes(m: &mut Machine<'_>, at: At) -> Flow {
    let routes = m.heap.get(ObjectId::ROUTES).items.clone();
    m.dispatch(at, routes.len(), &mut |m, way| {
        let (arguments, failures) =
            (arguments_for(&routes[way], kept(m, ROUTE_STATE).into()), m.failures());
        let response = m.in_case(way, |m| m.call(&routes[way], arguments, at))?;
        m.note_escape(&response);
        if m.settle(response).is_err() {
            m.note_caught(at);
        }
        Ok(Value::unknown().marked(Marks::failed_if(m.failures() > failures)))
    })
}

/// The context for each parameter that is declared as one, and the event for the others.
pub(super) fn arguments_for(function: &Value, context: Value) -> Arguments {
    let event = || Value::from_source(Source::Event);
    let first = &function.options()[0];
    let (function, bound) = match &first.kind {
        Kind::Bound(bound) => (&bound.0, usize::from(bound.1.is_some())),
        _ => (first, 0),
    };
    let Some(closure) = function.closure() else { return Arguments::of([context, event()]) };
    let parameters = closure.function.parameters.iter().skip(bound);
    Arguments::of(
        parameters
            .map(|it| if it.name.ends_with(CONTEXT_PARAMETER) { context.clone() } else { event() }),
    )
}

pub(super) fn now(m: &mut Machine<'_>, per_second: f64, at: At) -> Value {
    Value::from(Kind::Clock { ticks: 0.0, per_second }).descended(m.draw(at, true))
}

/// Random text, such as a UUID.
pub(super) fn random_text(m: &mut Machine<'_>, at: At) -> Value {
    Value::from(Kind::Partial(RUN_TIME_PART.into())).descended(m.draw(at, false))
}

/// An unknown value that differs whenever these do, as their JSON or their hash does.
pub(super) fn converted<'v>(m: &Machine<'_>, values: impl IntoIterator<Item = &'v Value>) -> Value {
    let add = |result: Value, value: &Value| {
        result.marked(Marks {
            lineage: m.whole_lineage(value),
            failed: value.marks.failed,
            ..Marks::default()
        })
    };
    values.into_iter().fold(Value::unknown(), add)
}

/// An unknown value that depends on these, and may be the same for different ones.
pub(super) fn computed<'v>(m: &Machine<'_>, values: impl IntoIterator<Item = &'v Value>) -> Value {
    let mut result = converted(m, values);
    result.marks = result.marks.blurred();
    result
}
