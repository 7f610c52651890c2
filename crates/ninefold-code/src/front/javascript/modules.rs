//! Imports and exports, lowered to CommonJS, and TypeScript's enums and namespaces.

use super::JavaScript;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{Entry, Function, Node, Op, Parameter, Place, Receiver, Takes};

impl<'t> JavaScript<'t> {
    /// An identifier, or a string without its quotes.
    pub(super) fn unquoted(&self, node: Syntax<'t>) -> &'t str {
        self.progress.text(node).trim_matches(['"', '\''])
    }

    /// The name and the alias of `name as alias`.
    fn specifier(&self, node: Syntax<'t>) -> (&'t str, &'t str) {
        let name = self.unquoted(node.field("name").unwrap_or(node));
        (name, node.field("alias").map_or(name, |alias| self.unquoted(alias)))
    }

    pub(super) fn import(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let clause = node.part("import_clause").or(node.part("import_require_clause"));
        let source = node.field("source").or(clause.and_then(|clause| clause.field("source")));
        let Some(source) = source.filter(|_| !node.has_token("type")) else {
            return at.null();
        };
        let module = || at.name(&at.temporary());
        let alias = |name: &str| at.node(Op::Alias(Some(module().into()), name.into()));
        let loaded = source.place().node(Op::Import(self.unquoted(source).into()));
        let mut steps = vec![at.declare(&at.temporary(), loaded)];
        for part in clause.map(SyntaxExt::parts).unwrap_or_default() {
            match part.kind() {
                "identifier" => steps.push(at.declare(self.progress.text(part), alias("default"))),
                "namespace_import" => {
                    let name = part.first_part().map_or("", |name| self.progress.text(name));
                    steps.push(at.declare(name, module()));
                }
                "named_imports" => {
                    let names = part.parts().into_iter().map(|item| self.specifier(item));
                    steps.extend(names.map(|(name, local)| at.declare(local, alias(name))));
                }
                _ => {}
            }
        }
        at.block(steps)
    }

    pub(super) fn export(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let exports = || at.name("exports");
        let export = |name: &str, value| at.assign(at.member(exports(), name), value);
        let variable = |name: &str| at.node(Op::Alias(None, name.into()));
        if node.has_token("type") {
            return at.null();
        }
        if let Some(declaration) = node.field("declaration") {
            let mut steps = vec![self.lower(declaration)];
            let is_default = node.has_token("default");
            for name in self.declared_names(declaration) {
                steps.push(export(if is_default { "default" } else { name }, variable(name)));
            }
            return at.block(steps);
        }
        if let Some(value) = node.field("value") {
            return export("default", self.lower(value));
        }
        if node.has_token("=") {
            let value = self.optional(node.first_part(), at);
            return at.assign(at.member(at.name("module"), "exports"), value);
        }
        let source = node.field("source").map(|source| self.unquoted(source));
        let module = |source: &str| at.node(Op::Import(source.into()));
        if let Some(clause) = node.part("export_clause") {
            let names = clause.parts().into_iter().map(|item| self.specifier(item));
            let one = |(name, alias): (&str, &str)| {
                export(alias, at.node(Op::Alias(source.map(|it| module(it).into()), name.into())))
            };
            return at.block(names.map(one).collect());
        }
        match (source, node.part("namespace_export").and_then(SyntaxExt::first_part)) {
            (Some(source), Some(name)) => export(self.unquoted(name), module(source)),
            (Some(source), None) => {
                at.node(Op::ImportAll(Some(exports().into()), module(source).into()))
            }
            (None, _) => at.null(),
        }
    }

    pub(super) fn declared_names(&self, declaration: Syntax<'t>) -> Vec<&'t str> {
        let mut names = Vec::new();
        let mut pending = vec![declaration];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "interface_declaration" | "type_alias_declaration" => {}
                "identifier" | "type_identifier" | "shorthand_property_identifier_pattern" => {
                    names.push(self.progress.text(node));
                }
                "lexical_declaration"
                | "variable_declaration"
                | "object_pattern"
                | "array_pattern" => pending.extend(node.parts()),
                "pair_pattern" => pending.extend(node.field("value")),
                _ => pending.extend(node.field("name").or(node.field("left"))),
            }
        }
        names
    }

    pub(super) fn enumeration(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let mut next = 0.0;
        let mut entries = Vec::new();
        for member in node.field("body").map(SyntaxExt::parts).unwrap_or_default() {
            let key = at.text(self.unquoted(member.field("name").unwrap_or(member)));
            let value = member.field("value").map(|value| self.lower(value));
            let value = value.unwrap_or(member.place().node(Op::Number(next)));
            if let Op::Number(number) = value.op {
                next = number + 1.0;
            }
            entries.push(Entry::Pair(key, value));
        }
        at.declare(self.progress.field_text(node, "name"), at.node(Op::Record(entries)))
    }

    /// Lowers to a function with `exports` of its own, called at once.
    pub(super) fn namespace(&mut self, node: Syntax<'t>) -> Node {
        let at: Place = node.place();
        let default = Some(at.node(Op::Record(Vec::new())));
        let result = at.node(Op::Return(at.name("exports").into()));
        let function = Function::plain(
            vec![Parameter { name: "exports".into(), default, takes: Takes::One }],
            at.block(vec![self.own_scope(node), result]),
            Receiver::Enclosing,
            at,
        );
        let value = at.call(at.function(function), Vec::new());
        at.declare(self.progress.field_text(node, "name"), value)
    }
}
