//! Reads a property as text or as a setting, which is unknown if it can't be evaluated.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use ninefold_model::{Given, Text};

use super::Property;
use super::value::Shape;

/// No setting in AWS comes near this, and sums of such numbers can't overflow.
const LARGEST_NUMBER: f64 = u32::MAX as f64;

/// Why a JSONPath or JSONata expression has no value here.
pub(crate) const AT_RUN_TIME: &str = "it is chosen at run time";

impl Property<'_> {
    /// Its text, with markers for what is unknown.
    pub(crate) fn text(&self) -> Option<Arc<str>> {
        self.scope.flatten(&self.value)
    }

    pub(crate) fn string(&self) -> Option<String> {
        self.text().map(|text| text.to_string())
    }

    /// Its text, if that is the deployed value.
    pub(crate) fn settled(&self) -> Option<Arc<str>> {
        self.scope.settle(&self.value).ok()
    }

    /// Why its text is not the deployed value, if it is not.
    pub(crate) fn doubt(&self) -> Option<Arc<str>> {
        match &self.value.shape {
            Shape::Text(_) | Shape::OneOf(..) => self.scope.settle(&self.value).err(),
            _ => None,
        }
    }

    pub(crate) fn is(&self, expected: &str) -> bool {
        self.settled().is_some_and(|text| text.eq_ignore_ascii_case(expected))
    }

    /// Whether a map's key is written out as this value, so that no deployment can change it.
    pub(crate) fn has_literal(&self, key: &str, expected: &str) -> bool {
        let Shape::Map(entries, _) = &self.value.shape else { return false };
        let written = self.scope.search(entries, key).filter(|entry| entry.value.tag.is_none());
        written.and_then(|it| it.value.as_str()).is_some_and(|it| it.eq_ignore_ascii_case(expected))
    }

    pub(crate) fn to_text(&self) -> Option<Text> {
        let text = self.text()?;
        let unsettled = self.scope.unsettled(&text).map(|reason| reason.to_string());
        Some(Text { text: text.to_string(), unsettled, span: self.span().clone() })
    }

    /// The items of a list that is known in full, or why it is not.
    pub(crate) fn settled_items(&self) -> Result<Vec<Arc<str>>, String> {
        let items = match &self.value.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(&self.value),
        };
        items.iter().map(|item| self.scope.settle(item).map_err(|why| why.to_string())).collect()
    }

    /// A setting that `parse` reads. `expected` words what it should be: "a number".
    pub(crate) fn given<T>(&self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Given<T> {
        if !self.may_be_set() {
            return Given::Unset;
        }
        let span = self.span().clone();
        match self.scope.settle(&self.value).map(|text| (parse(text.trim()), text)) {
            Ok((Some(value), _)) => Given::Set(value, span),
            Ok((None, text)) if text.starts_with("{%") => {
                Given::Unknown(AT_RUN_TIME.to_owned(), span)
            }
            Ok(_) => Given::Unknown(format!("the value is not {expected}"), span),
            Err(reason) => Given::Unknown(reason.to_string(), span),
        }
    }

    pub(crate) fn decimal(&self) -> Given<f64> {
        self.given("a number", parse_number)
    }

    pub(crate) fn count(&self) -> Given<u64> {
        self.given("a whole number", parse_count)
    }

    /// A count that AWS refuses outside a range, so that such a value is never the deployed one.
    pub(crate) fn count_in(&self, range: RangeInclusive<u64>) -> Given<u64> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.given(&expected, |text| parse_count(text).filter(|count| range.contains(count)))
    }

    /// A time limit, which can't be zero.
    pub(crate) fn timeout(&self) -> Given<Duration> {
        let positive = |text: &str| parse_number(text).filter(|&seconds| seconds > 0.0);
        self.given("a number above 0", positive).map(Duration::from_secs_f64)
    }

    /// A number for which -1 means no limit.
    pub(crate) fn limit(&self) -> Given<Option<u64>> {
        self.given("a whole number", |text| match text {
            "-1" => Some(None),
            _ => parse_count(text).map(Some),
        })
    }

    pub(crate) fn seconds(&self) -> Given<Duration> {
        self.decimal().map(Duration::from_secs_f64)
    }

    pub(crate) fn milliseconds(&self) -> Given<Duration> {
        self.count().map(Duration::from_millis)
    }

    pub(crate) fn flag(&self) -> Given<bool> {
        // CloudFormation reads YAML 1.1, which has more words for these.
        self.given("true or false", |text| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
    }
}

fn parse_count(text: &str) -> Option<u64> {
    parse_number(text).filter(|number| number.fract() == 0.0).map(|number| number as u64)
}

fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..=LARGEST_NUMBER).contains(number)).map(f64::abs)
}
