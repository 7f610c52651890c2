//! Rust's modules, imports, functions, types and constants.

use super::expressions::field_name;
use super::{FunctionState, Rust};
use crate::case::camel_case;
use crate::front::shorthand::parameter;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{
    CONTEXT_PARAMETER, Class, Fails, IMPORTED, Member, Node, Op, Phase, Place, Receiver, Role,
};

/// An item, statement or field, with the text of its attributes.
pub(super) struct Attributed<'t> {
    pub node: Syntax<'t>,
    attributes: String,
}

impl Attributed<'_> {
    /// The text that an attribute gives a key, as in `rename = "id"`.
    fn setting(&self, key: &str) -> Option<&str> {
        self.attributes.split_once(&format!("{key}=\""))?.1.split('"').next()
    }
}

pub(super) fn is_item(node: Syntax<'_>) -> bool {
    node.kind().ends_with("_item") || matches!(node.kind(), "use_declaration" | "macro_definition")
}

impl<'t> Rust<'t> {
    pub(super) fn module(&mut self, node: Syntax<'t>) -> Node {
        let items = self.compiled_parts(node);
        node.place().block(items.iter().map(|item| self.item(item, true)).collect())
    }

    /// A node's parts, without those that only tests have.
    pub(super) fn compiled_parts(&self, node: Syntax<'t>) -> Vec<Attributed<'t>> {
        let (mut parts, mut attributes) = (Vec::new(), String::new());
        for node in node.parts() {
            if node.kind() == "attribute_item" {
                attributes.extend(self.progress.text(node).split_whitespace());
            } else {
                parts.push(Attributed { node, attributes: std::mem::take(&mut attributes) });
            }
        }
        let marks = ["cfg(test)", "cfg(all(test", "#[test]", "::test]"];
        parts.retain(|part| !marks.iter().any(|mark| part.attributes.contains(mark)));
        parts
    }

    pub(super) fn item(&mut self, item: &Attributed<'t>, is_global: bool) -> Node {
        let node = item.node;
        let (at, name) = (node.place(), self.progress.field_text(node, "name"));
        if !self.progress.descend() {
            return at.node(Op::TooDeep);
        }
        let when_linked = |code| if is_global { at.later(Phase::Methods, code) } else { code };
        let lowered = match node.kind() {
            "function_item" => at.declare(name, self.function(node)),
            "static_item" if is_global => at.global(name, self.child(node, "value")),
            "const_item" | "static_item" => at.constant(name, self.child(node, "value")),
            "type_item" => at.constant(name, self.child_path(node, "type")),
            "struct_item" | "enum_item" | "trait_item" => at.declare(name, self.class(item)),
            "impl_item" => {
                let owner = node.field("type").map(|it| self.path_text(it)).unwrap_or_default();
                let members = at.record_of(self.members(node, owner));
                let given =
                    vec![self.child_path(node, "type"), members, self.child_path(node, "trait")];
                when_linked(at.builtin("%implement", given))
            }
            "use_declaration" => {
                let mut steps = Vec::new();
                node.field("argument")
                    .into_iter()
                    .for_each(|tree| self.import(tree, "", &mut steps));
                // A crate of the project's is loaded before the handler runs.
                let root = self
                    .progress
                    .field_text(node, "argument")
                    .split("::")
                    .next()
                    .unwrap_or_default();
                steps.push(when_linked(at.node(Op::Path(format!("{root}::self").into()))));
                at.block(steps)
            }
            "mod_item" => self.submodule(item),
            "macro_invocation" => self.invocation(node),
            _ => at.null(),
        };
        self.progress.ascend();
        lowered
    }

    fn child_path(&self, node: Syntax<'t>, field: &str) -> Node {
        node.field(field).map_or(node.place().null(), |it| self.path(it))
    }

    fn submodule(&mut self, item: &Attributed<'t>) -> Node {
        let (at, name) = (item.node.place(), self.progress.field_text(item.node, "name"));
        let folder = self.state.folder.clone();
        let code = match (item.node.field("body"), item.setting("path")) {
            (Some(body), _) => {
                self.state.folder = format!("{folder}{name}/");
                self.module(body)
            }
            (None, Some(path)) => at.node(Op::Import(format!("./{folder}{path}").into())),
            (None, None) => at.node(Op::Import(format!("./{folder}{name}").into())),
        };
        self.state.folder = folder;
        at.node(Op::Module(name.into(), code.into()))
    }

    fn import(&mut self, tree: Syntax<'t>, parent: &str, steps: &mut Vec<Node>) {
        let at = tree.place();
        let own = match tree.kind() {
            "use_list" => None,
            "use_wildcard" => tree.first_part(),
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            _ => Some(tree),
        };
        let own = own.map(|it| self.path_text(it)).filter(|it| it != "self" || parent.is_empty());
        let path = [parent, &own.unwrap_or_default()].join("::");
        let path = path.trim_matches(':');
        let name = match (tree.kind(), tree.field("alias")) {
            ("use_list" | "scoped_use_list", _) if self.progress.descend() => {
                for inner in tree.field("list").unwrap_or(tree).parts() {
                    self.import(inner, path, steps);
                }
                return self.progress.ascend();
            }
            ("use_wildcard", _) => &format!("* {path}"),
            (_, Some(alias)) => self.progress.text(alias),
            _ => path.rsplit("::").next().unwrap_or(path),
        };
        steps.push(at.declare(&format!("{IMPORTED}{name}"), at.text(path)));
    }

    /// The functions and constants of an `impl` or a trait.
    fn members(&mut self, node: Syntax<'t>, owner: String) -> Vec<(&'t str, Node)> {
        let outer = std::mem::replace(&mut self.state.owner, owner);
        let parts = node.field("body").map(|it| self.compiled_parts(it)).unwrap_or_default();
        let member = |Attributed { node, .. }| {
            let value = match node.kind() {
                "function_item" => self.function(node),
                "const_item" => node
                    .place()
                    .node(Op::Lazy(node.place().thunk(self.child(node, "value")).into())),
                _ => return None,
            };
            Some((self.progress.field_text(node, "name"), value))
        };
        let members = parts.into_iter().filter_map(member).collect();
        self.state.owner = outer;
        members
    }

    /// A class. An enum lists its `%variants`, and a struct has its `%zero` and its fields' `%tags`.
    fn class(&mut self, item: &Attributed<'t>) -> Node {
        let (node, at) = (item.node, item.node.place());
        let name = self.progress.field_text(node, "name");
        let parts = node.field("body").map(|it| self.compiled_parts(it)).unwrap_or_default();
        let names = || {
            parts
                .iter()
                .map(|it| (self.progress.field_text(it.node, "name"), it))
                .filter(|it| !it.0.is_empty())
        };
        let fields = names().map(|it| field_name(it.0).into()).collect();
        let members = match node.kind() {
            "trait_item" => self.members(node, name.to_owned()),
            "enum_item" => {
                vec![("%variants", at.record_of(names().map(|it| (it.0, at.null())).collect()))]
            }
            _ => {
                let zeros =
                    names().map(|(name, it)| (field_name(name), self.zero(it.node, at))).collect();
                let tag = |(name, field): (&str, &Attributed<'t>)| {
                    let json = json_name(name, field.setting("rename"), item.setting("rename_all"));
                    (field_name(name), at.text(&format!("json:\"{json}\"")))
                };
                let tags = at.record_of(names().map(tag).collect());
                vec![("%zero", at.thunk(at.record_of(zeros))), ("%tags", at.thunk(tags))]
            }
        };
        let member =
            |(name, value): (&str, _)| Member { name: name.into(), value, role: Role::Method };
        let members = members.into_iter().map(member).collect();
        at.node(Op::Class(Box::new(Class {
            name: name.into(),
            bases: Vec::new(),
            members,
            fields,
        })))
    }

    /// What a field is by default.
    fn zero(&self, field: Syntax<'t>, at: Place) -> Node {
        at.node(
            match self.progress.field_text(field, "type").split('<').next().unwrap_or_default() {
                "Vec" => Op::List(Vec::new()),
                "Option" => Op::Null,
                "bool" => Op::Bool(false),
                "u8" | "u16" | "u32" | "u64" | "usize" | "i32" | "i64" | "f64" => Op::Number(0.0),
                _ => Op::Unknown,
            },
        )
    }

    /// A function, a closure or an `async` block.
    pub(super) fn function(&mut self, node: Syntax<'t>) -> Node {
        let (at, text) = (node.place(), self.progress.text(node));
        let returns = node.field("return_type").map(|it| self.path_text(it));
        let returns_option = match &returns {
            Some(kind) => kind.ends_with("Option"),
            None => {
                let is_optional = text.contains("Some(") || text.contains(".ok()?");
                node.kind() == "closure_expression"
                    && is_optional
                    && !text.contains("Ok(")
                    && !text.contains("Ok::")
            }
        };
        let outer = std::mem::replace(
            &mut self.state.function,
            FunctionState { returns_option, throws: false },
        );
        let assigned = self.progress.assigned.len();
        self.state.scopes.open();
        let (mut parameters, mut steps) = (Vec::new(), Vec::new());
        let written = node.field("parameters").map(SyntaxExt::tokens).unwrap_or_default();
        for written in
            written.into_iter().filter(|it| !it.is_extra() && it.kind() != "attribute_item")
        {
            let pattern = written.field("pattern").filter(|_| written.kind() == "parameter");
            let pattern = pattern.or(written.part("self")).unwrap_or(written);
            let (place, name) = (pattern.place(), self.progress.text(pattern));
            let kind = self.progress.field_text(written, "type");
            let is_state = kind.starts_with("State<") || kind.starts_with("Extension<");
            if matches!(pattern.kind(), "identifier" | "self") && !is_state {
                parameters.push(parameter(self.state.scopes.declare(name, place)));
            } else if pattern.is_named() || name == "_" {
                let own = format!(
                    "{}{}",
                    place.temporary(),
                    if is_state { CONTEXT_PARAMETER } else { "" }
                );
                parameters.push(parameter(own.as_str().into()));
                steps.push(self.bind(pattern, &|| place.name(&own)));
            }
        }
        let body = self.optional(node.field("body").or(node.part("block")), at);
        steps.push(at.node(Op::Return(body.into())));
        self.state.scopes.close();
        self.progress.assigned.truncate(assigned);
        let inner = std::mem::replace(&mut self.state.function, outer);
        let is_fallible =
            inner.throws || returns.is_some_and(|it| it.rsplit("::").next() == Some("Result"));
        let fails = if is_fallible { Fails::InResult } else { Fails::ByThrowing };
        let (name, body) = (node.field("name"), at.block(steps));
        self.progress.function(name, parameters, body, Receiver::FirstParameter, fails, at)
    }
}

/// The key that serde gives a field.
fn json_name(field: &str, rename: Option<&str>, style: Option<&str>) -> String {
    match (rename, style) {
        (Some(name), _) => name.to_owned(),
        (None, Some("PascalCase")) => field_name(field),
        (None, Some("camelCase")) => camel_case(&field_name(field)),
        _ => field.to_owned(),
    }
}
