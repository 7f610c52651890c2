//! The calls that each function and workflow makes, and which of them start another.

use std::sync::Arc;

use foldhash::HashMap;

use super::chain::{CallSite, CallerKind, Maker};
use super::route::Link;
use super::{code, states};
use crate::{
    App, Call, Directory, Function, FunctionId, FunctionName, Gap, GapKind, Given, Host, Identity,
    Invocation, Layer, Matcher, Outcome, Pattern, Role, Symptom, Target, Trigger, TriggerId,
    WorkflowId, name_in_arn, states_error,
};

const UNLINKED: &str =
    "it waits for a function or workflow that is chosen at run time or declared elsewhere";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Function(FunctionId),
    Workflow(WorkflowId),
}

impl Node {
    pub(super) fn identity(self, app: &App) -> &Identity {
        match self {
            Self::Function(id) => &app.functions[id.0].identity,
            Self::Workflow(id) => &app.workflows[id.0].identity,
        }
    }
}

/// A call, with the layers from it out to the edge of its function or workflow.
pub(super) struct Site {
    pub(super) call: CallSite,
    pub(super) maker: Maker,
    /// Layers that apply only when the call itself fails, and not the code that it starts.
    own: Vec<Arc<Layer>>,
    shared: Vec<Arc<Layer>>,
}

impl Site {
    pub(super) fn layers(&self) -> Vec<Arc<Layer>> {
        self.own.iter().chain(&self.shared).cloned().collect()
    }
}

/// A call from one node that starts another.
pub(super) struct Edge {
    pub(super) from: Node,
    pub(super) link: Link,
    pub(super) qualifier: Option<String>,
    /// The caller's layers, from the callee's result outwards. `None` if the caller does not wait.
    pub(super) layers: Option<Vec<Arc<Layer>>>,
    pub(super) assumption: Option<String>,
}

#[derive(Default)]
pub(super) struct Vertex<'a> {
    sites: Vec<Site>,
    pub(super) triggers: Vec<(TriggerId, &'a Trigger)>,
    pub(super) callers: Vec<Edge>,
}

pub(super) struct Graph<'a> {
    app: &'a App,
    names: Directory<Node>,
    vertices: HashMap<Node, Vertex<'a>>,
    pub(super) gaps: Vec<Gap>,
}

impl<'a> Graph<'a> {
    pub(super) fn of(app: &'a App) -> Self {
        let mut graph = Self {
            app,
            names: Directory::default(),
            vertices: HashMap::default(),
            gaps: Vec::new(),
        };
        for node in graph.nodes() {
            let (service, name) = match node {
                Node::Function(id) => {
                    (hosting_service(&app.functions[id.0]), &app.functions[id.0].deployed_name)
                }
                Node::Workflow(id) => ("stepfunctions", &app.workflows[id.0].deployed_name),
            };
            graph.names.insert(&format!("{service}:{name}"), node, node.identity(app));
            graph.vertices.insert(node, Vertex::default());
        }
        for (index, trigger) in app.triggers.iter().enumerate() {
            match trigger.target {
                Target::Function { id, .. } => {
                    graph.vertex_mut(Node::Function(id)).triggers.push((TriggerId(index), trigger))
                }
                Target::Workflow(id) => {
                    graph.vertex_mut(Node::Workflow(id)).triggers.push((TriggerId(index), trigger))
                }
                Target::Call { .. } => {}
            }
        }
        for node in graph.nodes() {
            match node {
                Node::Function(id) => graph.add_function(id),
                Node::Workflow(id) => graph.add_workflow(id),
            }
        }
        graph
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        let functions =
            (0..self.app.functions.len()).map(|index| Node::Function(FunctionId(index)));
        functions
            .chain((0..self.app.workflows.len()).map(|index| Node::Workflow(WorkflowId(index))))
    }

