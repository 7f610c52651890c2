//! Go's statements. Names that start with `%` are the built-ins of `library/go`.

mod declarations;
mod expressions;
mod loops;
mod switches;

use foldhash::HashMap;

use self::loops::FirstTry;
use super::scopes::Scopes;
use super::syntax::{Lowering, Progress, Syntax, SyntaxExt, operator};
use crate::ir::{Label, Name, Node, Op, Operator, Place, Try};

pub(super) fn lower<'t>(root: Syntax<'t>, source: &'t str) -> Node {
    let mut go = Go {
        progress: Progress::new(source),
        scopes: Scopes::default(),
        imports: HashMap::default(),
        types: HashMap::default(),
        function: FunctionState::default(),
        iota: 0,
    };
    root.place().block(root.parts().into_iter().map(|it| go.top_level(it)).collect())
}

struct Go<'t> {
    progress: Progress<'t>,
    scopes: Scopes,
    /// The path of the package that each name stands for.
    imports: HashMap<&'t str, &'t str>,
    /// The types that local variables are declared with.
    types: HashMap<Name, Syntax<'t>>,
    function: FunctionState<'t>,
    iota: usize,
}

/// What is known of the function being lowered.
#[derive(Default)]
struct FunctionState<'t> {
    /// Its results, with the variables of those that are named.
    results: Vec<Option<Name>>,
    /// Whether the last of them is an error.
    is_fallible: bool,
    /// What a `return` leaves, if deferred code may yet change the results.
    exit: Option<Label>,
    /// What a `break` leaves, innermost last.
    breaks: Vec<Label>,
    labels: HashMap<&'t str, Label>,
}

impl<'t> Lowering<'t> for Go<'t> {
    fn progress(&mut self) -> &mut Progress<'t> {
        &mut self.progress
    }

    fn translate(&mut self, node: Syntax<'t>) -> Node {
        self.statement(node)
    }
}

