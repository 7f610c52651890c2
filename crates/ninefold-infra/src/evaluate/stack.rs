//! An instance of a template.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Budget;
use crate::template::Template;

pub(crate) struct Stack {
    pub(crate) template: Rc<Template>,
    /// The name that it is deployed under, where the CDK or a service settles it.
    pub(crate) name: Option<String>,
    pub(crate) parent: Option<Declaration>,
    /// By the position of the resource that nests each: its stack, or why there is none.
    pub(crate) children: BTreeMap<usize, Result<usize, String>>,
    pub(crate) deployment: usize,
    /// Shared by a root and all that it nests.
    pub(crate) budget: Rc<Budget>,
}

/// A resource, by its stack and its position in the template.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Declaration {
    pub(crate) stack: usize,
    pub(crate) position: usize,
}
