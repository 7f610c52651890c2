//! The JSON that `terraform show -json` prints for a plan or a state, as a module of plain values.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem;
use ninefold_syntax::{Entry, Node, Source, Span, SyntaxError, Value, limits, parse_json};

use super::module::Module;
use super::syntax::{Attribute, Block, Body, Expr, Form, Step, literal};
use crate::terraform::schema;

/// Arguments that hold nothing but a link, so that one reference in them is their whole value.
const LINKS: [&str; 19] = [
    "api_id",
    "arn",
    "bucket",
    "destination",
    "endpoint",
    "enrichment",
    "event_bus_name",
    "function_name",
    "key_id",
    "queue_url",
    "rest_api_id",
    "role",
    "rule",
    "source",
    "target",
    "target_id",
    "uri",
    "domain_name",
    "qualifier",
];

/// A state has these on every mapping, though only a stream's takes them.
const OF_STREAMS: [&str; 5] = [
    "bisect_batch_on_function_error",
    "destination_config",
    "maximum_record_age_in_seconds",
    "maximum_retry_attempts",
    "parallelization_factor",
];

pub(crate) fn is_plan(source: &Source) -> bool {
    const KEYS: [&str; 2] = ["format_version", "terraform_version"];
    let text = source.text();
    let has_keys =
        |text: &str| KEYS.iter().all(|key| memmem::find(text.as_bytes(), key.as_bytes()).is_some());
    // Terraform prints them first, which tells a broken plan too, but `jq -S` moves them.
    let is_sorted = || {
        has_keys(text)
            && parse_json(source).is_ok_and(|root| KEYS.iter().all(|key| root.get(key).is_some()))
    };
    text.trim_start().starts_with('{')
        && (has_keys(&text[..text.floor_char_boundary(128)]) || is_sorted())
}

/// One instance of a module, with its configuration if this is a plan.
#[derive(Clone)]
struct Frame<'n> {
    address: &'n str,
    configuration: Option<&'n Node>,
    /// The block that calls it.
    call: Option<&'n Node>,
}

struct Instance<'n> {
    node: &'n Node,
    /// From the root to its own module.
    frames: Vec<Frame<'n>>,
}

/// What the parts of a plan say of one value.
#[derive(Clone, Copy)]
struct Views<'n> {
    unknown: Option<&'n Node>,
    sensitive: Option<&'n Node>,
    expression: Option<&'n Node>,
}

pub(super) fn read(source: &Source) -> Result<Module, SyntaxError> {
    let root = parse_json(source)?;
    let configuration = path(&root, &["configuration", "root_module"]);
    let top = vec![Frame { address: "", configuration, call: None }];
    let mut instances = Vec::new();
    // The data sources that were read while planning are only in the prior state.
    if let Some(prior) = path(&root, &["prior_state", "values", "root_module"]) {
        collect(prior, &top, &mut instances);
        instances.retain(|it| it.node.get("mode").and_then(Node::as_str) == Some("data"));
    }
    if let Some(module) =
        root.get("planned_values").or(root.get("values")).and_then(|it| it.get("root_module"))
    {
        collect(module, &top, &mut instances);
    }
    let changes = root.get("resource_changes").into_iter().flat_map(Node::items);
    let unknowns: HashMap<_, _> = changes
        .filter_map(|it| {
            Some((it.get("address")?.as_str()?, path(it, &["change", "after_unknown"])?))
        })
        .collect();
    let shown = masked(source, instances.iter().flat_map(|it| showable(it.node)).collect());
    let folder = source.path().parent().unwrap_or(source.path()).to_owned();
    let mut module = Module { folder, ..Module::default() };
    let mut blocks = Vec::new();
    let mut by_module = HashMap::default();
    for instance in &instances {
        let declared = instance.frames.last().and_then(|own| {
            let all = own.configuration?.get("resources")?;
            let index = || HashMap::from_iter(all.items().iter().map(|it| (block_key(it), it)));
            by_module.entry(&all.span).or_insert_with(index).get(&block_key(instance.node)).copied()
        });
        let reader = Reader { shown: &shown, frames: &instance.frames };
        blocks.extend(reader.block(instance.node, declared, &unknowns));
    }
    module.add(shown, Body { attributes: Vec::new(), blocks });
    Ok(module)
}

/// What an instance has in common with the block that declares it.
fn block_key(resource: &Node) -> [Option<&str>; 3] {
    ["mode", "type", "name"].map(|key| resource.get(key).and_then(Node::as_str))
}

