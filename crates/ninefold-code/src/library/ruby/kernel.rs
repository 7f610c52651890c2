//! The methods that every object has, and the standard library's. Most are the shared models' under
//! another name.

use super::objects::{foreign_base, invoke};
use crate::ir::Operator;
use crate::library::http::ruby::through_httparty;
use crate::library::values::ruby::{block_of, constant_path, error};
use crate::library::{Answer, Method, Use, between, is_error_class};
use crate::machine::{Arguments, At, BUILTIN, Chain, Flow, Kind, Machine, Shape, Value};

/// `Kernel`'s functions, and what stands for each.
const FUNCTIONS: [(&str, &str); 5] = [
    ("Float", "float"),
    ("Integer", "int"),
    ("String", "str"),
    ("retriable", "Retriable.retriable"),
    ("with_retries", "Retries.with_retries"),
];

/// The standard library's functions, and what stands for each.
const STANDARD: [(&str, &str, &str); 17] = [
    ("DateTime", "now", "time.time"),
    ("JSON", "dump", "json.dumps"),
    ("JSON", "generate", "json.dumps"),
    ("JSON", "load", "json.loads"),
    ("JSON", "parse", "json.loads"),
    ("JSON", "pretty_generate", "json.dumps"),
    ("Math", "pow", "pow"),
    ("Process", "clock_gettime", "time.monotonic"),
    ("SecureRandom", "alphanumeric", "uuid.uuid4"),
    ("SecureRandom", "base64", "uuid.uuid4"),
    ("SecureRandom", "hex", "uuid.uuid4"),
    ("SecureRandom", "urlsafe_base64", "uuid.uuid4"),
    ("SecureRandom", "uuid", "uuid.uuid4"),
    ("SecureRandom", "uuid_v7", "uuid.uuid4"),
    ("Set", "new", "set"),
    ("Time", "current", "time.time"),
    ("Time", "now", "time.time"),
];

/// Calls one of the shared models' functions by its dotted name.
pub(super) fn shared(m: &mut Machine<'_>, path: &str, arguments: Arguments, at: At) -> Flow {
    let (package, name) = path.split_once('.').unwrap_or((BUILTIN, path));
    m.call(&Chain::package(package).member(name).into(), arguments, at)
}

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (arguments, at) = (call.arguments, call.at);
    if call.chain.calls().count() != 1 {
        return Ok(None);
    }
    let (owner, name) = (constant_path(call.chain), call.name());
    if let Some((.., path)) = STANDARD.iter().find(|row| row.0 == owner && row.1 == name) {
        return shared(m, path, Arguments::of(arguments.positional.first().cloned()), at).map(Some);
    }
    let is_error = is_error_class(call.chain.name_from_end(1)) || owner.contains("::Errors::");
    Ok(Some(match (owner.as_str(), name, block_of(arguments)) {
        (_, "new", _) if is_error => error(m, &[&owner], arguments.nth(0), []),
        ("URI", "parse", _) => arguments.nth(0),
        ("Random" | "SecureRandom", "rand" | "random_number", _) => random(m, arguments, at)?,
        // Any key of one with a default has a value.
        ("dict", "new", block) => {
            m.heap.record([], block.is_some() || !arguments.positional.is_empty())
        }
        ("Array", "new", None) if arguments.positional.is_empty() => m.heap.list(Vec::new(), false),
        ("Timeout", "timeout", Some(block)) | ("Thread", "new" | "start", Some(block)) => {
            m.call(block, Arguments::starting(arguments.positional.clone()), at)?
        }
        _ => return Ok(None),
    }))
}

