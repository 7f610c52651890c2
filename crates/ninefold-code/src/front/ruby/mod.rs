//! Ruby's statements.
//!
//! Every use of a method is a call of a member, which `library::ruby` dispatches. Definitions and
//! constants go through built-ins of its own, as classes are open and shared by all files.

mod blocks;
mod calls;
mod definitions;
mod expressions;

use foldhash::{HashMap, HashSet};

use self::blocks::Enclosing;
use super::syntax::{Lowering, Progress, Syntax, SyntaxExt};
use crate::ir::{Argument, Handler, Head, Label, Node, Op, Operator, Place, Try};

/// The variable that holds the class or module whose body the code is in.
const CLASS: &str = "%class";

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str) -> Node {
    let mut ruby = Ruby {
        progress: Progress::new(source),
        root,
        heredoc_ends: HashMap::default(),
        scopes: Vec::new(),
        enclosing: Vec::new(),
        retries: Vec::new(),
        method: None,
        is_singleton: false,
    };
    let at = root.place();
    let body = ruby.scoped(false, at, |ruby| ruby.lower(root));
    let this = at.declare("this", at.builtin("%main", vec![]));
    at.block(vec![this, at.declare(CLASS, send(at, at.name("this"), "class", vec![])), body])
}

struct Ruby<'t> {
    progress: Progress<'t>,
    root: Syntax<'t>,
    /// By the end of a line, where the last heredoc that was read from it ends.
    heredoc_ends: HashMap<usize, usize>,
    /// Innermost last.
    scopes: Vec<Scope<'t>>,
    enclosing: Vec<Enclosing>,
    /// For each `rescue` around the node: its loop, and the first `retry` that needs one.
    retries: Vec<(Label, Option<Place>)>,
    /// The definition that the node is in.
    method: Option<Syntax<'t>>,
    /// Inside `class << self`.
    is_singleton: bool,
}

/// A name is a variable once it has been assigned, and until then a method.
struct Scope<'t> {
    names: HashSet<&'t str>,
    /// Those that are not parameters, in order.
    locals: Vec<&'t str>,
    sees_outer: bool,
}

impl<'t> Lowering<'t> for Ruby<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        self.statement(node)
    }
}

fn send(at: Place, receiver: Node, name: &str, arguments: Vec<Node>) -> Node {
    at.call(at.member(receiver, name), arguments.into_iter().map(Argument::Plain).collect())
}

/// Hands each value that a node may end with to `finish`, where that value is made.
fn at_each_end(node: Node, finish: &dyn Fn(Node) -> Node) -> Node {
    let Node { op, place } = node;
    let go_on = |node| at_each_end(node, finish);
    place.node(match op {
        Op::Block(mut statements) if !statements.is_empty() => {
            let last = statements.pop().map(go_on);
            statements.extend(last);
            Op::Block(statements)
        }
        Op::If(parts) => {
            let [test, then, otherwise] = *parts;
            Op::If(Box::new([test, go_on(then), go_on(otherwise)]))
        }
        Op::Try(attempt) => {
            let Try { body, handlers, otherwise, finally, assigned } = *attempt;
            let body = if otherwise.is_some() { body } else { go_on(body) };
            let handlers = handlers.into_iter().map(|it| Handler { body: go_on(it.body), ..it });
            let (handlers, otherwise) = (handlers.collect(), otherwise.map(go_on));
            Op::Try(Box::new(Try { body, handlers, otherwise, finally, assigned }))
        }
        jump @ (Op::Return(_) | Op::Throw(_) | Op::Break(_) | Op::Continue(_)) => jump,
        value => return finish(place.node(value)),
    })
}

