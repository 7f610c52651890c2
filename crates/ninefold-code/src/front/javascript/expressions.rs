//! The expressions of JavaScript and TypeScript.

use super::{JavaScript, dropped, is_compiler_helper};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::{Argument, CONSTRUCTOR, Call, Entry, Node, Op, Operator, Place};

impl<'t> JavaScript<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let op = match node.kind() {
            "identifier" | "this" | "shorthand_property_identifier" => self.identifier(node),
            "number" => number(self.progress.text(node)).map_or(Op::Unknown, Op::Number),
            "true" => Op::Bool(true),
            "false" => Op::Bool(false),
            "null" | "undefined" | "empty_statement" => Op::Null,
            "string" => Op::Text(self.unquoted(node).into()),
            "string_fragment" | "escape_sequence" => Op::Text(self.progress.text(node).into()),
            "template_string" => Op::Template(self.all(node.parts())),
            "regex" => {
                let parts =
                    ["pattern", "flags"].map(|it| at.text(self.progress.field_text(node, it)));
                return at.builtin("RegExp", parts.into());
            }
            "parenthesized_expression"
            | "template_substitution"
            | "computed_property_name"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression"
            | "instantiation_expression" => return self.optional(node.first_part(), at),
            "type_assertion" => return self.optional(node.parts().pop(), at),
            "sequence_expression" => Op::Block(self.all(node.parts())),
            "array" => Op::List(self.arguments(Some(node))),
            "object" => Op::Record(node.parts().into_iter().map(|it| self.entry(it)).collect()),
            "function_expression" | "generator_function" if node.field("name").is_some() => {
                // Its own name is in scope for it, which is how an inner function recurses.
                let name = self.progress.field_text(node, "name");
                return at
                    .builtin("%named", vec![self.function(node), at.text(&self.variable(name))]);
            }
            "arrow_function" | "function_expression" | "generator_function" => {
                return self.function(node);
            }
            "class" => return self.class(node),
            "super" => Op::Inherited(at.name("this").into(), CONSTRUCTOR.into()),
            "member_expression" => {
                let name = self.progress.field_text(node, "property").into();
                match self.progress.field_text(node, "object") {
                    "super" => Op::Inherited(at.name("this").into(), name),
                    _ => Op::Member(self.object(node).into(), name),
                }
            }
            "subscript_expression" => {
                return at.index(self.object(node), self.child(node, "index"));
            }
            "call_expression" | "new_expression" => self.call(node),
            "assignment_expression" => {
                let value = self.child(node, "right");
                return self.bind(node.field("left").unwrap_or(node), value, false);
            }
            "augmented_assignment_expression" => {
                let token = self.progress.field_text(node, "operator").trim_end_matches('=');
                let value = self.child(node, "right");
                self.update(operator(token), node, "left", value)
            }
            "update_expression" => return self.step(node),
            "binary_expression" => {
                let operator = operator(self.progress.field_text(node, "operator"));
                return at.binary(operator, self.child(node, "left"), self.child(node, "right"));
            }
            "unary_expression" => return self.unary(node),
            "await_expression" => Op::Await(self.optional(node.first_part(), at).into()),
            "yield_expression" => {
                let value = self.optional(node.first_part(), at).into();
                if self.yield_awaits { Op::Await(value) } else { Op::Yield(value) }
            }
            _ => Op::Unknown,
        };
        at.node(op)
    }

    /// The object of a member. Behind `?.` it stands in a block, where it may be null.
    fn object(&mut self, access: Syntax<'t>) -> Node {
        let object = self.child(access, "object");
        if access.field("optional_chain").is_some() {
            object.place.block(vec![object])
        } else {
            object
        }
    }

    fn identifier(&mut self, node: Syntax<'t>) -> Op {
        let name = self.progress.text(node);
        self.uses_arguments |= name == "arguments";
        match name {
            "undefined" => Op::Null,
            "Infinity" => Op::Number(f64::INFINITY),
            _ if name == "require" || is_compiler_helper(name) => Op::Builtin(name.into()),
            _ => Op::Name(self.variable(name)),
        }
    }

    fn call(&mut self, node: Syntax<'t>) -> Op {
        let at = node.place();
        let constructs = node.kind() == "new_expression";
        let field = if constructs { "constructor" } else { "function" };
        let written = self.progress.field_text(node, field).trim_end_matches(')');
        let callee = match written {
            "import" => at.node(Op::Builtin("%import".into())),
            _ => self.child(node, field),
        };
        let outer = self.yield_awaits;
        self.yield_awaits |= written.ends_with("__awaiter") || written == "__async";
        let arguments = self.arguments(node.field("arguments"));
        self.yield_awaits = outer;
        let call = |callee| Op::Call(Box::new(Call { callee, arguments, constructs }));
        match callee.op {
            // The TypeScript grammar reads `await f<T>(x)` as `(await f)<T>(x)`.
            Op::Await(inner) if written.starts_with("await") => {
                Op::Await(at.node(call(*inner)).into())
            }
            _ => call(callee),
        }
    }

    fn arguments(&mut self, list: Option<Syntax<'t>>) -> Vec<Argument> {
        let argument = |node: Syntax<'t>| match node.kind() {
            "spread_element" => Argument::Spread(self.optional(node.first_part(), node.place())),
            _ => Argument::Plain(self.lower(node)),
        };
        list.map(SyntaxExt::parts).unwrap_or_default().into_iter().map(argument).collect()
    }

    pub(super) fn key(&mut self, key: Option<Syntax<'t>>, at: Place) -> Node {
        match key {
            Some(key) if key.kind().ends_with("identifier") => at.text(self.progress.text(key)),
            _ => self.optional(key, at),
        }
    }

    fn entry(&mut self, node: Syntax<'t>) -> Entry {
        let at = node.place();
        match node.kind() {
            "pair" => Entry::Pair(self.key(node.field("key"), at), self.child(node, "value")),
            "method_definition" if node.has_token("get") => {
                Entry::Getter(self.progress.field_text(node, "name").into(), self.function(node))
            }
            "method_definition" => {
                Entry::Pair(self.key(node.field("name"), at), self.function(node))
            }
            "spread_element" => Entry::Spread(self.optional(node.first_part(), at)),
            _ => Entry::Pair(self.key(Some(node), at), self.lower(node)),
        }
    }

    fn update(&mut self, operator: Operator, node: Syntax<'t>, target: &str, value: Node) -> Op {
        self.progress.assigned.push(self.variable(self.progress.field_text(node, target)));
        Op::Update(operator, self.child(node, target).into(), value.into())
    }

    /// `++` and `--`.
    fn step(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let by = if self.progress.field_text(node, "operator") == "++" { 1.0 } else { -1.0 };
        let updated =
            at.node(self.update(Operator::Add, node, "argument", at.node(Op::Number(by))));
        if self.progress.text(node).starts_with(['+', '-']) {
            return updated;
        }
        at.binary(Operator::Subtract, updated, at.node(Op::Number(by)))
    }

    fn unary(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let operand = self.child(node, "argument");
        match self.progress.field_text(node, "operator") {
            "!" => at.not(operand),
            "-" => at.binary(Operator::Subtract, at.numeral(0), operand),
            "+" => at.builtin("Number", vec![operand]),
            "typeof" => at.builtin("%typeof", vec![operand]),
            "void" => at.block(vec![dropped(operand), at.null()]),
            "delete" => at.assign(operand, at.null()),
            _ => at.block(vec![operand, at.node(Op::Unknown)]),
        }
    }
}
