//! Whether an environment marker holds on Lambda.

use std::str::FromStr;

use ninefold_model::Version;
use pep440_rs::VersionSpecifier;

/// Far more than a marker that a tool writes, and what bounds the recursion.
const LONGEST: usize = 2048;

/// False only if the marker is known not to hold on Linux with this version of Python.
pub(super) fn may_hold(marker: &str, python: Option<Version>) -> bool {
    let marker = marker.trim();
    if marker.len() > LONGEST {
        return true;
    }
    if let Some((left, right)) = split_outside_brackets(marker, " or ") {
        return may_hold(left, python) || may_hold(right, python);
    }
    if let Some((left, right)) = split_outside_brackets(marker, " and ") {
        return may_hold(left, python) && may_hold(right, python);
    }
    match marker.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => may_hold(inner, python),
        None => comparison(marker, python).unwrap_or(true),
    }
}

fn split_outside_brackets<'m>(marker: &'m str, word: &str) -> Option<(&'m str, &'m str)> {
    let mut splits =
        marker.match_indices(word).map(|(at, _)| (&marker[..at], &marker[at + word.len()..]));
    splits.find(|(left, _)| left.matches('(').count() == left.matches(')').count())
}

fn comparison(text: &str, python: Option<Version>) -> Option<bool> {
    let (variable, rest) = text.split_at(text.find(['<', '>', '=', '!', '~'])?);
    let (operator, value) = rest.split_once(['"', '\''])?;
    let (operator, value) = (operator.trim(), value.trim_end_matches(['"', '\'']));
    let version_is = |release: &[u64]| {
        let specifier = VersionSpecifier::from_str(&format!("{operator}{value}")).ok()?;
        Some(specifier.contains(&pep440_rs::Version::new(release)))
    };
    let actual = match (variable.trim(), python) {
        ("python_version", Some(Version(major, minor, _))) => return version_is(&[major, minor]),
        // Lambda keeps each runtime on its latest patch.
        ("python_full_version", Some(Version(major, minor, _))) => {
            return version_is(&[major, minor, 99]);
        }
        ("sys_platform", _) => "linux",
        ("platform_system", _) => "Linux",
        ("os_name", _) => "posix",
        _ => return None,
    };
    match operator {
        "==" => Some(actual == value),
        "!=" => Some(actual != value),
        _ => None,
    }
}