impl<'t> Go<'t> {
    fn statement(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "block" => self.scoped(|go| go.body(node)),
            "ERROR" | "statement_list" => self.statements(&node.parts(), at),
            "expression_statement" | "go_statement" | "defer_statement" => {
                self.optional(node.first_part(), at)
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                self.assignment(node)
            }
            "inc_statement" | "dec_statement" => {
                let step = if node.kind() == "inc_statement" { "+" } else { "-" };
                let Some(target) = node.first_part() else { return at.null() };
                at.node(Op::Update(
                    operator(step),
                    self.target(target).into(),
                    at.numeral(1).into(),
                ))
            }
            "send_statement" => {
                at.builtin("append", vec![self.child(node, "channel"), self.child(node, "value")])
            }
            "var_declaration" | "const_declaration" => self.variables(node, false),
            "type_declaration" => self.type_declaration(node),
            "return_statement" => self.leave(node),
            "if_statement" => self.scoped(|go| go.conditional(node)),
            "for_statement" => self.scoped(|go| go.repetition(node, None)),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.scoped(|go| go.switch(node))
            }
            "labeled_statement" => {
                let inner = node.parts().get(1).copied();
                let label = inner.map_or(at.start, |inner| inner.place().start);
                self.function.labels.insert(self.progress.field_text(node, "label"), label);
                self.optional(inner, at)
            }
            "break_statement" | "continue_statement" | "goto_statement" => self.jump(node),
            _ => self.expression(node),
        }
    }

    fn scoped(&mut self, lower: impl FnOnce(&mut Self) -> Node) -> Node {
        self.scopes.open();
        let lowered = lower(self);
        self.scopes.close();
        lowered
    }

    /// The statements of a block or a case.
    fn body(&mut self, node: Syntax<'t>) -> Node {
        self.optional(node.part("statement_list"), node.place())
    }

    fn statements(&mut self, list: &[Syntax<'t>], at: Place) -> Node {
        let (mut lowered, mut first_try) = (Vec::new(), None);
        for (index, &statement) in list.iter().enumerate() {
            let (rest, place) = (&list[index + 1..], statement.place());
            if let Some(retry) = self.retry_of(statement, rest) {
                first_try = Some(FirstTry { lowered: self.lower(statement), retry });
                continue;
            }
            if let Some(first) = first_try.take_if(|_| statement.kind() == "for_statement") {
                lowered.push(self.scoped(|go| go.repetition(statement, Some(first))));
                continue;
            }
            let is_deferred = statement.kind() == "defer_statement";
            if !(is_deferred || self.is_gone_back_to(statement, at)) || !self.progress.descend() {
                lowered.push(self.lower(statement));
                continue;
            }
            lowered.push(if is_deferred {
                let finally = Some(self.lower(statement));
                let (body, handlers) = (self.statements(rest, at), Vec::new());
                let attempt =
                    Try { body, handlers, otherwise: None, finally, assigned: Vec::new() };
                place.attempt(attempt)
            } else {
                self.loop_of_goto(statement, rest, at)
            });
            self.progress.ascend();
            break;
        }
        at.block(lowered)
    }

    fn conditional(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let first = self.optional(node.field("initializer"), at);
        let test = self.child(node, "condition");
        let mut ways =
            [self.child(node, "consequence"), self.optional(node.field("alternative"), at)];
        if let Some((error, way)) = node.field("condition").and_then(|it| self.tested_error(it)) {
            ways[way] = at
                .block(vec![with_error(&error, at), std::mem::replace(&mut ways[way], at.null())]);
        }
        let [then, otherwise] = ways;
        at.block(vec![first, at.branch(test, then, Some(otherwise))])
    }

    /// The variable of `err != nil` or `err == nil`, and the way on which it holds an error.
    fn tested_error(&self, test: Syntax<'t>) -> Option<(Name, usize)> {
        let name = self.progress.field_text(test, "left");
        let is_test = test.field("right")?.kind() == "nil" && names_an_error(name);
        let way = usize::from(self.progress.field_text(test, "operator") == "==");
        Some((self.scopes.get(name).filter(|_| is_test)?, way))
    }

    fn assignment(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let targets = node.field("left").map(SyntaxExt::parts).unwrap_or_default();
        let values = match node.field("right") {
            Some(list) if list.kind() == "expression_list" => list.parts(),
            value => Vec::from_iter(value),
        };
        let token = self.progress.field_text(node, "operator").trim_end_matches('=');
        let mut values = self.values(values, targets.len());
        match (targets.first(), values.pop()) {
            (Some(&target), Some(value)) if !token.is_empty() => {
                at.node(Op::Update(operator(token), self.target(target).into(), value.into()))
            }
            (_, last) => {
                values.extend(last);
                self.bind_all(&targets, values, node.has_token(":="), at)
            }
        }
    }

    /// The values for some targets: one each, or one that holds them all.
    fn values(&mut self, written: Vec<Syntax<'t>>, targets: usize) -> Vec<Node> {
        let (&[only], 2..) = (&written[..], targets) else { return self.all(written) };
        let at = only.place();
        vec![match only.kind() {
            "type_assertion_expression" => at.builtin(
                "%assert",
                vec![self.child(only, "operand"), self.type_of(only.field("type"), at)],
            ),
            "call_expression" => {
                at.builtin("%results", vec![self.lower(only), at.numeral(targets)])
            }
            _ => at.builtin("%found", vec![self.lower(only)]),
        }]
    }

    fn bind_all(
        &mut self,
        targets: &[Syntax<'t>],
        mut values: Vec<Node>,
        declares: bool,
        at: Place,
    ) -> Node {
        let all = match (targets, values.len()) {
            ([], _) => return at.block(values),
            (&[target], 1) => return self.bind(target, values.remove(0), declares),
            (_, 1) => values.remove(0),
            _ => at.list_of(values),
        };
        let holder = format!("{}=", at.temporary());
        let mut steps = vec![at.declare(&holder, all)];
        for (index, &target) in targets.iter().enumerate() {
            let mut value = at.index(at.name(&holder), at.numeral(index));
            if names_an_error(self.progress.text(target)) {
                value = at.builtin("%error result", vec![value]);
            }
            steps.push(self.bind(target, value, declares));
        }
        at.block(steps)
    }

    fn bind(&mut self, target: Syntax<'t>, value: Node, declares: bool) -> Node {
        let (at, name) = (target.place(), self.progress.text(target));
        if name == "_" {
            value
        } else if declares && self.scopes.get_here(name).is_none() {
            at.declare(&self.scopes.declare(name, at), value)
        } else if name.starts_with('*') && name.len() < 80 {
            let written = at.builtin("%overwrite", vec![self.lower(target), value]);
            at.assign(self.target(target), written)
        } else {
            at.assign(self.target(target), value)
        }
    }

    fn target(&mut self, node: Syntax<'t>) -> Node {
        let target = self.lower(node);
        if let Op::Name(name) = &target.op {
            self.progress.assigned.push(name.clone());
        }
        target
    }

    /// A `return`. An error is thrown, and becomes a result again as the function ends.
    fn leave(&mut self, node: Syntax<'t>) -> Node {
        let (at, results) = (node.place(), self.function.results.clone());
        let written = node.first_part().map(SyntaxExt::parts).unwrap_or_default();
        let mut steps = Vec::new();
        let mut values = self.values(written, results.len());
        if values.is_empty() {
            values = results.iter().flatten().map(|name| at.name(name)).collect();
        } else if values.len() == 1 && results.len() > 1 {
            steps.push(at.declare(&at.temporary(), values.remove(0)));
            let result = |index| at.held_item(index);
            values = (0..results.len()).map(result).collect();
        }
        if let Some(exit) = self.function.exit {
            let named = results.iter().flatten().zip(values);
            steps.extend(named.map(|(name, value)| at.assign(at.name(name), value)));
            steps.push(at.node(Op::Break(exit)));
        } else {
            steps.push(self.give(values, at));
        }
        at.block(steps)
    }

    fn give(&self, mut values: Vec<Node>, at: Place) -> Node {
        let error = values.pop_if(|_| self.function.is_fallible);
        let mut value = match values.len() {
            0 | 1 => values.pop().unwrap_or(at.null()),
            _ => at.list_of(values),
        };
        if let Some(mut error) = error.filter(|error| !matches!(error.op, Op::Null)) {
            // Deferred code may look at it.
            if let Some(Some(name)) = self.function.results.last() {
                error = at.assign(at.name(name), error);
            }
            value = at.builtin("%unless error", vec![value, error]);
        }
        at.node(Op::Return(value.into()))
    }
}

/// A path for failures may be taken with none, and its variable needs an error to hand on.
fn with_error(variable: &str, at: Place) -> Node {
    at.assign(at.name(variable), at.builtin("%some error", vec![at.name(variable)]))
}

/// Whether a variable is named as errors are: `err`, `putErr`, `err2`, `errPut`.
fn names_an_error(name: &str) -> bool {
    let rest = name.strip_prefix("err");
    name.ends_with("err")
        || name.ends_with("Err")
        || rest.is_some_and(|it| !it.starts_with(char::is_lowercase))
}

fn either(at: Place, tests: Vec<Node>) -> Node {
    let tests = tests.into_iter().take(64);
    tests.reduce(|a, b| at.binary(Operator::Or, a, b)).unwrap_or(at.node(Op::Unknown))
}