fn random(m: &mut Machine<'_>, arguments: &Arguments, at: At) -> Flow {
    let drawn = shared(m, "random.random", Arguments::default(), at)?;
    let limit = arguments.nth(0);
    let ends = match &limit.kind {
        Kind::Null => return Ok(drawn),
        Kind::Range(range) => {
            range[0].bounds().zip(range[1].bounds()).map(|(a, b)| (a.0, b.1 - 1.0))
        }
        _ => limit.bounds().map(|(_, most)| (0.0, most)),
    };
    Ok(drawn.derive(ends.map(|(least, most)| between(least, most))))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    let (first, block) = (arguments.nth(0), block_of(arguments));
    let is_own = receiver.object().is_some_and(|id| {
        let object = m.heap.get(id);
        object.shape == Shape::Class || object.shape == Shape::Instance && object.parent.is_some()
    });
    if is_own && let Some(result) = function(m, call)? {
        return Ok(Some(result));
    }
    Ok(Some(match (name, block) {
        ("freeze" | "itself" | "with_indifferent_access", _) => receiver.clone(),
        ("nil?", _) => m.binary(Operator::Equal, receiver, &Value::null(), at),
        ("eql?" | "equal?", _) => m.binary(Operator::Equal, receiver, &first, at),
        ("is_a?" | "kind_of?" | "instance_of?", _) => {
            m.binary(Operator::InstanceOf, receiver, &first, at)
        }
        ("===", _) => matches(m, receiver, &first, at)?,
        ("respond_to?", _) => receiver.derive(Value::unknown()),
        ("tap", Some(block)) => {
            m.call(block, Arguments::of([receiver.clone()]), at)?;
            receiver.clone()
        }
        ("then" | "yield_self", Some(block)) => {
            m.call(block, Arguments::of([receiver.clone()]), at)?
        }
        ("synchronize", Some(block)) => m.call(block, Arguments::default(), at)?,
        ("call" | "yield" | "[]", _) if receiver.is_function() => {
            invoke(m, receiver, None, arguments.clone(), at)?
        }
        ("to_proc", _) => match receiver.key() {
            Some(name) => Value::native(move |m, arguments, at| {
                m.call_method(&arguments.nth(0), &name, Arguments::default(), at)
            }),
            None => receiver.clone(),
        },
        ("method", _) if first.text().is_some() => bound(receiver.clone(), first),
        ("send" | "public_send" | "__send__", _) if first.text().is_some() || is_own => {
            let mut rest = arguments.clone();
            rest.positional = rest.positional.into_iter().skip(1).collect();
            m.call(&bound(receiver.clone(), first), rest, at)?
        }
        _ if receiver.chain().is_some() => of_foreign(m, receiver, call)?,
        _ => match foreign_base(m, receiver) {
            Some(base) if &*base.package == "HTTParty" => return through_httparty(m, call),
            Some(base) if !name.ends_with('=') => of_foreign(m, &base.into(), call)?,
            _ => return Ok(None),
        },
    }))
}

/// `Kernel`'s functions, which the program calls on `self`.
fn function(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { name, arguments, at, .. } = *call;
    if let Some((_, path)) = FUNCTIONS.iter().find(|(own, _)| *own == name) {
        return shared(m, path, arguments.clone(), at).map(Some);
    }
    let first = arguments.nth(0);
    Ok(Some(match name {
        "p" | "pp" | "print" | "puts" | "warn" => Value::null(),
        "sleep" => {
            m.sleep(&first, 1.0);
            first
        }
        "rand" => random(m, arguments, at)?,
        "catch" => m.call(&block_of(arguments).cloned().into(), Arguments::of([first]), at)?,
        "lambda" | "proc" => block_of(arguments).cloned().into(),
        "URI" => first,
        "Array" if first.is_null() => m.heap.list(Vec::new(), false),
        "Array" if first.is_scalar() || first.chain().is_some() => m.heap.list(vec![first], false),
        "Array" => first,
        "format" | "sprintf" => {
            let values = m.heap.list(arguments.positional.iter().skip(1).cloned().collect(), false);
            m.binary(Operator::Remainder, &first, &values, at)
        }
        "exit" | "exit!" | "abort" => return m.exit().map(Some),
        _ => return Ok(None),
    }))
}

/// A method, chosen by a name, as a function.
fn bound(receiver: Value, name: Value) -> Value {
    Value::native(move |m, arguments, at| {
        m.for_each_option(&name, at, &mut |m, name| match name.text() {
            Some(name) => m.call_method(&receiver, name, arguments.clone(), at),
            None => {
                m.not_followed(at, "a method is chosen at run time");
                Ok(Value::unknown())
            }
        })
    })
}

/// What `when` asks of a class, a range, a pattern or a value.
fn matches(m: &mut Machine<'_>, pattern: &Value, value: &Value, at: At) -> Flow {
    let operator = match &pattern.kind {
        Kind::Foreign(_) => Operator::InstanceOf,
        _ if m.heap.shaped(pattern, Shape::Class).is_some() => Operator::InstanceOf,
        Kind::Range(_) => Operator::In,
        _ if m.heap.shaped(pattern, Shape::List).is_some() => Operator::In,
        Kind::Object(_) => {
            return m.call_method(value, "match?", Arguments::of([pattern.clone()]), at);
        }
        _ => Operator::Equal,
    };
    Ok(m.binary(operator, value, pattern, at))
}

/// A gem's object keeps what is assigned to it, and gives it back when asked.
fn of_foreign(m: &mut Machine<'_>, receiver: &Value, call: &Method<'_>) -> Flow {
    const HOLDERS: [&str; 3] = ["configuration", "headers", "options"];
    let Method { name, arguments, at, .. } = *call;
    let is_bare = arguments.values().next().is_none();
    match name.strip_suffix('=') {
        Some("[]") => m.set_index(receiver, &arguments.nth(0), arguments.nth(1)),
        Some(attribute) => m.set_member(receiver, attribute, arguments.nth(0)),
        None => {
            let member = m.member(receiver, name, at)?;
            if is_bare && (member.chain().is_none() || HOLDERS.contains(&name)) {
                return Ok(member);
            }
            return m.call(
                &member,
                Arguments { constructs: name == "new", ..arguments.clone() },
                at,
            );
        }
    }
    Ok(arguments.positional.last().cloned().into())
}
