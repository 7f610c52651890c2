//! Rust's expressions. A reference is the value that it refers to, and a future has already run.

use super::Rust;
use crate::case::pascal_case;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::{Argument, Entry, Node, Op, Operator, Place};

impl<'t> Rust<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let (at, text) = (node.place(), self.progress.text(node));
        at.node(match node.kind() {
            "identifier" | "self" | "scoped_identifier" | "generic_function" => {
                return self.path(node);
            }
            "integer_literal" | "float_literal" | "negative_literal" => {
                let digits = text.split(['u', 'i']).next().unwrap_or(text);
                number(digits.trim_end_matches("f64").trim_end_matches("f32"))
                    .map_or(Op::Unknown, Op::Number)
            }
            "string_literal" | "raw_string_literal" | "char_literal" => {
                Op::Text(unquoted(text).into())
            }
            "boolean_literal" => Op::Bool(text == "true"),
            // Unlike `None`, it is something.
            "unit_expression" => Op::Bool(true),
            "empty_statement" => Op::Null,
            "parenthesized_expression" => return self.optional(node.first_part(), at),
            "reference_expression" | "type_cast_expression" => return self.child(node, "value"),
            "await_expression" => {
                return at.builtin("%await", vec![self.optional(node.first_part(), at)]);
            }
            "try_expression" => {
                let value = self.optional(node.first_part(), at);
                return self.tried(value);
            }
            "async_block" => return at.call(self.function(node), Vec::new()),
            "closure_expression" => return self.function(node),
            "macro_invocation" => return self.invocation(node),
            "call_expression" => return self.call(node),
            "struct_expression" => return self.structure(node),
            "array_expression" if node.field("length").is_some() => Op::Unknown,
            "tuple_expression" | "array_expression" => return at.list_of(self.values(node)),
            "field_expression" => {
                let (object, name) =
                    (self.child(node, "value"), self.progress.field_text(node, "field"));
                return match number(name).filter(|_| name.starts_with(|c: char| c.is_ascii_digit()))
                {
                    Some(index) => at.index(object, at.node(Op::Number(index))),
                    None => at.member(object, &field_name(name)),
                };
            }
            "index_expression" => match node.parts()[..] {
                [list, range] if range.kind() == "range_expression" => {
                    return at.builtin("%part", vec![self.lower(list)]);
                }
                [list, key] => return at.index(self.lower(list), self.lower(key)),
                _ => Op::Unknown,
            },
            "range_expression" => return self.range(node),
            "unary_expression" => {
                let operand = self.optional(node.first_part(), at);
                return match text.chars().next() {
                    Some('!') => at.not(operand),
                    Some('-') => at.binary(Operator::Subtract, at.numeral(0), operand),
                    _ => operand,
                };
            }
            "binary_expression" => {
                let operator = operator(self.progress.field_text(node, "operator"));
                return at.binary(operator, self.child(node, "left"), self.child(node, "right"));
            }
            "assignment_expression" | "compound_assignment_expr" => {
                let (target, value) = (self.child(node, "left"), self.child(node, "right"));
                if let Op::Name(name) = &target.op {
                    self.progress.assigned.push(name.clone());
                }
                match self.progress.field_text(node, "operator").trim_end_matches('=') {
                    "" => Op::Assign(target.into(), value.into()),
                    token => Op::Update(operator(token), target.into(), value.into()),
                }
            }
            _ => Op::Unknown,
        })
    }

    pub(super) fn values(&mut self, list: Syntax<'t>) -> Vec<Node> {
        self.all(list.parts().into_iter().filter(|it| it.kind() != "attribute_item").collect())
    }

    /// A variable, or whatever a path or type names.
    pub(super) fn path(&self, node: Syntax<'t>) -> Node {
        self.named(&self.path_text(node), node.place())
    }

    pub(super) fn named(&self, path: &str, at: Place) -> Node {
        at.node(match self.state.scopes.get(path) {
            Some(local) => Op::Name(local),
            None if path == "None" => Op::Null,
            None if path.is_empty() => Op::Unknown,
            None => Op::Path(path.into()),
        })
    }

    /// A path without its generic arguments.
    pub(super) fn path_text(&self, node: Syntax<'t>) -> String {
        let (mut segments, mut next) = (Vec::new(), Some(node));
        while let Some(node) = next.take() {
            match node.kind() {
                "scoped_identifier" | "scoped_type_identifier" => {
                    segments.push(self.progress.field_text(node, "name"));
                    next = node.field("path");
                }
                "generic_function" => next = node.field("function"),
                "bracketed_type" => next = node.first_part(),
                "identifier" | "type_identifier" | "primitive_type" | "self" | "super"
                | "crate" => {
                    let name = self.progress.text(node);
                    segments.push(if name == "Self" { &self.state.owner } else { name });
                }
                _ => next = node.field("type"),
            }
        }
        segments.reverse();
        segments.join("::")
    }

    fn range(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let mut ends = self.all(node.parts()).into_iter();
        let start = ends.next().unwrap_or(at.numeral(0));
        let mut stop = ends.next().unwrap_or(at.node(Op::Number(f64::INFINITY)));
        if node.has_token("..=") {
            stop = at.binary(Operator::Add, stop, at.numeral(1));
        }
        at.builtin("range", vec![start, stop])
    }

    fn call(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(written) = node.field("function") else { return at.node(Op::Unknown) };
        let function = written
            .field("function")
            .filter(|_| written.kind() == "generic_function")
            .unwrap_or(written);
        let given =
            |rust: &mut Self| node.field("arguments").map(|it| rust.values(it)).unwrap_or_default();
        if function.kind() == "field_expression" {
            let name = match self.progress.field_text(function, "field") {
                "collect" if self.collects_every_item(node, written) => "to_vec",
                name => name,
            };
            let first = [self.child(function, "value"), at.text(name)];
            return at.builtin("%method", first.into_iter().chain(given(self)).collect());
        }
        let (callee, mut arguments) = (self.lower(function), given(self));
        let path = if let Op::Path(path) = &callee.op { path.clone() } else { "".into() };
        let name = path.rsplit("::").next().unwrap_or_default();
        if name.starts_with(char::is_uppercase) {
            return at.builtin("%construct", [callee].into_iter().chain(arguments).collect());
        }
        // The future must not run until its time limit is known.
        let is_limit =
            path.ends_with("time::timeout") || (&*path == "timeout" && !self.state.defines_timeout);
        if let Some(future) = arguments.pop_if(|_| is_limit) {
            arguments.push(future.place.thunk(future));
        }
        at.call(callee, arguments.into_iter().map(Argument::Plain).collect())
    }

    /// Whether a `collect` is seen to make something other than a `Result`, which stops at an error.
    fn collects_every_item(&self, call: Syntax<'t>, function: Syntax<'t>) -> bool {
        let declared = || call.parent().filter(|it| it.kind() == "let_declaration")?.field("type");
        let target =
            function.field("type_arguments").and_then(SyntaxExt::first_part).or_else(declared);
        target.is_some_and(|it| !self.path_text(it).ends_with("Result"))
    }

    fn structure(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let mut entries = Vec::new();
        for field in node.field("body").map(SyntaxExt::parts).unwrap_or_default() {
            let Some(value) = field.field("value").or(field.parts().pop()) else { continue };
            let name = field_name(self.progress.text(field.field("field").unwrap_or(value)));
            match field.kind() {
                "base_field_initializer" if self.progress.text(value) == "Default::default()" => {}
                "base_field_initializer" => entries.insert(0, Entry::Spread(self.lower(value))),
                _ => entries.push(Entry::Pair(at.text(&name), self.lower(value))),
            }
        }
        let kind = node.field("name").map_or(at.node(Op::Unknown), |it| self.path(it));
        at.builtin("%compose", vec![kind, at.node(Op::Record(entries))])
    }
}

pub(super) fn field_name(written: &str) -> String {
    pascal_case(written.trim_start_matches("r#"))
}

pub(super) fn unquoted(literal: &str) -> &str {
    let inner = literal.trim_start_matches(['b', 'r', '#']).trim_end_matches('#');
    inner.get(1..inner.len().saturating_sub(1)).unwrap_or_default()
}
