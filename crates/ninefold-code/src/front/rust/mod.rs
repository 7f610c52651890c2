//! Rust's blocks, branches and loops. Names that start with `%` are the built-ins of `library/rust`.
//!
//! A `Result` is a settled promise, which `?` awaits. `Some(x)` is `x`, and `None` is null. Fields
//! are named in Pascal case, which parts them from methods and matches the SDK's replies.

mod expressions;
mod items;
mod macros;
mod patterns;

use foldhash::HashMap;

use super::scopes::Scopes;
use super::syntax::{Lowering, Progress, Syntax, SyntaxExt};
use crate::ir::{Head, Label, Node, Op, Operator};

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str) -> Node {
    let state = State { defines_timeout: source.contains("fn timeout("), ..State::default() };
    Rust { progress: Progress::new(source), state }.module(root)
}

struct Rust<'t> {
    progress: Progress<'t>,
    state: State,
}

/// What the lowering of a macro's arguments shares with that of the code round it.
#[derive(Default)]
struct State {
    scopes: Scopes,
    function: FunctionState,
    /// The path that `Self` stands for.
    owner: String,
    /// The inline modules round the current node, as a path of folders.
    folder: String,
    labels: HashMap<String, Label>,
    macro_depth: usize,
    /// The file's `timeout` is its own, and not tokio's.
    defines_timeout: bool,
}

/// What is known of the function being lowered.
#[derive(Default)]
struct FunctionState {
    returns_option: bool,
    /// It leaves with an error by `?` or the like.
    throws: bool,
}

impl<'t> Lowering<'t> for Rust<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "block" | "ERROR" => self.scoped(|rust| rust.block(node)),
            "expression_statement" | "else_clause" | "unsafe_block" | "const_block" => {
                self.optional(node.first_part(), at)
            }
            "let_declaration" => self.binding(node),
            "if_expression" => self.conditional(node),
            "match_expression" => self.choice(node),
            "for_expression" | "while_expression" | "loop_expression" => {
                self.scoped(|rust| rust.repetition(node))
            }
            "break_expression" | "continue_expression" => self.jump(node),
            "return_expression" => self.leave(node),
            _ => self.expression(node),
        }
    }
}

