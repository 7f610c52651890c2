//! Ruby's methods, blocks, classes and modules.

use super::blocks::{Enclosing, result_of};
use super::{CLASS, Ruby, at_each_end};
use crate::front::shorthand::parameter;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::ruby::{BLOCK, class_method, instance_method};
use crate::ir::{Argument, Fails, Function, Node, Op, Parameter, Place, Receiver, Takes};

/// What `*`, `**` and `...` take when they have no name.
pub(super) const REST: &str = "%rest";
pub(super) const KEYWORDS: &str = "%keywords";

impl<'t> Ruby<'t> {
    /// The name under which its class keeps a method.
    fn stored_name(&self, method: Syntax<'t>) -> String {
        let name = self.progress.field_text(method, "name");
        let is_of_class = self.is_singleton || method.kind() == "singleton_method";
        if is_of_class { class_method(name) } else { instance_method(name) }
    }

    pub(super) fn definition(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let outer = self.method.replace(node);
        let function = self.function(node, node.field("body"), Receiver::This, true);
        self.method = outer;
        at.assign(at.member(at.name(CLASS), &self.stored_name(node)), function)
    }

    /// `super`, which with no arguments of its own passes on the method's.
    pub(super) fn inherited(&mut self, at: Place, given: Option<Vec<Argument>>) -> Node {
        let Some(method) = self.method else { return at.node(Op::Unknown) };
        let own = || {
            let written = method.field("parameters").map(SyntaxExt::parts).unwrap_or_default();
            let passed = written.into_iter().filter_map(|parameter| {
                let name = self.progress.text(parameter.field("name").unwrap_or(parameter));
                Some(match parameter.kind() {
                    "identifier" | "optional_parameter" => Argument::Plain(at.name(name)),
                    "keyword_parameter" => Argument::Keyword(name.into(), at.name(name)),
                    "splat_parameter" => Argument::Spread(at.name(name)),
                    "hash_splat_parameter" => Argument::Keywords(at.name(name)),
                    _ => return None,
                })
            });
            passed.collect()
        };
        // The block goes along unless a later argument replaces it.
        let mut arguments = vec![Argument::Keyword(BLOCK.into(), at.name(BLOCK))];
        arguments.extend(given.unwrap_or_else(own));
        let found = vec![at.name("this"), at.name(CLASS), at.text(&self.stored_name(method))];
        at.call(at.builtin("%super", found), arguments)
    }

    /// A block that is passed on, or a lambda, which `return` leaves as it does a method.
    pub(super) fn closure(&mut self, node: Syntax<'t>, is_lambda: bool) -> Node {
        let block = if node.kind() == "lambda" { node.field("body") } else { Some(node) };
        self.function(
            node,
            block.and_then(|block| block.field("body")),
            Receiver::Enclosing,
            is_lambda || self.method.is_none(),
        )
    }

    fn function(
        &mut self,
        node: Syntax<'t>,
        body: Option<Syntax<'t>>,
        receiver: Receiver,
        returns: bool,
    ) -> Node {
        let (at, is_block) = (node.place(), receiver == Receiver::Enclosing);
        let (assigned, retries) = (self.progress.assigned.len(), std::mem::take(&mut self.retries));
        self.enclosing.push(if returns {
            Enclosing::Function(at, false)
        } else {
            Enclosing::Block
        });
        let mut parameters = Vec::new();
        let mut body = self.scoped(is_block, at, |ruby| {
            let mut steps = Vec::new();
            parameters = ruby.parameters(node, is_block, &mut steps);
            let body = ruby.optional(body, at);
            steps.push(at_each_end(body, &|value| value.place.node(Op::Return(value.into()))));
            at.block(steps)
        });
        if let Some(Enclosing::Function(_, true)) = self.enclosing.pop() {
            let result = result_of(at);
            body = at.block(vec![
                at.declare(&result, at.node(Op::Unknown)),
                at.node(Op::Labelled(at.start, body.into())),
                at.node(Op::Return(at.name(&result).into())),
            ]);
        }
        self.retries = retries;
        self.progress.assigned.truncate(assigned);
        let name = node.field("name").filter(|_| node.kind().ends_with("method"));
        self.progress.function(name, parameters, body, receiver, Fails::ByThrowing, at)
    }

