//! Tasks, futures, executors and functions as values. All of their work is run at once.

use super::standard;
use crate::library::Answer;
use crate::library::values::managed::{Act, CAUSE, part_with, wrapped};
use crate::machine::{Arguments, At, Flow, Jump, Kind, Machine, Marks, Value};

const CONCURRENT: &str = "java.util.concurrent";

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (first, at) = (act.nth(0), act.at);
    Ok(Some(match (act.class, act.name) {
        ("CompletableFuture", "CompletedFuture")
        | ("Task" | "ValueTask", "FromResult")
        | ("ValueTask", "New") => Value::promise(m.settle(first)),
        ("CompletableFuture", "FailedFuture") | ("Task", "FromException") => {
            Value::promise(Err(m.blame(first)))
        }
        ("CompletableFuture", "SupplyAsync" | "RunAsync")
        | ("Task", "Run")
        | ("Factory", "StartNew")
        | ("Thread", "New" | "StartVirtualThread") => spawn(m, &first, at)?,
        ("CompletableFuture", "AllOf" | "AnyOf") | ("Task", "WhenAll" | "WaitAll") => {
            let is_list = act.count() == 1 && !matches!(first.kind, Kind::Promise(_));
            let futures =
                if is_list { first } else { m.heap.list(act.arguments.positional.clone(), false) };
            let all = standard(m, "Promise.all", [futures], at)?;
            if act.name == "WaitAll" { wait(m, &all, "AggregateException")? } else { all }
        }
        ("Parallel", "ForEach" | "ForEachAsync") => {
            let arguments = Arguments::of(act.function(m));
            let flow = act.as_shared(m, &first, "map", &arguments).map(Value::from);
            let all = flow.and_then(|results| standard(m, "Promise.all", [results], at));
            let all = m.promise_of(all)?;
            if act.name == "ForEach" { wait(m, &all, "AggregateException")? } else { all }
        }
        ("Lazy", "New") | ("Suppliers", "Memoize") => {
            part_with(m, "Lazy", [("%factory", first)], at)
        }
        ("CancellationTokenSource", "New") => {
            part_with(m, "CancellationTokenSource", [("%after", first)], at)
        }
        ("CancellationTokenSource", "CreateLinkedTokenSource") => {
            let after = act.arguments.values().find_map(|it| m.field_of(it, "%after"));
            part_with(m, "CancellationTokenSource", after.map(|it| ("%after", it)), at)
        }
        ("Function", "Identity") => Value::native(|_, arguments, _| Ok(arguments.nth(0))),
        _ => return Ok(None),
    }))
}

fn spawn(m: &mut Machine<'_>, task: &Value, at: At) -> Flow {
    let task = m.callable(task);
    let flow = m.call(&task, Arguments::default(), at);
    m.promise_of(flow)
}

/// Blocks on a future, whose failure comes inside an error of this class.
fn wait(m: &mut Machine<'_>, future: &Value, class: &str) -> Flow {
    m.settle(future.clone()).map_err(|error| {
        let cause = m.field_of(&error, CAUSE).filter(|_| is_completion(m, &error));
        Jump::Throw(wrapped(
            m,
            CONCURRENT,
            class,
            cause.map_or(error.clone(), |it| it.marked(error.marks)),
        ))
    })
}

fn is_completion(m: &Machine<'_>, error: &Value) -> bool {
    m.error_types(error).iter().any(|it| it.ends_with(".CompletionException"))
}

/// Runs one of two functions on how a future ends. The second is given the failure as Java's stages are.
fn then(m: &mut Machine<'_>, act: &Act<'_>, on_value: Value, on_error: Option<Value>) -> Answer {
    let on_error = on_error.map_or_else(Value::null, |function| {
        Value::native(move |m, given, at| {
            let error = given.nth(0);
            let error = if is_completion(m, &error) || !m.is_java() {
                error
            } else {
                wrapped(m, CONCURRENT, "CompletionException", error)
            };
            m.call(&function, Arguments::of([error]), at)
        })
    });
    act.as_shared(m, act.receiver, "then", &Arguments::of([on_value, on_error]))
}

