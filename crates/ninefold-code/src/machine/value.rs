//! What the interpreter knows about a value.

use std::ops::BitOr;
use std::rc::Rc;
use std::sync::Arc;

use super::{Arguments, At, Chain, Flow, Lineage, Machine, ObjectId, Source};
use crate::ir::{Function, Name};

#[derive(Clone)]
pub(crate) struct Value {
    pub kind: Kind,
    /// Where a user would edit it.
    pub origin: Option<At>,
    pub marks: Marks,
}

/// Facts that pass from a value to whatever is computed from it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// It follows from the failure being tried.
    pub failed: bool,
    /// It holds when nothing fails, and may differ when something does.
    pub usual: bool,
    /// It stands for a loop's variable on any round.
    pub varying: bool,
    pub lineage: Lineage,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Unknown,
    Null,
    Bool(bool),
    Number(f64),
    /// A random number in this range.
    Between(f64, f64),
    /// A reading of a clock that stands still, in ticks of which `per_second` make a second.
    Clock {
        ticks: f64,
        per_second: f64,
    },
    Text(Name),
    /// Text with `${...}` markers for the parts that are not known.
    Partial(Name),
    Object(ObjectId),
    /// Start, stop and step.
    Range(Rc<[Value; 3]>),
    /// Asynchronous work runs at once, so every promise is already settled.
    Promise(Rc<Settled>),
    Function(Rc<Closure>),
    /// Something callable, and its receiver.
    Bound(Rc<(Value, Option<Value>)>),
    Native(Native),
    /// Something from a package or the language's library, known only by how it was reached.
    Foreign(Rc<Chain>),
    /// Stored in a field, and called when the field is read.
    Getter(Rc<Value>),
    /// Stored in a field, and stands for an object's member.
    Alias(Rc<(Value, Name)>),
    OneOf(Rc<[Value]>),
}

/// A result, or the error thrown instead.
pub(crate) type Settled = Result<Value, Value>;

pub(crate) type Native = Rc<dyn Fn(&mut Machine<'_>, Arguments, At) -> Flow>;

pub(crate) struct Closure {
    pub function: Arc<Function>,
    pub scope: ObjectId,
    pub file: u32,
}

/// Stands in a [`Kind::Partial`] for a part that only the running code knows.
pub(crate) const RUN_TIME_PART: &str = "${?}";

impl Marks {
    const NONE: Self = Self { failed: false, usual: false, varying: false, lineage: Lineage::NONE };
    pub(crate) const FAILED: Self = Self { failed: true, ..Self::NONE };
    pub(crate) const USUAL: Self = Self { usual: true, ..Self::NONE };
    pub(crate) const VARYING: Self = Self { varying: true, ..Self::NONE };

    pub(crate) fn failed_if(failed: bool) -> Self {
        Self { failed, ..Self::NONE }
    }

    /// The marks of a value that is one of two.
    pub(super) fn either(a: &Value, b: &Value) -> Self {
        Self { lineage: Lineage::either(a, b), ..a.marks | b.marks }
    }

    /// The marks of something that is only chosen by a value, or is a verdict on it.
    pub(crate) fn blurred(self) -> Self {
        Self { lineage: self.lineage.blurred(), ..self }
    }
}

impl Lineage {
    /// The lineage of a value that is one of two. It is fresh only if both are.
    pub(super) fn either(a: &Value, b: &Value) -> Self {
        let (first, second) = (a.marks.lineage, b.marks.lineage);
        if first == second {
            return first;
        }
        let says_nothing = |value: &Value| {
            let lineage = value.marks.lineage;
            value.is_null() || (lineage.is_filler && lineage.source == Source::Unmarked)
        };
        let is_one = says_nothing(a) || says_nothing(b);
        let bucket =
            if is_one { first.bucket.max(second.bucket) } else { first.bucket.min(second.bucket) };
        let both = Self { is_filler: false, bucket, ..first | second };
        match (is_one, first.draw.is_some() == second.draw.is_some()) {
            (false, false) => both.blurred(),
            _ => both,
        }
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            failed: self.failed || other.failed,
            usual: self.usual || other.usual,
            varying: self.varying || other.varying,
            lineage: self.lineage | other.lineage,
        }
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        Self { kind, origin: None, marks: Marks::default() }
    }
}

