//! Finding the source of a file that a build would write.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::normalize;

use super::handler::{Runtime, Target};
use super::layout::{OUTPUT_FOLDERS, is_archive};
use super::node_files::{self, Prefer};
use super::tsconfig::TsConfig;
use super::{Repository, python_imports};

/// A source file, after the folder that stands for the output folder.
type Origin = (Utf8PathBuf, Utf8PathBuf);

/// The source of a JavaScript module that is missing because its package is not built.
pub(super) fn source_of(repository: &Repository, output: &Utf8Path) -> Option<Utf8PathBuf> {
    let twin = || only(repository, Runtime::Node, twins(repository, output));
    compiled_from(repository, output).or_else(twin).map(|(_, file)| file)
}

/// The TypeScript that a `tsconfig.json` says is compiled to the handler's file.
pub(super) fn compiled_handler(
    repository: &Repository,
    code: &Utf8Path,
    target: &Target,
) -> Option<Origin> {
    let output =
        (target.runtime == Runtime::Node).then(|| normalize(&code.join(&target.module)))?;
    Some(rooted(code, compiled_from(repository, &output)?))
}

/// The one source file whose path mirrors that of the handler's file.
pub(super) fn twin_of_handler(
    repository: &Repository,
    code: &Utf8Path,
    target: &Target,
) -> Option<Origin> {
    let in_folder = |folder: &Utf8Path| twins(repository, &normalize(&folder.join(&target.module)));
    let as_is = |folder: Utf8PathBuf| (folder, Utf8PathBuf::from(&target.module));
    let origin = if is_archive(code) {
        // An archive is made from the folder of its name, or else from the one that it lies in.
        let (named, beside) = (code.with_extension(""), code.parent()?);
        let from_named = [in_folder(&named), vec![as_is(named)]].concat();
        let from_beside = [as_is(beside.to_owned()), as_is(beside.join("src"))];
        only(repository, target.runtime, from_named).or_else(|| {
            only(repository, target.runtime, [in_folder(beside), from_beside.to_vec()].concat())
        })
    } else {
        only(repository, target.runtime, in_folder(code))
    };
    Some(rooted(code, origin?))
}

/// Source inside the code folder is still packaged from that folder.
fn rooted(code: &Utf8Path, (folder, file): Origin) -> Origin {
    let is_script = file.extension() != Some("py");
    (if is_script && file.starts_with(code) { code.to_owned() } else { folder }, file)
}

fn compiled_from(repository: &Repository, output: &Utf8Path) -> Option<Origin> {
    let in_folder = |folder: &Utf8Path| {
        ["tsconfig.build.json", "tsconfig.json"].iter().find_map(|name| {
            let config = TsConfig::load(repository, &folder.join(name))?;
            let rest = output.strip_prefix(config.out_dir.as_ref()?).ok()?;
            let roots = config.source_roots(repository).into_iter();
            let found = only(repository, Runtime::Node, roots.map(|root| (root, rest.to_owned())));
            found.filter(|(_, file)| file != output)
        })
    };
    repository.files.ancestors(output).skip(1).find_map(in_folder)
}

/// Where the source of `output` may be, as a folder and a path from it.
fn twins(repository: &Repository, output: &Utf8Path) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
    let is_output = |folder: &&Utf8Path| match folder.file_name() {
        // Many projects keep source in `lib`, so it is output only while it is absent.
        Some("lib") => !repository.is_folder(folder),
        name => name.is_some_and(|name| OUTPUT_FOLDERS.contains(&name)),
    };
    // The name is tested first, since few paths have one and it is far cheaper.
    let is_inside = |folder: &&Utf8Path| repository.files.ancestors(folder).next().is_some();
    let folder = output.ancestors().skip(1).find(is_output).filter(is_inside);
    let Some((project, Ok(rest))) =
        folder.and_then(|folder| Some((folder.parent()?, output.strip_prefix(folder))))
    else {
        return Vec::new();
    };
    // `dist/orders/index.js` is often bundled from `src/orders.ts`, and `dist/esm/a.js` from `src/a.ts`.
    let without_index = rest.parent().filter(|it| rest.file_stem() == Some("index") && *it != "");
    let without_format = ["cjs", "esm"].iter().find_map(|format| rest.strip_prefix(format).ok());
    let paths = [Some(rest), without_index, without_format].into_iter().flatten();
    let roots = [project.join("src"), project.join("source"), project.to_owned()];
    paths.flat_map(|path| roots.iter().map(move |root| (root.clone(), path.to_owned()))).collect()
}

/// The file that the guesses lead to, unless they lead to several.
fn only(
    repository: &Repository,
    runtime: Runtime,
    guesses: impl IntoIterator<Item = (Utf8PathBuf, Utf8PathBuf)>,
) -> Option<Origin> {
    let mut found = BTreeMap::new();
    for (folder, path) in guesses {
        let stem = normalize(&folder.join(path));
        let file = match runtime {
            Runtime::Python => python_imports::module_at(repository, &stem),
            Runtime::Node => node_files::module_at(repository, &stem, Prefer::Source),
        };
        if let Some(file) = file.filter(|file| file.extension() != Some("json")) {
            found.entry(file).or_insert(folder);
        }
    }
    let (file, folder) = found.pop_first()?;
    found.is_empty().then_some((folder, file))
}
