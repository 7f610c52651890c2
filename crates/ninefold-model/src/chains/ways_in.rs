//! The ways in to each function and workflow.
//!
//! Paths through synchronous calls multiply at every diamond, so each node hands its callees only
//! its worst few routes.

use std::sync::Arc;

use foldhash::HashMap;

use super::entries::{self, Entry};
use super::graph::{Edge, Graph, Node};
use super::route::Route;
use super::{code, platform};
use crate::{
    App, Behaviour, Count, Doubt, Fault, Function, Gap, GapKind, Layer, Matcher, Outcome, Role,
    Symptom, Tally,
};

/// Routes are copied at each hop, so this bounds the work for a very long line of calls.
const LONGEST_ROUTE: usize = 64;
/// How far back to look for a trigger that behaves alike.
const FOLD_WINDOW: usize = 16;

pub(super) struct Routes<'a> {
    app: &'a App,
    graph: &'a Graph<'a>,
    /// `None` while a node's own callers are being worked out.
    entries: HashMap<Node, Option<Arc<[Vec<Route>]>>>,
    worst: HashMap<Node, Arc<[Route]>>,
    gaps: Vec<Gap>,
}

impl<'a> Routes<'a> {
    pub(super) fn new(app: &'a App, graph: &'a Graph<'a>) -> Self {
        Self {
            app,
            graph,
            entries: HashMap::default(),
            worst: HashMap::default(),
            gaps: Vec::new(),
        }
    }

    pub(super) fn into_gaps(self) -> Vec<Gap> {
        self.gaps
    }

    /// For each trigger or caller of a node, its worst routes. Never empty.
    pub(super) fn entries(&mut self, node: Node) -> Arc<[Vec<Route>]> {
        if let Some(Some(known)) = self.entries.get(&node) {
            return known.clone();
        }
        self.entries.insert(node, None);
        let vertex = self.graph.vertex(node);
        let mut entries: Vec<Vec<Route>> = Vec::new();
        for (_, trigger) in &vertex.triggers {
            add_folded(&mut entries, platform::route(self.app, trigger));
        }
        for edge in &vertex.callers {
            match &edge.layers {
                Some(layers) => entries.extend(self.through(edge, layers)),
                None => add_folded(&mut entries, self.handed_over(node, edge)),
            }
        }
        if entries.is_empty() {
            entries.push(self.untriggered(node));
        }
        let entries: Arc<[_]> = entries.into();
        self.entries.insert(node, Some(entries.clone()));
        entries
    }

    fn function(&self, node: Node) -> Option<&'a Function> {
        let Node::Function(id) = node else { return None };
        Some(&self.app.functions[id.0]).filter(|function| function.host.is_lambda())
    }

    fn handed_over(&self, node: Node, edge: &Edge) -> Route {
        let retries = |function| {
            Arc::new(
                platform::asynchronous(function, edge.qualifier.as_deref()).at(&edge.link.span),
            )
        };
        Route {
            layers: self.function(node).map(retries).into_iter().collect(),
            ..Route::from(edge.link.clone())
        }
    }

    /// The routes of a caller that waits, extended to its callee. `None` if that closes a cycle.
    fn through(&mut self, edge: &Edge, layers: &[Arc<Layer>]) -> Option<Vec<Route>> {
        if let Some(None) = self.entries.get(&edge.from) {
            self.gaps.push(Gap {
                kind: GapKind::Hop,
                subject: edge.from.identity(self.app).label().to_owned(),
                reason: "this call closes a cycle of synchronous calls, which is not counted round"
                    .to_owned(),
                remedy: None,
                span: edge.link.span.clone(),
            });
            return None;
        }
        let too_long = Route {
            assumptions: vec![format!("callers more than {LONGEST_ROUTE} hops away are left out")],
            ..Route::default()
        };
        let extend = |upstream: &Route| {
            let upstream = if upstream.links.len() < LONGEST_ROUTE { upstream } else { &too_long };
            Route {
                layers: layers.iter().chain(&upstream.layers).cloned().collect(),
                links: std::iter::once(&edge.link).chain(&upstream.links).cloned().collect(),
                assumptions: edge.assumption.iter().chain(&upstream.assumptions).cloned().collect(),
                behind_queue: upstream.behind_queue,
            }
        };
        Some(self.worst(edge.from).iter().map(extend).collect())
    }

    /// The routes to a node that repeat it most: if it fails at once, if it hangs, and on paper.
    fn worst(&mut self, node: Node) -> Arc<[Route]> {
        if let Some(known) = self.worst.get(&node) {
            return known.clone();
        }
        let entries = self.entries(node);
        let routes: Vec<&Route> = entries.iter().flatten().collect();
        let run = self.function(node).map(code::failing_run).unwrap_or_else(|| {
            let fails = vec![(Matcher::symptoms(&Symptom::ALL), vec![Outcome::Raised(None)])];
            vec![Layer::translate("workflow", Role::Workflow, fails)]
        });
        let measure = |route: &&Route| {
            let layers = run.iter().chain(route.layers.iter().map(|layer| &**layer));
            let tally = Tally::of(&layers.map(|layer| &layer.behaviour).collect::<Vec<_>>());
            [tally.reachable[Fault::Error], tally.reachable[Fault::Hang], tally.configured]
        };
        let measures: Vec<[Count; 3]> = if routes.len() == 1 {
            vec![[Count::ONE; 3]]
        } else {
            routes.iter().map(measure).collect()
        };
        let best =
            |by: usize| (0..routes.len()).rev().max_by_key(|&at| (measures[at][by], measures[at]));
        let mut chosen: Vec<usize> = (0..3).filter_map(best).collect();
        chosen.sort_unstable();
        chosen.dedup();
        let worst: Arc<[Route]> = chosen.into_iter().map(|at| routes[at].clone()).collect();
        self.worst.insert(node, worst.clone());
        worst
    }

    fn untriggered(&self, node: Node) -> Vec<Route> {
        let Some(function) = self.function(node) else { return vec![Route::default()] };
        let invoked = |entry: Entry| {
            let mut layer =
                platform::asynchronous(function, entry.qualifier.as_deref()).at(&entry.link.span);
            if function.async_settings.is_empty() {
                let reason =
                    "no trigger is known, and a dead-letter queue suggests an asynchronous one";
                layer.doubt = Some(Doubt::unless(reason, Behaviour::Retry(Vec::new())));
            }
            Route { layers: vec![Arc::new(layer)], ..Route::from(entry.link) }
        };
        let mut routes: Vec<_> = entries::implied(function).into_iter().map(invoked).collect();
        if routes.is_empty() {
            let assumptions =
                vec!["no trigger is known, so the function is taken to run once".to_owned()];
            routes.push(Route { assumptions, ..Route::default() });
        }
        routes
    }
}

/// Adds a route, or only its name if one that behaves alike is there: fifty API paths are one way in.
fn add_folded(entries: &mut Vec<Vec<Route>>, route: Route) {
    let mut recent =
        entries.iter_mut().rev().take(FOLD_WINDOW).filter_map(|entry| entry.first_mut());
    match recent.find(|other| other.behaves_like(&route)) {
        Some(alike) => {
            let (kept, name) = (&mut alike.links[0], &route.links[0].name);
            if kept.name != *name && kept.also.last() != Some(name) {
                kept.also.push(name.clone());
            }
        }
        None => entries.push(vec![route]),
    }
}
