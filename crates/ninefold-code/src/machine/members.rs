//! Reading and writing the members and items of values.

use super::{Arguments, At, Dialect, Flow, Kind, Machine, Marks, ObjectId, Settled, Shape, Value};
use crate::ir::Name;
use crate::library;

/// The field that holds a foreign value to which missing members are passed on.
pub(super) const DELEGATE: &str = "%delegate";
/// Marks a record that surely lacks the keys that it does not list.
pub(crate) const EXHAUSTIVE: &str = "%exhaustive";

impl Machine<'_> {
    /// What a stored value gives when it is read.
    pub(super) fn read(&mut self, stored: Value, receiver: Option<&Value>, at: At) -> Flow {
        match &stored.kind {
            Kind::Alias(alias) => self.nested(|machine| machine.member(&alias.0, &alias.1, at)),
            Kind::Getter(getter) => {
                self.call(getter, Arguments { this: receiver.cloned(), ..Arguments::default() }, at)
            }
            _ => Ok(stored),
        }
    }

    pub(crate) fn member(&mut self, value: &Value, name: &str, at: At) -> Flow {
        self.note_read(value, Some(name));
        let found = match &value.kind {
            Kind::Object(id) => match self.find_member(value, *id, name, at)? {
                Some(found) => found,
                None => self.missing_member(value, *id, name, at)?,
            },
            Kind::Foreign(chain) => library::member_of(self, chain, name),
            Kind::OneOf(_) => {
                let options = value.usable_options();
                self.spend(options.len());
                let members: Result<Vec<_>, _> =
                    options.iter().map(|option| self.member(option, name, at)).collect();
                Value::any_of(members?)
            }
            // The program would panic, so it must be set somewhere unseen.
            Kind::Null if self.dialect == Dialect::Go => Value::unknown(),
            // Reached only by optional chaining.
            Kind::Null if !self.is_python() => Value::null(),
            // An enum's member is stored as its value.
            Kind::Text(_) | Kind::Number(_) if name == "value" && self.is_python() => value.clone(),
            Kind::Text(text) if name == "length" => (text.len() as f64).into(),
            Kind::Function(_) | Kind::Bound(_) | Kind::Native(_) if name == "default" => {
                value.clone()
            }
            Kind::Function(closure) => {
                self.properties_of(closure, name).unwrap_or_else(Value::unknown)
            }
            _ => Value::unknown(),
        };
        Ok(found.marked(self.marks_of_member(value, name)))
    }

    fn marks_of_member(&self, value: &Value, name: &str) -> Marks {
        Marks { lineage: library::member_lineage(self, value.marks.lineage, name), ..value.marks }
    }

    /// A member that an object really has, itself or through its class.
    pub(super) fn find_member(
        &mut self,
        value: &Value,
        id: ObjectId,
        name: &str,
        at: At,
    ) -> Result<Option<Value>, super::Jump> {
        let object = self.heap.get(id);
        let (stored, binds) = match (object.fields.get(name), object.shape, object.parent) {
            (Some(own), shape, _) => {
                (Some(own.clone()), self.is_javascript() && shape != Shape::Scope)
            }
            (None, Shape::Instance, Some(class)) => (self.class_member(class, name), true),
            (None, Shape::Class, _) => (self.class_member(id, name), self.is_javascript()),
            _ => (None, false),
        };
        let Some(stored) = stored else { return Ok(None) };
        let found = self.read(stored.clone(), Some(value), at)?;
        let is_method = matches!(stored.kind, Kind::Function(_) | Kind::Native(_));
        Ok(Some(if binds && is_method { found.bound(Some(value.clone())) } else { found }))
    }

    fn missing_member(&mut self, value: &Value, id: ObjectId, name: &str, at: At) -> Flow {
        if let Some(found) = (library::support(self).missing)(self, value, name, at)? {
            return Ok(found);
        }
        let object = self.heap.get(id);
        match (object.shape, name) {
            (Shape::List, "length" | "size") | (Shape::Record, "size") => {
                return Ok(self.length(value));
            }
            (Shape::Instance, "__class__") => return Ok(object.parent.into()),
            (Shape::Class, "prototype") => return Ok(value.clone()),
            (Shape::Class, "name") => return self.member(value, "__name__", at),
            // A CommonJS module is its own default export.
            (Shape::Record | Shape::Class, "default") if self.is_javascript() => {
                return Ok(value.clone());
            }
            _ => {}
        }
        if let Some(delegate) = object.fields.get(DELEGATE).cloned() {
            return self.nested(|machine| machine.member(&delegate, name, at));
        }
        match object.shape {
            Shape::Scope => self.submodule(id, name),
            Shape::Record | Shape::Instance if !self.is_python() => Ok(self.absent(id)),
            _ => Ok(Value::unknown()),
        }
    }

    /// Whether an object surely has no member of this name.
    pub(crate) fn lacks(&self, id: ObjectId, name: &str) -> bool {
        let object = self.heap.get(id);
        !object.open && [name, DELEGATE].iter().all(|&name| !object.fields.contains_key(name))
    }

    /// What a key that is not listed holds.
    fn absent(&self, id: ObjectId) -> Value {
        let object = self.heap.get(id);
        let unlisted = object.items.iter().cloned();
        let value = match object.open {
            true => Value::any_of(unlisted.chain([Value::unknown()])),
            false => Value::null(),
        };
        value.marked(Marks { usual: object.usual, ..Marks::default() })
    }

    /// An item of a list or an entry of a record. One that is certainly not there is null.
    pub(crate) fn entry(&mut self, value: &Value, key: &Value, at: At) -> Flow {
        if value.options().len() > 1 || key.options().len() > 1 {
            let mut entries = Vec::new();
            for option in value.usable_options() {
                for key in key.options() {
                    entries.push(self.nested(|machine| machine.entry(&option, key, at))?);
                }
            }
            return Ok(Value::any_of(entries).marked(key.marks.blurred()));
        }
        let name = key.key();
        self.note_read(value, name.as_deref());
        let marks = self.marks_of_member(value, name.as_deref().unwrap_or_default());
        let found = match (value.object(), name) {
            (Some(id), _) if self.heap.get(id).shape == Shape::List => {
                let list = self.heap.get(id);
                let from_start = |at: f64| if at < 0.0 { at + list.items.len() as f64 } else { at };
                match key.number().filter(|_| !list.open) {
                    Some(index) => list
                        .items
                        .get(from_start(index) as usize)
                        .cloned()
                        .unwrap_or_else(Value::null),
                    None => list.any_value(),
                }
            }
            (Some(id), Some(name)) if self.heap.get(id).shape == Shape::Record => {
                self.find_member(value, id, &name, at)?.unwrap_or_else(|| self.absent(id))
            }
            (Some(ObjectId::ENVIRONMENT), None) => Value::unknown(),
            (Some(id), None) => self.any_member(value, id, at)?,
            (None, None) => library::any_member_of(self, value, at),
            (_, Some(name)) => self.member(value, &name, at)?,
        };
        Ok(found.marked(marks | key.marks.blurred()))
    }

    pub(super) fn index(&mut self, value: &Value, key: &Value, at: At) -> Flow {
        let entry = self.entry(value, key, at)?;
        // Python would throw here, so what is missing must be set somewhere unseen.
        let is_listed = |id| key.key().is_some_and(|key| self.heap.field(id, &key).is_some());
        if self.is_python()
            && entry.is_null()
            && key.number().is_none()
            && !value.object().is_some_and(is_listed)
        {
            if value.object().is_some_and(|id| self.heap.field(id, EXHAUSTIVE).is_some()) {
                return Err(self.misuse("KeyError"));
            }
            return Ok(entry.derive(Value::unknown()));
        }
        Ok(entry)
    }

    /// What an unknown key may select, as in a dispatch table.
    fn any_member(&mut self, value: &Value, id: ObjectId, at: At) -> Flow {
        let object = self.heap.get(id);
        let class = object.parent.filter(|_| object.shape == Shape::Instance);
        let methods = class.into_iter().flat_map(|class| self.heap.get(class).fields.keys());
        let is_public =
            |name: &&Name| !name.starts_with(['%', '_']) && &***name != crate::ir::CONSTRUCTOR;
        let names: Vec<Name> =
            object.fields.keys().chain(methods).filter(is_public).cloned().collect();
        let mut members = vec![self.absent(id)];
        self.spend(names.len());
        for name in names {
            members.extend(self.find_member(value, id, &name, at)?);
        }
        Ok(Value::any_of(members))
    }

    pub(crate) fn set_member(&mut self, target: &Value, name: &str, value: Value) {
        self.note_stored(name, &value);
        for option in target.options() {
            match &option.kind {
                Kind::Object(id) => self.heap.set(*id, name, value.clone()),
                Kind::Foreign(chain) => {
                    let (state, prefix) = chain.store();
                    self.heap.set(state, format!("{prefix}{name}"), value.clone());
                }
                Kind::Function(closure) => {
                    self.heap.set(closure.scope, property_key(closure, name), value.clone());
                }
                _ => self.note_escape(&value),
            }
        }
    }

    /// What has been stored on a function, as when a module exports both it and its fellows.
    fn properties_of(&self, closure: &super::Closure, name: &str) -> Option<Value> {
        self.heap.field(closure.scope, &property_key(closure, name)).cloned()
    }

    pub(crate) fn set_index(&mut self, target: &Value, key: &Value, value: Value) {
        self.add_to_trail(key.marks.failed.then(|| key.key()));
        let is_list = self.heap.shaped(target, Shape::List).is_some();
        match (key.key().filter(|_| !is_list), target.object()) {
            (Some(name), _) => self.set_member(target, &name, value),
            (None, Some(id)) => {
                let object = self.heap.edit(id);
                // Futures are often the keys of a record.
                if matches!(key.kind, Kind::Promise(_)) {
                    object.push(key.clone());
                }
                object.push(value);
                object.open = true;
            }
            (None, None) => self.note_escape(&value),
        }
    }

    /// Spreads one object into another.
    pub(crate) fn copy_fields(&mut self, target: &Value, source: &Value) {
        self.note_read(source, None);
        let Some(id) = target.object() else { return };
        let mut options = source.options().iter().filter(|option| !option.is_scalar()).peekable();
        let is_certain = source.options().len() == 1;
        while let Some(option) = options.next_if(|_| self.steps_left > 0) {
            let Some(from) = option.object().map(|from| self.heap.get(from).clone()) else {
                self.heap.edit(id).open = true;
                continue;
            };
            self.spend(from.fields.len() / 4);
            let object = self.heap.edit(id);
            object.open |= from.open;
            for (name, value) in from.fields {
                let earlier = || object.fields.get(&name).cloned().unwrap_or_else(Value::null);
                let value = if is_certain { value } else { value.join(earlier()) };
                object.fields.insert(name, value);
            }
        }
    }

    pub(crate) fn length(&self, value: &Value) -> Value {
        let Some(object) = value.object().map(|id| self.heap.get(id)) else {
            return value.derive(value.text().map(|text| text.len() as f64));
        };
        let count = object.items.len() + object.fields.len();
        value.derive((!object.open).then_some(count as f64)).marked(object.marks())
    }

    /// A list's items, if they are all known.
    pub(crate) fn items(&self, value: &Value) -> Option<Vec<Value>> {
        self.heap
            .shaped(value, Shape::List)
            .filter(|list| !list.open)
            .map(|list| list.items.clone())
    }

    /// The items of a list that is known, or else the value alone.
    pub(crate) fn one_or_many(&self, value: &Value) -> Vec<Value> {
        self.items(value).unwrap_or_else(|| vec![value.clone()])
    }

    /// What an object's field holds, unless that is null.
    pub(crate) fn field_of(&self, value: &Value, name: &str) -> Option<Value> {
        self.heap.field(value.object()?, name).filter(|it| !it.is_null()).cloned()
    }

    /// A setting in an object of options. It is unknown if the object is, and `None` if unset.
    pub(crate) fn option(&self, options: &Value, name: &str) -> Option<Value> {
        let of_one = |options: &Value| match options.object().map(|id| self.heap.get(id)) {
            Some(object) => object.fields.get(name).cloned().unwrap_or_else(|| {
                options.derive(if object.open { Value::unknown() } else { Value::null() })
            }),
            None if options.is_scalar() || options.is_function() => Value::null(),
            None => options.derive(Value::unknown()),
        };
        Some(Value::any_of(options.options().iter().map(of_one))).filter(|value| !value.is_null())
    }

    /// Awaits a value. Of several, a rejection counts only if the failure caused it.
    pub(crate) fn settle(&self, value: Value) -> Settled {
        match &value.kind {
            Kind::Promise(settled) => (**settled).clone().map(|it| it.marked(value.marks)),
            Kind::OneOf(options) => {
                let results = options.iter().map(|option| self.settle(option.clone()));
                let (values, errors): (Vec<_>, Vec<_>) = results.partition(Result::is_ok);
                let mut errors = errors.into_iter().filter_map(Result::err);
                match errors.find(|error| error.marks.failed || values.is_empty()) {
                    Some(error) => Err(error),
                    None => Ok(Value::any_of(values.into_iter().flatten()).marked(value.marks)),
                }
            }
            _ => Ok(value),
        }
    }
}

fn property_key(closure: &super::Closure, name: &str) -> String {
    format!("%{}.{name}", closure.function.place.start)
}
