//! What a task sends, and whether a retry of the state sends the same again.

use std::collections::btree_map::Entry;

use ninefold_model::{Parameter, Parameters, Provenance, RUN_TIME_MARKER};
use ninefold_syntax::Span;

use super::Definition;
use crate::evaluate::Property;

/// What each attempt of a state evaluates anew, in JSONPath and in JSONata.
const FRESH: [&str; 9] = [
    "States.UUID(",
    "States.MathRandom(",
    "$uuid(",
    "$random(",
    "$now(",
    "$millis(",
    ".State.EnteredTime",
    ".State.RetryCount",
    ".Task.Token",
];

impl<'a> Definition<'a> {
    /// `arguments` is a state's `Parameters` or `Arguments`.
    pub(super) fn parameters(&self, arguments: &Property<'a>, is_http: bool) -> Parameters {
        let mut parameters = Parameters { complete: arguments.is_map(), ..Parameters::default() };
        self.add_members(&mut parameters, "", arguments);
        if is_http {
            let renamed = |(name, value): (String, _)| match name.starts_with("Headers") {
                true => (name.to_ascii_lowercase(), value),
                false => (name, value),
            };
            parameters.given = parameters.given.into_iter().map(renamed).collect();
        }
        parameters
    }

    /// Returns the least stable provenance among them.
    fn add_members(&self, into: &mut Parameters, prefix: &str, map: &Property<'a>) -> Provenance {
        let members = map.members().into_iter().map(|member| {
            let path = member.key.strip_suffix(".$");
            let name = format!("{prefix}{}", path.unwrap_or(&member.key));
            self.add(into, name, member.value, path.is_some())
        });
        members.max().unwrap_or(Provenance::Constant)
    }

    fn add(
        &self,
        into: &mut Parameters,
        name: String,
        value: Property<'a>,
        is_path: bool,
    ) -> Provenance {
        let span = value.span().clone();
        value.scope.stack().budget.spend(name.len());
        let (text, provenance) = if value.is_list() {
            let items = value.items().into_iter();
            let parts = items.map(|item| self.add(into, format!("{name}.*"), item, false));
            (None, parts.max().unwrap_or(Provenance::Constant))
        } else if value.is_map() {
            (None, self.add_members(into, &format!("{name}."), &value))
        } else {
            match value.substituted(&self.substitutions).string() {
                Some(text) if is_path || text.starts_with("{%") => {
                    (Some(RUN_TIME_MARKER.to_owned()), provenance(&text, &span))
                }
                text => (text, Provenance::Constant),
            }
        };
        match into.given.entry(name) {
            Entry::Vacant(entry) => {
                entry.insert(Parameter { text, provenance: provenance.clone(), span });
            }
            // The items of a list share one name.
            Entry::Occupied(mut entry) => {
                let shared = entry.get_mut();
                if shared.text != text {
                    shared.text = Some(RUN_TIME_MARKER.to_owned());
                }
                if shared.provenance < provenance {
                    (shared.provenance, shared.span) = (provenance.clone(), span);
                }
            }
        }
        provenance
    }
}

fn provenance(expression: &str, span: &Span) -> Provenance {
    if FRESH.iter().any(|part| expression.contains(part)) {
        return Provenance::Fresh { reused_by: 0, made_at: span.clone() };
    }
    let reads = expression.split('$').skip(1).map(|read| {
        let rest = read.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        match &read[..read.len() - rest.len()] {
            _ if rest.starts_with('(') => Provenance::Constant,
            "" | "states" => Provenance::Event,
            // A variable may have been assigned anything.
            _ => Provenance::Unknown,
        }
    });
    reads.max().unwrap_or(Provenance::Constant)
}
