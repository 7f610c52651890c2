//! Objects, lists and scopes, with changes that can be taken back and merged.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::pages::Pages;
use super::{Lineage, Marks, ObjectId, Value};
use crate::ir::Name;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    Record,
    List,
    Scope,
    Class,
    Instance,
}

#[derive(Clone, Default)]
pub(crate) struct Object {
    pub shape: Shape,
    pub fields: BTreeMap<Name, Value>,
    /// A list's items, a class's bases, or what a record holds under unknown keys.
    pub items: Vec<Value>,
    /// It may hold more than is listed, and a list may hold less.
    pub open: bool,
    /// Its items may be different when something fails.
    pub usual: bool,
    /// A scope's enclosing scope, or an instance's class.
    pub parent: Option<ObjectId>,
    /// Which of the survey's calls it is the reply of.
    pub reply_of: Option<u8>,
    /// An item that a list gains when something fails.
    pub unusual_item: Option<Rc<Value>>,
}

/// The objects that one branch changed, as it left them.
pub(super) type Changes = BTreeMap<ObjectId, Rc<Object>>;

#[derive(Clone)]
pub(crate) struct Heap {
    objects: Pages<Rc<Object>>,
    /// For each open branch: the first object made inside it, and older objects as they were.
    journals: Vec<(ObjectId, Changes)>,
    /// Fields and items copied, which the step budget pays for.
    pub(super) copied: u64,
}

impl Heap {
    pub(super) fn new() -> Self {
        let mut objects = Pages::default();
        for shape in [Shape::Record, Shape::Scope, Shape::List, Shape::List] {
            objects.push(Rc::new(Object { shape, ..Object::default() }));
        }
        Self { objects, journals: Vec::new(), copied: 0 }
    }

    /// The steps that a copy of the heap costs.
    pub(super) fn copy_cost(&self) -> usize {
        self.objects.full_pages() / 32
            + self.journals.iter().map(|(_, before)| before.len()).sum::<usize>() / 8
    }

    /// Makes this heap a copy of another.
    pub(super) fn restore(&mut self, saved: &Self) {
        self.objects.clone_from(&saved.objects);
        self.journals.clone_from(&saved.journals);
        self.copied = saved.copied;
    }

    pub(super) fn ids(&self) -> impl DoubleEndedIterator<Item = ObjectId> {
        (0..self.objects.len() as u32).map(ObjectId)
    }

