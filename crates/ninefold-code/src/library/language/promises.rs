//! Promises, futures, callbacks, timers and threads. All of their work is run at once.

use super::collections::each;
use super::functions::partial;
use super::{Method, Standard};
use crate::library::Answer;
use crate::machine::{
    Arguments, At, Flow, Jump, Kind, Machine, Marks, ObjectId, Settled, Shape, Value,
};

/// A result that the program gives by calling something: `resolve`, `reject` or a callback.
#[derive(Clone, Copy)]
pub(crate) struct Outcome(ObjectId);

impl Outcome {
    pub(crate) fn new(m: &mut Machine<'_>) -> Self {
        Self(m.heap.scope(None))
    }

    fn give(self, m: &mut Machine<'_>, result: Settled) -> Flow {
        let result = result.map_err(|error| m.blame(error));
        m.oldest_settled = m.oldest_settled.into_iter().chain([self.0]).min();
        // A timer that rejects is a time limit, which work that takes no time never meets.
        let is_limit = m.timer.is_some() && result.as_ref().is_err_and(|error| !error.marks.failed);
        if !is_limit && m.heap.field(self.0, "value").is_none() && self.failure(m).is_none() {
            match result {
                Ok(value) => m.heap.set(self.0, "value", m.blame(value)),
                Err(error) => m.heap.set(self.0, "error", error),
            }
            m.heap.set(ObjectId::PACKAGE_STATE, "%resolved", true.into());
        }
        Ok(Value::null())
    }

    fn failure(self, m: &Machine<'_>) -> Option<Value> {
        m.heap.field(self.0, "error").filter(|error| error.marks.failed).cloned()
    }

    pub(crate) fn resolver(self) -> Value {
        Value::native(move |m, arguments, _| self.give(m, m.settle(arguments.nth(0))))
    }

    pub(crate) fn rejecter(self) -> Value {
        Value::native(move |m, arguments, _| self.give(m, Err(arguments.nth(0))))
    }

    /// A function that takes an error or null, and then a value.
    pub(crate) fn callback(self) -> Value {
        Value::native(move |m, arguments, _| match arguments.nth(0) {
            error if m.truth(&error).unwrap_or(error.marks.failed) => self.give(m, Err(error)),
            _ => self.give(m, Ok(arguments.nth(1))),
        })
    }

    /// What was given. A rejection that the failure did not cause is taken not to happen.
    pub(crate) fn result(self, m: &Machine<'_>) -> Option<Settled> {
        self.failure(m).map(Err).or_else(|| m.heap.field(self.0, "value").cloned().map(Ok))
    }

    /// Runs code that gives the outcome, and returns the promise of it.
    fn promised_by(
        self,
        m: &mut Machine<'_>,
        function: &Value,
        arguments: Arguments,
        at: At,
    ) -> Flow {
        let flow = m.call(function, arguments, at);
        let thrown = m.settled(flow)?.err().filter(|error| error.marks.failed);
        let result = self.result(m).or(thrown.map(Err));
        Ok(Value::promise(result.unwrap_or(Ok(Value::unknown()))))
    }
}

/// Runs `on_error` for the error, or for any error as an aside. Returns `None` if there was none.
fn on_failure(m: &mut Machine<'_>, error: Option<Value>, on_error: &Value, at: At) -> Option<Flow> {
    let turn = m.aside_turn(at, 1);
    let before = m.span(at).text().find(".catch(").map_or(0, |offset| offset as u32 + 1);
    let caught = At { start: at.start + before, ..at };
    let run = |m: &mut Machine<'_>, error: Value| {
        m.handling_error(error.clone(), caught, |m| m.call(on_error, Arguments::of([error]), at))
    };
    let any_error = |m: &mut Machine<'_>| {
        let error = m.heap.record([], true);
        run(m, error)
    };
    match error {
        Some(error) => Some(run(m, error)),
        None if m.is_on_route(turn) => Some(any_error(m)),
        None => {
            m.aside(turn, any_error);
            None
        }
    }
}

/// Hands a result to a callback in Node's style.
pub(in crate::library) fn call_back(
    m: &mut Machine<'_>,
    callback: &Value,
    result: Settled,
    at: At,
) -> Flow {
    m.in_case("failed", |m| on_failure(m, result.clone().err(), callback, at))
        .unwrap_or_else(|| m.call(callback, Arguments::of([Value::null(), result.ok().into()]), at))
}

