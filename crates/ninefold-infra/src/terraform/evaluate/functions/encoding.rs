//! JSON and YAML, in and out.

use std::rc::Rc;
use std::sync::Arc;

use ninefold_syntax::{Node, Source, Span, SyntaxError, parse_json, parse_yaml};

use super::files::whole_file;
use crate::terraform::evaluate::{Evaluator, Place};
use crate::terraform::syntax::literal;
use crate::terraform::value::{Fault, Field, Kind, Outcome, Value, invalid};

type Parser = fn(&Source) -> Result<Node, SyntaxError>;

pub(super) fn apply(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let evaluator = place.evaluator;
    Ok(Some(match (name, arguments) {
        // JSON is YAML too, and whatever takes YAML reads the two alike.
        ("jsonencode" | "yamlencode", [value]) => evaluator.encode_json(value)?,
        ("jsondecode", [text]) => evaluator.decode_json(text)?,
        ("yamldecode", [text]) => evaluator.decode(text, parse_yaml)?,
        _ => return Ok(None),
    }))
}

impl Evaluator<'_> {
    pub(crate) fn encode_json(&self, value: &Value) -> Outcome {
        let (mut text, mut doubt) = (String::new(), None);
        self.write_json(value, &mut text, &mut doubt)?;
        self.spend(text.len())?;
        Ok(Kind::Encoded(Rc::new([Value::text(text, doubt), value.clone()])).into())
    }

    fn write_json(
        &self,
        value: &Value,
        out: &mut String,
        doubt: &mut Option<Arc<str>>,
    ) -> Outcome<()> {
        self.spend(1)?;
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match value.plain() {
            Kind::Null => out.push_str("null"),
            Kind::Bool(_) | Kind::Number(_) => out.push_str(&value.string()?),
            Kind::List(list) => {
                out.push('[');
                for (at, item) in list.items.iter().enumerate() {
                    out.push_str(if at > 0 { "," } else { "" });
                    self.write_json(item, out, doubt)?;
                }
                out.push(']');
            }
            Kind::Object(object) if object.rest.is_none() => {
                out.push('{');
                for (at, field) in object.fields.iter().enumerate() {
                    out.extend([if at > 0 { "," } else { "" }, &quoted(&field.key), ":"]);
                    *doubt = doubt.take().or_else(|| self.doubt_in(&field.key));
                    self.write_json(&field.value, out, doubt)?;
                }
                out.push('}');
            }
            Kind::Object(_) | Kind::Instance(_) => {
                let whole = self.opened(value).fields().map(|it| Value::object(it.to_vec()));
                self.write_json(&self.settle(whole), out, doubt)?;
            }
            _ => {
                out.push_str(&quoted(&value.marked()?));
                *doubt = doubt.take().or(value.doubt());
            }
        }
        Ok(())
    }

    pub(crate) fn decode_json(&self, text: &Value) -> Outcome {
        self.decode(text, parse_json)
    }

    fn decode(&self, value: &Value, parse: Parser) -> Outcome {
        let text = match &value.kind {
            Kind::Encoded(encoded) => return Ok(encoded[1].clone()),
            _ => value.marked()?,
        };
        let is_unknown = crate::evaluate::sole_placeholder(&text).is_some();
        let root = match (parse(&Source::in_memory("", &text)), value.doubt()) {
            (_, Some(reason)) if is_unknown => return Err(Fault::Unknown(reason)),
            (Ok(root), _) => root,
            // What a marker stands for may be what would make it parse.
            (Err(_), Some(reason)) => return Err(Fault::Unknown(reason)),
            (Err(_), None) => return invalid("its JSON or YAML does not parse"),
        };
        let host = value.origin.as_ref().map(|origin| match whole_file(origin) {
            Some(source) if source.text() == &*text => source.clone(),
            _ => Source::embedded(text.to_string(), origin),
        });
        Ok(self.moved(&self.place(0).evaluate(&literal(&root))?, host.as_ref()))
    }

    /// Moves the spans of decoded data to where its text is written, and finds its markers.
    fn moved(&self, value: &Value, host: Option<&Source>) -> Value {
        let span = |span: &Span| Some(host?.span(span.range()));
        let field = |field: &Field| Field {
            key: field.key.clone(),
            written: field.written.as_ref().and_then(|[key, all]| Some([span(key)?, span(all)?])),
            value: self.moved(&field.value, host),
        };
        let moved = match &value.kind {
            Kind::Text(text) => self.text(text.clone()),
            Kind::List(list) => {
                Value::list(list.items.iter().map(|it| self.moved(it, host)).collect())
            }
            Kind::Object(object) => Value::object(object.fields.iter().map(field).collect()),
            kind => kind.clone().into(),
        };
        Value { origin: value.origin.as_ref().and_then(span), ..moved }
    }
}
