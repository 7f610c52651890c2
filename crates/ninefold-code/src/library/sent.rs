//! Flattens what a call sends into its parameters.

use std::collections::BTreeMap;

use ninefold_model::{Parameter, Parameters, Provenance, RUN_TIME_MARKER};

use crate::machine::{At, Kind, Lineage, Machine, RUN_TIME_PART, Shape, Source, Value};

const DEEPEST: usize = 6;
const MOST_PARAMETERS: usize = 96;
const MOST_ITEMS: usize = 8;
const LONGEST_TEXT: usize = 400;

/// A call's parameters. A fresh one's `reused_by` holds the depth of evaluation that it shares
/// with the call, until the call's wrappers are known.
pub(super) fn parameters(m: &mut Machine<'_>, input: &Value, at: At) -> Parameters {
    m.update_draws();
    let mut flat = Flattener { m, at, given: BTreeMap::new(), complete: true };
    flat.add_parts("", input, 0);
    let parameters = Parameters { given: flat.given, complete: flat.complete };
    m.spend(parameters.given.len());
    parameters
}

struct Flattener<'m, 'a> {
    m: &'m Machine<'a>,
    at: At,
    given: BTreeMap<String, Parameter>,
    complete: bool,
}

impl Flattener<'_, '_> {
    fn add_parts(&mut self, prefix: &str, value: &Value, depth: usize) {
        for option in value.options().iter().take(MOST_ITEMS) {
            let object = option.object().map(|id| self.m.heap.get(id));
            let Some(object) = object.filter(|it| !matches!(it.shape, Shape::Scope | Shape::Class))
            else {
                self.complete &= depth > 0 || option.is_null();
                continue;
            };
            let is_list = object.shape == Shape::List;
            // What is missing from an item or a body is no parameter of the API.
            self.complete &= !object.open || (depth > 0 && prefix != "headers.");
            let fields = object.fields.iter().filter(|(name, _)| !name.starts_with('%'));
            let items = object.items.iter().take(MOST_ITEMS);
            // A record's items are under keys that are not known, such as a table's name.
            let items = items.filter(|_| is_list || depth > 0).map(|item| ("*", item));
            let parts: Vec<_> = fields.map(|(name, it)| (&**name, it)).chain(items).collect();
            for (name, part) in parts.into_iter().filter(|(_, part)| !part.is_null()) {
                let name = if prefix == "headers." { &name.to_lowercase() } else { name };
                self.add(format!("{prefix}{name}"), part, depth);
            }
        }
    }

    fn add(&mut self, name: String, value: &Value, depth: usize) {
        if self.given.len() >= MOST_PARAMETERS && depth > 0 {
            self.complete = false;
            return;
        }
        let parameter = Parameter {
            text: text_of(value),
            provenance: provenance_of(self.m, self.m.whole_lineage(value)),
            span: self.m.span_of(value, self.at),
        };
        if value.options().iter().any(|it| it.object().is_some()) && depth < DEEPEST {
            self.add_parts(&format!("{name}."), value, depth + 1);
        } else if name == "headers" {
            self.complete = false;
        }
        merge_parameter(&mut self.given, name, parameter);
    }
}

/// Adds a parameter. With one of that name, it keeps the common text and the less stable provenance.
pub(crate) fn merge_parameter(
    given: &mut BTreeMap<String, Parameter>,
    name: String,
    new: Parameter,
) {
    let Some(known) = given.get_mut(&name) else {
        given.insert(name, new);
        return;
    };
    known.text = known.text.take().zip(new.text).map(|(a, b)| common_text(a, &b));
    let provenance = match (&known.provenance, &new.provenance) {
        (Provenance::Fresh { reused_by: a, .. }, Provenance::Fresh { reused_by: b, .. }) => b < a,
        (known, new) => new > known,
    };
    if provenance {
        (known.provenance, known.span) = (new.provenance, new.span);
    }
}

fn provenance_of(m: &Machine<'_>, lineage: Lineage) -> Provenance {
    match (m.draw_of(lineage), lineage.source) {
        (Some(draw), _) => {
            Provenance::Fresh { reused_by: draw.shallowest, made_at: m.span(draw.at) }
        }
        (None, Source::Unmarked) => Provenance::Constant,
        (None, Source::Event) => Provenance::Event,
        (None, Source::RequestId) => Provenance::RequestId,
        (None, Source::Unknown) => Provenance::Unknown,
    }
}

fn text_of(value: &Value) -> Option<String> {
    let of_one = |value: &Value| match &value.kind {
        Kind::Object(_) => None,
        Kind::Text(text) | Kind::Partial(text) if text.len() > LONGEST_TEXT => {
            Some(cut(text, LONGEST_TEXT))
        }
        Kind::Partial(text) => Some(text.to_string()),
        _ => Some(value.key().as_deref().unwrap_or(RUN_TIME_MARKER).to_owned()),
    };
    let texts = value.options().iter().filter(|it| !it.is_null()).map(of_one);
    texts.reduce(|a, b| Some(common_text(a?, &b?))).flatten()
}

fn common_text(a: String, b: &str) -> String {
    if a == b { a } else { cut(&a, a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()) }
}

/// The start of a text, with a marker for the rest and no marker cut in two.
fn cut(text: &str, length: usize) -> String {
    let start = (0..=length).rev().find_map(|end| text.get(..end)).unwrap_or_default();
    let unclosed = start.rfind('$').filter(|&at| !start[at..].contains('}'));
    let start = start[..unclosed.unwrap_or(start.len())].trim_end_matches(RUN_TIME_MARKER);
    format!("{start}{RUN_TIME_MARKER}")
}

/// A resource's name, unless nothing at all is known of it.
pub(super) fn named_resource(value: &Value) -> Option<String> {
    let is_blank = matches!(&value.kind, Kind::Partial(text) if &**text == RUN_TIME_PART);
    value.wording().filter(|_| !is_blank).map(str::to_owned)
}
