//! Choosing among the methods of one name, and calling one.

use std::rc::Rc;
use std::sync::Arc;

use super::super::{Arguments, At, Closure, Flow, Jump, Kind, Machine, ObjectId, Shape, Value};
use super::{Hint, Hinted};
use crate::ir::types::{Definition, Method, TypeName};
use crate::ir::{Argument, Takes};
use crate::library;

/// What a call is given.
#[derive(Clone, Default)]
pub(super) struct Given {
    pub arguments: Arguments,
    /// The declared types of the positional arguments.
    pub hints: Vec<Option<Hint>>,
    pub types: Vec<Value>,
}

/// A method of a class.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub class: ObjectId,
    definition: Arc<Definition>,
    index: usize,
}

impl From<Arguments> for Given {
    fn from(arguments: Arguments) -> Self {
        Self { arguments, ..Self::default() }
    }
}

impl Candidate {
    pub(crate) fn method(&self) -> &Method {
        &self.definition.methods[self.index]
    }

    /// The type of one of its parameters, or of its result.
    pub(crate) fn hint(&self, m: &Machine<'_>, name: Option<&TypeName>) -> Option<Hint> {
        Some(Hint { name: name?.clone(), scope: m.scope_of_class(self.class) })
    }
}

impl Machine<'_> {
    pub(super) fn given(&mut self, written: &[Argument]) -> Result<Given, Jump> {
        let mut given = Given::default();
        for argument in written {
            match argument {
                Argument::Plain(node) => {
                    let (value, hint) = self.hinted(node)?;
                    given.arguments.positional.push(value);
                    given.hints.push(hint);
                }
                other => given
                    .arguments
                    .keywords
                    .extend(self.arguments(std::slice::from_ref(other))?.keywords),
            }
        }
        Ok(given)
    }

    /// A class's own methods that pass a test.
    pub(crate) fn own_methods(
        &self,
        class: ObjectId,
        test: &dyn Fn(&Method) -> bool,
    ) -> Vec<Candidate> {
        let Some((definition, _)) = self.defined(class) else { return Vec::new() };
        let indices =
            (0..definition.methods.len()).filter(|&index| test(&definition.methods[index]));
        indices.map(|index| Candidate { class, definition: definition.clone(), index }).collect()
    }

    /// A class's methods that pass a test, with those that it inherits and does not override.
    pub(crate) fn methods(
        &self,
        class: ObjectId,
        test: &dyn Fn(&Method) -> bool,
    ) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        for owner in self.ancestry(class).iter().filter_map(Value::object) {
            let mut own = self.own_methods(owner, test);
            own.retain(|it| {
                !found.iter().any(|known| has_same_signature(known.method(), it.method()))
            });
            found.extend(own);
        }
        found
    }

    /// The method that suits the arguments best.
    pub(super) fn overload(
        &mut self,
        candidates: Vec<Candidate>,
        given: &Given,
        at: At,
    ) -> Option<Candidate> {
        self.spend(candidates.len() / 4);
        let count = given.arguments.values().count();
        let score = |candidate: &Candidate| {
            let method = candidate.method();
            let parameters = &method.function.parameters[..method.takes.len()];
            let takes_rest = parameters.last().is_some_and(|it| it.takes == Takes::Rest);
            let least = parameters
                .iter()
                .filter(|it| it.default.is_none() && it.takes == Takes::One)
                .count();
            if count < least || (count > parameters.len() && !takes_rest) {
                return None;
            }
            let fit = |(index, (value, wanted)): (usize, (&Value, &Option<TypeName>))| {
                wanted.as_ref().map_or(0, |wanted| {
                    self.fit(value, given.hints.get(index).and_then(Option::as_ref), wanted)
                })
            };
            let fits: i32 =
                given.arguments.positional.iter().zip(&method.takes).enumerate().map(fit).sum();
            // One overload more often calls another than itself.
            let is_caller = self.defined(candidate.class).is_some_and(|it| it.1 == at.file)
                && (method.extent.start..method.extent.end).contains(&at.start);
            Some((fits, !is_caller, !takes_rest, count == parameters.len()))
        };
        candidates
            .into_iter()
            .rev()
            .filter_map(|it| Some((score(&it)?, it)))
            .max_by_key(|it| it.0)
            .map(|it| it.1)
    }

    /// Above zero if a value is known to be of a type, and below if it is known not to be.
    pub(super) fn fit(&self, value: &Value, hint: Option<&Hint>, wanted: &TypeName) -> i32 {
        let name = wanted.simple();
        let is_text = name.eq_ignore_ascii_case("string");
        let is_number = wanted.is_number()
            || matches!(name, "Integer" | "Long" | "Double" | "Duration" | "TimeSpan");
        let is_truth = matches!(name, "bool" | "boolean" | "Boolean");
        let is_scalar = is_text || is_number || is_truth;
        let verdict = |is_it: bool, is_not: bool| if is_it { 2 } else { -4 * i32::from(is_not) };
        if let Some(hint) = hint.filter(|it| it.name.simple() == name) {
            let first = |it: &TypeName| it.arguments.first().map(|it| it.path.clone());
            return 3 + i32::from(first(&hint.name) == first(wanted));
        }
        match &value.kind {
            Kind::Text(_) | Kind::Partial(_) => {
                verdict(is_text, is_scalar || wanted.is_collection())
            }
            Kind::Number(_) | Kind::Between(..) => {
                verdict(is_number, is_scalar || wanted.is_collection())
            }
            Kind::Bool(_) => verdict(is_truth, is_scalar || wanted.is_collection()),
            _ if value.is_function() => verdict(false, is_scalar || wanted.is_collection()),
            Kind::Object(id) if self.heap.get(*id).shape == Shape::List => {
                verdict(wanted.is_collection(), is_scalar)
            }
            Kind::Object(_) => {
                let ancestry =
                    self.class_of(value).map(|class| self.ancestry(class)).unwrap_or_default();
                let is_named = |it: &Value| self.simple_name(it).as_deref() == Some(name);
                verdict(
                    ancestry.iter().any(is_named) || library::managed::is_a(self, value, name),
                    is_scalar || wanted.is_collection(),
                )
            }
            _ => {
                -i32::from(hint.is_some_and(|it| {
                    is_scalar || it.name.is_collection() != wanted.is_collection()
                }))
            }
        }
    }

    /// Calls a class's own method, if it has one that suits.
    pub(super) fn call_own(
        &mut self,
        class: ObjectId,
        name: &str,
        this: Option<&Value>,
        given: Given,
        at: At,
    ) -> Flow {
        match self.overload(self.own_methods(class, &|it| &*it.name == name), &given, at) {
            Some(found) => Ok(self.run_method(&found, this, given, false, at)?.0),
            None => Ok(Value::null()),
        }
    }

    /// Calls a method as a framework does.
    pub(crate) fn call_candidate(
        &mut self,
        found: &Candidate,
        this: Option<&Value>,
        arguments: Arguments,
        at: At,
    ) -> Flow {
        Ok(self.run_method(found, this, arguments.into(), false, at)?.0)
    }

    /// Calls a method. An object's call of its own passes no proxy that a framework has put round it.
    pub(super) fn run_method(
        &mut self,
        found: &Candidate,
        this: Option<&Value>,
        given: Given,
        is_own_call: bool,
        at: At,
    ) -> Hinted {
        let (method, scope) = (found.method(), self.scope_of_class(found.class));
        let file = self.defined(found.class).map_or(at.file, |it| it.1);
        let mut function = Value::from(Kind::Function(Rc::new(Closure {
            function: method.function.clone(),
            scope,
            file,
        })));
        let Given { mut arguments, types, .. } = given;
        arguments.keywords.extend(method.generics.iter().cloned().zip(types));
        arguments.this = this.filter(|_| !method.is_static).cloned();
        let rest = method.function.parameters.iter().position(|it| it.takes == Takes::Rest);
        if rest.is_some_and(|it| it + 1 == arguments.positional.len())
            && let Some(list) = arguments
                .positional
                .last()
                .and_then(|it| self.heap.shaped(it, Shape::List))
                .cloned()
        {
            arguments.positional.pop();
            arguments.positional.extend(list.items);
            arguments.open |= list.open;
        }
        for annotation in
            method.annotations.iter().filter(|it| library::managed::wraps(&it.name, is_own_call))
        {
            let outer = self.here;
            (self.here.scope, self.here.file) = (scope, file);
            let (settings, place) =
                (self.arguments(&annotation.arguments), self.at(annotation.place));
            self.here = outer;
            function =
                library::managed::annotated(self, function, &annotation.name, &settings?, place)?;
        }
        let result = self.call(&function, arguments, at)?;
        let hint = found.hint(self, method.returns.as_ref());
        Ok((self.as_declared_client(result, hint.as_ref(), at)?, hint))
    }

    /// A value or, if it is lost and is declared to be a library's client, what stands in for one.
    pub(super) fn as_declared_client(&mut self, value: Value, hint: Option<&Hint>, at: At) -> Flow {
        // The project's own types are not loaded for this.
        let is_named_so = |name: &str| {
            name.starts_with(char::is_uppercase) && library::managed::may_be_client(name)
        };
        let Some(hint) = hint.filter(|it| is_lost(&value) && is_named_so(it.name.simple())) else {
            return Ok(value);
        };
        let class = self.type_named(&hint.name.path, hint.scope, at)?;
        Ok(class.chain().and_then(|it| library::managed::stand_in(self, it, at)).unwrap_or(value))
    }
}

/// Whether nothing is known of what a value is.
pub(super) fn is_lost(value: &Value) -> bool {
    value.is_unknown() || value.chain().is_some_and(|it| it.calls().next().is_some())
}

fn has_same_signature(a: &Method, b: &Method) -> bool {
    fn types(method: &Method) -> impl Iterator<Item = Option<&str>> {
        method.takes.iter().map(|it| it.as_ref().map(|it| &*it.path))
    }
    a.name == b.name && types(a).eq(types(b))
}
