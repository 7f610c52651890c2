//! The statements of JavaScript and TypeScript.
//!
//! A block's variables get names of their own and live in the function's scope. `undefined` is `null`.

mod definitions;
mod expressions;
mod modules;

use std::sync::Arc;

use super::syntax::{Lowering, Progress, Syntax, SyntaxExt};
use crate::ir::{Argument, Handler, Head, Label, Name, Node, Op, Operator, Place, Try};

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str) -> Node {
    let mut lowering = JavaScript {
        progress: Progress::new(source),
        breakable: Vec::new(),
        labels: Vec::new(),
        renamed: Vec::new(),
        yield_awaits: false,
        uses_arguments: false,
    };
    lowering.lower(root)
}

struct JavaScript<'t> {
    progress: Progress<'t>,
    /// The loops and switches around the current node.
    breakable: Vec<Label>,
    labels: Vec<(&'t str, Label)>,
    /// The variables of the blocks around the current node.
    renamed: Vec<(&'t str, Name)>,
    /// Inside a generator that a compiler made out of an async function.
    yield_awaits: bool,
    uses_arguments: bool,
}

/// Helpers that compilers emit. Their meaning is built in, so their definitions are not read.
const COMPILER_HELPERS: [&str; 24] = [
    "__assign",
    "__async",
    "__asyncValues",
    "__awaiter",
    "__commonJS",
    "__decorate",
    "__decorateClass",
    "__esm",
    "__export",
    "__exportStar",
    "__generator",
    "__importDefault",
    "__importStar",
    "__name",
    "__objRest",
    "__publicField",
    "__reExport",
    "__require",
    "__rest",
    "__spreadProps",
    "__spreadValues",
    "__toCommonJS",
    "__toESM",
    "_interopRequireDefault",
];

fn is_compiler_helper(name: &str) -> bool {
    name.starts_with('_') && COMPILER_HELPERS.contains(&name)
}

/// An expression whose value is not used.
fn dropped(node: Node) -> Node {
    match &node.op {
        Op::Call(call) if !matches!(call.callee.op, Op::Inherited(..)) => {
            node.place.node(Op::Dropped(node.into()))
        }
        _ => node,
    }
}

impl<'t> Lowering<'t> for JavaScript<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        let outer = self.renamed.len();
        let lowered = self.statement(node);
        self.renamed.truncate(outer);
        lowered
    }
}

impl<'t> JavaScript<'t> {
    /// Lowers statements, with imports and function declarations moved to the front.
    fn sequence(&mut self, mut statements: Vec<Syntax<'t>>, at: Place) -> Node {
        statements.sort_by_cached_key(|statement| {
            let exported =
                || statement.field("declaration").map(|it| it.kind()).unwrap_or_default();
            match statement.kind() {
                "export_statement" if exported().ends_with("function_declaration") => 0,
                "function_declaration" | "generator_function_declaration" => 0,
                "import_statement" => 1,
                _ => 2,
            }
        });
        at.block(self.all(statements))
    }

