//! Lowers a root module to the template that would deploy the same resources.

mod code;
mod joins;
mod nodes;
mod special;
mod switched;

use std::collections::BTreeSet;

use foldhash::HashMap;
use ninefold_model::{Format, GapKind, Problem, SwitchedInput, VariableUse};
use ninefold_syntax::{Entry, Span};

use self::joins::Joins;
use self::nodes::{Writer, entry, map};
use super::evaluate::{Evaluator, Instance};
use super::library::Missing;
use super::schema;
use super::syntax::Block;
use super::value::{Field, Kind, Value};
use crate::remarks::{gap, problem};
use crate::template::{DEPLOYED_NAME, IN_REGISTRY_MODULE, Template};

/// What a root module declares.
pub(super) struct Root {
    pub(super) template: Template,
    pub(super) uses: BTreeSet<VariableUse>,
    pub(super) switched_inputs: Vec<SwitchedInput>,
}

struct Lowering<'a> {
    evaluator: &'a Evaluator<'a>,
    by_type: HashMap<String, Vec<usize>>,
    /// The instances of resources, in written order.
    resources: Vec<usize>,
    /// The calls of modules that were not read.
    unread: Vec<usize>,
    switched_inputs: Vec<SwitchedInput>,
}

/// `start` is the start of one of the root's files.
pub(super) fn lower(evaluator: Evaluator<'_>, start: &Span) -> Result<Root, Problem> {
    let mut lowering = Lowering {
        evaluator: &evaluator,
        by_type: HashMap::default(),
        resources: Vec::new(),
        unread: Vec::new(),
        switched_inputs: Vec::new(),
    };
    lowering.visit(0);
    let (joins, mut writer) = (Joins::of(&lowering), Writer::new(&evaluator));
    let entries =
        lowering.resources.iter().flat_map(|&id| lowering.entries(id, &joins, &mut writer));
    let root = map(vec![entry("Resources", map(entries.collect(), start))], start);
    let (Writer { size, uses, .. }, switched_inputs) = (writer, lowering.switched_inputs);
    let mut template = Template::lowered(evaluator.library.files, root, size)?;
    template.format = Format::Terraform;
    template.unknowns = evaluator.finish().map_err(|excess| problem(start, excess))?;
    Ok(Root { template, uses, switched_inputs })
}

fn is_wanted(block: &Block) -> bool {
    let kind = block.label(0);
    let is_read =
        || schema::find(kind).is_some() || joins::is_joined(kind) || special::holds_stack(kind);
    code::ARCHIVES.contains(&kind) || &*block.kind == "resource" && is_read()
}

impl Lowering<'_> {
    fn visit(&mut self, scope: usize) {
        for id in self.evaluator.instances_in(scope, is_wanted) {
            let instance = self.evaluator.instance(id);
            if !instance.is_module() {
                self.by_type.entry(instance.kind().to_owned()).or_default().push(id);
                self.resources.extend(instance.is_resource().then_some(id));
                continue;
            }
            match self.evaluator.called(id, &instance) {
                Ok(inner) => {
                    self.switched_inputs.extend(switched::switched_inputs(
                        self.evaluator,
                        id,
                        inner,
                    ));
                    self.visit(inner);
                }
                Err(missing) => {
                    self.unread.push(id);
                    if let Missing::Absent { reason, remedy } = missing {
                        self.remark(&instance, reason, *remedy);
                    }
                }
            }
        }
    }

    /// Once for a block, however many instances it has.
    fn remark(&self, instance: &Instance, reason: &str, remedy: Option<&str>) {
        let (subject, span) = (instance.block.address(), &instance.header);
        let remark = gap(GapKind::Infrastructure, &subject, reason, remedy, span);
        self.evaluator.library.remarks.add_gap(remark);
    }

    fn of_type(&self, kind: &str) -> impl Iterator<Item = usize> {
        self.by_type.get(kind).into_iter().flatten().copied()
    }

    /// The template's resources for one instance.
    fn entries(&self, id: usize, joins: &Joins, writer: &mut Writer<'_>) -> Vec<Entry> {
        let (evaluator, instance) = (self.evaluator, self.evaluator.instance(id));
        if special::holds_stack(instance.kind()) {
            let remedy = "keep the template in a file, which is then audited as it stands";
            self.remark(&instance, "the stack that it deploys is not followed", Some(remedy));
        }
        let Some(row) = schema::find(instance.kind()).filter(|row| !row.kind.is_empty()) else {
            return Vec::new();
        };
        let mut properties = evaluator.properties(&Kind::Instance(id).into(), row.properties);
        self.add_special(id, &instance, &mut properties, joins);
        joins.complete(self, id, &mut properties);
        writer.note_unset(&properties, &instance.header);
        let mut resource = |address: String, kind: &str, properties| {
            let is_built_in = evaluator.scope(instance.scope).module.is_built_in;
            let sections = [
                ("Type", Some(kind.into())),
                ("Properties", Some(Value::object(properties))),
                // Resources that are in doubt for one reason are there or missing together.
                ("Condition", instance.doubt.as_ref().map(|why| evaluator.same_unknown(why, why))),
                (DEPLOYED_NAME, Some(evaluator.deployed_name(id))),
                (IN_REGISTRY_MODULE, is_built_in.then(|| true.into())),
            ];
            let section = |(key, value): (&str, Option<Value>)| {
                Some(entry(key, writer.node(&value?, &instance.header)))
            };
            entry(
                address,
                map(sections.into_iter().filter_map(section).collect(), &instance.header),
            )
        };
        let mut entries = vec![resource(instance.address.clone(), row.kind, properties)];
        for (kind, properties) in joins.policies(self, id, &instance) {
            entries.push(resource(
                format!("{}.policy{}", instance.address, entries.len()),
                kind,
                properties,
            ));
        }
        entries
    }
}

/// Sets a property, in place of any of its name.
fn set(properties: &mut Vec<Field>, field: Field) {
    properties.retain(|other| other.key != field.key);
    properties.push(field);
}
