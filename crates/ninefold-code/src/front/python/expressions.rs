//! Python's expressions.

use super::Python;
use super::definitions::member_name;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::{Argument, Entry, Head, Node, Op, Operator};

impl<'t> Python<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let op = match node.kind() {
            "identifier" => Op::Name(self.progress.text(node).into()),
            "integer" | "float" => number(self.progress.text(node)).map_or(Op::Unknown, Op::Number),
            "true" => Op::Bool(true),
            "false" => Op::Bool(false),
            "none" | "pass_statement" => Op::Null,
            "string" => return self.string(node),
            "concatenated_string" => Op::Template(self.all(node.parts())),
            "parenthesized_expression" => return self.optional(node.first_part(), at),
            "list" | "tuple" | "set" | "expression_list" => Op::List(self.arguments(node)),
            "dictionary" => Op::Record(node.parts().into_iter().map(|it| self.entry(it)).collect()),
            "list_comprehension"
            | "set_comprehension"
            | "generator_expression"
            | "dictionary_comprehension" => return self.comprehension(node),
            "lambda" => return self.function(node),
            "attribute" => self.attribute(node),
            "subscript" => {
                if let Some(slice) = node.field("subscript").filter(|it| it.kind() == "slice") {
                    let is_tail =
                        slice.tokens().len() == 2 && self.progress.text(slice).ends_with(':');
                    let start = self.optional(slice.first_part().filter(|_| is_tail), at);
                    let method = at.member(self.child(node, "value"), "slice");
                    return at.call(method, vec![Argument::Plain(start)]);
                }
                return at.index(self.child(node, "value"), self.child(node, "subscript"));
            }
            "call" => {
                let callee = self.child(node, "function");
                let arguments = match node.field("arguments") {
                    Some(list) if list.kind() == "argument_list" => self.arguments(list),
                    generator => vec![Argument::Plain(self.optional(generator, at))],
                };
                return at.call(callee, arguments);
            }
            "assignment" | "named_expression" => {
                let target = node.field("left").or(node.field("name"));
                let value = node.field("right").or(node.field("value"));
                let Some((target, value)) = target.zip(value) else { return at.null() };
                let value = self.lower(value);
                return self.bind(target, value);
            }
            "augmented_assignment" => {
                self.progress.assigned.push(self.progress.field_text(node, "left").into());
                let token = self.progress.field_text(node, "operator").trim_end_matches('=');
                let (target, value) = (self.child(node, "left"), self.child(node, "right"));
                Op::Update(operator(token), target.into(), value.into())
            }
            "binary_operator" | "boolean_operator" => {
                let operator = operator(self.progress.field_text(node, "operator"));
                return at.binary(operator, self.child(node, "left"), self.child(node, "right"));
            }
            "unary_operator" => {
                let operator = operator(self.progress.field_text(node, "operator"));
                return at.binary(operator, at.numeral(0), self.child(node, "argument"));
            }
            "not_operator" => return at.not(self.child(node, "argument")),
            "comparison_operator" => return self.comparison(node),
            "conditional_expression" => match <[Node; 3]>::try_from(self.all(node.parts())) {
                Ok([then, test, otherwise]) => return at.branch(test, then, Some(otherwise)),
                Err(_) => Op::Unknown,
            },
            "await" => Op::Await(self.optional(node.first_part(), at).into()),
            "yield" => {
                self.function.yields = true;
                Op::Yield(self.optional(node.first_part(), at).into())
            }
            _ => Op::Unknown,
        };
        at.node(op)
    }

    fn attribute(&mut self, node: Syntax<'t>) -> Op {
        let name = member_name(self.progress.field_text(node, "attribute")).into();
        if self.progress.field_text(node, "object").starts_with("super(")
            && node
                .field("object")
                .is_some_and(|it| self.progress.field_text(it, "function") == "super")
        {
            return Op::Inherited(node.place().name(self.function.first_parameter).into(), name);
        }
        Op::Member(self.child(node, "object").into(), name)
    }

    fn string(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let mut pieces = Vec::new();
        for part in node.parts() {
            match part.kind() {
                "string_content" => pieces.push(at.text(self.progress.text(part))),
                "interpolation" => {
                    let value = self.child(part, "expression");
                    let format = self.progress.field_text(part, "format_specifier");
                    pieces.push(match format.starts_with(":%") {
                        true => at.call(
                            at.member(value, "strftime"),
                            vec![Argument::Plain(at.text(format))],
                        ),
                        false => value,
                    });
                }
                _ => {}
            }
        }
        at.template(pieces)
    }

    fn arguments(&mut self, list: Syntax<'t>) -> Vec<Argument> {
        let argument = |node: Syntax<'t>| match node.kind() {
            "keyword_argument" => {
                let name = self.progress.field_text(node, "name").into();
                Argument::Keyword(name, self.child(node, "value"))
            }
            "list_splat" => Argument::Spread(self.optional(node.first_part(), node.place())),
            "dictionary_splat" => {
                Argument::Keywords(self.optional(node.first_part(), node.place()))
            }
            _ => Argument::Plain(self.lower(node)),
        };
        list.parts().into_iter().map(argument).collect()
    }

    fn entry(&mut self, node: Syntax<'t>) -> Entry {
        match node.kind() {
            "pair" => Entry::Pair(self.child(node, "key"), self.child(node, "value")),
            _ => Entry::Spread(self.optional(node.first_part(), node.place())),
        }
    }

    fn comparison(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let compare = |token: Syntax<'t>, left, right| match token.kind() {
            "not in" => at.not(at.binary(Operator::In, left, right)),
            spelled => token.place().binary(operator(spelled), left, right),
        };
        let mut operands = self.all(node.parts()).into_iter();
        match (node.fields("operators").as_slice(), operands.next(), operands.next()) {
            (&[token], Some(left), Some(right)) => compare(token, left, right),
            (&[first, second], Some(left), Some(middle)) => {
                let right = operands.next().unwrap_or(at.node(Op::Unknown));
                let lower = compare(first, left, at.declare(&at.temporary(), middle));
                at.binary(Operator::And, lower, compare(second, at.name(&at.temporary()), right))
            }
            _ => at.node(Op::Unknown),
        }
    }

    /// Lowers to loops that fill a temporary.
    fn comprehension(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let result = || at.name(&at.temporary());
        let (empty, mut body) = match node.field("body") {
            Some(pair) if pair.kind() == "pair" => {
                let slot = at.index(result(), self.child(pair, "key"));
                (Op::Record(Vec::new()), at.assign(slot, self.child(pair, "value")))
            }
            item => {
                let item = Argument::Plain(self.optional(item, at));
                (Op::List(Vec::new()), at.call(at.member(result(), "append"), vec![item]))
            }
        };
        for clause in node.parts().into_iter().skip(1).take(16).rev() {
            let place = clause.place();
            body = match clause.field("left") {
                Some(target) => {
                    let head = Head::Each {
                        item: place.temporary(),
                        of: self.child(clause, "right"),
                        builds: true,
                    };
                    let bind = self.bind(target, place.name(&place.temporary()));
                    place.repeated(place.start, head, place.block(vec![bind, body]), Vec::new())
                }
                None => place.branch(self.optional(clause.first_part(), place), body, None),
            };
        }
        at.block(vec![at.declare(&at.temporary(), at.node(empty)), body, result()])
    }
}
