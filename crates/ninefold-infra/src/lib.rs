//! Reads CloudFormation, SAM, CDK output, state machines, Terraform and Serverless into ninefold's model.
//!
//! Files become templates, templates become stacks, and the stacks' resources are translated.
//! Values are evaluated only when asked for. A reference yields the name or ARN that the resource
//! will have once deployed, so every link is found in one way: by name.

mod arn;
mod asl;
mod cdk;
mod context;
mod detect;
mod evaluate;
mod formats;
mod hops;
mod instantiate;
mod remarks;
mod serverless;
mod services;
mod template;
mod terraform;
mod translate;
mod write;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use ninefold_model::{App, Problem};
use ninefold_syntax::{Files, Node};

use crate::cdk::Assemblies;
pub use crate::detect::may_hold_template;
use crate::evaluate::{Evaluator, Stack};
use crate::remarks::Remarks;
use crate::template::Lowered;
pub use crate::terraform::{is_module_file, outline};
pub use crate::write::Writer;

/// What a set of files declares.
#[derive(Debug, Default)]
pub struct Infrastructure {
    pub app: App,
    /// The templates that were read, nested ones included, sorted.
    pub templates: Vec<Utf8PathBuf>,
    pub problems: Vec<Problem>,
    /// Some of the templates as they were parsed, which a [`Writer`] then need not parse again.
    pub trees: Vec<Node>,
    /// The variables that no template declares as a parameter.
    pub unused_variables: Vec<String>,
}

/// Reads the templates among `candidates`, which are absolute and sorted.
///
/// `variables` gives values to parameters, and to pseudo parameters such as `AWS::Region`. The
/// calling thread and rayon's need stacks of [`ninefold_syntax::limits::STACK_BYTES`].
pub fn read(
    files: &Files,
    candidates: &[Utf8PathBuf],
    variables: &BTreeMap<String, String>,
) -> Infrastructure {
    let remarks = Remarks::default();
    let assemblies = Assemblies::new(files);
    let Lowered { roots, files: sources, variables: declared, variable_uses, switched_inputs } =
        formats::lower(files, candidates, variables, &remarks);
    let others: Vec<_> = candidates.iter().filter(|&path| !sources.contains(path)).collect();
    let stacks = instantiate::instantiate(files, &others, roots, variables, &assemblies, &remarks);
    let translate = || {
        let remarks = remarks.clone();
        stacks.iter().for_each(|stack| stack.budget.renew());
        let evaluator = Evaluator::linked(&stacks, variables);
        (translate::translate(&evaluator, files, &assemblies, &remarks), remarks)
    };
    let mut translated = translate();
    let (refused, accepted): (Vec<_>, Vec<_>) =
        stacks.iter().partition(|stack| stack.budget.is_spent());
    if !refused.is_empty() {
        // Half of a template would give wrong counts, so start again without those.
        translated = translate();
    }
    let (mut app, remarks) = translated;
    for root in refused.iter().filter(|stack| stack.parent.is_none()) {
        remarks.problem(&root.template.start(), "its values expand past the limit on evaluation");
    }
    let (gaps, problems) = remarks.finish();
    app.gaps = gaps;
    app.variable_uses = Vec::from_iter(variable_uses);
    app.switched_inputs = switched_inputs;
    app.stacks = stacks.iter().map(|stack| stack.template.start().source().clone()).collect();

    let mut templates: Vec<_> =
        accepted.iter().map(|stack| stack.template.path().to_owned()).collect();
    templates.extend(sources);
    templates.sort();
    templates.dedup();
    let is_unused = |name: &&String| !declared.contains(*name) && !is_declared(name, &stacks);
    let unused_variables = variables.keys().filter(is_unused).cloned().collect();
    Infrastructure { trees: kept_trees(&stacks), app, templates, problems, unused_variables }
}

fn is_declared(parameter: &str, stacks: &[Stack]) -> bool {
    evaluate::is_pseudo_parameter(parameter)
        || stacks.iter().any(|stack| stack.template.parameters.find(parameter).is_some())
}

/// Trees take many times the memory of their text, so a large project keeps only its first.
fn kept_trees(stacks: &[Stack]) -> Vec<Node> {
    const MOST_BYTES: usize = 3 << 19;
    let mut bytes = 0;
    let fits = |stack: &&Stack| {
        bytes += stack.template.size;
        bytes <= MOST_BYTES
    };
    stacks.iter().take_while(fits).filter_map(|it| it.template.as_written().cloned()).collect()
}