    /// Those by position, then the rest of those, then the block and the keywords. `steps` gets
    /// what must run before the body.
    fn parameters(
        &mut self,
        of: Syntax<'t>,
        is_block: bool,
        steps: &mut Vec<Node>,
    ) -> Vec<Parameter> {
        let at = of.place();
        let parameter =
            |name: &str, default, takes| Parameter { name: name.into(), default, takes };
        let (mut positional, mut keywords) = (Vec::new(), Vec::new());
        let mut rest = parameter(REST, None, Takes::Rest);
        let written = of.field("parameters").map(SyntaxExt::parts);
        if written.is_none() && is_block {
            let unnamed = ["it", "_1"].into_iter().find(|name| self.mentions(of, name));
            self.scopes.last_mut().into_iter().for_each(|scope| scope.names.extend(unnamed));
            positional.extend(unnamed.map(|name| parameter(name, None, Takes::One)));
        }
        for node in written.unwrap_or_default() {
            let named = node.field("name").or((node.kind() == "identifier").then_some(node));
            let name = named.map(|name| self.progress.text(name));
            let default = node.field("value").map(|value| self.lower(value));
            self.scopes.last_mut().into_iter().for_each(|scope| scope.names.extend(name));
            match (node.kind(), name) {
                ("identifier" | "optional_parameter", Some(name)) => {
                    positional.push(parameter(name, default, Takes::One));
                }
                ("keyword_parameter", Some(name)) => {
                    let default = default.unwrap_or(at.node(Op::Unknown));
                    keywords.push(parameter(name, Some(default), Takes::One));
                }
                ("splat_parameter", _) => rest.name = name.unwrap_or(REST).into(),
                ("hash_splat_parameter" | "forward_parameter", _) => {
                    keywords.push(parameter(name.unwrap_or(KEYWORDS), None, Takes::Keywords));
                }
                ("block_parameter", Some(name)) => steps.push(at.declare(name, at.name(BLOCK))),
                ("destructured_parameter", _) => {
                    let whole = format!("{} whole", node.place().temporary());
                    positional.push(parameter(&whole, None, Takes::One));
                    steps.push(self.bind(node, at.name(&whole)));
                }
                _ => {}
            }
        }
        // A block's `yield` goes to the block of the method around it.
        let block = (!is_block).then(|| parameter(BLOCK, Some(at.null()), Takes::One));
        positional.into_iter().chain([rest]).chain(block).chain(keywords).collect()
    }

    pub(super) fn class(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let class = match node.field("name") {
            Some(name) => {
                let outer = name.field("scope").map_or(at.name(CLASS), |scope| self.lower(scope));
                let own = at.text(self.progress.text(name.field("name").unwrap_or(name)));
                let base = node.field("superclass").and_then(SyntaxExt::first_part);
                at.builtin("%open", vec![outer, own, self.optional(base, at)])
            }
            None => at.name(CLASS),
        };
        self.class_body(class, node)
    }

    /// Lowers to a function that is run once with the class as `self`, and gives the class.
    pub(super) fn class_body(&mut self, class: Node, node: Syntax<'t>) -> Node {
        let at = node.place();
        let outer = std::mem::replace(&mut self.is_singleton, node.kind() == "singleton_class");
        self.enclosing.push(Enclosing::Function(at, false));
        let body = self.scoped(node.kind().ends_with("block"), at, |ruby| {
            ruby.optional(node.field("body"), at)
        });
        self.enclosing.pop();
        self.is_singleton = outer;
        let function = Function::plain(
            vec![parameter(CLASS.into())],
            at.block(vec![
                at.declare("this", at.name(CLASS)),
                body,
                at.node(Op::Return(at.name(CLASS).into())),
            ]),
            Receiver::Enclosing,
            at,
        );
        at.call(at.function(function), vec![Argument::Plain(class)])
    }
}
