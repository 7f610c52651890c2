//! Follows a function's or a layer's package back to the source that it is made from.

use std::sync::Arc;

use camino::Utf8PathBuf;
use foldhash::HashMap;

use super::Lowering;
use crate::terraform::evaluate::{Evaluator, whole_file};
use crate::terraform::value::Value;

/// The types that make a package or upload one.
pub(super) const ARCHIVES: [&str; 3] = ["archive_file", "aws_s3_object", "aws_s3_bucket_object"];

/// How the names of the runtimes start whose package holds no source.
const COMPILED: [&str; 4] = ["dotnet", "go", "java", "provided"];

#[derive(Default)]
pub(super) struct Packages {
    /// Each `archive_file` by the path that it writes and its scope. Each instance of a module may
    /// write its own source to the one path. The first is also there under no scope.
    archives: HashMap<(Utf8PathBuf, Option<usize>), usize>,
    /// The file that is uploaded under each key.
    uploads: HashMap<Arc<str>, Value>,
}

impl Packages {
    pub(super) fn of(lowering: &Lowering<'_>) -> Self {
        let (evaluator, mut packages) = (lowering.evaluator, Self::default());
        for id in lowering.of_type(ARCHIVES[0]) {
            let Ok(path) = evaluator.setting(id, "output_path").marked() else { continue };
            for scope in [None, Some(evaluator.instance(id).scope)] {
                packages.archives.entry((evaluator.path(&path), scope)).or_insert(id);
            }
        }
        for id in ARCHIVES[1..].iter().flat_map(|kind| lowering.of_type(kind)) {
            if let Ok(key) = evaluator.setting(id, "key").marked() {
                packages.uploads.insert(key, evaluator.setting(id, "source"));
            }
        }
        packages
    }

    /// As CloudFormation's `Code`: a local path, or an object that says where else it is.
    pub(super) fn code(&self, evaluator: &Evaluator<'_>, id: usize) -> Value {
        let setting = |name| Some(evaluator.setting(id, name)).filter(|value| !value.is_empty());
        let is_sure = |value: &Value| value.options().iter().all(|option| !option.is_empty());
        if let Some(image) = setting("image_uri").filter(is_sure) {
            return Value::record([("ImageUri", image)]);
        }
        let key = setting("s3_key");
        let uploaded = key.as_ref().and_then(|key| self.uploads.get(&key.marked().ok()?).cloned());
        let files = setting("filename").into_iter().chain(uploaded);
        let files: Vec<_> = files.flat_map(|file| file.options().to_vec()).collect();
        let archived = files.iter().find_map(|file| self.archived(evaluator, id, file));
        let local = || files.iter().find_map(|file| local(evaluator, file));
        (archived.or_else(|| built_by_module(evaluator, id)).or_else(local))
            .or_else(|| key.map(|key| Value::record([("S3Key", key)])))
            .or_else(|| setting("filename"))
            .unwrap_or_default()
    }

    fn archived(&self, evaluator: &Evaluator<'_>, user: usize, file: &Value) -> Option<Value> {
        let path = evaluator.path(&file.marked().ok()?);
        let writer = |scope| self.archives.get(&(path.clone(), scope));
        let &id = writer(Some(evaluator.instance(user).scope)).or(writer(None))?;
        let setting = |name| evaluator.setting(id, name);
        let mut whole = ["source_dir", "source_file"].into_iter().map(setting);
        whole.find_map(|path| local(evaluator, &path)).or_else(|| {
            // For a compiled runtime, text can only stand in for what a pipeline deploys.
            let runtime = evaluator.setting(user, "runtime").string().unwrap_or_default();
            if COMPILED.iter().any(|start| runtime.starts_with(start)) {
                return None;
            }
            let handler = evaluator.setting(user, "handler").string().unwrap_or_default();
            let stem = |name: &str| name.rsplit_once('.').map(|(stem, _)| stem.replace('.', "/"));
            let parts = evaluator.blocks_in(&setting("source"));
            let is_handler = |part: &&Value| {
                let name = evaluator.get(part, "filename").and_then(|name| name.string());
                name.is_ok_and(|name| stem(&name) == stem(&handler))
            };
            let part = parts.iter().find(is_handler);
            let content =
                part.map_or(Ok(setting("source_content")), |it| evaluator.get(it, "content"));
            written(content.ok().filter(|content| !content.is_empty())?)
        })
    }
}

fn local(evaluator: &Evaluator<'_>, path: &Value) -> Option<Value> {
    let path = path.string().ok().filter(|path| !path.is_empty())?;
    Some(evaluator.path(&path).as_str().into())
}

/// Source that is given as text. If that is a file's content, the file itself has its neighbours.
fn written(content: Value) -> Option<Value> {
    let text = content.marked().ok()?;
    Some(match content.origin.as_ref().and_then(whole_file) {
        Some(source) if source.text() == &*text => source.path().as_str().into(),
        _ => Value::record([("ZipFile", content)]),
    })
}

/// The community's Lambda module and its copies build a package from their `source_path`.
fn built_by_module(evaluator: &Evaluator<'_>, id: usize) -> Option<Value> {
    let call = evaluator.scope(evaluator.instance(id).scope).call?;
    let sources = evaluator.blocks_in(&evaluator.setting(call, "source_path"));
    // An item is a path, or an object with one.
    let paths = sources.iter().flat_map(|source| {
        evaluator.blocks_in(&evaluator.get(source, "path").unwrap_or_else(|_| source.clone()))
    });
    let paths: Vec<_> =
        paths.filter_map(|path| Some(evaluator.path(&path.string().ok()?))).collect();
    let handler = evaluator.setting(id, "handler").string().unwrap_or_default();
    let first = handler.split(['.', '/']).next().unwrap_or_default();
    let holds_handler = |path: &&Utf8PathBuf| {
        let mut names = evaluator.library.files.list(path).into_iter().chain([path.to_path_buf()]);
        names.any(|name| name.file_stem() == Some(first))
    };
    Some(paths.iter().find(holds_handler).or(paths.first())?.as_str().into())
}
