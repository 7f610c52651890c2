//! Switches and patterns.

use super::{Managed, field_of};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, operator};
use crate::ir::types::Typed;
use crate::ir::{Node, Op, Operator, Place};

/// The labels that lead to some statements. With `is_default`, so does anything else.
#[derive(Default)]
struct Section<'t> {
    /// Each with its guard.
    labels: Vec<(Syntax<'t>, Option<Syntax<'t>>)>,
    is_default: bool,
    body: Vec<Syntax<'t>>,
    /// It is written with an arrow, and so gives a value and never runs on into the next.
    is_arm: bool,
}

impl<'t> Managed<'t> {
    pub(super) fn switch(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(subject) = node.field("condition").or(node.field("value")).or(node.first_part())
        else {
            return at.node(Op::Unknown);
        };
        let held = subject.place();
        let subject = held.declare(&held.temporary(), self.lower(subject));
        let sections = self.sections(node.field("body").unwrap_or(node));
        self.function.breakable.push(at.start);
        self.function.switches.push(at);
        let chosen = self.choice(&sections, 0, held, at);
        self.function.switches.pop();
        self.function.breakable.pop();
        let result = at.declare(&at.temporary(), at.null());
        at.block(vec![
            subject,
            result,
            at.node(Op::Labelled(at.start, chosen.into())),
            at.name(&at.temporary()),
        ])
    }

