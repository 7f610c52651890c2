//! A library's options, whether given as keyword arguments or as an object.

use std::time::Duration;

use ninefold_model::{Backoff, Count, Valued, Wrapper, WrapperKind};

use crate::machine::{ASSUMED_ATTEMPTS, Arguments, At, Jump, Machine, Made, Marks, Value, seconds};

/// The keyword under which a wrapped function is handed settings that replace its own.
pub(super) const CHANGES: &str = "%changed settings";

#[derive(Clone)]
pub(super) struct Settings {
    /// Objects of options. The first that has a setting wins.
    layers: Vec<Value>,
    /// The call that they were given to.
    pub at: At,
}

/// The option that limits a library's attempts.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub name: &'static str,
    pub counts_retries: bool,
    /// In the option's own terms. `None` is no limit.
    pub default: Option<u64>,
}

impl Limit {
    pub(super) const fn attempts(name: &'static str, default: Option<u64>) -> Self {
        Self { name, counts_retries: false, default }
    }

    pub(super) const fn retries(name: &'static str, default: u64) -> Self {
        Self { name, counts_retries: true, default: Some(default) }
    }

    /// The attempts that a value of the option allows. Null, infinity and less than zero lift it.
    pub(super) fn read(self, m: &Machine<'_>, given: Option<&Value>, at: At) -> Valued<Count> {
        let count = |limit: u64| match self.counts_retries {
            true => Count::from_retries(limit),
            false => Count::Finite(limit.max(1)),
        };
        let Some(value) = given else {
            return Valued::by_default(self.default.map_or(Count::Unbounded, count));
        };
        let span = m.span_of(value, at);
        match value.number().or_else(|| value.text()?.parse().ok()).filter(|it: &f64| !it.is_nan())
        {
            Some(limit) if limit.is_finite() && limit >= 0.0 => {
                Valued::set(count(limit as u64), span)
            }
            None if !value.is_null() => {
                let reason = format!("`{}` is known only at run time", self.name);
                Valued::assumed(ASSUMED_ATTEMPTS, reason, Some(span))
            }
            _ => Valued::set(Count::Unbounded, span),
        }
    }
}

impl Settings {
    pub(super) fn of(layers: impl IntoIterator<Item = Value>, at: At) -> Self {
        Self { layers: layers.into_iter().collect(), at }
    }

    /// The arguments of a Python call, given the names of its positional parameters.
    pub(super) fn named(
        m: &mut Machine<'_>,
        arguments: &Arguments,
        names: &[&str],
        at: At,
    ) -> Self {
        let positional = names.iter().copied().zip(arguments.positional.iter().cloned());
        let keywords = arguments.keywords.iter().map(|(name, value)| (&**name, value.clone()));
        Self::of([m.heap.record(positional.chain(keywords), arguments.open)], at)
    }

    pub(super) fn made(m: &mut Machine<'_>, made: &Made, names: &[&str]) -> Self {
        Self::named(m, &made.arguments, names, made.at)
    }

    pub(super) fn layers(&self) -> &[Value] {
        &self.layers
    }

    /// These settings, with others to fall back on.
    pub(super) fn or(mut self, others: Self) -> Self {
        self.layers.extend(others.layers);
        self
    }

    /// These settings, with what some of them return in place of the functions that they hold.
    pub(super) fn with_results_of(
        &self,
        m: &mut Machine<'_>,
        names: &[&str],
    ) -> Result<Self, Jump> {
        let mut results = Vec::new();
        for &name in names {
            if let Some(function) = self.written(m, name).filter(Value::is_function) {
                results.push((name, m.call(&function, Arguments::default(), self.at)?));
            }
        }
        Ok(Self::of([m.heap.record(results, false)], self.at).or(self.clone()))
    }

    /// A setting that is not null. One that is written beats one that an unknown object may hold.
    pub(super) fn get(&self, m: &Machine<'_>, name: &str) -> Option<Value> {
        let written = self.written(m, name).filter(|value| !value.is_null());
        written.or_else(|| self.layers.iter().find_map(|layer| m.option(layer, name)))
    }

    /// A setting that is written out, even as null.
    pub(super) fn written(&self, m: &Machine<'_>, name: &str) -> Option<Value> {
        self.layers.iter().find_map(|layer| m.heap.field(layer.object()?, name)).cloned()
    }

