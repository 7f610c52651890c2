//! Calls, and the making of objects.

use super::{Managed, field_of};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::types::{Invocation, Target, TypeName, Typed};
use crate::ir::{Argument, Entry, Node, Op, Operator, Place};

impl<'t> Managed<'t> {
    pub(super) fn call(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        match node.kind() {
            "method_invocation" => {
                let target = self.target(node.field("object"));
                let (name, arguments) = (self.name_of(node).into(), self.arguments(node).0);
                at.typed(Typed::Invoke(Invocation { target, name, types: Vec::new(), arguments }))
            }
            "invocation_expression" => self.invocation(node),
            "object_creation_expression" | "implicit_object_creation_expression" => {
                self.creation(node)
            }
            "anonymous_object_creation_expression" => self.anonymous_object(node),
            "with_expression" => {
                let copy = at.invoke(
                    Target::Value(self.optional(node.first_part(), at)),
                    "MemberwiseClone",
                    Vec::new(),
                );
                let mut steps = vec![at.declare(&at.temporary(), copy)];
                for change in node.parts().into_iter().skip(1) {
                    let [name, value] = change.parts()[..] else { continue };
                    let target = field_of(at, at.name(&at.temporary()), self.text(name));
                    steps.push(at.typed(Typed::Store(target, self.lower(value))));
                }
                steps.push(at.name(&at.temporary()));
                at.block(steps)
            }
            // An annotation that is an argument of another.
            "annotation" | "marker_annotation" => {
                let entries =
                    self.annotation(node).arguments.into_iter().filter_map(|it| match it {
                        Argument::Keyword(name, value) => Some(Entry::Pair(at.text(&name), value)),
                        Argument::Plain(value) => Some(Entry::Pair(at.text("value"), value)),
                        _ => None,
                    });
                at.node(Op::Record(entries.collect()))
            }
            _ => at.node(Op::Unknown),
        }
    }

    fn target(&mut self, object: Option<Syntax<'t>>) -> Target {
        match object {
            None => Target::Enclosing,
            Some(object) if matches!(object.kind(), "super" | "base") => Target::Base,
            Some(object) => Target::Value(self.lower(object)),
        }
    }

    /// A node's arguments, and the variables among them that the callee sets.
    pub(super) fn arguments(&mut self, node: Syntax<'t>) -> (Vec<Argument>, Vec<Syntax<'t>>) {
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        for given in node.part("argument_list").map(SyntaxExt::parts).unwrap_or_default() {
            let at = given.place();
            let value = if given.kind() == "argument" { given.parts().pop() } else { Some(given) };
            let lowered = match given.has_token("out") {
                true => {
                    results.extend(value);
                    at.node(Op::Unknown)
                }
                false => self.optional(value, at),
            };
            arguments.push(match given.field("name").filter(|_| !self.is_java) {
                Some(name) => Argument::Keyword(self.text(name).into(), lowered),
                None => Argument::Plain(lowered),
            });
        }
        (arguments, results)
    }

    fn invocation(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let Some(callee) = node.field("function") else { return at.node(Op::Unknown) };
        let mut named = self.member_name(callee);
        let target = match callee.kind() {
            "identifier" if &*named.path == "nameof" => {
                let written = self.progress.field_text(node, "arguments").trim_matches(['(', ')']);
                return at.text(written.rsplit('.').next().unwrap_or_default());
            }
            "identifier" | "generic_name" if self.local(&named.path).is_none() => Target::Enclosing,
            "member_access_expression" => self.target(callee.field("expression")),
            "member_binding_expression" => Target::Value(self.object_of(callee)),
            kind => {
                let function =
                    if kind == "generic_name" { at.name(&named.path) } else { self.lower(callee) };
                named = TypeName::plain("Invoke");
                Target::Value(function)
            }
        };
        let (arguments, results) = self.arguments(node);
        let gives_result = matches!(&*named.path, "TryGetValue" | "TryParse");
        let call = at.typed(Typed::Invoke(Invocation {
            target,
            name: named.path,
            types: named.arguments.to_vec(),
            arguments,
        }));
        let held = || at.name(&at.temporary());
        match results[..] {
            [] => call,
            // The library returns the value, or null.
            [result] if gives_result => {
                let found = at.binary(Operator::NotEqual, held(), at.null());
                at.block(vec![at.declare(&at.temporary(), call), self.store(result, held()), found])
            }
            _ => {
                let mut steps = vec![at.declare(&at.temporary(), call)];
                steps.extend(results.into_iter().map(|it| self.store(it, at.node(Op::Unknown))));
                steps.push(held());
                at.block(steps)
            }
        }
    }