/// An emitter's `on`, which calls listeners for data at once, or those for errors if there is one.
pub(in crate::library) fn events(error: Option<Value>) -> Value {
    Value::native(move |m, arguments, at| {
        let listener = arguments.nth(1);
        match arguments.nth(0).text() {
            Some("error") => _ = on_failure(m, error.clone(), &listener, at).transpose()?,
            Some("timeout" | "abort" | "aborted") => {}
            _ if error.is_none() => _ = m.call(&listener, Arguments::starting([]), at)?,
            _ => {}
        }
        Ok(arguments.this.into())
    })
}

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match call.path {
        "Promise" => {
            let outcome = Outcome::new(m);
            outcome.promised_by(
                m,
                &first,
                Arguments::of([outcome.resolver(), outcome.rejecter()]),
                at,
            )?
        }
        "Promise.resolve" => Value::promise(m.settle(first)),
        "Promise.reject" => Value::promise(Err(m.blame(first))),
        "Promise.all" => gather(m, &first, at, |_, result| result),
        "Promise.any"
            if m.items(&first)
                .is_some_and(|all| all.into_iter().any(|it| m.settle(it).is_ok())) =>
        {
            Value::promise(Ok(Value::unknown()))
        }
        "Promise.race" | "Promise.any" => {
            let all = gather(m, &first, at, |_, result| result);
            let winner = |list: Value| m.items(&list).and_then(|all| all.into_iter().next()).into();
            Value::promise(m.settle(all).map(winner))
        }
        "Promise.allSettled" => gather(m, &first, at, |m, result| {
            let (status, field, value) = match result {
                Ok(value) => (Value::from("fulfilled").marked(Marks::USUAL), "value", value),
                Err(error) => (error.derive("rejected"), "reason", error),
            };
            Ok(status.derive(m.heap.record([("status", status.clone()), (field, value)], false)))
        }),
        "asyncio.gather" => {
            let list = m.heap.list(call.arguments.positional.clone(), call.arguments.open);
            match call.arguments.keyword("return_exceptions").and_then(|it| m.truth(it)) {
                Some(true) => gather(m, &list, at, |_, result| result.or_else(Ok)),
                _ => gather(m, &list, at, |_, result| result),
            }
        }
        "asyncio.run" => m.settle(first).map_err(Jump::Throw)?,
        "asyncio.create_task" | "asyncio.ensure_future" | "asyncio.wait_for" | "asyncio.shield" => {
            first
        }
        "asyncio.to_thread" => spawn(m, &first, call.arguments.after(1), at)?,
        "concurrent.futures.as_completed" | "asyncio.as_completed" => futures_in(m, &first),
        "concurrent.futures.wait" | "asyncio.wait" => {
            let parts = vec![futures_in(m, &first), Value::unknown()];
            m.heap.list(parts, false)
        }
        "threading.Thread" | "multiprocessing.Process" => {
            let given = call.arguments.keyword("args").and_then(|list| m.items(list));
            let arguments = Arguments::starting(given.unwrap_or_default());
            spawn(m, &call.arguments.keyword("target").cloned().into(), arguments, at)?;
            Value::unknown()
        }
        "setTimeout" | "timers.setTimeout" | "setImmediate" | "setInterval"
        | "process.nextTick" => {
            let delay = if second.is_null() { 0.0.into() } else { second };
            set_timer(m, &partial(first, call.arguments.after(2)), delay, at)?
        }
        "util.promisify" => Value::native(move |m, mut arguments, at| {
            let outcome = Outcome::new(m);
            let is_timer = first.chain().is_some_and(|chain| chain.name() == "setTimeout");
            let position = if is_timer { 0 } else { arguments.positional.len() };
            arguments.positional.insert(position, outcome.callback());
            outcome.promised_by(m, &first, arguments, at)
        }),
        "AbortSignal.timeout" => m.heap.record([("%after", first)], true),
        "AbortController" => {
            let signal = m.heap.record([], true);
            let aborted = signal.clone();
            let abort = Value::native(move |m, _, _| {
                if let Some(after) = m.timer.clone() {
                    m.set_member(&aborted, "%after", after);
                }
                Ok(Value::null())
            });
            m.heap.record([("signal", signal), ("abort", abort)], false)
        }
        _ => return Ok(None),
    }))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, at) = (call.receiver, call.at);
    let (first, second) = (call.arguments.nth(0), call.arguments.nth(1));
    let is_promise = matches!(receiver.kind, Kind::Promise(_));
    Ok(Some(match call.name {
        "then" => then(m, receiver, &first, &second, at)?,
        "catch" => then(m, receiver, &Value::null(), &first, at)?,
        "finally" => {
            m.call(&first, Arguments::default(), at)?;
            receiver.clone()
        }
        "on" | "once" if second.is_function() && m.invoked => m.call(
            &events(None),
            Arguments { this: Some(receiver.clone()), ..call.arguments.clone() },
            at,
        )?,
        "setTimeout" => receiver.clone(),
        "result" if is_promise => m.settle(receiver.clone()).map_err(Jump::Throw)?,
        // got and ky give the body through the promise itself.
        "json" | "text" | "buffer" if is_promise => {
            Value::promise(m.settle(receiver.clone()).map(|_| Value::unknown()))
        }
        "exception" if is_promise => m.settle(receiver.clone()).err().unwrap_or_else(Value::null),
        "run_until_complete" => m.settle(first).map_err(Jump::Throw)?,
        "submit" if m.is_python() => spawn(m, &first, call.arguments.after(1), at)?,
        "run_in_executor" => spawn(m, &second, call.arguments.after(2), at)?,
        // An executor's `map` throws only when its results are read.
        "map" if m.is_python() && first.is_function() => {
            let results = each(m, &second, &first, at).map(|(results, open)| {
                m.heap.list(results.into_iter().map(|(_, result)| result).collect(), open)
            });
            m.promise_of(results)?
        }
        _ => return Ok(None),
    }))
}

