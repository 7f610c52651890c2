//! Ruby's literals, variables, operators and assignments.

use super::{CLASS, Ruby, send};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt, number, operator};
use crate::ir::ruby::GLOBALS;
use crate::ir::{Argument, Entry, Node, Op, Operator, Place};

impl<'t> Ruby<'t> {
    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Node {
        let (at, text) = (node.place(), self.progress.text(node));
        let op = match node.kind() {
            "identifier" => return self.identifier(text, at),
            "constant" => return at.builtin("%constant", vec![at.name(CLASS), at.text(text)]),
            "scope_resolution" => {
                let name = self.progress.field_text(node, "name");
                return match node.field("scope") {
                    Some(scope) => at.member(self.lower(scope), name),
                    None => at.builtin("%constant", vec![at.null(), at.text(name)]),
                };
            }
            "instance_variable" => return send(at, at.name("this"), text, vec![]),
            "class_variable" | "global_variable" => return shared_variable(at, text),
            "self" => return at.name("this"),
            "super" => return self.inherited(at, None),
            "alias" => {
                let name =
                    |field| at.text(self.progress.field_text(node, field).trim_start_matches(':'));
                return send(at, at.name(CLASS), "alias_method", vec![name("name"), name("alias")]);
            }
            "yield" => return self.yielding(node),
            "call" => return self.call(node),
            "lambda" => return self.closure(node, true),
            "integer" | "float" => number(text).map_or(Op::Unknown, Op::Number),
            "true" => Op::Bool(true),
            "false" => Op::Bool(false),
            "nil" | "empty_statement" => Op::Null,
            "simple_symbol" | "hash_key_symbol" => Op::Text(text.trim_start_matches(':').into()),
            "string" | "bare_string" | "bare_symbol" | "delimited_symbol" => {
                return self.string(node);
            }
            "heredoc_beginning" => self.heredoc(at),
            "chained_string" => Op::Template(self.all(node.parts())),
            "regex" => {
                let flags = at.text(text.rsplit(['/', '}']).next().unwrap_or_default());
                return at.builtin("RegExp", vec![self.string(node), flags]);
            }
            "array" | "string_array" | "symbol_array" | "right_assignment_list" => {
                Op::List(self.items(node))
            }
            "hash" => return self.hash(node),
            "range" => return self.range(node),
            "element_reference" => {
                let mut parts = self.all(node.parts());
                let object = parts.remove(0);
                return send(at, object, "[]", parts);
            }
            "assignment" => {
                let Some(target) = node.field("left") else { return at.node(Op::Unknown) };
                if target.kind() == "identifier" {
                    self.introduce(self.progress.text(target));
                }
                let value = self.child(node, "right");
                return self.bind(target, value);
            }
            "operator_assignment" => return self.update(node),
            "binary" => {
                let (left, right) = (self.child(node, "left"), self.child(node, "right"));
                return binary(at, self.progress.field_text(node, "operator"), left, right);
            }
            "unary" => match self.progress.field_text(node, "operator") {
                "!" | "not" => return at.not(self.child(node, "operand")),
                "-" => {
                    return binary(at, "-", at.numeral(0), self.child(node, "operand"));
                }
                "+" => return self.child(node, "operand"),
                _ => Op::Unknown,
            },
            _ => Op::Unknown,
        };
        at.node(op)
    }

    fn identifier(&mut self, name: &str, at: Place) -> Node {
        if self.is_variable(name) { at.name(name) } else { self.call_on_self(at, name, Vec::new()) }
    }