impl From<ObjectId> for Value {
    fn from(id: ObjectId) -> Self {
        Kind::Object(id).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Kind::Text(text.into()).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Kind::Number(number).into()
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Kind::Bool(truth).into()
    }
}

impl From<Chain> for Value {
    fn from(chain: Chain) -> Self {
        Kind::Foreign(Rc::new(chain)).into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(known: Option<T>) -> Self {
        known.map_or_else(Self::unknown, Into::into)
    }
}

impl Value {
    pub(crate) fn unknown() -> Self {
        Kind::Unknown.into()
    }

    pub(crate) fn null() -> Self {
        Kind::Null.into()
    }

    pub(crate) fn native(run: impl Fn(&mut Machine<'_>, Arguments, At) -> Flow + 'static) -> Self {
        Kind::Native(Rc::new(run)).into()
    }

    /// A function that returns this value.
    pub(crate) fn returned_by_call(self) -> Self {
        Self::native(move |_, _, _| Ok(self.clone()))
    }

    pub(crate) fn promise(settled: Settled) -> Self {
        Kind::Promise(Rc::new(settled)).into()
    }

    /// The first receiver that a function is bound to stays.
    pub(crate) fn bound(self, receiver: Option<Value>) -> Self {
        match self.kind {
            Kind::Bound(_) => self.kind.into(),
            _ => Kind::Bound(Rc::new((self, receiver))).into(),
        }
    }

    pub(crate) fn marked(mut self, marks: Marks) -> Self {
        self.marks = self.marks | marks;
        self
    }

    pub(crate) fn written_at(self, at: At) -> Self {
        Self { origin: Some(at), ..self }
    }

    pub(crate) fn or_written_at(self, at: At) -> Self {
        Self { origin: self.origin.or(Some(at)), ..self }
    }

    /// The answer to a question, if it is the same for every option.
    pub(crate) fn verdict(&self, ask: impl FnMut(&Self) -> Option<bool>) -> Option<bool> {
        self.options().iter().map(ask).reduce(|a, b| a.filter(|_| a == b)).flatten()
    }

    /// Another value that was worked out from this one.
    pub(crate) fn derive(&self, value: impl Into<Value>) -> Self {
        Self { origin: self.origin, ..value.into() }.marked(self.marks)
    }

    pub(crate) fn number(&self) -> Option<f64> {
        if let Kind::Number(number) = self.kind { Some(number) } else { None }
    }

    /// The least and the most that a number may be.
    pub(crate) fn bounds(&self) -> Option<(f64, f64)> {
        match self.kind {
            Kind::Number(number) => Some((number, number)),
            Kind::Between(least, most) => Some((least, most)),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    /// Text, even if it has markers.
    pub(crate) fn wording(&self) -> Option<&str> {
        if let Kind::Text(text) | Kind::Partial(text) = &self.kind { Some(text) } else { None }
    }

    /// The name of the field that this value selects as a key.
    pub(crate) fn key(&self) -> Option<Name> {
        match &self.kind {
            Kind::Text(text) => Some(text.clone()),
            Kind::Number(number) => Some(number.to_string().into()),
            Kind::Bool(truth) => Some(truth.to_string().into()),
            _ => None,
        }
    }

    pub(crate) fn object(&self) -> Option<ObjectId> {
        if let Kind::Object(id) = self.kind { Some(id) } else { None }
    }

    pub(crate) fn chain(&self) -> Option<&Chain> {
        if let Kind::Foreign(chain) = &self.kind { Some(chain) } else { None }
    }

    pub(crate) fn closure(&self) -> Option<&Closure> {
        if let Kind::Function(closure) = &self.kind { Some(closure) } else { None }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown)
    }

    pub(crate) fn is_function(&self) -> bool {
        match &self.kind {
            Kind::Function(_) | Kind::Bound(_) | Kind::Native(_) => true,
            Kind::OneOf(options) => options.iter().any(Self::is_function),
            _ => false,
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_))
    }

    pub(crate) fn options(&self) -> &[Value] {
        if let Kind::OneOf(options) = &self.kind { options } else { std::slice::from_ref(self) }
    }

    /// The options that code can use. One that is null was tested for, and one that is unknown
    /// beside a client or a function (an optional argument, a cache entry) is taken to be like it.
    pub(crate) fn usable_options(&self) -> Vec<Value> {
        let present = || self.options().iter().filter(|option| !option.is_null());
        let has_thing = present().any(|option| option.chain().is_some() || option.is_function());
        let usable = present().filter(|option| !(has_thing && option.is_unknown()));
        usable.map(|option| option.clone().marked(self.marks)).collect()
    }

    /// Whether the two are certainly one value, or equally unknown.
    pub(crate) fn same(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Unknown, Kind::Unknown) | (Kind::Null, Kind::Null) => true,
            (Kind::Bool(a), Kind::Bool(b)) => a == b,
            (Kind::Number(a), Kind::Number(b)) => a.to_bits() == b.to_bits(),
            (Kind::Between(..), Kind::Between(..)) => self.bounds() == other.bounds(),
            (Kind::Clock { ticks: a, .. }, Kind::Clock { ticks: b, .. }) => a == b,
            (Kind::Text(a), Kind::Text(b)) | (Kind::Partial(a), Kind::Partial(b)) => a == b,
            (Kind::Object(a), Kind::Object(b)) => a == b,
            (Kind::Function(a), Kind::Function(b)) => {
                Arc::ptr_eq(&a.function, &b.function) && a.scope == b.scope
            }
            (Kind::Bound(a), Kind::Bound(b)) => {
                let receiver = |bound: &Option<Value>| bound.as_ref().and_then(Value::object);
                a.0.same(&b.0) && receiver(&a.1) == receiver(&b.1)
            }
            (Kind::Foreign(a), Kind::Foreign(b)) => a.same(b),
            (Kind::Native(a), Kind::Native(b)) => Rc::ptr_eq(a, b),
            (Kind::Range(a), Kind::Range(b)) => Rc::ptr_eq(a, b),
            (Kind::Promise(a), Kind::Promise(b)) => Rc::ptr_eq(a, b),
            (Kind::Getter(a), Kind::Getter(b)) => Rc::ptr_eq(a, b),
            (Kind::Alias(a), Kind::Alias(b)) => Rc::ptr_eq(a, b),
            (Kind::OneOf(a), Kind::OneOf(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// A value that may be either.
    pub(crate) fn join(self, other: Self) -> Self {
        match self.same(&other) {
            true => Self { marks: Marks::either(&self, &other), ..self },
            false => Self::any_of([self, other]),
        }
    }

    pub(crate) fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        const MOST_DATA: usize = 8;
        const MOST_FUNCTIONS: usize = 128;
        let mut options: Vec<Self> = Vec::new();
        let mut whole = Self::null();
        for value in values {
            whole.marks = Marks::either(&whole, &value);
            whole.origin = whole.origin.or(value.origin);
            if !value.is_null() {
                whole.kind = Kind::Unknown;
            }
            for option in value.options() {
                let is_code = option.is_function() || option.object().is_some();
                let room = if is_code { MOST_FUNCTIONS } else { MOST_DATA };
                let option = if options.len() < room { option.clone() } else { Self::unknown() };
                match options.iter_mut().find(|known| known.same(&option)) {
                    Some(known) => known.marks.lineage = Lineage::either(known, &option),
                    None => options.push(option),
                }
            }
        }
        let kind = match options.len() {
            0 => Kind::Unknown,
            1 => options.swap_remove(0).kind,
            _ => Kind::OneOf(options.into()),
        };
        Self { kind, ..whole }
    }
}