fn path<'n>(node: &'n Node, keys: &[&str]) -> Option<&'n Node> {
    keys.iter().try_fold(node, |node, key| node.get(key))
}

fn collect<'n>(module: &'n Node, frames: &[Frame<'n>], found: &mut Vec<Instance<'n>>) {
    let resources = module.get("resources").into_iter().flat_map(Node::items);
    found.extend(resources.map(|node| Instance { node, frames: frames.to_vec() }));
    for child in module.get("child_modules").into_iter().flat_map(Node::items) {
        let address = child.get("address").and_then(Node::as_str).unwrap_or_default();
        let frame = frames[frames.len() - 1].child(address);
        collect(child, &[frames, &[frame]].concat(), found);
    }
}

impl<'n> Frame<'n> {
    fn child(&self, address: &'n str) -> Self {
        let own = address.get(self.address.len()..).unwrap_or_default();
        let name = own.trim_start_matches('.').trim_start_matches("module.").split('[').next();
        let call = self.configuration.and_then(|it| path(it, &["module_calls", name?]));
        Self { address, configuration: call.and_then(|call| call.get("module")), call }
    }
}

fn is_true(node: Option<&Node>) -> bool {
    node.and_then(Node::as_str) == Some("true")
}

fn has_true(node: &Node) -> bool {
    let mut parts = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    is_true(Some(node)) || parts.any(has_true)
}

/// The parts of a resource that a report may quote.
fn showable(resource: &Node) -> Vec<Range<usize>> {
    let is_read = |key: &str| {
        let row = resource.get("type").and_then(Node::as_str).and_then(schema::find);
        key.starts_with("redrive_") || row.is_some_and(|row| schema::reads(row.properties, key))
    };
    let mut entries = Vec::from_iter(resource.entry("address"));
    for entry in resource.get("values").into_iter().flat_map(Node::entries) {
        if !is_read(&entry.key)
            || path(resource, &["sensitive_values", &entry.key]).is_some_and(has_true)
        {
            continue;
        }
        match &*entry.key {
            // Secrets are often put there unmarked. Only the SDKs' own settings are ever pointed at.
            "environment" => {
                let variables = entry.value.items().iter().filter_map(|it| it.get("variables"));
                let is_setting =
                    |it: &&Entry| it.key.starts_with("AWS_") && it.value.span.range().len() < 12;
                entries.extend(variables.flat_map(Node::entries).filter(is_setting));
            }
            _ => entries.push(entry),
        }
    }
    entries.into_iter().map(|entry| entry.span().range()).collect()
}

/// The file with all else blanked out. It is often one line, which a report would quote, secrets and all.
fn masked(source: &Source, kept: Vec<Range<usize>>) -> Source {
    let original = source.text().as_bytes();
    let mut text: Vec<_> =
        original.iter().map(|&byte| if byte == b'\n' { byte } else { b' ' }).collect();
    kept.into_iter().for_each(|range| text[range.clone()].copy_from_slice(&original[range]));
    let text = String::from_utf8_lossy(&text).into_owned();
    Source::new(source.path().to_owned(), source.shown_as().to_owned(), text)
}

impl<'n> Views<'n> {
    fn step(self, into: impl Fn(&'n Node) -> Option<&'n Node>) -> Self {
        Self {
            unknown: self.unknown.and_then(&into),
            sensitive: self.sensitive.and_then(&into),
            expression: self.expression.and_then(&into),
        }
    }
}

struct Reader<'r, 'n> {
    shown: &'r Source,
    frames: &'r [Frame<'n>],
}

