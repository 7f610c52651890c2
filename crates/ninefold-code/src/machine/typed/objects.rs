//! Making instances, and standing in for values of which only the type is known.

use super::super::errors::MESSAGE;
use super::super::members::DELEGATE;
use super::super::{Arguments, At, Flow, Jump, Machine, Marks, Object, ObjectId, Shape, Value};
use super::Hint;
use super::names::CLASS;
use super::overloads::Given;
use crate::ir::CONSTRUCTOR;
use crate::ir::types::INSTANCE_FIELDS;
use crate::library;

/// The object whose method made an instance of an inner class.
pub(super) const OUTER: &str = "%outer";

impl Machine<'_> {
    /// `new`, for a library.
    pub(crate) fn construct(&mut self, class: &Value, arguments: Arguments, at: At) -> Flow {
        self.make(class, arguments.into(), at)
    }

    pub(super) fn make(&mut self, class: &Value, mut given: Given, at: At) -> Flow {
        let Some(id) = class.object().filter(|&it| self.defined(it).is_some()) else {
            for (value, hint) in given.arguments.positional.iter_mut().zip(&given.hints) {
                *value = self.as_declared_client(value.clone(), hint.as_ref(), at)?;
            }
            return self.call(class, Arguments { constructs: true, ..given.arguments }, at);
        };
        let instance = self.allocate(id);
        self.run_constructor(id, &instance, given, at)?;
        self.inject_fields(id, &instance, at)?;
        Ok(self.unwrapped(instance))
    }

    fn allocate(&mut self, class: ObjectId) -> Value {
        let id = self.heap.add(Object {
            shape: Shape::Instance,
            parent: Some(class),
            ..Object::default()
        });
        for definition in
            self.ancestry(class).iter().filter_map(|it| self.definition_of(it)).collect::<Vec<_>>()
        {
            self.clear_fields(id, &definition, false);
        }
        let around = self
            .scopes_from(self.scope_of_class(class))
            .skip(1)
            .find_map(|it| self.heap.field(it, CLASS)?.object());
        if let Some(outer) = around.filter(|_| self.is_java()).and_then(|it| self.instance_for(it))
        {
            // In a scope, it is not taken for a part of the instance's data.
            let holder = self.heap.scope(None);
            self.heap.set(holder, OUTER, outer);
            self.heap.set(id, OUTER, holder.into());
        }
        id.into()
    }

    /// An instance whose fields have their first values, and no constructor has run on.
    pub(super) fn blank_instance(&mut self, class: ObjectId, at: At) -> Flow {
        let instance = self.allocate(class);
        self.call_own(class, INSTANCE_FIELDS, Some(&instance), Given::default(), at)?;
        Ok(instance)
    }

    fn run_constructor(&mut self, class: ObjectId, instance: &Value, given: Given, at: At) -> Flow {
        if self.defined(class).is_some_and(|it| it.0.name.is_empty()) {
            self.construct_bases(class, instance, given, at)?;
            return self.call_own(class, INSTANCE_FIELDS, Some(instance), Given::default(), at);
        }
        self.call_own(class, CONSTRUCTOR, Some(instance), given, at)
    }

    pub(super) fn construct_further(&mut self, of_base: bool, given: Given, at: At) -> Flow {
        let Some((class, this)) =
            self.enclosing_classes().first().copied().zip(self.lookup("this").cloned())
        else {
            return Ok(Value::null());
        };
        if of_base {
            self.construct_bases(class, &this, given, at)
        } else {
            self.call_own(class, CONSTRUCTOR, Some(&this), given, at)
        }
    }

    fn construct_bases(&mut self, class: ObjectId, instance: &Value, given: Given, at: At) -> Flow {
        let Some((definition, _)) = self.defined(class).cloned() else { return Ok(Value::null()) };
        let bases = self.heap.get(class).items.clone();
        for part in bases.iter().skip(definition.bases.len()).filter_map(Value::object) {
            self.call_own(part, CONSTRUCTOR, Some(instance), Given::default(), at)?;
        }
        let Some((base, id)) = bases.first().filter(|_| definition.extends).zip(instance.object())
        else {
            return Ok(Value::null());
        };
        if let Some(base) = base.object() {
            return self.nested(|m| m.run_constructor(base, instance, given, at));
        }
        let made = self.call(base, Arguments { constructs: true, ..given.arguments }, at)?;
        match self.message_of(&made).cloned().zip(made.object()) {
            Some((message, error)) => {
                let cause = self
                    .heap
                    .field(error, library::managed::CAUSE)
                    .cloned()
                    .unwrap_or_else(Value::null);
                self.heap
                    .edit(id)
                    .fields
                    .extend([(MESSAGE.into(), message), (library::managed::CAUSE.into(), cause)]);
            }
            None => self.heap.set(id, DELEGATE, made),
        }
        Ok(Value::null())
    }

    /// What to use for a value that was lost track of: a client, or an object with unknown fields.
    pub(super) fn stand_in(
        &mut self,
        lost: &Value,
        hint: &Hint,
        at: At,
    ) -> Result<Option<Value>, Jump> {
        if hint.name.is_collection()
            || !hint.name.simple().starts_with(char::is_uppercase)
            || hint.name.simple() == "String"
        {
            return Ok(None);
        }
        let class = self.type_named(&hint.name.path, hint.scope, at)?;
        self.stand_in_for(lost, &class, at)
    }

    pub(super) fn stand_in_for(
        &mut self,
        lost: &Value,
        class: &Value,
        at: At,
    ) -> Result<Option<Value>, Jump> {
        if let Some(chain) = class.chain() {
            return Ok(library::managed::stand_in(self, chain, at));
        }
        let mut objects = Vec::new();
        for class in self.implementations(class, at)?.iter().filter_map(Value::object) {
            let object = Object {
                shape: Shape::Instance,
                parent: Some(class),
                open: true,
                ..Object::default()
            };
            objects.push(self.heap.add(object).into());
        }
        let marks = Marks { lineage: lost.lineage(), ..lost.marks };
        Ok((!objects.is_empty()).then(|| Value::any_of(objects).marked(marks)))
    }
}
