//! Ruby's calls, and the methods that are as good as syntax: `raise`, `require` and `yield`.

use super::definitions::{KEYWORDS, REST};
use super::{Ruby, send};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::ruby::BLOCK;
use crate::ir::{Argument, Entry, Node, Op, Operator, Place};
use crate::project::BESIDE_IMPORTER;

impl<'t> Ruby<'t> {
    pub(super) fn call(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let method = node.field("method").map_or("call", |name| self.progress.text(name));
        if let Some(repeated) = self.iteration(node, method) {
            return repeated;
        }
        let written = node.field("arguments");
        let receiver = node.field("receiver").filter(|it| self.progress.text(*it) != "Kernel");
        if let (None, "require" | "require_relative" | "autoload", Some(list)) =
            (receiver, method, written)
        {
            return self.require(list, method);
        }
        let receiver = receiver.map(|receiver| {
            let value = self.lower(receiver);
            // Only a bare variable is held to having a value.
            let is_optional = self.progress.field_text(node, "operator") == "&.";
            if is_optional { at.block(vec![value]) } else { value }
        });
        let mut arguments = written.map(|list| self.arguments(list)).unwrap_or_default();
        let makes_class =
            matches!(self.progress.field_text(node, "receiver"), "Class" | "Data" | "Struct");
        match (node.field("block"), receiver) {
            (Some(block), Some(maker)) if makes_class => {
                self.class_body(at.call(at.member(maker, method), arguments), block)
            }
            (block, receiver) => {
                let is_lambda = matches!(method, "lambda" | "define_method");
                let block = block.map(|block| self.closure(block, is_lambda));
                arguments.extend(block.map(|block| Argument::Keyword(BLOCK.into(), block)));
                match receiver {
                    Some(receiver) => at.call(at.member(receiver, method), arguments),
                    None if method == "super" => self.inherited(at, Some(arguments)),
                    None => self.call_on_self(at, method, arguments),
                }
            }
        }
    }

    pub(super) fn call_on_self(
        &mut self,
        at: Place,
        method: &str,
        arguments: Vec<Argument>,
    ) -> Node {
        match method {
            "raise" | "fail" if arguments.is_empty() => at.node(Op::Throw(None)),
            "raise" | "fail" => {
                let error = at.call(at.node(Op::Builtin("%error".into())), arguments);
                at.node(Op::Throw(Some(error.into())))
            }
            "block_given?" => at.binary(Operator::NotEqual, at.name(BLOCK), at.null()),
            // Inside `class << self`, these make methods of the class.
            "attr_reader" | "attr_accessor" if self.is_singleton && self.method.is_none() => {
                at.call(at.member(at.name("this"), "%class attr_accessor"), arguments)
            }
            _ => at.call(at.member(at.name("this"), method), arguments),
        }
    }

    pub(super) fn yielding(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let arguments = node.first_part().map(|list| self.arguments(list)).unwrap_or_default();
        at.call(at.member(at.block(vec![at.name(BLOCK)]), "call"), arguments)
    }

    pub(super) fn arguments(&mut self, list: Syntax<'t>) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for node in list.parts() {
            let at = node.place();
            let mut inner =
                |unnamed| node.first_part().map_or(at.name(unnamed), |it| self.lower(it));
            match node.kind() {
                "splat_argument" => arguments.push(Argument::Spread(inner(REST))),
                "hash_splat_argument" => arguments.push(Argument::Keywords(inner(KEYWORDS))),
                "block_argument" => {
                    let block = send(at, at.block(vec![inner(BLOCK)]), "to_proc", vec![]);
                    arguments.push(Argument::Keyword(BLOCK.into(), block));
                }
                "forward_argument" => arguments.extend([
                    Argument::Spread(at.name(REST)),
                    Argument::Keywords(at.name(KEYWORDS)),
                    Argument::Keyword(BLOCK.into(), at.name(BLOCK)),
                ]),
                "pair" => arguments.push(match self.pair(node) {
                    (Node { op: Op::Text(name), .. }, value) => Argument::Keyword(name, value),
                    (key, value) => {
                        Argument::Keywords(at.node(Op::Record(vec![Entry::Pair(key, value)])))
                    }
                }),
                _ => arguments.push(Argument::Plain(self.lower(node))),
            }
        }
        arguments
    }

    /// A path may be written out, or put together from the file's own place.
    fn require(&mut self, list: Syntax<'t>, method: &str) -> Node {
        let at = list.place();
        let mut path =
            RequiredPath { is_beside: method == "require_relative", ..Default::default() };
        let is_read = list.parts().last().is_some_and(|&last| self.add_to_path(last, &mut path, 0));
        if !is_read || path.pieces.is_empty() {
            return at.builtin("%unread require", vec![]);
        }
        let joined = path.pieces.join("/");
        // `expand_path("../a", __FILE__)` counts the file's own name as a folder.
        let joined =
            if path.from_file { joined.strip_prefix("../").unwrap_or(&joined) } else { &joined };
        let specifier = match path.is_beside {
            true => format!("{BESIDE_IMPORTER}{}", joined.trim_start_matches('/')),
            false => joined.to_owned(),
        };
        at.node(Op::Import(specifier.into()))
    }

    /// Returns whether the node is understood.
    fn add_to_path(&self, node: Syntax<'t>, path: &mut RequiredPath<'t>, depth: usize) -> bool {
        let text = self.progress.text(node);
        let parts = match (node.kind(), text) {
            (_, "__dir__" | "File.dirname(__FILE__)" | "__FILE__") => {
                (path.is_beside, path.from_file) = (true, text == "__FILE__");
                return true;
            }
            ("string_content", _) => {
                path.pieces.push(text);
                return true;
            }
            ("string" | "interpolation" | "binary", _) => node.parts(),
            ("call", _)
                if text.starts_with("File.join") || text.starts_with("File.expand_path") =>
            {
                node.field("arguments").map(SyntaxExt::parts).unwrap_or_default()
            }
            _ => return false,
        };
        depth < 8 && parts.into_iter().all(|part| self.add_to_path(part, path, depth + 1))
    }
}

#[derive(Default)]
struct RequiredPath<'t> {
    pieces: Vec<&'t str>,
    is_beside: bool,
    from_file: bool,
}
