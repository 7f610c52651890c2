//! Python's statements.

mod definitions;
mod expressions;

use foldhash::HashSet;

use super::syntax::{Lowering, Progress, Syntax, SyntaxExt};
use crate::ir::{Handler, Head, Loop, Node, Op, Operator, Place, Try};

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str) -> Node {
    Python { progress: Progress::new(source), function: FunctionState::default() }.lower(root)
}

struct Python<'t> {
    progress: Progress<'t>,
    function: FunctionState<'t>,
}

/// What is known of the function being lowered.
#[derive(Default)]
struct FunctionState<'t> {
    /// Names declared `global` or `nonlocal`.
    outer_names: HashSet<&'t str>,
    first_parameter: &'t str,
    yields: bool,
}

impl<'t> Lowering<'t> for Python<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        self.statement(node)
    }
}

impl<'t> Python<'t> {
    fn statement(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let innermost = self.progress.loops.last().copied();
        match node.kind() {
            "module" | "block" | "ERROR" => at.block(self.all(node.parts())),
            "expression_statement" => self.optional(node.first_part(), at),
            "else_clause" => self.child(node, "body"),
            "finally_clause" => self.optional(node.part("block"), at),
            "return_statement" => at.node(Op::Return(self.optional(node.first_part(), at).into())),
            "raise_statement" => {
                at.node(Op::Throw(node.first_part().map(|error| self.lower(error).into())))
            }
            "assert_statement" => {
                let failure = at.node(Op::Throw(Some(at.builtin("AssertionError", vec![]).into())));
                at.branch(at.not(self.optional(node.first_part(), at)), failure, None)
            }
            "break_statement" => at.node(innermost.map_or(Op::Null, Op::Break)),
            "continue_statement" => at.node(innermost.map_or(Op::Null, Op::Continue)),
            "global_statement" | "nonlocal_statement" => {
                let names = node.parts().into_iter().map(|name| self.progress.text(name));
                self.function.outer_names.extend(names);
                at.null()
            }
            "if_statement" => self.conditional(node, &node.fields("alternative")),
            "match_statement" => {
                let subject = at.declare(&at.temporary(), self.child(node, "subject"));
                let cases = node.field("body").map(SyntaxExt::parts).unwrap_or_default();
                at.block(vec![subject, self.cases(&cases, at)])
            }
            "for_statement" | "while_statement" => self.repetition(node),
            "try_statement" => self.attempt(node),
            "with_statement" => {
                let items = node.part("with_clause").map(SyntaxExt::parts).unwrap_or_default();
                self.with(&items, node)
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "function_definition" | "class_definition" | "decorated_definition" => {
                let (name, value, _) = self.definition(node);
                at.declare(name, value)
            }
            _ => self.expression(node),
        }
    }

    fn conditional(&mut self, clause: Syntax<'t>, rest: &[Syntax<'t>]) -> Node {
        if clause.kind() == "else_clause" || !self.progress.descend() {
            return self.lower(clause);
        }
        let (test, then) = (self.child(clause, "condition"), self.child(clause, "consequence"));
        let otherwise = rest.split_first().map(|(next, rest)| self.conditional(*next, rest));
        self.progress.ascend();
        clause.place().branch(test, then, otherwise)
    }

