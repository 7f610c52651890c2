//! Names, and the attributes and indexes that follow them.

use super::{Evaluator, Place, Question};
use crate::evaluate::could_become;
use crate::terraform::syntax::Step;
use crate::terraform::value::{Fault, Kind, Object, Outcome, Value, invalid};

/// `--var` may name it, as it does a variable.
pub(crate) const WORKSPACE: &str = "terraform.workspace";

impl Place<'_> {
    pub(super) fn reference(self, root: &str, steps: &[Step]) -> Outcome {
        if let Some(value) = self.bound(root) {
            return self.traverse(value, steps);
        }
        let evaluator = self.evaluator;
        let word = |at: usize| match steps.get(at) {
            Some(Step::Attribute(name)) => Ok(&**name),
            Some(Step::Index(index)) if let Some(name) = index.as_word() => Ok(name),
            _ => invalid(format!("{root} is not declared")),
        };
        let name = word(0)?;
        let (value, used) = match root {
            "var" => (evaluator.variable(self.scope, name), 1),
            "local" => (self.local(name), 1),
            "path" => (self.path(name), 1),
            "terraform" | "tofu" if name == "workspace" => (evaluator.workspace(), 1),
            "data" => (self.declared(&format!("data.{name}.{}", word(1)?))?, 2),
            "ephemeral" => return Err(Fault::Unknown("it is ephemeral".into())),
            _ => (self.declared(&format!("{root}.{name}"))?, 1),
        };
        self.traverse(value, &steps[used..])
    }

    fn local(self, name: &str) -> Value {
        let (evaluator, scope) = (self.evaluator, self.evaluator.scope(self.scope));
        let Some(local) = scope.module.locals.get(name) else {
            return evaluator.unknown(&format!("local.{name} is not declared"));
        };
        let question = (Question::Local, self.scope, name);
        evaluator.remember(question, || evaluator.place(self.scope).assigned(local))
    }

    fn path(self, which: &str) -> Value {
        match which {
            "module" => self.evaluator.scope(self.scope).path.as_str().into(),
            "cwd" => self.evaluator.path("").as_str().into(),
            _ => ".".into(),
        }
    }

    pub(super) fn declared(self, address: &str) -> Outcome {
        match self.evaluator.scope(self.scope).module.declaration(address) {
            Some(block) => Ok(self.evaluator.expand(self.scope, block)),
            None => Err(Fault::Unknown(format!("{address} is not declared").into())),
        }
    }

    pub(super) fn traverse(self, mut value: Value, mut steps: &[Step]) -> Outcome {
        let evaluator = self.evaluator;
        while let Some(step) = steps.split_off_first() {
            value = match step {
                Step::Attribute(name) => evaluator.get(&value, name)?,
                Step::Index(index) => evaluator.index(&value, &self.evaluate(index)?, None)?,
                Step::Splat | Step::AttributeSplat => {
                    let is_taken = |next: &&Step| {
                        matches!(step, Step::Splat) || matches!(next, Step::Attribute(_))
                    };
                    let each;
                    (each, steps) = steps.split_at(steps.iter().take_while(is_taken).count());
                    evaluator.spend(each.len())?;
                    evaluator
                        .deeper(|| evaluator.across(&value, &|value| self.splat(value, each)))?
                }
            };
        }
        Ok(value)
    }

    fn splat(self, value: &Value, steps: &[Step]) -> Outcome {
        let items = match &value.kind {
            Kind::List(list) => &list.items[..],
            Kind::Null => &[],
            Kind::Unknown(hole) => return Err(Fault::Unknown(hole.reason.clone())),
            _ => std::slice::from_ref(value),
        };
        self.evaluator.spend(items.len())?;
        let results = items.iter().map(|item| self.traverse(item.clone(), steps));
        Ok(Value::list(results.collect::<Outcome<_>>()?))
    }
}

impl Evaluator<'_> {
    fn workspace(&self) -> Value {
        self.inputs.given.get(WORKSPACE).map_or_else(
            || {
                let reason = format!("the workspace is not known; pass --var {WORKSPACE}=NAME");
                self.pending(WORKSPACE, &reason)
            },
            |name| name.as_str().into(),
        )
    }

    pub(crate) fn get(&self, value: &Value, key: &str) -> Outcome {
        match &value.kind {
            Kind::Object(object) if let Some(field) = object.field(key) => Ok(field.value.clone()),
            _ => self.index(value, &key.into(), None),
        }
    }

    /// An item of a list, a field of an object or an attribute of an instance, or else `default`.
    pub(crate) fn index(&self, value: &Value, key: &Value, default: Option<&Value>) -> Outcome {
        self.across(value, &|value| {
            let found = match (&value.kind, key.doubt()) {
                (Kind::Instance(id), _) => self.attribute(*id, &key.string()?),
                (Kind::Object(object), _) => self.field_of(object, key, default)?,
                (Kind::List(list), None) => list.items.get(key.whole()?).cloned(),
                (Kind::List(list), Some(why)) => {
                    Some(self.one_of(list.items.iter().cloned(), &why))
                }
                _ => match value.mismatch("a map") {
                    Err(Fault::Unknown(why)) => {
                        Some(self.same_unknown((value.marked()?, key.marked()?), &why))
                    }
                    other => return other,
                },
            };
            match found.or_else(|| default.cloned()) {
                Some(found) => Ok(found),
                None => invalid(format!("a value has nothing at {}", key.marked()?)),
            }
        })
    }

    /// An unknown key still gives a value if all that it could lead to agree.
    fn field_of(
        &self,
        object: &Object,
        key: &Value,
        default: Option<&Value>,
    ) -> Outcome<Option<Value>> {
        let (text, doubt) = (key.marked()?, key.doubt());
        if let Some(field) = object.field(&text) {
            return Ok(Some(field.value.clone()));
        }
        if let Some(reason) = &object.rest {
            return Err(Fault::Unknown(reason.clone()));
        }
        self.spend(object.fields.len())?;
        let possible = object.fields.iter().filter_map(|field| {
            let reason = match (&doubt, self.doubt_in(&field.key)) {
                (Some(reason), Some(_)) => Some(reason.clone()),
                (Some(reason), None) => could_become(&text, &field.key).then(|| reason.clone()),
                (None, reason) => reason.filter(|_| could_become(&field.key, &text)),
            };
            Some((field.value.clone(), reason?))
        });
        let (values, reasons): (Vec<_>, Vec<_>) = possible.unzip();
        Ok(reasons.first().map(|why| self.one_of(values.into_iter().chain(default.cloned()), why)))
    }
}
