//! What the front ends share: reading tree-sitter's nodes, and the state of a lowering.

use crate::ir::{Fails, Function, Label, Name, Node, Op, Operator, Parameter, Place, Receiver};

pub(super) type Syntax<'t> = tree_sitter::Node<'t>;

/// Deeper code is lowered to an unknown value, which bounds every later recursion over it.
const DEEPEST: usize = 400;
/// How many of a loop's variables are tracked.
const MOST_ASSIGNED: usize = 48;

pub(super) trait SyntaxExt<'t> {
    fn place(self) -> Place;
    /// From the node's start to the start of its body.
    fn heading(self, body: Option<Syntax<'t>>, text: &str) -> Place;
    fn field(self, name: &str) -> Option<Syntax<'t>>;
    fn fields(self, name: &str) -> Vec<Syntax<'t>>;
    /// Named children, without comments.
    fn parts(self) -> Vec<Syntax<'t>>;
    fn first_part(self) -> Option<Syntax<'t>>;
    fn part(self, kind: &str) -> Option<Syntax<'t>>;
    /// All children, keywords and punctuation included.
    fn tokens(self) -> Vec<Syntax<'t>>;
    fn has_token(self, kind: &str) -> bool;
}

impl<'t> SyntaxExt<'t> for Syntax<'t> {
    fn place(self) -> Place {
        Place { start: self.start_byte() as u32, end: self.end_byte() as u32 }
    }

    fn heading(self, body: Option<Syntax<'t>>, text: &str) -> Place {
        let end = body.map_or(self.end_byte(), |body| body.start_byte());
        let line = text.get(self.start_byte()..end).and_then(|heading| heading.lines().next());
        let length = line.unwrap_or_default().trim_end_matches([' ', ':', '\r']).len();
        Place { start: self.start_byte() as u32, end: (self.start_byte() + length) as u32 }
    }

    fn field(self, name: &str) -> Option<Syntax<'t>> {
        self.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Syntax<'t>> {
        self.children_by_field_name(name, &mut self.walk()).collect()
    }

    fn parts(self) -> Vec<Syntax<'t>> {
        let matters = |child: &Syntax<'t>| !child.is_extra() || child.is_error();
        self.named_children(&mut self.walk()).filter(matters).collect()
    }

    fn first_part(self) -> Option<Syntax<'t>> {
        self.named_child(0)
            .filter(|first| !first.is_extra())
            .or_else(|| self.parts().first().copied())
    }

    fn part(self, kind: &str) -> Option<Syntax<'t>> {
        self.named_children(&mut self.walk()).find(|child| child.kind() == kind)
    }

    fn tokens(self) -> Vec<Syntax<'t>> {
        self.children(&mut self.walk()).collect()
    }

    fn has_token(self, kind: &str) -> bool {
        self.children(&mut self.walk()).any(|child| child.kind() == kind)
    }
}

/// A front end.
pub(super) trait Lowering<'t> {
    fn progress(&mut self) -> &mut Progress<'t>;

    /// Lowers one node, and calls [`Self::lower`] for its children.
    fn translate(&mut self, node: Syntax<'t>) -> Node;

    fn lower(&mut self, node: Syntax<'t>) -> Node {
        if !self.progress().descend() {
            return node.place().node(Op::TooDeep);
        }
        let lowered = self.translate(node);
        self.progress().ascend();
        lowered
    }

    fn optional(&mut self, node: Option<Syntax<'t>>, at: Place) -> Node {
        node.map_or(at.null(), |node| self.lower(node))
    }

    fn child(&mut self, node: Syntax<'t>, field: &str) -> Node {
        node.field(field).map_or(node.place().node(Op::Unknown), |child| self.lower(child))
    }

    fn all(&mut self, nodes: Vec<Syntax<'t>>) -> Vec<Node> {
        nodes.into_iter().map(|node| self.lower(node)).collect()
    }
}

/// The state of one file's lowering that does not depend on the language.
pub(super) struct Progress<'t> {
    pub source: &'t str,
    depth: usize,
    /// The loops around the current node, innermost last.
    pub loops: Vec<Label>,
    /// Every variable assigned so far, in order.
    pub assigned: Vec<Name>,
}

impl<'t> Progress<'t> {
    pub(super) fn new(source: &'t str) -> Self {
        Self { source, depth: 0, loops: Vec::new(), assigned: Vec::new() }
    }

    pub(super) fn text(&self, node: Syntax<'_>) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field_text(&self, node: Syntax<'_>, field: &str) -> &'t str {
        node.field(field).map_or("", |child| self.text(child))
    }

    /// A function that is neither async nor a generator. Its place is its name's, if it has one.
    pub(super) fn function(
        &self,
        name: Option<Syntax<'t>>,
        parameters: Vec<Parameter>,
        body: Node,
        receiver: Receiver,
        fails: Fails,
        at: Place,
    ) -> Node {
        at.function(Function {
            name: name.map(|name| self.text(name).into()),
            fails,
            ..Function::plain(parameters, body, receiver, name.map_or(at, SyntaxExt::place))
        })
    }

    /// Goes one level down, if the limit allows. Pair with [`Self::ascend`].
    pub(super) fn descend(&mut self) -> bool {
        let allowed = self.depth < DEEPEST;
        self.depth += usize::from(allowed);
        allowed
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Starts a loop. Hand the result to [`Self::close_loop`].
    pub(super) fn open_loop(&mut self, label: Label) -> usize {
        self.loops.push(label);
        self.assigned.len()
    }

    /// The variables that the loop assigns.
    pub(super) fn close_loop(&mut self, opened: usize) -> Vec<Name> {
        self.loops.pop();
        self.assigned_since(opened)
    }

    /// The variables assigned since the list of them had this length.
    pub(super) fn assigned_since(&mut self, length: usize) -> Vec<Name> {
        let mut names = self.assigned.split_off(length.min(self.assigned.len()));
        names.sort();
        names.dedup();
        names.truncate(MOST_ASSIGNED);
        self.assigned.extend(names.iter().cloned());
        names
    }
}

/// The operator that a token spells. The languages agree wherever they share one.
pub(super) fn operator(token: &str) -> Operator {
    match token {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "//" => Operator::FloorDivide,
        "%" => Operator::Remainder,
        "**" => Operator::Power,
        "<<" => Operator::ShiftLeft,
        "|" => Operator::BitOr,
        "&" => Operator::BitAnd,
        "==" | "===" | "is" => Operator::Equal,
        "!=" | "!==" | "is not" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "in" => Operator::In,
        "instanceof" => Operator::InstanceOf,
        "&&" | "and" => Operator::And,
        "||" | "or" => Operator::Or,
        "??" => Operator::Coalesce,
        _ => Operator::Other,
    }
}

pub(super) fn number(literal: &str) -> Option<f64> {
    let digits = literal.replace('_', "");
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok().map(|value| value as f64),
        None => digits.parse().ok(),
    }
}
