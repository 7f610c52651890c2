//! Evaluates a call's arguments, and binds them to a function's parameters.

use super::{Arguments, At, Jump, Machine, Marks, ObjectId, Shape, Value};
use crate::ir::{Argument, Function, Receiver, Takes};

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