    fn statement(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "program" | "ERROR" => self.sequence(node.parts(), at),
            "statement_block" => {
                let statements = node.parts();
                for statement in statements.iter().filter(|it| it.kind() == "lexical_declaration") {
                    self.rename(Some(*statement));
                }
                self.sequence(statements, at)
            }
            "expression_statement" => dropped(self.optional(node.first_part(), at)),
            "else_clause" => self.optional(node.first_part(), at),
            "lexical_declaration" | "variable_declaration" => {
                at.block(node.parts().into_iter().map(|part| self.declarator(part)).collect())
            }
            "function_declaration" | "generator_function_declaration" => at.declare(
                &self.variable(self.progress.field_text(node, "name")),
                self.function(node),
            ),
            "class_declaration" | "abstract_class_declaration" => {
                at.declare(&self.variable(self.progress.field_text(node, "name")), self.class(node))
            }
            "enum_declaration" => self.enumeration(node),
            "internal_module" => self.namespace(node),
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "return_statement" => at.node(Op::Return(self.optional(node.first_part(), at).into())),
            "throw_statement" => {
                at.node(Op::Throw(Some(self.optional(node.first_part(), at).into())))
            }
            "break_statement" => {
                at.node(self.label(node, &self.breakable).map_or(Op::Null, Op::Break))
            }
            "continue_statement" => {
                at.node(self.label(node, &self.progress.loops).map_or(Op::Null, Op::Continue))
            }
            "labeled_statement" => {
                let label = node.field("body").unwrap_or(node).place().start;
                self.labels.push((self.progress.field_text(node, "label"), label));
                let body = self.child(node, "body");
                self.labels.pop();
                at.node(Op::Labelled(label, body.into()))
            }
            "if_statement" | "ternary_expression" => {
                let (test, then) = (self.child(node, "condition"), self.child(node, "consequence"));
                at.branch(test, then, node.field("alternative").map(|it| self.lower(it)))
            }
            "switch_statement" => self.switch(node),
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => {
                self.repetition(node)
            }
            "try_statement" => self.attempt(node),
            _ => self.expression(node),
        }
    }

    /// Gives the variables of a declaration names of their own, to the end of the current node.
    fn rename(&mut self, declaration: Option<Syntax<'t>>) {
        const MOST: usize = 256;
        let Some(declaration) = declaration else { return };
        for name in self
            .declared_names(declaration)
            .into_iter()
            .take(MOST.saturating_sub(self.renamed.len()))
        {
            self.renamed.push((name, format!("{name}%{}", declaration.start_byte()).into()));
        }
    }

    fn variable(&self, name: &str) -> Name {
        let renamed = self.renamed.iter().rev().find(|(written, _)| *written == name);
        renamed.map_or_else(|| name.into(), |(_, own)| own.clone())
    }

    /// Lowers the body of a function or namespace, which has a scope of its own.
    fn own_scope(&mut self, node: Syntax<'t>) -> Node {
        match node.field("body").filter(|body| body.kind() == "statement_block") {
            Some(body) => self.sequence(body.parts(), body.place()),
            None => node.place().node(Op::Return(self.child(node, "body").into())),
        }
    }

    fn label(&self, jump: Syntax<'t>, enclosing: &[Label]) -> Option<Label> {
        let Some(label) = jump.field("label") else { return enclosing.last().copied() };
        let name = self.progress.text(label);
        self.labels.iter().rev().find(|(known, _)| *known == name).map(|&(_, label)| label)
    }

    fn declarator(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.field("name") {
            Some(target) if !is_compiler_helper(self.progress.text(target)) => {
                let mut value = self.optional(node.field("value"), at);
                if let Op::Function(function) = &mut value.op
                    && let Some(function) = Arc::get_mut(function).filter(|it| it.name.is_none())
                {
                    function.name = Some(self.progress.text(target).into());
                    function.place = target.place();
                }
                self.bind(target, value, true)
            }
            _ => at.null(),
        }
    }

    /// Declares or assigns a name, member or destructuring pattern.
    fn bind(&mut self, target: Syntax<'t>, value: Node, declares: bool) -> Node {
        let at = target.place();
        if !self.progress.descend() {
            return value;
        }
        let bound = match target.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = self.variable(self.progress.text(target));
                if declares {
                    at.declare(&name, value)
                } else {
                    self.progress.assigned.push(name.clone());
                    at.assign(at.name(&name), value)
                }
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                let value = at.binary(Operator::Coalesce, value, self.child(target, "right"));
                self.bind(target.field("left").unwrap_or(target), value, declares)
            }
            "object_pattern" | "array_pattern" => self.destructure(target, value, declares),
            _ => at.assign(self.lower(target), value),
        };
        self.progress.ascend();
        bound
    }

    fn destructure(&mut self, pattern: Syntax<'t>, value: Node, declares: bool) -> Node {
        let at = pattern.place();
        let whole = || at.name(&at.temporary());
        let mut steps = vec![at.declare(&at.temporary(), value)];
        let mut index = 0.0;
        for part in pattern.tokens() {
            index += f64::from(part.kind() == ",");
            if !part.is_named() || part.is_extra() {
                continue;
            }
            let (target, value) = match (pattern.kind(), part.kind()) {
                ("array_pattern", "rest_pattern") => {
                    let start = Argument::Plain(at.node(Op::Number(index)));
                    (part.first_part(), at.call(at.member(whole(), "slice"), vec![start]))
                }
                ("array_pattern", _) => (Some(part), at.index(whole(), at.node(Op::Number(index)))),
                (_, "rest_pattern") => (part.first_part(), whole()),
                (_, "pair_pattern") => {
                    (part.field("value"), at.index(whole(), self.key(part.field("key"), at)))
                }
                _ => {
                    let name = self.progress.text(part.field("left").unwrap_or(part));
                    (Some(part), at.member(whole(), name))
                }
            };
            steps.extend(target.map(|target| self.bind(target, value, declares)));
        }
        at.block(steps)
    }

    /// Lowers to a chain of tests. A case that falls into others gets a copy of their statements.
    fn switch(&mut self, node: Syntax<'t>) -> Node {
        const MOST_CASES: usize = 256;
        let at = node.place();
        let subject = at.declare(&at.temporary(), self.child(node, "value"));
        self.breakable.push(at.start);
        let (mut arms, mut default) = (Vec::new(), None);
        let (mut test, mut is_default) = (None, false);
        let cases = node.field("body").map(SyntaxExt::parts).unwrap_or_default();
        for (index, &case) in cases.iter().enumerate().take(MOST_CASES) {
            let place = case.place();
            match case.field("value") {
                Some(value) => {
                    let value = self.lower(value);
                    let equal = place.binary(Operator::Equal, place.name(&at.temporary()), value);
                    test = Some(match test {
                        Some(earlier) => place.binary(Operator::Or, earlier, equal),
                        None => equal,
                    });
                }
                None => is_default = true,
            }
            let statements = case.fields("body");
            if !statements.is_empty() {
                let body =
                    self.sequence(self.with_fallen_into(statements, &cases[index + 1..]), place);
                match test.take().filter(|_| !is_default) {
                    Some(test) => arms.push((place, test, body)),
                    None => default = Some(body),
                }
                is_default = false;
            }
        }
        self.breakable.pop();
        let chain = (arms.into_iter().rev())
            .fold(default, |rest, (place, test, body)| Some(place.branch(test, body, rest)));
        let steps = std::iter::once(subject).chain(chain).collect();
        at.node(Op::Labelled(at.start, at.block(steps).into()))
    }

    /// A case's statements, and those of the cases that it runs on into.
    fn with_fallen_into(
        &self,
        mut statements: Vec<Syntax<'t>>,
        following: &[Syntax<'t>],
    ) -> Vec<Syntax<'t>> {
        const MOST_FALLS: usize = 8;
        for &case in following.iter().take(MOST_FALLS) {
            let last = statements.last().map(|&it| match it.kind() {
                "statement_block" => it.parts().pop().unwrap_or(it),
                _ => it,
            });
            let jumps =
                ["break_statement", "continue_statement", "return_statement", "throw_statement"];
            // Copies of nested switches would multiply.
            if last.is_some_and(|it| jumps.contains(&it.kind()))
                || self.progress.text(case).contains("switch")
            {
                break;
            }
            statements.extend(case.fields("body"));
        }
        statements
    }

    fn repetition(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        self.rename(node.field("initializer").filter(|it| it.kind() == "lexical_declaration"));
        let start = self.optional(node.field("initializer"), at);
        let opened = self.progress.open_loop(at.start);
        self.breakable.push(at.start);
        let (head, body) = match node.field("left") {
            Some(target) => {
                let mut of = self.child(node, "right");
                if self.progress.field_text(node, "operator") == "in" {
                    of = at.builtin("%keys", vec![of]);
                }
                self.rename(Some(target).filter(|_| node.field("kind").is_some()));
                let bind = self.bind(target, at.name(&at.temporary()), true);
                let body = at.block(vec![bind, self.child(node, "body")]);
                (Head::Each { item: at.temporary(), of, builds: false }, body)
            }
            None => {
                let test = node.field("condition").filter(|test| test.kind() != "empty_statement");
                let head = Head::While {
                    test: test.map_or(at.node(Op::Bool(true)), |test| self.lower(test)),
                    step: node.field("increment").map(|step| self.lower(step)),
                    tests_first: node.kind() != "do_statement",
                };
                (head, self.child(node, "body"))
            }
        };
        self.breakable.pop();
        let assigned = self.progress.close_loop(opened);
        let place = node.heading(node.field("body"), self.progress.source);
        at.block(vec![start, place.repeated(at.start, head, body, assigned)])
    }

    fn attempt(&mut self, node: Syntax<'t>) -> Node {
        let before = self.progress.assigned.len();
        let body = self.child(node, "body");
        let assigned = self.progress.assigned_since(before);
        let handler = node.field("handler").map(|clause| {
            let place = clause.heading(clause.field("body"), self.progress.source);
            let (parameter, outer) = (clause.field("parameter"), self.renamed.len());
            self.rename(parameter);
            let bind = parameter.map(|it| self.bind(it, place.name(&place.temporary()), true));
            let body = place.block(bind.into_iter().chain([self.child(clause, "body")]).collect());
            self.renamed.truncate(outer);
            Handler { class: None, name: Some(place.temporary()), body, place }
        });
        let finally = node.field("finalizer").map(|clause| self.child(clause, "body"));
        let handlers = handler.into_iter().collect();
        node.place().attempt(Try { body, handlers, otherwise: None, finally, assigned })
    }
}
