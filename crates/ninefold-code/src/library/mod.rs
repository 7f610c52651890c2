//! Models of the code that is never read: the languages' own libraries, SDKs, HTTP clients, retry
//! libraries and frameworks. Each model recognises calls by the chain that leads to them.

mod aws;
pub(crate) mod batch_reply;
mod builders;
mod context;
mod executable;
mod frameworks;
mod go;
mod http;
mod idempotency;
mod language;
pub(crate) mod managed;
mod packages;
mod provenance;
mod retry;
mod ruby;
mod rust;
mod scripts;
mod sent;
mod settings;
mod structs;
mod values;

pub(crate) use aws::item_of;
pub(crate) use language::{Outcome, between, call_method, names_class};
pub(crate) use packages::{bundled_name, is_star_export};
pub(crate) use provenance::member_lineage;
pub(crate) use retry::{combine, iterate_attempts};
pub(crate) use rust::implied_member;
pub(crate) use sent::merge_parameter;
pub(crate) use values::errors::{error_classes, is_error_class};

use self::provenance::Outside;
use crate::machine::{
    Arguments, At, BUILTIN, Chain, Dialect, Flow, Jump, Lineage, Machine, Made, Marks, ObjectId,
    Source, Value,
};

/// A call of something foreign.
struct Use<'u> {
    /// The chain that was called.
    callee: &'u Chain,
    /// The same with this call added.
    chain: &'u Chain,
    arguments: &'u Arguments,
    at: At,
}

/// A model's result for a call, or `None` if it does not know the call.
type Answer = Result<Option<Value>, Jump>;

type Model = fn(&mut Machine<'_>, &Use<'_>) -> Answer;

/// A method of a value that the program has not defined it for.
#[derive(Clone, Copy)]
struct Method<'s> {
    receiver: &'s Value,
    name: &'s str,
    arguments: &'s Arguments,
    at: At,
}