    fn string(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let piece = |part: Syntax<'t>| match part.kind() {
            "interpolation" => self.sequence(part.parts(), at),
            _ => at.text(self.progress.text(part)),
        };
        at.template(node.parts().into_iter().map(piece).collect())
    }

    /// Its text is unknown, but the code in it runs. The body is on the lines that follow.
    fn heredoc(&mut self, at: Place) -> Op {
        let start = at.end as usize;
        let line_end = start + self.progress.source[start..].find(['\r', '\n']).unwrap_or_default();
        let next = self.heredoc_ends.entry(line_end).or_insert(line_end);
        let first = self.root.descendant_for_byte_range(*next, *next + 1);
        let mut around = [first, first.and_then(|it| it.parent())].into_iter().flatten();
        let Some(body) = around.find(|it| it.kind() == "heredoc_body" && it.start_byte() >= *next)
        else {
            return Op::Unknown;
        };
        *next = body.end_byte();
        Op::Block(vec![self.string(body), at.node(Op::Unknown)])
    }

    pub(super) fn items(&mut self, list: Syntax<'t>) -> Vec<Argument> {
        let item = |node: Syntax<'t>| match node.kind() {
            "splat_argument" => Argument::Spread(self.optional(node.first_part(), node.place())),
            "pair" => {
                let (key, value) = self.pair(node);
                Argument::Plain(node.place().node(Op::Record(vec![Entry::Pair(key, value)])))
            }
            _ => Argument::Plain(self.lower(node)),
        };
        list.parts().into_iter().map(item).collect()
    }

    pub(super) fn hash(&mut self, node: Syntax<'t>) -> Node {
        let entry = |part: Syntax<'t>| match part.kind() {
            "pair" => {
                let (key, value) = self.pair(part);
                Entry::Pair(key, value)
            }
            _ => Entry::Spread(self.optional(part.first_part(), part.place())),
        };
        node.place().node(Op::Record(node.parts().into_iter().map(entry).collect()))
    }

    /// `name:` alone takes the value of that name.
    pub(super) fn pair(&mut self, node: Syntax<'t>) -> (Node, Node) {
        let key = self.child(node, "key");
        let value = match node.field("value") {
            Some(value) => self.lower(value),
            None => self.identifier(self.progress.field_text(node, "key"), node.place()),
        };
        (key, value)
    }

    fn range(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let start = node.field("begin").map_or(at.node(Op::Unknown), |it| self.lower(it));
        let end = node.field("end").map_or(at.node(Op::Number(f64::INFINITY)), |it| self.lower(it));
        let stop = match self.progress.field_text(node, "operator") {
            "..." => end,
            _ => at.binary(Operator::Add, end, at.numeral(1)),
        };
        at.builtin("range", vec![start, stop])
    }

    pub(super) fn set_variable(&mut self, name: &'t str, at: Place, value: Node) -> Node {
        self.introduce(name);
        self.progress.assigned.push(name.into());
        at.assign(at.name(name), value)
    }

    /// Assigns to a variable, constant, attribute, element or list of them.
    pub(super) fn bind(&mut self, target: Syntax<'t>, value: Node) -> Node {
        let (at, text) = (target.place(), self.progress.text(target));
        let stored = match target.kind() {
            "identifier" => return self.set_variable(text, at, value),
            "instance_variable" => at.member(at.name("this"), text),
            "class_variable" | "global_variable" => shared_variable(at, text),
            "constant" => at.member(at.name(CLASS), text),
            "scope_resolution" => self.lower(target),
            "call" | "element_reference" => {
                let (object, name, mut arguments) = self.accessor(target);
                arguments.push(value);
                return send(at, object, &format!("{name}="), arguments);
            }
            _ if target.named_child_count() > 0 && self.progress.descend() => {
                let whole = format!("{} parts", at.temporary());
                let mut steps = vec![at.declare(&whole, value)];
                for (index, part) in target.parts().into_iter().enumerate() {
                    let key = at.numeral(index);
                    steps.push(self.bind(part, at.index(at.name(&whole), key)));
                }
                self.progress.ascend();
                return at.block(steps);
            }
            _ => return value,
        };
        at.assign(stored, value)
    }

    /// The object, the reading method and the arguments of an attribute or an element.
    fn accessor(&mut self, target: Syntax<'t>) -> (Node, &'t str, Vec<Node>) {
        if target.kind() == "call" {
            return (
                self.child(target, "receiver"),
                self.progress.field_text(target, "method"),
                vec![],
            );
        }
        let mut parts = self.all(target.parts());
        (parts.remove(0), "[]", parts)
    }

    fn update(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(target) = node.field("left") else { return at.node(Op::Unknown) };
        let token = self.progress.field_text(node, "operator");
        let token = token.strip_suffix('=').unwrap_or(token);
        let is_conditional = matches!(token, "||" | "&&");
        if matches!(target.kind(), "call" | "element_reference") {
            let (object, name, keys) = self.accessor(target);
            let (holder, key) = (at.temporary(), format!("{} key", at.temporary()));
            let has_key = !keys.is_empty();
            let access = |name: &str, value: Option<Node>| {
                let arguments = has_key.then(|| at.name(&key)).into_iter().chain(value);
                send(at, at.name(&holder), name, arguments.collect())
            };
            let (value, setter) = (self.child(node, "right"), format!("{name}="));
            let updated = match is_conditional {
                true => binary(at, token, access(name, None), access(&setter, Some(value))),
                false => access(&setter, Some(binary(at, token, access(name, None), value))),
            };
            let keys = keys.into_iter().take(1).map(|value| at.declare(&key, value));
            return at.block(
                [at.declare(&holder, object)].into_iter().chain(keys).chain([updated]).collect(),
            );
        }
        let text = self.progress.text(target);
        if target.kind() == "identifier" {
            self.introduce(text);
        }
        let value = self.child(node, "right");
        match target.kind() {
            // Read as a constant, a name that is not defined would be taken for a gem's.
            "constant" | "scope_resolution" => self.bind(target, value),
            "identifier" if !is_conditional && token != "<<" => {
                self.progress.assigned.push(text.into());
                at.node(Op::Update(operator(token), at.name(text).into(), value.into()))
            }
            _ if is_conditional => binary(at, token, self.lower(target), self.bind(target, value)),
            _ => {
                let updated = binary(at, token, self.lower(target), value);
                self.bind(target, updated)
            }
        }
    }
}

fn shared_variable(at: Place, name: &str) -> Node {
    at.member(at.node(Op::Builtin(GLOBALS.into())), name)
}

fn binary(at: Place, token: &str, left: Node, right: Node) -> Node {
    match token {
        "<<" | "===" => send(at, left, token, vec![right]),
        "=~" => send(at, left, "match?", vec![right]),
        "!~" => at.not(send(at, left, "match?", vec![right])),
        _ => at.binary(operator(token), left, right),
    }
}
