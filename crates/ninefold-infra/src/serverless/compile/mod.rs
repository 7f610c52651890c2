//! Writes the resources that the framework and its plugins would, as far as they bear on retries.

mod events;
mod function_ids;
mod functions;
mod http;
mod lift;
mod merge;
mod packaging;
mod polled;
mod roles;
mod step_functions;

use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::{Format, Gap, GapKind, Problem};
use ninefold_syntax::{Entry, Files, Node, Span, Value};

use self::function_ids::Function;
use self::packaging::Packaging;
use self::roles::Roles;
use super::setting::Setting;
use super::variables::Resolver;
use crate::remarks::{gap, problem};
use crate::template::{Growth, Service, Template};

/// Plugins that change what is audited in ways that are not modelled, and what each adds.
const UNREAD_PLUGINS: [(&str, &str); 4] = [
    ("serverless-appsync-plugin", "an API and its resolvers"),
    ("serverless-dotenv-plugin", "environment variables from .env files"),
    ("serverless-plugin-aws-alerts", "alarms"),
    ("serverless-plugin-lambda-dead-letter", "dead-letter queues"),
];

struct Compiler<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    service: String,
    stack_name: String,
    provider: Setting,
    plugins: Vec<Setting>,
    /// By their keys.
    functions: HashMap<String, Function>,
    resources: Vec<Entry>,
    labels: HashMap<Arc<str>, (String, Format)>,
    /// How often each logical id has been asked for.
    uses: HashMap<String, usize>,
    gaps: Vec<Gap>,
    /// What a provider's settings grow to, as each function gets a copy.
    growth: Growth,
}

/// A resource to be generated.
struct Generated<'g> {
    id: &'g str,
    kind: &'g str,
    /// What the user knows it as.
    label: &'g str,
    /// The function, event or construct that it is made for.
    from: &'g Setting,
    condition: Option<&'g Setting>,
}

pub(super) fn compile<'a>(
    files: &'a Files,
    resolver: &mut Resolver<'a>,
) -> Result<Template, Problem> {
    let service = resolver.select(&["service"])?.get_or_itself("name");
    let service = service.text().unwrap_or_default().to_owned();
    let provider = resolver.select(&["provider"])?;
    let named = provider.get("stackName").text().map(str::to_owned);
    let mut compiler = Compiler {
        stack_name: named.unwrap_or_else(|| format!("{service}-{}", resolver.stage())),
        plugins: plugins(&resolver.select(&["plugins"])?),
        resolver,
        service,
        provider,
        functions: HashMap::default(),
        resources: Vec::new(),
        labels: HashMap::default(),
        uses: HashMap::default(),
        gaps: Vec::new(),
        growth: Growth::of("functions' inherited settings"),
    };
    let packaging = Packaging::read(files, &mut compiler)?;
    let mut roles = Roles::read(&mut compiler)?;
    let declared = compiler.section("functions")?;
    let (functions, consumers) = compiler.add_constructs(declared, &mut roles)?;
    compiler.add_functions(&functions, &packaging, &mut roles)?;
    consumers.iter().for_each(|consumer| compiler.add_lift_queue(consumer));
    compiler.add_shared_role(roles);
    compiler.add_layers()?;
    compiler.add_state_machines()?;
    compiler.remark_on_plugins();
    compiler.finish(files)
}

fn plugins(declared: &Setting) -> Vec<Setting> {
    declared.get_or_itself("modules").items()
}

impl Compiler<'_, '_> {
    /// `functions` and `resources` are each a map, or a list of maps to merge.
    fn section(&mut self, name: &str) -> Result<Setting, Problem> {
        let section = self.resolver.select(&[name])?;
        let mut parts = Vec::new();
        for part in section.items().into_iter().filter(Setting::is_truthy) {
            if self.is_read(&part, &self.service.clone(), &format!("some of its {name} are")) {
                if !part.is_map() {
                    return Err(problem(&part.span(), format!("`{name}` is not a map")));
                }
                parts.push(part.node);
            }
        }
        Ok(match merge::merge(parts) {
            Some(node) => Setting { node, key: section.key },
            None => section.heading(),
        })
    }

    /// Whether a part that should have structure can be read. `noun` is such as "its events are".
    fn is_read(&mut self, part: &Setting, subject: &str, noun: &str) -> bool {
        let doubt = part.text().and_then(|text| self.resolver.doubt(text));
        if let Some(why) = &doubt {
            self.remark(subject, &format!("{noun} unknown: {why}"), &part.span());
        }
        doubt.is_none()
    }

    fn remark(&mut self, subject: &str, reason: &str, span: &Span) {
        self.gaps.push(gap(GapKind::Infrastructure, subject, reason, None, span));
    }

    fn has_plugin(&self, name: &str) -> bool {
        self.plugins.iter().any(|plugin| plugin.is(name))
    }

    fn remark_on_plugins(&mut self) {
        for (name, addition) in UNREAD_PLUGINS {
            if let Some(span) = self.plugins.iter().find(|it| it.is(name)).map(Setting::span) {
                self.remark(
                    name,
                    &format!("it adds {addition}, which the audit does not see"),
                    &span,
                );
            }
        }
    }

    fn has(&self, id: &str) -> bool {
        self.uses.contains_key(id)
    }

    /// Gives the resource's id, which has a suffix if another resource has taken the one asked for.
    fn add<'k>(
        &mut self,
        resource: &Generated<'_>,
        properties: impl IntoIterator<Item = (&'k str, Setting)>,
    ) -> Arc<str> {
        self.add_with_metadata(resource, properties, resource.from.heading())
    }

    fn add_with_metadata<'k>(
        &mut self,
        resource: &Generated<'_>,
        properties: impl IntoIterator<Item = (&'k str, Setting)>,
        metadata: Setting,
    ) -> Arc<str> {
        let Generated { id, kind, label, from, condition } = *resource;
        let uses = self.uses.entry(id.to_owned()).and_modify(|uses| *uses += 1).or_insert(1);
        let id: Arc<str> = if *uses == 1 { id.into() } else { format!("{id}-{uses}").into() };
        let at = from.heading();
        let body = at.map([
            ("Type", at.scalar(&format!("AWS::{kind}").replace("AWS::Custom", "Custom"))),
            ("Condition", condition.map_or_else(|| at.clone(), Setting::clone)),
            ("Metadata", metadata),
            ("Properties", at.map(properties)),
        ]);
        let span = if from.is_traced() { from.key.clone() } else { from.span() };
        let value = Node { span, ..body.node };
        self.resources.push(Entry { key: id.clone(), key_span: from.key.clone(), value });
        self.labels.insert(id.clone(), (label.to_owned(), Format::Serverless));
        id
    }

    fn finish(mut self, files: &Files) -> Result<Template, Problem> {
        let start = Setting::unset(&self.resolver.start());
        let generated = Value::Map(std::mem::take(&mut self.resources).into());
        let generated = Setting { node: Node { value: generated, ..start.node }, key: start.key };
        let root = self.with_own_resources(&generated)?;
        let mut growth = Growth::of("variables");
        let root = merge::untraced(&root, 0, &mut growth)?;
        let mut template = Template::lowered(files, root, growth.size())?;
        template.gaps.append(&mut self.gaps);
        let unknowns = self.resolver.unknowns.iter();
        template.unknowns = unknowns.map(|(name, why)| (name[..].into(), why[..].into())).collect();
        let (stack_name, labels) = (self.stack_name, self.labels);
        template.service = Some(Arc::new(Service { stack_name, labels }));
        Ok(template)
    }
}
