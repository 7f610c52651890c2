//! Evaluates one root module on demand, as far as that can be done without a provider or a state.

mod attributes;
mod compare;
mod expressions;
mod functions;
mod instances;
mod policy_document;
mod references;
mod reshape;
mod unknowns;
mod variables;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_syntax::{Span, limits, normalize};

use self::compare::equals;
pub(super) use self::functions::whole_file;
pub(super) use self::instances::Instance;
pub(super) use self::references::WORKSPACE;
pub(super) use self::variables::Inputs;
use super::library::{Downloads, Library};
use super::module::Module;
use super::syntax::Attribute;
use super::value::{Fault, Field, Outcome, Value};
use crate::evaluate::Budget;

/// How far references may lead on to further references, nesting included.
const DEPTH: usize = 2_000;

/// Loops do more work than their size suggests, so each root may do that of this much more input.
const SPARE_BYTES: usize = 1 << 19;

pub(super) struct Evaluator<'a> {
    pub(super) library: &'a Library<'a>,
    inputs: Inputs<'a>,
    downloads: Downloads,
    /// Keeps this root's markers apart from those of any other.
    number: usize,
    scopes: RefCell<Vec<Rc<Scope>>>,
    instances: RefCell<Vec<Rc<Instance>>>,
    /// `None` while the answer is being worked out.
    answers: RefCell<HashMap<Asked, Option<Value>>>,
    markers: RefCell<BTreeMap<Box<str>, Arc<str>>>,
    budget: Budget,
    /// The limit that it has passed, if it has.
    excess: RefCell<Option<String>>,
    depth: Cell<usize>,
}

/// A question, the scope or instance that it is put to, and the name that it is about.
type Asked = (Question, usize, Box<str>);

/// A marker's name, and why it is not a value.
type Marker = (Box<str>, Arc<str>);

/// One instance of a module.
pub(super) struct Scope {
    pub(super) module: Arc<Module>,
    /// The instance of the block that calls it.
    pub(super) call: Option<usize>,
    /// `path.module`, which is relative to the root.
    path: String,
    /// The names of the calls that lead to it, joined by dots.
    key: String,
    /// For someone else's module, the user's call of it, which stands for all that is inside.
    pub(super) foreign: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// Of an instance: what is written, and what a reference gives.
    Argument,
    Attribute,
    /// Of a scope.
    Declaration,
    Local,
    Variable,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) evaluator: &'a Evaluator<'a>,
    scope: usize,
    /// Whether what is written here is the user's to change.
    has_origins: bool,
    bindings: Option<&'a Bindings<'a>>,
}

