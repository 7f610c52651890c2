//! Loops, and the blocks that are loops in all but name. Those are lowered in place, so that
//! `break`, `next` and `return` mean there what they do in Ruby.

use super::{Ruby, at_each_end, send};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{Argument, Head, Node, Op, Place};

/// Methods that give the items to go through when they are called with no block.
const ITERATORS: [&str; 13] = [
    "downto",
    "each",
    "each_key",
    "each_line",
    "each_page",
    "each_pair",
    "each_slice",
    "each_value",
    "each_with_index",
    "reverse_each",
    "step",
    "times",
    "upto",
];

/// What `break` and `next` leave.
#[derive(Clone, Copy)]
pub(super) enum Enclosing {
    /// A method or a lambda, and whether a block inside it returns from it.
    Function(Place, bool),
    /// A block that is passed on as a function.
    Block,
    Loop(Place, Collects),
}

/// What a loop makes of its block's results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Collects {
    Nothing,
    Results,
    TrueResults,
    /// The items for which the result is as given.
    Items(bool),
    /// Nothing, but its block is also given the object that it returns.
    IntoObject,
}

impl Collects {
    fn of(method: &str) -> Option<Self> {
        Some(match method {
            "map" | "collect" | "flat_map" => Self::Results,
            "filter_map" => Self::TrueResults,
            "select" | "filter" => Self::Items(true),
            "reject" => Self::Items(false),
            "each_with_object" => Self::IntoObject,
            _ => return ITERATORS.contains(&method).then_some(Self::Nothing),
        })
    }

    /// What becomes of one round's result, in the loop at `at`.
    fn take(self, at: Place, value: Node) -> Node {
        let append = |item| send(at, at.name(&result_of(at)), "<<", vec![item]);
        let (item, kept) = (at.name(&at.temporary()), format!("{} kept", at.temporary()));
        match self {
            Self::Nothing | Self::IntoObject => value,
            Self::Results => append(value),
            Self::TrueResults => {
                value.place.branch(at.declare(&kept, value), append(at.name(&kept)), None)
            }
            Self::Items(true) => value.place.branch(value, append(item), None),
            Self::Items(false) => value.place.branch(at.not(value), append(item), None),
        }
    }
}

pub(super) fn result_of(at: Place) -> String {
    format!("{} result", at.temporary())
}

impl<'t> Ruby<'t> {
    pub(super) fn repetition(&mut self, node: Syntax<'t>) -> Node {
        let (at, body) = (node.place(), node.field("body"));
        let is_modifier = node.kind().ends_with("_modifier");
        let condition = node.field("condition").map_or(at, SyntaxExt::place);
        let heading =
            if is_modifier { condition } else { node.heading(body, self.progress.source) };
        self.looping(heading, Collects::Nothing, at.null(), |ruby| match node.field("pattern") {
            Some(target) => {
                let of = ruby.optional(node.field("value").and_then(SyntaxExt::first_part), at);
                let of = send(at, of, "each", vec![]);
                let bind = ruby.bind(target, at.name(&heading.temporary()));
                let head = Head::Each { item: heading.temporary(), of, builds: false };
                (head, at.block(vec![bind, ruby.optional(body, at)]))
            }
            None if is_modifier => {
                let tests_first = body.is_none_or(|body| body.kind() != "begin");
                let body = ruby.optional(body, at);
                (Head::While { test: ruby.condition(node), step: None, tests_first }, body)
            }
            None => {
                let test = ruby.condition(node);
                (Head::While { test, step: None, tests_first: true }, ruby.optional(body, at))
            }
        })
    }

