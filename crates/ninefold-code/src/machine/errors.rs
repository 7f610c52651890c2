//! Errors: their classes, and the throwing of them.

use super::{Arguments, At, Dialect, Flow, Jump, Kind, Machine, Marks, Object, Shape, Value};
use crate::ir::{Name, Node};
use crate::library;

/// The field that holds what an error prints as.
pub(super) const MESSAGE: &str = "%message";
/// The field that lists a foreign error's classes, its own first.
const CLASSES: &str = "%classes";
/// What Lambda reports when the process ends. Nothing catches it.
const EXIT: &str = "Runtime.ExitError";

impl Machine<'_> {
    /// Makes an error of a class that the program does not define.
    pub(crate) fn error<'n>(
        &mut self,
        classes: &[&str],
        message: Value,
        fields: impl IntoIterator<Item = (&'n str, Value)>,
    ) -> Value {
        let name = Value::from(classes.first().copied());
        let class = self.heap.record([("__name__", name.clone()), ("name", name.clone())], false);
        let lineage = self.heap.list(classes.iter().map(|&class| class.into()).collect(), false);
        let mut error = Object { shape: Shape::Instance, ..Object::default() };
        error.fields.extend([(CLASSES.into(), lineage), (MESSAGE.into(), message.clone())]);
        let own = match self.is_python() {
            true => vec![("__class__", class)],
            false => vec![
                ("name", name),
                ("message", message),
                ("constructor", class),
                ("stack", Value::unknown()),
            ],
        };
        error
            .fields
            .extend(own.into_iter().chain(fields).map(|(name, value)| (name.into(), value)));
        self.heap.add(error).into()
    }

    /// Ends the process.
    pub(crate) fn exit(&mut self) -> Flow {
        let error = self.error(&[EXIT], Value::unknown(), []);
        Err(Jump::Throw(self.blame(error)))
    }

    pub(crate) fn is_exit(&self, error: &Value) -> bool {
        self.foreign_classes(error).is_some_and(|classes| classes == [EXIT.into()])
    }

    pub(super) fn message_of(&self, error: &Value) -> Option<&Value> {
        self.heap.field(error.object()?, MESSAGE)
    }

    /// The names of a value's foreign classes. `None` if they are not known.
    fn foreign_classes(&self, value: &Value) -> Option<Vec<Name>> {
        let object = self.heap.get(value.object()?);
        if let Some(listed) = object.fields.get(CLASSES) {
            return Some(self.items(listed)?.iter().filter_map(Value::key).collect());
        }
        let names: &[&str] = match (object.shape, object.parent) {
            (Shape::Instance, Some(class)) => {
                let ancestry = self.ancestry(class);
                let foreign = ancestry.iter().filter_map(Value::chain);
                let names = foreign.flat_map(|base| library::error_classes(self, base.name()));
                return Some(names.map(Name::from).collect());
            }
            (Shape::List, _) => &["list", "tuple", "set", "Array", "Set"],
            _ => &["dict", "Object", "Map"],
        };
        Some(names.iter().map(|&name| name.into()).collect())
    }

    /// Whether a value is an instance of a class, or of any in a list.
    pub(crate) fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        let verdicts = |value: &Value| -> Vec<Option<bool>> {
            let classes = self.one_or_many(class);
            classes.iter().map(|class| self.is_instance_of_one(value, class)).collect()
        };
        let of_one = |value: &Value| match verdicts(value) {
            all if all.contains(&Some(true)) => Some(true),
            all => (!all.contains(&None)).then_some(false),
        };
        value.verdict(of_one)
    }

    fn is_instance_of_one(&self, value: &Value, class: &Value) -> Option<bool> {
        let Some(chain) = class.chain() else {
            self.heap.shaped(class, Shape::Class)?;
            let own = self.heap.shaped(value, Shape::Instance).and_then(|instance| instance.parent);
            let inherits =
                own.is_some_and(|own| self.ancestry(own).iter().any(|it| it.same(class)));
            return (value.object().is_some() || value.is_scalar()).then_some(inherits);
        };
        let name = chain.name();
        match &value.kind {
            Kind::Null => Some(false),
            Kind::Bool(_) => Some(name == "bool"),
            Kind::Number(_) => Some(matches!(name, "int" | "float")),
            Kind::Text(_) | Kind::Partial(_) => Some(name == "str"),
            _ if chain.made().is_some() => None,
            _ => match self.foreign_classes(value) {
                Some(classes) => {
                    Some(classes.iter().any(|class| library::names_class(chain, class)))
                }
                None => (value.marks.failed && matches!(name, "Exception" | "BaseException"))
                    .then_some(true),
            },
        }
    }

    /// The `errorType` values that Lambda may report for a thrown value.
    pub(crate) fn error_types(&self, error: &Value) -> Vec<String> {
        let name_of = |error: &Value| {
            let object = self.heap.get(error.object()?);
            let name = match (self.dialect, object.parent) {
                (dialect, Some(class)) if dialect != Dialect::JavaScript => {
                    self.heap.field(class, "__name__")?
                }
                (Dialect::Python, None) => {
                    self.heap.field(object.fields.get("__class__")?.object()?, "__name__")?
                }
                _ => object.fields.get("name")?,
            };
            name.options()
                .iter()
                .map(|name| name.text().map(str::to_owned))
                .collect::<Option<Vec<_>>>()
        };
        error.options().iter().map(name_of).collect::<Option<Vec<_>>>().unwrap_or_default().concat()
    }

    pub(super) fn throw(&mut self, error: Option<&Node>, at: At) -> Flow {
        let mut error = match error {
            Some(node) => self.eval(node)?,
            None => self.handling.last().cloned().into(),
        };
        let is_class = error.chain().is_some_and(|chain| chain.made().is_none())
            || self.heap.shaped(&error, Shape::Class).is_some();
        if is_class {
            error = self.call(&error, Arguments::default(), at)?;
        }
        Err(Jump::Throw(self.blame(error)))
    }

    /// Ends a loop or recursion that was cut short, as giving up would.
    pub(super) fn give_up(&mut self) -> Flow {
        let last = self.trial.as_ref().and_then(|trial| trial.last_error.clone());
        Err(Jump::Throw(Value::from(last).marked(Marks::FAILED)))
    }

    /// Throws if the failure has left null where an object is needed.
    pub(super) fn require_present(&mut self, value: &Value, class: &str) -> Result<(), Jump> {
        match self.dialect {
            _ if !(value.is_null() && value.marks.failed) => Ok(()),
            // Go panics, but can go through a nil slice or map. Rust's `None` has methods.
            Dialect::Go if class == "AttributeError" => {
                Err(Jump::Throw(self.error(&[EXIT], Value::unknown(), []).marked(Marks::FAILED)))
            }
            Dialect::Go | Dialect::Rust => Ok(()),
            _ => Err(self.misuse(class)),
        }
    }

    pub(super) fn misuse(&mut self, python_class: &str) -> Jump {
        let class = if self.is_python() { python_class } else { "TypeError" };
        let error = self.error(&library::error_classes(self, class), Value::unknown(), []);
        Jump::Throw(error.marked(Marks::FAILED))
    }
}