impl<'n> Reader<'_, 'n> {
    fn span(&self, span: &Span) -> Span {
        self.shown.span(span.range())
    }

    fn block(
        &self,
        resource: &'n Node,
        declared: Option<&'n Node>,
        unknowns: &HashMap<&str, &'n Node>,
    ) -> Option<Block> {
        let text = |key| resource.get(key)?.as_str();
        let (kind, name, address) = (text("type")?, text("name")?, text("address")?);
        let views = Views {
            unknown: unknowns.get(address).copied(),
            sensitive: resource.get("sensitive_values"),
            expression: declared.and_then(|it| it.get("expressions")),
        };
        let header = self.span(&resource.entry("address")?.span());
        let values = resource.get("values")?;
        let reads_queue = kind == "aws_lambda_event_source_mapping"
            && values.get("starting_position").and_then(Node::as_str).is_none_or(str::is_empty);
        let attributes =
            self.fields(Some(values), views, &header).into_iter().filter_map(|(key, value)| {
                let Form::Text(name) = key.form else { return None };
                // What is unknown and not written is for the provider to work out.
                let is_computed = is_true(views.unknown.and_then(|it| it.get(&name)))
                    && views.expression.and_then(|it| it.get(&name)).is_none();
                let is_idle = reads_queue && OF_STREAMS.contains(&&*name);
                (!is_computed && !is_idle).then_some(Attribute { name, name_span: key.span, value })
            });
        Some(Block {
            kind: if text("mode")? == "data" { "data" } else { "resource" }.into(),
            labels: [kind, name, address].map(Arc::from).into(),
            body: Body { attributes: attributes.collect(), blocks: Vec::new() },
            extent: self.span(&resource.span),
            header,
        })
    }

    /// The keys that have a value, and those that will have one.
    fn fields(
        &self,
        object: Option<&'n Node>,
        views: Views<'n>,
        around: &Span,
    ) -> Vec<(Expr, Expr)> {
        let pair = |key: &Arc<str>, span: Span, node| {
            let value = self.value(key, node, views.step(|it| it.get(key)), &span);
            (Expr { form: Form::Text(key.clone()), span }, value)
        };
        let entries = object.into_iter().flat_map(Node::entries);
        let known = entries.map(|it| pair(&it.key, self.span(&it.key_span), Some(&it.value)));
        let later = views.unknown.into_iter().flat_map(Node::entries);
        let later = later.filter(|it| {
            is_true(Some(&it.value)) && object.and_then(|all| all.get(&it.key)).is_none()
        });
        known.chain(later.map(|it| pair(&it.key, around.clone(), None))).collect()
    }

    fn value(&self, key: &str, node: Option<&'n Node>, views: Views<'n>, around: &Span) -> Expr {
        let span = node.map_or_else(|| around.clone(), |node| self.span(&node.span));
        let is_set = node.is_some_and(|node| !matches!(node.value, Value::Null));
        let form = match node.map(|node| (node, &node.value)) {
            _ if is_true(views.unknown) => {
                let is_link =
                    LINKS.contains(&key) || key.ends_with("_arn") || key.ends_with("_uri");
                let link = views
                    .expression
                    .filter(|_| is_link)
                    .and_then(|it| follow(it, self.frames, &span, limits::NESTING));
                link.unwrap_or_else(|| Form::Unknown("it is known only after apply".into()))
            }
            _ if is_set && is_true(views.sensitive) => {
                Form::Unknown("it is sensitive, so its value is not used".into())
            }
            Some((_, Value::List(items))) => {
                let item = |(at, item)| {
                    self.value(key, Some(item), views.step(|it| it.items().get(at)), &span)
                };
                Form::List(items.iter().enumerate().map(item).collect())
            }
            Some((_, Value::Map(_))) => Form::Object(self.fields(node, views, &span)),
            // A state has 0 for an age that is not set.
            Some((node, _)) if !(key.ends_with("age_in_seconds") && node.as_str() == Some("0")) => {
                literal(node).form
            }
            _ => Form::Null,
        };
        Expr { form, span }
    }
}

/// The attribute that an expression refers to, through variables and outputs, if it refers to one alone.
///
/// A module may be given its own output, so no more than `steps` are taken.
fn follow(expression: &Node, frames: &[Frame<'_>], span: &Span, steps: usize) -> Option<Form> {
    let steps = steps.checked_sub(1)?;
    let mut references = expression.get("references")?.items().iter().filter_map(Node::as_str);
    // Each reference is listed with all that it is a part of.
    let reference = references.next().filter(|first| references.all(|it| first.starts_with(it)))?;
    let (own, outer) = frames.split_last()?;
    let (owner, attribute) = reference.rsplit_once('.')?;
    let address =
        if own.address.is_empty() { owner.to_owned() } else { format!("{}.{owner}", own.address) };
    match owner.split('.').next()? {
        "var" if owner == "var" => {
            follow(path(own.call?, &["expressions", attribute])?, outer, span, steps)
        }
        "module" => {
            let called = own.child(&address);
            let output = path(called.configuration?, &["outputs", attribute, "expression"])?;
            follow(output, &[frames, &[called]].concat(), span, steps)
        }
        kind if kind.starts_with("aws_") && owner.contains('.') => {
            let resource = Expr { form: Form::Declared(address), span: span.clone() };
            Some(Form::Traversal(Box::new(resource), vec![Step::Attribute(attribute.into())]))
        }
        _ => None,
    }
}
