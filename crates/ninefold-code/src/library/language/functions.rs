//! Functions about functions, reflection, context managers and ending the process.

use std::rc::Rc;

use super::{Method, Standard};
use crate::ir::Operator;
use crate::library::settings::with_changes;
use crate::library::{Answer, error_classes};
use crate::machine::{Arguments, Closure, Jump, Kind, Machine, Shape, Value};

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match call.path {
        "functools.wraps" => Value::native(|_, arguments, _| Ok(arguments.nth(0))),
        "functools.update_wrapper" | "awslambda.streamifyResponse" => first,
        "functools.lru_cache" | "functools.cache" if first.is_function() => first,
        "functools.partial" => partial(first, call.arguments.after(1)),
        "callable" => {
            first.derive((first.is_function() || first.is_scalar()).then(|| first.is_function()))
        }
        "asyncio.iscoroutinefunction" | "inspect.iscoroutinefunction" => match &first.kind {
            Kind::Function(closure) => closure.function.is_async.into(),
            _ => Value::unknown(),
        },
        "isinstance" => m.binary(Operator::InstanceOf, &first, &second, at),
        "type" => m.member(&first, "__class__", at)?,
        "getattr" | "hasattr" => {
            let found = m.entry(&first, &second, at)?;
            let lacks_it = found.is_unknown()
                && first.marks.failed
                && m.heap.shaped(&first, Shape::Instance).is_some();
            match (call.path, call.arguments.positional.get(2)) {
                ("hasattr", _) => {
                    found.derive((lacks_it || !found.is_unknown()).then_some(!lacks_it))
                }
                (_, Some(default)) if lacks_it => found.derive(default.clone()),
                _ => found,
            }
        }
        "setattr" => {
            m.set_index(&first, &second, call.arguments.nth(2));
            Value::null()
        }
        "globals" => m.module_scope(),
        "%typeof" => first.derive(match &first.kind {
            Kind::Null => Some("undefined"),
            Kind::Bool(_) => Some("boolean"),
            Kind::Number(_) | Kind::Between(..) => Some("number"),
            Kind::Text(_) | Kind::Partial(_) => Some("string"),
            Kind::Object(_) | Kind::Promise(_) => Some("object"),
            Kind::Function(_) | Kind::Bound(_) | Kind::Native(_) => Some("function"),
            _ => None,
        }),
        "%named" => match (&first.kind, second.key()) {
            (Kind::Function(closure), Some(name)) => {
                let scope = m.heap.scope(Some(closure.scope));
                let function = closure.function.clone();
                let named = Kind::Function(Rc::new(Closure { function, scope, ..**closure }));
                m.heap.set(scope, name, named.clone().into());
                named.into()
            }
            _ => first,
        },
        "dataclasses.field" | "pydantic.Field" => match call.arguments.keyword("default_factory") {
            Some(factory) => m.call(factory, Arguments::default(), at)?,
            None => call.arguments.get(0, "default").cloned().into(),
        },
        "contextlib.suppress" => {
            let classes = m.heap.list(call.arguments.positional.clone(), false);
            let exit = Value::native(move |m, arguments, _| {
                Ok(m.is_instance(&arguments.nth(1), &classes).into())
            });
            m.heap.record([("__exit__", exit)], false)
        }
        "contextlib.closing" => first,
        "contextlib.contextmanager" | "contextlib.asynccontextmanager" => {
            Value::native(move |m, arguments, at| {
                let yielded = m.call(&first, arguments.clone(), at)?;
                let entered = m.any_item(&yielded, at)?.returned_by_call();
                let generator = first.clone();
                // Generators run to their end at once, so an error is met by running it again.
                let exit = Value::native(move |m, left, at| {
                    if !left.nth(1).marks.failed {
                        return Ok(Value::null());
                    }
                    m.thrown_in = Some(left.nth(1));
                    let flow = m.call(&generator, arguments.clone(), at);
                    let was_thrown = m.thrown_in.take().is_none();
                    flow.map(|_| was_thrown.into())
                });
                Ok(m.heap.record([("__enter__", entered), ("__exit__", exit)], false))
            })
        }
        "sys.exit" | "exit" | "quit" => {
            let error = m.error(&error_classes(m, "SystemExit"), first, []);
            let class = m.heap.record([("__name__", "Runtime.ExitError".into())], false);
            m.set_member(&error, "__class__", class);
            return Err(Jump::Throw(m.blame(error)));
        }
        "process.exit" | "os._exit" => return m.exit().map(Some),
        _ => return Ok(None),
    }))
}

/// A function with some of its arguments already given.
pub(super) fn partial(function: Value, given: Arguments) -> Value {
    Value::native(move |m, more, at| {
        let mut all = given.clone();
        all.positional.extend(more.positional);
        all.keywords.extend(more.keywords);
        (all.open, all.decorates) = (all.open || more.open, more.decorates);
        m.call(&function, all, at)
    })
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let receiver = call.receiver;
    if call.name == "retry_with" && receiver.is_function() {
        return Ok(Some(with_changes(m, receiver.clone(), call.arguments, call.at)));
    }
    if m.is_python() || !(receiver.is_function() || receiver.chain().is_some()) {
        return Ok(None);
    }
    let this = Some(call.arguments.nth(0));
    let arguments = match call.name {
        "bind" if call.arguments.positional.len() <= 1 => {
            return Ok(Some(receiver.clone().bound(this)));
        }
        "bind" => {
            return Ok(Some(partial(
                receiver.clone(),
                Arguments { this, ..call.arguments.after(1) },
            )));
        }
        "call" => call.arguments.after(1),
        "apply" => m.items(&call.arguments.nth(1)).map_or(Arguments::starting([]), Arguments::of),
        _ => return Ok(None),
    };
    m.call(receiver, Arguments { this, ..arguments }, call.at).map(Some)
}