/// The names of a loop, of a dynamic block or of a template file.
struct Bindings<'a> {
    names: &'a [(&'a str, Value)],
    outer: Option<&'a Bindings<'a>>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(
        library: &'a Library<'a>,
        root: Arc<Module>,
        inputs: Inputs<'a>,
        number: usize,
    ) -> Self {
        let budget = Budget::default();
        budget.allow(SPARE_BYTES + root.size() + inputs.size());
        let downloads = library.downloads(&root.folder);
        let (path, key) = (".".to_owned(), String::new());
        let scope = Scope { module: root, call: None, path, key, foreign: None };
        Self {
            library,
            inputs,
            downloads,
            number,
            scopes: RefCell::new(vec![Rc::new(scope)]),
            instances: RefCell::default(),
            answers: RefCell::default(),
            markers: RefCell::default(),
            budget,
            excess: RefCell::default(),
            depth: Cell::new(0),
        }
    }

    pub(super) fn scope(&self, id: usize) -> Rc<Scope> {
        self.scopes.borrow()[id].clone()
    }

    pub(super) fn instance(&self, id: usize) -> Rc<Instance> {
        self.instances.borrow()[id].clone()
    }

    pub(super) fn place(&self, scope: usize) -> Place<'_> {
        let has_origins = self.scopes.borrow()[scope].foreign.is_none();
        Place { evaluator: self, scope, has_origins, bindings: None }
    }

    /// Terraform runs in the root's folder, so relative paths start there.
    pub(super) fn path(&self, written: &str) -> Utf8PathBuf {
        normalize(&self.scope(0).module.folder.join(Utf8Path::new(&written.replace('\\', "/"))))
    }

    /// Makes room for this much more input.
    pub(super) fn allow(&self, bytes: usize) {
        self.budget.allow(bytes);
    }

    /// Counts work, in bytes. It fails from the moment that any limit has been passed.
    pub(super) fn spend(&self, work: usize) -> Outcome<()> {
        self.budget.spend(work);
        match self.budget.is_spent() {
            true => self.refuse("its values expand past the limit on evaluation".to_owned()),
            false => Ok(()),
        }
    }

    fn refuse<T>(&self, excess: String) -> Outcome<T> {
        self.budget.spend(usize::MAX);
        Err(Fault::Unknown(self.excess.borrow_mut().get_or_insert(excess).as_str().into()))
    }

    /// Takes one step of a recursion, unless it has gone too deep.
    fn deeper(&self, step: impl FnOnce() -> Outcome) -> Outcome {
        let depth = self.depth.replace(self.depth.get() + 1);
        let outcome = if depth < DEPTH {
            step()
        } else {
            Err(Fault::Unknown("it is too deep to evaluate".into()))
        };
        self.depth.set(depth);
        outcome
    }

    /// Values share their parts, so one that took little work to build may be huge to walk.
    fn within_limits(&self, value: Value) -> Outcome {
        match value.size() {
            size if size.bytes as u64 > limits::FILE_BYTES => {
                self.spend(usize::MAX).map(|()| value)
            }
            size if size.depth > limits::NESTING => self.refuse(format!(
                "a value is nested deeper than the limit of {} levels",
                limits::NESTING
            )),
            _ => Ok(value),
        }
    }

    /// The markers that were handed out with their reasons, or the limit that was passed.
    pub(super) fn finish(self) -> Result<Vec<Marker>, String> {
        self.excess.into_inner().map_or(Ok(Vec::from_iter(self.markers.into_inner())), Err)
    }

    /// Works an answer out once. One that depends on itself is unknown.
    fn remember(
        &self,
        (question, owner, name): (Question, usize, &str),
        answer: impl FnOnce() -> Value,
    ) -> Value {
        let key = (question, owner, Box::from(name));
        let known = self.answers.borrow().get(&key).cloned();
        if let Some(known) = known {
            return known.unwrap_or_else(|| self.unknown(&format!("{name} depends on itself")));
        }
        self.answers.borrow_mut().insert(key.clone(), None);
        let value = answer();
        self.answers.borrow_mut().insert(key, Some(value.clone()));
        value
    }
}

impl Place<'_> {
    /// Evaluates something with more names in reach.
    pub(super) fn with<T>(self, names: &[(&str, Value)], then: impl FnOnce(Place<'_>) -> T) -> T {
        then(Place { bindings: Some(&Bindings { names, outer: self.bindings }), ..self })
    }

    fn bound(self, name: &str) -> Option<Value> {
        let layers = std::iter::successors(self.bindings, |bindings| bindings.outer);
        let mut names = layers.flat_map(|bindings| bindings.names);
        names.find(|(bound, _)| *bound == name).map(|(_, value)| value.clone())
    }

    pub(super) fn origin(self, span: impl FnOnce() -> Span) -> Option<Span> {
        self.has_origins.then(span)
    }

    /// An attribute's value. One that Terraform would refuse is unknown.
    fn assigned(self, attribute: &Attribute) -> Value {
        let value = self.evaluator.settle(self.evaluate(&attribute.value));
        value.at(self.origin(|| attribute.span()))
    }

    fn field(self, attribute: &Attribute) -> Field {
        let written = self.has_origins.then(|| [attribute.name_span.clone(), attribute.span()]);
        Field { key: attribute.name.clone(), written, value: self.assigned(attribute) }
    }
}
