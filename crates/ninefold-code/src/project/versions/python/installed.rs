//! The version of a package that pip has put in a folder.

use camino::Utf8Path;
use ninefold_syntax::Source;

use super::Known;
use super::normalized;
use crate::project::Repository;
use crate::project::versions::bounds::Declared;

/// `name` is normalized.
pub(super) fn version(repository: &Repository, folder: &Utf8Path, name: &str) -> Option<Declared> {
    let package = folder.join(name.replace('-', "_"));
    repository.known::<Known>().installed.get(&package, || {
        // Installing over an older release leaves that one's records behind, so the code comes first.
        let code = repository.read(&package.join("__init__.py"));
        code.and_then(|code| stated(&code, "__version__ =")).or_else(|| {
            let names = repository.names_in(folder);
            let records = names.iter().filter_map(|record| {
                let (distribution, _) = record.strip_suffix(".dist-info")?.split_once('-')?;
                let metadata = folder.join(record).join("METADATA");
                stated(
                    &(normalized(distribution) == name).then(|| repository.read(&metadata))??,
                    "Version:",
                )
            });
            records.reduce(Declared::or)
        })
    })
}

/// The version on the first line that opens with `label`.
fn stated(source: &Source, label: &str) -> Option<Declared> {
    let (index, line) = source.text().lines().enumerate().find(|(_, it)| it.starts_with(label))?;
    let version = line[label.len()..].trim_start_matches([' ', '"', '\'']);
    Declared::pin(version, source.span(source.line_range(index + 1)))
}
