//! Java and C#, whose grammars name most of their nodes alike. This file has their imports, types
//! and local variables.

mod calls;
mod definitions;
mod expressions;
mod methods;
mod patterns;
mod statements;

use super::syntax::{Lowering, Progress, Syntax, SyntaxExt};
use crate::ir::Argument;
use crate::ir::types::{Invocation, Target};
use crate::ir::types::{TypeName, Typed, Unit};
use crate::ir::{Label, Name, Node, Op, Place};

/// Each part of a namespace's name is a namespace to search, whose name holds all before it.
const MOST_NAME_PARTS: usize = 32;

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str, is_java: bool) -> Node {
    let mut lowering = Managed {
        progress: Progress::new(source),
        is_java,
        locals: Vec::new(),
        function: FunctionState::default(),
        owner: String::new(),
        expected: None,
        subject: None,
    };
    let (mut unit, mut opened, mut statements) = (Unit::default(), Vec::new(), Vec::new());
    lowering.declarations(root, &mut unit, &mut opened, &mut statements);
    unit.own_packages = unit.packages.len();
    unit.packages.extend(opened);
    unit.top_level = lowering.top_level(statements);
    root.place().typed(Typed::Unit(unit.into()))
}

struct Managed<'t> {
    progress: Progress<'t>,
    is_java: bool,
    /// The variables in scope, innermost last.
    locals: Vec<(&'t str, Option<TypeName>)>,
    function: FunctionState<'t>,
    /// The full name of the package or type being lowered, with its separator.
    owner: String,
    /// The type that a `new()` at this place would make.
    expected: Option<(Place, TypeName)>,
    /// The temporary that holds what is before the nearest `?.`.
    subject: Option<Place>,
}

/// What is known of the function being lowered.
#[derive(Default)]
struct FunctionState<'t> {
    /// The loops and switches that `break` can leave, innermost last.
    breakable: Vec<Label>,
    labels: Vec<(&'t str, Label)>,
    /// The switches that `yield` can give a value to.
    switches: Vec<Place>,
    returns: Option<TypeName>,
    yields: bool,
}

impl<'t> Lowering<'t> for Managed<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        self.statement(node)
    }
}

