//! Gives a block's arguments the names and the shape that CloudFormation has for them.

use super::Evaluator;
use crate::terraform::schema::{Form, Property};
use crate::terraform::value::{Field, Kind, Value};

impl Evaluator<'_> {
    /// `block` is an instance or an object. One that is unknown stays so.
    pub(crate) fn reshape(&self, block: &Value, properties: &[Property]) -> Value {
        self.settle(self.across(block, &|block| {
            Ok(match block.kind {
                Kind::Instance(_) | Kind::Object(_) => {
                    block.replaced(Value::object(self.properties(block, properties)).kind)
                }
                _ => block.clone(),
            })
        }))
    }

    /// An argument that a provider takes as not set is null.
    pub(crate) fn properties(&self, block: &Value, properties: &[Property]) -> Vec<Field> {
        let convert = |property: &Property| {
            let field = match property.from {
                "" => Field::new("", block.clone()),
                name if matches!(property.form, Form::OrZero) => {
                    self.written(block, name).unwrap_or_else(|| Field::new(name, Value::default()))
                }
                name => self.written(block, name)?,
            };
            let value = self.across(&field.value, &|value| Ok(self.in_form(value, property.form)));
            let value = self.settle(value).at(field.value.origin.clone());
            Some(Field { key: property.name().into(), value, ..field })
        };
        properties.iter().filter_map(convert).collect()
    }

    pub(crate) fn written(&self, block: &Value, name: &str) -> Option<Field> {
        match &block.kind {
            Kind::Instance(id) => self.argument(*id, name),
            Kind::Object(object) => match (object.field(name), &object.rest) {
                (None, Some(reason)) => Some(Field::new(name, self.unknown(reason))),
                (field, _) => field.cloned(),
            },
            _ => None,
        }
    }

    fn in_form(&self, value: &Value, form: Form) -> Value {
        let each = value.items().unwrap_or(std::slice::from_ref(value));
        match (form, &value.kind) {
            (Form::OrZero, Kind::Null) => value.replaced(Kind::Number(0.0)),
            (Form::NonZero, _) if matches!(value.number(), Ok(0.0)) => value.replaced(Kind::Null),
            _ if value.is_empty() => value.replaced(Kind::Null),
            (Form::Json, Kind::Encoded(encoded)) => encoded[1].clone().at(value.origin.clone()),
            (Form::Pairs, Kind::Object(object)) => {
                let pair = |it: &Field| {
                    Value::record([("Name", (*it.key).into()), ("Value", it.value.clone())])
                };
                Value::list(object.fields.iter().map(pair).collect())
            }
            (Form::Block(inner), _) => self.reshape(&each[0], inner),
            (Form::Blocks(inner), _) => {
                Value::list(each.iter().map(|block| self.reshape(block, inner)).collect())
            }
            _ => value.clone(),
        }
    }
}
