//! Runs the part of the shared form in which code lives in declared types.
//!
//! A class is an object that holds its static fields and the number of its definition. Its methods
//! are found in that definition at each call, as overloads need the arguments.

mod dispatch;
mod fields;
mod injection;
mod names;
mod objects;
mod overloads;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(crate) use self::overloads::Candidate;
use super::{At, Flow, Jump, Machine, ObjectId, Value};
use crate::ir::types::{Definition, TypeName, Typed, Unit};
use crate::ir::{Name, Node, Op, Operator};
use crate::library;
use crate::project::Sources;

/// What has been learnt of the program's types. It holds for every run.
#[derive(Default)]
pub(super) struct Types {
    sources: Option<Arc<Sources>>,
    /// The namespaces that every file opens.
    opened: Vec<String>,
    units: HashMap<u32, Arc<Unit>>,
    /// Each with its file.
    definitions: Vec<(Arc<Definition>, u32)>,
    numbers: HashMap<*const Definition, usize>,
    places: HashMap<u32, HashMap<Name, Rc<names::Whereabouts>>>,
    /// The names of those that are inside another.
    nested: HashSet<Name>,
}

/// The type that something is declared to have, and the scope in which to look its name up.
#[derive(Clone)]
pub(crate) struct Hint {
    pub name: TypeName,
    pub scope: ObjectId,
}

type Hinted = Result<(Value, Option<Hint>), Jump>;

impl Machine<'_> {
    pub(super) fn eval_typed(&mut self, typed: &Typed, at: At) -> Flow {
        Ok(self.typed(typed, at)?.0)
    }

    fn hinted(&mut self, node: &Node) -> Hinted {
        let Op::Typed(typed) = &node.op else { return Ok((self.eval(node)?, None)) };
        let (at, mut hint) = (self.at(node.place), None);
        self.add_to_trail(at);
        let value = self.nested(|m| {
            let (value, declared) = m.typed(typed, at)?;
            hint = declared;
            Ok(value)
        })?;
        Ok((value, hint))
    }

    /// Evaluates something whose member is wanted.
    fn holder(&mut self, node: &Node) -> Hinted {
        let (value, hint) = self.hinted(node)?;
        let inner = match &node.op {
            Op::Typed(typed) if let Typed::Declared(inner, _) = &**typed => inner,
            _ => node,
        };
        if matches!(&inner.op, Op::Name(name) if !name.starts_with('%')) {
            self.require_present(&value, "")?;
        }
        Ok((value, hint))
    }

    fn typed(&mut self, typed: &Typed, at: At) -> Hinted {
        let scope = self.here.scope;
        let value = match typed {
            Typed::Unit(unit) => self.load_unit(unit, at)?,
            Typed::Local(definition) => {
                self.define_all(std::slice::from_ref(definition), at)?.pop().into()
            }
            Typed::Type(name) => self.type_named(&name.path, scope, at)?,
            Typed::Free(name) => return self.free(name, at),
            Typed::Field(object, name) => {
                let (object, hint) = self.holder(object)?;
                return self.field(&object, hint.as_ref(), name, at);
            }
            Typed::Declared(value, name) => {
                return Ok((self.eval(value)?, Some(Hint { name: name.clone(), scope })));
            }
            Typed::Invoke(invocation) => {
                let (result, hint) = self.invocation(invocation, at)?;
                return Ok((result.or_written_at(at), hint));
            }
            Typed::New(class, arguments) => {
                let (class, given) = (self.eval(class)?, self.given(arguments)?);
                let made = self.make(&class, given, at)?;
                made.or_written_at(at)
            }
            Typed::Construct { of_base, arguments } => {
                let given = self.given(arguments)?;
                self.construct_further(*of_base, given, at)?
            }
            Typed::Store(target, value) => {
                let value = self.eval(value)?;
                self.store_field(target, self.blame(value), at)?
            }
            Typed::Reference(object, name) => {
                let (object, hint) = self.hinted(object)?;
                self.reference(object, hint, name)
            }
            Typed::Is(value, name) => {
                let (value, class) = (self.eval(value)?, self.type_named(&name.path, scope, at)?);
                self.is_of(&value, &class)
            }
            Typed::Case(value, label) => self.case(value, label, at)?,
        };
        Ok((value, None))
    }

    fn is_of(&self, value: &Value, class: &Value) -> Value {
        let is_told = class.chain().is_none_or(|it| library::is_error_class(it.name()));
        let verdict = match is_told && value.object().is_some() {
            true => self.is_instance(value, class),
            false => value.is_null().then_some(false),
        };
        Value::from(verdict).marked(value.marks.blurred())
    }

    fn case(&mut self, value: &Node, label: &Node, at: At) -> Flow {
        let value = self.eval(value)?;
        let constant = value
            .object()
            .and_then(|id| self.heap.field(id, "%constant"))
            .unwrap_or(&value)
            .clone();
        let mut named = self.eval(label)?;
        let name = named.chain().filter(|it| it.made().is_none()).map(|it| it.name().to_owned());
        if name.as_deref().is_some_and(library::is_error_class)
            || self.definition_of(&named).is_some()
        {
            return Ok(self.is_of(&value, &named));
        }
        // Java names an enum's constant without the enum.
        if let Some(name) =
            name.filter(|_| matches!(&label.op, Op::Typed(it) if matches!(**it, Typed::Free(_))))
        {
            named = (self.is_java() && constant.text().is_some()).then_some(name.as_str()).into();
        }
        Ok(self.binary(Operator::Equal, &constant, &named, at).marked(value.marks.blurred()))
    }

    pub(crate) fn is_java(&self) -> bool {
        self.dialect == super::Dialect::Java
    }
}
