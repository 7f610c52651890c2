//! The statements that catch errors: `try` and `with`.

use super::branches::is_failure;
use super::{Arguments, At, Flow, Jump, Kind, Lineage, Machine, Marks, Value};
use crate::ir::{Handler, Name, Node, Try};

impl Machine<'_> {
    pub(super) fn attempt(&mut self, attempt: &Try) -> Flow {
        let (outer, failures) = (self.here, self.failures());
        self.here.guarded |= !attempt.handlers.is_empty();
        let mut flow = self.eval(&attempt.body);
        self.here = outer;

        let turns = attempt.handlers.iter().map(|it| (it, self.aside_turn(self.at(it.place), 0)));
        let turns: Vec<_> = turns.collect();
        let on_route = turns.iter().find(|(_, turn)| self.is_on_route(*turn));
        flow = match (flow, on_route) {
            (Err(Jump::Halt), _) => return Err(Jump::Halt),
            (_, Some((handler, _))) if self.failures() == failures => {
                self.handle(handler, Value::unknown())
            }
            (Err(Jump::Throw(error)), _) => {
                if error.marks.failed {
                    self.leave_unassigned(&attempt.assigned);
                }
                self.catch(&attempt.handlers, error)
            }
            (mut flow, _) => {
                let mut detour = None;
                for (handler, turn) in turns {
                    if self.aside(turn, |machine| machine.handle(handler, Value::unknown())) {
                        detour = Some(turn);
                    }
                }
                if let (Ok(_), Some(otherwise)) = (&flow, &attempt.otherwise) {
                    self.here.guarded = true;
                    flow = self.eval(otherwise);
                    self.here = outer;
                }
                if let Some(turn) = detour {
                    self.set_detour(turn, &flow);
                }
                flow
            }
        };
        if let Some(finally) = &attempt.finally {
            let detour = self.paths.detour.take();
            let last = self.eval(finally);
            if last.is_err() && is_failure(&flow) {
                self.note_caught(self.at(finally.place));
            }
            last?;
            self.paths.detour = detour;
        }
        flow
    }

    /// Marks the variables that a failure kept from being set. Using one that has no value throws.
    fn leave_unassigned(&mut self, names: &[Name]) {
        for name in names {
            match (self.scope_of(name), self.lookup(name).cloned()) {
                (Some(scope), Some(value)) if value.is_null() => {
                    self.heap.set(scope, name.clone(), value.marked(Marks::FAILED));
                }
                (Some(scope), Some(value)) => {
                    let lineage = Lineage { tells_of_failure: true, ..Lineage::NONE };
                    self.heap.set(scope, name.clone(), value.descended(lineage));
                }
                (None, _) if self.is_python() => {
                    let unbound =
                        Value::native(|machine, _, _| Err(machine.misuse("UnboundLocalError")));
                    self.heap.set(
                        self.here.scope,
                        name.clone(),
                        Kind::Getter(unbound.into()).into(),
                    );
                }
                _ => {}
            }
        }
    }

    fn catch(&mut self, handlers: &[Handler], error: Value) -> Flow {
        if self.is_exit(&error) {
            return Err(Jump::Throw(error));
        }
        for handler in handlers {
            let class = handler.class.as_ref().map(|class| self.eval(class)).transpose()?;
            let verdict = class.map_or(Some(true), |class| self.is_instance(&error, &class));
            if verdict.unwrap_or_else(|| self.choose(self.at(handler.place), 2) == 0) {
                return self.handle(handler, error);
            }
        }
        Err(Jump::Throw(error))
    }

    fn handle(&mut self, handler: &Handler, error: Value) -> Flow {
        if let Some(name) = &handler.name {
            self.heap.set(self.here.scope, name.clone(), error.clone());
        }
        self.handling_error(error, self.at(handler.place), |machine| machine.eval(&handler.body))
    }

    /// Notes where the code catches an error, or finds that it has been handed one.
    pub(crate) fn note_handled(&mut self, error: &Value, at: At) {
        if let Some(trial) = self.trial.as_mut().filter(|_| error.marks.failed) {
            trial.last_error = Some(error.clone());
            self.note_caught(at);
        }
    }

    /// Runs code that has caught an error.
    pub(crate) fn handling_error(
        &mut self,
        error: Value,
        at: At,
        run: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let outer = self.here;
        if error.marks.failed {
            self.here.after_failure = true;
            self.note_handled(&error, at);
        }
        self.handling.push(error);
        let flow = run(self);
        self.handling.pop();
        self.here = outer;
        flow
    }

    pub(super) fn with(&mut self, manager: &Node, name: &Name, body: &Node, at: At) -> Flow {
        let manager = self.eval(manager)?;
        let manager = self.settle(manager).map_err(Jump::Throw)?;
        let mut method = |names: [&str; 2]| match manager.object() {
            Some(id) => match self.find_member(&manager, id, names[0], at)? {
                None => self.find_member(&manager, id, names[1], at),
                found => Ok(found),
            },
            None => Ok(None),
        };
        let (enter, exit) =
            (method(["__enter__", "__aenter__"])?, method(["__exit__", "__aexit__"])?);
        let entered = match enter {
            Some(enter) => self.call(&enter, Arguments::default(), at)?,
            None => manager,
        };
        let entered = self.settle(entered).map_err(Jump::Throw)?;
        self.heap.set(self.here.scope, name.clone(), entered);
        let flow = self.eval(body);
        exit.map_or(flow.clone(), |exit| self.leave(&exit, flow, at))
    }

    /// Calls a context manager's `__exit__`, which may suppress an error.
    fn leave(&mut self, exit: &Value, flow: Flow, at: At) -> Flow {
        let error = if let Err(Jump::Throw(error)) = &flow { error.clone() } else { Value::null() };
        let class = if error.is_null() { Value::null() } else { error.derive(true) };
        let verdict = self.call(exit, Arguments::starting([class, error.clone()]), at)?;
        let verdict = self.settle(verdict).map_err(Jump::Throw)?;
        if error.is_null() || self.truth(&verdict) != Some(true) {
            return flow;
        }
        self.handling_error(error, at, |_| Ok(Value::null()))
    }
}