impl<'t> Managed<'t> {
    fn text(&self, node: Syntax<'_>) -> &'t str {
        self.progress.text(node).trim_start_matches('@')
    }

    fn name_of(&self, node: Syntax<'_>) -> &'t str {
        node.field("name").map_or("", |name| self.text(name))
    }

    /// A node's children, as a release build has them: without what `#if DEBUG` holds.
    fn active(&self, node: Syntax<'t>) -> Vec<Syntax<'t>> {
        // For each open `#if`: whether this branch is built, and whether any has been.
        let mut open: Vec<(bool, bool)> = Vec::new();
        let mut parts = Vec::new();
        for child in node.named_children(&mut node.walk()) {
            let holds = || !self.progress.field_text(child, "condition").starts_with("DEBUG");
            match (child.kind(), open.last_mut()) {
                ("preproc_if", _) => open.push((holds(), holds())),
                ("preproc_elif" | "preproc_else", Some((is_built, was_built))) => {
                    *is_built = !*was_built && holds();
                    *was_built |= *is_built;
                }
                ("preproc_endif", _) => _ = open.pop(),
                (kind, innermost) => {
                    let is_code =
                        (!child.is_extra() || child.is_error()) && !kind.starts_with("preproc");
                    parts.extend((is_code && innermost.is_none_or(|it| it.0)).then_some(child));
                }
            }
        }
        parts
    }

    fn declarations(
        &mut self,
        node: Syntax<'t>,
        unit: &mut Unit,
        opened: &mut Vec<String>,
        statements: &mut Vec<Syntax<'t>>,
    ) {
        for part in self.active(node) {
            match part.kind() {
                "package_declaration" => {
                    let name = part.parts().pop().map_or("", |name| self.text(name));
                    self.owner = format!("{name}.");
                    unit.packages.push(name.to_owned());
                }
                "import_declaration" | "using_directive" => self.import(part, unit, opened),
                "namespace_declaration" | "file_scoped_namespace_declaration" | "ERROR"
                    if self.progress.descend() =>
                {
                    let outer = self.owner.clone();
                    let room = MOST_NAME_PARTS.saturating_sub(outer.matches('.').count());
                    for segment in
                        self.name_of(part).split('.').filter(|it| !it.is_empty()).take(room)
                    {
                        unit.packages.insert(0, format!("{}{segment}", self.owner));
                        self.owner = format!("{}{segment}.", self.owner);
                    }
                    self.declarations(part.field("body").unwrap_or(part), unit, opened, statements);
                    if part.kind() == "namespace_declaration" {
                        self.owner = outer;
                    }
                    self.progress.ascend();
                }
                "global_statement" => statements.extend(part.first_part()),
                _ => unit.types.extend(self.definition(part)),
            }
        }
    }

    fn import(&self, node: Syntax<'t>, unit: &mut Unit, opened: &mut Vec<String>) {
        let named = node.parts().into_iter().rfind(|it| it.kind() != "asterisk");
        let Some(path) = named.and_then(|it| self.type_name(it)).map(|it| it.path.to_string())
        else {
            return;
        };
        let takes_all = node.part("asterisk").is_some() || !self.is_java;
        let (owner, last) = path.rsplit_once('.').unwrap_or(("", &path));
        match (node.field("name"), node.has_token("static"), takes_all) {
            (Some(alias), ..) => unit.imports.push((self.text(alias).to_owned(), path)),
            (None, true, true) => unit.statics.push((None, path)),
            (None, true, false) => unit.statics.push((Some(last.to_owned()), owner.to_owned())),
            (None, false, true) => opened.push(path),
            (None, false, false) => unit.imports.push((last.to_owned(), path.clone())),
        }
    }

    /// `None` for a type that is left to the compiler.
    fn type_name(&self, node: Syntax<'t>) -> Option<TypeName> {
        self.type_within(node, 8)
    }

    fn type_within(&self, node: Syntax<'t>, levels: usize) -> Option<TypeName> {
        let inner = |node: Syntax<'t>| self.type_within(node, levels.checked_sub(1)?);
        match node.kind() {
            "nullable_type" | "ref_type" | "scoped_type" | "annotated_type" | "wildcard" => {
                inner(node.parts().pop()?)
            }
            "primary_constructor_base_type" => inner(node.field("type")?),
            "array_type" => Some(TypeName {
                path: "[]".into(),
                arguments: node.first_part().and_then(inner).into_iter().collect(),
            }),
            _ => {
                let written = self.text(node).trim_start_matches("global::");
                let path: String = written
                    .chars()
                    .take_while(|&c| c != '<')
                    .filter(|c| !c.is_whitespace())
                    .collect();
                let last = node.field("name").unwrap_or(node);
                let list = last.part("type_arguments").or_else(|| last.part("type_argument_list"));
                let arguments =
                    list.map(SyntaxExt::parts).unwrap_or_default().into_iter().filter_map(inner);
                (path != "var")
                    .then(|| TypeName { path: path.into(), arguments: arguments.collect() })
            }
        }
    }

    fn declared_type(&self, node: Syntax<'t>) -> Option<TypeName> {
        self.type_name(node.field("type")?)
    }

    /// The variable of a name, if there is one, and its type.
    fn local(&self, name: &str) -> Option<Option<&TypeName>> {
        /// A search of more would make a long function take quadratic time.
        const MOST_IN_SCOPE: usize = 512;
        let mut visible = self.locals.iter().rev().take(MOST_IN_SCOPE);
        visible.find(|(known, _)| *known == name).map(|(_, declared)| declared.as_ref())
    }

    fn declare(&mut self, name: Syntax<'t>, declared: Option<TypeName>, value: Node) -> Node {
        let at = name.place();
        if name.kind() != "parenthesized_variable_designation" {
            self.locals.push((self.text(name), declared));
            return at.declare(self.text(name), value);
        }
        let mut steps = vec![at.declare(&at.temporary(), value)];
        for (index, part) in name.parts().into_iter().enumerate() {
            self.locals.push((self.text(part), None));
            steps.push(at.declare(self.text(part), at.held_item(index)));
        }
        at.block(steps)
    }

    /// Lowers something whose variables end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let lowered = lower(self);
        self.locals.truncate(outer);
        lowered
    }

    /// Lowers a value that is given to something of a known type.
    fn lower_as(&mut self, node: Syntax<'t>, expected: Option<&TypeName>) -> Node {
        self.expected = expected.map(|it| (node.place(), it.clone()));
        self.lower(node)
    }
}

fn field_of(at: Place, object: Node, name: impl Into<Name>) -> Node {
    at.typed(Typed::Field(object, name.into()))
}

impl Place {
    fn typed(self, typed: Typed) -> Node {
        self.node(Op::Typed(Box::new(typed)))
    }

    fn invoke(self, target: Target, name: &str, arguments: Vec<Node>) -> Node {
        let arguments = arguments.into_iter().map(Argument::Plain).collect();
        self.typed(Typed::Invoke(Invocation {
            target,
            name: name.into(),
            types: Vec::new(),
            arguments,
        }))
    }
}