    /// A call with a block, if it is one that only goes through a collection or repeats.
    pub(super) fn iteration(&mut self, call: Syntax<'t>, method: &str) -> Option<Node> {
        let (block, name) = (call.field("block")?, call.field("method")?);
        let body = block.field("body");
        // A chain of calls starts at one place, so a loop is told by its method's.
        let line = name.heading(None, self.progress.source);
        let end = block.field("parameters").map_or(line.end, |it| it.place().end);
        let is_one_line = call.start_position().row == name.start_position().row;
        let is_plain = call.field("receiver").is_none_or(|it| it.field("block").is_none());
        let start = if is_one_line && is_plain { call.place().start } else { line.start };
        let at = Place { start, end };
        let Some(receiver) = call.field("receiver") else {
            return (method == "loop").then(|| {
                self.looping(at, Collects::Nothing, at.null(), |ruby| {
                    let test = at.node(Op::Bool(true));
                    (Head::While { test, step: None, tests_first: true }, ruby.optional(body, at))
                })
            });
        };
        let collects = Collects::of(method)?;
        let receiver = self.lower(receiver);
        let mut arguments =
            call.field("arguments").map(|it| self.arguments(it)).unwrap_or_default();
        let start = match (collects, arguments.first()) {
            (Collects::Nothing, _) => at.node(Op::Unknown),
            (Collects::IntoObject, Some(Argument::Plain(_))) => match arguments.remove(0) {
                Argument::Plain(object) => object,
                _ => at.node(Op::Unknown),
            },
            _ => at.node(Op::List(Vec::new())),
        };
        let iterator = if collects == Collects::Nothing { method } else { "each" };
        let of = call.place().call(at.member(receiver, iterator), arguments);
        let repeated = self.looping(at, collects, start, |ruby| {
            let mut steps = ruby.bind_item(block, at, collects);
            steps.push(at_each_end(ruby.optional(body, at), &|value| collects.take(at, value)));
            let builds = collects != Collects::Nothing;
            (Head::Each { item: at.temporary(), of, builds }, at.block(steps))
        });
        Some(if method == "flat_map" { send(at, repeated, "flatten", vec![]) } else { repeated })
    }

    /// Gives a block's parameters the item, or its parts if there are several.
    fn bind_item(&mut self, block: Syntax<'t>, at: Place, collects: Collects) -> Vec<Node> {
        let item = || at.name(&at.temporary());
        let Some(list) = block.field("parameters") else {
            let unnamed = ["it", "_1"].into_iter().filter(|name| self.mentions(block, name));
            let unnamed: Vec<_> = unnamed.collect();
            return unnamed.into_iter().map(|name| self.set_variable(name, at, item())).collect();
        };
        match (&list.parts()[..], collects) {
            (&[first, object], Collects::IntoObject) => {
                vec![self.bind(first, item()), self.bind(object, at.name(&result_of(at)))]
            }
            (&[only], _) => vec![self.bind(only, item())],
            _ => vec![self.bind(list, item())],
        }
    }

    /// Whether the start of a block has a word.
    pub(super) fn mentions(&self, block: Syntax<'t>, word: &str) -> bool {
        let text = self.progress.text(block);
        let start = &text[..text.floor_char_boundary(400)];
        start.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word)
    }

    /// A loop whose value is `start`, unless a `break` gives another.
    fn looping(
        &mut self,
        at: Place,
        collects: Collects,
        start: Node,
        parts: impl FnOnce(&mut Self) -> (Head, Node),
    ) -> Node {
        let opened = self.progress.open_loop(at.end);
        self.enclosing.push(Enclosing::Loop(at, collects));
        let (head, body) = parts(self);
        self.enclosing.pop();
        let assigned = self.progress.close_loop(opened);

        let result = result_of(at);
        at.block(vec![
            at.declare(&result, start),
            at.repeated(at.end, head, body, assigned),
            at.name(&result),
        ])
    }

    /// In a block that is passed on as a function, `break` only ends the block.
    pub(super) fn jump(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let value = node.first_part().map(|list| match &list.parts()[..] {
            [only] if !matches!(only.kind(), "pair" | "splat_argument") => self.lower(*only),
            [first, ..] if first.kind() == "pair" => self.hash(list),
            _ => at.node(Op::List(self.items(list))),
        });
        match (node.kind(), self.enclosing.last().copied()) {
            ("break", Some(Enclosing::Loop(of, _))) => {
                let keep = value.map(|value| at.assign(at.name(&result_of(of)), value));
                at.block(keep.into_iter().chain([at.node(Op::Break(of.end))]).collect())
            }
            ("next", Some(Enclosing::Loop(of, collects))) => {
                let taken = collects.take(of, value.unwrap_or(at.null()));
                at.block(vec![taken, at.node(Op::Continue(of.end))])
            }
            ("return", _) => self.returning(at, value.unwrap_or(at.null())),
            _ => at.node(Op::Return(value.unwrap_or(at.null()).into())),
        }
    }

    /// From inside a block, `return` leaves the method that the block is written in.
    fn returning(&mut self, at: Place, value: Node) -> Node {
        let mut is_in_block = false;
        for enclosing in self.enclosing.iter_mut().rev() {
            match enclosing {
                Enclosing::Block => is_in_block = true,
                Enclosing::Loop(..) => {}
                Enclosing::Function(method, is_left) if is_in_block => {
                    *is_left = true;
                    let keep = at.assign(at.name(&result_of(*method)), value);
                    return at.block(vec![keep, at.node(Op::Break(method.start))]);
                }
                Enclosing::Function(..) => break,
            }
        }
        at.node(Op::Return(value.into()))
    }
}
