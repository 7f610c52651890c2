//! Text, equality and the environment.

use crate::case::camel_case;
use crate::ir::Operator;
use crate::library::Answer;
use crate::library::values::managed::{Act, part_with};
use crate::machine::{Arguments, Machine, ObjectId, Value};

/// Methods whose result differs whenever their receiver does.
const FAITHFUL: [&str; 15] = [
    "AsText",
    "AsUtf8String",
    "Format",
    "GetAsString",
    "GetBytes",
    "GetString",
    "Intern",
    "Replace",
    "ReplaceAll",
    "Strip",
    "ToLowerCase",
    "ToLower",
    "ToString",
    "ToUpperCase",
    "ToUpper",
];

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (first, second, at) = (act.nth(0), act.nth(1), act.at);
    let environment = Value::from(ObjectId::ENVIRONMENT);
    Ok(Some(match (act.class, act.name) {
        ("System", "Getenv") if act.count() == 0 => environment,
        ("System", "Getenv") | ("Environment", "GetEnvironmentVariable") => {
            m.entry(&environment, &first, at)?
        }
        ("System", "GetProperty") if act.count() == 2 => second,
        ("String" | "string" | "MessageFormat", "Format") => {
            formatted(m, &first, &act.arguments.after(1))
        }
        ("String" | "string", "ValueOf" | "Concat" | "New") | ("Objects", "ToString") => {
            let pieces = if act.name == "Concat" { act.count() } else { act.count().min(1) };
            first.derive(m.concatenate(&act.arguments.positional[..pieces]))
        }
        ("String" | "string", "Join") => {
            let pieces = m.items(&second).unwrap_or_else(|| act.arguments.after(1).positional);
            let joined: Vec<_> =
                pieces.into_iter().flat_map(|it| [first.clone(), it]).skip(1).collect();
            m.concatenate(&joined)
        }
        ("StringBuilder" | "StringBuffer", "New") => {
            let start = if first.number().is_some() || first.is_null() { "".into() } else { first };
            part_with(m, "StringBuilder", [("%text", start)], at)
        }
        (
            "String" | "string" | "StringUtils" | "Strings",
            "IsNullOrEmpty" | "IsNullOrWhiteSpace" | "IsEmpty" | "IsBlank" | "IsNotEmpty"
            | "IsNotBlank" | "HasText",
        ) => {
            let says_full = act.name.starts_with("IsNot") || act.name == "HasText";
            first.derive(m.truth(&first).map(|it| it == says_full))
        }
        ("String" | "string" | "Objects" | "object" | "StringUtils", "Equals") => {
            equals(m, act, &first, &second)
        }
        ("Objects", "IsNull") => m.binary(Operator::Equal, &first, &Value::null(), at),
        ("Objects", "NonNull") => m.binary(Operator::NotEqual, &first, &Value::null(), at),
        ("Objects", "RequireNonNullElse") if first.is_null() => second,
        ("Objects", "RequireNonNull" | "RequireNonNullElse")
        | ("Preconditions", "CheckNotNull")
        | ("URI" | "URL" | "Uri", "Create" | "New") => {
            if act.count() == 2 && act.class == "Uri" {
                m.concatenate(&[first, second])
            } else {
                first
            }
        }
        _ => return Ok(None),
    }))
}

/// Fills in Java's `%s` or C#'s `{0}`, in order.
fn formatted(m: &Machine<'_>, pattern: &Value, values: &Arguments) -> Value {
    let Some(text) = pattern.text() else {
        let pieces: Vec<_> = [pattern].into_iter().chain(values.values()).cloned().collect();
        return m.concatenate(&pieces).derive(Value::unknown());
    };
    let opener = if text.contains("{0") { '{' } else { '%' };
    let closes = |c: char| if opener == '{' { c == '}' } else { c.is_alphabetic() };
    let parts = text
        .split(opener)
        .enumerate()
        .map(|(index, it)| it.split_once(closes).filter(|_| index > 0).map_or(it, |it| it.1));
    pattern.derive(m.interpolate(parts, values.positional.clone()))
}

fn equals(m: &mut Machine<'_>, act: &Act<'_>, a: &Value, b: &Value) -> Value {
    let ignores_case = act.name.ends_with("IgnoreCase")
        || act
            .arguments
            .values()
            .any(|it| it.chain().is_some_and(|it| it.name().ends_with("IgnoreCase")));
    let plain = |it: &Value| {
        let it = m.field_of(it, "%constant").unwrap_or_else(|| it.clone());
        it.text()
            .filter(|_| ignores_case)
            .map_or(it.clone(), |text| it.derive(text.to_lowercase().as_str()))
    };
    let (a, b) = (plain(a), plain(b));
    m.binary(Operator::Equal, &a, &b, act.at)
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first) = (act.receiver, act.nth(0));
    if act.class == "StringBuilder" {
        let text = Value::from(m.field_of(receiver, "%text"));
        if act.name == "ToString" {
            return Ok(Some(text));
        }
        let added =
            if matches!(act.name, "Append" | "AppendLine") { first } else { Value::unknown() };
        m.set_member(receiver, "%text", m.concatenate(&[text, added]));
        return Ok(Some(receiver.clone()));
    }
    if let Some(name) =
        m.field_of(receiver, "%constant").filter(|_| matches!(act.name, "Name" | "ToString"))
    {
        return Ok(Some(name));
    }
    let (is_text, is_data) =
        (receiver.wording().is_some(), receiver.object().is_none() && receiver.chain().is_none());
    let shared = match act.name {
        "Equals" | "EqualsIgnoreCase" => return Ok(Some(equals(m, act, receiver, &first))),
        "ToString" if receiver.is_scalar() || receiver.object().is_some() => {
            return Ok(Some(m.concatenate(std::slice::from_ref(receiver))));
        }
        "Name" | "ToString" | "ToURL" | "ToURI" | "Intern" if is_text => {
            return Ok(Some(receiver.clone()));
        }
        "Formatted" => return Ok(Some(formatted(m, receiver, act.arguments))),
        "Concat" | "Resolve" if is_text => {
            return Ok(Some(m.concatenate(&[receiver.clone(), first])));
        }
        "IsEmpty" | "IsBlank" if is_text => {
            return Ok(Some(receiver.derive(m.truth(receiver).map(|it| !it))));
        }
        "ToLowerCase" | "ToLower" | "ToLowerInvariant" if receiver.text().is_some() => "lower",
        "ToUpperCase" | "ToUpper" | "ToUpperInvariant" if receiver.text().is_some() => "upper",
        "Trim" | "Strip" if is_text => "trim",
        "Contains" if is_text => "includes",
        "StartsWith" | "EndsWith" | "IndexOf" | "Split" if receiver.text().is_some() => {
            &camel_case(act.name)
        }
        // Part of a random value is as fresh as the whole.
        "Substring"
            if is_data && m.draw_of(receiver.marks.lineage).is_some_and(|it| !it.reads_clock) =>
        {
            return Ok(Some(receiver.derive(Value::unknown())));
        }
        name if is_data && (FAITHFUL.contains(&name) || name == "Trim") => {
            let lineage = receiver.lineage();
            return Ok(Some(receiver.derive(Value::unknown()).descended(lineage)));
        }
        _ => return Ok(None),
    };
    act.as_shared(m, receiver, shared, act.arguments)
}
