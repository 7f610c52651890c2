//! Functions of text. Those that real code applies to ARNs and documents keep their markers.

use std::sync::Arc;

use foldhash::HashSet;

use crate::evaluate::{sole_placeholder, split_outside_markers};
use crate::services::upper_first;
use crate::terraform::evaluate::{Evaluator, Place};
use crate::terraform::value::{Fault, Kind, Outcome, Value, invalid};

pub(super) fn apply(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let evaluator = place.evaluator;
    // A document that is only trimmed is still found where it is written.
    let trimmed = |text: &Value, trim: &dyn Fn(&str) -> &str| {
        Ok(text.replaced(evaluator.text(trim(&partly_known(text)?)).kind))
    };
    Ok(Some(match (name, arguments) {
        ("join", [separator, lists @ ..]) => {
            let lists = lists.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
            let parts = lists.into_iter().flatten().flat_map(|item| [separator, item]);
            evaluator.concatenate(parts.skip(1))?
        }
        ("split", [separator, text]) => Value::list(evaluator.split(text, &separator.string()?)?),
        ("replace", [text, old, new]) => evaluator.replace(text, &old.string()?, new)?,
        ("format", [format, values @ ..]) => evaluator.format(&format.marked()?, values)?,
        ("formatlist", [format, values @ ..]) => {
            evaluator.format_each(&format.marked()?, values)?
        }
        ("lower", [text]) => text.string()?.to_lowercase().as_str().into(),
        ("upper", [text]) => text.string()?.to_uppercase().as_str().into(),
        ("title", [text]) => {
            let text = text.string()?;
            let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
            words.map(upper_first).collect::<String>().as_str().into()
        }
        ("strrev", [text]) => text.string()?.chars().rev().collect::<String>().as_str().into(),
        ("substr", [text, offset, length]) => {
            let (text, offset) = (text.string()?, offset.number()?);
            let start = if offset < 0.0 { offset + text.chars().count() as f64 } else { offset };
            let length = if length.number()? < 0.0 { usize::MAX } else { length.whole()? };
            text.chars().skip(start as usize).take(length).collect::<String>().as_str().into()
        }
        ("chomp", [text]) => trimmed(text, &|text| text.trim_end_matches(['\r', '\n']))?,
        ("trimspace", [text]) => trimmed(text, &str::trim)?,
        ("trim", [text, set]) => {
            let set = HashSet::from_iter(set.string()?.chars());
            text.string()?.trim_matches(|c| set.contains(&c)).into()
        }
        ("trimprefix", [text, prefix]) => {
            let prefix = prefix.string()?;
            trimmed(text, &|text| text.strip_prefix(&*prefix).unwrap_or(text))?
        }
        ("trimsuffix", [text, suffix]) => {
            let suffix = suffix.string()?;
            trimmed(text, &|text| text.strip_suffix(&*suffix).unwrap_or(text))?
        }
        ("indent", [spaces, text]) => {
            evaluator.spend(spaces.whole()?)?;
            let margin = format!("\n{}", " ".repeat(spaces.whole()?));
            evaluator.replace(text, "\n", &margin.as_str().into())?
        }
        ("startswith", [text, part]) => text.string()?.starts_with(&*part.string()?).into(),
        ("endswith", [text, part]) => text.string()?.ends_with(&*part.string()?).into(),
        ("strcontains", [text, part]) => text.string()?.contains(&*part.string()?).into(),
        _ => return Ok(None),
    }))
}

/// Text that is more than one marker. A marker is taken to hold nothing that is searched for.
fn partly_known(value: &Value) -> Outcome<Arc<str>> {
    let text = value.marked()?;
    if sole_placeholder(&text).is_some() { value.string() } else { Ok(text) }
}

impl Evaluator<'_> {
    fn split(&self, value: &Value, separator: &str) -> Outcome<Vec<Value>> {
        let parts: Vec<String> = match (partly_known(value)?, separator) {
            (_, "") => value.string()?.chars().map(String::from).collect(),
            (text, _) if value.doubt().is_none() || separator.contains("${") => {
                text.split(separator).map(str::to_owned).collect()
            }
            (text, _) => split_outside_markers(&text, separator),
        };
        self.spend(parts.len() * size_of::<Value>())?;
        Ok(parts.into_iter().map(|part| self.text(part)).collect())
    }

    fn replace(&self, text: &Value, old: &str, new: &Value) -> Outcome {
        if let Some(pattern) = old.strip_prefix('/').and_then(|old| old.strip_suffix('/')) {
            return self.replace_matches(pattern, &text.string()?, &new.string()?);
        }
        let parts = self.split(text, old)?;
        let replaced = self.concatenate(parts.iter().flat_map(|part| [new, part]).skip(1))?;
        let is_document = replaced.marked()?.contains('\n');
        Ok(if is_document { text.replaced(replaced.kind) } else { replaced })
    }

    /// The verbs `%s`, `%v`, `%d`, `%t` and `%q`, with an index, a width and zeros.
    fn format(&self, format: &str, values: &[Value]) -> Outcome {
        let not_evaluated = || Fault::Unknown("this use of format() is not evaluated".into());
        let (mut parts, mut rest, mut next) = (Vec::new(), format, 0);
        while let Some((before, after)) = rest.split_once('%') {
            let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%');
            let (options, after) = after.split_at(end.ok_or_else(not_evaluated)?);
            let verb;
            (verb, rest) = after.split_at(1);
            parts.push(self.text(before));
            if verb == "%" {
                parts.push(verb.into());
                continue;
            }
            let (width, index) = options.split_once('[').unwrap_or((options, ""));
            let index = index.trim_end_matches(']').parse::<usize>().ok();
            next = index.map_or(next, |index| index.saturating_sub(1));
            let Some(value) = values.get(next) else { return invalid("format lacks an argument") };
            next += 1;
            parts.push(match (verb, width, width.parse::<u8>()) {
                ("s" | "d" | "t", "", _) => value.clone(),
                ("v", "", _) if value.marked().is_ok() => value.clone(),
                ("v" | "q", "", _) => self.encode_json(value)?,
                ("s" | "d" | "v", _, Ok(columns)) => {
                    let (text, columns) = (value.string()?, usize::from(columns));
                    let padded = match width.starts_with('0') {
                        true => format!("{text:0>columns$}"),
                        false => format!("{text:>columns$}"),
                    };
                    padded.as_str().into()
                }
                _ => return Err(not_evaluated()),
            });
        }
        parts.push(self.text(rest));
        self.concatenate(&parts)
    }

    fn format_each(&self, format: &str, values: &[Value]) -> Outcome {
        if let Some(unknown) = values.iter().find(|it| matches!(it.kind, Kind::Unknown(_))) {
            return unknown.mismatch("a list");
        }
        let rows = values.iter().filter_map(|value| Some(value.items().ok()?.len())).min();
        let row = |at: usize| {
            let cell = |value: &Value| value.items().map_or(value, |items| &items[at]).clone();
            self.format(format, &values.iter().map(cell).collect::<Vec<_>>())
        };
        Ok(Value::list((0..rows.unwrap_or(1)).map(row).collect::<Outcome<_>>()?))
    }
}
