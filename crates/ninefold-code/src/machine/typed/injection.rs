//! What a container of dependencies gives for a type.

use super::super::{Arguments, At, Flow, Jump, Machine, ObjectId, Value};
use super::{Candidate, Hint};
use crate::ir::CONSTRUCTOR;
use crate::ir::types::Method;
use crate::library;
use crate::project::FACTORIES;

/// An interface with more is taken to be of data, and is not followed.
const MOST_IMPLEMENTATIONS: usize = 8;
/// How many of those that extend it are searched at each level.
const MOST_INTERFACES: usize = 256;

impl Machine<'_> {
    /// The classes that a value of a type may have.
    pub(crate) fn implementations(&mut self, class: &Value, at: At) -> Result<Vec<Value>, Jump> {
        let Some((definition, sources)) = self.definition_of(class).zip(self.sources()) else {
            return Ok(Vec::new());
        };
        if !definition.is_abstract {
            return Ok(vec![class.clone()]);
        }
        let mut names = vec![definition.name.to_string()];
        let mut found = sources.extending(&names);
        for _ in 0..4 {
            let between = found
                .iter()
                .map(|it| it.declaration)
                .filter(|it| it.is_abstract && !names.contains(&it.name));
            let between: Vec<_> = between.take(MOST_INTERFACES).map(|it| it.name.clone()).collect();
            if between.is_empty() {
                break;
            }
            names.extend(between);
            found = sources.extending(&names);
        }
        found.retain(|it| !it.declaration.is_abstract);
        self.spend(20 + found.len());
        if found.len() > MOST_IMPLEMENTATIONS {
            self.not_followed(
                at,
                format!(
                    "which of the many classes behind `{}` is used could not be found",
                    definition.name
                ),
            );
            return Ok(Vec::new());
        }
        let mut classes: Vec<_> =
            found.into_iter().map(|it| self.declared_class(it, at)).collect::<Result<_, _>>()?;
        classes.retain(|it| {
            it.object().is_some_and(|id| self.ancestry(id).iter().any(|base| base.same(class)))
        });
        Ok(classes)
    }

    /// Says what makes the value for a type.
    pub(crate) fn register(&mut self, class: &Value, factory: Value, replaces: bool) {
        let Some(key) = self.simple_name(class).map(|name| format!("%factory {name}")) else {
            return;
        };
        if replaces || self.heap.field(ObjectId::PACKAGE_STATE, &key).is_none() {
            self.heap.set(ObjectId::PACKAGE_STATE, key, factory);
        }
    }

    /// The one value that the container has for a type.
    pub(crate) fn provide(&mut self, class: &Value, at: At) -> Flow {
        let Some(name) = self.simple_name(class) else { return Ok(Value::unknown()) };
        let (state, key) = (ObjectId::PACKAGE_STATE, format!("%provided {name}"));
        if let Some(made) = self.heap.field(state, &key) {
            return Ok(self.likely(made).options()[0].clone());
        }
        // A type that needs itself gets nothing.
        self.heap.set(state, key.as_str(), Value::unknown());
        let made = self.in_case(&name, |m| {
            match m.heap.field(state, &format!("%factory {name}")).cloned() {
                Some(factory) => m.call(&factory, Arguments::default(), at),
                None => m.nested(|m| m.unregistered(class, &name, at)),
            }
        })?;
        self.heap.set(state, key, made.clone());
        Ok(made)
    }

    fn unregistered(&mut self, class: &Value, name: &str, at: At) -> Flow {
        if let Some(made) = self.by_factory_method(
            &|it| it.returns.as_ref().is_some_and(|it| it.simple() == name),
            name,
            at,
        )? {
            return Ok(made);
        }
        if let Some(chain) = class.chain() {
            return Ok(library::managed::injected(self, chain, at));
        }
        let classes = self.implementations(class, at)?;
        let made: Result<Vec<_>, _> = classes.iter().map(|it| self.assemble(it, &[], at)).collect();
        Ok(Value::any_of(made?))
    }

    /// What a method such as a Spring `@Bean` makes, if one returns a type and passes a test.
    pub(crate) fn by_factory_method(
        &mut self,
        test: &dyn Fn(&Method) -> bool,
        returns: &str,
        at: At,
    ) -> Result<Option<Value>, Jump> {
        let Some(sources) = self.sources().filter(|_| self.is_java()) else { return Ok(None) };
        for declared in sources.nearest(|it| it.makes.iter().any(|it| it == returns)) {
            let owner = self.declared_class(declared, at)?;
            let methods = owner
                .object()
                .map(|it| self.own_methods(it, &|it| it.has_annotation(&FACTORIES) && test(it)));
            if let Some(found) = methods.into_iter().flatten().next() {
                let (this, arguments) =
                    (self.provide(&owner, at)?, self.needs_of(&found, &[], at)?);
                return self.call_candidate(&found, Some(&this), arguments, at).map(Some);
            }
        }
        Ok(None)
    }

    /// Makes an instance, and provides what its constructor needs, apart from some types' values.
    pub(crate) fn assemble(&mut self, class: &Value, given: &[(&str, Value)], at: At) -> Flow {
        let constructors = class
            .object()
            .map(|it| self.own_methods(it, &|it| &*it.name == CONSTRUCTOR))
            .unwrap_or_default();
        let is_java = self.is_java();
        let rank = |it: &Candidate| {
            let method = it.method();
            (
                method.has_annotation(&["Autowired", "Inject"]),
                is_java && method.takes.is_empty(),
                method.takes.len(),
            )
        };
        let arguments = match constructors.into_iter().max_by_key(rank) {
            Some(found) => self.needs_of(&found, given, at)?,
            None => Arguments::default(),
        };
        self.construct(class, arguments, at)
    }

    fn needs_of(
        &mut self,
        method: &Candidate,
        given: &[(&str, Value)],
        at: At,
    ) -> Result<Arguments, Jump> {
        let mut values = Vec::new();
        for wanted in &method.method().takes {
            let known = given
                .iter()
                .find(|it| wanted.as_ref().is_some_and(|wanted| wanted.simple() == it.0));
            values.push(match known {
                Some((_, value)) => value.clone(),
                None => self.provide_declared(method.hint(self, wanted.as_ref()), at)?,
            });
        }
        Ok(Arguments::of(values))
    }

    pub(crate) fn provide_declared(&mut self, hint: Option<Hint>, at: At) -> Flow {
        let Some(Hint { name, scope }) = hint else { return Ok(Value::unknown()) };
        if let Some(item) = name.arguments.first().filter(|_| name.is_collection()) {
            let class = self.type_named(&item.path, scope, at)?;
            let classes = self.implementations(&class, at)?;
            let items: Vec<_> =
                classes.iter().map(|it| self.provide(it, at)).collect::<Result<_, _>>()?;
            let is_open = items.is_empty();
            return Ok(self.heap.list(items, is_open));
        }
        if !name.simple().starts_with(char::is_uppercase)
            || matches!(name.simple(), "String" | "Integer" | "Long" | "Boolean")
        {
            return Ok(Value::unknown());
        }
        let class = self.type_named(&name.path, scope, at)?;
        self.provide(&class, at)
    }

    pub(super) fn inject_fields(
        &mut self,
        class: ObjectId,
        instance: &Value,
        at: At,
    ) -> Result<(), Jump> {
        if !self.is_java() {
            return Ok(());
        }
        for owner in self.ancestry(class) {
            let Some((definition, id)) = self.definition_of(&owner).zip(owner.object()) else {
                continue;
            };
            for field in definition.fields.iter().filter(|it| it.is_injected) {
                let hint = field
                    .declared
                    .clone()
                    .map(|name| Hint { name, scope: self.scope_of_class(id) });
                let value = self.provide_declared(hint, at)?;
                self.set_member(instance, &field.name, value);
            }
        }
        let is_step = |it: &Method| {
            &*it.name != CONSTRUCTOR && it.has_annotation(&["Autowired", "Inject", "PostConstruct"])
        };
        for step in self.methods(class, &is_step) {
            let arguments = self.needs_of(&step, &[], at)?;
            self.call_candidate(&step, Some(instance), arguments, at)?;
        }
        Ok(())
    }
}
