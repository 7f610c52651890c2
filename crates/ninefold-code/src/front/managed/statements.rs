//! Statements.

use super::Managed;
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::types::{TypeName, Typed};
use crate::ir::{Argument, Handler, Head, Node, Op, Operator, Try};

impl<'t> Managed<'t> {
    pub(super) fn statement(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "block"
            | "constructor_body"
            | "static_initializer"
            | "ERROR"
            | "lock_statement"
            | "synchronized_statement"
            | "using_statement"
            | "checked_statement"
            | "unsafe_statement"
            | "fixed_statement" => self.scoped(|this| at.block(this.statements(this.active(node)))),
            "expression_statement" | "arrow_expression_clause" | "finally_clause" => {
                self.optional(node.first_part(), at)
            }
            "local_declaration_statement" => self.optional(node.part("variable_declaration"), at),
            "local_variable_declaration" | "variable_declaration" => {
                let declared = self.declared_type(node);
                let names =
                    node.parts().into_iter().filter(|it| it.kind() == "variable_declarator");
                at.block(names.map(|it| self.variable(it, declared.clone())).collect())
            }
            "resource" => self.variable(node, self.declared_type(node)),
            "local_function_statement" => at.declare(self.name_of(node), self.lambda(node)),
            "if_statement" | "ternary_expression" | "conditional_expression" => {
                let (test, then) = (self.child(node, "condition"), self.child(node, "consequence"));
                at.branch(test, then, node.field("alternative").map(|it| self.lower(it)))
            }
            "return_statement" => {
                let returns = self.function.returns.clone();
                let value = node.first_part().map(|it| self.lower_as(it, returns.as_ref()));
                at.node(Op::Return(value.unwrap_or(at.null()).into()))
            }
            "throw_statement" | "throw_expression" => {
                at.node(Op::Throw(node.first_part().map(|it| self.lower(it).into())))
            }
            "break_statement" | "continue_statement" => self.jump(node),
            "yield_statement" => self.yielded(node),
            "labeled_statement" => {
                let [name, body] = node.parts()[..] else { return at.node(Op::Unknown) };
                self.function.labels.push((self.text(name), body.place().start));
                let lowered = self.lower(body);
                self.function.labels.pop();
                at.node(Op::Labelled(body.place().start, lowered.into()))
            }
            "while_statement"
            | "do_statement"
            | "for_statement"
            | "enhanced_for_statement"
            | "foreach_statement" => self.scoped(|this| this.repetition(node)),
            "try_statement" | "try_with_resources_statement" => {
                self.scoped(|this| this.attempt(node))
            }
            "switch_statement" | "switch_expression" => self.scoped(|this| this.switch(node)),
            "explicit_constructor_invocation" | "constructor_initializer" => {
                let of_base = !(node.has_token("this"));
                at.typed(Typed::Construct { of_base, arguments: self.arguments(node).0 })
            }
            "class_declaration"
            | "record_declaration"
            | "enum_declaration"
            | "interface_declaration" => {
                self.definition(node).map_or(at.null(), |it| at.typed(Typed::Local(it)))
            }
            "assert_statement" | "empty_statement" => at.null(),
            _ => self.expression(node),
        }
    }

    /// Local functions can be called before they are written, so they are declared first.
    pub(super) fn statements(&mut self, nodes: Vec<Syntax<'t>>) -> Vec<Node> {
        let is_function = |node: &Syntax<'t>| node.kind() == "local_function_statement";
        let (functions, others): (Vec<_>, Vec<_>) = nodes.into_iter().partition(is_function);
        for function in &functions {
            self.locals.push((self.name_of(*function), None));
        }
        let others = self.all(others);
        self.all(functions).into_iter().chain(others).collect()
    }

    /// What a declarator gives its variable or field.
    pub(super) fn first_value(&self, declarator: Syntax<'t>) -> Option<Syntax<'t>> {
        let last = || declarator.parts().pop().filter(|_| declarator.has_token("="));
        declarator.field("value").or_else(last)
    }

    fn variable(&mut self, declarator: Syntax<'t>, declared: Option<TypeName>) -> Node {
        let at = declarator.place();
        let Some(name) = declarator.field("name") else { return at.null() };
        let given = self.first_value(declarator);
        let value = given.map_or(at.null(), |it| self.lower_as(it, declared.as_ref()));
        let declared = declared.or_else(|| inferred(&value));
        self.declare(name, declared, value)
    }

    fn jump(&mut self, node: Syntax<'t>) -> Node {
        let breaks = node.kind() == "break_statement";
        let label = match node.first_part().map(|name| self.text(name)) {
            Some(name) => self.function.labels.iter().rfind(|it| it.0 == name).map(|it| it.1),
            None if breaks => self.function.breakable.last().copied(),
            None => self.progress.loops.last().copied(),
        };
        node.place().node(label.map_or(Op::Null, if breaks { Op::Break } else { Op::Continue }))
    }

    /// Java's gives a switch its value, and C#'s an iterator its next item.
    fn yielded(&mut self, node: Syntax<'t>) -> Node {
        let (at, value) = (node.place(), node.first_part().map(|it| self.lower(it)));
        match (value, self.function.switches.last()) {
            (Some(value), Some(switch)) if self.is_java => {
                let result = at.declare(&switch.temporary(), value);
                at.block(vec![result, at.node(Op::Break(switch.start))])
            }
            (value, _) => {
                self.function.yields = true;
                at.node(value.map_or(Op::Return(at.null().into()), |it| Op::Yield(it.into())))
            }
        }
    }

    fn repetition(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let mut steps = self.all([node.fields("init"), node.fields("initializer")].concat());
        let collection = node.field("value").or(node.field("right")).map(|it| self.lower(it));
        let opened = self.progress.open_loop(at.start);
        self.function.breakable.push(at.start);
        let (head, body) = match collection {
            Some(of) => {
                let listed = inferred(&of).filter(TypeName::is_collection);
                let declared =
                    self.declared_type(node).or_else(|| listed?.arguments.first().cloned());
                let name = node.field("name").or(node.field("left")).unwrap_or(node);
                let name = if name.kind() == "declaration_expression" {
                    name.parts().pop().unwrap_or(name)
                } else {
                    name
                };
                let bind = self.declare(name, declared, at.name(&at.temporary()));
                (
                    Head::Each { item: at.temporary(), of, builds: false },
                    at.block(vec![bind, self.child(node, "body")]),
                )
            }
            None => {
                let test =
                    node.field("condition").map_or(at.node(Op::Bool(true)), |it| self.lower(it));
                let step =
                    node.field("update").map(|_| {
                        at.block(self.all(
                            node.fields("update").into_iter().filter(Syntax::is_named).collect(),
                        ))
                    });
                (
                    Head::While { test, step, tests_first: node.kind() != "do_statement" },
                    self.child(node, "body"),
                )
            }
        };
        self.function.breakable.pop();
        let assigned = self.progress.close_loop(opened);
        let place = node.heading(node.field("body"), self.progress.source);
        steps.push(place.repeated(at.start, head, body, assigned));
        at.block(steps)
    }

    fn attempt(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let before = self.progress.assigned.len();
        let mut steps = self.all(node.field("resources").map(SyntaxExt::parts).unwrap_or_default());
        steps.push(self.child(node, "body"));
        let assigned = self.progress.assigned_since(before);
        let clauses: Vec<_> =
            node.parts().into_iter().filter(|it| it.kind() == "catch_clause").collect();
        let plain =
            clauses.iter().take_while(|it| it.part("catch_filter_clause").is_none()).count();
        let mut handlers: Vec<_> =
            clauses[..plain].iter().map(|&it| self.scoped(|this| this.handler(it))).collect();
        if let Some(first) = clauses.get(plain) {
            let place = first.heading(first.field("body"), self.progress.source);
            let body = self.filtered(&clauses[plain..], &at.temporary());
            handlers.push(Handler { class: None, name: Some(at.temporary()), body, place });
        }
        let finally = node.part("finally_clause").map(|it| self.lower(it));
        at.attempt(Try { body: at.block(steps), handlers, otherwise: None, finally, assigned })
    }

    /// The classes that a clause catches, and its variable, which is then in scope.
    fn caught(&mut self, clause: Syntax<'t>) -> (Vec<TypeName>, Option<&'t str>) {
        let Some(head) = clause.part("catch_formal_parameter").or(clause.part("catch_declaration"))
        else {
            return (Vec::new(), None);
        };
        let written = head.part("catch_type").map_or(head.fields("type"), SyntaxExt::parts);
        let name = head.field("name").map(|name| self.text(name));
        self.locals.extend(name.map(|name| (name, None)));
        (written.into_iter().filter_map(|it| self.type_name(it)).collect(), name)
    }

    fn handler(&mut self, clause: Syntax<'t>) -> Handler {
        let (at, (classes, name)) = (clause.place(), self.caught(clause));
        let classes: Vec<_> =
            classes.into_iter().map(|it| Argument::Plain(at.typed(Typed::Type(it)))).collect();
        Handler {
            class: (!classes.is_empty()).then(|| at.node(Op::List(classes))),
            name: name.map(Into::into),
            body: self.child(clause, "body"),
            place: clause.heading(clause.field("body"), self.progress.source),
        }
    }

    /// Clauses from the first with a `when`, as tests of an error that has been caught.
    fn filtered(&mut self, clauses: &[Syntax<'t>], error: &str) -> Node {
        let at = clauses[0].place();
        let (classes, name) = self.caught(clauses[0]);
        let class = classes.into_iter().next().filter(|it| it.simple() != "Exception");
        let mut test =
            class.map_or(at.node(Op::Bool(true)), |it| at.typed(Typed::Is(at.name(error), it)));
        if let Some(filter) = clauses[0].part("catch_filter_clause") {
            test = at.binary(Operator::And, test, self.optional(filter.first_part(), at));
        }
        let body = self.child(clauses[0], "body");
        let mut otherwise = at.node(Op::Throw(None));
        if clauses.len() > 1 && self.progress.descend() {
            otherwise = self.filtered(&clauses[1..], error);
            self.progress.ascend();
        }
        at.block(vec![
            at.declare(name.unwrap_or(error), at.name(error)),
            at.branch(test, body, Some(otherwise)),
        ])
    }
}

/// The type of a `var`, where its value says: a cast, `Parse<T>(text)` or `parse(text, T.class)`.
fn inferred(value: &Node) -> Option<TypeName> {
    let typed = match &value.op {
        Op::Await(inner) => return inferred(inner),
        Op::Typed(typed) => typed,
        _ => return None,
    };
    match &**typed {
        Typed::Declared(_, declared) | Typed::Type(declared) => Some(declared.clone()),
        Typed::Invoke(call) => match (&call.types[..], call.arguments.last()) {
            ([only], _) => Some(only.clone()),
            (_, Some(Argument::Plain(last))) if matches!(&last.op, Op::Typed(it) if matches!(**it, Typed::Type(_))) => {
                inferred(last)
            }
            _ => None,
        },
        _ => None,
    }
}