/// What stands in for one language's runtime and packages.
pub(crate) struct Support {
    /// Calls of anything foreign. The first that answers wins.
    models: &'static [Model],
    /// Methods of data, asked before those that the languages share.
    method: fn(&mut Machine<'_>, &Method<'_>) -> Answer,
    /// The members of packages that have a known value.
    member: fn(&mut Machine<'_>, &Chain, &str) -> Option<Value>,
    /// A member that an object has neither itself nor through its class.
    pub missing: fn(&mut Machine<'_>, &Value, &str, At) -> Answer,
    /// The value of an import that is not the project's own.
    pub package: fn(&mut Machine<'_>, &str) -> Value,
    /// An error class that the program does not define, and then its ancestors.
    error_classes: fn(&str) -> Vec<&str>,
    /// How many of the units in which HTTP clients are given timeouts make a second.
    timeout_per_second: f64,
    /// Does what the runtime does with the loaded module before any event. Returns the handler.
    pub start: fn(&mut Machine<'_>, Value, At) -> Flow,
    /// Calls the handler as Lambda does, and returns what Lambda sees.
    pub invoke: fn(&mut Machine<'_>, &Value, At) -> Flow,
}

impl Support {
    /// What a row has unless it says otherwise.
    const BARE: Self = Self {
        models: &[],
        method: |_, _| Ok(None),
        member: |_, _, _| None,
        missing: |_, _, _, _| Ok(None),
        package: |_, _| Value::unknown(),
        error_classes: |name| vec![name],
        timeout_per_second: 1000.0,
        start: |_, module, _| Ok(module),
        invoke: |m, handler, at| m.call(handler, Arguments::starting([]), at),
    };
}

pub(crate) fn support(m: &Machine<'_>) -> &'static Support {
    match m.dialect {
        Dialect::Python => &scripts::PYTHON,
        Dialect::JavaScript => &scripts::JAVASCRIPT,
        Dialect::Ruby => &ruby::SUPPORT,
        Dialect::Java | Dialect::CSharp => &managed::SUPPORT,
        Dialect::Go => &go::SUPPORT,
        Dialect::Rust => &rust::SUPPORT,
    }
}

impl Use<'_> {
    fn package(&self) -> &str {
        &self.chain.package
    }

    fn name(&self) -> &str {
        self.chain.name()
    }

    /// The first argument that is one of the program's functions.
    fn function(&self) -> Option<&Value> {
        self.arguments.values().find(|value| value.is_function())
    }
}

/// Calls something foreign, whose own lineage is `own`.
pub(crate) fn call_foreign(
    m: &mut Machine<'_>,
    callee: &Chain,
    own: Lineage,
    arguments: Arguments,
    at: At,
) -> Flow {
    let marks = Marks::failed_if(arguments.marks().failed);
    let state = m.heap.scope(None);
    let chain = callee.called(Made { arguments: arguments.clone(), at, state });
    let call = Use { callee, chain: &chain, arguments: &arguments, at };
    let outside = Outside { name: chain.name(), own, arguments: &arguments };
    m.spend(2 + chain.steps.len() / 4);
    if let Some(function) = call.function().filter(|_| packages::memoizes(&chain)) {
        m.note_memoized(function);
    }
    if let Some(result) = ask(m, support(m).models, &call)? {
        let result = outside.modelled(m, result);
        return Ok(provenance::drawn(m, &call, result));
    }
    if !provenance::is_logging(&chain) {
        m.note_outside_call(&arguments);
    }
    let is_data = &*chain.package == BUILTIN || chain.steps.len() >= Chain::LONGEST;
    let mut result = if is_data { Value::unknown() } else { chain.clone().into() };
    if !packages::never_runs_arguments(&chain) || arguments.decorates {
        result = call_unknown(m, &arguments, at)?.unwrap_or(result);
    }
    // A command keeps its input for `send`, and a resource its name.
    if !aws::is_sdk(&chain) {
        result = outside.unmodelled(m, result);
    }
    Ok(provenance::drawn(m, &call, result).marked(marks))
}

/// Calls a value that was lost track of, or a method of it.
pub(crate) fn call_lost(
    m: &mut Machine<'_>,
    target: &Value,
    name: &str,
    arguments: Arguments,
    at: At,
) -> Flow {
    if provenance::SENDING.contains(&name) {
        m.note_outside_call(&arguments);
    }
    let result = call_unknown(m, &arguments, at)?.into();
    let own = if target.is_unknown() && target.marks.lineage.is_filler {
        target.marks.lineage
    } else {
        m.whole_lineage(target)
    };
    Ok(Outside { name, own, arguments: &arguments }.unmodelled(m, result))
}

/// Calls something that no model knows, and gives a result only if it is handed a function.
///
/// While modules load, it is taken to wrap that function. Once the handler runs, it is taken to
/// call it and to pass on its failure.
fn call_unknown(m: &mut Machine<'_>, arguments: &Arguments, at: At) -> Answer {
    let functions: Vec<_> = arguments.values().filter(|value| value.is_function()).collect();
    let Some(&first) = functions.first().filter(|_| !arguments.constructs) else { return Ok(None) };
    if !m.invoked || arguments.decorates {
        return Ok(Some(first.clone()));
    }
    let failures = m.failures();
    let result = m.fork(at, functions.len() + 1, &mut |m, way| match functions.get(way) {
        Some(function) => m.call(function, Arguments::starting([]), at),
        None => Ok(Value::unknown()),
    })?;
    Ok(Some(if m.failures() > failures { result } else { Value::unknown() }))
}

pub(crate) fn member_of(m: &mut Machine<'_>, chain: &Chain, name: &str) -> Value {
    match (&*chain.package, chain.name(), name) {
        ("os", "", "environ") | (BUILTIN, "process", "env") | ("process", "", "env") => {
            ObjectId::ENVIRONMENT.into()
        }
        (BUILTIN, "globalThis" | "global", _) if name == "fetch" => {
            Chain::package(BUILTIN).member(name).into()
        }
        ("math", "", "inf") | (BUILTIN, "Number", "POSITIVE_INFINITY") => f64::INFINITY.into(),
        ("typing", "", "TYPE_CHECKING") => false.into(),
        ("aws_lambda_powertools", _, "current_event") => Value::from_source(Source::Event),
        (_, own, "__name__") => own.into(),
        (_, _, "default")
            if chain.made().is_none() && m.is_javascript() && !chain.has("retryPresets") =>
        {
            chain.clone().into()
        }
        _ if chain.steps.len() >= Chain::LONGEST => Value::unknown(),
        _ => {
            let (state, prefix) = chain.store();
            let stored = m.heap.field(state, &format!("{prefix}{name}")).cloned();
            let known = stored.or_else(|| (support(m).member)(m, chain, name));
            (known.or_else(|| http::status_named(chain, name)))
                .unwrap_or_else(|| chain.member(name).into())
        }
    }
}

/// A member of a value that is not an object, chosen by an unknown key.
pub(crate) fn any_member_of(m: &mut Machine<'_>, value: &Value, at: At) -> Value {
    let is_client = |chain: &Chain| !m.is_python() || matches!(chain.name(), "client" | "resource");
    if value.chain().is_some_and(|chain| aws::is_sdk(chain) && is_client(chain)) {
        m.not_followed(at, "an AWS SDK's client or method is chosen at run time");
    }
    Value::unknown()
}

/// Whether a foreign value is surely an object, such as a client, and not data that may be empty.
pub(crate) fn is_thing(chain: &Chain) -> bool {
    let constructs = chain.made().is_some_and(|made| made.arguments.constructs);
    let is_class = chain.name().starts_with(char::is_uppercase) && chain.made().is_some();
    constructs || is_class || chain.steps.is_empty() || aws::is_sdk(chain) || http::is_client(chain)
}

/// The answer of the first model that has one.
fn ask<Question>(
    m: &mut Machine<'_>,
    models: &[impl Fn(&mut Machine<'_>, &Question) -> Answer],
    question: &Question,
) -> Answer {
    for model in models {
        if let Some(result) = model(m, question)? {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

/// Calls one of the built-ins that the languages share.
fn standard(
    m: &mut Machine<'_>,
    path: &str,
    given: impl IntoIterator<Item = Value>,
    at: At,
) -> Flow {
    let builtin = path.split('.').fold(Chain::package(BUILTIN), |chain, name| chain.member(name));
    m.call(&builtin.into(), Arguments::of(given), at)
}
