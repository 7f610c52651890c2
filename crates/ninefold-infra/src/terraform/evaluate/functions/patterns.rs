//! Regular expressions, whose cost is not in step with their size.

use regex_lite::{Captures, Regex, RegexBuilder};

use crate::terraform::evaluate::{Evaluator, Place};
use crate::terraform::value::{Fault, Field, Outcome, Value, invalid};

/// Compiling a pattern is as much work as handling this many bytes.
const WORK_A_PATTERN: usize = 4_096;
const COMPILED_BYTES: usize = 64 * 1024;
/// With counts such as `{64}`, a short pattern may compile to this many states.
const MOST_STATES: usize = 2_048;
/// Past this much work the result is unknown, and the rest of the module is still read.
const WORK_A_SEARCH: usize = 1 << 23;

pub(super) fn apply(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let ("regex" | "regexall", [pattern, text]) = (name, arguments) else { return Ok(None) };
    let (evaluator, text) = (place.evaluator, text.string()?);
    let regex = evaluator.compile(&pattern.string()?)?;
    let matches = evaluator.search(&regex, &text, if name == "regex" { 1 } else { usize::MAX })?;
    let mut values = matches.iter().map(|found| captured(&regex, found));
    match name {
        "regexall" => Ok(Some(Value::list(values.collect()))),
        _ => values.next().map_or_else(|| invalid("regex finds no match"), |it| Ok(Some(it))),
    }
}

/// The whole match, or else a list of its groups, or an object of them if they have names.
fn captured(regex: &Regex, found: &Captures<'_>) -> Value {
    let group = |at| found.get(at).map(|group| Value::from(group.as_str())).unwrap_or_default();
    let names = regex.capture_names().enumerate();
    let named: Vec<_> = names.filter_map(|(at, name)| Some(Field::new(name?, group(at)))).collect();
    match found.len() {
        1 => group(0),
        _ if !named.is_empty() => Value::object(named),
        count => Value::list((1..count).map(group).collect()),
    }
}

impl Evaluator<'_> {
    pub(super) fn replace_matches(&self, pattern: &str, text: &str, new: &str) -> Outcome {
        let (mut replaced, mut done) = (String::new(), 0);
        for found in self.search(&self.compile(pattern)?, text, usize::MAX)? {
            let whole = found.get(0).map_or(done..done, |it| it.range());
            self.spend(new.len() + new.matches('$').count() * whole.len())?;
            replaced.push_str(&text[done..whole.start]);
            found.expand(new, &mut replaced);
            done = whole.end;
        }
        Ok((replaced + &text[done..]).as_str().into())
    }

    fn compile(&self, pattern: &str) -> Outcome<Regex> {
        self.spend(WORK_A_PATTERN)?;
        let regex = RegexBuilder::new(pattern).size_limit(COMPILED_BYTES).build();
        regex.map_err(|_| Fault::Unknown("its pattern is not understood".into()))
    }

    /// The search for each match may read all the rest of the text, in each of the pattern's states.
    fn search<'t>(&self, regex: &Regex, text: &'t str, most: usize) -> Outcome<Vec<Captures<'t>>> {
        let pattern = regex.as_str();
        let states = if pattern.contains('{') { MOST_STATES } else { pattern.len() };
        let (mut searches, mut matches) = (regex.captures_iter(text), Vec::new());
        let (mut rest, mut work) = (text.len(), 0);
        while matches.len() < most {
            let next = size_of::<Value>() * regex.captures_len() + rest * states / 8;
            work += next;
            if work > WORK_A_SEARCH {
                return Err(Fault::Unknown("its text is too long to search".into()));
            }
            self.spend(next)?;
            let Some(found) = searches.next() else { break };
            rest = text.len() - found.get(0).map_or(0, |it| it.end());
            matches.push(found);
        }
        Ok(matches)
    }
}
