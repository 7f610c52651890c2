//! How each function is started, which decides what advice fits it.

use ninefold_syntax::Span;

use super::graph::{Graph, Node};
use super::platform;
use super::route::Link;
use crate::{App, Function, Identity, Invocation, Target, TriggerId};

/// One way in to a function or a workflow.
#[derive(Clone, Debug)]
pub struct Entry {
    pub by: StartedBy,
    pub link: Link,
    /// Pollers are synchronous.
    pub invocation: Invocation,
    /// An alias or version. `$LATEST` is `None`.
    pub qualifier: Option<String>,
}

#[derive(Clone, Debug)]
pub enum StartedBy {
    Trigger(TriggerId),
    /// A call in another function's code.
    Function(Identity),
    /// A workflow's task.
    Workflow(Identity),
    /// No trigger is known, and these async settings or this dead-letter queue stand for one.
    Settings(Span),
}

/// Empty if nothing is known to start it.
pub(super) fn of(app: &App, graph: &Graph<'_>, node: Node) -> Vec<Entry> {
    let vertex = graph.vertex(node);
    let triggered = vertex.triggers.iter().map(|&(id, trigger)| Entry {
        by: StartedBy::Trigger(id),
        link: platform::link(app, trigger),
        invocation: platform::invocation(trigger),
        qualifier: match &trigger.target {
            Target::Function { qualifier, .. } => qualifier.clone(),
            _ => None,
        },
    });
    let called = vertex.callers.iter().map(|edge| Entry {
        by: match edge.from {
            Node::Function(_) => StartedBy::Function(edge.from.identity(app).clone()),
            Node::Workflow(_) => StartedBy::Workflow(edge.from.identity(app).clone()),
        },
        link: edge.link.clone(),
        invocation: if edge.layers.is_some() {
            Invocation::Synchronous
        } else {
            Invocation::Asynchronous
        },
        qualifier: edge.qualifier.clone(),
    });
    let entries: Vec<_> = triggered.chain(called).collect();
    match node {
        Node::Function(id) if entries.is_empty() => implied(&app.functions[id.0]),
        _ => entries,
    }
}

/// A function's async settings say how it is meant to be invoked, when no trigger does.
pub(super) fn implied(function: &Function) -> Vec<Entry> {
    let entry = |span: &Span, qualifier: Option<&String>| Entry {
        by: StartedBy::Settings(span.clone()),
        link: Link::new("async invoke", "", span),
        invocation: Invocation::Asynchronous,
        qualifier: qualifier.cloned(),
    };
    match &function.async_settings[..] {
        [] => function.dead_letter.iter().map(|queue| entry(&queue.span, None)).collect(),
        all => {
            all.iter().map(|settings| entry(&settings.span, settings.qualifier.as_ref())).collect()
        }
    }
}
