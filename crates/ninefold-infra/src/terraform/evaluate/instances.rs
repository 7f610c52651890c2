//! The instances that `count` and `for_each` make of resources, modules and nested blocks.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use ninefold_syntax::{Span, limits};

use super::{Evaluator, Place, Question, Scope};
use crate::terraform::library::Missing;
use crate::terraform::syntax::{Attribute, Block, Body};
use crate::terraform::value::{Fault, Field, Kind, Outcome, Value};

pub(crate) struct Instance {
    pub(crate) block: Arc<Block>,
    pub(crate) scope: usize,
    /// Such as `module.worker["mail"].aws_lambda_function.this`.
    pub(crate) address: String,
    /// The header of its block, or of the user's call of the module that it is in.
    pub(crate) header: Span,
    /// Why it may not be deployed, if it may not.
    pub(crate) doubt: Option<Arc<str>>,
    /// `each` or `count`.
    names: Vec<(&'static str, Value)>,
    /// For a module call, its scope.
    called: OnceCell<Result<usize, Missing>>,
}

/// The rounds of a `count` or a `for_each`.
struct Rounds {
    entries: Vec<(Value, Value)>,
    /// Why they may not be the deployed ones.
    doubt: Option<Arc<str>>,
}

impl Instance {
    /// Its type, if it is a resource or a data source.
    pub(crate) fn kind(&self) -> &str {
        if self.is_module() { "" } else { self.block.label(0) }
    }

    pub(crate) fn is_module(&self) -> bool {
        &*self.block.kind == "module"
    }

    pub(crate) fn is_resource(&self) -> bool {
        &*self.block.kind == "resource"
    }
}

impl Evaluator<'_> {
    /// The instances of a scope's module calls, and of the other blocks that are `wanted`.
    pub(crate) fn instances_in(&self, scope: usize, wanted: impl Fn(&Block) -> bool) -> Vec<usize> {
        let module = self.scope(scope).module.clone();
        let blocks = module.declarations.iter().filter(|it| &*it.kind == "module" || wanted(it));
        let mut ids = Vec::new();
        for expanded in blocks.map(|block| self.expand(scope, block)) {
            let entries = || self.entries(&expanded).unwrap_or_default().into_iter().map(|it| it.1);
            let all = match expanded.kind {
                Kind::Instance(_) => vec![expanded.clone()],
                _ => entries().collect(),
            };
            ids.extend(all.iter().filter_map(|value| match value.kind {
                Kind::Instance(id) => Some(id),
                _ => None,
            }));
        }
        ids
    }

    /// What a reference to a block gives: an instance, or a list or an object of them.
    pub(super) fn expand(&self, scope: usize, block: &Arc<Block>) -> Value {
        self.remember((Question::Declaration, scope, &block.address()), || {
            let place = self.place(scope);
            let add =
                |key: &str, names, doubt: &_| self.add_instance(scope, block, key, names, doubt);
            self.settle(if let Some(count) = block.body.attribute("count") {
                place.counted(count).and_then(|Rounds { entries, doubt }| {
                    let instance = |(index, _): (Value, _)| {
                        let key = format!("[{}]", index.string().unwrap_or_else(|_| "*".into()));
                        add(&key, vec![("count", Value::record([("index", index)]))], &doubt)
                    };
                    Ok(Value::list(entries.into_iter().map(instance).collect::<Outcome<_>>()?))
                })
            } else if let Some(for_each) = block.body.attribute("for_each") {
                let Rounds { entries, doubt } = place.rounds(for_each);
                let instance = |(key, value): (Value, Value)| {
                    let text = key.marked()?;
                    let key_shown = shown_key(&key, &text);
                    let each = Value::record([("key", key), ("value", value)]);
                    Ok(Field::new(text, add(&key_shown, vec![("each", each)], &doubt)?))
                };
                entries.into_iter().map(instance).collect::<Outcome<_>>().map(Value::object)
            } else {
                add("", Vec::new(), &None)
            })
        })
    }

