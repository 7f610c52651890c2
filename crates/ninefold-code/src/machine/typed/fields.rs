//! Fields and properties, and the accessors that compilers and Lombok write for them.

use super::super::{Arguments, At, Chain, Flow, Jump, Machine, ObjectId, Shape, Value};
use super::names::CLASS;
use super::objects::OUTER;
use super::overloads::{Given, is_lost};
use super::{Hint, Hinted};
use crate::case::camel_case;
use crate::ir::types::{Definition, Typed};
use crate::ir::{Name, Node, Op};
use crate::library;

/// What a class has under a name.
enum Slot {
    Field {
        owner: ObjectId,
        is_static: bool,
        hint: Option<Hint>,
    },
    /// A property with a body, in this class.
    Accessor(ObjectId),
}

impl Machine<'_> {
    /// The project's class that a value is an instance of.
    pub(crate) fn class_of(&self, value: &Value) -> Option<ObjectId> {
        self.heap.shaped(value, Shape::Instance)?.parent
    }

    pub(crate) fn simple_name(&self, class: &Value) -> Option<Name> {
        self.definition_of(class)
            .map(|it| it.name.clone())
            .or_else(|| Some(class.chain()?.name().into()))
    }

    /// The classes that the running code is written in, innermost first.
    pub(super) fn enclosing_classes(&self) -> Vec<ObjectId> {
        self.scopes_from(self.here.scope)
            .filter_map(|it| self.heap.field(it, CLASS)?.object())
            .collect()
    }

    /// The object that the running code has of an enclosing class.
    pub(super) fn instance_for(&self, class: ObjectId) -> Option<Value> {
        let outer = |it: &Value| {
            self.heap.field(self.heap.field(it.object()?, OUTER)?.object()?, OUTER).cloned()
        };
        let is_of = |it: &Value| {
            self.class_of(it).is_some_and(|own| {
                own == class || self.ancestry(own).iter().any(|it| it.object() == Some(class))
            })
        };
        std::iter::successors(self.lookup("this").cloned(), outer).take(8).find(is_of)
    }

    fn slot(&self, class: ObjectId, name: &str, accessor: &str) -> Option<Slot> {
        self.ancestry(class).iter().filter_map(Value::object).find_map(|owner| {
            let (definition, _) = self.defined(owner)?;
            if definition.methods.iter().any(|it| it.name.strip_prefix(accessor) == Some(name)) {
                return Some(Slot::Accessor(owner));
            }
            let field = definition.fields.iter().find(|it| &*it.name == name)?;
            let hint =
                field.declared.clone().map(|name| Hint { name, scope: self.scope_of_class(owner) });
            Some(Slot::Field { owner, is_static: field.is_static, hint })
        })
    }

    pub(super) fn has_field(&self, class: ObjectId, name: &str) -> bool {
        self.slot(class, name, "get ").is_some()
    }

    /// Gives a class's static fields, or an instance's, the values that they have before any is set.
    pub(super) fn clear_fields(
        &mut self,
        holder: ObjectId,
        definition: &Definition,
        statics: bool,
    ) {
        self.spend(definition.fields.len() / 4);
        for field in definition.fields.iter().filter(|it| it.is_static == statics) {
            let value = match &field.declared {
                Some(declared) if declared.is_number() => 0.0.into(),
                Some(declared) if matches!(&*declared.path, "bool" | "boolean") => false.into(),
                _ => Value::null(),
            };
            self.heap.set(holder, field.name.clone(), value);
        }
    }

    /// The nearest class or object around the running code that has a field or a method.
    fn holder_of(&self, name: &str, accessor: &str) -> Option<Value> {
        self.enclosing_classes().into_iter().find_map(|class| {
            let this = self.instance_for(class);
            let actual = this.as_ref().and_then(|it| self.class_of(it)).unwrap_or(class);
            let has_method =
                || !self.is_java() && !self.methods(actual, &|it| &*it.name == name).is_empty();
            match self.slot(class, name, accessor) {
                Some(Slot::Field { is_static: true, owner, .. }) => Some(owner.into()),
                found => (found.is_some()
                    || (!self.is_java() && self.slot(actual, name, accessor).is_some())
                    || has_method())
                .then(|| this.unwrap_or(class.into())),
            }
        })
    }

    pub(super) fn free(&mut self, name: &Name, at: At) -> Hinted {
        let holder = match self.holder_of(name, "get ") {
            None => self.static_import(name, at)?,
            found => found,
        };
        match holder {
            Some(holder) => self.field(&holder, None, name, at),
            None => Ok((self.type_named(name, self.here.scope, at)?, None)),
        }
    }

    pub(super) fn field(
        &mut self,
        object: &Value,
        hint: Option<&Hint>,
        name: &Name,
        at: At,
    ) -> Hinted {
        if object.options().len() > 1 {
            let (mut values, mut declared) = (Vec::new(), None);
            for option in self.likely(object).usable_options() {
                let (value, hint) = self.field(&option, hint, name, at)?;
                values.push(value);
                declared = declared.or(hint);
            }
            return Ok((Value::any_of(values), declared));
        }
        let is_class = self.heap.shaped(object, Shape::Class).is_some();
        if let Some(class) = self.class_of(object).or(object.object().filter(|_| is_class))
            && let Some(found) = self.own_field(object, class, name, at)?
        {
            return Ok(found);
        }
        if let Some(path) = object.chain().and_then(|it| self.longer_path(it, name)) {
            let found = self.type_named(&path, self.here.scope, at)?;
            let starts_java_type = self.is_java()
                && name.starts_with(char::is_uppercase)
                && !object.chain().is_some_and(|it| it.name().starts_with(char::is_uppercase));
            if found.object().is_some() || starts_java_type {
                return Ok((found, None));
            }
        }
        if let Some(hint) = hint.filter(|_| is_lost(object) || object.is_null())
            && let Some(stand_in) = self.stand_in(object, hint, at)?
        {
            return self.field(&stand_in, None, name, at);
        }
        let object = &self.foreign_part(object).marked(object.marks);
        let known = library::managed::property(self, object, name, at)?;
        Ok((known.map_or_else(|| self.member(object, name, at), Ok)?, None))
    }

    /// A dotted name that may yet turn out to be a type's.
    fn longer_path(&self, chain: &Chain, name: &str) -> Option<String> {
        let is_path =
            chain.package.starts_with(library::managed::GUESSED) && chain.calls().next().is_none();
        is_path.then(|| {
            chain.steps.iter().map(|it| &*it.name).chain([name]).collect::<Vec<_>>().join(".")
        })
    }

    fn own_field(
        &mut self,
        object: &Value,
        class: ObjectId,
        name: &Name,
        at: At,
    ) -> Result<Option<(Value, Option<Hint>)>, Jump> {
        Ok(Some(match self.slot(class, name, "get ") {
            Some(Slot::Accessor(owner)) => {
                let getter =
                    self.own_methods(owner, &|it| it.name.strip_prefix("get ") == Some(name));
                self.run_method(&getter[0], Some(object), Given::default(), true, at)?
            }
            Some(Slot::Field { owner, is_static: true, hint }) => {
                (self.heap.field(owner, name).cloned().into(), hint)
            }
            Some(Slot::Field { hint, .. }) if object.object() == Some(class) => {
                (Value::null(), hint)
            }
            Some(Slot::Field { hint, .. }) => (self.member(object, name, at)?, hint),
            None if &**name == "this" => (self.instance_for(class).into(), None),
            None => match self.nested_type(class, name) {
                Some(nested) => (nested, None),
                None if self.methods(class, &|it| it.name == *name).is_empty() => return Ok(None),
                None => (self.reference(object.clone(), None, name), None),
            },
        }))
    }

    pub(super) fn store_field(&mut self, target: &Node, value: Value, at: At) -> Flow {
        let Op::Typed(target) = &target.op else { return Ok(value) };
        let (holder, name) = match &**target {
            Typed::Free(name) => {
                (self.holder_of(name, "set ").or_else(|| self.lookup("this").cloned()).into(), name)
            }
            Typed::Field(object, name) => (self.eval(object)?, name),
            _ => return Ok(value),
        };
        self.set_field(&holder, name, value.clone(), at)?;
        Ok(value)
    }

    fn set_field(&mut self, holder: &Value, name: &Name, value: Value, at: At) -> Result<(), Jump> {
        for holder in holder.options() {
            let class = self.class_of(holder).or(holder.object());
            match class.and_then(|it| self.slot(it, name, "set ")) {
                Some(Slot::Accessor(owner)) => {
                    self.call_own(
                        owner,
                        &format!("set {name}"),
                        Some(holder),
                        Arguments::of([value.clone()]).into(),
                        at,
                    )?;
                }
                Some(Slot::Field { owner, is_static: true, .. }) => {
                    self.heap.set(owner, name.clone(), value.clone())
                }
                Some(_) => self.set_member(holder, name, value.clone()),
                None => self.set_member(&self.foreign_part(holder), name, value.clone()),
            }
        }
        Ok(())
    }

    /// The field that `getName`, `isName`, `setName` or `name` is for.
    pub(super) fn accessed_field(&self, class: ObjectId, method: &str) -> Option<Name> {
        let stem = ["get", "is", "set", "with"].iter().find_map(|verb| method.strip_prefix(verb));
        let names = [Some(method.to_owned()), stem.map(camel_case)];
        names.into_iter().flatten().find(|it| self.has_field(class, it)).map(Into::into)
    }

    /// A method that is not written out: an accessor, Lombok's builder, or a delegate in a field.
    pub(super) fn generated_method(
        &mut self,
        receiver: &Value,
        class: ObjectId,
        name: &str,
        given: &Given,
        at: At,
    ) -> Result<Option<(Value, Option<Hint>)>, Jump> {
        let arguments = &given.arguments;
        let Some(field) = self.accessed_field(class, name) else {
            return Ok(match name {
                // The builder is the object itself, whose accessors set its fields.
                "builder" if receiver.object() == Some(class) => {
                    Some(self.blank_instance(class, at)?)
                }
                "build" if self.is_java() => Some(receiver.clone()),
                "toBuilder" | "MemberwiseClone" => {
                    receiver.object().map(|id| receiver.derive(self.heap.copy(id)))
                }
                _ => None,
            }
            .map(|it| (it, None)));
        };
        if self.is_java() && !arguments.positional.is_empty() {
            self.set_field(receiver, &field, self.blame(arguments.nth(0)), at)?;
            return Ok(Some((receiver.clone(), None)));
        }
        let (value, hint) = self.field(receiver, None, &field, at)?;
        Ok(Some(if self.is_java() {
            (value, hint)
        } else {
            (self.call(&value, arguments.clone(), at)?, None)
        }))
    }
}
