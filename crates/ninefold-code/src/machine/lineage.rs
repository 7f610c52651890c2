//! Where a value comes from: the event, a random draw or the clock, or other calls' replies.

use std::ops::BitOr;

use super::{At, Kind, Machine, RUN_TIME_PART, Shape, Value};

/// Passes from a value to whatever is computed from it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lineage {
    pub source: Source,
    /// The latest of the survey's draws that it is made of.
    pub draw: Option<u8>,
    /// The calls whose replies it is made of.
    pub replies: CallSet,
    /// It has all of those replies in it, as their JSON does, and not only some fields.
    pub holds_replies: bool,
    /// It is what names an item of a batch, such as a message's id.
    pub names_item: bool,
    pub bucket: EventBucket,
    /// It is from an item that was picked out by a test.
    pub is_selected: bool,
    /// The failure under trial has changed it, in a way that need not steer the code.
    pub tells_of_failure: bool,
    /// It stands for the unlisted items of a list, which are taken to be like the listed ones.
    pub is_filler: bool,
}

/// From the most stable to the least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// A constant if the value is known, and otherwise unknown.
    #[default]
    Unmarked,
    Event,
    RequestId,
    Unknown,
}

/// How far a value is along the path `bucket.name` of an S3 event.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EventBucket {
    #[default]
    Elsewhere,
    Record,
    Name,
}

/// Some of the first calls that the survey finds. Later ones are in no set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CallSet(u64);

/// The making of a random value, or a reading of the clock.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub at: At,
    pub reads_clock: bool,
    /// The least depth of evaluation since. What is deeper was entered after the draw.
    pub shallowest: usize,
}

impl CallSet {
    pub(crate) const MOST: usize = u64::BITS as usize;

    pub(crate) fn of(calls: impl IntoIterator<Item = usize>) -> Self {
        let calls = calls.into_iter().take_while(|&call| call < Self::MOST);
        Self(calls.fold(0, |set, call| set | 1 << call))
    }

    pub(crate) fn has(self, call: usize) -> bool {
        self.0 & Self::of([call]).0 != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        (0..Self::MOST - self.0.leading_zeros() as usize).filter(move |&call| self.has(call))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for CallSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Lineage {
    pub(crate) const NONE: Self = Self::of(Source::Unmarked);

    pub(crate) const fn of(source: Source) -> Self {
        Self {
            source,
            draw: None,
            replies: CallSet(0),
            holds_replies: false,
            names_item: false,
            bucket: EventBucket::Elsewhere,
            is_selected: false,
            tells_of_failure: false,
            is_filler: false,
        }
    }

    /// The lineage of something that depends on this, and may well be the same for every draw.
    pub(crate) fn blurred(self) -> Self {
        let source = if self.draw.is_some() { Source::Unknown } else { self.source };
        Self { source, draw: None, names_item: false, bucket: EventBucket::Elsewhere, ..self }
    }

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

impl BitOr for Lineage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            source: self.source.max(other.source),
            draw: self.draw.max(other.draw),
            replies: self.replies | other.replies,
            holds_replies: self.holds_replies || other.holds_replies,
            names_item: self.names_item || other.names_item,
            bucket: self.bucket.max(other.bucket),
            is_selected: self.is_selected || other.is_selected,
            tells_of_failure: self.tells_of_failure || other.tells_of_failure,
            is_filler: self.is_filler || other.is_filler,
        }
    }
}

impl Value {
    /// An unknown value from a source.
    pub(crate) fn from_source(source: Source) -> Self {
        Self::unknown().descended(Lineage::of(source))
    }

    pub(crate) fn descended(mut self, lineage: Lineage) -> Self {
        self.marks.lineage = self.marks.lineage | lineage;
        self
    }

    /// Its own lineage, in which only a constant is unmarked.
    pub(crate) fn lineage(&self) -> Lineage {
        let lineage = self.marks.lineage;
        let is_open = match &self.kind {
            Kind::Partial(text) => text.contains(RUN_TIME_PART),
            Kind::Unknown | Kind::Foreign(_) | Kind::Between(..) | Kind::Clock { .. } => true,
            Kind::OneOf(options) => options.iter().any(Self::is_unknown),
            _ => false,
        };
        let is_untraced = lineage.source == Source::Unmarked && lineage.draw.is_none();
        if is_open && is_untraced { lineage | Lineage::of(Source::Unknown) } else { lineage }
    }
}

impl Machine<'_> {
    /// Calls `visit` on a value and on what it holds. Returns `false` if there was too much.
    pub(crate) fn visit_parts(&self, value: &Value, visit: &mut dyn FnMut(&Value)) -> bool {
        const MOST_PARTS: usize = 256;
        let mut pending = vec![value];
        for _ in 0..MOST_PARTS {
            let Some(part) = pending.pop() else { return true };
            visit(part);
            for option in part.options() {
                match &option.kind {
                    Kind::Promise(settled) => pending.extend(settled.as_ref().as_ref().ok()),
                    Kind::Object(id) => {
                        let object = self.heap.get(*id);
                        if !matches!(object.shape, Shape::Scope | Shape::Class) {
                            // Only the last are reached.
                            let (parts, first) =
                                (object.fields.values().chain(&object.items), pending.len());
                            pending.extend(parts.rev().take(MOST_PARTS));
                            pending[first..].reverse();
                        }
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// The lineage of a value and of all that it holds. A trial needs only what tells of its failure.
    pub(crate) fn whole_lineage(&self, value: &Value) -> Lineage {
        let is_leaf = !matches!(value.kind, Kind::Object(_) | Kind::OneOf(_) | Kind::Promise(_));
        if self.trial.is_some() {
            let tells_of_failure = self.failures() > 0 && self.shows_failure(value);
            return Lineage { tells_of_failure, ..value.marks.lineage };
        } else if is_leaf {
            return value.lineage();
        }
        let mut whole = Lineage::NONE;
        let is_complete = self.visit_parts(value, &mut |part| {
            whole = whole | part.lineage();
            whole.holds_replies |= part.options().iter().any(|it| self.reply_of(it).is_some());
        });
        if is_complete { whole } else { whole | Lineage::of(Source::Unknown) }
    }

    /// Whether the failure under trial has a part in a value.
    pub(crate) fn shows_failure(&self, value: &Value) -> bool {
        let mut failed = false;
        let mut visit =
            |part: &Value| failed |= part.marks.failed || part.marks.lineage.tells_of_failure;
        !self.visit_parts(value, &mut visit) || failed
    }

    /// The lineage of a new random value or reading of the clock.
    pub(crate) fn draw(&mut self, at: At, reads_clock: bool) -> Lineage {
        let index = u8::try_from(self.survey.draws.len()).ok().filter(|_| self.trial.is_none());
        if index.is_none() {
            return Lineage::of(Source::Unknown);
        }
        self.update_draws();
        self.survey.draws.push(Draw { at, reads_clock, shallowest: self.depth });
        Lineage { draw: index, ..Lineage::NONE }
    }

    /// Brings each draw's `shallowest` up to date.
    pub(crate) fn update_draws(&mut self) {
        let shallowest = std::mem::replace(&mut self.shallowest, self.depth);
        self.survey.draws.iter_mut().for_each(|it| it.shallowest = it.shallowest.min(shallowest));
    }

    pub(crate) fn draw_of(&self, lineage: Lineage) -> Option<Draw> {
        self.survey.draws.get(usize::from(lineage.draw?)).copied()
    }
}
