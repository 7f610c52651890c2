//! Finds the module that a `source` names, and reads each module and template file once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_syntax::{Files, Node, Source, SyntaxError, map_in_parallel, normalize};

use super::module::{Module, Refusal};
use super::registry;
use super::syntax::{Block, Expr, parse_template};
use crate::remarks::Remarks;

const MANIFEST: &str = ".terraform/modules/modules.json";

pub(super) struct Library<'a> {
    pub(super) files: &'a Files,
    pub(super) remarks: &'a Remarks,
    /// `None` for one that was refused.
    modules: RefCell<HashMap<Utf8PathBuf, Option<Arc<Module>>>>,
    templates: RefCell<HashMap<Utf8PathBuf, Result<Rc<Expr>, SyntaxError>>>,
}

/// Why a called module is not read.
pub(super) enum Missing {
    /// It has a file that is reported as a problem.
    Broken,
    Absent {
        reason: String,
        remedy: Option<&'static str>,
    },
}

/// The folder of each module that `init` has downloaded, by the names of the calls that lead to it.
pub(super) type Downloads = HashMap<String, Utf8PathBuf>;

impl<'a> Library<'a> {
    pub(super) fn new(files: &'a Files, remarks: &'a Remarks) -> Self {
        Self { files, remarks, modules: RefCell::default(), templates: RefCell::default() }
    }

    /// The modules in these folders that none of them calls.
    pub(super) fn roots(&self, folders: &[&Utf8Path]) -> Vec<Arc<Module>> {
        let files = self.files;
        let read = map_in_parallel(folders, |folder| Module::read(files, folder));
        let found: Vec<_> =
            folders.iter().zip(read).filter_map(|(folder, read)| self.keep(folder, read)).collect();
        let mut called = BTreeSet::new();
        found.iter().for_each(|module| self.add_called(module, &mut called));
        let (inner, mut roots): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|module| called.contains(&module.folder));
        // Modules that call each other have no root, and are refused once one is tried as a root.
        let mut reached = BTreeSet::new();
        roots.iter().for_each(|root| self.add_called(root, &mut reached));
        for module in inner {
            if !reached.contains(&module.folder) {
                self.add_called(&module, &mut reached);
                roots.push(module);
            }
        }
        roots.retain(|root| !root.sources.is_empty());
        roots
    }

    fn add_called(&self, module: &Arc<Module>, called: &mut BTreeSet<Utf8PathBuf>) {
        let mut waiting = vec![module.clone()];
        while let Some(caller) = waiting.pop() {
            let sources = caller.calls().filter_map(|call| call.body.text("source"));
            for folder in sources.filter_map(|source| local_folder(&caller, source)) {
                if called.insert(folder.clone()) {
                    waiting.extend(self.in_folder(&folder));
                }
            }
        }
    }

    fn keep(&self, folder: &Utf8Path, read: Result<Module, Refusal>) -> Option<Arc<Module>> {
        let module = read.map(Arc::new).map_err(|refusal| self.refuse(refusal)).ok();
        self.modules.borrow_mut().insert(folder.to_owned(), module.clone());
        module
    }

    pub(super) fn refuse(&self, refusal: Refusal) {
        match refusal {
            Refusal::Broken(problem) => self.remarks.add_problem(problem),
            Refusal::Unrendered(gap) => self.remarks.add_gap(gap),
        }
    }

    fn in_folder(&self, folder: &Utf8Path) -> Option<Arc<Module>> {
        let known = self.modules.borrow().get(folder).cloned();
        known.unwrap_or_else(|| self.keep(folder, Module::read(self.files, folder)))
    }

    /// The module that a call names, and whether it is someone else's.
    pub(super) fn find(
        &self,
        caller: &Module,
        call: &Block,
        downloaded: Option<&Utf8PathBuf>,
    ) -> Result<(Arc<Module>, bool), Missing> {
        let absent = |reason: String, remedy| Missing::Absent { reason, remedy };
        let source = call.body.text("source").unwrap_or_default();
        if let Some(built_in) = registry::find(source) {
            return Ok((built_in, true));
        }
        let local = local_folder(caller, source);
        // A remote address may hold credentials, so it is not repeated.
        let folder = local.as_ref().or(downloaded).ok_or_else(|| {
            let remedy = "run `terraform get` in the root module";
            absent("its module has not been downloaded".to_owned(), Some(remedy))
        })?;
        if !self.files.holds(folder) {
            return Err(absent("its module is outside the repository".to_owned(), None));
        }
        match self.in_folder(folder).ok_or(Missing::Broken)? {
            module if module.sources.is_empty() => {
                Err(absent(format!("{} holds no module", self.files.show(folder)), None))
            }
            module => Ok((module, local.is_none())),
        }
    }

    /// The files of every module that has been read.
    pub(super) fn paths(&self) -> BTreeSet<Utf8PathBuf> {
        let modules = self.modules.borrow();
        let sources = modules.values().flatten().flat_map(|module| &module.sources);
        sources.map(|source| source.path().to_owned()).collect()
    }

    pub(super) fn downloads(&self, root: &Utf8Path) -> Downloads {
        let manifest = self.files.json(&root.join(MANIFEST));
        let listed = manifest.as_ref().and_then(|manifest| manifest.get("Modules"));
        let download = |entry: &Node| {
            let folder = root.join(entry.get("Dir")?.as_str()?.replace('\\', "/"));
            Some((entry.get("Key")?.as_str()?.to_owned(), normalize(&folder)))
        };
        listed.into_iter().flat_map(Node::items).filter_map(download).collect()
    }

    pub(super) fn template(&self, source: &Source) -> Result<Rc<Expr>, SyntaxError> {
        let mut templates = self.templates.borrow_mut();
        let parsed = templates.entry(source.path().to_owned());
        parsed.or_insert_with(|| parse_template(source).map(Rc::new)).clone()
    }
}

fn local_folder(caller: &Module, source: &str) -> Option<Utf8PathBuf> {
    let source = source.replace('\\', "/");
    let is_local = matches!(source.split('/').next(), Some("." | ".."));
    is_local.then(|| normalize(&caller.folder.join(source)))
}
