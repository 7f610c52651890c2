//! Numbers that stand for a place in the code, and for an object on the heap.

/// A byte range of one of the machine's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct At {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub(super) u32);

impl ObjectId {
    pub(crate) const ENVIRONMENT: Self = Self(0);
    /// What the code has set on packages themselves, such as `AWS.config`.
    pub(crate) const PACKAGE_STATE: Self = Self(1);
    /// The functions registered with any router.
    pub(crate) const ROUTES: Self = Self(2);
    /// What the modules that are loading have put off.
    pub(super) const PUT_OFF: Self = Self(3);
}
