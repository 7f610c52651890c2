//! Nodes that front ends make up.

use std::sync::Arc;

use crate::ir::{
    Argument, Call, Entry, Fails, Function, Head, Label, Loop, Name, Node, Op, Operator, Parameter,
    Phase, Place, Receiver, Takes, Try,
};

/// More cases than this in one `switch` or `match` are not lowered.
const MOST_CASES: usize = 256;

impl Place {
    pub(super) fn node(self, op: Op) -> Node {
        Node { op, place: self }
    }

    /// A variable that no program can name.
    pub(super) fn temporary(self) -> Name {
        format!("%{}-{}", self.start, self.end).into()
    }

    pub(super) fn name(self, name: &str) -> Node {
        self.node(Op::Name(name.into()))
    }

    pub(super) fn text(self, text: &str) -> Node {
        self.node(Op::Text(text.into()))
    }

    pub(super) fn member(self, object: Node, name: &str) -> Node {
        self.node(Op::Member(object.into(), name.into()))
    }

    pub(super) fn index(self, object: Node, key: Node) -> Node {
        self.node(Op::Index(object.into(), key.into()))
    }

    pub(super) fn declare(self, name: &str, value: Node) -> Node {
        self.node(Op::Declare(name.into(), value.into()))
    }

    pub(super) fn assign(self, target: Node, value: Node) -> Node {
        self.node(Op::Assign(target.into(), value.into()))
    }

    pub(super) fn binary(self, operator: Operator, left: Node, right: Node) -> Node {
        self.node(Op::Binary(operator, left.into(), right.into()))
    }

    pub(super) fn not(self, operand: Node) -> Node {
        self.node(Op::Not(operand.into()))
    }

    pub(super) fn call(self, callee: Node, arguments: Vec<Argument>) -> Node {
        self.node(Op::Call(Box::new(Call { callee, arguments, constructs: false })))
    }

    pub(super) fn builtin(self, name: &str, arguments: Vec<Node>) -> Node {
        let arguments = arguments.into_iter().map(Argument::Plain).collect();
        self.call(self.node(Op::Builtin(name.into())), arguments)
    }

    pub(super) fn block(self, nodes: Vec<Node>) -> Node {
        self.node(Op::Block(nodes))
    }

    pub(super) fn branch(self, test: Node, then: Node, otherwise: Option<Node>) -> Node {
        let otherwise = otherwise.unwrap_or(self.node(Op::Null));
        self.node(Op::If(Box::new([test, then, otherwise])))
    }

    pub(super) fn null(self) -> Node {
        self.node(Op::Null)
    }

    pub(super) fn numeral(self, number: usize) -> Node {
        self.node(Op::Number(number as f64))
    }

    pub(super) fn list_of(self, items: Vec<Node>) -> Node {
        self.node(Op::List(items.into_iter().map(Argument::Plain).collect()))
    }

    pub(super) fn record_of<N: AsRef<str>>(self, fields: Vec<(N, Node)>) -> Node {
        let pair = |(name, value): (N, Node)| Entry::Pair(self.text(name.as_ref()), value);
        self.node(Op::Record(fields.into_iter().map(pair).collect()))
    }

    pub(super) fn function(self, function: Function) -> Node {
        self.node(Op::Function(Arc::new(function)))
    }

    pub(super) fn attempt(self, attempt: Try) -> Node {
        self.node(Op::Try(Box::new(attempt)))
    }

    /// Text that is made of pieces.
    pub(super) fn template(self, mut pieces: Vec<Node>) -> Node {
        match pieces.as_slice() {
            [Node { op: Op::Text(_), .. }] => pieces.swap_remove(0),
            _ => self.node(Op::Template(pieces)),
        }
    }

    /// An item of what this place's temporary holds.
    pub(super) fn held_item(self, index: usize) -> Node {
        self.index(self.name(&self.temporary()), self.numeral(index))
    }

    /// A function that takes nothing, and returns a value.
    pub(super) fn thunk(self, value: Node) -> Node {
        self.function(Function::plain(
            Vec::new(),
            self.node(Op::Return(value.into())),
            Receiver::Enclosing,
            self,
        ))
    }

    /// Declares a constant whose value may name what is declared later.
    pub(super) fn constant(self, name: &str, value: Node) -> Node {
        match value.op {
            Op::Null | Op::Bool(_) | Op::Number(_) | Op::Text(_) => self.declare(name, value),
            _ => self.declare(name, self.node(Op::Lazy(self.thunk(value).into()))),
        }
    }

    /// Declares a variable that is set when it is first read, or else as its module starts.
    pub(super) fn global(self, name: &str, value: Node) -> Node {
        let set = self.constant(name, self.assign(self.name(name), value));
        self.block(vec![set, self.later(Phase::Variables, self.name(name))])
    }

    pub(super) fn later(self, phase: Phase, code: Node) -> Node {
        self.node(Op::Later(phase, self.thunk(code).into()))
    }

    pub(super) fn repeated(
        self,
        label: Label,
        head: Head,
        body: Node,
        assigned: Vec<Name>,
    ) -> Node {
        let repetition = Loop { label, head, body, otherwise: None, assigned, place: self };
        self.node(Op::Loop(Box::new(repetition)))
    }

    /// Runs the body of the first test that holds.
    pub(super) fn first_of(self, mut cases: Vec<(Node, Node)>, mut otherwise: Node) -> Node {
        if cases.len() > MOST_CASES {
            cases.truncate(MOST_CASES);
            otherwise = self.node(Op::TooDeep);
        }
        let add = |rest, (test, body): (Node, Node)| test.place.branch(test, body, Some(rest));
        cases.into_iter().rev().fold(otherwise, add)
    }
}

pub(super) fn parameter(name: Name) -> Parameter {
    Parameter { name, default: None, takes: Takes::One }
}

impl Function {
    /// A function with no name that is neither async nor a generator, and throws its errors.
    pub(super) fn plain(
        parameters: Vec<Parameter>,
        body: Node,
        receiver: Receiver,
        place: Place,
    ) -> Self {
        let (is_async, is_generator, fails) = (false, false, Fails::ByThrowing);
        Self { name: None, parameters, body, receiver, is_async, is_generator, fails, place }
    }
}
