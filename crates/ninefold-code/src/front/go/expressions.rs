//! Go's expressions. A pointer is the value that it points to.

use super::declarations::is_numeric;
use super::{Go, names_an_error};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::{Argument, Entry, Node, Op, Operator, Place};

/// Functions whose names start so fill in what they are given a pointer to.
const DECODERS: [&str; 9] = [
    "Unmarshal",
    "Decode",
    "Bind",
    "ShouldBind",
    "Scan",
    "Parse",
    "Process",
    "MustProcess",
    "ReadEnv",
];

impl<'t> Go<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let (at, text) = (node.place(), self.progress.text(node));
        at.node(match node.kind() {
            "identifier" | "type_identifier" => return self.name(text, at),
            "int_literal" | "float_literal" => number(text).map_or(Op::Unknown, Op::Number),
            "interpreted_string_literal" | "raw_string_literal" => {
                Op::Text(text.get(1..text.len().saturating_sub(1)).unwrap_or_default().into())
            }
            "true" | "false" => Op::Bool(text == "true"),
            "nil" | "empty_statement" => Op::Null,
            "iota" => return at.numeral(self.iota),
            "parenthesized_expression" | "literal_element" => {
                return self.optional(node.first_part(), at);
            }
            "type_conversion_expression" => return self.conversion(node),
            "type_assertion_expression" => return self.child(node, "operand"),
            "type_instantiation_expression" | "qualified_type" | "generic_type" => {
                return self.type_of(node.field("type").or(Some(node)), at);
            }
            "func_literal" => return self.function(node),
            "composite_literal" => {
                return self.composite(node.field("type"), node.field("body"), at);
            }
            "selector_expression" => {
                return at
                    .member(self.child(node, "operand"), self.progress.field_text(node, "field"));
            }
            "index_expression" => {
                return at.index(self.child(node, "operand"), self.child(node, "index"));
            }
            "slice_expression" => return at.builtin("%part", vec![self.child(node, "operand")]),
            "call_expression" => return self.call(node),
            "unary_expression" => {
                let operand = self.child(node, "operand");
                return match self.progress.field_text(node, "operator") {
                    "!" => at.not(operand),
                    "-" => at.binary(Operator::Subtract, at.numeral(0), operand),
                    "<-" => at.builtin("%receive", vec![operand]),
                    _ => operand,
                };
            }
            "binary_expression" => return self.binary(node),
            _ => Op::Unknown,
        })
    }

    pub(super) fn name(&self, name: &str, at: Place) -> Node {
        at.node(match (self.scopes.get(name), self.imports.get(name)) {
            (Some(local), _) => Op::Name(local),
            (None, Some(&path)) => Op::Import(path.into()),
            (None, None) => Op::Name(name.into()),
        })
    }

    fn binary(&mut self, node: Syntax<'t>) -> Node {
        let (at, token) = (node.place(), self.progress.field_text(node, "operator"));
        let (left, right) = (self.child(node, "left"), self.child(node, "right"));
        let is_equality = matches!(token, "==" | "!=");
        let is_error = names_an_error(self.progress.field_text(node, "left"));
        let equal = match (&left.op, &right.op) {
            (_, Op::Null) if is_equality && is_error => at.not(at.builtin("%is error", vec![left])),
            (_, Op::Null) if is_equality => at.builtin("%is nil", vec![left]),
            (Op::Null, _) if is_equality => at.builtin("%is nil", vec![right]),
            _ if is_equality && is_error => at.builtin("%is same error", vec![left, right]),
            _ => return at.binary(operator(token), left, right),
        };
        if token == "==" { equal } else { at.not(equal) }
    }

    fn conversion(&mut self, node: Syntax<'t>) -> Node {
        let operand = self.child(node, "operand");
        match node.field("type").filter(|it| it.kind() == "generic_type") {
            // A generic function with one argument reads as a conversion.
            Some(generic) => node
                .place()
                .call(self.type_of(Some(generic), node.place()), vec![Argument::Plain(operand)]),
            None => operand,
        }
    }

    fn call(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let written = node.field("arguments").map(SyntaxExt::parts).unwrap_or_default();
        let Some(mut function) = node.field("function") else { return at.node(Op::Unknown) };
        // `Decode[Order](body)` is a call of `Decode`.
        let is_generic = |it: &Syntax<'t>| {
            let index = self.progress.field_text(*it, "index");
            it.kind() == "index_expression"
                && self.scopes.get(self.progress.field_text(*it, "operand")).is_none()
                && index.starts_with(char::is_uppercase)
        };
        function = Some(function)
            .filter(is_generic)
            .and_then(|it| it.field("operand"))
            .unwrap_or(function);
        let (name, method) =
            (self.progress.text(function), self.progress.field_text(function, "field"));
        match (name, &written[..]) {
            ("new", &[kind]) => return self.zero(Some(kind), at),
            ("make", &[kind, ..]) => {
                let is_empty = written.get(1).is_none_or(|it| self.progress.text(*it) == "0");
                return match kind.kind() {
                    "channel_type" => at.builtin("%channel", Vec::new()),
                    "slice_type" if !is_empty => at.builtin("%part", vec![at.list_of(Vec::new())]),
                    _ => self.zero(Some(kind), at),
                };
            }
            ("string" | "error" | "any", &[only]) => return self.lower(only),
            (kind, &[only]) if is_numeric(kind) => return self.lower(only),
            ("errors.As", &[error, target]) => return self.error_as(error, target, at),
            _ => {}
        }
        let callee = self.lower(function);
        let arguments = written.iter().map(|&it| match it.kind() {
            "variadic_argument" => Argument::Spread(self.optional(it.first_part(), at)),
            _ => Argument::Plain(self.lower(it)),
        });
        let call = at.call(callee, arguments.collect());
        let decodes = DECODERS.iter().any(|start| method.starts_with(start));
        let is_filled = |it: &&Syntax<'t>| match self.progress.field_text(**it, "operator") {
            "&" => {
                it.byte_range().len() < 80
                    && it.field("operand").is_some_and(|it| it.kind() != "composite_literal")
            }
            _ => {
                it.kind() == "identifier"
                    && (method == "Decode" || method.starts_with("Unmarshal"))
                    && Some(*it) == written.last()
            }
        };
        let targets: Vec<_> = written.iter().filter(is_filled).copied().collect();
        if targets.is_empty() {
            return call;
        }
        let result = || at.name(&at.temporary());
        let mut steps = vec![at.declare(&at.temporary(), call)];
        for target in targets {
            let filled = at.builtin(
                if decodes { "%decoded" } else { "%lent" },
                vec![self.lower(target), result()],
            );
            steps.push(at.assign(self.lower(target), filled));
        }
        steps.push(result());
        at.block(steps)
    }

    /// `errors.As(err, &target)`, which tests for the type that the target is declared with.
    fn error_as(&mut self, error: Syntax<'t>, target: Syntax<'t>, at: Place) -> Node {
        let target = target.field("operand").unwrap_or(target);
        let local = self.scopes.get(self.progress.text(target));
        let kind = match local.as_ref().and_then(|name| self.types.get(name)) {
            Some(&declared) => self.type_of(Some(declared), at),
            None => self.lower(target),
        };
        let found = at.builtin("%error as", vec![self.lower(error), kind]);
        let part = |index| at.held_item(index);
        let set = local.map_or(at.null(), |name| at.assign(at.name(&name), part(0)));
        at.block(vec![at.declare(&at.temporary(), found), set, part(1)])
    }

    fn composite(&mut self, kind: Option<Syntax<'t>>, body: Option<Syntax<'t>>, at: Place) -> Node {
        if !self.progress.descend() {
            return at.node(Op::TooDeep);
        }
        let kind = kind
            .map(|it| if it.kind() == "pointer_type" { it.first_part().unwrap_or(it) } else { it });
        let inner = kind.and_then(|it| it.field("element").or(it.field("value")));
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        for element in body.map(SyntaxExt::parts).unwrap_or_default() {
            let value = element.field("value").unwrap_or(element);
            let value = match value.first_part().filter(|it| it.kind() == "literal_value") {
                Some(elided) => self.composite(inner, Some(elided), elided.place()),
                None => self.lower(value),
            };
            match element.field("key") {
                Some(key) if inner.is_none() && key.part("identifier").is_some() => {
                    entries.push(Entry::Pair(at.text(self.progress.text(key)), value));
                }
                Some(key) => entries.push(Entry::Pair(self.lower(key), value)),
                None => items.push(value),
            }
        }
        self.progress.ascend();
        let is_list = !items.is_empty() || kind.is_some_and(|it| it.field("element").is_some());
        let contents = if is_list && entries.is_empty() {
            at.list_of(items)
        } else {
            at.node(Op::Record(entries))
        };
        match kind.filter(|_| inner.is_none()) {
            Some(_) => at.builtin("%compose", vec![self.type_of(kind, at), contents]),
            None => contents,
        }
    }
}
