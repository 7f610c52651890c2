//! Evaluates one node, and handles variables.

use std::rc::Rc;

use super::operators::equal;
use super::{
    At, BUILTIN, Chain, Closure, Flow, Jump, Kind, Machine, Marks, Object, ObjectId, Shape, Value,
};
use crate::ir::{Entry, Name, Node, Op, Operator};
use crate::library;

impl Machine<'_> {
    pub(super) fn eval(&mut self, node: &Node) -> Flow {
        self.add_to_trail(self.at(node.place));
        self.nested(|machine| machine.eval_here(node))
    }

    fn eval_here(&mut self, node: &Node) -> Flow {
        let at = self.at(node.place);
        let written = |value: Value| value.written_at(at);
        match &node.op {
            Op::Unknown => Ok(written(Value::unknown())),
            Op::TooDeep => {
                self.not_followed(
                    at,
                    "its code is nested too deeply to follow, so calls may be missing",
                );
                Ok(written(Value::unknown()))
            }
            Op::Null => Ok(written(Value::null())),
            Op::Bool(truth) => Ok(written((*truth).into())),
            Op::Number(number) => Ok(written((*number).into())),
            Op::Text(text) => Ok(written(Kind::Text(text.clone()).into())),
            Op::Template(pieces) => {
                let pieces: Result<Vec<_>, _> = pieces.iter().map(|it| self.eval(it)).collect();
                Ok(written(self.concatenate(&pieces?)))
            }
            Op::List(items) => {
                let items = self.arguments(items)?;
                Ok(written(self.heap.list(items.positional, items.open)))
            }
            Op::Record(entries) => self.record(entries).map(written),
            Op::Function(function) => {
                let (scope, file) = (self.here.scope, self.here.file);
                Ok(Kind::Function(Rc::new(Closure { function: function.clone(), scope, file }))
                    .into())
            }
            Op::Class(class) => self.class(class),

            Op::Typed(typed) => self.eval_typed(typed, at),
            Op::Name(name) => self.variable(name, at),
            Op::Builtin(name) => Ok(Chain::package(BUILTIN).member(name).into()),
            Op::Member(object, name) => {
                let object = self.object(object, "AttributeError")?;
                self.member(&object, name, at)
            }
            Op::Index(object, key) => {
                let (object, key) = (self.object(object, "TypeError")?, self.eval(key)?);
                self.index(&object, &key, at)
            }
            Op::Inherited(instance, name) => {
                let instance = self.eval(instance)?;
                self.inherited(instance, name, at)
            }
            Op::Alias(object, name) => {
                let object = match object {
                    Some(object) => self.eval(object)?,
                    None => self.here.scope.into(),
                };
                Ok(Kind::Alias(Rc::new((object, name.clone()))).into())
            }
            Op::Import(specifier) => self.import(self.here.file, specifier, at),
            Op::Path(path) => self.path(path, at),
            Op::Module(name, code) => self.module(name, code, at),
            Op::Lazy(function) => Ok(Kind::Getter(Rc::new(self.eval(function)?)).into()),
            Op::Later(phase, function) => {
                let function = written(self.eval(function)?);
                self.put_off(*phase, function);
                Ok(Value::null())
            }
            Op::ImportAll(into, module) => {
                let into = match into {
                    Some(object) => self.eval(object)?,
                    None => self.here.scope.into(),
                };
                let module = self.eval(module)?;
                self.import_all(&into, &module);
                Ok(Value::null())
            }

            Op::Declare(name, value) => {
                let value = self.eval_to_store(value)?;
                Ok(self.store(self.here.scope, name, value))
            }
            Op::Assign(target, value) => {
                let is_variable = matches!(target.op, Op::Name(_));
                let value = if is_variable { self.eval_to_store(value) } else { self.eval(value) }?;
                self.assign(target, value)
            }
            Op::Update(operator, target, value) => {
                let updated = self.operate(*operator, target, value, at)?;
                self.assign(target, updated)
            }

            Op::Not(operand) => {
                let operand = self.eval(operand)?;
                let (truth, marks) = self.test(&operand, at);
                Ok(Value::from(truth.map(|truth| !truth)).marked(marks))
            }
            Op::Binary(operator, left, right) => self.operate(*operator, left, right, at),
            Op::Call(call) => self.call_node(call, at),
            Op::Decorate(decorator, target) => {
                let (decorator, target) = (self.eval(decorator)?, self.eval(target)?);
                self.decorate(&decorator, target, at)
            }
            Op::Await(promise) => {
                let promise = self.eval(promise)?;
                self.settle(promise).map_err(Jump::Throw)
            }
            Op::Dropped(work) => self.drop_promise(work),
            Op::Yield(item) => {
                let item = self.eval(item)?;
                if let Some(error) = self.thrown_in.take() {
                    return Err(Jump::Throw(error));
                }
                if let Some(list) = self.lookup("%yielded").and_then(Value::object) {
                    let item = self.blame(item);
                    self.heap.edit(list).push(item);
                }
                Ok(Value::unknown())
            }

            Op::Block(statements) => self.block(statements),
            Op::Labelled(label, body) => {
                let (serial, flow) = (self.paths.serial, self.eval(body));
                self.land(serial, flow, |jump| matches!(jump, Jump::Break(to) if to == label))
            }
            Op::If(parts) => self.branch(parts),
            Op::Loop(repetition) => self.repeat(repetition),
            Op::Try(attempt) => self.attempt(attempt),
            Op::With(manager, name, body) => self.with(manager, name, body, at),
            Op::Return(value) => {
                let value = self.eval(value)?;
                Err(Jump::Return(self.blame(value)))
            }
            Op::Throw(error) => self.throw(error.as_deref(), at),
            Op::Break(label) => Err(Jump::Break(*label)),
            Op::Continue(label) => Err(Jump::Continue(*label)),
        }
    }

    /// Evaluates something whose member is wanted. `class` is what Python throws if it is null.
    pub(super) fn object(&mut self, node: &Node, class: &str) -> Flow {
        let value = self.eval(node)?;
        if matches!(node.op, Op::Name(_) | Op::Await(_)) {
            self.require_present(&value, class)?;
        }
        Ok(value)
    }

    fn operate(&mut self, operator: Operator, left: &Node, right: &Node, at: At) -> Flow {
        let first = self.eval(left)?;
        if matches!(operator, Operator::And | Operator::Or | Operator::Coalesce) {
            return self.short_circuit(operator, first, right, self.at(right.place));
        }
        let second = self.eval(right)?;
        let mut result = self.binary(operator, &first, &second, at);
        // In `1 + RETRIES`, the number to edit is the named one.
        if matches!(left.op, Op::Number(_)) {
            result.origin = second.origin.or(result.origin);
        }
        Ok(result)
    }

    fn short_circuit(&mut self, operator: Operator, left: Value, right: &Node, at: At) -> Flow {
        let keeps = |machine: &Self, value: &Value| match operator {
            Operator::And => machine.truth(value).map(|truth| !truth),
            Operator::Or => machine.truth(value),
            _ => equal(value, &Value::null()).map(|is_null| !is_null),
        };
        let marks = self.test(&left, at).1;
        let kept = left.options().iter().filter(|option| keeps(self, option) != Some(false));
        let mut kept = Value::any_of(kept.cloned());
        let verdict = left.verdict(|option| keeps(self, option));
        if verdict.is_none() && operator == Operator::And {
            kept = false.into();
        }
        let test = Value::from(verdict).marked(marks);
        let mut second = None;
        let result = self.branch_on(&test, at, &mut |machine, way| match way {
            0 => Ok(kept.clone()),
            _ => machine.eval(right).inspect(|value| second = Some(value.clone())),
        })?;
        let is_fresh = |value: &Value| self.truth(value).is_none() && !value.marks.varying;
        let has_fresh = is_fresh(&left) || second.as_ref().is_some_and(is_fresh);
        // `unknown or True` is true whichever way it goes.
        let certain = second.filter(|it| verdict.is_none() && matches!(it.kind, Kind::Bool(true)));
        let mut result =
            certain.filter(|_| operator == Operator::Or).unwrap_or(result).marked(marks);
        result.marks.varying &= !has_fresh;
        Ok(result)
    }

    fn record(&mut self, entries: &[Entry]) -> Flow {
        let record = Value::from(self.heap.add(Object::default()));
        for entry in entries {
            match entry {
                Entry::Pair(key, value) => {
                    let (key, value) = (self.eval(key)?, self.eval(value)?);
                    self.set_index(&record, &key, value);
                }
                Entry::Getter(name, getter) => {
                    let getter = Kind::Getter(Rc::new(self.eval(getter)?));
                    self.set_member(&record, name, getter.into());
                }
                Entry::Spread(source) => {
                    let source = self.eval(source)?;
                    self.copy_fields(&record, &source);
                }
            }
        }
        Ok(record)
    }

    /// The nearest scope that has a variable.
    pub(super) fn scope_of(&self, name: &str) -> Option<ObjectId> {
        self.scopes().find(|&scope| self.heap.field(scope, name).is_some())
    }

    fn scopes(&self) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(self.here.scope), |&scope| self.heap.get(scope).parent)
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&Value> {
        self.scopes().find_map(|scope| self.heap.field(scope, name))
    }

    fn variable(&mut self, name: &Name, at: At) -> Flow {
        match self.lookup(name).cloned() {
            Some(stored) => self.read(stored, None, at),
            None => Ok(self.free_name(name)),
        }
    }

    fn assign(&mut self, target: &Node, value: Value) -> Flow {
        let value = self.blame(value);
        match &target.op {
            Op::Name(name) => {
                let module = self.loaded.get(&self.here.file).copied();
                let scope = self.scope_of(name).or(module).unwrap_or(self.here.scope);
                return Ok(self.store(scope, name, value));
            }
            Op::Member(object, name) => {
                let object = self.eval(object)?;
                self.set_member(&object, name, value.clone());
            }
            Op::Index(object, key) => {
                let (object, key) = (self.eval(object)?, self.eval(key)?);
                self.set_index(&object, &key, value.clone());
            }
            _ => {}
        }
        Ok(value)
    }

    pub(super) fn store(&mut self, scope: ObjectId, name: &Name, value: Value) -> Value {
        let mut value = self.blame(value);
        let is_flag =
            |old: &Value| old.marks.usual || matches!(old.kind, Kind::Null | Kind::Bool(_));
        if self.here.guarded && self.heap.field(scope, name).is_some_and(is_flag) {
            value.marks.usual = true;
        }
        self.heap.set(scope, name.clone(), value.clone());
        value
    }

    /// Whether a value counts as true, if that is known.
    pub(crate) fn truth(&self, value: &Value) -> Option<bool> {
        match &value.kind {
            Kind::Null => Some(false),
            Kind::Bool(truth) => Some(*truth),
            Kind::Number(_) | Kind::Text(_) | Kind::Partial(_)
                if self.dialect == super::Dialect::Ruby =>
            {
                Some(true)
            }
            Kind::Number(number) => Some(*number != 0.0 && !number.is_nan()),
            Kind::Text(text) => Some(!text.is_empty()),
            Kind::Partial(text) => (&**text != super::RUN_TIME_PART).then_some(true),
            Kind::Object(id) => {
                let object = self.heap.get(*id);
                if !self.is_python() || !matches!(object.shape, Shape::List | Shape::Record) {
                    return Some(true);
                }
                let mut fields = object.fields.values().take(Object::MOST_ITEMS);
                if fields.any(|field| matches!(field.kind, Kind::OneOf(_))) {
                    return None;
                }
                let has_any =
                    !object.fields.is_empty() || (!object.open && !object.items.is_empty());
                (has_any || !object.open).then_some(has_any)
            }
            Kind::Foreign(chain) => library::is_thing(chain).then_some(true),
            Kind::Function(_) | Kind::Bound(_) | Kind::Native(_) | Kind::Promise(_) => Some(true),
            Kind::OneOf(_) => value.verdict(|option| self.truth(option)),
            _ => None,
        }
    }

    /// Tests a value as a condition. Returns its truth and the marks that this has.
    pub(crate) fn test(&mut self, value: &Value, at: At) -> (Option<bool>, Marks) {
        if value.number().is_some() {
            self.binary(Operator::NotEqual, value, &0.0.into(), at);
        }
        let contents = value.object().map(|id| self.heap.get(id).marks()).unwrap_or_default();
        (self.truth(value), value.marks.blurred() | contents)
    }
}
