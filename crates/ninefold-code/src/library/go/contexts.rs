//! Contexts, clocks, timers and groups of goroutines.

use crate::ir::Operator;
use crate::library;
use crate::library::structs::is_a;
use crate::library::values::go::{ALLOWED, SECOND, no_error, short_name, time_allowed};
use crate::library::{Answer, Method, Use, builders, executable};
use crate::machine::{Arguments, At, Kind, Machine, Marks, Source, Value};

/// The field of a timer's channel that holds its delay.
pub(super) const DELAY: &str = "%delay";
/// The field of a group or a `sync.Once` that holds what came of its work.
const OUTCOME: &str = "%outcome";

pub(super) fn background(m: &mut Machine<'_>, at: At) -> Value {
    builders::builder(m, "context.Context", at)
}

/// Whether a context has ended, which it has not while work takes no time. Its limit bounds a loop.
pub(super) fn expired(m: &mut Machine<'_>, context: &Value, at: At) -> Value {
    if let Some(allowed) = time_allowed(m, context) {
        m.binary(
            Operator::Greater,
            &Kind::Clock { ticks: 0.0, per_second: SECOND }.into(),
            &allowed,
            at,
        );
    }
    Value::from(false).marked(Marks::USUAL)
}

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    let cancel = Value::null().returned_by_call();
    Ok(Some(match (short_name(call.package()), call.name()) {
        ("context", "Background" | "TODO" | "WithoutCancel") => background(m, at),
        ("context", "WithValue") | ("lambdacontext", "NewContext") => first,
        ("context", "WithCancel" | "WithCancelCause") => m.heap.list(vec![first, cancel], false),
        ("context", "WithTimeout" | "WithDeadline" | "WithTimeoutCause" | "WithDeadlineCause") => {
            let own = if let Kind::Clock { ticks, .. } = second.kind {
                second.derive(ticks)
            } else {
                second
            };
            let outer = time_allowed(m, &first)
                .filter(|it| it.number().zip(own.number()).is_some_and(|(a, b)| a < b));
            let context = background(m, at);
            m.set_member(&context, ALLOWED, outer.unwrap_or(own.written_at(at)));
            m.heap.list(vec![context, cancel], false)
        }
        ("lambdacontext", "FromContext") => {
            let details =
                m.heap.record([("AwsRequestID", Value::from_source(Source::RequestId))], true);
            m.heap.list(vec![details, true.into()], false)
        }
        ("errgroup", "WithContext") => {
            let group = builders::builder(m, "errgroup.Group", at);
            m.heap.list(vec![group, first], false)
        }
        ("sync", "OnceFunc" | "OnceValue" | "OnceValues") => {
            m.note_memoized(&first);
            first
        }
        ("time", "Now") => executable::now(m, SECOND, at),
        ("time", "Until") => first,
        ("time", "Since") => m.binary(
            Operator::Subtract,
            &Kind::Clock { ticks: 0.0, per_second: SECOND }.into(),
            &first,
            at,
        ),
        ("time", "Sleep") => {
            m.sleep(&first, SECOND);
            Value::null()
        }
        ("time", "After" | "Tick") => m.heap.record([(DELAY, first)], true),
        ("time", "NewTimer" | "NewTicker") => {
            let channel = m.heap.record([(DELAY, first)], true);
            m.heap.record([("C", channel)], false)
        }
        // Its tracing gives a context that ends when the one it is given does.
        (_, "Start" | "StartSpanFromContext" | "BeginSubsegment" | "BeginSegment")
            if is_a(m, &first, "Context") =>
        {
            let mut results = vec![first, Value::unknown()];
            results.rotate_left(usize::from(call.name() == "StartSpanFromContext"));
            m.heap.list(results, false)
        }
        _ => return Ok(None),
    }))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first, at) = (call.receiver, call.arguments.nth(0), call.at);
    let is_clock = matches!(receiver.kind, Kind::Clock { .. });
    let operate =
        |m: &mut Machine<'_>, operator, right: &Value| m.binary(operator, receiver, right, at);
    Ok(Some(match call.name {
        "Err" if is_a(m, receiver, "Context") => {
            expired(m, receiver, at);
            no_error()
        }
        "Deadline" if is_a(m, receiver, "Context") => {
            let own = time_allowed(m, receiver).and_then(|it| it.number());
            let end = own.map_or(library::context::deadline(m, SECOND), |ticks| {
                Kind::Clock { ticks, per_second: SECOND }.into()
            });
            m.heap.list(vec![end, true.into()], false)
        }
        "Go" if first.is_function() => {
            let error = m.call(&first, Arguments::default(), at)?;
            if m.is_error(&error) && error.marks.failed {
                m.set_member(receiver, OUTCOME, error);
            }
            Value::null()
        }
        "Wait" if is_a(m, receiver, "Group") => {
            m.field_of(receiver, OUTCOME).unwrap_or_else(no_error)
        }
        "Do" if is_a(m, receiver, "Once") => {
            if m.field_of(receiver, OUTCOME).is_none() {
                m.set_member(receiver, OUTCOME, true.into());
                m.call(&first, Arguments::default(), at)?;
            }
            Value::null()
        }
        "Add" if is_clock => operate(m, Operator::Add, &first),
        "Sub" if is_clock => operate(m, Operator::Subtract, &first),
        "Before" if is_clock => operate(m, Operator::Less, &first),
        "After" if is_clock => operate(m, Operator::Greater, &first),
        "UTC" | "Local" | "In" | "UnixNano" if is_clock => receiver.clone(),
        "Unix" | "Seconds" if is_clock || receiver.number().is_some() => {
            operate(m, Operator::Divide, &SECOND.into())
        }
        "UnixMilli" | "Milliseconds" if is_clock || receiver.number().is_some() => {
            operate(m, Operator::Divide, &1e6.into())
        }
        // A layout with no seconds gives a retry the same text.
        "Format" if is_clock && first.text().is_none_or(|layout| layout.contains("05")) => {
            executable::converted(m, [receiver])
        }
        _ => return Ok(None),
    }))
}