    fn creation(&mut self, node: Syntax<'t>) -> Node {
        let at = node.place();
        let expected = self.expected.take().filter(|it| it.0 == at).map(|it| it.1);
        let initializer = node.part("initializer_expression");
        let named = self.declared_type(node).or(expected).unwrap_or_else(|| {
            let first = initializer.and_then(SyntaxExt::first_part);
            TypeName::plain(
                match first
                    .map(|it| it.field("left").unwrap_or(it))
                    .map(|it| (it.kind(), first == Some(it)))
                {
                    Some(("element_binding_expression" | "initializer_expression", _)) => {
                        "Dictionary"
                    }
                    Some((_, true)) => "List",
                    _ => "%inferred",
                },
            )
        });
        let class = match node.part("class_body") {
            Some(body) => at.typed(Typed::Local(self.anonymous_class(named, body))),
            None => at.typed(Typed::Type(named)),
        };
        let made = at.typed(Typed::New(class, self.arguments(node).0));
        match initializer {
            Some(initializer) => self.initialised(made, initializer, at),
            None => made,
        }
    }

    /// An object, once an initializer has been applied to it.
    fn initialised(&mut self, object: Node, initializer: Syntax<'t>, at: Place) -> Node {
        if !self.progress.descend() {
            return at.node(Op::TooDeep);
        }
        let held = || at.name(&at.temporary());
        let mut steps = vec![at.declare(&at.temporary(), object)];
        for part in self.active(initializer) {
            let place = part.place();
            let assigned = part.field("left").zip(part.field("right"));
            steps.push(match assigned.filter(|_| part.kind() == "assignment_expression") {
                Some((key, value)) if key.kind() == "element_binding_expression" => {
                    let key =
                        self.optional(key.first_part().and_then(SyntaxExt::first_part), place);
                    place.assign(place.index(held(), key), self.lower(value))
                }
                Some((name, value)) => {
                    let target = field_of(place, held(), self.text(name));
                    match value.kind() {
                        "initializer_expression" => self.initialised(target, value, place),
                        _ => place.typed(Typed::Store(target, self.lower(value))),
                    }
                }
                None => {
                    let items = if part.kind() == "initializer_expression" {
                        part.parts()
                    } else {
                        vec![part]
                    };
                    place.invoke(Target::Value(held()), "Add", self.all(items))
                }
            });
        }
        self.progress.ascend();
        steps.push(held());
        at.block(steps)
    }

    fn anonymous_object(&mut self, node: Syntax<'t>) -> Node {
        let (mut entries, mut name) = (Vec::new(), None);
        let tokens: Vec<_> = node.tokens().into_iter().filter(|it| !it.is_extra()).collect();
        for pair in tokens.windows(2).filter(|pair| pair[0].is_named()) {
            if pair[1].kind() == "=" {
                name = Some(self.text(pair[0]));
                continue;
            }
            let implied = || self.text(pair[0]).rsplit('.').next().unwrap_or_default();
            let key = pair[0].place().text(name.take().unwrap_or_else(implied));
            entries.push(Entry::Pair(key, self.lower(pair[0])));
        }
        node.place().node(Op::Record(entries))
    }
}
