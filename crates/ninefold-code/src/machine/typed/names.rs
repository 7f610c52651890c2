//! Defining types, and finding the one that a name stands for.

use std::rc::Rc;
use std::sync::Arc;

use super::super::{At, Chain, Closure, Flow, Jump, Kind, Machine, Object, ObjectId, Shape, Value};
use super::overloads::Given;
use crate::ir::types::{Definition, STATIC_FIELDS, TOP_LEVEL, Unit};
use crate::library;
use crate::project::{Declared, Sources};

pub(super) const CLASS: &str = "%class";
const DEFINITION: &str = "%definition";
const FILE: &str = "%file";
const SCOPE: &str = "%scope";

/// Where a type is.
pub(super) enum Whereabouts {
    /// In this file, by these names from the outermost.
    Own(String, Vec<String>),
    /// Not in the project. If no import names it, its package lists all that its file opens.
    Foreign { class: Value, is_opaque: bool },
}

fn key_of(name: &str) -> String {
    ["%type ", name].concat()
}

impl Machine<'_> {
    pub(crate) fn sources(&mut self) -> Option<Arc<Sources>> {
        if self.types.sources.is_none() {
            let sources = self.project.sources()?;
            self.types.opened = sources
                .global_usings()
                .map(str::to_owned)
                .chain(self.project.project_usings())
                .collect();
            self.types.sources = Some(sources);
        }
        self.types.sources.clone()
    }

    pub(super) fn load_unit(&mut self, unit: &Arc<Unit>, at: At) -> Flow {
        let (scope, file) = (self.here.scope, self.here.file);
        self.types.units.insert(file, unit.clone());
        self.heap.set(scope, FILE, f64::from(file).into());
        if let Some(function) = unit.top_level.clone() {
            self.heap.set(
                scope,
                TOP_LEVEL,
                Kind::Function(Rc::new(Closure { function, scope, file })).into(),
            );
        }
        let classes = self.define_all(&unit.types, at)?;
        let named = unit.types.iter().map(|it| it.name.clone()).zip(classes);
        self.heap.edit(scope).fields.extend(named);
        Ok(Value::null())
    }

    /// Defines types in the current scope. Each step is taken for all before the next, as they may
    /// name each other.
    pub(super) fn define_all(
        &mut self,
        definitions: &[Arc<Definition>],
        at: At,
    ) -> Result<Vec<Value>, Jump> {
        let mut all = Vec::new();
        let outermost = definitions
            .iter()
            .map(|it| self.define(it, self.here.scope, &mut all).into())
            .collect();
        for (class, definition) in &all {
            let (scope, mut bases) = (self.scope_of_class(*class), Vec::new());
            let outer = self.heap.get(scope).parent.unwrap_or(scope);
            for base in &definition.bases {
                bases.push(self.type_named(&base.path, outer, at)?);
            }
            if let Some(full_name) = &definition.part_of {
                bases.extend(self.other_parts(full_name, *class, at)?);
            }
            self.heap.edit(*class).items = bases;
        }
        for (class, _) in all {
            let flow = self.call_own(class, STATIC_FIELDS, None, Given::default(), at);
            // A class that is used is one that loads.
            if let Err(error) = self.settled(flow)?
                && error.marks.failed
            {
                return Err(Jump::Throw(error));
            }
        }
        Ok(outermost)
    }

    fn define(
        &mut self,
        definition: &Arc<Definition>,
        outer: ObjectId,
        all: &mut Vec<(ObjectId, Arc<Definition>)>,
    ) -> ObjectId {
        let (next, file) = (self.types.definitions.len(), self.here.file);
        let number = *self.types.numbers.entry(Arc::as_ptr(definition)).or_insert(next);
        if number == next {
            self.types.definitions.push((definition.clone(), file));
            self.types.nested.extend(definition.nested.iter().map(|it| it.name.clone()));
        }
        let (class, scope) = (
            self.heap.add(Object { shape: Shape::Class, ..Object::default() }),
            self.heap.scope(Some(outer)),
        );
        self.heap.set(scope, CLASS, class.into());
        let facts = [
            (DEFINITION, (number as f64).into()),
            (SCOPE, scope.into()),
            ("__name__", (*definition.reported_as).into()),
        ];
        self.heap
            .edit(class)
            .fields
            .extend(facts.map(|(name, value): (&str, Value)| (name.into(), value)));
        self.clear_fields(class, definition, true);
        // Of a partial class's parts in one file, the first stands for them all.
        if self.heap.field(outer, &key_of(&definition.name)).is_none()
            || definition.part_of.is_none()
        {
            self.heap.set(outer, key_of(&definition.name), class.into());
        }
        all.push((class, definition.clone()));
        for nested in &definition.nested {
            self.define(nested, scope, all);
        }
        class
    }

    /// The other parts of a partial class, if this is the first. They act as its bases.
    fn other_parts(
        &mut self,
        full_name: &str,
        class: ObjectId,
        at: At,
    ) -> Result<Vec<Value>, Jump> {
        let Some(sources) = self.sources() else { return Ok(Vec::new()) };
        let (package, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
        let parts = sources.find(package, name);
        if parts.first().is_none_or(|it| it.file.path != self.span(at).source().path()) {
            return Ok(Vec::new());
        }
        let others: Vec<_> = parts
            .into_iter()
            .skip(1)
            .map(|it| self.declared_class(it, at))
            .collect::<Result<_, _>>()?;
        Ok(others.into_iter().filter(|it| it.object() != Some(class)).collect())
    }

    pub(crate) fn definition_of(&self, class: &Value) -> Option<Arc<Definition>> {
        self.defined(class.object()?).map(|it| it.0.clone())
    }

    pub(super) fn defined(&self, class: ObjectId) -> Option<&(Arc<Definition>, u32)> {
        self.types.definitions.get(self.heap.field(class, DEFINITION)?.number()? as usize)
    }

    pub(crate) fn scope_of_class(&self, class: ObjectId) -> ObjectId {
        self.heap.field(class, SCOPE).and_then(Value::object).unwrap_or(class)
    }

    pub(super) fn scopes_from(&self, scope: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(scope), |&it| self.heap.get(it).parent)
    }

    pub(super) fn unit_at(&self, scope: ObjectId) -> Option<(u32, Arc<Unit>)> {
        let file =
            self.scopes_from(scope).find_map(|it| self.heap.field(it, FILE))?.number()? as u32;
        Some((file, self.types.units.get(&file)?.clone()))
    }

    /// A type that is defined in a class or one of its bases.
    pub(crate) fn nested_type(&self, class: ObjectId, name: &str) -> Option<Value> {
        self.types.nested.get(name)?;
        let (key, ancestry) = (key_of(name), self.ancestry(class));
        ancestry
            .iter()
            .find_map(|it| self.heap.field(self.scope_of_class(it.object()?), &key))
            .cloned()
    }

    pub(crate) fn declared_class(&mut self, declared: Declared<'_>, at: At) -> Flow {
        self.type_in(
            declared.file.path.as_str(),
            std::slice::from_ref(&declared.declaration.name),
            at,
        )
    }

    fn type_in(&mut self, path: &str, names: &[String], at: At) -> Flow {
        let module = self.import(at.file, path, at)?;
        let outermost =
            module.object().and_then(|it| self.heap.field(it, &key_of(&names[0]))).cloned();
        Ok(names[1..]
            .iter()
            .fold(outermost, |class, name| self.nested_type(class?.object()?, name))
            .into())
    }

    /// A class of the project, or a foreign value.
    pub(crate) fn type_named(&mut self, path: &str, scope: ObjectId, at: At) -> Flow {
        let mut names = path.split('.');
        let first = names.next().unwrap_or_default();
        let (key, argument) = (key_of(first), ["<", first, ">"].concat());
        let in_scope = self.scopes_from(scope).find_map(|it| {
            match self.heap.field(it, CLASS).and_then(Value::object) {
                Some(class) => self.nested_type(class, first),
                None => self.heap.field(it, &key).or(self.heap.field(it, &argument)).cloned(),
            }
        });
        let is_part = |it: &Value| {
            self.definition_of(it)
                .is_some_and(|it| it.part_of.as_ref().is_some_and(|name| !name.contains('$')))
        };
        if in_scope.as_ref().is_some_and(|it| !is_part(it)) {
            return Ok(names
                .fold(in_scope, |class, name| self.nested_type(class?.object()?, name))
                .into());
        }
        let Some((file, unit)) = self.unit_at(scope) else { return Ok(Value::unknown()) };
        let known = self.types.places.get(&file).and_then(|places| places.get(path)).cloned();
        let place = known.unwrap_or_else(|| {
            let found = Rc::new(self.locate(&unit, path));
            self.types.places.entry(file).or_default().insert(path.into(), found.clone());
            found
        });
        match &*place {
            Whereabouts::Own(file, names) => self.type_in(file, names, at),
            Whereabouts::Foreign { class, is_opaque } => {
                self.survey.uses_opaque_package |= is_opaque;
                Ok(class.clone())
            }
        }
    }

    fn locate(&mut self, unit: &Unit, path: &str) -> Whereabouts {
        let sources = self.sources();
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        let by_name = unit
            .statics
            .iter()
            .filter(|it| it.0.as_deref() == Some(first))
            .map(|it| format!("{}.{path}", it.1));
        let imported = unit
            .imports
            .iter()
            .filter(|it| it.0 == first)
            .map(|it| format!("{}{rest}", it.1))
            .chain(by_name)
            .next();
        let opened = || unit.packages.iter().skip(unit.own_packages).chain(&self.types.opened);
        let packages = unit.packages.iter().chain(&self.types.opened);
        let guesses =
            packages.filter(|_| imported.is_none()).map(|package| format!("{package}.{path}"));
        let written = imported.clone().unwrap_or_else(|| path.to_owned());
        let own = guesses
            .map(|it| (it, path.split('.').count()))
            .chain([(written.clone(), usize::MAX)])
            .find_map(|(full_name, written)| {
                let names: Vec<_> = full_name.split('.').collect();
                (names.len().saturating_sub(written)..names.len()).find_map(|at| {
                    let file = sources
                        .as_ref()?
                        .find(&names[..at].join("."), names[at])
                        .first()?
                        .file
                        .path
                        .to_string();
                    Some(Whereabouts::Own(
                        file,
                        names[at..].iter().map(|it| (*it).to_owned()).collect(),
                    ))
                })
            });
        own.unwrap_or_else(|| {
            let (package, name) = written.rsplit_once('.').unwrap_or(("", &written));
            let is_whole =
                imported.is_some() || (self.is_java() && package.starts_with(char::is_lowercase));
            let guessed = || {
                opened()
                    .map(String::as_str)
                    .chain([package])
                    .fold(library::managed::GUESSED.to_owned(), |all, it| all + " " + it)
            };
            let package = if is_whole { package.to_owned() } else { guessed() };
            Whereabouts::Foreign {
                class: Chain::package(&package).member(name).into(),
                is_opaque: !library::managed::is_transparent(&package),
            }
        })
    }
}