    fn add_instance(
        &self,
        scope: usize,
        block: &Arc<Block>,
        key: &str,
        names: Vec<(&'static str, Value)>,
        doubt: &Option<Arc<str>>,
    ) -> Outcome {
        let id = self.instances.borrow().len();
        if id >= limits::RESOURCES {
            return self.too_many_resources();
        }
        let own = self.scope(scope);
        let call = own.call.map(|call| self.instance(call));
        let prefix = call.as_ref().map(|call| format!("{}.", call.address)).unwrap_or_default();
        let address = format!("{prefix}{}{key}", block.address());
        self.allow(block.extent.range().len());
        self.spend(address.len())?;
        self.instances.borrow_mut().push(Rc::new(Instance {
            block: block.clone(),
            scope,
            address,
            header: own.foreign.clone().unwrap_or_else(|| block.header.clone()),
            doubt: doubt.clone().or_else(|| call?.doubt.clone()),
            names,
            called: OnceCell::new(),
        }));
        Ok(Kind::Instance(id).into())
    }

    fn too_many_resources<T>(&self) -> Outcome<T> {
        self.refuse(format!("it expands past the limit of {} resources", limits::RESOURCES))
    }

    /// The scope of a module call's instance.
    pub(crate) fn called<'i>(&self, id: usize, call: &'i Instance) -> Result<usize, &'i Missing> {
        call.called.get_or_init(|| self.enter(id, call)).as_ref().copied()
    }

    fn enter(&self, id: usize, call: &Instance) -> Result<usize, Missing> {
        let (outer, name) = (self.scope(call.scope), call.block.label(0));
        let key =
            if outer.call.is_some() { format!("{}.{name}", outer.key) } else { name.to_owned() };
        let downloaded = self.downloads.get(&key);
        let (module, is_foreign) = self.library.find(&outer.module, &call.block, downloaded)?;
        let caller = |scope: &Rc<Scope>| Some(self.scope(self.instance(scope.call?).scope));
        let callers: Vec<_> = std::iter::successors(Some(outer.clone()), caller).collect();
        let refusal = match callers.iter().any(|it| Arc::ptr_eq(&it.module, &module)) {
            true => Some(format!("the module {name} calls itself")),
            false => (callers.len() >= limits::NESTING).then(|| {
                format!("modules are nested deeper than the limit of {}", limits::NESTING)
            }),
        };
        if let Some(message) = refusal {
            self.library.remarks.problem(&call.header, message);
            return Err(Missing::Broken);
        }
        self.allow(module.size());
        let root = self.path("");
        let shared = root.iter().zip(&module.folder).take_while(|(a, b)| a == b).count();
        let up = root.iter().skip(shared).map(|_| "..");
        let path = up.chain(module.folder.iter().skip(shared)).collect::<Vec<_>>().join("/");
        let foreign = outer.foreign.clone().or(is_foreign.then(|| call.header.clone()));
        let mut scopes = self.scopes.borrow_mut();
        scopes.push(Rc::new(Scope { module, call: Some(id), path, key, foreign }));
        Ok(scopes.len() - 1)
    }

    /// What is written under a name in an instance's block. Nested blocks are a list of objects.
    pub(crate) fn argument(&self, id: usize, name: &str) -> Option<Field> {
        let instance = self.instance(id);
        let (body, place) = (&instance.block.body, self.place(instance.scope));
        self.spend((body.attributes.len() + body.blocks.len()) / 8).ok()?;
        let spans = match body.attribute(name) {
            Some(attribute) => [attribute.name_span.clone(), attribute.span()],
            None => spans_of(body.blocks.iter().find(|block| block.name() == name)?),
        };
        let value = self.remember((Question::Argument, id, name), || {
            place.with(&instance.names, |place| match body.attribute(name) {
                Some(attribute) => place.assigned(attribute),
                None => place.blocks(body, name),
            })
        });
        Some(Field { key: name.into(), written: place.has_origins.then_some(spans), value })
    }
}

fn spans_of(block: &Block) -> [Span; 2] {
    [block.header.clone(), block.extent.clone()]
}

/// A key as an address shows it, with `*` for what is not known.
fn shown_key(key: &Value, text: &str) -> String {
    match (key.doubt(), crate::evaluate::sole_placeholder(text)) {
        (Some(_), Some(_)) => "[*]".to_owned(),
        (Some(_), None) => format!("[{:?}]", ninefold_model::as_wildcards(text)),
        (None, _) => format!("[{text:?}]"),
    }
}

