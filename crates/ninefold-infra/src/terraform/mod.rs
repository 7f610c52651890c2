//! Terraform and OpenTofu.
//!
//! Files become modules, each root module is evaluated on demand, and its resources are lowered to
//! the template that would deploy them, with their spans still in the `.tf` files.

mod evaluate;
mod library;
mod lower;
pub(crate) mod module;
mod plan;
mod registry;
mod schema;
pub(crate) mod syntax;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Files, Source, Span, limits};

use self::evaluate::{Evaluator, Inputs, WORKSPACE};
use self::library::Library;
use self::lower::Root;
pub use self::module::is_module_file;
use self::module::{Module, read_body};
pub(crate) use self::plan::is_plan;
use self::syntax::{Attribute, Body};
use crate::remarks::{Remarks, gap_in_file, syntax_problem};
use crate::template::{Lowered, Template};

/// Whether a file gives values to variables.
pub(crate) fn is_values_file(path: &Utf8Path) -> bool {
    [".tfvars", ".tfvars.json"].iter().any(|ending| path.as_str().ends_with(ending))
}

/// Reads the modules that have a file among the candidates. A file of values among them, which
/// only the command line can name, applies to every root.
pub(crate) fn read(
    files: &Files,
    candidates: &[Utf8PathBuf],
    variables: &BTreeMap<String, String>,
    remarks: &Remarks,
    lowered: &mut Lowered,
) {
    let module_files = candidates.iter().filter(|path| is_module_file(path));
    // What `init` downloaded is read only through its callers.
    let module_files = module_files.filter(|path| path.iter().all(|name| name != ".terraform"));
    let mut folders: Vec<_> = module_files.filter_map(|path| path.parent()).collect();
    if folders.is_empty() {
        return;
    }
    folders.sort();
    folders.dedup();
    let library = Library::new(files, remarks);
    let named = values_in(&library, candidates.iter().filter(|path| is_values_file(path)));
    lowered.variables.insert(WORKSPACE.to_owned());
    let mut resources = 0;
    for (number, root) in library.roots(&folders).into_iter().enumerate() {
        lowered.variables.extend(root.variables.keys().map(|name| name.to_string()));
        if resources > limits::RESOURCES_IN_ALL {
            let message = format!(
                "it expands past the limit of {} resources in one audit",
                limits::RESOURCES_IN_ALL
            );
            remarks.problem(&root.sources[0].span(0..0), message);
            continue;
        }
        let mut automatic = files.list(&root.folder);
        automatic.retain(|path| Inputs::automatic_rank(path).is_some());
        automatic.sort_by_key(|path| Inputs::automatic_rank(path));
        // Defaults in the place of values that can't be read would give wrong counts.
        let Some((automatic, named)) = values_in(&library, &automatic).zip(named.clone()) else {
            continue;
        };
        let in_files = automatic.into_iter().chain(named).map(|it| (it.name.clone(), it)).collect();
        if let Some(root) = lower(&library, root, Inputs { given: variables, in_files }, number) {
            resources += root.template.resources.entries().len();
            lowered.roots.push(root.template);
            lowered.variable_uses.extend(root.uses);
            lowered.switched_inputs.extend(root.switched_inputs);
        }
    }
    lowered.files.extend(library.paths());
}

/// `None` if it can't be read, which has then been remarked on.
pub(crate) fn read_plan(
    files: &Files,
    source: &Source,
    others: &[Template],
    remarks: &Remarks,
) -> Option<Template> {
    // One that is left beside its source may be stale, and would repeat every finding.
    let is_beside = |root: &Template| {
        is_module_file(root.path()) && root.path().parent() == source.path().parent()
    };
    if others.iter().any(is_beside) {
        let (reason, remedy) = ("its source is read in its place", "name it alone to audit it");
        remarks.add_gap(gap_in_file(
            &Source::in_memory(source.shown_as(), "").span(0..0),
            reason,
            Some(remedy),
        ));
        return None;
    }
    let module = plan::read(source).map_err(|error| remarks.add_problem(syntax_problem(error)));
    let inputs = Inputs { given: &BTreeMap::new(), in_files: Default::default() };
    // Roots are numbered upwards from 0.
    let number = usize::MAX - others.len();
    Some(lower(&Library::new(files, remarks), Arc::new(module.ok()?), inputs, number)?.template)
}

fn lower(
    library: &Library<'_>,
    root: Arc<Module>,
    inputs: Inputs<'_>,
    number: usize,
) -> Option<Root> {
    let start = root.sources.first()?.span(0..0);
    let lowered = lower::lower(Evaluator::new(library, root, inputs, number), &start);
    lowered.map_err(|problem| library.remarks.add_problem(problem)).ok()
}

fn values_in<'p>(
    library: &Library<'_>,
    paths: impl IntoIterator<Item = &'p Utf8PathBuf>,
) -> Option<Vec<Attribute>> {
    let read = paths.into_iter().map(|path| Ok(read_body(library.files, path)?.1.attributes));
    Some(
        read.collect::<Result<Vec<_>, _>>()
            .map_err(|refusal| library.refuse(refusal))
            .ok()?
            .concat(),
    )
}

/// The blocks and attributes of a `.tf` file at any depth, each from its first word to its end, sorted.
///
/// A resource's [`Identity`](ninefold_model::Identity) has the span of its block's header, so its
/// block is the one that starts there. Empty if the file does not parse.
pub fn outline(source: &Source) -> Vec<Span> {
    fn add(body: &Body, spans: &mut Vec<Span>) {
        spans.extend(body.attributes.iter().map(Attribute::span));
        for block in &body.blocks {
            spans.push(block.extent.clone());
            add(&block.body, spans);
        }
    }
    let mut spans = Vec::new();
    add(&syntax::parse(source).unwrap_or_default(), &mut spans);
    spans.sort();
    spans
}
