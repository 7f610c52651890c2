//! Turns the resources of every stack into the model's functions, workflows, queues and triggers.

mod access;
mod dead_letters;
mod functions;
mod grants;
mod images;
mod monitoring;
mod programs;
mod queues;
mod statements;
mod tables;
mod workflows;

use foldhash::HashSet;
use ninefold_model::{App, GapKind};
use ninefold_syntax::Files;

use self::grants::Grants;
use crate::cdk::Assemblies;
use crate::context::{Catalog, Context, Documents, Named};
use crate::evaluate::{Evaluator, Resource};
use crate::hops;
use crate::remarks::{Remarks, gap};

pub(crate) fn translate<'a>(
    evaluator: &'a Evaluator<'a>,
    files: &'a Files,
    assemblies: &'a Assemblies<'a>,
    remarks: &'a Remarks,
) -> App {
    let mut resources = Vec::new();
    let mut templates = HashSet::default();
    for scope in evaluator.deployed() {
        if templates.insert(std::ptr::from_ref(scope.template())) {
            scope.template().gaps.iter().for_each(|gap| remarks.add_gap(gap.clone()));
        }
        resources.extend(scope.resources().filter(|resource| resource.may_exist()));
    }
    let documents = Documents::new(files, assemblies, remarks);
    let context = Context { catalog: Catalog::of(&resources), documents, remarks };
    let grants = Grants::collect(&resources, &context.catalog);

    let catalog = &context.catalog;
    let function = |&resource| functions::function(&context, &grants, resource);
    let workflow = |&resource| workflows::workflow(&context, resource);
    let mut app = App {
        functions: catalog.all(Named::Function).iter().map(function).collect(),
        workflows: catalog.all(Named::Workflow).iter().map(workflow).collect(),
        queues: catalog.all(Named::Queue).iter().map(|&resource| queues::queue(resource)).collect(),
        topics: catalog.all(Named::Topic).iter().map(|&resource| queues::topic(resource)).collect(),
        tables: resources.iter().filter_map(|&resource| tables::table(resource)).collect(),
        buckets: catalog
            .all(Named::Bucket)
            .iter()
            .map(|resource| resource.deployed_name().to_string())
            .collect(),
        ..App::default()
    };
    for &resource in &resources {
        match resource.kind {
            "AWS::Lambda::EventInvokeConfig" => {
                functions::attach_async_settings(&context, resource, &mut app);
            }
            "AWS::CloudWatch::Alarm" | "AWS::CloudWatch::CompositeAlarm" => {
                app.alarms.push(monitoring::alarm(resource))
            }
            _ => {}
        }
        app.suppressions.extend(monitoring::suppressions(resource));
        app.conditions
            .extend(resource.condition().map(|name| (resource.identity().span, name.to_owned())));
        remark_if_unread(resource, remarks);
    }
    dead_letters::add_routes(catalog, &resources, &mut app);
    hops::link(&context, &resources, &mut app);
    app
}

/// Resources that hold more infrastructure, or code, than the audit can see.
fn remark_if_unread(resource: Resource<'_>, remarks: &Remarks) {
    let unread = |reason: &str, remedy| remarks.unread(&resource.identity(), reason, remedy);
    if let Some(Err(why)) = resource.nested_stack() {
        let remedy = "point it at a local template, or audit that template too";
        return unread(&format!("its template {why}"), Some(remedy));
    }
    let is_module = resource.kind.ends_with("::MODULE")
        || resource.node().get("Type").is_some_and(|kind| kind.tag.is_some());
    match resource.kind {
        _ if is_module => unread("it is a module, whose resources are not here", None),
        "AWS::CloudFormation::StackSet" => unread("a stack set's template is not read", None),
        "AWS::ECS::TaskDefinition"
        | "AWS::ECS::ExpressGatewayService"
        | "AWS::AppRunner::Service" => {
            let identity = resource.identity();
            let reason = "it runs containers, whose calls and queue polling are not read";
            remarks.add_gap(gap(GapKind::Code, identity.label(), reason, None, &identity.span));
        }
        _ => {}
    }
}