    pub(super) fn vertex(&self, node: Node) -> &Vertex<'a> {
        &self.vertices[&node]
    }

    pub(super) fn sites(&self, node: Node) -> &[Site] {
        &self.vertex(node).sites
    }

    fn vertex_mut(&mut self, node: Node) -> &mut Vertex<'a> {
        self.vertices.entry(node).or_default()
    }

    fn add_function(&mut self, id: FunctionId) {
        let (node, function) = (Node::Function(id), &self.app.functions[id.0]);
        let identity = &function.identity;
        let site = |call, service, operation, span, layers: Vec<Layer>| Site {
            maker: Maker::Function { id, call },
            call: CallSite {
                caller: identity.clone(),
                caller_kind: CallerKind::Function,
                service,
                operation,
                span,
            },
            own: Vec::new(),
            shared: Layer::shared(layers),
        };
        self.vertex_mut(node).sites.reserve_exact(function.calls.as_ref().map_or(1, Vec::len));
        let Some(calls) = &function.calls else {
            let (service, layers) = code::assumed_call(function);
            self.vertex_mut(node).sites.push(site(
                None,
                service.map(str::to_owned),
                None,
                None,
                layers,
            ));
            return;
        };
        for (index, call) in calls.iter().enumerate() {
            let site = site(
                Some(index),
                call.service.clone(),
                call.operation.clone(),
                Some(call.span.clone()),
                code::layers(function, call),
            );
            if let Some((callee, qualifier, can_wait)) =
                self.callee(&site.call, call.resource.as_deref(), Pattern::RequestResponse)
            {
                // The callee's failure comes back as a 200, which only the code can turn into an error.
                let reply = vec![
                    (Matcher::Exactly(Outcome::ReportedItem), vec![Outcome::Succeeded]),
                    (Matcher::Failure, vec![Outcome::Failed(Symptom::CalleeFailed)]),
                ];
                let link = |kind| Link::new(kind, identity.label(), &call.span);
                let edge = Edge::new(
                    node,
                    link,
                    qualifier,
                    can_wait,
                    &call.invocation,
                    reply,
                    &site.shared,
                );
                self.vertex_mut(callee).callers.push(edge);
            } else if awaits_code(call) {
                self.gaps.push(Gap {
                    kind: GapKind::Hop,
                    subject: identity.label().to_owned(),
                    reason: UNLINKED.to_owned(),
                    remedy: None,
                    span: call.span.clone(),
                });
            }
            self.vertex_mut(node).sites.push(site);
        }
    }

    fn add_workflow(&mut self, id: WorkflowId) {
        let (node, workflow) = (Node::Workflow(id), &self.app.workflows[id.0]);
        for placed in states::tasks(workflow) {
            let (state, task) = (placed.state, placed.task);
            if task.service.is_none() {
                continue;
            }
            let call = CallSite {
                caller: workflow.identity.clone(),
                caller_kind: CallerKind::Workflow,
                service: task.service.clone(),
                operation: task.operation.clone(),
                span: Some(state.span.clone()),
            };
            if let Some((callee, qualifier, can_wait)) =
                self.callee(&call, task.resource.as_deref(), task.pattern)
            {
                let reply = match (call.service.as_deref(), call.operation.as_deref()) {
                    (Some("lambda"), _) => vec![
                        (
                            Matcher::Exactly(Outcome::TimedOut),
                            states_error::FUNCTION_TIMEOUTS.map(Outcome::named).into(),
                        ),
                        (Matcher::Exactly(Outcome::ReportedItem), vec![Outcome::Succeeded]),
                    ],
                    (_, Some("StartSyncExecution")) => {
                        vec![(Matcher::Failure, vec![Outcome::Succeeded])]
                    }
                    _ => vec![(Matcher::Failure, vec![Outcome::named(states_error::TASK_FAILED)])],
                };
                let link = |_| Link::new("workflow", workflow.identity.label(), &state.span);
                let edge = Edge::new(
                    node,
                    link,
                    qualifier,
                    can_wait,
                    &task.invocation,
                    reply,
                    &placed.layers,
                );
                self.vertex_mut(callee).callers.push(edge);
            }
            let own = Layer::shared(placed.integration());
            self.vertex_mut(node).sites.push(Site {
                call,
                maker: Maker::Task { workflow: id, task: task.clone() },
                own,
                shared: placed.layers,
            });
        }
    }

    /// What a call starts, at which alias, and whether such a call can wait for its end.
    fn callee(
        &self,
        call: &CallSite,
        resource: Option<&str>,
        pattern: Pattern,
    ) -> Option<(Node, Option<String>, bool)> {
        let (service, resource) = (call.service.as_deref()?, resource?);
        let (name, qualifier, can_wait) = match (service, call.operation.as_deref()?) {
            ("lambda", operation @ ("Invoke" | "InvokeWithResponseStream" | "InvokeAsync")) => {
                let function = FunctionName::parse(resource);
                (function.name, function.qualifier, operation != "InvokeAsync")
            }
            ("stepfunctions", "StartSyncExecution") => (name_in_arn(resource), None, true),
            ("stepfunctions", "StartExecution")
            | ("batch", "SubmitJob")
            | ("glue", "StartJobRun") => {
                (name_in_arn(resource), None, pattern == Pattern::RunToCompletion)
            }
            _ => return None,
        };
        let callee = self.names.find(&format!("{service}:{name}"), &call.caller)?;
        Some((callee, qualifier.map(str::to_owned), can_wait))
    }
}

impl Edge {
    fn new(
        from: Node,
        link: impl FnOnce(&'static str) -> Link,
        qualifier: Option<String>,
        can_wait: bool,
        invocation: &Given<Invocation>,
        reply: Vec<(Matcher, Vec<Outcome>)>,
        caller: &[Arc<Layer>],
    ) -> Self {
        let waits = can_wait && invocation.value() != Some(&Invocation::Asynchronous);
        let reply = Arc::new(Layer::translate("reply", Role::Platform, reply));
        let assumption = match invocation {
            Given::Unknown(_, span) => {
                Some(format!("the invoke at {span} is taken to be synchronous"))
            }
            _ => None,
        };
        Self {
            from,
            link: link(if waits { "function" } else { "async caller" }),
            qualifier,
            layers: waits.then(|| std::iter::once(reply).chain(caller.iter().cloned()).collect()),
            assumption,
        }
    }
}

/// Whether a call's retries could multiply those of the code that it starts.
fn awaits_code(call: &Call) -> bool {
    let operation = (call.service.as_deref(), call.operation.as_deref());
    call.invocation.value() != Some(&Invocation::Asynchronous)
        && matches!(
            operation,
            (Some("lambda"), Some("Invoke")) | (Some("stepfunctions"), Some("StartSyncExecution"))
        )
}

fn hosting_service(function: &Function) -> &'static str {
    match function.host {
        Host::Lambda | Host::DurableLambda { .. } => "lambda",
        Host::Worker => "worker",
        Host::BatchJob { .. } => "batch",
        Host::GlueJob { .. } => "glue",
    }
}
