//! State machines, wherever their definitions are kept.

use ninefold_model::{Flow, Given, Workflow};

use crate::asl::{Definition, NO_STATES};
use crate::context::{Context, parse_with_placeholders};
use crate::evaluate::{Property, Resource};
use crate::remarks::syntax_problem;

pub(super) fn workflow(context: &Context<'_>, resource: Resource<'_>) -> Workflow {
    let identity = resource.identity();
    let (flow, timeout) = match definition(context, resource) {
        Some(root) => {
            let substitutions = resource.get("DefinitionSubstitutions");
            Definition::new(context, &identity, &substitutions).read(&root)
        }
        None => (Flow::default(), Given::Unset),
    };
    Workflow {
        identity,
        deployed_name: resource.deployed_name().to_string(),
        express: resource.get("Type").or(|| resource.get("StateMachineType")).is("EXPRESS"),
        timeout,
        flow,
    }
}

/// `None` if it can't be read, which has then been remarked on.
fn definition<'a>(context: &Context<'_>, machine: Resource<'a>) -> Option<Property<'a>> {
    let inline = machine.get("Definition").or(|| machine.get("DefinitionString"));
    if !inline.may_be_set() {
        let location = machine.get("DefinitionUri").or(|| machine.get("DefinitionS3Location"));
        let root = context.documents.read(machine, &location, "definition")?;
        return Some(machine.scope.data(&root));
    }
    if inline.is_map() {
        return Some(inline);
    }
    let parsed = parse_with_placeholders(&inline.embed(&inline.text()?));
    match (parsed, inline.doubt()) {
        (Ok(root), _) if !root.entries().is_empty() => return Some(machine.scope.data(&root)),
        (Err(error), None) => context.remarks.add_problem(syntax_problem(error)),
        (Ok(_), None) => context.remarks.unread(&machine.identity(), NO_STATES, None),
        // What a marker stands for may be what would make it parse.
        (_, Some(why)) => {
            let reason = format!("its definition can't be put together: {why}");
            context.remarks.unread(&machine.identity(), reason, None);
        }
    }
    None
}
