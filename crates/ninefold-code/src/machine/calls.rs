//! Calling functions, and telling recursion that retries from recursion that does not.

use std::rc::Rc;
use std::sync::Arc;

use super::Arguments;
use super::rounds::{Ending, Rounds};
use super::{At, Closure, Flow, Here, Jump, Key, Kind, Machine, Marks, Shape, Value};
use crate::ir::{Call, Fails, Op, Receiver};
use crate::library;

#[derive(Clone)]
pub(super) struct Frame {
    closure: Rc<Closure>,
    /// The instance and the functions that it was given. With others, it is doing another job.
    job: Vec<Value>,
    /// In a trial, what it was called with, unless it is a later round of a recursion. Some values
    /// are compared by address, so a shortcut must restore these along with the heap.
    arguments: Option<Rc<Arguments>>,
    context: Key,
    /// The frame below, leaving out the rounds of a recursion.
    caller: Option<usize>,
    /// The frame that began the recursion of which this is a round, or itself.
    first: usize,
    failures: usize,
    /// How many calls and sleeps the survey had met when it began.
    calls: usize,
    sleeps: usize,
    rounds: Rounds,
}

impl Frame {
    fn has_job_of(&self, other: &Self) -> bool {
        self.closure.scope == other.closure.scope
            && self.job.len() == other.job.len()
            && self.job.iter().zip(&other.job).all(|(a, b)| a.same(b))
    }
}

