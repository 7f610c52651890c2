//! What a call is given, and how that is bound to a function's parameters.

use super::{At, Jump, Machine, Marks, ObjectId, Shape, Value};
use crate::ir::{Argument, Function, Name, Receiver, Takes};

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
    /// There may be more than are listed.
    pub open: bool,
    pub this: Option<Value>,
    pub constructs: bool,
    /// The callee is applied as a decorator, so it does not run its argument.
    pub decorates: bool,
}

impl Arguments {
    pub(crate) fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// These arguments first, and then any others.
    pub(crate) fn starting(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { open: true, ..Self::of(positional) }
    }

    pub(crate) fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().rev().find(|(known, _)| &**known == name).map(|(_, value)| value)
    }

    /// An argument that may be given by position or by name.
    pub(crate) fn get(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.keyword(name))
    }

    /// The argument at a position. Unknown if it may be there, and null if it is not.
    pub(crate) fn nth(&self, position: usize) -> Value {
        let absent = if self.open { Value::unknown } else { Value::null };
        self.positional.get(position).cloned().unwrap_or_else(absent)
    }

    /// The arguments without the first few positional ones.
    pub(crate) fn after(&self, count: usize) -> Self {
        let positional = self.positional.iter().skip(count).cloned().collect();
        Self { positional, keywords: self.keywords.clone(), open: self.open, ..Self::default() }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub(crate) fn marks(&self) -> Marks {
        self.values().fold(Marks::default(), |marks, value| marks | value.marks)
    }
}

impl Machine<'_> {
    pub(super) fn arguments(&mut self, written: &[Argument]) -> Result<Arguments, Jump> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                Argument::Plain(node) => arguments.positional.push(self.eval(node)?),
                Argument::Keyword(name, node) => {
                    arguments.keywords.push((name.clone(), self.eval(node)?))
                }
                Argument::Spread(node) => {
                    let value = self.eval(node)?;
                    let list = self.heap.shaped(&value, Shape::List);
                    arguments.open |= list.is_none_or(|list| list.open);
                    arguments.positional.extend(list.into_iter().flat_map(|it| it.items.clone()));
                }
                Argument::Keywords(node) => {
                    let (value, record) = (self.eval(node)?, self.heap.record([], false));
                    self.copy_fields(&record, &value);
                    if let Some(record) = self.heap.shaped(&record, Shape::Record) {
                        arguments.open |= record.open;
                        arguments.keywords.extend(record.fields.clone());
                    }
                }
            }
        }
        self.spend(arguments.positional.len() / 8);
        Ok(arguments)
    }

    pub(super) fn bind(
        &mut self,
        function: &Function,
        scope: ObjectId,
        mut given: Arguments,
        at: At,
    ) -> Result<(), Jump> {
        match (function.receiver, given.this.take()) {
            (Receiver::This, this) => self.heap.set(scope, "this", this.into()),
            (Receiver::FirstParameter, Some(this)) => given.positional.insert(0, this),
            _ => {}
        }
        if function.is_generator {
            let yielded = self.heap.list(Vec::new(), false);
            self.heap.set(scope, "%yielded", yielded);
        }
        let mut next = 0;
        for parameter in &function.parameters {
            let value = match parameter.takes {
                Takes::All => self.heap.list(given.positional.clone(), given.open),
                Takes::Rest => {
                    let rest = given.positional.iter().skip(next).cloned().collect();
                    next = given.positional.len();
                    self.heap.list(rest, given.open)
                }
                Takes::Keywords => {
                    let rest = given.keywords.iter().map(|(name, value)| (&**name, value.clone()));
                    self.heap.record(rest, given.open)
                }
                Takes::One => {
                    let passed = given.get(next, &parameter.name).cloned();
                    given.keywords.retain(|(name, _)| *name != parameter.name);
                    next += 1;
                    match (
                        passed.filter(|it| !self.is_javascript() || !it.is_null()),
                        &parameter.default,
                    ) {
                        (Some(passed), _) => passed,
                        (None, Some(default)) if given.open => {
                            self.eval(default)?.marked(Marks::USUAL)
                        }
                        (None, Some(default)) => self.eval(default)?,
                        (None, None) => {
                            let absent = if self.is_python() {
                                Value::unknown()
                            } else {
                                given.nth(next - 1)
                            };
                            absent.written_at(at)
                        }
                    }
                }
            };
            self.heap.set(scope, parameter.name.clone(), value);
        }
        Ok(())
    }
}
