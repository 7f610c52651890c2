//! Names, literals, operators and assignments.

use super::{Managed, field_of};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::types::{Target, TypeName, Typed};
use crate::ir::{Argument, Node, Op, Operator};

impl<'t> Managed<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let op = match node.kind() {
            "identifier" | "type_identifier" => return self.identifier(node),
            "this" | "super" | "base" => Op::Name("this".into()),
            "true" | "false" | "boolean_literal" => Op::Bool(self.text(node) == "true"),
            "null_literal" | "default_expression" => Op::Null,
            "decimal_integer_literal"
            | "decimal_floating_point_literal"
            | "integer_literal"
            | "real_literal"
            | "hex_integer_literal" => {
                let written = self.text(node);
                let digits = written
                    .trim_end_matches(|c: char| c.is_alphabetic() && !written.starts_with("0x"));
                number(digits).map_or(Op::Unknown, Op::Number)
            }
            "string_literal"
            | "verbatim_string_literal"
            | "raw_string_literal"
            | "character_literal"
            | "interpolated_string_expression" => return self.string(node),
            "parenthesized_expression"
            | "checked_expression"
            | "ref_expression"
            | "expression_element"
            | "collection_element" => {
                return self.optional(node.first_part(), at);
            }
            "class_literal" | "typeof_expression" => {
                return self.type_value(node.first_part().unwrap_or(node));
            }
            "predefined_type"
            | "generic_name"
            | "generic_type"
            | "scoped_type_identifier"
            | "qualified_name"
            | "alias_qualified_name" => {
                return self.type_value(node);
            }
            "field_access" => {
                return field_of(
                    at,
                    self.child(node, "object"),
                    self.progress.field_text(node, "field"),
                );
            }
            "member_access_expression" | "member_binding_expression" => {
                return field_of(at, self.object_of(node), self.member_name(node).path);
            }
            "array_access" => {
                return at.index(self.child(node, "array"), self.child(node, "index"));
            }
            "element_access_expression" | "element_binding_expression" => {
                let key = node
                    .field("subscript")
                    .unwrap_or(node)
                    .first_part()
                    .and_then(SyntaxExt::first_part);
                return at.index(self.object_of(node), self.optional(key, at));
            }
            "conditional_access_expression" => {
                let held = at.declare(&at.temporary(), self.child(node, "condition"));
                let outer = self.subject.replace(at);
                let rest = self.optional(node.parts().pop(), at);
                self.subject = outer;
                Op::Block(vec![held, rest])
            }
            "cast_expression" | "as_expression" => {
                let value = self.optional(node.field("value").or(node.field("left")), at);
                let class =
                    node.field("type").or(node.field("right")).and_then(|it| self.type_name(it));
                return declared(value, class.as_ref());
            }
            "binary_expression" => {
                let operator = operator(self.progress.field_text(node, "operator"));
                return at.binary(operator, self.child(node, "left"), self.child(node, "right"));
            }
            "unary_expression"
            | "prefix_unary_expression"
            | "postfix_unary_expression"
            | "update_expression" => return self.unary(node),
            "assignment_expression" => return self.assignment(node),
            "instanceof_expression" | "is_expression" | "is_pattern_expression" => {
                return self.type_test(node);
            }
            "await_expression" => Op::Await(self.optional(node.first_part(), at).into()),
            "lambda_expression" | "anonymous_method_expression" => return self.lambda(node),
            "method_reference" => {
                let name = node.tokens().pop().map_or("", |it| self.text(it));
                return at
                    .typed(Typed::Reference(self.optional(node.first_part(), at), name.into()));
            }
            "array_initializer"
            | "element_value_array_initializer"
            | "initializer_expression"
            | "collection_expression"
            | "tuple_expression" => {
                let items =
                    node.parts().into_iter().map(|item| match item.part("spread_element") {
                        Some(spread) => Argument::Spread(self.optional(spread.first_part(), at)),
                        None if item.kind() == "argument" => {
                            Argument::Plain(self.optional(item.parts().pop(), at))
                        }
                        None => Argument::Plain(self.lower(item)),
                    });
                Op::List(items.collect())
            }
            "array_creation_expression" | "implicit_array_creation_expression" => {
                let items = node.field("value").or(node.part("initializer_expression"));
                return items.map_or(at.node(Op::Unknown), |it| self.lower(it));
            }
            "query_expression" => Op::Block(vec![
                self.optional(node.first_part().and_then(|it| it.parts().pop()), at),
                at.node(Op::Unknown),
            ]),
            _ => return self.call(node),
        };
        at.node(op)
    }

    fn identifier(&mut self, node: Syntax<'t>) -> Node {
        let (at, name) = (node.place(), self.text(node));
        match self.local(name) {
            Some(class) => declared(at.name(name), class),
            None => at.typed(Typed::Free(name.into())),
        }
    }

    pub(super) fn type_value(&self, node: Syntax<'t>) -> Node {
        let at = node.place();
        self.type_name(node).map_or(at.node(Op::Unknown), |it| at.typed(Typed::Type(it)))
    }

    /// What a C# member or item is taken from.
    pub(super) fn object_of(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match (node.field("expression"), self.subject) {
            (Some(object), _) => self.lower(object),
            // In a block, it is no variable that a null would be an error in.
            (None, Some(subject)) => at.block(vec![at.name(&subject.temporary())]),
            (None, None) => at.node(Op::Unknown),
        }
    }

    /// A member's name, and its type arguments.
    pub(super) fn member_name(&self, node: Syntax<'t>) -> TypeName {
        self.type_name(node.field("name").unwrap_or(node)).unwrap_or_else(|| TypeName::plain("var"))
    }

    fn string(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        if node.named_child_count() == 0 {
            return at.text(self.text(node).trim_matches(['"', '\'']));
        }
        let mut pieces = Vec::new();
        for part in node.parts() {
            match part.kind() {
                "escape_sequence" => pieces.push(at.text(match self.text(part) {
                    "\\n" | "\\r" | "\\t" => " ",
                    escaped => escaped.get(1..).unwrap_or_default(),
                })),
                "interpolation" => {
                    let value =
                        part.parts().into_iter().find(|it| it.kind() != "interpolation_brace");
                    let value = self.optional(value, at);
                    pieces.push(match part.part("interpolation_format_clause") {
                        Some(format) => at.invoke(
                            Target::Value(value),
                            "ToString",
                            vec![at.text(self.text(format))],
                        ),
                        None => value,
                    });
                }
                kind if kind.ends_with("_content") || kind.ends_with("_fragment") => {
                    pieces.push(at.text(self.progress.text(part)))
                }
                _ => {}
            }
        }
        at.template(pieces)
    }

    fn unary(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(operand) = node.first_part() else { return at.node(Op::Unknown) };
        let sign = node.tokens().into_iter().find(|it| !it.is_named()).map_or("", |it| it.kind());
        let is_after = operand.start_byte() == node.start_byte();
        let one = || at.numeral(1);
        match sign {
            "!" if !is_after => at.not(self.lower(operand)),
            "!" | "+" => self.lower(operand),
            "-" => at.binary(Operator::Subtract, at.numeral(0), self.lower(operand)),
            "++" | "--" => {
                let [step, back] = if sign == "++" {
                    [Operator::Add, Operator::Subtract]
                } else {
                    [Operator::Subtract, Operator::Add]
                };
                let updated = self.update(operand, step, one());
                if is_after { at.binary(back, updated, one()) } else { updated }
            }
            _ => at.block(vec![self.lower(operand), at.node(Op::Unknown)]),
        }
    }

    fn assignment(&mut self, node: Syntax<'t>) -> Node {
        let Some((target, value)) = node.field("left").zip(node.field("right")) else {
            return node.place().node(Op::Unknown);
        };
        let expected = self.local(self.text(target)).flatten().cloned();
        let value = self.lower_as(value, expected.as_ref());
        match self.progress.field_text(node, "operator").trim_end_matches('=') {
            "" => self.store(target, value),
            sign => self.update(target, operator(sign), value),
        }
    }

    fn update(&mut self, target: Syntax<'t>, operator: Operator, by: Node) -> Node {
        let at = target.place();
        // A target is lowered twice, which one that holds updates would multiply.
        let is_simple = !self.text(target).contains(['=', '+', '-', '(']);
        let old = if is_simple { self.lower(target) } else { at.node(Op::Unknown) };
        self.store(target, at.binary(operator, old, by))
    }

    pub(super) fn store(&mut self, target: Syntax<'t>, value: Node) -> Node {
        let (at, name) = (target.place(), self.text(target));
        match target.kind() {
            "declaration_expression" => self.declare(
                target.parts().pop().unwrap_or(target),
                self.declared_type(target),
                value,
            ),
            "identifier" if self.local(name).is_some() => {
                self.progress.assigned.push(name.into());
                at.assign(at.name(name), value)
            }
            "tuple_expression" if self.progress.descend() => {
                let mut steps = vec![at.declare(&at.temporary(), value)];
                let parts = target.parts().into_iter().filter_map(|it| it.parts().pop());
                steps.extend(
                    parts.enumerate().map(|(index, it)| self.store(it, at.held_item(index))),
                );
                self.progress.ascend();
                at.block(steps)
            }
            "array_access" | "element_access_expression" => at.assign(self.lower(target), value),
            _ => at.typed(Typed::Store(self.lower(target), value)),
        }
    }
}

fn declared(value: Node, class: Option<&TypeName>) -> Node {
    match class {
        Some(class) => value.place.typed(Typed::Declared(value, class.clone())),
        None => value,
    }
}