impl Place<'_> {
    /// One that can't be decided makes as many as it may, or else one, as some deployment has it.
    fn counted(self, count: &Attribute) -> Outcome<Rounds> {
        let count = self.assigned(count);
        let most = count
            .options()
            .iter()
            .map(|option| option.whole().ok())
            .reduce(|a, b| a.zip(b).map(|(a, b)| a.max(b)));
        let doubt = count.whole().err().map(reason_of);
        let indexes: Vec<Value> = match most.flatten() {
            Some(most) if most > limits::RESOURCES => return self.evaluator.too_many_resources(),
            Some(most) => (0..most).map(|index| (index as f64).into()).collect(),
            None => {
                let reason = doubt.as_deref().unwrap_or_default();
                vec![self.evaluator.same_unknown((self.scope, reason), reason)]
            }
        };
        Ok(Rounds {
            entries: indexes.into_iter().map(|it| (it, Value::default())).collect(),
            doubt,
        })
    }

    /// A `for_each` that can't be decided has every key that it may, or else one that is unknown.
    fn rounds(self, for_each: &Attribute) -> Rounds {
        let (evaluator, collection) = (self.evaluator, self.assigned(for_each));
        let reason = match evaluator.entries(&collection) {
            Ok(entries) => return Rounds { entries, doubt: None },
            Err(fault) => reason_of(fault),
        };
        let mut by_key: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for option in collection.options() {
            for (key, value) in evaluator.entries(&option.closed()).unwrap_or_default() {
                by_key.entry(key.marked().ok()).or_default().push((key, value));
            }
        }
        let merged = |alike: Vec<(Value, Value)>| {
            (alike[0].0.clone(), evaluator.one_of(alike.into_iter().map(|it| it.1), &reason))
        };
        let mut entries: Vec<_> = by_key.into_values().map(merged).collect();
        if entries.is_empty() {
            let part = |which| evaluator.same_unknown((self.scope, &reason, which), &reason);
            entries.push((part("key"), part("value")));
        }
        Rounds { entries, doubt: Some(reason) }
    }

    /// The nested blocks of one name. One that may be missing is a choice between it and null.
    fn blocks(self, body: &Body, name: &str) -> Value {
        if let Err(fault) = self.evaluator.spend(body.blocks.len()) {
            return self.evaluator.settle(Err(fault));
        }
        let mut objects = Vec::new();
        for block in body.blocks.iter().filter(|block| block.name() == name) {
            let Some(for_each) = block.body.attribute("for_each").filter(|_| &*block.kind != name)
            else {
                objects.push(self.object(block));
                continue;
            };
            let iterator = block.body.text("iterator").unwrap_or(name);
            let Some(content) = block.body.blocks.first() else { continue };
            let Rounds { entries, doubt } = self.rounds(for_each);
            for (key, value) in entries {
                let names = [(iterator, Value::record([("key", key), ("value", value)]))];
                let object = self.with(&names, |place| place.object(content));
                objects.push(match &doubt {
                    Some(reason) => self.evaluator.one_of([object, Value::default()], reason),
                    None => object,
                });
            }
        }
        self.evaluator.settle(self.evaluator.within_limits(Value::list(objects)))
    }

    fn object(self, block: &Block) -> Value {
        if let Err(fault) = self.evaluator.spend(block.header.range().len()) {
            return self.evaluator.settle(Err(fault));
        }
        let body = &block.body;
        let mut fields: Vec<_> = body.attributes.iter().map(|it| self.field(it)).collect();
        let mut seen = BTreeSet::new();
        fields.extend(body.blocks.iter().filter(|it| seen.insert(it.name())).map(|first| Field {
            key: first.name().into(),
            written: self.has_origins.then(|| spans_of(first)),
            value: self.blocks(body, first.name()),
        }));
        Value::object(fields).at(self.origin(|| block.extent.clone()))
    }
}

fn reason_of(fault: Fault) -> Arc<str> {
    match fault {
        Fault::Invalid(reason) => reason.into(),
        Fault::Unknown(reason) => reason,
    }
}
