//! Finding a Ruby handler's file, and the file behind each `require`.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::Function;
use ninefold_syntax::normalize;

use super::handler::Handler;
use super::layout::is_archive;
use super::{Import, Layout, ModuleFile, Repository, Unreadable};

/// Opens a specifier that starts from the requiring file's folder.
pub(crate) const BESIDE_IMPORTER: &str = "__dir__/";

/// Lambda's load path, and the folder that programs most often add to it.
const LOAD_PATH: [&str; 3] = ["/var/task", "/opt/ruby/lib", "/var/task/lib"];

/// A handler is `path/file.method` or `path/file.Module::Class.method`.
pub(super) fn find_handler(
    repository: &Repository,
    function: &Function,
    code: &Utf8Path,
) -> Option<Result<Handler, Unreadable>> {
    let program = &function.program;
    let name = program.handler.as_deref()?.trim_start_matches("./");
    let name_start = name.rfind('/').map_or(0, |slash| slash + 1);
    let (stem, export) = name.split_at(name_start + name[name_start..].find('.')?);
    let is_file = repository.is_file(code) && !is_archive(code);
    let root = if is_file { code.parent()? } else { code };
    let layout = Layout::new(repository, program, Some(root));
    let Some(path) = on_load_path(repository, &layout, stem) else {
        let shown = repository.files.show(code);
        let reason = match is_archive(code) {
            true => format!("its code is an archive, {shown}"),
            false => format!("{shown} has no file for its handler, `{name}`"),
        };
        return program.runtime.is_some().then(|| Err(reason.into()));
    };
    let file = ModuleFile::load(repository, &path);
    Some(file.map(|file| Handler {
        file: ModuleFile::clone(&file),
        export: export[1..].to_owned(),
        layout,
    }))
}

pub(super) fn resolve(
    repository: &Repository,
    layout: &Layout,
    folder: Option<&Utf8Path>,
    specifier: &str,
) -> Import {
    let relative = specifier.strip_prefix(BESIDE_IMPORTER);
    let found = match relative {
        Some(relative) => folder.and_then(|it| source_at(repository, &it.join(relative))),
        None => on_load_path(repository, layout, specifier),
    };
    match found {
        // What `bundle install --standalone` writes only sets the load path.
        _ if specifier.contains("bundler/setup") => Import::Package,
        Some(path) => ModuleFile::import(repository, &path),
        None if relative.is_some() || specifier.starts_with('.') => {
            Import::Missing("no file was found for it".to_owned())
        }
        None => Import::Package,
    }
}

fn on_load_path(repository: &Repository, layout: &Layout, feature: &str) -> Option<Utf8PathBuf> {
    let deployed = LOAD_PATH.iter().map(|folder| Utf8Path::new(folder).join(feature));
    // `sam build` adds `ruby/lib` to a layer that it builds.
    let unbuilt = layout.layers.iter().map(|layer| layer.join(feature));
    let mut paths = deployed.flat_map(|path| layout.local_paths(path.as_str())).chain(unbuilt);
    paths.find_map(|path| source_at(repository, &path))
}

fn source_at(repository: &Repository, stem: &Utf8Path) -> Option<Utf8PathBuf> {
    let stem = normalize(stem);
    let path = if stem.extension() == Some("rb") { stem } else { format!("{stem}.rb").into() };
    repository.is_file(&path).then_some(path)
}
