//! Finding what a call by name runs.

use super::super::members::DELEGATE;
use super::super::{Arguments, At, Flow, Jump, Kind, Machine, ObjectId, Shape, Value};
use super::overloads::{Candidate, Given, is_lost};
use super::{Hint, Hinted};
use crate::case::pascal_case;
use crate::ir::Name;
use crate::ir::types::{Invocation, Method, Target};
use crate::library;

impl Machine<'_> {
    pub(super) fn invocation(&mut self, call: &Invocation, at: At) -> Hinted {
        let target = match &call.target {
            Target::Value(node) => Some(self.holder(node)?),
            _ => None,
        };
        let mut given = self.given(&call.arguments)?;
        for name in &call.types {
            given.types.push(self.type_named(&name.path, self.here.scope, at)?);
        }
        match (target, &call.target) {
            (Some((receiver, hint)), _) => {
                self.send(&receiver, hint.as_ref(), &call.name, given, at)
            }
            (None, Target::Base) => self.call_base(&call.name, given, at),
            (None, _) => self.call_enclosing(&call.name, given, at),
        }
    }

    /// Calls a method of any value, for a library.
    pub(crate) fn call_named(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: Arguments,
        at: At,
    ) -> Flow {
        Ok(self.send(receiver, None, name, arguments.into(), at)?.0)
    }

    fn named(&self, class: ObjectId, name: &str) -> Vec<Candidate> {
        self.methods(class, &|it| &*it.name == name)
    }

    fn call_base(&mut self, name: &str, given: Given, at: At) -> Hinted {
        let (this, class) = (
            Value::from(self.lookup("this").cloned()),
            self.enclosing_classes().into_iter().next(),
        );
        let bases = class.map(|it| self.heap.get(it).items.clone()).unwrap_or_default();
        let inherited =
            bases.iter().filter_map(Value::object).flat_map(|it| self.named(it, name)).collect();
        match self.overload(inherited, &given, at) {
            Some(found) => self.run_method(&found, Some(&this), given, true, at),
            None => self.call_library(&self.foreign_part(&this), name, given, at),
        }
    }

    fn call_enclosing(&mut self, name: &str, given: Given, at: At) -> Hinted {
        let classes = self.enclosing_classes();
        if let Some(&class) = classes.first().filter(|_| name.starts_with('%')) {
            let this = self.lookup("this").cloned();
            return Ok((self.call_own(class, name, this.as_ref(), given, at)?, None));
        }
        for &class in &classes {
            let this = self.instance_for(class);
            let is_private =
                !self.own_methods(class, &|it| &*it.name == name && it.is_private).is_empty();
            let actual = this.as_ref().and_then(|it| self.class_of(it)).filter(|_| !is_private);
            if let Some(found) =
                self.overload(self.named(actual.unwrap_or(class), name), &given, at)
            {
                return self.run_method(&found, this.as_ref(), given, true, at);
            }
            if !self.is_java() && self.has_field(actual.unwrap_or(class), name) {
                return self.send(&this.unwrap_or(class.into()), None, name, given, at);
            }
        }
        let this = self.lookup("this").cloned();
        let is_accessor = |it: &&Value| {
            self.class_of(it).is_some_and(|class| self.accessed_field(class, name).is_some())
        };
        let imported = if this.iter().any(|it| is_accessor(&it)) {
            None
        } else {
            self.static_import(name, at)?
        };
        self.send(&imported.or(this).into(), None, name, given, at)
    }

    /// The type that a file imports a static member from.
    pub(super) fn static_import(&mut self, name: &str, at: At) -> Result<Option<Value>, Jump> {
        let Some((_, unit)) = self.unit_at(self.here.scope) else { return Ok(None) };
        let mut foreign = None;
        for (member, owner) in
            unit.statics.iter().filter(|it| it.0.as_deref().is_none_or(|it| it == name))
        {
            let owner = self.type_named(owner, self.here.scope, at)?;
            let has_it = |class| {
                self.has_field(class, name)
                    || !self.named(class, name).is_empty()
                    || self.nested_type(class, name).is_some()
            };
            if member.is_some() || owner.object().is_some_and(has_it) {
                return Ok(Some(owner));
            }
            foreign = foreign.or(Some(owner).filter(|it| it.chain().is_some()));
        }
        // A name in mixed case with a capital is more likely a type.
        let is_member = !name.starts_with(char::is_uppercase) || !name.contains(char::is_lowercase);
        Ok(foreign.filter(|_| is_member))
    }

    fn send(
        &mut self,
        receiver: &Value,
        hint: Option<&Hint>,
        name: &str,
        given: Given,
        at: At,
    ) -> Hinted {
        if receiver.options().len() > 1 {
            let mut declared = None;
            let result = self.for_each_option(&self.likely(receiver), at, &mut |m, option| {
                let option = if option.options().len() > 1 {
                    &option.derive(Value::unknown())
                } else {
                    option
                };
                let (result, hint) = m.send(option, hint, name, given.clone(), at)?;
                declared = hint;
                Ok(result)
            })?;
            return Ok((result, declared));
        }
        let is_class = self.heap.shaped(receiver, Shape::Class).is_some();
        if let Some(class) = self.class_of(receiver).or(receiver.object().filter(|_| is_class)) {
            if let Some(found) = self.overload(self.named(class, name), &given, at) {
                return self.run_method(
                    &found,
                    Some(receiver).filter(|_| !is_class),
                    given,
                    false,
                    at,
                );
            }
            if let Some(done) = self.generated_method(receiver, class, name, &given, at)? {
                return Ok(done);
            }
        }
        if let Some(found) = self.extension(receiver, hint, name, &given, at)? {
            return self.run_method(&found.0, None, found.1, false, at);
        }
        if let Some(hint) = hint.filter(|_| is_lost(receiver) || receiver.is_null())
            && let Some(stand_in) = self.stand_in(receiver, hint, at)?
        {
            return self.send(&stand_in, None, name, given, at);
        }
        self.call_library(&self.foreign_part(receiver).marked(receiver.marks), name, given, at)
    }

    /// A value without the options that are unknown, if another is an object that they are taken to be like.
    pub(super) fn likely(&self, value: &Value) -> Value {
        let is_thing =
            |it: &Value| self.class_of(it).is_some() || library::managed::is_thing(self, it);
        if !value.options().iter().any(is_thing) {
            return value.clone();
        }
        value.derive(Value::any_of(value.options().iter().filter(|it| !is_lost(it)).cloned()))
    }

    fn call_library(&mut self, receiver: &Value, name: &str, given: Given, at: At) -> Hinted {
        let Given { mut arguments, types, .. } = given;
        arguments
            .keywords
            .extend(types.into_iter().map(|it| (library::managed::TYPE_ARGUMENT.into(), it)));
        let result = match &receiver.kind {
            // In Pascal case, it is not taken for Python's or JavaScript's function of that name.
            Kind::Foreign(chain) => {
                let method = Value::from(chain.member(&pascal_case(name)));
                self.call(&method.marked(receiver.marks), arguments, at)
            }
            _ => self.nested(|m| library::call_method(m, receiver, name, arguments, at)),
        };
        Ok((result?, None))
    }

    /// A C# extension method that suits, with what to give it.
    fn extension(
        &mut self,
        receiver: &Value,
        hint: Option<&Hint>,
        name: &str,
        given: &Given,
        at: At,
    ) -> Result<Option<(Candidate, Given)>, Jump> {
        let is_type = receiver.chain().is_some_and(|it| it.made().is_none() && it.steps.len() == 1);
        let Some(sources) = self.sources().filter(|_| !self.is_java() && !is_type) else {
            return Ok(None);
        };
        let mut candidates = Vec::new();
        for declared in sources.with_extension(name) {
            let class = self.declared_class(declared, at)?;
            candidates.extend(
                class
                    .object()
                    .map(|it| self.own_methods(it, &|it| &*it.name == name))
                    .unwrap_or_default(),
            );
        }
        let suits = |it: &Candidate| {
            let Some(Some(extended)) = it.method().takes.first() else { return false };
            let fit = self.fit(receiver, hint, extended);
            // A library's own method comes before an extension of some other type.
            fit > 0
                || (fit == 0 && !library::managed::is_thing(self, receiver))
                || library::managed::is_a(self, receiver, extended.simple())
        };
        candidates.retain(suits);
        if candidates.is_empty() {
            return Ok(None);
        }
        let mut given = given.clone();
        given.arguments.positional.insert(0, receiver.clone());
        given.hints.insert(0, hint.cloned());
        // An extension that hands on to a library's method of its own name does not call itself.
        candidates.retain(|it| {
            self.defined(it.class).is_none_or(|own| own.1 != at.file)
                || !(it.method().extent.start..it.method().extent.end).contains(&at.start)
        });
        Ok(self.overload(candidates, &given, at).map(|found| (found, given)))
    }

    /// A method of a value or of a type, as a function.
    pub(super) fn reference(&mut self, object: Value, hint: Option<Hint>, name: &Name) -> Value {
        let name = name.clone();
        Value::native(move |m, mut arguments, at| {
            // What goes through a list passes the index too.
            if std::mem::take(&mut arguments.open) {
                arguments.positional.truncate(1);
                let class = m.class_of(&object).or(object.object());
                let counts = class
                    .into_iter()
                    .flat_map(|it| m.named(it, &name))
                    .map(|it| it.method().takes.len());
                let count = counts.min_by_key(|&it| it.abs_diff(1)).unwrap_or_default();
                let is_bound = m.class_of(&object).is_some();
                let count = if is_bound { count } else { count.max(arguments.positional.len()) };
                arguments.positional.resize(count, Value::unknown());
            }
            if &*name == "new" {
                return m.make(&object, arguments.into(), at);
            }
            let is_static = match (m.definition_of(&object), object.chain()) {
                (Some(_), _) => {
                    object.object().is_some_and(|class| {
                        m.named(class, &name).iter().any(|it| it.method().is_static)
                    }) || &*name == "valueOf"
                }
                (_, Some(chain))
                    if chain.made().is_none()
                        && chain.steps.len() == 1
                        && chain.name().contains(char::is_lowercase) =>
                {
                    !chain.name().starts_with(char::is_uppercase)
                        || library::managed::is_static(chain.name(), &name)
                }
                _ => true,
            };
            match is_static {
                true => m.send(&object, hint.as_ref(), &name, arguments.into(), at),
                false => {
                    let first = arguments.nth(0);
                    let first = if is_lost(&first) {
                        m.stand_in_for(&first, &object, at)?.unwrap_or(first)
                    } else {
                        first
                    };
                    m.send(&first, None, &name, arguments.after(1).into(), at)
                }
            }
            .map(|(result, _)| result)
        })
    }

    /// A function, or the one method of an object that stands for one.
    pub(crate) fn callable(&mut self, value: &Value) -> Value {
        const NAMES: [&str; 8] =
            ["accept", "apply", "call", "doWithRetry", "get", "recover", "run", "test"];
        let is_it = |it: &Method| NAMES.contains(&&*it.name) && !it.is_static;
        let found =
            self.class_of(value).and_then(|class| self.methods(class, &is_it).into_iter().next());
        let (Some(found), this) = (found, value.clone()) else { return value.clone() };
        Value::native(move |m, arguments, at| m.call_candidate(&found, Some(&this), arguments, at))
    }

    /// What an anonymous class is if it only fills in a library's object, as `new HashMap<>() {{ .. }}` does.
    pub(super) fn unwrapped(&self, instance: Value) -> Value {
        let is_bare = |class| {
            self.defined(class).is_some_and(|(it, _)| {
                it.name.is_empty() && it.methods.iter().all(|it| it.name.starts_with('%'))
            })
        };
        let inner = instance.object().filter(|_| self.class_of(&instance).is_some_and(is_bare));
        inner.and_then(|id| self.heap.field(id, DELEGATE)).cloned().unwrap_or(instance)
    }
}
