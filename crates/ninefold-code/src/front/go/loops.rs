//! Go's loops and jumps.

use super::{Go, with_error};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::{Head, Node, Op, Place};

/// The bytes that are searched for a `goto`, which for every label would take quadratic time.
const FURTHEST_JUMP: usize = 16_384;

/// A call that the loop after it makes again for as long as it fails.
pub(super) struct FirstTry<'t> {
    pub(super) lowered: Node,
    /// The statement of the loop's body that makes it again.
    pub(super) retry: Syntax<'t>,
}

impl<'t> Go<'t> {
    /// Where the next loop repeats a statement's call. Only plain counters may be set in between.
    pub(super) fn retry_of(&self, first: Syntax<'t>, rest: &[Syntax<'t>]) -> Option<Syntax<'t>> {
        const MOST_COUNTERS: usize = 3;
        let text = |node| self.progress.text(node);
        let call_in = |statement: Syntax<'t>| {
            let is_assignment =
                matches!(statement.kind(), "short_var_declaration" | "assignment_statement");
            let targets = statement.field("left").filter(|_| is_assignment)?;
            statement.field("right").filter(|_| text(targets).ends_with("err")).map(text)
        };
        let call = call_in(first).filter(|it| it.ends_with(')'))?;
        let is_counter = |it: &&Syntax<'t>| {
            matches!(it.kind(), "short_var_declaration" | "var_declaration")
                && !text(**it).contains('(')
        };
        let next = rest.iter().take(MOST_COUNTERS + 1).find(|it| !is_counter(it));
        let next = next.filter(|it| it.kind() == "for_statement")?;
        self.test_for_error(*next)?;
        body_of(*next).into_iter().find(|&it| call_in(it) == Some(call))
    }

    /// The test of a loop that goes on while there is an error.
    fn test_for_error(&self, repetition: Syntax<'t>) -> Option<Syntax<'t>> {
        let clause = repetition.first_part().filter(|it| it.kind() != "block")?;
        let test = clause.field("condition").unwrap_or(clause);
        self.progress.text(test).contains("err != nil").then_some(test)
    }

    pub(super) fn is_gone_back_to(&self, statement: Syntax<'t>, block: Place) -> bool {
        statement.kind() == "labeled_statement" && {
            let jump = format!("goto {}", self.progress.field_text(statement, "label"));
            let rest = self.progress.source.get(statement.start_byte()..block.end as usize);
            rest.is_some_and(|rest| rest[..rest.floor_char_boundary(FURTHEST_JUMP)].contains(&jump))
        }
    }

    /// The statements from a label on, which `goto` runs again.
    pub(super) fn loop_of_goto(
        &mut self,
        labelled: Syntax<'t>,
        rest: &[Syntax<'t>],
        block: Place,
    ) -> Node {
        let at = labelled.field("label").map_or(labelled.place(), SyntaxExt::place);
        self.function.labels.insert(self.progress.field_text(labelled, "label"), at.start);
        let before = self.progress.assigned.len();
        let first = self.optional(labelled.parts().get(1).copied(), at);
        let body =
            at.block(vec![first, self.statements(rest, block), at.node(Op::Break(at.start))]);
        let head = Head::While { test: at.node(Op::Bool(true)), step: None, tests_first: true };
        at.repeated(at.start, head, body, self.progress.assigned_since(before))
    }

    pub(super) fn jump(&mut self, node: Syntax<'t>) -> Node {
        let breaks = node.kind() == "break_statement";
        let label = match node.first_part() {
            Some(label) => self.function.labels.get(self.progress.text(label)),
            None if breaks => self.function.breaks.last(),
            None => self.progress.loops.last(),
        };
        let op = label.copied().map(if breaks { Op::Break } else { Op::Continue });
        node.place().node(op.unwrap_or(Op::Null))
    }

    pub(super) fn repetition(&mut self, node: Syntax<'t>, first_try: Option<FirstTry<'t>>) -> Node {
        let at = node.place();
        let clause = node.first_part().filter(|it| it.kind() != "block");
        let first = self.optional(clause.and_then(|it| it.field("initializer")), at);
        let opened = self.progress.open_loop(at.start);
        self.function.breaks.push(at.start);
        let (head, bind) = match clause {
            Some(clause) if clause.kind() == "range_clause" => self.range(clause),
            _ => {
                let has_steps = clause.is_some_and(|it| it.kind() == "for_clause");
                let test =
                    if has_steps { clause.and_then(|it| it.field("condition")) } else { clause };
                let test = test.map_or(at.node(Op::Bool(true)), |test| self.lower(test));
                let step = clause.and_then(|it| it.field("update")).map(|step| self.lower(step));
                (Head::While { test, step, tests_first: true }, at.null())
            }
        };
        let has_first_try = first_try.is_some();
        let (head, body) = match (head, first_try) {
            // With the first try at the top of each round, one loop makes all the attempts.
            (Head::While { test, step, .. }, Some(FirstTry { lowered, retry })) => {
                let stop = at.branch(test, at.null(), Some(at.node(Op::Break(at.start))));
                let others = self.scoped(|go| {
                    let all = body_of(node).into_iter().map(|it| (it, go.lower(it)));
                    at.block(all.filter(|it| it.0 != retry).map(|it| it.1).collect())
                });
                let head = Head::While { test: at.node(Op::Bool(true)), step, tests_first: true };
                (head, at.block(vec![lowered, stop, others]))
            }
            (head, _) => (head, at.block(vec![bind, self.child(node, "body")])),
        };
        self.function.breaks.pop();
        let assigned = self.progress.close_loop(opened);
        let heading = node.heading(node.field("body"), self.progress.source);
        let mut repetition = heading.repeated(at.start, head, body, assigned);
        // Only a failure leads into a loop that goes on while there is an error.
        let test = self.test_for_error(node);
        let test = test.filter(|&it| !has_first_try && !self.progress.text(it).contains('('));
        if let Some((test, error)) = test.zip(self.scopes.get("err")) {
            repetition = at.branch(
                self.lower(test),
                at.block(vec![with_error(&error, at), repetition]),
                None,
            );
        }
        at.block(vec![first, repetition])
    }

    fn range(&mut self, clause: Syntax<'t>) -> (Head, Node) {
        let at = clause.place();
        let mut targets = clause.field("left").map(SyntaxExt::parts).unwrap_or_default();
        let view = match targets[..] {
            [key, _] if self.progress.text(key) == "_" => "%range values",
            [_, _] => "%range pairs",
            _ => "%range keys",
        };
        targets.retain(|it| self.progress.text(*it) != "_" || view == "%range pairs");
        let of = at.builtin(view, vec![self.child(clause, "right")]);
        let bind =
            self.bind_all(&targets, vec![at.name(&at.temporary())], clause.has_token(":="), at);
        (Head::Each { item: at.temporary(), of, builds: false }, bind)
    }
}

fn body_of(repetition: Syntax<'_>) -> Vec<Syntax<'_>> {
    let statements = repetition.field("body").and_then(|it| it.part("statement_list"));
    statements.map(SyntaxExt::parts).unwrap_or_default()
}
