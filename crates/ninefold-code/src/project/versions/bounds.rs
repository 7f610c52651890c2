//! The lowest and highest release that a version requirement allows.

use std::str::FromStr;

use ninefold_model::{PackageVersion, Version};
use ninefold_syntax::{Node, Span};
use pep440_rs::{Operator, VersionSpecifier, VersionSpecifiers};

const MAX: u64 = u64::MAX;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    pub lowest: Version,
    pub highest: Version,
}

impl Bounds {
    /// What a requirement that can't be understood allows, so that it never pins.
    pub(super) const ANY: Self = Self { lowest: Version::OLDEST, highest: Version::NEWEST };

    pub(super) fn exactly(version: Version) -> Self {
        Self { lowest: version, highest: version }
    }

    /// A range in `package.json`.
    pub(super) fn npm(range: &str) -> Self {
        // The parser passes over words that it does not know, such as the rest of a URL.
        let parsed = (!range.contains([':', '/'])).then(|| nodejs_semver::Range::parse(range).ok());
        // Its bounds are private, but it prints them as plain comparisons.
        let comparisons = parsed.flatten().map(|range| range.to_string()).unwrap_or_default();
        let alternative =
            |text: &str| text.split_whitespace().map(comparison).fold(Self::ANY, Self::and);
        comparisons.split("||").map(alternative).reduce(Self::or).unwrap_or(Self::ANY)
    }

    /// Specifiers as PEP 440 has them.
    pub(super) fn pep440(specifiers: &str) -> Option<Self> {
        let specifiers = VersionSpecifiers::from_str(specifiers).ok()?;
        Some(specifiers.iter().map(specifier).fold(Self::ANY, Self::and))
    }

    /// A constraint of Poetry's, which mixes PEP 440 with npm's carets and tildes.
    pub(super) fn poetry(constraint: &str) -> Self {
        let clause = |text: &str| {
            Self::pep440(text)
                .or_else(|| Self::pep440(&format!("=={text}")))
                .unwrap_or_else(|| Self::npm(text))
        };
        let alternative = |text: &str| text.split(',').map(clause).fold(Self::ANY, Self::and);
        let alternatives = constraint.split('|').filter(|text| !text.is_empty());
        alternatives.map(alternative).reduce(Self::or).unwrap_or(Self::ANY)
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self { lowest: self.lowest.max(other.lowest), highest: self.highest.min(other.highest) }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self { lowest: self.lowest.min(other.lowest), highest: self.highest.max(other.highest) }
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        !self.and(other).is_empty()
    }

    pub(super) fn is_exact(self) -> bool {
        self.lowest == self.highest
    }

    fn is_empty(self) -> bool {
        self.lowest > self.highest
    }

    fn at_least(lowest: Version) -> Self {
        Self { lowest, ..Self::ANY }
    }

    fn at_most(highest: Version) -> Self {
        Self { highest, ..Self::ANY }
    }

    fn above(Version(major, minor, patch): Version) -> Self {
        Self::at_least(Version(major, minor, patch.saturating_add(1)))
    }

    fn below(version: Version) -> Self {
        Self::at_most(match version {
            Version(major, 0, 0) => Version(major.saturating_sub(1), MAX, MAX),
            Version(major, minor, 0) => Version(major, minor - 1, MAX),
            Version(major, minor, patch) => Version(major, minor, patch - 1),
        })
    }
}

/// The numbers that a version opens with, whatever follows them: `3.1.0(peer@2)`, `2.0rc1`.
pub(super) fn parse_version(text: &str) -> Option<Version> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let release: Vec<_> = numbers.split('.').map_while(|number| number.parse().ok()).collect();
    (release.len() >= 2).then(|| padded(&release, 0))
}

fn padded(release: &[u64], filler: u64) -> Version {
    let part = |index: usize| release.get(index).copied().unwrap_or(filler);
    Version(part(0), part(1), part(2))
}

fn comparison(text: &str) -> Bounds {
    let number = text.trim_start_matches(['<', '>', '=']);
    match (&text[..text.len() - number.len()], parse_version(number)) {
        (">=", Some(version)) => Bounds::at_least(version),
        (">", Some(version)) => Bounds::above(version),
        ("<=", Some(version)) => Bounds::at_most(version),
        ("<", Some(version)) => Bounds::below(version),
        (_, version) => version.map_or(Bounds::ANY, Bounds::exactly),
    }
}

fn specifier(specifier: &VersionSpecifier) -> Bounds {
    let release = specifier.version().release();
    let version = padded(release, 0);
    let series = |prefix: &[u64]| Bounds { lowest: version, highest: padded(prefix, MAX) };
    match specifier.operator() {
        Operator::Equal | Operator::ExactEqual => Bounds::exactly(version),
        Operator::EqualStar => series(release),
        Operator::TildeEqual => series(&release[..release.len().saturating_sub(1)]),
        Operator::GreaterThanEqual => Bounds::at_least(version),
        Operator::GreaterThan => Bounds::above(version),
        Operator::LessThanEqual => Bounds::at_most(version),
        Operator::LessThan => Bounds::below(version),
        Operator::NotEqual | Operator::NotEqualStar => Bounds::ANY,
    }
}

/// Bounds, and where they are written.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub bounds: Bounds,
    pub span: Span,
}

impl Declared {
    /// The version that `text` opens with.
    pub(super) fn pin(text: &str, span: Span) -> Option<Self> {
        Some(Self { bounds: Bounds::exactly(parse_version(text)?), span })
    }

    /// The `version` of a manifest, or of a lock file's entry.
    pub(super) fn version_in(package: &Node) -> Option<Self> {
        let version = package.get("version")?;
        Self::pin(version.as_str()?.trim_start_matches('='), version.span.clone())
    }

    /// Both hold. The span is that of the one that sets the upper end, which decides the release.
    pub(super) fn and(self, other: Self) -> Self {
        let bounds = self.bounds.and(other.bounds);
        Self {
            bounds,
            span: if bounds.highest == self.bounds.highest { self.span } else { other.span },
        }
    }

    /// One of the two holds.
    pub(super) fn or(self, other: Self) -> Self {
        Self { bounds: self.bounds.or(other.bounds), ..self }
    }
}

impl From<Declared> for PackageVersion {
    fn from(Declared { bounds, span }: Declared) -> Self {
        // Requirements that contradict each other say nothing.
        let Bounds { lowest, highest } = if bounds.is_empty() { Bounds::ANY } else { bounds };
        if lowest == highest {
            Self::Pinned(lowest, span)
        } else {
            Self::Range { lowest, highest, span }
        }
    }
}
