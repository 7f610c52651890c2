//! Where a function's code is, how it is built, and what environment it runs in.

use std::collections::BTreeMap;

use ninefold_model::{Bundler, Code, Host, Identity, Program, Text};

use super::images;
use crate::context::{Context, Named};
use crate::evaluate::{Property, Resource};

pub(super) fn program(
    context: &Context<'_>,
    resource: Resource<'_>,
    host: &Host,
    identity: &Identity,
) -> Program {
    let settled = |key| resource.get(key).settled().map(|text| text.trim().to_owned());
    let code = match host {
        Host::BatchJob { .. } => Code::Container,
        Host::GlueJob { .. } => {
            located(context, resource, &resource.get("Command").get("ScriptLocation"))
        }
        Host::Lambda | Host::Worker | Host::DurableLambda { .. } => lambda_code(context, resource),
    };
    let layers = resource.get("Layers").items();
    let written = Program {
        runtime: settled("Runtime").or_else(|| python_of_any_version(&resource.get("Runtime"))),
        handler: cargo_binary(resource).or(settled("Handler")),
        code,
        layers: layers.iter().map(|layer| layer_code(context, layer, identity)).collect(),
        bundler: bundler(resource),
        environment: environment(context, resource, identity),
    };
    match written.code {
        Code::Container => images::built_from_source(context.documents.files, resource, &written)
            .unwrap_or(written),
        _ => written,
    }
}

/// `python${Version}` tells the language, and so the SDK. Node's version decides its SDK.
fn python_of_any_version(runtime: &Property<'_>) -> Option<String> {
    runtime.text()?.starts_with("python").then(|| "python".to_owned())
}

fn located(context: &Context<'_>, owner: Resource<'_>, location: &Property<'_>) -> Code {
    let path = context.documents.locate(owner, location);
    path.map_or_else(|place| Code::Elsewhere(place.to_owned()), Code::Local)
}

fn lambda_code(context: &Context<'_>, function: Resource<'_>) -> Code {
    let is_sam = function.kind == "AWS::Serverless::Function";
    let location = function.get(if is_sam { "CodeUri" } else { "Code" });
    let written = |sam_key, key| match is_sam {
        true => function.get(sam_key).text().map(|text| (text, function.get(sam_key))),
        false if location.is_map() => {
            location.get(key).text().map(|text| (text, location.get(key)))
        }
        false => None,
    };
    if function.get("PackageType").is("Image") || written("ImageUri", "ImageUri").is_some() {
        return Code::Container;
    }
    if let Some((text, inline)) = written("InlineCode", "ZipFile") {
        return match inline.doubt() {
            Some(_) if !text.contains(char::is_whitespace) => {
                Code::Elsewhere("a value that is known only at deployment".to_owned())
            }
            _ => Code::Inline(inline.embed(&text)),
        };
    }
    match located(context, function, &location) {
        // The SAM CLI packages the template's own folder.
        Code::Elsewhere(_) if is_sam && !location.may_be_set() => {
            Code::Local(function.scope.template().folder().to_owned())
        }
        code => code,
    }
}

fn layer_code(context: &Context<'_>, reference: &Property<'_>, from: &Identity) -> Code {
    match reference.text().and_then(|arn| context.catalog.find(Named::Layer, &arn, from)) {
        Some(layer) => {
            located(context, layer, &layer.get("ContentUri").or(|| layer.get("Content")))
        }
        None => Code::Elsewhere("a layer ARN".to_owned()),
    }
}

/// The binary that cargo-lambda builds, which is the handler whatever `Handler` says.
fn cargo_binary(function: Resource<'_>) -> Option<String> {
    let metadata = function.section("Metadata");
    let binary = metadata.get("BuildProperties").get("Binary").settled()?;
    metadata.get("BuildMethod").is("rust-cargolambda").then(|| binary.to_string())
}

fn bundler(function: Resource<'_>) -> Option<Bundler> {
    let metadata = function.section("Metadata");
    if !metadata.get("BuildMethod").is("esbuild") {
        return None;
    }
    let options = metadata.get("BuildProperties");
    let list = |key| -> Vec<String> {
        let items = options.get(key).items();
        items.iter().filter_map(Property::settled).map(|text| text.to_string()).collect()
    };
    let mut external = list("External");
    if options.get("Packages").is("external") {
        external.push("*".to_owned());
    }
    Some(Bundler { entry_points: list("EntryPoints"), external })
}

fn environment(
    context: &Context<'_>,
    function: Resource<'_>,
    identity: &Identity,
) -> BTreeMap<String, Text> {
    let variables = function.get("Environment").get("Variables");
    if let Some(why) = variables.doubt().filter(|_| !variables.is_map()) {
        context.remarks.unread(identity, format!("its environment is unknown: {why}"), None);
    }
    let of_lambda = variables.members().into_iter().map(|member| (Some(member.key), member.value));
    let of_container = function.select("ContainerProperties.Environment.*");
    let of_container = of_container.iter().map(|pair| (pair.get("Name").text(), pair.get("Value")));
    let pairs = of_lambda.chain(of_container);
    pairs.filter_map(|(name, value)| Some((name?.to_string(), value.to_text()?))).collect()
}
