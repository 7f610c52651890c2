//! Where a value comes from: the event, a random draw or the clock, or other calls' replies.

use std::ops::BitOr;

use super::At;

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
