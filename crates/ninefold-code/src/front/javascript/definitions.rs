//! The functions and classes of JavaScript and TypeScript.

use std::mem::{replace, take};

use super::JavaScript;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{
    Argument, CONSTRUCTOR, Class, Function, Member, Node, Op, Parameter, Place, Receiver, Role,
    Takes,
};

impl<'t> JavaScript<'t> {
    pub(super) fn function(&mut self, node: Syntax<'t>) -> Node {
        self.function_with_fields(node, Vec::new())
    }

    /// Lowers a function. A constructor also gets the class's field initialisers.
    fn function_with_fields(&mut self, node: Syntax<'t>, fields: Vec<Node>) -> Node {
        let at = node.place();
        let is_arrow = node.kind() == "arrow_function";
        let outer_uses_arguments = take(&mut self.uses_arguments);
        let assigned = self.progress.assigned.len();

        let mut steps = Vec::new();
        let written = node.field("parameters").map(SyntaxExt::parts).unwrap_or_default();
        let written = written.into_iter().chain(node.field("parameter"));
        let mut parameters: Vec<_> =
            written.filter_map(|it| self.parameter(it, &mut steps)).collect();
        let mut body = self.own_scope(node);
        if let Op::Block(statements) = &mut body.op {
            let after_super = statements.iter().position(calls_super).map_or(0, |index| index + 1);
            statements.splice(after_super..after_super, fields);
        }
        steps.push(body);

        self.progress.assigned.truncate(assigned);
        let uses_arguments = replace(&mut self.uses_arguments, outer_uses_arguments);
        if is_arrow {
            self.uses_arguments |= uses_arguments;
        } else if uses_arguments {
            parameters.push(Parameter {
                name: "arguments".into(),
                default: None,
                takes: Takes::All,
            });
        }
        let starred = node.has_token("*");
        let name = node.field("name");
        at.function(Function {
            name: name.map(|name| self.progress.text(name).into()),
            is_async: node.has_token("async") || (starred && self.yield_awaits),
            is_generator: starred && !self.yield_awaits,
            ..Function::plain(
                parameters,
                at.block(steps),
                if is_arrow { Receiver::Enclosing } else { Receiver::This },
                name.map_or(at, SyntaxExt::place),
            )
        })
    }

    /// Lowers a parameter, and adds to `steps` what unpacks it or stores it in the instance.
    fn parameter(&mut self, node: Syntax<'t>, steps: &mut Vec<Node>) -> Option<Parameter> {
        let at = node.place();
        let (mut pattern, default) = match node.kind() {
            "assignment_pattern" => (node.field("left")?, node.field("right")),
            "required_parameter" | "optional_parameter" => {
                (node.field("pattern")?, node.field("value"))
            }
            _ => (node, None),
        };
        let mut takes = Takes::One;
        if pattern.kind() == "rest_pattern" {
            (pattern, takes) = (pattern.first_part()?, Takes::Rest);
        }
        let name = match pattern.kind() {
            "this" => return None,
            "identifier" => self.variable(self.progress.text(pattern)),
            _ => {
                steps.push(self.bind(pattern, at.name(&at.temporary()), true));
                at.temporary()
            }
        };
        if node.has_token("accessibility_modifier") || node.has_token("readonly") {
            steps.push(
                at.assign(at.member(at.name("this"), self.progress.text(pattern)), at.name(&name)),
            );
        }
        Some(Parameter { name, default: default.map(|value| self.lower(value)), takes })
    }

    pub(super) fn class(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let heritage = node.part("class_heritage").and_then(SyntaxExt::first_part);
        let base = heritage.and_then(|clause| match clause.kind() {
            "extends_clause" => clause.field("value"),
            "implements_clause" => None,
            _ => Some(clause),
        });
        let bases = base.map(|base| self.lower(base)).into_iter().collect();
        let (mut members, mut fields, mut decorators) = (Vec::new(), Vec::new(), Vec::new());
        let mut constructor = None;
        for part in node.field("body").map(SyntaxExt::parts).unwrap_or_default() {
            let key = part.field("name").or(part.field("property"));
            let name = key.map_or("", |key| self.unquoted(key));
            match part.kind() {
                "decorator" => decorators.push(part),
                "method_definition" if name == CONSTRUCTOR => constructor = Some(part),
                "method_definition" if !part.has_token("set") => {
                    decorators.extend(part.fields("decorator"));
                    let role = if part.has_token("get") { Role::Getter } else { Role::Method };
                    let value = self.decorated_method(part, take(&mut decorators));
                    members.push(Member { name: name.into(), value, role });
                }
                "field_definition" | "public_field_definition" => {
                    let Some(value) = part.field("value").map(|it| self.lower(it)) else {
                        continue;
                    };
                    if part.has_token("static") {
                        members.push(Member { name: name.into(), value, role: Role::Method });
                    } else {
                        fields.push(at.assign(at.member(at.name("this"), name), value));
                    }
                }
                _ => decorators.clear(),
            }
        }
        let value = match constructor {
            Some(written) => self.function_with_fields(written, fields),
            None => default_constructor(at, fields),
        };
        members.insert(0, Member { name: CONSTRUCTOR.into(), value, role: Role::Method });
        let name = self.progress.field_text(node, "name").into();
        at.node(Op::Class(Box::new(Class { name, bases, members, fields: Vec::new() })))
    }

    fn decorated_method(&mut self, method: Syntax<'t>, decorators: Vec<Syntax<'t>>) -> Node {
        let plain = self.function(method);
        decorators.into_iter().rev().take(32).fold(plain, |value, decorator| {
            let at = decorator.place();
            at.builtin("%decorate", vec![self.optional(decorator.first_part(), at), value])
        })
    }
}

fn calls_super(statement: &Node) -> bool {
    matches!(&statement.op, Op::Call(call) if matches!(call.callee.op, Op::Inherited(..)))
}

/// `constructor(...args) { super(...args); fields }`
fn default_constructor(at: Place, mut steps: Vec<Node>) -> Node {
    let inherited = at.node(Op::Inherited(at.name("this").into(), CONSTRUCTOR.into()));
    steps.insert(0, at.call(inherited, vec![Argument::Spread(at.name("%all"))]));
    at.function(Function::plain(
        vec![Parameter { name: "%all".into(), default: None, takes: Takes::Rest }],
        at.block(steps),
        Receiver::This,
        at,
    ))
}
