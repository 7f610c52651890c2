//! Evaluates a stack's values on demand, as far as they can be known before deployment.

mod budget;
mod conditions;
mod intrinsics;
mod markers;
mod parameters;
mod property;
mod references;
mod resource;
mod settings;
mod shared;
mod stack;
mod value;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::Identity;
use ninefold_syntax::{self as syntax, Entry, Node, Span};

pub(crate) use self::budget::Budget;
pub(crate) use self::conditions::could_become;
pub(crate) use self::markers::{
    PSEUDO, Piece, pieces, quote_bare_placeholders, sole_placeholder, split_outside_markers,
    tidy_marker,
};
pub(crate) use self::parameters::is_pseudo_parameter;
pub(crate) use self::property::{Member, Property};
pub(crate) use self::references::naming;
pub(crate) use self::resource::Resource;
pub(crate) use self::settings::AT_RUN_TIME;
use self::shared::Shared;
pub(crate) use self::shared::{
    DYNAMIC_REFERENCE, Names, reference_in_text, ssm_in_text, stack_output_in_text,
};
pub(crate) use self::stack::{Declaration, Stack};
use self::value::{Dialect, Shape, Value};
use crate::template::{Call, Template};

/// How far references may lead on to further references, nesting included.
const DEPTH: usize = 2_000;

pub(crate) struct Evaluator<'a> {
    stacks: &'a [Stack],
    variables: &'a BTreeMap<String, String>,
    /// `None` while the answer is being worked out.
    answers: RefCell<HashMap<Asked, Option<Value>>>,
    /// Why each marker that has been handed out is not a deployed value.
    reasons: RefCell<HashMap<Box<str>, Arc<str>>>,
    shared: OnceCell<Shared>,
    depth: Cell<usize>,
}

/// A stack, a question and the name that it is about.
type Asked = (usize, Question, Box<str>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Condition,
    DeployedName,
    Output,
    Reference,
}

impl<'a> Evaluator<'a> {
    /// An evaluator for which imports are unknown, as they are while stacks are still being added.
    pub(crate) fn new(stacks: &'a [Stack], variables: &'a BTreeMap<String, String>) -> Self {
        let unknowns = stacks.iter().flat_map(|stack| stack.template.unknowns.iter().cloned());
        Self {
            stacks,
            variables,
            answers: RefCell::default(),
            reasons: RefCell::new(unknowns.collect()),
            shared: OnceCell::new(),
            depth: Cell::new(0),
        }
    }

    /// An evaluator that follows exports and SSM parameters from stack to stack.
    pub(crate) fn linked(stacks: &'a [Stack], variables: &'a BTreeMap<String, String>) -> Self {
        let evaluator = Self::new(stacks, variables);
        let shared = Shared::collect(&evaluator);
        evaluator.shared.get_or_init(|| shared);
        evaluator.answers.borrow_mut().clear();
        evaluator
    }

    pub(crate) fn scope(&self, id: usize) -> Scope<'_> {
        Scope { evaluator: self, id }
    }

    /// The stacks that neither a false condition nor the budget rules out.
    pub(crate) fn deployed(&self) -> Vec<Scope<'_>> {
        let mut is_deployed = Vec::with_capacity(self.stacks.len());
        for stack in self.stacks {
            is_deployed.push(match stack.parent {
                Some(parent) => is_deployed[parent.stack] && self.resource(parent).may_exist(),
                None => !stack.budget.is_spent(),
            });
        }
        (0..self.stacks.len()).filter(|&id| is_deployed[id]).map(|id| self.scope(id)).collect()
    }
}

/// A name is copied into every link that it makes, so one that AWS would refuse is cut short.
fn shortened(name: &str) -> String {
    name[..name.floor_char_boundary(512)].to_owned()
}

/// One stack, in which names mean something.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    evaluator: &'a Evaluator<'a>,
    id: usize,
}

impl<'a> Scope<'a> {
    pub(crate) fn stack(self) -> &'a Stack {
        &self.evaluator.stacks[self.id]
    }

    pub(crate) fn template(self) -> &'a Template {
        &self.stack().template
    }

    pub(crate) fn identity(self, name: &str, span: &Span) -> Identity {
        Identity {
            name: shortened(name),
            construct_path: None,
            span: span.clone(),
            stack: self.id,
            deployment: self.stack().deployment,
            format: self.template().format,
        }
    }

    fn evaluate(self, node: &Node, dialect: Dialect) -> Value {
        let depth = &self.evaluator.depth;
        if self.stack().budget.is_spent() || depth.get() >= DEPTH {
            return self
                .marker("beyond_limits", || "it is too long or deep to evaluate".to_owned());
        }
        depth.set(depth.get() + 1);
        let mut value = match (Call::of(node), dialect) {
            (Some(call), Dialect::Template) => self.call(&call),
            (Some(_), Dialect::Data) => self.unknown(node, "functions are not allowed there"),
            (None, _) => self.literal(node, dialect),
        };
        if dialect == Dialect::Template {
            value = self.resolve_dynamic_references(value);
        }
        depth.set(depth.get() - 1);
        self.stack().budget.spend(value.weight());
        value
    }

    fn literal(self, node: &Node, dialect: Dialect) -> Value {
        match &node.value {
            syntax::Value::Null => Value::ABSENT,
            syntax::Value::Scalar(text) => Value::text(text.clone()),
            syntax::Value::Map(entries) => Shape::Map(entries.clone(), dialect).into(),
            syntax::Value::List(items) => {
                let items = items.iter().map(|item| self.evaluate(item, dialect).at(&item.span));
                Shape::List(items.filter(|item| !item.is_absent()).collect()).into()
            }
        }
    }

    fn evaluate_entry(self, entry: &Entry, dialect: Dialect) -> Value {
        self.evaluate(&entry.value, dialect).at(&entry.span())
    }

    /// Looks a key up, at a cost to the budget, since a map may be large and searched often.
    fn search<'n>(self, entries: &'n [Entry], key: &str) -> Option<&'n Entry> {
        let budget = &self.stack().budget;
        budget.spend(entries.len() / 8);
        if budget.is_spent() { None } else { entries.iter().find(|entry| &*entry.key == key) }
    }

    /// Works an answer out once. One that depends on itself is unknown.
    fn remember(self, question: Question, name: &str, answer: impl FnOnce() -> Value) -> Value {
        let answers = &self.evaluator.answers;
        let key = (self.id, question, Box::from(name));
        let known = answers.borrow().get(&key).cloned();
        if let Some(known) = known {
            return known
                .unwrap_or_else(|| self.opaque(name, &format!("{name} depends on itself")));
        }
        answers.borrow_mut().insert(key.clone(), None);
        let value = answer();
        answers.borrow_mut().insert(key, Some(value.clone()));
        value
    }
}
