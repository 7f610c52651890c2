//! The JavaScript or TypeScript file that a path stands for.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Dialect, Language, Repository};

const SOURCE_EXTENSIONS: [&str; 4] = ["ts", "tsx", "mts", "cts"];
const OUTPUT_EXTENSIONS: [&str; 4] = ["js", "mjs", "cjs", "jsx"];

/// Which of `a.ts` and `a.js` is meant where both exist.
#[derive(Clone, Copy)]
pub(super) enum Prefer {
    Source,
    Output,
}

/// The file that a path means once extensions and `index` are tried.
pub(super) fn module_at(
    repository: &Repository,
    path: &Utf8Path,
    prefer: Prefer,
) -> Option<Utf8PathBuf> {
    let extensions = match prefer {
        Prefer::Source => [SOURCE_EXTENSIONS, OUTPUT_EXTENSIONS],
        Prefer::Output => [OUTPUT_EXTENSIONS, SOURCE_EXTENSIONS],
    };
    let completed = |stem: &Utf8Path| -> Vec<Utf8PathBuf> {
        if !repository.has_name_starting(stem) {
            return Vec::new();
        }
        let extensions = extensions.as_flattened().iter().chain(&["json"]);
        extensions.map(|extension| format!("{stem}.{extension}").into()).collect()
    };
    // TypeScript has imports name the file that it will write.
    let compiled_from: &[&str] = match path.extension() {
        Some("js" | "jsx") => &["ts", "tsx"],
        Some("mjs") => &["mts", "ts"],
        Some("cjs") => &["cts", "ts"],
        _ => &[],
    };
    let mut exact: Vec<_> = compiled_from.iter().map(|it| path.with_extension(it)).collect();
    if is_module(path) {
        let place = if matches!(prefer, Prefer::Source) { exact.len() } else { 0 };
        exact.insert(place, path.to_owned());
    }
    let first_file = |paths: Vec<Utf8PathBuf>| paths.into_iter().find(|it| repository.is_file(it));
    first_file(exact)
        .or_else(|| first_file(completed(path)))
        .or_else(|| first_file(completed(&path.join("index"))))
}

fn is_module(path: &Utf8Path) -> bool {
    Language::of(path).is_some_and(|language| language.dialect() == Dialect::JavaScript)
        || path.extension() == Some("json")
}
