//! AppSync's Lambda data sources, which wait unless a resolver or a channel says otherwise.

use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::{Given, Identity, Invocation, Sender, Service};
use ninefold_syntax::Span;

use super::{Link, Linker};
use crate::context::{Context, invocation_type};
use crate::evaluate::{Property, Resource};

/// By deployment and data source name, a place that invokes it without waiting.
pub(super) type AsynchronousSources = HashMap<(usize, Arc<str>), Span>;

pub(super) fn asynchronous_sources(
    context: &Context<'_>,
    resources: &[Resource<'_>],
) -> AsynchronousSources {
    let mut sources = HashMap::default();
    for &resource in resources {
        let mut note = |name: Property<'_>, span: Option<Span>| {
            let deployment = resource.scope.stack().deployment;
            sources.extend(name.text().zip(span).map(|(name, span)| ((deployment, name), span)));
        };
        let as_event = |resolver: &Property<'_>| invokes_as_event(context, resource, resolver);
        match resource.kind {
            "AWS::AppSync::Resolver" | "AWS::AppSync::FunctionConfiguration" => {
                note(resource.get("DataSourceName"), as_event(&resource.properties()));
            }
            "AWS::Serverless::GraphQLApi" => {
                for function in resource.select("Functions.*") {
                    note(function.get("DataSource"), as_event(&function));
                }
            }
            "AWS::AppSync::ChannelNamespace" => {
                for handler in resource.select("HandlerConfigs.*.Integration") {
                    let setting = handler.get("LambdaConfig").get("InvokeType");
                    if let Given::Set(Invocation::Asynchronous, span) = invocation_type(&setting) {
                        note(handler.get("DataSourceName"), Some(span));
                    }
                }
            }
            _ => {}
        }
    }
    sources
}

/// The resolver's code or mapping template, if it has `invocationType: 'Event'`.
fn invokes_as_event(
    context: &Context<'_>,
    owner: Resource<'_>,
    resolver: &Property<'_>,
) -> Option<Span> {
    let asks = |code: &str| {
        let mut values = code.split("invocationType").skip(1);
        values.any(|rest| rest.trim_start_matches(['"', '\'', ':', ' ']).starts_with("Event"))
    };
    let inline = ["Code", "InlineCode", "RequestMappingTemplate"].map(|key| resolver.get(key));
    let in_files = ["CodeS3Location", "CodeUri", "RequestMappingTemplateS3Location"]
        .map(|key| resolver.get(key));
    let inline = inline.iter().find(|code| code.text().is_some_and(|code| asks(&code)));
    let in_file = in_files
        .iter()
        .filter(|path| path.may_be_set())
        .find(|path| context.documents.text(owner, path).is_some_and(|source| asks(source.text())));
    inline.or(in_file).map(|found| found.span().clone())
}

impl<'a> Linker<'a> {
    pub(super) fn data_source(&mut self, source: Resource<'a>) {
        let function = source.get("LambdaConfig").get("LambdaFunctionArn");
        self.add_data_source(&source.identity(), source.get("Name").text(), &function);
    }

    pub(super) fn graphql_data_sources(&mut self, api: Resource<'a>) {
        for source in api.get("DataSources").get("Lambda").members() {
            let identity = api.scope.identity(&source.key, &source.key_span);
            self.add_data_source(&identity, Some(source.key), &source.value.get("FunctionArn"));
        }
    }

    fn add_data_source(
        &mut self,
        identity: &Identity,
        name: Option<Arc<str>>,
        function: &Property<'_>,
    ) {
        let chosen_at =
            name.and_then(|name| self.asynchronous_sources.get(&(identity.deployment, name)));
        let invocation = chosen_at.map(|span| Given::Set(Invocation::Asynchronous, span.clone()));
        let link = Link::new(identity, Sender::Service(Service::AppSync));
        self.add_function(&link.invoking(invocation.unwrap_or_default()), function);
    }
}
