//! Which release of a package a function will run on.

use std::fmt;

use ninefold_syntax::Span;

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u64, pub u64, pub u64);

impl Version {
    pub const OLDEST: Self = Self(0, 0, 0);
    pub const NEWEST: Self = Self(u64::MAX, u64::MAX, u64::MAX);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// A package that the project ships. One that it does not ship comes from the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackageVersion {
    /// Installed in the code folder, locked, or declared as one exact version.
    Pinned(Version, Span),
    /// Declared loosely. Both ends are included: `<1.35` ends at `1.34.MAX`.
    Range { lowest: Version, highest: Version, span: Span },
}
