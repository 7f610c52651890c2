//! Classes, interfaces, records and enums, with the constructors that compilers and Lombok add.

use std::sync::Arc;

use super::methods::{Signature, Written};
use super::{Managed, field_of};
use crate::front::syntax::{Lowering, Syntax, SyntaxExt};
use crate::ir::types::{
    Definition, Field, INSTANCE_FIELDS, STATIC_FIELDS, Target, TypeName, Typed,
};
use crate::ir::{CONSTRUCTOR, Node, Place};

const INJECTED: [&str; 6] =
    ["Autowired", "ConfigProperty", "Inject", "Resource", "RestClient", "Value"];

/// A type's members, as they are gathered.
#[derive(Default)]
struct Members<'t> {
    definition: Definition,
    /// What gives the fields their first values: the instance's, then the static ones.
    first_values: [Vec<Node>; 2],
    constructors: Vec<Syntax<'t>>,
    /// The instance's fields, and whether each is final and has no first value.
    settable: Vec<(&'t str, Option<TypeName>, bool)>,
}

impl<'t> Managed<'t> {
    /// `None` if the node defines no type.
    pub(super) fn definition(&mut self, node: Syntax<'t>) -> Option<Arc<Definition>> {
        let kind = node.kind().strip_suffix("_declaration")?;
        if !matches!(kind, "class" | "interface" | "record" | "enum" | "struct")
            || !self.progress.descend()
        {
            return None;
        }
        let name = self.name_of(node);
        let full_name = format!("{}{name}", self.owner);
        let lists = ["superclass", "super_interfaces", "extends_interfaces", "base_list"]
            .map(|it| node.part(it));
        let written =
            lists.into_iter().flatten().flat_map(|it| it.part("type_list").unwrap_or(it).parts());
        let bases: Vec<_> = written
            .filter(|it| it.kind() != "argument_list")
            .filter_map(|it| self.type_name(it))
            .collect();
        let is_interface = |name: &str| {
            name.strip_prefix('I').is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        let definition = Definition {
            name: name.into(),
            reported_as: if self.is_java { full_name.as_str() } else { name }.into(),
            extends: match self.is_java {
                true => lists[0].is_some(),
                false => {
                    kind != "enum" && bases.first().is_some_and(|it| !is_interface(it.simple()))
                }
            },
            bases,
            is_abstract: kind == "interface" || self.has_modifier(node, "abstract"),
            part_of: self.has_modifier(node, "partial").then(|| full_name.clone()),
            ..Definition::default()
        };
        let outer = std::mem::replace(&mut self.owner, format!("{full_name}$"));
        let definition = self.with_members(definition, node, node.field("body"));
        self.owner = outer;
        self.progress.ascend();
        Some(definition)
    }

    pub(super) fn anonymous_class(&mut self, base: TypeName, body: Syntax<'t>) -> Arc<Definition> {
        let definition = Definition { bases: vec![base], extends: true, ..Definition::default() };
        self.with_members(definition, body, Some(body))
    }

    fn with_members(
        &mut self,
        definition: Definition,
        node: Syntax<'t>,
        body: Option<Syntax<'t>>,
    ) -> Arc<Definition> {
        let at = node.field("name").unwrap_or(node).place();
        let mut members = Members { definition, ..Members::default() };
        let mut parts = body.map(|it| self.active(it)).unwrap_or_default();
        let after_constants =
            parts.pop_if(|it| it.kind() == "enum_body_declarations").map(SyntaxExt::parts);
        // A constant that has a name and nothing else is that name.
        let has_state = after_constants.as_ref().is_some_and(|it| !it.is_empty());
        parts.extend(after_constants.into_iter().flatten());
        parts.sort_by_cached_key(|&it| !self.has_modifier(it, "const"));
        for part in parts {
            match part.kind() {
                "enum_constant" | "enum_member_declaration" => {
                    self.enum_constant(&mut members, part, has_state)
                }
                _ => self.member(&mut members, part),
            }
        }
        self.constructors(&mut members, node, at);
        let Members { mut definition, first_values, .. } = members;
        for (steps, name) in first_values.into_iter().zip([INSTANCE_FIELDS, STATIC_FIELDS]) {
            let signature = Signature::made_up(name, name == STATIC_FIELDS, at);
            definition
                .methods
                .extend((!steps.is_empty()).then(|| self.method(signature, |_| at.block(steps))));
        }
        Arc::new(definition)
    }

    fn member(&mut self, members: &mut Members<'t>, node: Syntax<'t>) {
        match node.kind() {
            "field_declaration" | "constant_declaration" => {
                let list = node.part("variable_declaration").unwrap_or(node);
                for name in list.parts().into_iter().filter(|it| it.kind() == "variable_declarator")
                {
                    self.add_field(members, node, name, self.declared_type(list));
                }
            }
            "property_declaration" => self.property(members, node),
            "method_declaration" => {
                let Some(body) = node.field("body") else { return };
                let method =
                    self.method(self.signature(node, self.name_of(node)), |this| this.body(body));
                members.definition.methods.push(method);
            }
            "constructor_declaration" if self.has_modifier(node, "static") => {
                members.first_values[1].push(self.child(node, "body"));
            }
            "constructor_declaration" => members.constructors.push(node),
            "static_initializer" => members.first_values[1].push(self.lower(node)),
            "block" => members.first_values[0].push(self.lower(node)),
            _ => members.definition.nested.extend(self.definition(node)),
        }
    }

    fn add_field(
        &mut self,
        members: &mut Members<'t>,
        node: Syntax<'t>,
        declarator: Syntax<'t>,
        declared: Option<TypeName>,
    ) {
        let (at, name) = (declarator.place(), self.name_of(declarator));
        let is_static = node.kind() == "constant_declaration"
            || ["static", "const"].iter().any(|it| self.has_modifier(node, it));
        let given = self.first_value(declarator);
        if let Some(value) = given {
            let value = self.lower_as(value, declared.as_ref());
            members.first_values[usize::from(is_static)]
                .push(at.typed(Typed::Store(at.typed(Typed::Free(name.into())), value)));
        }
        let is_final = self.has_modifier(node, "final");
        if !is_static && (!is_final || given.is_none()) {
            members.settable.push((name, declared.clone(), is_final));
        }
        let is_injected = self.is_annotated(node, &INJECTED);
        members.definition.fields.push(Field {
            name: name.into(),
            declared,
            is_static,
            is_injected,
        });
    }

    fn property(&mut self, members: &mut Members<'t>, node: Syntax<'t>) {
        let accessors = node.field("accessors").map(SyntaxExt::parts).unwrap_or_default();
        let written = accessors
            .into_iter()
            .filter_map(|it| Some((self.name_of(it) == "get", it.field("body")?)));
        let arrow = node.field("value").filter(|it| it.kind() == "arrow_expression_clause");
        let bodies: Vec<_> = written.chain(arrow.map(|body| (true, body))).collect();
        if bodies.is_empty() && !self.has_modifier(node, "abstract") {
            self.add_field(members, node, node, self.declared_type(node));
        }
        for (gets, body) in bodies {
            let name = format!("{} {}", if gets { "get" } else { "set" }, self.name_of(node));
            let parameters = Vec::from_iter((!gets).then(|| Written::plain("value", None)));
            let signature =
                Signature { parameters, at: body.place(), ..self.signature(node, &name) };
            members.definition.methods.push(self.method(signature, |this| this.body(body)));
        }
    }

    fn enum_constant(&mut self, members: &mut Members<'t>, node: Syntax<'t>, has_state: bool) {
        let (at, name) = (node.place(), self.name_of(node));
        let constant = || at.typed(Typed::Free(name.into()));
        let own = TypeName::plain(&members.definition.name);
        let class = match node.field("body") {
            Some(body) => Some(Typed::Local(self.anonymous_class(own, body))),
            None => has_state.then_some(Typed::Type(own)),
        };
        let steps = &mut members.first_values[1];
        match class {
            Some(class) => {
                let made = at.typed(Typed::New(at.typed(class), self.arguments(node).0));
                steps.push(at.typed(Typed::Store(constant(), made)));
                steps.push(at.assign(at.member(constant(), "%constant"), at.text(name)));
            }
            None => steps.push(at.typed(Typed::Store(constant(), at.text(name)))),
        }
        members.definition.fields.push(Field {
            name: name.into(),
            declared: None,
            is_static: true,
            is_injected: false,
        });
    }

    fn constructors(&mut self, members: &mut Members<'t>, node: Syntax<'t>, at: Place) {
        for written in members.constructors.clone() {
            let body = written.field("body");
            let first = body
                .and_then(SyntaxExt::first_part)
                .filter(|it| it.kind() == "explicit_constructor_invocation");
            let first = first.or(written.part("constructor_initializer"));
            let method = self.method(self.signature(written, CONSTRUCTOR), |this| {
                let mut steps = match first {
                    Some(first) if first.has_token("this") => vec![this.lower(first)],
                    _ => {
                        let base = first.map(|it| this.lower(it));
                        this.opening(base, at)
                    }
                };
                let rest = body.map(|it| this.active(it)).unwrap_or_default();
                steps.extend(
                    this.statements(rest.into_iter().filter(|&it| Some(it) != first).collect()),
                );
                at.block(steps)
            });
            members.definition.methods.push(method);
        }
        let primary = self.parameters(node);
        let fields = primary.iter().map(|it| Field {
            name: it.name.into(),
            declared: it.declared.clone(),
            is_static: false,
            is_injected: false,
        });
        members.definition.fields.extend(fields);
        let lombok = |only_final: bool| {
            let fields = members.settable.iter().filter(|it| it.2 || !only_final);
            fields.map(|(name, declared, _)| Written::plain(name, declared.clone())).collect()
        };
        let is_anonymous = members.definition.name.is_empty();
        let mut implied = Vec::from_iter((!primary.is_empty()).then_some(primary));
        implied.extend(
            self.is_annotated(node, &["RequiredArgsConstructor", "Data"]).then(|| lombok(true)),
        );
        implied.extend(
            self.is_annotated(node, &["AllArgsConstructor", "Value"]).then(|| lombok(false)),
        );
        if (implied.is_empty() && members.constructors.is_empty() && !is_anonymous)
            || self.is_annotated(node, &["NoArgsConstructor"])
        {
            implied.push(Vec::new());
        }
        for parameters in implied {
            let store = |it: &Written<'t>| {
                at.typed(Typed::Store(field_of(at, at.name("this"), it.name), at.name(it.name)))
            };
            let stores: Vec<_> = parameters.iter().map(store).collect();
            let signature = Signature { parameters, ..Signature::made_up(CONSTRUCTOR, false, at) };
            let method = self.method(signature, |this| {
                let bases = node
                    .part("base_list")
                    .map(|it| it.part("primary_constructor_base_type").unwrap_or(it));
                let base = bases.map(|it| {
                    at.typed(Typed::Construct { of_base: true, arguments: this.arguments(it).0 })
                });
                let opening = this.opening(base, at);
                // C#'s first values may use the parameters, and Lombok's parameters replace them.
                let [first, second] =
                    if this.is_java { [opening, stores] } else { [stores, opening] };
                at.block(first.into_iter().chain(second).chain([at.null()]).collect())
            });
            members.definition.methods.push(method);
        }
    }

    /// What a constructor does before its own statements.
    fn opening(&self, base: Option<Node>, at: Place) -> Vec<Node> {
        let base = base
            .unwrap_or_else(|| at.typed(Typed::Construct { of_base: true, arguments: Vec::new() }));
        let fields = at.invoke(Target::Enclosing, INSTANCE_FIELDS, Vec::new());
        if self.is_java { vec![base, fields] } else { vec![fields, base] }
    }
}
