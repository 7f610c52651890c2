//! What the readers of other formats hand over, and the keys that they add to CloudFormation's.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use foldhash::HashMap;
use ninefold_model::{Format, Identity, SwitchedInput, VariableUse};

use super::Template;

/// Stands beside a lowered resource's `Type`, as references to it have been evaluated already.
pub(crate) const DEPLOYED_NAME: &str = "DeployedName";
/// Stands beside the `Type` of a resource that a built-in module declares.
pub(crate) const IN_REGISTRY_MODULE: &str = "InRegistryModule";
/// A property for formats that tell a table's stream from Kinesis, which CloudFormation does not.
pub(crate) const READS_TABLE: &str = "reads a table";

#[derive(Default)]
pub(crate) struct Lowered {
    /// One for each deployment, with its `format` and `unknowns` set.
    pub(crate) roots: Vec<Template>,
    /// The files that they were read from. None of these is read again as a template.
    pub(crate) files: BTreeSet<Utf8PathBuf>,
    /// The names that `--var` may give a value to.
    pub(crate) variables: BTreeSet<String>,
    pub(crate) variable_uses: BTreeSet<VariableUse>,
    pub(crate) switched_inputs: Vec<SwitchedInput>,
}

/// What a service's stack has that a template does not.
pub(crate) struct Service {
    pub(crate) stack_name: String,
    /// By logical id, what the user calls each generated resource, and in whose terms it is set.
    pub(crate) labels: HashMap<Arc<str>, (String, Format)>,
}

impl Service {
    /// What is under `resources` keeps its logical id, and is set in CloudFormation's terms.
    pub(crate) fn relabel(&self, id: &str, identity: &mut Identity) {
        if let Some((label, format)) = self.labels.get(id) {
            (identity.name, identity.format) = (label.clone(), *format);
        }
    }
}
