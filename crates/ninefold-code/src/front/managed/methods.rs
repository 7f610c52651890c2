//! Methods, lambdas and annotations.

use std::sync::Arc;

use super::{FunctionState, Managed};
use crate::front::shorthand::parameter;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::types::{Annotation, Method, TypeName};
use crate::ir::{Argument, Function, Name, Node, Op, Parameter, Place, Receiver, Takes};

/// A parameter as it is written.
pub(super) struct Written<'t> {
    pub name: &'t str,
    pub declared: Option<TypeName>,
    pub default: Option<Syntax<'t>>,
    pub takes: Takes,
}

/// All of a method but its body.
pub(super) struct Signature<'t> {
    pub name: Name,
    pub parameters: Vec<Written<'t>>,
    pub is_static: bool,
    /// Its declaration, unless it is made up.
    pub node: Option<Syntax<'t>>,
    pub at: Place,
}

impl<'t> Written<'t> {
    pub(super) fn plain(name: &'t str, declared: Option<TypeName>) -> Self {
        Self { name, declared, default: None, takes: Takes::One }
    }
}

impl Signature<'_> {
    pub(super) fn made_up(name: &str, is_static: bool, at: Place) -> Self {
        Self { name: name.into(), parameters: Vec::new(), is_static, node: None, at }
    }
}

