//! Telling a project's own code from its dependencies in an esbuild bundle.
//!
//! Unless it minifies, esbuild opens each input file's statements with the file's path, as a
//! comment at the start of a line.

use std::ops::Range;

use camino::Utf8Path;
use memchr::memmem;

use super::Language;
use super::node_package::split_specifier;

/// Less than any bundle that holds a client of either SDK.
const SMALLEST_SDK_BYTES: usize = 50_000;
/// A header that v3 sends, and a variable that v2 reads.
const SDK_MARKERS: [&str; 2] = ["amz-sdk-invocation-id", "AWS_SDK_LOAD_CONFIG"];
/// What esbuild writes after the last input file.
const TRAILERS: [&str; 2] = ["\nexport {", "\n// Annotate the CommonJS export names"];

/// One input file from `node_modules`: the comment that names it, and whole top-level statements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Vendored {
    pub range: Range<usize>,
    pub package: String,
}

pub(super) fn vendored(text: &str) -> Vec<Vendored> {
    let headers: Vec<_> = headers(text).collect();
    // A path in a comment is also something that people write, but a bundle has its entry too.
    if headers.len() < 2 {
        return Vec::new();
    }
    let section = |(index, &(start, path)): (usize, &(usize, &str))| {
        let package = split_specifier(path.rsplit_once("node_modules/")?.1).0.to_owned();
        let end = headers.get(index + 1).map_or_else(|| end_of_inputs(text, start), |next| next.0);
        Some(Vendored { range: start..end, package })
    };
    headers.iter().enumerate().filter_map(section).collect()
}

/// Whether JavaScript has the marks of esbuild's output.
pub(super) fn is_output(text: &str) -> bool {
    let has = |marker: &str| memmem::find(text.as_bytes(), marker.as_bytes()).is_some();
    // Bundling turns each top-level `const` into a `var`.
    let ends_as_a_module =
        || ["\nexport {\n  ", "\nexport {\r\n  "].into_iter().any(has) && !has("\nconst ");
    headers(text).next().is_some() && (has("\nvar __toCommonJS = ") || ends_as_a_module())
}

/// Whether JavaScript has a copy of either SDK in it.
pub(super) fn holds_sdk(text: &str) -> bool {
    let has = |marker: &str| memmem::find(text.as_bytes(), marker.as_bytes()).is_some();
    text.len() >= SMALLEST_SDK_BYTES && SDK_MARKERS.into_iter().any(has)
}

/// Where each input file starts, and its path.
fn headers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let later_lines = memmem::find_iter(text.as_bytes(), b"\n// ").map(|at| at + 1);
    std::iter::once(0).chain(later_lines).filter_map(|start| {
        let path = text[start..].strip_prefix("// ")?.lines().next()?;
        let is_input = Language::of(Utf8Path::new(path)).is_some() || path.ends_with(".json");
        let is_path = !path.contains(' ') || (is_input && path.contains('/'));
        (is_path && (is_input || path.contains(['/', '.', ':']))).then_some((start, path))
    })
}

fn end_of_inputs(text: &str, last_start: usize) -> usize {
    let trailers = TRAILERS.iter().filter_map(|trailer| text[last_start..].find(trailer));
    trailers.min().map_or(text.len(), |at| last_start + at + 1)
}
