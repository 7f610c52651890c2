//! Python's functions, classes and decorators.

use super::{FunctionState, Python};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{CONSTRUCTOR, Class, Function, Member, Node, Op, Parameter, Receiver, Role, Takes};

/// A member's name in the shared form.
pub(super) fn member_name(name: &str) -> &str {
    if name == "__init__" { CONSTRUCTOR } else { name }
}

impl<'t> Python<'t> {
    /// A definition's name, its value once decorated, and its role if it is in a class.
    pub(super) fn definition(&mut self, node: Syntax<'t>) -> (&'t str, Node, Role) {
        let defined = node.field("definition").unwrap_or(node);
        let mut role = Role::Method;
        let mut value = match defined.kind() {
            "class_definition" => self.class(defined),
            _ => self.function(defined),
        };
        let decorators = node.parts().into_iter().filter(|part| part.kind() == "decorator");
        for decorator in decorators.filter_map(SyntaxExt::first_part).rev().take(32) {
            match self.progress.text(decorator).rsplit('.').next() {
                Some("staticmethod") => role = Role::Unbound,
                Some("classmethod") => role = Role::OfClass,
                Some("property" | "cached_property") => role = Role::Getter,
                Some("setter" | "deleter") => return ("%unused", value, role),
                _ => {
                    let applied = Op::Decorate(self.lower(decorator).into(), value.into());
                    value = decorator.place().node(applied);
                }
            }
        }
        (self.progress.field_text(defined, "name"), value, role)
    }

    pub(super) fn function(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let written = node.field("parameters").map(SyntaxExt::parts).unwrap_or_default();
        let first = written.first().map(|first| first.first_part().unwrap_or(*first));
        let first_parameter = first.map_or("", |first| self.progress.text(first));
        let parameters = written.into_iter().filter_map(|it| self.parameter(it)).collect();

        let inner = FunctionState { first_parameter, ..FunctionState::default() };
        let outer = std::mem::replace(&mut self.function, inner);
        let assigned = self.progress.assigned.len();
        let mut body = self.child(node, "body");
        self.progress.assigned.truncate(assigned);
        let inner = std::mem::replace(&mut self.function, outer);
        if node.kind() == "lambda" {
            body = at.node(Op::Return(body.into()));
        }
        let name = node.field("name");
        at.function(Function {
            name: name.map(|name| self.progress.text(name).into()),
            is_async: node.child(0).is_some_and(|first| first.kind() == "async"),
            is_generator: inner.yields,
            ..Function::plain(
                parameters,
                body,
                Receiver::FirstParameter,
                name.map_or(at, SyntaxExt::place),
            )
        })
    }

    fn parameter(&mut self, node: Syntax<'t>) -> Option<Parameter> {
        let pattern = match node.kind() {
            "typed_parameter" => node.first_part()?,
            _ => node.field("name").unwrap_or(node),
        };
        let (name, takes) = match pattern.kind() {
            "identifier" => (self.progress.text(pattern), Takes::One),
            "list_splat_pattern" => (self.progress.text(pattern.first_part()?), Takes::Rest),
            "dictionary_splat_pattern" => {
                (self.progress.text(pattern.first_part()?), Takes::Keywords)
            }
            "keyword_separator" => ("%unused", Takes::Rest),
            _ => return None,
        };
        let default = node.field("value").map(|value| self.lower(value));
        Some(Parameter { name: name.into(), default, takes })
    }

    fn class(&mut self, node: Syntax<'t>) -> Node {
        if !self.progress.descend() {
            return node.place().node(Op::Unknown);
        }
        let mut bases = node.field("superclasses").map(SyntaxExt::parts).unwrap_or_default();
        bases.retain(|base| base.kind() != "keyword_argument");
        // `Base[T]` is `Base`.
        let bases = bases.into_iter().map(|base| base.field("value").unwrap_or(base)).collect();
        let mut class = Class {
            name: self.progress.field_text(node, "name").into(),
            bases: self.all(bases),
            members: Vec::new(),
            fields: Vec::new(),
        };
        for statement in node.field("body").map(SyntaxExt::parts).unwrap_or_default() {
            if statement.kind().ends_with("_definition") {
                let (name, value, role) = self.definition(statement);
                class.members.push(Member { name: member_name(name).into(), value, role });
            } else if let Some(assignment) = statement.part("assignment") {
                let name = self.progress.field_text(assignment, "left");
                class.fields.extend(assignment.field("type").map(|_| name.into()));
                if let Some(value) = assignment.field("right") {
                    let value = self.lower(value);
                    class.members.push(Member { name: name.into(), value, role: Role::Constant });
                }
            }
        }
        self.progress.ascend();
        node.place().node(Op::Class(Box::new(class)))
    }
}
