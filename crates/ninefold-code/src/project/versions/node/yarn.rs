//! `yarn.lock`. A copy has a key, `name@range`, for each range that resolved to it.
//!
//! Yarn 1 has a format of its own and later versions write YAML, but they differ only in colons
//! and in the `npm:` before a range, so one pass over the lines reads both.

use std::sync::Arc;

use ninefold_syntax::Source;

use super::graph::{Edge, Lock, Release};
use crate::project::versions::bounds::Declared;

pub(super) fn edge(name: &str, range: &str) -> Edge {
    Edge { name: name.to_owned(), key: format!("{name}@{}", range.trim_start_matches("npm:")) }
}

/// `None` if the file is broken, as by a merge conflict.
pub(super) fn read(source: &Source) -> Option<Lock> {
    let mut entries: Vec<(&str, Option<Declared>, Vec<Edge>)> = Vec::new();
    let mut section = "";
    for (index, line) in source.text().lines().enumerate() {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if !line.starts_with(' ') {
            // YAML writes a long key after `?`, and its value after `:` on the next line.
            if let Some(ranges) =
                content.strip_prefix("? ").or(content.strip_suffix(':').filter(|it| !it.is_empty()))
            {
                entries.push((ranges, None, Vec::new()));
                continue;
            }
            content.strip_prefix(':')?;
        }
        let (_, version, dependencies) = entries.last_mut()?;
        let (key, value) = content.split_once(' ').unwrap_or((content, ""));
        let (key, value) = (unquoted(key), unquoted(value));
        if !line.starts_with("    ") {
            section = key;
            if key == "version" {
                *version = Declared::pin(value, source.span(source.line_range(index + 1)));
            }
        } else if matches!(section, "dependencies" | "optionalDependencies") {
            dependencies.push(edge(key, value));
        }
    }
    let mut lock = Lock::default();
    for (ranges, version, dependencies) in entries {
        let dependencies = Arc::from(dependencies);
        for request in ranges.split(", ").map(unquoted) {
            let Some((at, _)) = request.match_indices('@').find(|(at, _)| *at > 0) else {
                continue;
            };
            let Edge { name, key } = edge(&request[..at], &request[at + 1..]);
            let release =
                Release { name, version: version.clone(), dependencies: Arc::clone(&dependencies) };
            lock.releases.insert(key, release);
        }
    }
    Some(lock)
}

fn unquoted(text: &str) -> &str {
    text.trim_end_matches(':').trim_matches('"')
}
