//! Imports at run time, and the helpers that TypeScript, Babel and esbuild emit.

use std::rc::Rc;

use super::Standard;
use crate::library::{Answer, idempotency};
use crate::machine::{Arguments, At, Flow, Jump, Kind, Machine, Shape, Value};

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match call.path {
        "require" | "__require" | "importlib.import_module" => import(m, &first, at)?,
        "%import" => Value::promise(Ok(import(m, &first, at)?)),
        "__toESM"
        | "__toCommonJS"
        | "__importStar"
        | "__importDefault"
        | "__name"
        | "_interopRequireDefault" => first,
        "__export" => {
            let getters = m.heap.shaped(&second, Shape::Record).map(|it| it.fields.clone());
            for (name, getter) in getters.unwrap_or_default() {
                m.set_member(&first, &name, Kind::Getter(Rc::new(getter)).into());
            }
            Value::null()
        }
        "__exportStar" | "__reExport" => {
            let (into, module) =
                if call.path == "__reExport" { (first, second) } else { (second, first) };
            m.import_all(&into, &module);
            into
        }
        "Object.defineProperty" => {
            let descriptor = call.arguments.nth(2);
            let getter = m.option(&descriptor, "get").map(|it| Kind::Getter(Rc::new(it)).into());
            m.set_index(&first, &second, getter.or(m.option(&descriptor, "value")).into());
            first
        }
        "__publicField" => {
            m.set_index(&first, &second, call.arguments.nth(2));
            Value::null()
        }
        "__commonJS" | "__esm" => lazy_module(m, &first),
        "__awaiter" | "__async" => {
            let body = call.arguments.positional.last().cloned().into();
            let given = m.items(&second).unwrap_or_default();
            m.call(&body, Arguments { this: Some(first), ..Arguments::of(given) }, at)?
        }
        "__generator" => {
            m.not_followed(at, "async code compiled for ES5 is not followed");
            Value::unknown()
        }
        "%decorate" => decorate_method(m, &first, second, at)?,
        "__decorate" | "__decorateClass" => {
            let key = call.arguments.nth(2);
            if key.text().is_some() {
                let mut method = m.entry(&second, &key, at)?;
                // Decorators pass their own receiver on.
                if let Kind::Bound(bound) = &method.kind {
                    method = bound.0.clone();
                }
                for decorator in m.items(&first).unwrap_or_default().iter().rev() {
                    method = decorate_method(m, decorator, method, at)?;
                }
                m.set_index(&second, &key, method);
            }
            second
        }
        _ => return Ok(None),
    }))
}

fn import(m: &mut Machine<'_>, specifier: &Value, at: At) -> Flow {
    match specifier.text() {
        Some(specifier) => m.import(at.file, specifier, at),
        None => {
            m.not_followed(at, "a module is chosen at run time");
            Ok(Value::unknown())
        }
    }
}

/// The function with which a bundle runs one of its modules, once.
fn lazy_module(m: &mut Machine<'_>, wrapper: &Value) -> Value {
    let body = m.heap.shaped(wrapper, Shape::Record).map_or(wrapper.clone(), |it| it.any_value());
    let exports = m.heap.record([], false);
    let module = m.heap.scope(None);
    m.heap.set(module, "exports", exports.clone());
    Value::native(move |m, _, at| {
        if m.heap.field(module, "loaded").is_none() {
            m.heap.set(module, "loaded", true.into());
            let flow = m.call(&body, Arguments::of([exports.clone(), module.into()]), at);
            m.settled(flow)?.map_err(Jump::Throw)?;
        }
        Ok(m.heap.field(module, "exports").cloned().into())
    })
}

/// Applies a TypeScript method decorator, of the standard or the experimental kind.
fn decorate_method(m: &mut Machine<'_>, decorator: &Value, method: Value, at: At) -> Flow {
    let is_standard =
        matches!(&decorator.kind, Kind::Function(it) if it.function.parameters.len() < 3);
    if !decorator.is_function() {
        let guard = decorator.chain().and_then(idempotency::applied_at);
        return Ok(guard.map_or(method.clone(), |guard| idempotency::guarded(method, guard)));
    }
    let descriptor = m.heap.scope(None);
    m.heap.set(descriptor, "value", method.clone());
    let arguments = match is_standard {
        true => Arguments::starting([method]),
        false => Arguments::of([Value::unknown(), Value::unknown(), descriptor.into()]),
    };
    let result = m.call(decorator, arguments, at)?;
    let replaced = if result.is_function() { Some(result) } else { m.option(&result, "value") };
    Ok(replaced.filter(Value::is_function).or(m.heap.field(descriptor, "value").cloned()).into())
}
