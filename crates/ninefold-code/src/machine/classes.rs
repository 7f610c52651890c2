//! Classes, instances and inheritance.

use std::rc::Rc;

use super::members::DELEGATE;
use super::{Arguments, At, Flow, Heap, Kind, Machine, Object, ObjectId, Shape, Value};
use crate::ir::{CONSTRUCTOR, Class, Role};
use crate::library;

impl Machine<'_> {
    pub(super) fn class(&mut self, class: &Class) -> Flow {
        let bases: Result<Vec<_>, _> = class.bases.iter().map(|base| self.eval(base)).collect();
        let id = self.heap.add(Object { shape: Shape::Class, items: bases?, ..Object::default() });
        let fields = class.fields.iter().map(|name| Kind::Text(name.clone()).into()).collect();
        let fields = self.heap.list(fields, false);
        self.heap.set(id, "%fields", fields);
        self.heap.set(id, "__name__", (*class.name).into());

        let outer = self.here.scope;
        self.here.scope = self.heap.scope(Some(outer));
        self.heap.set(self.here.scope, "%class", id.into());
        if !self.is_python() {
            self.heap.set(self.here.scope, class.name.clone(), id.into());
        }
        let defined = class.members.iter().try_for_each(|member| {
            let value = self.eval(&member.value)?;
            if member.role == Role::Constant {
                self.heap.set(self.here.scope, member.name.clone(), value.clone());
            }
            let value = match member.role {
                Role::Method | Role::Constant => value,
                Role::Getter => Kind::Getter(Rc::new(value)).into(),
                Role::Unbound => value.bound(None),
                Role::OfClass => value.bound(Some(id.into())),
            };
            self.heap.set(id, member.name.clone(), value);
            Ok(())
        });
        self.here.scope = outer;
        defined.map(|()| id.into())
    }

    /// A class and then its bases, the foreign ones included.
    pub(crate) fn ancestry(&self, class: ObjectId) -> Vec<Value> {
        const MOST: usize = 32;
        fn add(heap: &Heap, class: &Value, found: &mut Vec<Value>) {
            found.push(class.clone());
            for base in heap.shaped(class, Shape::Class).map_or(&[][..], |it| &it.items) {
                if found.len() == MOST {
                    return;
                }
                add(heap, base, found);
            }
        }
        let mut found = Vec::with_capacity(4);
        add(&self.heap, &class.into(), &mut found);
        found
    }

    pub(crate) fn class_member(&self, class: ObjectId, name: &str) -> Option<Value> {
        self.first_member(&self.ancestry(class), name)
    }

    fn first_member(&self, classes: &[Value], name: &str) -> Option<Value> {
        classes.iter().find_map(|class| self.heap.field(class.object()?, name)).cloned()
    }

    pub(super) fn inherited(&mut self, instance: Value, name: &str, at: At) -> Flow {
        let class = self.lookup("%class").and_then(Value::object);
        let ancestry = class.map(|class| self.ancestry(class)).unwrap_or_default();
        let bases = ancestry.get(1..).unwrap_or_default();
        if let Some(stored) = self.first_member(bases, name) {
            return Ok(self.read(stored, Some(&instance), at)?.bound(Some(instance)));
        }
        if name == CONSTRUCTOR {
            let bases = bases.to_vec();
            return Ok(Value::native(move |machine, arguments, at| {
                machine.construct_foreign_base(&instance, &bases, arguments, at)
            }));
        }
        match instance.object().and_then(|id| self.heap.field(id, DELEGATE)).cloned() {
            Some(delegate) => self.member(&delegate, name, at),
            None => Ok(Value::unknown()),
        }
    }

    pub(super) fn instantiate(&mut self, class: ObjectId, arguments: Arguments, at: At) -> Flow {
        let object = Object { shape: Shape::Instance, parent: Some(class), ..Object::default() };
        let id = self.heap.add(object);
        let instance = Value::from(id);
        let arguments = Arguments { constructs: false, ..arguments };
        if let Some(constructor) = self.class_member(class, CONSTRUCTOR) {
            self.call(&constructor.bound(Some(instance.clone())), arguments, at)?;
            return Ok(instance);
        }
        // As a data class does.
        let ancestry = self.ancestry(class);
        let lists = ancestry.iter().rev().filter_map(|it| self.heap.field(it.object()?, "%fields"));
        let names: Vec<_> = lists.filter_map(|list| self.items(list)).flatten().collect();
        let by_position = names.iter().filter_map(Value::key).zip(arguments.positional.clone());
        self.heap.edit(id).fields.extend(by_position.chain(arguments.keywords.clone()));
        self.construct_foreign_base(&instance, &ancestry, arguments, at)?;
        if let Some(finish) = self.find_member(&instance, id, "__post_init__", at)? {
            self.call(&finish, Arguments::default(), at)?;
        }
        Ok(instance)
    }

    /// Makes an instance of a class that extends a client or an error behave as one.
    fn construct_foreign_base(
        &mut self,
        instance: &Value,
        bases: &[Value],
        arguments: Arguments,
        at: At,
    ) -> Flow {
        let base = bases.iter().find(|base| base.object().is_none());
        let Some((id, base)) = instance.object().zip(base) else { return Ok(Value::null()) };
        if base.chain().is_some_and(|chain| library::is_error_class(chain.name())) {
            let name = base.chain().map(|chain| chain.name()).filter(|_| !self.is_python());
            let fields = &mut self.heap.edit(id).fields;
            fields.insert(super::errors::MESSAGE.into(), arguments.nth(0));
            if let Some(name) = name {
                fields.insert("name".into(), name.into());
                fields.insert("message".into(), arguments.nth(0));
            }
        } else {
            // The base may keep a function that it is given, but does not run it now.
            let arguments = Arguments { constructs: true, ..arguments };
            let delegate = self.call(base, arguments, at)?;
            self.heap.set(id, DELEGATE, delegate);
        }
        Ok(Value::null())
    }

    /// The foreign value that a value is, or that its class extends.
    pub(crate) fn foreign_part(&self, value: &Value) -> Value {
        value.object().and_then(|id| self.heap.field(id, DELEGATE)).unwrap_or(value).clone()
    }
}
