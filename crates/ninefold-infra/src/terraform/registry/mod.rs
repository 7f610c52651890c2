//! What the commonest modules of the registry deploy, so that they need not be downloaded.
//!
//! Each is a short module of our own that takes the same inputs, as far as they bear on retries.
//! An input that it does not declare is null unless it is passed.

use std::sync::{Arc, OnceLock};

use ninefold_syntax::Source;

use super::module::Module;
use super::syntax::parse;

const OWNER: &str = "terraform-aws-modules/";

/// Not named `.tf`, so that no tool takes this folder for a module.
const MODULES: [(&str, &str); 4] = [
    ("eventbridge", include_str!("eventbridge.hcl")),
    ("lambda", include_str!("lambda.hcl")),
    ("sqs", include_str!("sqs.hcl")),
    ("step-functions", include_str!("step-functions.hcl")),
];

/// The module at a registry's address or a Git URL, whatever its version. A submodule is another.
pub(super) fn find(source: &str) -> Option<Arc<Module>> {
    static PARSED: [OnceLock<Option<Arc<Module>>>; MODULES.len()] =
        [const { OnceLock::new() }; MODULES.len()];
    let (_, path) = source.split_once(OWNER).filter(|_| !source.starts_with('.'))?;
    let path = path.split('?').next()?.trim_end_matches(".git");
    let name = path.strip_prefix("terraform-aws-").or(path.strip_suffix("/aws"))?;
    let at = MODULES.iter().position(|(known, _)| *known == name)?;
    let read = || {
        let source = Source::in_memory(name, MODULES[at].1);
        let mut module = Module { is_built_in: true, ..Module::default() };
        module.add(source.clone(), parse(&source).ok()?);
        Some(Arc::new(module))
    };
    PARSED[at].get_or_init(read).clone()
}
