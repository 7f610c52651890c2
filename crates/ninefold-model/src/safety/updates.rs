//! Reads DynamoDB's expressions for what a repeat of them does.

use crate::Parameters;

/// Whether an update gives a different item when it is applied twice. `None` if it can't be read.
///
/// `prefix` leads to the update within the parameters: empty, or a transaction's `TransactItems.*.Update.`.
pub(crate) fn accumulates(parameters: &Parameters, prefix: &str) -> Option<bool> {
    let expression = parameters.given.get(&format!("{prefix}UpdateExpression"))?.text.as_deref()?;
    let is_number = |placeholder: &str| {
        let value = |kind: &str| {
            parameters.given.get(&format!("{prefix}ExpressionAttributeValues.{placeholder}{kind}"))
        };
        // Adding a member to a set twice leaves the same set.
        ![".SS", ".NS", ".BS", ".*"].iter().any(|kind| value(kind).is_some())
    };
    let mut accumulates = false;
    for (keyword, clause) in clauses(expression) {
        accumulates |= match keyword {
            "ADD" => clause.split([' ', ',']).any(|word| word.starts_with(':') && is_number(word)),
            "SET" => assignments(&clause).any(|(target, value)| {
                let builds_on_itself = operands(value).any(|operand| operand == target);
                builds_on_itself && (value.contains(['+', '-']) || value.contains("list_append"))
            }),
            _ => false,
        };
    }
    (accumulates || !expression.contains("${")).then_some(accumulates)
}

/// Whether a condition looks written to refuse a repeat. One such as `stock > 0` lets it through.
pub(crate) fn refuses_repeats(parameters: &Parameters) -> bool {
    let condition =
        parameters.given.get("ConditionExpression").and_then(|given| given.text.as_deref());
    let condition = condition.unwrap_or_default().to_lowercase();
    ["<>", "attribute_not_exists", "not contains"].iter().any(|sign| condition.contains(sign))
        || removes_what_it_requires(parameters, &condition.replace(' ', ""))
}

/// As the release of a lock does.
fn removes_what_it_requires(parameters: &Parameters, condition: &str) -> bool {
    let update = parameters.given.get("UpdateExpression").and_then(|given| given.text.as_deref());
    let is_required =
        |name: &str| condition.contains(&format!("attribute_exists({})", name.trim()));
    clauses(&update.unwrap_or_default().to_lowercase())
        .iter()
        .any(|(keyword, clause)| *keyword == "REMOVE" && clause.split(',').any(is_required))
}

fn clauses(expression: &str) -> Vec<(&'static str, String)> {
    let mut clauses: Vec<(&str, String)> = Vec::new();
    for word in expression.split_whitespace() {
        match ["SET", "ADD", "REMOVE", "DELETE"]
            .into_iter()
            .find(|keyword| keyword.eq_ignore_ascii_case(word))
        {
            Some(keyword) => clauses.push((keyword, String::new())),
            None => {
                clauses.last_mut().into_iter().for_each(|(_, clause)| clause.extend([word, " "]))
            }
        }
    }
    clauses
}

/// Splits at the commas that are outside a function's brackets.
fn assignments(clause: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut depth = 0;
    let is_separator = move |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    clause
        .split(is_separator)
        .filter_map(|assignment| assignment.split_once('='))
        .map(|(target, value)| (target.trim(), value))
}

fn operands(value: &str) -> impl Iterator<Item = &str> {
    value.split([' ', ',', '(', ')', '+', '-'])
}
