//! Where a function's code is on the disk, for a caller that runs it.

use camino::Utf8PathBuf;
use ninefold_model::{Code, Function};
use ninefold_syntax::Files;

use super::{Layout, Repository, handler_search};
use crate::project::versions;

#[derive(Debug)]
pub struct Location {
    /// What becomes `/var/task`. Inline code has none.
    pub root: Option<Utf8PathBuf>,
    /// What becomes `/opt`, last layer first.
    pub layers: Vec<Utf8PathBuf>,
    /// The folders besides `root` in which Python finds modules, in its order.
    pub python_path: Vec<Utf8PathBuf>,
    /// The folders of the layers whose `node_modules` Node searches, in its order.
    pub node_path: Vec<Utf8PathBuf>,
    /// The handler's source file and its name there, or why they were not found, as a clause.
    pub handler: Result<(Utf8PathBuf, String), String>,
}

impl Location {
    pub fn of(function: &Function, files: &Files) -> Self {
        let repository = Repository::new(files);
        let (layout, handler) = match handler_search::find(&repository, function) {
            Ok(found) => (found.layout, Ok((found.file.source.path().to_owned(), found.export))),
            Err(unreadable) => {
                let root = match &function.program.code {
                    Code::Local(path) => Some(path.as_path()),
                    _ => None,
                };
                (Layout::new(&repository, &function.program, root), Err(unreadable.reason))
            }
        };
        let python_layers = layout.python_layer_folders(&repository);
        let local_packages = versions::local_python_folders(&repository, &layout);
        Self {
            node_path: layout.node_layer_folders(&repository),
            python_path: [layout.python_path, python_layers, local_packages].concat(),
            root: layout.root,
            layers: layout.layers,
            handler,
        }
    }
}
