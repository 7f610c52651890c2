//! A module: the files of one folder, indexed by what they declare.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::{HashMap, HashSet};
use ninefold_model::{Gap, Problem};
use ninefold_syntax::{Files, Source};

use super::syntax::{self, Attribute, Block, Body};
use crate::remarks::{read_problem, syntax_problem};
use crate::template::unrendered;

const ENDINGS: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];

/// Whether a file is part of the module in its folder. Editors' lock files start with a dot.
pub fn is_module_file(path: &Utf8Path) -> bool {
    ENDINGS.iter().any(|ending| path.as_str().ends_with(ending))
        && path.file_name().is_some_and(|name| !name.starts_with('.'))
}

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) folder: Utf8PathBuf,
    pub(crate) sources: Vec<Source>,
    /// It stands in for a module of the registry.
    pub(crate) is_built_in: bool,
    pub(crate) variables: HashMap<Arc<str>, Block>,
    pub(crate) locals: HashMap<Arc<str>, Attribute>,
    pub(crate) outputs: HashMap<Arc<str>, Block>,
    /// Resources, data sources and module calls, in written order.
    pub(crate) declarations: Vec<Arc<Block>>,
    pub(crate) positions: HashMap<String, usize>,
}

/// Why a file, and with it its module, is not read. Half of a module would give wrong counts.
#[derive(Clone)]
pub(crate) enum Refusal {
    Broken(Problem),
    Unrendered(Gap),
}

/// Reads and parses one file.
pub(crate) fn read_body(files: &Files, path: &Utf8Path) -> Result<(Source, Body), Refusal> {
    let source =
        files.read(path).map_err(|error| Refusal::Broken(read_problem(files, path, &error)))?;
    match syntax::parse(&source) {
        Ok(body) => Ok((source, body)),
        Err(error) if let Some(gap) = unrendered(&error) => Err(Refusal::Unrendered(gap)),
        Err(error) => Err(Refusal::Broken(syntax_problem(error))),
    }
}

impl Module {
    /// A folder that has no such files gives a module with no sources.
    pub(crate) fn read(files: &Files, folder: &Utf8Path) -> Result<Self, Refusal> {
        let mut paths = files.list(folder);
        paths.retain(|path| is_module_file(path) && !files.is_folder(path));
        // OpenTofu reads `main.tofu` in place of `main.tf`.
        let replaced: HashSet<_> = (paths.iter())
            .filter_map(|path| path.as_str().rsplit_once(".tofu"))
            .map(|(stem, rest)| format!("{stem}.tf{rest}"))
            .collect();
        paths.retain(|path| !replaced.contains(path.as_str()));
        paths.sort_by_key(|path| is_override(path));
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        for path in paths {
            let (source, body) = read_body(files, &path)?;
            module.add(source, body);
        }
        Ok(module)
    }

    /// What is declared a second time overrides the first, as Terraform lets only override files do.
    pub(crate) fn add(&mut self, source: Source, body: Body) {
        self.sources.push(source);
        let mut blocks = body.blocks;
        // Terraform refuses a repeat within one file. Merging each would take quadratic time.
        let mut seen = HashSet::default();
        blocks.reverse();
        blocks
            .retain(|it| it.labels.is_empty() || seen.insert((it.kind.clone(), it.labels.clone())));
        for block in blocks.into_iter().rev() {
            let named = match (&*block.kind, &block.labels[..]) {
                ("variable", [_]) => &mut self.variables,
                ("output", [_]) => &mut self.outputs,
                ("locals", []) => {
                    let locals = block.body.attributes.into_iter();
                    self.locals.extend(locals.map(|local| (local.name.clone(), local)));
                    continue;
                }
                ("resource" | "data", [_, _] | [_, _, _]) | ("module", [_]) => {
                    self.declare(block);
                    continue;
                }
                _ => continue,
            };
            match named.get_mut(&block.labels[0]) {
                Some(first) => overlay(&mut first.body, block.body),
                None => _ = named.insert(block.labels[0].clone(), block),
            }
        }
    }

    fn declare(&mut self, block: Block) {
        let next = self.declarations.len();
        let at = *self.positions.entry(block.address()).or_insert(next);
        match self.declarations.get_mut(at) {
            Some(first) => overlay(&mut Arc::make_mut(first).body, block.body),
            None => self.declarations.push(Arc::new(block)),
        }
    }

    pub(crate) fn declaration(&self, address: &str) -> Option<&Arc<Block>> {
        self.positions.get(address).map(|&at| &self.declarations[at])
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.declarations.iter().filter(|block| &*block.kind == "module")
    }

    pub(crate) fn size(&self) -> usize {
        self.sources.iter().map(|source| source.text().len()).sum()
    }
}

fn is_override(path: &Utf8Path) -> bool {
    let stem = path.file_name().and_then(|name| name.split('.').next()).unwrap_or_default();
    stem == "override" || stem.ends_with("_override")
}

/// An attribute, or all the nested blocks of one name, replace their namesakes.
fn overlay(body: &mut Body, later: Body) {
    let names =
        later.attributes.iter().map(|it| &*it.name).chain(later.blocks.iter().map(Block::name));
    let replaced: HashSet<_> = names.collect();
    let is_kept = |name: &str| !replaced.contains(name);
    body.attributes.retain(|attribute| is_kept(&attribute.name));
    body.blocks.retain(|block| is_kept(block.name()));
    body.attributes.extend(later.attributes);
    body.blocks.extend(later.blocks);
}
