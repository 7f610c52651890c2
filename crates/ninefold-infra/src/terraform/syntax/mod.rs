//! One spanned form for Terraform's native and JSON syntaxes.

mod json;
mod native;

use std::sync::Arc;

pub(crate) use hcl_edit::expr::BinaryOperator as Operator;
use ninefold_syntax::{Source, Span, SyntaxError};

pub(super) use self::json::literal;
pub(super) use self::native::{parse_expression, parse_template};

#[derive(Clone, Default)]
pub(crate) struct Body {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: Arc<str>,
    pub(crate) name_span: Span,
    pub(crate) value: Expr,
}

#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) kind: Arc<str>,
    pub(crate) labels: Vec<Arc<str>>,
    /// Its keyword and labels.
    pub(crate) header: Span,
    pub(crate) extent: Span,
    pub(crate) body: Body,
}

#[derive(Clone)]
pub(crate) struct Expr {
    pub(crate) form: Form,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) enum Form {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    /// Parts to be joined as text. Directives become conditionals and loops.
    Template(Vec<Expr>),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Name(Arc<str>),
    Traversal(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, and its two results.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    /// The block with this address. A plan's references are resolved as it is read.
    Declared(String),
    /// Something that has no value here, and why.
    Unknown(Arc<str>),
}

#[derive(Clone)]
pub(crate) enum Step {
    Attribute(Arc<str>),
    Index(Expr),
    /// `[*]`, which takes all the steps after it.
    Splat,
    /// `.*`, which takes only the attributes after it.
    AttributeSplat,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub(crate) expands: bool,
}

#[derive(Clone)]
pub(crate) struct For {
    pub(crate) key_name: Option<Arc<str>>,
    pub(crate) value_name: Arc<str>,
    pub(crate) collection: Expr,
    /// Set if it makes an object.
    pub(crate) key: Option<Expr>,
    pub(crate) value: Expr,
    pub(crate) groups: bool,
    pub(crate) condition: Option<Expr>,
}

impl Body {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| &*attribute.name == name)
    }

    /// An attribute that is written as a plain string.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.value.as_word()
    }
}

impl Attribute {
    /// Its name and value.
    pub(crate) fn span(&self) -> Span {
        self.name_span.through(&self.value.span)
    }
}

impl Block {
    pub(crate) fn label(&self, at: usize) -> &str {
        self.labels.get(at).map_or("", |label| label)
    }

    /// The name of the blocks that it stands for, be it dynamic or not.
    pub(crate) fn name(&self) -> &str {
        if &*self.kind == "dynamic" { self.label(0) } else { &self.kind }
    }

    /// How a resource, a data source or a module call is referred to in its module.
    pub(crate) fn address(&self) -> String {
        match (&*self.kind, &self.labels[..]) {
            // A plan has each instance under an address of its own.
            (_, [_, _, address]) => address.to_string(),
            ("resource", _) => self.labels.join("."),
            (kind, _) => format!("{kind}.{}", self.labels.join(".")),
        }
    }
}

impl Expr {
    /// A string or a bare name.
    pub(crate) fn as_word(&self) -> Option<&str> {
        match &self.form {
            Form::Text(word) | Form::Name(word) => Some(word),
            _ => None,
        }
    }
}

/// Parses a module's file, or a file of values for variables.
pub(super) fn parse(source: &Source) -> Result<Body, SyntaxError> {
    match source.path().as_str() {
        path if path.ends_with(".tfvars.json") => json::parse_values(source),
        path if path.ends_with(".json") => json::parse_module(source),
        _ => native::parse_body(source),
    }
}