impl<'t> Ruby<'t> {
    /// Lowers a body with variables of its own, which start as nil.
    fn scoped(
        &mut self,
        sees_outer: bool,
        at: Place,
        body: impl FnOnce(&mut Self) -> Node,
    ) -> Node {
        self.scopes.push(Scope { names: HashSet::default(), locals: Vec::new(), sees_outer });
        let body = body(self);
        let locals = self.scopes.pop().map(|scope| scope.locals).unwrap_or_default();
        let declarations = locals.into_iter().map(|name| at.declare(name, at.null()));
        at.block(declarations.chain([body]).collect())
    }

    fn is_variable(&self, name: &str) -> bool {
        let outermost = self.scopes.iter().rposition(|scope| !scope.sees_outer).unwrap_or(0);
        self.scopes[outermost..].iter().any(|scope| scope.names.contains(name))
    }

    fn introduce(&mut self, name: &'t str) {
        if !self.is_variable(name)
            && let Some(scope) = self.scopes.last_mut()
        {
            scope.names.insert(name);
            scope.locals.push(name);
        }
    }

    fn statement(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "program"
            | "then"
            | "else"
            | "ensure"
            | "do"
            | "block_body"
            | "ERROR"
            | "parenthesized_statements" => self.sequence(node.parts(), at),
            "begin" | "body_statement" => self.body(node),
            "rescue_modifier" => {
                let (body, assigned) = self.assigning(|ruby| ruby.child(node, "body"));
                let (label, place) = (at.end, node.field("handler").map_or(at, SyntaxExt::place));
                self.retrying(label, |ruby| {
                    let rescue = ruby.child(node, "handler");
                    let handlers = vec![Handler { class: None, name: None, body: rescue, place }];
                    let attempt = Try { body, handlers, otherwise: None, finally: None, assigned };
                    at.attempt(attempt)
                })
            }
            "retry" => match self.retries.last_mut() {
                Some((label, first)) => {
                    first.get_or_insert(at);
                    at.node(Op::Continue(*label))
                }
                None => at.null(),
            },
            "if" | "elsif" | "unless" | "conditional" => {
                let test = self.condition(node);
                let then = self.optional(node.field("consequence"), at);
                at.branch(test, then, Some(self.optional(node.field("alternative"), at)))
            }
            "if_modifier" | "unless_modifier" => {
                let then = self.child(node, "body");
                at.branch(self.condition(node), then, None)
            }
            "case" | "case_match" => {
                let subject = self.optional(node.field("value"), at);
                let is_clause =
                    |it: &Syntax<'t>| matches!(it.kind(), "when" | "in_clause" | "else");
                let clauses: Vec<_> = node.parts().into_iter().filter(is_clause).collect();
                let cases = self.cases(&clauses, node.field("value").map(|_| at));
                at.block(vec![at.declare(&at.temporary(), subject), cases])
            }
            "while" | "until" | "while_modifier" | "until_modifier" | "for" => {
                self.repetition(node)
            }
            "return" | "break" | "next" => self.jump(node),
            "method" | "singleton_method" => self.definition(node),
            "class" | "module" | "singleton_class" => self.class(node),
            _ => self.expression(node),
        }
    }

    fn sequence(&mut self, statements: Vec<Syntax<'t>>, at: Place) -> Node {
        let mut lowered = self.all(statements);
        match lowered.len() {
            0 | 1 => lowered.pop().unwrap_or(at.null()),
            _ => at.block(lowered),
        }
    }

    fn condition(&mut self, node: Syntax<'t>) -> Node {
        let test = self.child(node, "condition");
        if node.kind().starts_with("un") { test.place.not(test) } else { test }
    }

    /// Without a `subject`, each pattern is a condition.
    fn cases(&mut self, clauses: &[Syntax<'t>], subject: Option<Place>) -> Node {
        let Some((&clause, rest)) = clauses.split_first() else {
            return subject.unwrap_or(Place { start: 0, end: 0 }).null();
        };
        let at = clause.place();
        if clause.kind() == "else" {
            return self.lower(clause);
        } else if !self.progress.descend() {
            return at.node(Op::TooDeep);
        }
        let tests = clause.fields("pattern").into_iter().take(32).map(|pattern| {
            let written = pattern.first_part().filter(|_| clause.kind() == "when");
            let (place, value) = (pattern.place(), self.lower(written.unwrap_or(pattern)));
            match subject {
                Some(subject) => send(place, value, "===", vec![place.name(&subject.temporary())]),
                None => value,
            }
        });
        let test = tests.reduce(|a, b| at.binary(Operator::Or, a, b));
        let test = test.filter(|_| clause.field("guard").is_none());
        let then = self.optional(clause.field("body"), at);
        let otherwise = self.cases(rest, subject);
        self.progress.ascend();
        at.branch(test.unwrap_or(at.node(Op::Unknown)), then, Some(otherwise))
    }

    /// Statements, with any `rescue`, `else` and `ensure`.
    fn body(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let (clauses, statements): (Vec<_>, Vec<_>) = node
            .parts()
            .into_iter()
            .partition(|it| matches!(it.kind(), "rescue" | "else" | "ensure"));
        let Some(first) = clauses.first() else { return self.sequence(statements, at) };
        let clause = |kind| clauses.iter().find(|it| it.kind() == kind).copied();
        let attempt = self.retrying(first.place().start, |ruby| {
            // A `retry` in the body itself belongs to a `rescue` further out.
            let own = ruby.retries.pop();
            let (body, assigned) = ruby.assigning(|ruby| ruby.sequence(statements, at));
            ruby.retries.extend(own);
            let rescues = clauses.iter().filter(|it| it.kind() == "rescue");
            let handlers = rescues.map(|&rescue| ruby.handler(rescue)).collect();
            let otherwise = clause("else").map(|it| ruby.lower(it));
            at.attempt(Try { body, handlers, otherwise, finally: None, assigned })
        });
        let Some(ensure) = clause("ensure") else { return attempt };
        let finally = Some(self.lower(ensure));
        let (handlers, assigned) = Default::default();
        at.attempt(Try { body: attempt, handlers, otherwise: None, finally, assigned })
    }

    fn assigning(&mut self, lower: impl FnOnce(&mut Self) -> Node) -> (Node, Vec<crate::ir::Name>) {
        let before = self.progress.assigned.len();
        let node = lower(self);
        (node, self.progress.assigned_since(before))
    }

    /// If the attempt has a `retry`, puts it in a loop that every other ending leaves.
    fn retrying(&mut self, label: Label, attempt: impl FnOnce(&mut Self) -> Node) -> Node {
        self.retries.push((label, None));
        let (attempt, assigned) = self.assigning(attempt);
        let Some((_, Some(place))) = self.retries.pop() else { return attempt };
        let result = place.temporary();
        let body = at_each_end(attempt, &|value| {
            let at = value.place;
            at.block(vec![at.assign(at.name(&result), value), at.node(Op::Break(label))])
        });
        let head = Head::While { test: place.node(Op::Bool(true)), step: None, tests_first: true };

        place.block(vec![
            place.declare(&result, place.node(Op::Unknown)),
            place.repeated(label, head, body, assigned),
            place.name(&result),
        ])
    }

    fn handler(&mut self, clause: Syntax<'t>) -> Handler {
        let listed = clause.field("exceptions");
        let catches_all = |it: &Syntax<'t>| {
            matches!(
                self.progress.text(*it).trim_start_matches("::"),
                "StandardError" | "Exception"
            )
        };
        let listed = listed.filter(|listed| !listed.parts().iter().any(catches_all));
        let class = listed.map(|listed| listed.place().node(Op::List(self.items(listed))));
        let (at, body) = (clause.place(), clause.field("body"));
        let name = at.temporary();
        let target = clause.field("variable").and_then(SyntaxExt::first_part);
        let bind = target.map(|target| self.bind(target, at.name(&name)));
        let statements = bind.into_iter().chain([self.optional(body, at)]).collect();
        let place = clause.heading(body, self.progress.source);
        Handler { class, name: Some(name), body: at.block(statements), place }
    }
}