    fn sections(&self, body: Syntax<'t>) -> Vec<Section<'t>> {
        let (mut sections, mut section) = (Vec::new(), Section::default());
        for group in self.active(body).into_iter().filter(|it| it.kind().starts_with("switch_")) {
            section.is_arm = matches!(group.kind(), "switch_rule" | "switch_expression_arm");
            section.is_default |= group.has_token("default");
            let mut is_label = !self.is_java;
            for part in group.tokens().into_iter().filter(|it| !it.is_extra()) {
                match part.kind() {
                    ":" | "=>" => is_label = false,
                    "switch_label" => {
                        section.is_default |= part.has_token("default");
                        let labels = part.parts().into_iter().filter(|it| it.kind() != "guard");
                        section.labels.extend(labels.map(|it| (it, part.part("guard"))));
                    }
                    "when_clause" => {
                        section.labels.last_mut().into_iter().for_each(|it| it.1 = Some(part))
                    }
                    _ if !part.is_named() => {}
                    _ if is_label => section.labels.push((part, None)),
                    _ => section.body.push(part),
                }
            }
            if !section.body.is_empty() {
                sections.push(std::mem::take(&mut section));
            }
        }
        sections
    }

    fn choice(
        &mut self,
        sections: &[Section<'t>],
        index: usize,
        subject: Place,
        switch: Place,
    ) -> Node {
        let Some(section) = sections.get(index) else {
            let default = sections.iter().position(|it| it.is_default);
            return default.map_or(switch.null(), |it| self.run_from(&sections[it..], switch));
        };
        if !self.progress.descend() {
            return switch.node(Op::TooDeep);
        }
        let mut tests = Vec::new();
        for &(label, guard) in section.labels.iter().filter(|_| !section.is_default).take(64) {
            let test = self.pattern(label, subject);
            tests.push(match guard {
                Some(guard) => guard.place().binary(
                    Operator::And,
                    test,
                    self.optional(guard.first_part(), subject),
                ),
                None => test,
            });
        }
        let test = tests.into_iter().reduce(|a, b| b.place.binary(Operator::Or, a, b));
        let taken = test.map(|test| (test, self.run_from(&sections[index..], switch)));
        let otherwise = self.choice(sections, index + 1, subject, switch);
        self.progress.ascend();
        match taken {
            Some((test, then)) => test.place.branch(test, then, Some(otherwise)),
            None => otherwise,
        }
    }

    /// A section's statements, and those of the few that it runs on into.
    fn run_from(&mut self, sections: &[Section<'t>], switch: Place) -> Node {
        const MOST_RUN_INTO: usize = 8;
        // Those are lowered again, which switches within switches would multiply.
        let may_run_on = self.is_java && self.function.switches.len() == 1;
        let mut steps = Vec::new();
        for section in sections.iter().take(MOST_RUN_INTO) {
            let body = switch.block(self.all(section.body.clone()));
            steps.push(if section.is_arm {
                switch.declare(&switch.temporary(), body)
            } else {
                body
            });
            let last = section.body.last().map_or("", |it| it.kind());
            let leaves = ["break", "return", "throw", "continue", "yield"]
                .iter()
                .any(|it| last.starts_with(it));
            if section.is_arm || leaves || !may_run_on {
                break;
            }
        }
        switch.block(steps)
    }

    /// `value is pattern`, or `value instanceof Type name`.
    pub(super) fn type_test(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let value = self.optional(node.first_part(), at);
        let held = at.declare(&at.temporary(), value);
        let test = match node.field("pattern") {
            Some(pattern) => self.pattern(pattern, at),
            // The grammar can't tell a constant from a type.
            None if !self.is_java && self.progress.field_text(node, "right").contains('.') => {
                let mut names = self.progress.field_text(node, "right").split('.').take(16);
                let first = at.typed(Typed::Free(names.next().unwrap_or_default().into()));
                at.typed(Typed::Case(
                    at.name(&at.temporary()),
                    names.fold(first, |it, name| field_of(at, it, name)),
                ))
            }
            None => self.of_type(node.field("right"), node.field("name"), at),
        };
        at.block(vec![held, test])
    }

    fn of_type(
        &mut self,
        class: Option<Syntax<'t>>,
        name: Option<Syntax<'t>>,
        subject: Place,
    ) -> Node {
        let (at, held) =
            (class.map_or(subject, SyntaxExt::place), || subject.name(&subject.temporary()));
        let class = class.and_then(|it| self.type_name(it));
        let bind = name.map(|name| self.declare(name, class.clone(), held()));
        let test = match class {
            Some(class) => at.typed(Typed::Is(held(), class)),
            None => at.binary(Operator::NotEqual, held(), at.null()),
        };
        at.block(bind.into_iter().chain([test]).collect())
    }

    /// Whether what is in a place's temporary matches.
    fn pattern(&mut self, node: Syntax<'t>, subject: Place) -> Node {
        let at = node.place();
        if !self.progress.descend() {
            return at.node(Op::TooDeep);
        }
        let held = subject.name(&subject.temporary());
        let parts = node.parts();
        let test = match (node.kind(), &parts[..]) {
            ("discard", _) => at.node(Op::Bool(true)),
            ("pattern" | "parenthesized_pattern" | "constant_pattern", &[inner]) => {
                self.pattern(inner, subject)
            }
            ("negated_pattern", &[inner]) => at.not(self.pattern(inner, subject)),
            ("or_pattern" | "and_pattern", &[left, right]) => {
                let joined = if node.kind() == "or_pattern" { Operator::Or } else { Operator::And };
                at.binary(joined, self.pattern(left, subject), self.pattern(right, subject))
            }
            ("relational_pattern", &[limit]) => at.binary(
                operator(node.child(0).map_or("", |it| it.kind())),
                held,
                self.lower(limit),
            ),
            ("type_pattern" | "declaration_pattern", _) => {
                self.of_type(parts.first().copied(), parts.get(1).copied(), subject)
            }
            ("var_pattern", &[name]) => {
                at.block(vec![self.declare(name, None, held), at.node(Op::Bool(true))])
            }
            ("recursive_pattern", _) => self.property_pattern(node, subject),
            (kind, _) if kind.ends_with("_pattern") => at.node(Op::Unknown),
            (kind, _) if kind.ends_with("_literal") => {
                at.binary(Operator::Equal, held, self.lower(node))
            }
            _ => at.typed(Typed::Case(held, self.lower(node))),
        };
        self.progress.ascend();
        test
    }

    fn property_pattern(&mut self, node: Syntax<'t>, subject: Place) -> Node {
        let mut test = self.of_type(node.field("type"), node.field("name"), subject);
        if node.part("positional_pattern_clause").is_some() {
            test = subject.binary(Operator::And, test, node.place().node(Op::Unknown));
        }
        let properties = node.part("property_pattern_clause").map(SyntaxExt::parts);
        for property in properties.unwrap_or_default().into_iter().take(32) {
            let (at, &[path, pattern]) = (property.place(), &property.parts()[..]) else {
                continue;
            };
            let names = self.text(path).split('.').take(8);
            let value =
                names.fold(at.name(&subject.temporary()), |it, name| field_of(at, it, name));
            let holds =
                at.block(vec![at.declare(&at.temporary(), value), self.pattern(pattern, at)]);
            test = at.binary(Operator::And, test, holds);
        }
        test
    }
}
