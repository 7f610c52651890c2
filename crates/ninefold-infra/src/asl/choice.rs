//! The numbers that a Choice state compares with, one of which may end a loop.

use ninefold_syntax::Span;

use super::Definition;
use crate::evaluate::Property;

/// Words in the name of a value that is a reply's status, whose 429 or 500 counts nothing.
const STATUS_WORDS: [&str; 2] = ["status", "code"];
const FAILURE_WORDS: [&str; 7] =
    ["retr", "attempt", "tries", "error", "fail", "cause", "exception"];

impl<'a> Definition<'a> {
    pub(super) fn largest_bound(&self, rules: &[Property<'a>]) -> Option<(u64, Span)> {
        let tests = rules
            .iter()
            .filter(|rule| !rule.get("Variable").text().is_some_and(|path| is_status(&path)))
            .flat_map(Property::members);
        let bounds = tests.filter_map(|test| {
            let value = test.value.substituted(&self.substitutions);
            let bound = match &*test.key {
                "And" | "Or" | "Not" => return self.largest_bound(&value.items()),
                "Condition" => largest_compared(&value.text()?)?,
                key if key.starts_with("Numeric") => *value.count().value()?,
                _ => return None,
            };
            Some((bound, value.span().clone()))
        });
        bounds.max_by_key(|(bound, _)| *bound)
    }
}

pub(super) fn tests_failure(rule: &Property<'_>) -> bool {
    let reads = |key| rule.get(key).text().is_some_and(|text| has_word(&text, &FAILURE_WORDS));
    let inner = |key: &&str| rule.get(key).items().iter().any(tests_failure);
    // Every key of a rule that is unknown is unknown too, without end.
    reads("Variable")
        || reads("Condition")
        || rule.is_map() && ["And", "Or", "Not"].iter().any(inner)
}

fn is_status(path: &str) -> bool {
    path.rsplit('.').next().is_some_and(|name| has_word(name, &STATUS_WORDS))
}

fn has_word(text: &str, words: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// The largest whole number that stands beside a comparison in a JSONata expression.
fn largest_compared(expression: &str) -> Option<u64> {
    let is_word = |c: char| c.is_alphanumeric() || "_$.'\"".contains(c);
    let sides: Vec<_> = expression
        .split(['<', '>', '=', '!'])
        .map(str::trim)
        .filter(|side| !side.is_empty())
        .collect();
    let pairs = sides.windows(2).map(|pair| {
        [pair[0].rsplit(|c| !is_word(c)).next(), pair[1].split(|c| !is_word(c)).next()]
            .map(Option::unwrap_or_default)
    });
    let counts = pairs.filter(|pair| !pair.iter().any(|operand| is_status(operand)));
    counts.flatten().filter_map(|operand| operand.parse::<u32>().ok()).max().map(u64::from)
}