impl<'t> Managed<'t> {
    pub(super) fn has_modifier(&self, node: Syntax<'t>, word: &str) -> bool {
        let is_it = |part: Syntax<'t>| match part.kind() {
            "modifiers" => part.has_token(word),
            "modifier" => self.text(part) == word,
            _ => false,
        };
        node.parts().into_iter().any(is_it)
    }

    pub(super) fn annotations_on(&self, node: Syntax<'t>) -> Vec<Syntax<'t>> {
        let lists = node
            .parts()
            .into_iter()
            .filter(|it| matches!(it.kind(), "modifiers" | "attribute_list"));
        lists.flat_map(SyntaxExt::parts).filter(|it| it.field("name").is_some()).collect()
    }

    pub(super) fn is_annotated(&self, node: Syntax<'t>, names: &[&str]) -> bool {
        self.annotations_on(node).into_iter().any(|it| names.contains(&self.name_of(it)))
    }

    pub(super) fn annotation(&mut self, node: Syntax<'t>) -> Annotation {
        let list = node.field("arguments").or(node.part("attribute_argument_list"));
        let mut arguments = Vec::new();
        for given in list.map(SyntaxExt::parts).unwrap_or_default() {
            let is_wrapped = matches!(given.kind(), "element_value_pair" | "attribute_argument");
            let value = self.optional(
                if is_wrapped { given.parts().pop() } else { Some(given) },
                given.place(),
            );
            arguments.push(
                match given.field("key").or(given.field("name")).filter(|_| is_wrapped) {
                    Some(key) => Argument::Keyword(self.text(key).into(), value),
                    None => Argument::Plain(value),
                },
            );
        }
        Annotation { name: self.name_of(node).into(), arguments, place: node.place() }
    }

    pub(super) fn parameters(&self, node: Syntax<'t>) -> Vec<Written<'t>> {
        let is_list = |it: &Syntax<'t>| !matches!(it.kind(), "modifier" | "attribute_list");
        let Some(list) =
            node.fields("parameters").into_iter().find(is_list).or(node.part("parameter_list"))
        else {
            return Vec::new();
        };
        if matches!(list.kind(), "identifier" | "implicit_parameter") {
            return vec![Written::plain(self.text(list), None)];
        }
        let rest = |name| Written { takes: Takes::Rest, ..Written::plain(name, None) };
        let one = |it: Syntax<'t>| match it.kind() {
            "formal_parameter" | "parameter" => Some(Written {
                default: self.first_value(it),
                ..Written::plain(self.name_of(it), self.declared_type(it))
            }),
            "spread_parameter" => Some(rest(self.name_of(it.part("variable_declarator")?))),
            "identifier" if self.is_java => Some(Written::plain(self.text(it), None)),
            _ => None,
        };
        let params = list.field("name").map(|name| rest(self.text(name)));
        list.parts().into_iter().filter_map(one).chain(params).collect()
    }

    pub(super) fn signature(&self, node: Syntax<'t>, name: &str) -> Signature<'t> {
        Signature {
            name: name.into(),
            parameters: self.parameters(node),
            is_static: self.has_modifier(node, "static"),
            node: Some(node),
            at: node.field("name").unwrap_or(node).place(),
        }
    }

    /// Lowers a method, whose statements `body` gives.
    pub(super) fn method(
        &mut self,
        signature: Signature<'t>,
        body: impl FnOnce(&mut Self) -> Node,
    ) -> Method {
        let Signature { name, parameters: written, is_static, node, at } = signature;
        let returns = node.and_then(|it| self.type_name(it.field("returns").or(it.field("type"))?));
        let is_async = node.is_some_and(|it| self.has_modifier(it, "async"));
        let awaited =
            returns.as_ref().and_then(|it| if is_async { it.arguments.first() } else { Some(it) });
        let inner = FunctionState { returns: awaited.cloned(), ..FunctionState::default() };
        let outer = std::mem::replace(&mut self.function, inner);
        let (assigned, loops) =
            (self.progress.assigned.len(), std::mem::take(&mut self.progress.loops));
        let mut parameters: Vec<_> = written
            .iter()
            .map(|it| Parameter {
                name: it.name.into(),
                default: it.default.map(|it| self.lower(it)),
                takes: it.takes,
            })
            .collect();
        let listed = node.and_then(|it| it.part("type_parameter_list")).map(SyntaxExt::parts);
        let generics: Vec<Name> = listed
            .into_iter()
            .flatten()
            .map(|it| format!("<{}>", self.name_of(it)).into())
            .collect();
        parameters.extend(generics.iter().map(|name| parameter(name.clone())));
        let body = self.scoped(|this| {
            this.locals.extend(written.iter().map(|it| (it.name, it.declared.clone())));
            body(this)
        });
        self.progress.assigned.truncate(assigned);
        self.progress.loops = loops;
        let inner = std::mem::replace(&mut self.function, outer);
        let annotations = node.map(|it| self.annotations_on(it)).unwrap_or_default();
        let function = Function {
            name: Some(name.clone()).filter(|it| !it.is_empty()),
            is_async,
            is_generator: inner.yields,
            ..Function::plain(
                parameters,
                body,
                if is_static { Receiver::Enclosing } else { Receiver::This },
                at,
            )
        };
        Method {
            name,
            function: Arc::new(function),
            takes: written.into_iter().map(|it| it.declared).collect(),
            returns,
            generics,
            is_static,
            is_private: node.is_some_and(|it| self.has_modifier(it, "private")),
            annotations: annotations.into_iter().map(|it| self.annotation(it)).collect(),
            extent: node.map_or(at, SyntaxExt::place),
        }
    }

    /// A block, or an expression whose value is returned.
    pub(super) fn body(&mut self, body: Syntax<'t>) -> Node {
        if body.kind() == "block" {
            return self.lower(body);
        }
        let value = if body.kind() == "arrow_expression_clause" { body.first_part() } else { None };
        let returns = self.function.returns.clone();
        body.place().node(Op::Return(self.lower_as(value.unwrap_or(body), returns.as_ref()).into()))
    }

    pub(super) fn lambda(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(body) = node.field("body").or(node.part("block")) else {
            return at.node(Op::Unknown);
        };
        let signature = Signature { is_static: true, ..self.signature(node, self.name_of(node)) };
        at.node(Op::Function(self.method(signature, |this| this.body(body)).function))
    }

    pub(super) fn top_level(&mut self, statements: Vec<Syntax<'t>>) -> Option<Arc<Function>> {
        let at = statements.first()?.place();
        Some(
            self.method(Signature::made_up("", true, at), |this| {
                at.block(this.statements(statements))
            })
            .function,
        )
    }
}