fn spawn(m: &mut Machine<'_>, function: &Value, arguments: Arguments, at: At) -> Flow {
    let flow = m.call(function, arguments, at);
    m.promise_of(flow)
}

fn then(m: &mut Machine<'_>, promise: &Value, on_value: &Value, on_error: &Value, at: At) -> Flow {
    let result = m.settle(promise.clone());
    let handled = on_error.is_function() || on_error.chain().is_some();
    let caught = handled.then(|| on_failure(m, result.clone().err(), on_error, at)).flatten();
    let flow = match (caught, result) {
        (Some(flow), _) => flow.map(|value| value.marked(Marks::FAILED)),
        (None, Ok(value)) if !on_value.is_null() => m.call(on_value, Arguments::of([value]), at),
        (None, result) => result.map_err(Jump::Throw),
    };
    let marks = Marks { usual: handled, ..Marks::default() };
    m.promise_of(flow.map(|value| value.marked(marks)))
}

/// The promise of a list of results. `adapt` may turn a rejection into a value.
fn gather(
    m: &mut Machine<'_>,
    list: &Value,
    at: At,
    adapt: fn(&mut Machine<'_>, Settled) -> Settled,
) -> Value {
    let Some(list) = m.heap.shaped(list, Shape::List).cloned() else {
        return Value::promise(m.settle(list.clone()).map(|it| it.derive(Value::unknown())));
    };
    let mut results = Vec::new();
    for item in list.items {
        let result = m.settle(item);
        let failed = result.as_ref().is_err_and(|error| error.marks.failed);
        match adapt(m, result) {
            Err(error) if failed => return Value::promise(Err(error)),
            result => results.push(result.ok().into()),
        }
        if failed {
            m.note_caught(at);
        }
    }
    Value::promise(Ok(m.heap.list(results, list.open)))
}

/// The futures in a list, or among a record's keys.
fn futures_in(m: &mut Machine<'_>, collection: &Value) -> Value {
    let Some(record) = m.heap.shaped(collection, Shape::Record) else { return collection.clone() };
    let is_future = |item: &&Value| matches!(item.kind, Kind::Promise(_));
    let futures: Vec<_> =
        record.items.iter().flat_map(Value::options).filter(is_future).cloned().collect();
    m.heap.list(futures, true)
}

/// Runs a timer's callback. Its delay is a sleep if that resolves a promise or makes the call again.
fn set_timer(m: &mut Machine<'_>, callback: &Value, delay: Value, at: At) -> Flow {
    let (outer, failures) = (m.timer.replace(delay.clone()), m.failures());
    m.heap.set(ObjectId::PACKAGE_STATE, "%resolved", false.into());
    let sleep = m.sleep(&delay, 1000.0);
    let flow = m.call(callback, Arguments::default(), at);
    m.timer = outer;
    let resolved = m.heap.field(ObjectId::PACKAGE_STATE, "%resolved").and_then(|it| m.truth(it));
    if resolved == Some(false) && m.failures() == failures {
        m.cancel_sleep(sleep);
    }
    m.settled(flow)?.ok();
    Ok(Value::unknown())
}