/// A stage that is given the result or the error. With `passes`, the outcome stays as it was.
fn stage(function: &Value, is_error: bool, passes: bool) -> Value {
    let function = function.clone();
    Value::native(move |m, given, at| {
        let outcome = given.nth(0);
        let arguments = match (m.is_java(), is_error) {
            (true, true) => vec![Value::null(), outcome.clone()],
            (true, false) => vec![outcome.clone(), Value::null()],
            (false, _) => vec![Value::promise(if is_error {
                Err(outcome.clone())
            } else {
                Ok(outcome.clone())
            })],
        };
        let result = m.call(&function, Arguments::of(arguments), at)?;
        match (passes, is_error) {
            (false, _) => Ok(result),
            (true, false) => Ok(outcome),
            (true, true) => Err(Jump::Throw(outcome)),
        }
    })
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    if receiver.is_function() {
        return match act.name {
            "AndThen" | "Compose" | "Negate" | "And" | "Or" | "ToString" => {
                Ok(Some(Value::unknown()))
            }
            _ => m.call(receiver, act.arguments.clone(), at).map(Some),
        };
    }
    if matches!(receiver.kind, Kind::Promise(_)) {
        return future_method(m, act);
    }
    Ok(Some(match (act.class, act.name) {
        ("Lazy", "Get") => return lazy(m, act).map(Some),
        ("CancellationTokenSource", "CancelAfter") => {
            m.set_member(receiver, "%after", first);
            Value::null()
        }
        ("", "Submit" | "Execute" | "Schedule")
            if m.is_java() && m.callable(&first).is_function() =>
        {
            spawn(m, &first, at)?
        }
        ("", "InvokeAll") => {
            let run = Value::native(|m, given, at| spawn(m, &given.nth(0), at));
            return act.as_shared(m, &first, "map", &Arguments::of([run]));
        }
        (_, "ConfigureAwait" | "GetAwaiter" | "WithCancellation") => receiver.clone(),
        ("", "GetResult" | "Join") if act.count() == 0 && m.is_java() == (act.name == "Join") => {
            receiver.clone()
        }
        _ => return Ok(None),
    }))
}

fn future_method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (future, function) = (act.receiver, Value::from(act.function(m)));
    Ok(Some(match act.verb() {
        "Join" => wait(m, future, "CompletionException")?,
        "Get" | "WaitForCompletion" => wait(m, future, "ExecutionException")?,
        "Wait" if act.name == "Wait" => wait(m, future, "AggregateException")?,
        "GetResult" => m.settle(future.clone()).map_err(Jump::Throw)?,
        "ThenApply" | "ThenAccept" | "ThenCompose" | "ThenRun" => {
            return then(m, act, function, None);
        }
        "ThenCombine" | "ThenAcceptBoth" | "RunAfterBoth" => {
            let other = act.nth(0);
            let with_both = Value::native(move |m, given, at| {
                let second = m.settle(other.clone()).map_err(Jump::Throw)?;
                m.call(&function, Arguments::of([given.nth(0), second]), at)
            });
            return then(m, act, with_both, None);
        }
        "Exceptionally" | "ExceptionallyCompose" => {
            return then(m, act, Value::null(), Some(function));
        }
        "Handle" | "WhenComplete" | "ContinueWith" => {
            let passes = act.verb() == "WhenComplete";
            return then(
                m,
                act,
                stage(&function, false, passes),
                Some(stage(&function, true, passes)),
            );
        }
        "Subscribe" => {
            let each = Value::native(move |m, pages, at| {
                let item = m.any_item(&pages.nth(0), at)?;
                m.call(&function, Arguments::of([item]), at)
            });
            return then(m, act, each, None);
        }
        "IsDone" | "Cancel" => Value::unknown(),
        "IsCompletedExceptionally" => future.derive(m.settle(future.clone()).is_err()),
        _ => future.clone(),
    }))
}

fn lazy(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    if let Some(value) = m.field_of(act.receiver, "%value").and_then(|it| it.usable_options().pop())
    {
        return Ok(value);
    }
    let value =
        m.call(&m.field_of(act.receiver, "%factory").into(), Arguments::default(), act.at)?;
    m.set_member(act.receiver, "%value", value.clone());
    Ok(value)
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let future = act.receiver;
    let settled = matches!(future.kind, Kind::Promise(_)).then(|| m.settle(future.clone()));
    Ok(Some(match (act.class, act.name, settled) {
        ("Lazy", "Value", _) => lazy(m, act)?,
        ("CancellationTokenSource", "Token", _) => future.clone(),
        ("Task" | "ValueTask", "CompletedTask", _) => Value::promise(Ok(Value::null())),
        (_, "Result", Some(_)) => wait(m, future, "AggregateException")?,
        (_, "IsFaulted" | "IsCompletedSuccessfully", Some(settled)) => {
            let verdict = Value::from(settled.is_err() == (act.name == "IsFaulted"));
            verdict.marked(settled.map_or_else(|error| error.marks, |_| Marks::USUAL))
        }
        (_, "Exception", Some(settled)) => {
            settled.err().map_or_else(Value::null, |it| wrapped(m, "", "AggregateException", it))
        }
        _ => return Ok(None),
    }))
}