    pub(crate) fn add(&mut self, object: Object) -> ObjectId {
        self.copied += object.size();
        self.objects.push(Rc::new(object));
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub(crate) fn copy(&mut self, id: ObjectId) -> ObjectId {
        self.add(self.get(id).clone())
    }

    pub(crate) fn scope(&mut self, parent: Option<ObjectId>) -> ObjectId {
        self.add(Object { shape: Shape::Scope, parent, ..Object::default() })
    }

    pub(crate) fn list(&mut self, mut items: Vec<Value>, mut open: bool) -> Value {
        open |= items.len() > Object::MOST_ITEMS;
        items.truncate(Object::MOST_ITEMS);
        self.add(Object { shape: Shape::List, items, open, ..Object::default() }).into()
    }

    pub(crate) fn record<'n>(
        &mut self,
        fields: impl IntoIterator<Item = (&'n str, Value)>,
        open: bool,
    ) -> Value {
        let fields = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
        self.add(Object { fields, open, ..Object::default() }).into()
    }

    pub(crate) fn get(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    /// The object that a value is, if it has this shape.
    pub(crate) fn shaped(&self, value: &Value, shape: Shape) -> Option<&Object> {
        Some(self.get(value.object()?)).filter(|object| object.shape == shape)
    }

    pub(crate) fn field(&self, id: ObjectId, name: &str) -> Option<&Value> {
        self.get(id).fields.get(name)
    }

    pub(crate) fn edit(&mut self, id: ObjectId) -> &mut Object {
        self.remember(id);
        let slot = &mut self.objects[id.0 as usize];
        if Rc::strong_count(slot) > 1 {
            self.copied += slot.size();
        }
        Rc::make_mut(slot)
    }

    pub(crate) fn set(&mut self, id: ObjectId, name: impl Into<Name>, value: Value) {
        self.edit(id).fields.insert(name.into(), value);
    }

    fn remember(&mut self, id: ObjectId) {
        if let Some((first_new, before)) = self.journals.last_mut()
            && id < *first_new
        {
            before.entry(id).or_insert_with(|| self.objects[id.0 as usize].clone());
        }
    }

    pub(super) fn begin(&mut self) {
        self.journals.push((ObjectId(self.objects.len() as u32), Changes::new()));
    }

    /// Takes back what was done since [`Self::begin`] to the objects that existed then.
    pub(super) fn take_back(&mut self) -> Changes {
        let mut changes = self.journals.pop().map(|(_, before)| before).unwrap_or_default();
        for (id, object) in &mut changes {
            std::mem::swap(object, &mut self.objects[id.0 as usize]);
        }
        changes
    }

    /// Makes each object what any one of the branches left it as.
    pub(super) fn merge(&mut self, branches: &[Changes]) {
        let mut ids: Vec<_> = branches.iter().flat_map(Changes::keys).copied().collect();
        ids.sort();
        ids.dedup();
        for id in ids {
            let current = &self.objects[id.0 as usize];
            self.copied += current.size() * branches.len() as u64;
            let versions = branches.iter().map(|changes| changes.get(&id).unwrap_or(current));
            let merged = versions.cloned().reduce(|mut merged, version| {
                if !Rc::ptr_eq(&merged, &version) {
                    Rc::make_mut(&mut merged).join(&version);
                }
                merged
            });
            if let Some(merged) = merged {
                self.remember(id);
                self.objects[id.0 as usize] = merged;
            }
        }
    }

    /// Notes that what a branch for failures changed may differ from what it is now.
    pub(super) fn mark_usual(&mut self, changes: &Changes) {
        for (&id, changed) in changes {
            let object = self.edit(id);
            object.usual |= object.items.len() != changed.items.len();
            let gained = changed.items.get(object.items.len()).cloned().map(Rc::new);
            object.unusual_item = gained.or_else(|| changed.unusual_item.clone());
            for (name, value) in &changed.fields {
                match object.fields.get_mut(name) {
                    Some(current) => current.marks.usual |= !current.same(value),
                    None if object.shape == Shape::Scope && !name.starts_with('%') => {
                        object.fields.insert(name.clone(), value.clone().marked(Marks::USUAL));
                    }
                    None => object.usual = true,
                }
            }
        }
    }
}

impl Object {
    pub(super) const MOST_ITEMS: usize = 256;

    fn size(&self) -> u64 {
        (self.fields.len() + self.items.len()) as u64
    }

    pub(crate) fn push(&mut self, item: Value) {
        if self.items.len() < Self::MOST_ITEMS {
            self.items.push(item);
        } else {
            self.open = true;
        }
    }

    /// The marks of anything worked out from how much it holds.
    pub(crate) fn marks(&self) -> Marks {
        let failed = self.items.iter().any(|item| item.marks.failed);
        Marks { failed, usual: self.usual, ..Marks::default() }
    }

    /// Any one of its items or fields.
    pub(crate) fn any_value(&self) -> Value {
        let filler = Lineage { is_filler: true, ..Lineage::NONE };
        let rest = (self.open || self.fields.len() > Self::MOST_ITEMS)
            .then(|| Value::unknown().descended(filler));
        let fields = self.fields.values().take(Self::MOST_ITEMS);
        Value::any_of(self.items.iter().chain(fields).cloned().chain(rest))
    }

    fn join(&mut self, other: &Self) {
        // A variable that one branch leaves unset is not read afterwards, but a key may be.
        let absent = |value: &Value, shape| match shape {
            Shape::Record => value.clone().join(Value::null()),
            _ => value.clone(),
        };
        for (name, value) in &mut self.fields {
            match other.fields.get(name) {
                Some(theirs) if value.same(theirs) => value.marks = Marks::either(value, theirs),
                Some(theirs) => *value = value.clone().join(theirs.clone()),
                None => *value = absent(value, self.shape),
            }
        }
        for (name, value) in &other.fields {
            if !self.fields.contains_key(name) {
                self.fields.insert(name.clone(), absent(value, self.shape));
            }
        }
        self.open |= other.open || self.items.len() != other.items.len();
        self.usual |= other.usual;
        self.unusual_item = self.unusual_item.take().or_else(|| other.unusual_item.clone());
        for (index, theirs) in other.items.iter().enumerate() {
            match self.items.get_mut(index) {
                Some(item) => *item = item.clone().join(theirs.clone()),
                None => self.items.push(theirs.clone()),
            }
        }
    }
}
