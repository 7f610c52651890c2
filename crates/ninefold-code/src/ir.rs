//! The small form that every language is lowered to. Statements and expressions are one type.

pub(crate) mod ruby;
pub(crate) mod types;

use std::sync::Arc;

use foldhash::HashMap;

pub(crate) type Name = Arc<str>;

/// The method that initialises an instance, whatever the language calls it.
pub(crate) const CONSTRUCTOR: &str = "constructor";

/// Starts the name under which a Rust module notes what a `use` gives a name, or `* path`.
pub(crate) const IMPORTED: &str = "%use ";

/// Ends the name of a parameter that takes a context, or a web framework's state.
pub(crate) const CONTEXT_PARAMETER: &str = "#context";

/// A lowered file.
pub(crate) struct Module {
    pub body: Node,
    /// Names defined by the parts of a bundle that were skipped, with the package of each.
    pub vendored: HashMap<Name, Name>,
    pub syntax_error: Option<Place>,
}

/// A byte range of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub start: u32,
    pub end: u32,
}

pub(crate) struct Node {
    pub op: Op,
    pub place: Place,
}

/// Identifies a loop or block that can be left early.
pub(crate) type Label = u32;

pub(crate) enum Op {
    Unknown,
    /// Code that is nested too deeply to lower.
    TooDeep,
    Null,
    Bool(bool),
    Number(f64),
    Text(Name),
    Template(Vec<Node>),
    List(Vec<Argument>),
    Record(Vec<Entry>),
    Function(Arc<Function>),
    Class(Box<Class>),
    Typed(Box<types::Typed>),

    Name(Name),
    /// One of the language's own names, even if the program shadows it.
    Builtin(Name),
    Member(Box<Node>, Name),
    Index(Box<Node>, Box<Node>),
    /// A base class's member, bound to the given instance.
    Inherited(Box<Node>, Name),
    /// A member that is looked up each time it is read. With no object, a variable.
    Alias(Option<Box<Node>>, Name),
    Import(Name),
    /// What a Rust path such as `crate::store::open` names.
    Path(Name),
    /// Declares a Rust module, given its code or the import of its file.
    Module(Name, Box<Node>),
    /// A value that a function gives each time it is read.
    Lazy(Box<Node>),
    /// Calls a function once all the files of a package or crate have loaded.
    Later(Phase, Box<Node>),
    /// Copies a module's names into an object or, with none, into the scope.
    ImportAll(Option<Box<Node>>, Box<Node>),

    Declare(Name, Box<Node>),
    Assign(Box<Node>, Box<Node>),
    Update(Operator, Box<Node>, Box<Node>),

    Not(Box<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    Call(Box<Call>),
    /// Applies a decorator to a definition.
    Decorate(Box<Node>, Box<Node>),
    Await(Box<Node>),
    /// Something that may give a promise, which nothing then waits for.
    Dropped(Box<Node>),
    Yield(Box<Node>),

    Block(Vec<Node>),
    Labelled(Label, Box<Node>),
    If(Box<[Node; 3]>),
    Loop(Box<Loop>),
    Try(Box<Try>),
    /// Runs a body with a name bound to what a context manager gives.
    With(Box<Node>, Name, Box<Node>),
    Return(Box<Node>),
    /// With no value, throws the error being handled again.
    Throw(Option<Box<Node>>),
    Break(Label),
    Continue(Label),
}

/// The order in which what is put off is run.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Methods,
    Variables,
    Start,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    ShiftLeft,
    BitOr,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    InstanceOf,
    And,
    Or,
    Coalesce,
    Other,
}

pub(crate) struct Call {
    pub callee: Node,
    pub arguments: Vec<Argument>,
    pub constructs: bool,
}

pub(crate) enum Argument {
    Plain(Node),
    Spread(Node),
    Keyword(Name, Node),
    Keywords(Node),
}

pub(crate) enum Entry {
    Pair(Node, Node),
    Getter(Name, Node),
    Spread(Node),
}

pub(crate) struct Function {
    pub name: Option<Name>,
    pub parameters: Vec<Parameter>,
    pub body: Node,
    pub receiver: Receiver,
    pub is_async: bool,
    pub is_generator: bool,
    pub fails: Fails,
    /// The name, or else the whole function.
    pub place: Place,
}

/// How a function tells its caller of an error that is thrown inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fails {
    ByThrowing,
    /// In the last of so many results, as in Go.
    InLastOf(usize),
    /// In a `Result`, which is a settled promise.
    InResult,
}

/// How a function gets the object that it is called on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Receiver {
    /// It sees that of the function around it.
    Enclosing,
    /// As the variable `this`.
    This,
    FirstParameter,
}

pub(crate) struct Parameter {
    pub name: Name,
    pub default: Option<Node>,
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    One,
    Rest,
    Keywords,
    /// Every positional argument, those that other parameters take included.
    All,
}

pub(crate) struct Class {
    pub name: Name,
    pub bases: Vec<Node>,
    pub members: Vec<Member>,
    /// What a generated constructor takes, in order.
    pub fields: Vec<Name>,
}

pub(crate) struct Member {
    pub name: Name,
    pub value: Node,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Method,
    Getter,
    /// A function that is given no receiver.
    Unbound,
    /// A function whose receiver is the class.
    OfClass,
    Constant,
}

pub(crate) struct Loop {
    pub label: Label,
    pub head: Head,
    pub body: Node,
    /// Runs if the loop ends without a `break`.
    pub otherwise: Option<Node>,
    /// The variables that the loop changes.
    pub assigned: Vec<Name>,
    /// The line that opens the loop.
    pub place: Place,
}

pub(crate) enum Head {
    While {
        test: Node,
        step: Option<Node>,
        tests_first: bool,
    },
    /// If it `builds` a collection, it is a comprehension.
    Each {
        item: Name,
        of: Node,
        builds: bool,
    },
}

pub(crate) struct Try {
    pub body: Node,
    pub handlers: Vec<Handler>,
    /// Runs if the body ends normally, out of the handlers' reach.
    pub otherwise: Option<Node>,
    pub finally: Option<Node>,
    /// The variables that the body assigns.
    pub assigned: Vec<Name>,
}

pub(crate) struct Handler {
    /// With none, every error is caught.
    pub class: Option<Node>,
    pub name: Option<Name>,
    pub body: Node,
    /// The line that opens the handler.
    pub place: Place,
}