impl Machine<'_> {
    /// Calls nested more deeply than this, not counting recursion, are not followed.
    const DEEPEST_CALL: usize = 96;

    pub(super) fn call_node(&mut self, call: &Call, at: At) -> Flow {
        let (target, method) = match &call.callee.op {
            Op::Member(object, name) => (self.object(object, "AttributeError")?, Some(name)),
            _ => (self.eval(&call.callee)?, None),
        };
        let arguments =
            Arguments { constructs: call.constructs, ..self.arguments(&call.arguments)? };
        let mut result = match method {
            Some(name) => self.call_method(&target, name, arguments, at)?,
            None => self.call(&target, arguments, at)?,
        };
        result.origin = result.origin.or(Some(at));
        Ok(result)
    }

    pub(crate) fn call_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: Arguments,
        at: At,
    ) -> Flow {
        let method = match &receiver.kind {
            Kind::OneOf(_) => {
                return self.for_each_option(receiver, at, &mut |machine, option| {
                    machine.call_method(option, name, arguments.clone(), at)
                });
            }
            // Ruby has no members but methods, and its library knows how each is found.
            _ if self.dialect == super::Dialect::Ruby => Value::unknown(),
            Kind::Object(id) => {
                let object = self.heap.get(*id);
                let is_data = matches!(object.shape, Shape::Record | Shape::List);
                let is_own = |field: &Value| self.is_javascript() || field.is_function();
                let has_it = object.fields.get(name).is_some_and(is_own)
                    || object.fields.contains_key(super::members::DELEGATE)
                    || name == "default";
                if is_data && !has_it { Value::unknown() } else { self.member(receiver, name, at)? }
            }
            _ => self.member(receiver, name, at)?,
        };
        let is_unlisted = |id| self.heap.get(id).shape == Shape::Instance && method.is_null();
        if method.is_unknown() || receiver.object().is_some_and(is_unlisted) {
            return self
                .nested(|machine| library::call_method(machine, receiver, name, arguments, at));
        }
        self.call(&method, arguments, at)
    }

    pub(crate) fn call(&mut self, callee: &Value, arguments: Arguments, at: At) -> Flow {
        self.nested(|machine| match &callee.kind {
            Kind::Function(closure) if arguments.constructs => {
                let instance = machine.heap.record([], true);
                let arguments = Arguments { this: Some(instance.clone()), ..arguments };
                let result = machine.call_closure(closure, arguments, at)?;
                Ok(if result.is_null() { instance } else { result })
            }
            Kind::Function(closure) => machine.call_closure(closure, arguments, at),
            Kind::Bound(bound) => {
                machine.call(&bound.0, Arguments { this: bound.1.clone(), ..arguments }, at)
            }
            Kind::Native(native) => native(machine, arguments, at),
            Kind::Foreign(chain) => {
                library::call_foreign(machine, chain, callee.marks.lineage, arguments, at)
            }
            Kind::Object(id) if machine.heap.get(*id).shape == Shape::Class => {
                machine.instantiate(*id, arguments, at)
            }
            Kind::Object(id) => match machine.find_member(callee, *id, "__call__", at)? {
                Some(method) => machine.call(&method, arguments, at),
                None => Ok(Value::unknown()),
            },
            Kind::OneOf(_) => machine.for_each_option(callee, at, &mut |machine, option| {
                machine.call(option, arguments.clone(), at)
            }),
            // An unknown wrapper ran its function at once, and this is what came of it.
            Kind::Promise(_) => Ok(callee.clone()),
            Kind::Null => Ok(Value::null()),
            _ => library::call_lost(machine, callee, "", arguments, at),
        })
    }

    pub(super) fn decorate(&mut self, decorator: &Value, target: Value, at: At) -> Flow {
        let arguments = Arguments { decorates: true, ..Arguments::of([target.clone()]) };
        let result = self.call(decorator, arguments, at)?;
        Ok(if result.is_function() || result.object().is_some() { result } else { target })
    }

    fn call_closure(&mut self, closure: &Rc<Closure>, arguments: Arguments, at: At) -> Flow {
        let is_instance = |value: &&Value| self.heap.shaped(value, Shape::Instance).is_some();
        let instance = arguments.this.iter().find(is_instance);
        let job =
            instance.into_iter().chain(arguments.values().filter(|value| value.is_function()));
        let index = self.frames.len();
        let mut frame = Frame {
            closure: closure.clone(),
            job: job.cloned().collect(),
            arguments: None,
            context: self.key((at, closure.file, closure.function.place.start)),
            caller: index.checked_sub(1),
            first: index,
            failures: self.failures(),
            calls: self.survey.found.len(),
            sleeps: self.survey.sleeps,
            rounds: Rounds::starting_at(self.event_count()),
        };
        let (mut callers, mut alike, mut earlier) = (0, 0, None);
        for index in std::iter::successors(frame.caller, |&index| self.frames[index].caller) {
            let other = &self.frames[index];
            callers += 1;
            if Arc::ptr_eq(&other.closure.function, &closure.function) {
                alike += 1;
                earlier =
                    earlier.or(other.has_job_of(&frame).then_some((other.first, other.failures)));
            }
        }
        if alike > 4 || callers > Self::DEEPEST_CALL {
            arguments.values().for_each(|it| self.note_escape(it));
            return Ok(Value::unknown());
        }
        if let Some((first, failures)) = earlier {
            if self.trial.is_none() && self.paths.asides == 0 {
                self.survey.recursions.insert(at);
                let Frame { calls, sleeps, .. } = self.frames[first];
                if sleeps == self.survey.sleeps {
                    let (frame, given) = (frame.clone(), arguments.clone());
                    self.note_hasty_recursion(calls, &arguments, at, |m| {
                        m.run_frame(frame, given, at)
                    });
                }
            }
            if self.failures() == failures || self.survey.recursions.contains(&at) {
                arguments.values().for_each(|it| self.note_escape(it));
                return Ok(Value::unknown());
            }
            (frame.first, frame.context, frame.caller) =
                (first, self.frames[first].context, self.frames[first].caller);
            if let Some(flow) = self.begin_recursive_round(first) {
                return flow;
            }
        }
        if earlier.is_some() {
            return self.run_frame(frame, arguments, at);
        }
        frame.context = self.context_of_call(closure, &arguments, frame.context, at);
        frame.arguments = self.trial.is_some().then(|| Rc::new(arguments.clone()));
        self.run_frame(frame, arguments, at)
    }

    /// The context in which the running function was handed to `catch`, if it may have been.
    pub(super) fn caller_of_callback(&self) -> Option<Key> {
        let frame = self.frames.last().filter(|it| {
            it.closure.function.receiver == Receiver::Enclosing && self.is_javascript()
        })?;
        Some(self.frames[frame.caller?].context)
    }

    /// Counts one more round of a recursion. Past the cap, returns how the recursion ends.
    fn begin_recursive_round(&mut self, first: usize) -> Option<Flow> {
        let cap = self.cap_for(self.frames[first].context);
        let events = self.event_count();
        let rounds = &mut self.frames[first].rounds;
        if rounds.count() < cap {
            rounds.begin(events);
            return None;
        }
        rounds.capped = true;
        Some(self.give_up())
    }

    fn run_frame(&mut self, frame: Frame, arguments: Arguments, at: At) -> Flow {
        let closure = frame.closure.clone();
        let function = &*closure.function;
        let scope = self.heap.scope(Some(closure.scope));
        let inner = Here::start(closure.file, scope, frame.context);
        let outer = std::mem::replace(&mut self.here, inner);
        let outer_aside = std::mem::take(&mut self.paths.returned_aside);
        let (serial, failures) = (self.paths.serial, self.failures());
        let first_call = frame.calls;
        self.frames.push(frame);

        let ran =
            self.bind(function, scope, arguments, at).and_then(|()| self.eval(&function.body));
        let ran = ran.map(|_| Value::null());
        let mut flow = self.land(serial, ran, |jump| matches!(jump, Jump::Return(_)));

        if function.fails == Fails::InResult {
            flow = flow.and_then(|result| self.settle(result).map_err(Jump::Throw));
        }
        let frame = self.frames.pop();
        if let Some(frame) = frame.as_ref().filter(|frame| frame.rounds.count() > 1) {
            let name = function.name.as_ref().map(|name| format!("recursion in {name}"));
            let name = name.unwrap_or_else(|| "recursion".to_owned());
            let at = self.at(function.place);
            self.note_rounds(frame.context, &frame.rounds, Ending::ByItself, &name, at);
        }
        let unusual = std::mem::replace(&mut self.paths.returned_aside, outer_aside);
        if unusual | self.paths.detour.take().is_some() {
            flow = flow.map(|value| value.marked(Marks::USUAL));
        }
        if self.failures() > failures {
            flow = flow
                .map(|value| if value.is_scalar() { value.marked(Marks::FAILED) } else { value });
        }
        flow = flow.map(|value| self.note_verdict(value, first_call));
        flow.iter().for_each(|value| self.note_returned(&closure.function, value));
        self.here = outer;
        if let Some(Frame { arguments: Some(arguments), context, .. }) = frame
            && self.failures() > failures
        {
            self.note_failed_call(&closure, Rc::unwrap_or_clone(arguments), context);
        }
        if function.is_generator {
            self.note_lazy(at, &flow);
            flow.map(|_| self.heap.field(scope, "%yielded").cloned().into())
        } else if function.is_async {
            self.promise_of(flow)
        } else if function.fails == Fails::InResult {
            self.as_results(
                function.fails,
                flow.map(|it| Value::promise(Ok(it))),
                self.failures() > failures,
            )
        } else {
            self.as_results(function.fails, flow, self.failures() > failures)
        }
    }

    /// The promise of what some code returned or threw.
    pub(crate) fn promise_of(&mut self, flow: Flow) -> Flow {
        let result = self.settled(flow)?;
        if let Some(trial) = &mut self.trial {
            trial.rejected |= result.as_ref().is_err_and(|error| error.marks.failed);
        }
        Ok(Value::promise(result))
    }

    /// What some code returned, once awaited, or threw.
    pub(crate) fn settled(&self, flow: Flow) -> Result<super::Settled, Jump> {
        match flow {
            Ok(value) => Ok(self.settle(value)),
            Err(Jump::Throw(error)) => Ok(Err(error)),
            Err(other) => Err(other),
        }
    }
}