    fn cases(&mut self, cases: &[Syntax<'t>], subject: Place) -> Node {
        let Some((case, rest)) = cases.split_first().filter(|_| self.progress.descend()) else {
            return subject.null();
        };
        let at = case.place();
        let pattern = case.part("case_pattern");
        let mut test = pattern.map_or(at.node(Op::Unknown), |it| self.pattern_test(it, subject));
        if let Some(guard) = case.field("guard") {
            test = at.binary(Operator::And, test, self.optional(guard.first_part(), at));
        }
        let (then, otherwise) = (self.child(*case, "consequence"), self.cases(rest, subject));
        self.progress.ascend();
        at.branch(test, then, Some(otherwise))
    }

    fn pattern_test(&mut self, pattern: Syntax<'t>, subject: Place) -> Node {
        let at = pattern.place();
        let Some(inner) = pattern.first_part() else { return at.node(Op::Bool(true)) };
        let options = if inner.kind() == "union_pattern" { inner.parts() } else { vec![inner] };
        options.into_iter().take(32).fold(at.node(Op::Bool(false)), |earlier, option| {
            let value = self.lower(option);
            let equal = at.binary(Operator::Equal, at.name(&subject.temporary()), value);
            at.binary(Operator::Or, earlier, equal)
        })
    }

    fn repetition(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let opened = self.progress.open_loop(at.start);
        let (head, body) = match node.field("left") {
            Some(target) => {
                let head = Head::Each {
                    item: at.temporary(),
                    of: self.child(node, "right"),
                    builds: false,
                };
                let bind = self.bind(target, at.name(&at.temporary()));
                (head, at.block(vec![bind, self.child(node, "body")]))
            }
            None => {
                let test = self.child(node, "condition");
                (Head::While { test, step: None, tests_first: true }, self.child(node, "body"))
            }
        };
        let assigned = self.progress.close_loop(opened);
        let otherwise = node.field("alternative").map(|clause| self.lower(clause));
        let place = node.heading(node.field("body"), self.progress.source);
        at.node(Op::Loop(Box::new(Loop {
            label: at.start,
            head,
            body,
            otherwise,
            assigned,
            place,
        })))
    }

    fn attempt(&mut self, node: Syntax<'t>) -> Node {
        let before = self.progress.assigned.len();
        let body = self.child(node, "body");
        let assigned = self.progress.assigned_since(before);
        let clauses = node.parts().into_iter().filter(|part| part.kind() == "except_clause");
        let handlers = clauses.map(|clause| self.handler(clause)).collect();
        let otherwise = node.part("else_clause").map(|clause| self.lower(clause));
        let finally = node.part("finally_clause").map(|clause| self.lower(clause));
        node.place().attempt(Try { body, handlers, otherwise, finally, assigned })
    }

    fn handler(&mut self, clause: Syntax<'t>) -> Handler {
        let (class, alias) = split_alias(clause.field("value"));
        let body = clause.part("block");
        Handler {
            class: class.map(|class| self.lower(class)),
            name: alias.or(clause.field("alias")).map(|alias| self.progress.text(alias).into()),
            body: self.optional(body, clause.place()),
            place: clause.heading(body, self.progress.source),
        }
    }

    fn with(&mut self, items: &[Syntax<'t>], statement: Syntax<'t>) -> Node {
        let Some((item, rest)) = items.split_first().filter(|_| self.progress.descend()) else {
            return self.child(statement, "body");
        };
        let at = item.place();
        let (manager, alias) = split_alias(item.field("value"));
        let manager = self.optional(manager, at);
        let name = alias.map_or(at.temporary(), |alias| self.progress.text(alias).into());
        let body = self.with(rest, statement);
        self.progress.ascend();
        at.node(Op::With(manager.into(), name, body.into()))
    }

    fn import(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let module = |name: &str| at.node(Op::Import(name.into()));
        let from = node.field("module_name").map(|name| self.progress.text(name));
        if let (Some(from), Some(_)) = (from, node.part("wildcard_import")) {
            return at.node(Op::ImportAll(None, module(from).into()));
        }
        let mut bindings = Vec::new();
        for item in node.fields("name") {
            let name = self.progress.text(item.field("name").unwrap_or(item));
            let alias = item.field("alias").map(|alias| self.progress.text(alias));
            let top = name.split('.').next().unwrap_or(name);
            bindings.push(match (from, alias) {
                (Some(from), _) => at.declare(alias.unwrap_or(name), at.member(module(from), name)),
                (None, Some(alias)) => at.declare(alias, module(name)),
                (None, None) => at.declare(top, module(top)),
            });
        }
        at.block(bindings)
    }

    /// Assigns to a name, attribute, subscript or tuple of them.
    fn bind(&mut self, target: Syntax<'t>, value: Node) -> Node {
        let at = target.place();
        match target.kind() {
            "identifier" => {
                let name = self.progress.text(target);
                self.progress.assigned.push(name.into());
                if self.function.outer_names.contains(&name) {
                    at.assign(at.name(name), value)
                } else {
                    at.declare(name, value)
                }
            }
            "pattern_list" | "tuple_pattern" | "list_pattern" if self.progress.descend() => {
                let mut steps = vec![at.declare(&at.temporary(), value)];
                for (index, part) in target.parts().into_iter().enumerate() {
                    steps.push(self.bind(part, at.held_item(index)));
                }
                self.progress.ascend();
                at.block(steps)
            }
            _ => at.assign(self.lower(target), value),
        }
    }
}

/// Splits `value as alias`.
fn split_alias(node: Option<Syntax<'_>>) -> (Option<Syntax<'_>>, Option<Syntax<'_>>) {
    match node {
        Some(node) if node.kind() == "as_pattern" => (node.first_part(), node.field("alias")),
        _ => (node, None),
    }
}