impl<'t> Rust<'t> {
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.state.scopes.open();
        let lowered = lower(self);
        self.state.scopes.close();
        lowered
    }

    fn block(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let label = self.note_label(node);
        let (items, statements): (Vec<_>, Vec<_>) =
            self.compiled_parts(node).into_iter().partition(|it| items::is_item(it.node));
        let mut lowered: Vec<_> = items.iter().map(|item| self.item(item, false)).collect();
        let statements: Vec<_> =
            statements.iter().map(|it| it.node).filter(|it| it.kind() != "label").collect();
        let has_value =
            statements.last().is_some_and(|last| !self.progress.text(*last).ends_with(';'));
        lowered.extend(self.all(statements));
        lowered.extend((!has_value).then(|| at.null()));
        if !label {
            return at.block(lowered);
        }
        let kept = at.declare(&result_of(at.start), at.block(lowered));
        at.block(vec![at.node(Op::Labelled(at.start, kept.into())), at.name(&result_of(at.start))])
    }

    fn note_label(&mut self, node: Syntax<'t>) -> bool {
        let label = node.part("label").map(|it| self.progress.text(it).to_owned());
        label.map(|name| self.state.labels.insert(name, node.place().start)).is_some()
    }

    fn binding(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(pattern) = node.field("pattern") else { return at.null() };
        let mut value = self.optional(node.field("value"), at);
        if self.gets_a_time_limit(self.progress.text(pattern), at.end) {
            value = at.thunk(value);
        }
        if pattern.kind() == "identifier" && node.field("alternative").is_none() {
            return at.declare(
                &self.state.scopes.declare(self.progress.text(pattern), pattern.place()),
                value,
            );
        }
        let subject = || at.name(&at.temporary());
        let mut steps = vec![at.declare(&at.temporary(), value)];
        if let Some(otherwise) = node.field("alternative") {
            let test = self.test(pattern, &subject).unwrap_or(at.node(Op::Bool(true)));
            steps.push(at.branch(test, at.null(), Some(self.lower(otherwise))));
        }
        steps.push(self.bind(pattern, &subject));
        at.block(steps)
    }

    /// Whether a variable is a future that the next few lines hand to `timeout`, and so must not run yet.
    fn gets_a_time_limit(&self, name: &str, from: u32) -> bool {
        let rest = self.progress.source.get(from as usize..).unwrap_or_default();
        let near = &rest[..rest.floor_char_boundary(600)];
        near.split("timeout(").skip(1).any(|arguments| {
            let mut depth = 0;
            let mut is_inside = |c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth >= 0
            };
            let own: String = arguments.chars().take_while(|&c| is_inside(c)).collect();
            own.trim_end_matches([',', ' ', '\r', '\n'])
                .rsplit_once(',')
                .is_some_and(|it| it.1.trim() == name)
        })
    }

    fn conditional(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let (test, then) = self.scoped(|rust| {
            let (test, bound) = rust.condition(node.field("condition").unwrap_or(node));
            (test, at.block(vec![bound, rust.child(node, "consequence")]))
        });
        at.branch(test, then, node.field("alternative").map(|it| self.lower(it)))
    }

    /// A test, and what binds its patterns' variables once it holds.
    fn condition(&mut self, node: Syntax<'t>) -> (Node, Node) {
        let terms = if node.kind() == "let_chain" { node.parts() } else { vec![node] };
        let (mut whole, mut bound) = (None, Vec::new());
        let mut pending = Vec::new();
        for term in terms.into_iter().take(32) {
            let at = term.place();
            let mut steps = std::mem::take(&mut pending);
            match term.field("pattern").filter(|_| term.kind() == "let_condition") {
                Some(pattern) => {
                    let subject = || at.name(&at.temporary());
                    steps.push(at.declare(&at.temporary(), self.child(term, "value")));
                    let test = self.test(pattern, &subject).unwrap_or(at.node(Op::Bool(true)));
                    steps.push(Node { place: at, ..test });
                    pending.push(self.bind(pattern, &subject));
                    bound.push(self.bind(pattern, &subject));
                }
                None => steps.push(self.lower(term)),
            }
            let test = at.block(steps);
            whole = Some(match whole {
                Some(earlier) => at.binary(Operator::And, earlier, test),
                None => test,
            });
        }
        (whole.unwrap_or(node.place().node(Op::Unknown)), node.place().block(bound))
    }

    fn repetition(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        self.note_label(node);
        let opened = self.progress.open_loop(at.start);
        let item = || at.name(&at.temporary());
        let each = |of| Head::Each { item: at.temporary(), of, builds: false };
        let condition = node.field("condition");
        let (head, bound) =
            match (node.field("pattern"), condition.and_then(|it| self.stream_of(it))) {
                (Some(pattern), _) => (each(self.child(node, "value")), self.bind(pattern, &item)),
                (_, Some((pattern, stream, unwraps))) => {
                    let head = each(self.lower(stream));
                    let take = if unwraps {
                        at.declare(&at.temporary(), self.tried(item()))
                    } else {
                        at.null()
                    };
                    (head, at.block(vec![take, self.bind(pattern, &item)]))
                }
                _ => {
                    let always = || (at.node(Op::Bool(true)), at.null());
                    let (test, bound) = condition.map_or_else(always, |it| self.condition(it));
                    (Head::While { test, step: None, tests_first: true }, bound)
                }
            };
        let body = at.block(vec![bound, self.child(node, "body")]);
        let assigned = self.progress.close_loop(opened);
        let heading = node.heading(node.field("body"), self.progress.source);
        let result = result_of(at.start);
        let repetition = heading.repeated(at.start, head, body, assigned);
        at.block(vec![at.declare(&result, at.null()), repetition, at.name(&result)])
    }

    /// The parts of `let Some(page) = pages.next().await`, and whether each item is a `Result`
    /// that is unwrapped on the way.
    fn stream_of(&self, condition: Syntax<'t>) -> Option<(Syntax<'t>, Syntax<'t>, bool)> {
        let pattern = condition
            .field("pattern")
            .filter(|it| self.progress.field_text(*it, "type") == "Some")?;
        let (mut value, mut unwraps) = (condition.field("value")?, false);
        loop {
            let method =
                value.field("function").map_or("", |it| self.progress.field_text(it, "field"));
            let receiver = || value.field("function")?.field("value");
            value = match (value.kind(), method) {
                ("await_expression" | "try_expression", _) => {
                    unwraps |= value.kind() == "try_expression";
                    value.first_part()?
                }
                (_, "transpose") => receiver()?,
                (_, "next" | "try_next" | "join_next" | "recv") => {
                    return Some((pattern, receiver()?, unwraps));
                }
                _ => return None,
            };
        }
    }

    fn jump(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let named = node.part("label").map(|it| self.state.labels.get(self.progress.text(it)));
        let Some(&label) = named.unwrap_or(self.progress.loops.last()) else { return at.null() };
        if node.kind() == "continue_expression" {
            return at.node(Op::Continue(label));
        }
        let value = node.parts().pop().filter(|it| it.kind() != "label");
        let kept =
            value.map_or(at.null(), |value| at.declare(&result_of(label), self.lower(value)));
        at.block(vec![kept, at.node(Op::Break(label))])
    }

    fn leave(&mut self, node: Syntax<'t>) -> Node {
        let (at, written) = (node.place(), node.first_part());
        let value = self.optional(written, at);
        match written.map(|it| self.progress.field_text(it, "function")) {
            Some("Err") => self.tried(value),
            _ => at.node(Op::Return(value.into())),
        }
    }

    /// What `?` does.
    fn tried(&mut self, value: Node) -> Node {
        let at = value.place;
        if !self.state.function.returns_option {
            self.state.function.throws = true;
            return at.builtin("%try", vec![value]);
        }
        let holder = format!("{}?", at.temporary());
        let is_none = at.builtin("%is none", vec![at.declare(&holder, value)]);
        at.branch(
            is_none,
            at.node(Op::Return(at.null().into())),
            Some(at.builtin("%some", vec![at.name(&holder)])),
        )
    }
}

/// The variable that holds the value which a loop or block is left with.
fn result_of(label: Label) -> String {
    format!("%result {label}")
}
