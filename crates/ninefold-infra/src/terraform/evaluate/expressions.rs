//! Literals, templates, conditionals and loops.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Evaluator, Place};
use crate::terraform::syntax::{Expr, For, Form};
use crate::terraform::value::{Fault, Field, Kind, Outcome, Value};

const WORK_A_VALUE: usize = 8;

impl Place<'_> {
    /// Fails only as Terraform would. What can't be known is a value like any other.
    pub(crate) fn evaluate(self, expr: &Expr) -> Outcome {
        let evaluator = self.evaluator;
        let outcome = evaluator.deeper(|| {
            evaluator.spend(WORK_A_VALUE)?;
            evaluator.within_limits(self.form(expr)?)
        });
        match outcome {
            Err(Fault::Unknown(reason)) if evaluator.budget.is_spent() => {
                Err(Fault::Unknown(reason))
            }
            Err(Fault::Unknown(reason)) => Ok(evaluator.unknown(&reason)),
            outcome => outcome,
        }
    }

    fn form(self, expr: &Expr) -> Outcome {
        match &expr.form {
            Form::Null => Ok(Value::default()),
            Form::Bool(flag) => Ok((*flag).into()),
            Form::Number(number) => Ok((*number).into()),
            Form::Text(text) => Ok(Kind::Text(text.clone()).into()),
            Form::Template(parts) => {
                let parts: Outcome<Vec<_>> = parts.iter().map(|part| self.evaluate(part)).collect();
                self.evaluator.concatenate(&parts?)
            }
            Form::List(items) => {
                let item = |it: &Expr| Ok(self.evaluate(it)?.at(self.origin(|| it.span.clone())));
                Ok(Value::list(items.iter().map(item).collect::<Outcome<_>>()?))
            }
            Form::Object(pairs) => {
                let fields = pairs.iter().map(|(key, value)| self.pair(key, value));
                Ok(Value::object(fields.collect::<Outcome<_>>()?))
            }
            Form::Name(name) => self.reference(name, &[]),
            Form::Traversal(start, steps) => match &start.form {
                Form::Name(name) => self.reference(name, steps),
                _ => self.traverse(self.evaluate(start)?, steps),
            },
            Form::Call(call) => self.call(call),
            Form::Not(operand) => {
                let value = self.evaluate(operand)?;
                Ok(value.replaced(Kind::Bool(!value.flag()?)))
            }
            Form::Binary(operator, operands) => self.binary(*operator, operands),
            Form::Conditional(parts) => self.conditional(parts),
            Form::For(it) => self
                .evaluator
                .across(&self.evaluate(&it.collection)?, &|over| self.repeat(it, over)),
            Form::Declared(address) => self.declared(address),
            Form::Unknown(reason) => Err(Fault::Unknown(reason.clone())),
        }
    }

    fn pair(self, key: &Expr, value: &Expr) -> Outcome<Field> {
        let written = self.origin(|| key.span.through(&value.span));
        Ok(Field {
            key: self.evaluate(key)?.marked()?,
            value: self.evaluate(value)?.at(written.clone()),
            written: written.map(|whole| [key.span.clone(), whole]),
        })
    }

    fn conditional(self, [condition, then, otherwise]: &[Expr; 3]) -> Outcome {
        let test = self.evaluate(condition)?;
        match test.flag() {
            Ok(holds) => {
                let value = self.evaluate(if holds { then } else { otherwise })?;
                // What a switch leaves out is put back by changing the switch.
                let is_switched_off = value.is_empty() && test.variable.is_some();
                Ok(if is_switched_off { test.replaced(value.kind) } else { value })
            }
            // An arm that Terraform would refuse is not the deployed one.
            Err(Fault::Unknown(reason)) => {
                let arms = [then, otherwise].into_iter().filter_map(|arm| self.evaluate(arm).ok());
                Ok(self.evaluator.one_of(arms, &reason))
            }
            Err(fault) => Err(fault),
        }
    }

    fn repeat(self, it: &For, collection: &Value) -> Outcome {
        let mut doubt = None;
        let mut results = Vec::new();
        for (key, value) in self.evaluator.entries(collection)? {
            let names =
                [(&*it.value_name, value), (it.key_name.as_deref().unwrap_or_default(), key)];
            self.with(&names, |place| {
                match it.condition.as_ref().map(|condition| place.evaluate(condition)?.flag()) {
                    Some(Ok(false)) => return Ok(()),
                    Some(Err(Fault::Unknown(reason))) => doubt = Some(reason),
                    Some(Err(fault)) => return Err(fault),
                    Some(Ok(true)) | None => {}
                }
                results.push(match &it.key {
                    Some(key) => place.pair(key, &it.value)?,
                    None => Field::new("", place.evaluate(&it.value)?),
                });
                Ok(())
            })?;
        }
        let result = match (&it.key, it.groups) {
            (None, _) => Value::list(results.into_iter().map(|field| field.value).collect()),
            (Some(_), false) => Value::object(results),
            (Some(_), true) => grouped(results),
        };
        // Each item may be there, but how many are can't be told.
        Ok(self.evaluator.at_most(result, doubt.as_deref()))
    }
}

fn grouped(fields: Vec<Field>) -> Value {
    let mut groups: BTreeMap<Arc<str>, Vec<Value>> = BTreeMap::new();
    fields.into_iter().for_each(|field| groups.entry(field.key).or_default().push(field.value));
    Value::object(groups.into_iter().map(|(key, all)| Field::new(key, Value::list(all))).collect())
}

impl Evaluator<'_> {
    /// The keys and values that a loop over a collection sees.
    pub(crate) fn entries(&self, collection: &Value) -> Outcome<Vec<(Value, Value)>> {
        let entries: Vec<_> = match &collection.kind {
            Kind::List(list) => {
                let key = |at, item: &Value| match list.is_set {
                    true => item.clone(),
                    false => Value::from(at as f64),
                };
                list.items.iter().enumerate().map(|(at, it)| (key(at, it), it.clone())).collect()
            }
            _ => {
                let object = self.opened(collection);
                let fields = object.fields()?.iter();
                fields.map(|field| (self.text(field.key.clone()), field.value.clone())).collect()
            }
        };
        self.spend(WORK_A_VALUE * entries.len())?;
        Ok(entries)
    }

    pub(crate) fn concatenate<'v>(&self, parts: impl IntoIterator<Item = &'v Value>) -> Outcome {
        let (mut text, mut doubt, mut variable) = (String::new(), None, None);
        for part in parts {
            let piece = part.marked()?;
            self.spend(piece.len())?;
            text.push_str(&piece);
            // In an ARN the name comes last, and says more than the Region does.
            doubt = part.doubt().or(doubt);
            variable = variable.or_else(|| part.variable.clone());
        }
        Ok(Value { variable, ..Value::text(text, doubt) })
    }
}
