//! Text, simple patterns and JSON.

use ninefold_model::Symptom;

use super::{Method, Standard};
use crate::library::{Answer, batch_reply};
use crate::machine::{Kind, Machine, Value};

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second) = (call.arguments.nth(0), call.arguments.nth(1));
    Ok(Some(match call.path {
        "str" | "repr" | "String" => first.derive(m.concatenate(std::slice::from_ref(&first))),
        "json.dumps" | "JSON.stringify" => {
            batch_reply::note_dump(m, &first, call.at);
            return Ok(None);
        }
        "RegExp" | "re.compile" => pattern(m, first, &second),
        "re.search" => {
            let pattern = pattern(m, first, &call.arguments.nth(2));
            second.derive(matches(m, &pattern, &second))
        }
        "json.loads" | "json.load" | "JSON.parse" => {
            let is_payload = first.marks.failed && m.symptom() == Some(Symptom::CalleeFailed);
            let fields = ["errorMessage", "errorType"].map(|name| (name, "Error".into()));
            first.derive(is_payload.then(|| m.heap.record(fields, false)))
        }
        _ => return Ok(None),
    }))
}

fn pattern(m: &mut Machine<'_>, source: Value, flags: &Value) -> Value {
    let ignores_case = flags.text().map_or(!flags.is_null(), |flags| flags.contains('i'));
    m.heap.record([("%pattern", source), ("%ignores case", ignores_case.into())], true)
}

/// Whether a pattern matches, if it is only words with `|` between them.
fn matches(m: &Machine<'_>, pattern: &Value, text: &Value) -> Option<bool> {
    let ignores_case = m.truth(m.heap.field(pattern.object()?, "%ignores case")?)?;
    let fold = |text: &str| if ignores_case { text.to_lowercase() } else { text.to_owned() };
    let source = fold(m.heap.field(pattern.object()?, "%pattern")?.text()?);
    let is_plain = source.chars().all(|c| c.is_alphanumeric() || " |_-".contains(c));
    let text = fold(text.text().filter(|_| is_plain)?);
    Some(source.split('|').any(|word| text.contains(word)))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first) = (call.receiver, call.arguments.nth(0));
    let is_pattern = receiver.object().is_some_and(|id| m.heap.field(id, "%pattern").is_some());
    if is_pattern {
        return Ok(Some(first.derive(matches(m, receiver, &first))));
    }
    if matches!(receiver.kind, Kind::Clock { .. }) {
        let keeps = matches!(call.name, "getTime" | "valueOf" | "timestamp" | "total_seconds");
        return Ok(keeps.then(|| receiver.clone()));
    }
    if call.name == "toString" {
        return Ok(Some(m.concatenate(std::slice::from_ref(receiver))));
    }
    let Some(wording) = receiver.wording() else { return Ok(None) };
    let text = receiver.text();
    let affix = |has: fn(&str, &str) -> bool| {
        let affixes = m.one_or_many(&first);
        let verdicts = affixes.iter().map(|affix| Some(has(text?, affix.text()?)));
        Value::from(verdicts.collect::<Option<Vec<_>>>().map(|all| all.contains(&true)))
    };
    let result = match call.name {
        "lower" | "toLowerCase" => text.map(str::to_lowercase).as_deref().into(),
        "upper" | "toUpperCase" => text.map(str::to_uppercase).as_deref().into(),
        "strip" | "trim" if first.is_null() => text.map_or(receiver.clone(), |it| it.trim().into()),
        "rstrip" if text.is_none() => receiver.clone(),
        "startswith" | "startsWith" => affix(|text, affix| text.starts_with(affix)),
        "endswith" | "endsWith" => affix(|text, affix| text.ends_with(affix)),
        "includes" => m.contains(receiver, &first),
        "match" => matches(m, &first, receiver).into(),
        "indexOf" | "find" => {
            let found = text.zip(first.text()).map(|(text, part)| text.find(part));
            found.map(|found| found.map_or(-1.0, |at| at as f64)).into()
        }
        "split" => match text.zip(first.text().filter(|it| !it.is_empty())) {
            Some((text, by)) => m.heap.list(text.split(by).map(Value::from).collect(), false),
            None => Value::unknown(),
        },
        "format" => {
            let holes = wording.split('{').skip(1).map(|rest| rest.split(['}', ':']).next());
            let values = holes.enumerate().map(|(index, name)| {
                let name = name.unwrap_or_default();
                let position =
                    if name.is_empty() { index } else { name.parse().unwrap_or(usize::MAX) };
                call.arguments.get(position, name).cloned().into()
            });
            let parts = wording.split('{').map(|rest| rest.split_once('}').map_or(rest, |it| it.1));
            text.map(|_| m.interpolate(parts, values.collect())).into()
        }
        _ => return Ok(None),
    };
    Ok(Some(receiver.derive(result).marked(first.marks)))
}
