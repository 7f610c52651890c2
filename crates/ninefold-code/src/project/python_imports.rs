//! Resolving a Python import along the path that the deployed function would have.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Cache, Import, Layout, ModuleFile, Repository};
use crate::project::versions;

/// Packages that are often copied into a code folder without pip's records.
const WELL_KNOWN: &str = "aioboto3 aiobotocore aiohttp anyio attr attrs aws_durable_execution_sdk_python \
    aws_lambda_powertools aws_xray_sdk backoff boto3 botocore certifi chardet charset_normalizer \
    cryptography dateutil httpcore httpx idna jmespath numpy pandas psycopg2 pydantic pymysql pytz \
    requests s3transfer stamina tenacity urllib3 wrapt yaml";

/// Modules of the standard library that folders are often named after. A folder with no
/// `__init__.py` does not hide them.
const STANDARD: &str = "asyncio calendar cmd code collections concurrent copy csv datetime decimal \
    email enum html http io json locale logging math operator os platform profile queue random \
    re resource secrets select signal site socket ssl statistics string sys test time token trace \
    types typing urllib uuid xml";

/// A folder on Python's path.
struct SearchFolder {
    path: Utf8PathBuf,
    /// The top-level modules that pip installed there.
    installed: Arc<[String]>,
}

#[derive(Default)]
struct Known {
    python_paths: Cache<Arc<[SearchFolder]>, Layout>,
    pip_installed: Cache<Arc<[String]>>,
}

/// `folder` is that of the importing file. Inline code has none.
pub(super) fn resolve(
    repository: &Repository,
    layout: &Layout,
    folder: Option<&Utf8Path>,
    specifier: &str,
) -> Import {
    let dotted = specifier.trim_start_matches('.');
    let found = match specifier.len() - dotted.len() {
        0 => absolute(repository, layout, dotted),
        dots => folder
            .and_then(|folder| folder.ancestors().nth(dots - 1))
            .and_then(|package| descend(repository, vec![package.to_owned()], dotted)),
    };
    found.unwrap_or_else(|| Import::Missing(format!("no file was found for `{specifier}`")))
}

/// The package or module whose path, without an extension, is `stem`.
pub(super) fn module_at(repository: &Repository, stem: &Utf8Path) -> Option<Utf8PathBuf> {
    let files = [stem.join("__init__.py"), format!("{stem}.py").into()];
    files.into_iter().find(|file| repository.is_file(file))
}

fn absolute(repository: &Repository, layout: &Layout, dotted: &str) -> Option<Import> {
    let (top, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
    let is_among = |names: &str| names.split_ascii_whitespace().any(|name| name == top);
    let mut portions = Vec::new();
    for folder in search_path(repository, layout).iter() {
        let stem = folder.path.join(top);
        let module = module_at(repository, &stem);
        // A single file is the project's own even if it has a package's name, as `backoff.py` may.
        let is_single_file = module.as_ref().is_some_and(|file| !file.starts_with(&stem));
        if folder.installed.iter().any(|name| name == top)
            || (!is_single_file && module.is_some() && is_among(WELL_KNOWN))
        {
            return Some(Import::Package);
        }
        if module.is_some() {
            return descend(repository, vec![folder.path.clone()], dotted);
        }
        if repository.is_folder(&stem) {
            portions.push(stem);
        }
    }
    if portions.is_empty() || is_among(WELL_KNOWN) || is_among(STANDARD) {
        return Some(Import::Package);
    }
    descend(repository, portions, rest)
}

/// Follows a dotted name, which may be empty, down from the folders of a package.
fn descend(repository: &Repository, mut folders: Vec<Utf8PathBuf>, dotted: &str) -> Option<Import> {
    let mut initializers = folders.iter().map(|folder| folder.join("__init__.py"));
    let mut module = initializers.find(|file| repository.is_file(file));
    for name in dotted.split_terminator('.') {
        folders.iter_mut().for_each(|folder| folder.push(name));
        module = folders.iter().find_map(|stem| module_at(repository, stem));
        folders.retain(|folder| repository.is_folder(folder));
    }
    match module {
        Some(file) => Some(ModuleFile::import(repository, &file)),
        None => (!folders.is_empty()).then_some(Import::Namespace),
    }
}

fn search_path(repository: &Repository, layout: &Layout) -> Arc<[SearchFolder]> {
    repository.known::<Known>().python_paths.get(layout, || {
        let mut folders: Vec<_> = layout.root.iter().chain(&layout.python_path).cloned().collect();
        folders.extend(layout.python_layer_folders(repository));
        folders.extend(versions::local_python_folders(repository, layout));
        let searched =
            |path: Utf8PathBuf| SearchFolder { installed: pip_installed(repository, &path), path };
        folders.into_iter().map(searched).collect()
    })
}

fn pip_installed(repository: &Repository, folder: &Utf8Path) -> Arc<[String]> {
    repository.known::<Known>().pip_installed.get(folder, || {
        let names = repository.names_in(folder);
        let records = names.iter().filter(|name| name.ends_with(".dist-info"));
        records.flat_map(|name| modules_of(repository, &folder.join(name))).collect()
    })
}

/// The top-level modules of an installed distribution. One installed from a folder is the
/// project's own, and has none.
fn modules_of(repository: &Repository, dist_info: &Utf8Path) -> Vec<String> {
    let origin = repository.document(&dist_info.join("direct_url.json"));
    if origin.is_some_and(|origin| origin.get("dir_info").is_some()) {
        return Vec::new();
    }
    let read = |name| repository.read(&dist_info.join(name));
    let Some(listing) = read("top_level.txt").or_else(|| read("RECORD")) else {
        let name = dist_info.file_name().and_then(|name| name.split('-').next());
        return name.map(str::to_lowercase).into_iter().collect();
    };
    let mut tops: Vec<_> = listing
        .text()
        .lines()
        .filter_map(|line| line.trim().split(['/', '.', ',']).next())
        .collect();
    tops.dedup();
    tops.into_iter().map(str::to_owned).collect()
}
