//! The numbers that a Choice state compares with, one of which may end a loop.

use ninefold_syntax::Span;

use super::Definition;
use crate::evaluate::Property;

impl<'a> Definition<'a> {
    pub(super) fn largest_bound(&self, rules: &[Property<'a>]) -> Option<(u64, Span)> {
        let tests = rules.iter().flat_map(Property::members);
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

/// The largest whole number that stands beside a comparison in a JSONata expression.
fn largest_compared(expression: &str) -> Option<u64> {
    let is_word = |c: char| c.is_alphanumeric() || "_$.'\"".contains(c);
    let sides: Vec<_> = expression.split(['<', '>', '=']).map(str::trim).collect();
    let operands = sides.windows(2).flat_map(|pair| {
        [pair[0].rsplit(|c| !is_word(c)).next(), pair[1].split(|c| !is_word(c)).next()]
    });
    operands.flatten().filter_map(|operand| operand.parse::<u32>().ok()).max().map(u64::from)
}