    /// The options that one setting holds.
    pub(super) fn inside(&self, m: &Machine<'_>, name: &str) -> Self {
        Self::of(self.layers.iter().filter_map(|layer| m.option(layer, name)), self.at)
    }

    /// A number, or `None` if it is set and can't be read.
    pub(super) fn number(&self, m: &Machine<'_>, name: &str, default: f64) -> Option<f64> {
        self.get(m, name).map_or(Some(default), |value| value.number())
    }

    pub(super) fn flag(&self, m: &Machine<'_>, name: &str, default: bool) -> bool {
        self.get(m, name).and_then(|value| m.truth(&value)).unwrap_or(default)
    }

    /// A time limit, in units of which `per_second` make a second.
    pub(super) fn time_limit(
        &self,
        m: &Machine<'_>,
        name: &str,
        per_second: f64,
    ) -> Option<Duration> {
        let limit = self.get(m, name)?.number().filter(|limit| limit.is_finite())?;
        Some(seconds(limit / per_second))
    }

    /// Whether a list has an item. A list that can't be read is taken to.
    pub(super) fn lists(&self, m: &Machine<'_>, name: &str, item: &Value) -> Option<bool> {
        Some(m.truth(&m.contains(&self.get(m, name)?, item)) != Some(false))
    }

    /// Asks the function that a setting holds. Returns what it throws, if it does.
    pub(super) fn ask(
        &self,
        m: &mut Machine<'_>,
        name: &str,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Option<Result<bool, Value>>, Jump> {
        let Some(function) = self.get(m, name) else { return Ok(None) };
        let at = function.origin.unwrap_or(self.at);
        let flow = m.call(&function, Arguments::starting(arguments), at);
        Ok(Some(match m.settled(flow)? {
            Ok(verdict) => Ok(m.truth(&verdict).unwrap_or_else(|| m.choose(at, 2) == 0)),
            Err(error) => Err(error.marked(Marks::FAILED)),
        }))
    }

    /// Whether the function that a setting holds says yes.
    pub(super) fn allows(
        &self,
        m: &mut Machine<'_>,
        name: &str,
        argument: &Value,
    ) -> Result<Option<bool>, Jump> {
        Ok(self.ask(m, name, [argument.clone()])?.map(|answer| answer.unwrap_or(false)))
    }

    /// The wrapper of a library whose attempts one option limits.
    pub(super) fn wrapper(
        &self,
        m: &Machine<'_>,
        name: &str,
        limit: Limit,
        backoff: Option<Backoff>,
    ) -> Wrapper {
        let written = self.written(m, limit.name).filter(|_| m.is_python());
        let given = written.or_else(|| self.get(m, limit.name));
        let attempts = limit.read(m, given.as_ref(), self.at);
        Wrapper {
            kind: WrapperKind::Library,
            setting: Some(limit.name.to_owned()),
            counts_retries: limit.counts_retries,
            ..Wrapper::new(name, attempts, backoff.unwrap_or(Backoff::UNKNOWN), m.span(self.at))
        }
    }

    /// An exponential backoff from the first wait, the factor and the cap, each with its default.
    pub(super) fn exponential(
        &self,
        m: &Machine<'_>,
        [first, factor, cap]: [(&str, f64); 3],
        per_second: f64,
    ) -> Option<Backoff> {
        let read = |(name, default)| self.number(m, name, default);
        let cap =
            Some(read(cap)?).filter(|cap| cap.is_finite()).map(|cap| seconds(cap / per_second));
        Some(Backoff::exponential(seconds(read(first)? / per_second), read(factor)?).with_cap(cap))
    }
}

/// tenacity's `function.retry_with(...)`.
pub(super) fn with_changes(
    m: &mut Machine<'_>,
    function: Value,
    changes: &Arguments,
    at: At,
) -> Value {
    let fields = changes.keywords.iter().map(|(name, value)| (&**name, value.clone()));
    let changes = m.heap.record(fields, changes.open).written_at(at);
    Value::native(move |m, mut arguments, at| {
        arguments.keywords.push((CHANGES.into(), changes.clone()));
        m.call(&function, arguments, at)
    })
}
