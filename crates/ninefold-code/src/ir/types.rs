//! The part of the shared form for languages whose code lives in declared types: Java and C#.

use std::sync::Arc;

use super::{Argument, Function, Name, Node, Place};

/// The methods that give a type's fields their first values.
pub(crate) const INSTANCE_FIELDS: &str = "%instance fields";
pub(crate) const STATIC_FIELDS: &str = "%static fields";
/// The function that holds a file's top-level statements.
pub(crate) const TOP_LEVEL: &str = "%main";

pub(crate) enum Typed {
    /// Defines a file's types.
    Unit(Arc<Unit>),
    /// Defines a type inside a function.
    Local(Arc<Definition>),
    Type(TypeName),
    /// A name that is no local variable: a field, a method, a type or a package.
    Free(Name),
    Field(Node, Name),
    /// A value with the type that it is declared to have.
    Declared(Node, TypeName),
    Invoke(Invocation),
    New(Node, Vec<Argument>),
    /// Runs a constructor of the base class, or another of the same class.
    Construct {
        of_base: bool,
        arguments: Vec<Argument>,
    },
    /// Assigns to a [`Self::Free`] name or a [`Self::Field`].
    Store(Node, Node),
    /// A method as a function.
    Reference(Node, Name),
    Is(Node, TypeName),
    /// Whether a value is the constant, or of the type, that a `case` names.
    Case(Node, Node),
}

pub(crate) struct Invocation {
    pub target: Target,
    pub name: Name,
    pub types: Vec<TypeName>,
    pub arguments: Vec<Argument>,
}

pub(crate) enum Target {
    /// The nearest type around the call that has such a method.
    Enclosing,
    Base,
    Value(Node),
}

/// A type as it is written.
#[derive(Clone)]
pub(crate) struct TypeName {
    /// With dots, and without its arguments.
    pub path: Name,
    pub arguments: Arc<[TypeName]>,
}

#[derive(Default)]
pub(crate) struct Unit {
    /// Where its names are looked for: its own package, those around it, and those it opens.
    pub packages: Vec<String>,
    /// How many of those are its own.
    pub own_packages: usize,
    /// Short names, and the types that they stand for.
    pub imports: Vec<(String, String)>,
    /// Types whose static members it imports: one by name, or all.
    pub statics: Vec<(Option<String>, String)>,
    pub types: Vec<Arc<Definition>>,
    pub top_level: Option<Arc<Function>>,
}

#[derive(Default)]
pub(crate) struct Definition {
    pub name: Name,
    /// What Lambda reports as the type of such an error.
    pub reported_as: Name,
    pub bases: Vec<TypeName>,
    /// Its first base is a class, and no interface.
    pub extends: bool,
    pub is_abstract: bool,
    /// The full name that it shares with its other parts, if it is partial.
    pub part_of: Option<String>,
    pub fields: Vec<Field>,
    /// Those that have a body, with constructors and a property's `get X` and `set X`.
    pub methods: Vec<Method>,
    pub nested: Vec<Arc<Definition>>,
}

pub(crate) struct Field {
    pub name: Name,
    pub declared: Option<TypeName>,
    pub is_static: bool,
    /// A framework sets it.
    pub is_injected: bool,
}

pub(crate) struct Method {
    pub name: Name,
    pub function: Arc<Function>,
    /// The types of the parameters that a caller gives.
    pub takes: Vec<Option<TypeName>>,
    pub returns: Option<TypeName>,
    /// The parameters, after those, that take its type arguments.
    pub generics: Vec<Name>,
    pub is_static: bool,
    pub is_private: bool,
    pub annotations: Vec<Annotation>,
    /// All of its text.
    pub extent: Place,
}

pub(crate) struct Annotation {
    pub name: Name,
    pub arguments: Vec<Argument>,
    pub place: Place,
}

impl TypeName {
    pub(crate) fn plain(path: &str) -> Self {
        Self { path: path.into(), arguments: Arc::default() }
    }

    /// Without its package.
    pub(crate) fn simple(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(
            &*self.path,
            "int" | "long" | "double" | "float" | "short" | "byte" | "decimal" | "uint"
        )
    }

    pub(crate) fn is_collection(&self) -> bool {
        let name = self.simple();
        ["[]", "List", "Set", "Collection", "Enumerable", "Iterable"]
            .iter()
            .any(|it| name.ends_with(it))
    }
}

impl Method {
    pub(crate) fn has_annotation(&self, names: &[&str]) -> bool {
        self.annotations.iter().any(|it| names.contains(&&*it.name))
    }
}
